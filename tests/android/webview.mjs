// The shop's WebView: a headless desktop Chromium, started when it is first needed.
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { connect } from 'node:net';
import { Transform } from 'node:stream';

const FLAGS = [
  '--headless',
  '--remote-debugging-port=0',
  '--window-size=412,800',
  '--no-first-run',
  '--disable-extensions',
  '--disable-component-extensions-with-background-pages',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost',
];

/** On Android, /json/version names the app. That takes the place of a longer field, so the length stays. @param {string} app */
export function namingPackage(app) {
  const name = (field) => `"Android-Package": "${app}"`.padEnd(field.length);
  const transform = (chunk, _, done) =>
    done(null, Buffer.from(chunk.toString('latin1').replace(/(?<=\n {3})"User-Agent": ".*"/, name), 'latin1'));
  return new Transform({ transform });
}

export class WebView {
  #profile;
  #browser;
  #port;
  #shown;

  constructor(profile) {
    this.#profile = profile;
  }

  async #start() {
    const { CHROME, CHROME_ARGS } = await import('../yardstick/products.mjs');
    const args = [...CHROME_ARGS, ...FLAGS, `--user-data-dir=${this.#profile}`, 'about:blank'];
    this.#browser = spawn(CHROME, args, { stdio: ['ignore', 'ignore', 'pipe'] });
    process.once('exit', this.#kill);
    return new Promise((resolve, reject) => {
      let said = '';
      this.#browser.on('error', reject);
      this.#browser.on('exit', () => reject(new Error(`The WebView's Chromium ended: ${said}`)));
      this.#browser.stderr.on('data', (chunk) => {
        said = (said + chunk).slice(-4000);
        const port = /DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)\//.exec(said)?.[1];
        if (port) resolve(Number(port));
      });
    });
  }

  #kill = () => this.#browser.kill();

  async #navigate(url) {
    const port = await (this.#port ??= this.#start());
    const signal = AbortSignal.timeout(60_000);
    let page;
    while (!page) {
      const targets = await (await fetch(`http://127.0.0.1:${port}/json/list`, { signal })).json();
      page = targets.find(({ type }) => type === 'page');
    }
    const { WebSocket } = await import('ws');
    const socket = new WebSocket(page.webSocketDebuggerUrl);
    await once(socket, 'open');
    const send = (id, method, params) => socket.send(JSON.stringify({ id, method, params }));
    send(1, 'Page.enable');
    send(2, 'Page.setLifecycleEventsEnabled', { enabled: true });
    send(3, 'Page.navigate', { url });
    const loaded = new Set();
    let navigation;
    for await (const [data] of on(socket, 'message', { signal })) {
      const { id, result, error, params } = JSON.parse(data);
      if (id === 3) navigation = result ?? { errorText: error.message };
      if (params?.name === 'load') loaded.add(params.loaderId);
      if (navigation && (navigation.errorText || !navigation.loaderId || loaded.has(navigation.loaderId))) break;
    }
    socket.close();
    if (navigation.errorText) throw new Error(`The WebView could not load ${url}: ${navigation.errorText}`);
  }

  /** Loads `url`, and resolves when it has loaded. */
  show(url) {
    return (this.#shown = this.#navigate(url));
  }

  forgetPage() {
    this.#shown = undefined;
  }

  /** A socket to the debugging port. `url` is loaded first if nothing is shown yet. */
  async connect(url) {
    await (this.#shown ?? this.show(url));
    return connect({ host: '127.0.0.1', port: await this.#port, noDelay: true });
  }

  async stop() {
    await this.#port?.catch(() => {});
    process.off('exit', this.#kill);
    if (this.#browser?.exitCode === null && this.#browser.kill()) await once(this.#browser, 'exit');
  }
}
