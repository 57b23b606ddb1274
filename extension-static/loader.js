// Chrome wakes a worker only for listeners added in its first turn, before WASM can load. So they are added here.
import init, { on_event as onEvent, on_request as onRequest, start } from './worker.js';

const ready = init({ module_or_path: chrome.runtime.getURL('worker_bg.wasm') }).then(async ({ memory }) => {
  await start();
  // For whoever measures the worker in DevTools.
  performance.mark('started');
  Object.assign(globalThis, { tabclawMemory: memory });
});

/** @type {Record<string, { addListener(listener: (...details: any[]) => void): void }>} */
const events = {
  startup: chrome.runtime.onStartup,
  installed: chrome.runtime.onInstalled,
  alarm: chrome.alarms.onAlarm,
  debuggerEvent: chrome.debugger.onEvent,
  debuggerDetached: chrome.debugger.onDetach,
  tabRemoved: chrome.tabs.onRemoved,
  tabReplaced: chrome.tabs.onReplaced,
  notificationClicked: chrome.notifications.onClicked,
  // A page's script holds a port, and calls when that breaks.
  pageConnected: chrome.runtime.onConnect,
  tabActivated: chrome.tabs.onActivated,
  tabOpenedByPage: chrome.webNavigation.onCreatedNavigationTarget,
};

for (const [name, event] of Object.entries(events)) {
  event.addListener((...details) => void ready.then(() => onEvent(name, details)));
}

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  ready.then(() => onRequest(message, sender)).then(respond);
  return true;
});
