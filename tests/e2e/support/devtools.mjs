// A browser that the test starts as a person's own, with a debugging port by which the test changes its settings.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHROME, CHROME_ARGS } from '../../yardstick/products.mjs';
import { until } from './harness.mjs';

export async function startOwnBrowser(home, flags) {
  const profile = join(home.scratch, 'profile');
  const installed = await home.run('install', '--user-data-dir', profile);
  assert.equal(installed.code, 0, installed.output);
  const own = [`--user-data-dir=${profile}`, `--load-extension=${installed.stdout.match(/Choose (.+)/)[1]}`];
  const browser = spawn(CHROME, [...CHROME_ARGS, ...own, '--headless', '--remote-debugging-port=0', ...flags], {
    env: { PATH: process.env.PATH, HOME: home.scratch },
    stdio: 'ignore',
  });
  const portFile = join(profile, 'DevToolsActivePort');
  const port = await until(
    'the debugging port',
    () => existsSync(portFile) && parseInt(readFileSync(portFile, 'utf8')),
    60_000,
  );
  const ask = async (path, method) => (await fetch(`http://127.0.0.1:${port}/json/${path}`, { method })).json();

  return {
    open: (url) => ask(`new?${url}`, 'PUT'),
    /** The value of `expression` in the page or worker whose address holds `part`; undefined if it throws. */
    async evaluate(part, expression) {
      const target = await until(part, async () => (await ask('list')).find(({ url }) => url.includes(part)));
      const socket = new WebSocket(target.webSocketDebuggerUrl);
      await once(socket, 'open');
      const params = { expression, awaitPromise: true, returnByValue: true };
      socket.send(JSON.stringify({ id: 1, method: 'Runtime.evaluate', params }));
      const { result } = await new Promise((done) => {
        socket.onmessage = ({ data }) => JSON.parse(data).id === 1 && done(JSON.parse(data));
        socket.onclose = () => done({});
      });
      socket.close();
      return result?.exceptionDetails ? undefined : result?.result.value;
    },
    stop: async () => browser.kill() && once(browser, 'exit'),
  };
}
