// Ties this document to the worker, so that it is left as it was found however the worker goes.

/** @type {chrome.runtime.Port | undefined} */
let lifeline;

function dropLifeline() {
  if (globalThis.chrome?.runtime?.id) lifeline?.disconnect();
  lifeline = undefined;
}

/** Chrome starts a stopped worker only for an event, and the next alarm may be 30 s away. */
function mournWorker() {
  void chrome.runtime?.lastError;
  leave();
  // After a reload this script belongs to no extension.
  if (window === top && chrome.runtime?.id) chrome.runtime.sendMessage('wake').catch(() => {});
}

/** @param {unknown} news */
function leaveIfTold(news) {
  if (news === 'leave') leave();
}

function holdLifeline() {
  if (lifeline || !globalThis.chrome?.runtime?.id) return;
  lifeline = chrome.runtime.connect();
  lifeline.onDisconnect.addListener(mournWorker);
  // The worker says so when it has lost the debugger.
  chrome.runtime.onMessage.addListener(leaveIfTold);
  addEventListener('pagehide', dropLifeline);
}
