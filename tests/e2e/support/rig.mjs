// A person's browser, and the means to break each link of the chain. Its debugging port serves only to cause faults.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, beforeEach } from 'node:test';
import { CHROME, CHROME_ARGS } from '../../yardstick/products.mjs';
import { Agent, ALLOW_FIXTURES, BIN, end, Home, isRunning, startSite, until } from './harness.mjs';

const ANSWER_MS = 10_000;

export const RING = `<button id=ring onclick="report('rang')">Ring</button>`;

export function textOrNothing(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The running processes that were started in a home, as `{ pid, args }`. */
export function processesOf(home) {
  const read = (pid, file) => textOrNothing(`/proc/${pid}/${file}`);
  // Chrome's helpers overwrite their environment, and name their profile.
  const isOurs = (pid) => (read(pid, 'environ') + read(pid, 'cmdline')).includes(home.scratch);
  const pids = readdirSync('/proc').map(Number).filter(Boolean).filter(isOurs).filter(isRunning);
  return pids.map((pid) => ({ pid, args: read(pid, 'cmdline').split('\0') }));
}

export async function kill(pid) {
  process.kill(pid, 'SIGKILL');
  await until(`process ${pid} to end`, () => !isRunning(pid));
}

export class Rig {
  /** `display` makes the browser headed. `extensions` are further folders to load, and `flags` further flags. */
  static async start({ display, extensions = [], flags = [] } = {}) {
    const rig = Object.assign(new Rig(), { home: new Home(), display, flags });
    rig.site = await startSite(rig.home.scratch);
    rig.folder = join(rig.home.scratch, 'chrome');
    const installed = await rig.home.run('install', '--user-data-dir', rig.folder);
    assert.equal(installed.code, 0, installed.output);
    rig.extensions = [join(rig.home.env.TABCLAW_HOME, 'extension'), ...extensions];
    // With Developer mode off, Chrome disables an unpacked extension that reloads.
    mkdirSync(join(rig.folder, 'Default'), { recursive: true });
    const preferences = { extensions: { ui: { developer_mode: true } } };
    writeFileSync(join(rig.folder, 'Default/Preferences'), JSON.stringify(preferences));
    await rig.startBrowser();
    return rig;
  }

  async startBrowser() {
    const portFile = join(this.folder, 'DevToolsActivePort');
    rmSync(portFile, { force: true });
    const flags = [
      ...(this.display ? ['--window-position=0,0', '--window-size=1200,800', '--test-type'] : ['--headless']),
      ...['--no-first-run', '--no-default-browser-check', '--hide-crash-restore-bubble', '--disable-breakpad'],
      '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI',
      ...['--remote-debugging-port=0', `--user-data-dir=${this.folder}`, `--load-extension=${this.extensions}`],
    ];
    const { scratch } = this.home;
    const env = { PATH: process.env.PATH, HOME: scratch, TMPDIR: scratch, DISPLAY: this.display, TABCLAW_PORT: '0' };
    this.browser = spawn(CHROME, [...CHROME_ARGS, ...flags, ...this.flags, 'about:blank'], { env, stdio: 'ignore' });
    this.port = await until('the browser', () => textOrNothing(portFile).split('\n')[0], 60_000);
    await until('the relay', () => this.relay(), 60_000);
  }

  async agent() {
    return new Agent(await this.home.connect(ALLOW_FIXTURES), this.site);
  }

  /** Tabclaw's own processes. */
  processes() {
    return processesOf(this.home).filter(({ args }) => args[0] === BIN);
  }

  relay() {
    return this.processes().find(({ args }) => args[1].startsWith('chrome-extension:'))?.pid;
  }

  hub() {
    const pid = Number(textOrNothing(join(this.home.env.TABCLAW_HOME, 'run/hub.pid')));
    return this.processes().find((process) => process.pid === pid)?.pid;
  }

  async targets() {
    return (await fetch(`http://127.0.0.1:${this.port}/json/list`)).json();
  }

  worker() {
    const isIt = ({ type, url }) => type === 'service_worker' && url.endsWith('-loader.js');
    return until('the worker', async () => (await this.targets()).find(isIt), 10_000);
  }

  /** Opens a tab as the person would, and gives its target. */
  async open(url) {
    return (await fetch(`http://127.0.0.1:${this.port}/json/new?${url}`, { method: 'PUT' })).json();
  }

  /** Opens the toolbar's popup, and gives its target. */
  async openPopup() {
    await this.inWorker('chrome.action.openPopup()');
    return until('the popup', async () => (await this.targets()).find(({ url }) => url.endsWith('/ui/popup.html')));
  }

  /** Sends commands to a target, and gives the last one's result, or nothing if the target went first. */
  async send(target, ...commands) {
    const socket = new WebSocket(target.webSocketDebuggerUrl);
    // A worker that is being replaced may neither answer nor hang up.
    const closed = once(socket, 'close', { signal: AbortSignal.timeout(ANSWER_MS) }).catch(() => {});
    await Promise.race([once(socket, 'open').catch(() => {}), closed]);
    if (socket.readyState !== WebSocket.OPEN) return socket.close();
    const answered = new Promise((done) => {
      socket.onmessage = ({ data }) => {
        const { id, method, result } = JSON.parse(data);
        if (id === commands.length || /^Inspector\.(targetCrashed|detached)/.test(method)) done(result);
      };
    });
    commands.forEach(([method, params], at) => socket.send(JSON.stringify({ id: at + 1, method, params })));
    const result = await Promise.race([answered, closed.then(() => {})]);
    socket.close();
    return result;
  }

  async evaluate(target, expression) {
    const answer = await this.send(target, ['Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true }]);
    assert.ok(!answer?.exceptionDetails, answer?.result.description);
    return answer?.result.value;
  }

  async inWorker(expression) {
    return this.evaluate(await this.worker(), expression);
  }

  async targetOf(tab) {
    const id = await this.inWorker(`chrome.debugger.getTargets().then((all) => all.find((it) => it.tabId === ${tab})?.id)`);
    return (await this.targets()).find((target) => target.id === id);
  }

  /** Whether the extension's debugger is on the tab. */
  holds(tab) {
    return this.inWorker(`chrome.debugger.sendCommand({ tabId: ${tab} }, 'Target.getTargetInfo').then(() => true, () => false)`);
  }

  async endingRelay(cause) {
    const relay = await until('the relay', () => this.relay(), 40_000);
    await cause(relay);
    await until('the relay to end', () => !isRunning(relay));
  }

  stopWorker() {
    return this.endingRelay(async () => fetch(`http://127.0.0.1:${this.port}/json/close/${(await this.worker()).id}`));
  }

  reloadExtension() {
    return this.endingRelay(() => this.inWorker('setTimeout(() => chrome.runtime.reload())'));
  }

  killRelay() {
    return this.endingRelay(kill);
  }

  async killHub() {
    await kill(await until('the hub', () => this.hub()));
  }

  async killBrowser() {
    await this.endingRelay(() => kill(this.browser.pid));
  }

  async crashTab(tab) {
    const target = await this.targetOf(tab);
    if (target) await this.send(target, ['Page.crash']);
  }

  discardTab(tab) {
    return this.inWorker(`chrome.tabs.discard(${tab}).catch(() => {})`);
  }

  closeTab(tab) {
    return this.inWorker(`chrome.tabs.remove(${tab}).catch(() => {})`);
  }

  async remove() {
    await end(this.browser, 'SIGINT');
    this.site.close();
    await this.home.remove();
  }
}

/** One rig and one agent for a test file. `options` may be async. The fields are set by the time a test runs. */
export function useRig(options = () => ({})) {
  const [rig, agent] = [new Rig(), new Agent()];
  let started;
  const start = async () => {
    Object.assign(rig, await Rig.start(await options()));
    Object.assign(agent, await rig.agent());
    await until('the extension', async () => !(await agent.result('get_windows_and_tabs')).isError);
  };
  before(() => (started ??= start()));
  beforeEach(async () => {
    await (started ??= start());
    rig.site.reports.length = 0;
  });
  after(() => rig.remove());
  return { rig, agent };
}

/** Causes a fault between two clicks of one call in a page with `RING`, and gives the call's error. */
export async function midCall(agent, fault) {
  const ring = { type: 'click', selector: '#ring' };
  const refusal = agent.refusal('chrome_batch_actions', { actions: [ring, { type: 'wait', durationMs: 15_000 }, ring] });
  const [text] = await Promise.all([refusal, agent.site.expect('rang').then(fault)]);
  return text;
}

/** A click lands, and it is the only one since the last that was expected. */
export async function assertRings(agent) {
  await agent.click('Ring');
  await agent.call('chrome_javascript', { code: 'report("checked")' });
  await agent.site.expect('rang', 'checked');
}
