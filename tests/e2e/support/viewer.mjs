// A browser without Tabclaw, worked over its DevTools pipe as a person would work it.
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHROME, CHROME_ARGS } from '../../yardstick/products.mjs';
import { end, until } from './harness.mjs';

export class Viewer {
  /** Uncaught errors, and what the browser refused or could not load. */
  complaints = [];
  waiting = new Map();
  lastId = 0;

  static async start(scratch) {
    const viewer = Object.assign(new Viewer(), { downloads: join(scratch, 'viewer-downloads') });
    const flags = [
      '--headless',
      '--no-first-run',
      '--remote-debugging-pipe',
      `--user-data-dir=${join(scratch, 'viewer')}`,
    ];
    const options = {
      env: { PATH: process.env.PATH, HOME: scratch },
      stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
    };
    viewer.browser = spawn(CHROME, [...CHROME_ARGS, ...flags, 'about:blank'], options);
    let unread = '';
    viewer.browser.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      messages.forEach((message) => viewer.hear(JSON.parse(message)));
    });
    const saving = { behavior: 'allowAndName', downloadPath: viewer.downloads, eventsEnabled: true };
    await viewer.send('Browser.setDownloadBehavior', saving);
    const { targetId } = await viewer.send('Target.createTarget', { url: 'about:blank' });
    viewer.sessionId = (await viewer.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
    await viewer.send('Emulation.setDeviceMetricsOverride', {
      width: 1400,
      height: 820,
      deviceScaleFactor: 1,
      mobile: false,
    });
    await Promise.all(['Runtime.enable', 'Log.enable'].map((method) => viewer.send(method)));
    return viewer;
  }

  hear({ id, method, params, ...answer }) {
    this.waiting.get(id)?.(answer);
    if (method === 'Runtime.exceptionThrown') this.complaints.push(params.exceptionDetails.exception.description);
    if (method === 'Log.entryAdded' && params.entry.level === 'error') this.complaints.push(params.entry.text);
    if (method === 'Browser.downloadProgress' && params.state === 'completed') this.saved = params.guid;
  }

  async send(method, params = {}) {
    const id = ++this.lastId;
    this.browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
    const { result, error } = await new Promise((done) => this.waiting.set(id, done));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async open(url) {
    await this.send('Page.navigate', { url: 'about:blank' });
    this.complaints.length = 0;
    await this.send('Page.navigate', { url });
  }

  async evaluate(expression) {
    const { result, exceptionDetails } = await this.send('Runtime.evaluate', { expression, returnByValue: true });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  /** The page may be loading, so an error only means not yet. */
  waitFor(expression) {
    const what = () => `${expression}; the page complained of ${JSON.stringify(this.complaints)}`;
    return until(what, () => this.evaluate(expression).catch(() => null));
  }

  /** Waits until an element is visible and its text matches, and gives that. */
  async sees(selector, pattern) {
    let text;
    const read = `((it) => it.checkVisibility() ? it.innerText : '')(document.querySelector(${JSON.stringify(selector)}))`;
    const what = () => `${pattern} in ${selector}, which says ${JSON.stringify(text)}; ${this.complaints}`;
    await until(what, async () => pattern.test((text = await this.evaluate(read).catch(() => ''))));
    return text;
  }

  /** Waits until the element can be hit. */
  async click(selector) {
    const point = await this.waitFor(`((it) => {
      it.scrollIntoView({ block: 'nearest', inline: 'nearest' });
      const box = it.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
      return it.contains(document.elementFromPoint(x, y)) && { x, y };
    })(document.querySelector(${JSON.stringify(selector)}))`);
    for (const type of ['mousePressed', 'mouseReleased']) {
      await this.send('Input.dispatchMouseEvent', { type, ...point, button: 'left', clickCount: 1 });
    }
  }

  async type(selector, text) {
    await this.click(selector);
    await this.send('Input.insertText', { text });
  }

  async downloaded() {
    return readFileSync(join(this.downloads, await until('a download', () => this.saved)), 'utf8');
  }

  /** With PICTURES naming a folder, saves the page there, for the docs. */
  async picture(name) {
    if (!process.env.PICTURES) return;
    const { data } = await this.send('Page.captureScreenshot');
    writeFileSync(join(process.env.PICTURES, `${name}.png`), data, 'base64');
  }

  close() {
    return end(this.browser, 'SIGINT');
  }
}
