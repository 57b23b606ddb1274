// The official MCP conformance scenarios that need no fixture tools.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import test, { after, before } from 'node:test';
import { Home, ROOT } from './support/harness.mjs';

const SCENARIOS = {
  '2025-11-25': ['server-initialize', 'server-session-lifecycle', 'ping', 'tools-list', 'dns-rebinding-protection', 'server-sse-multiple-streams'],
  '2026-07-28': ['tools-list', 'dns-rebinding-protection', 'caching', 'http-header-validation'],
};

/** The suite cannot send a token. This adds it, and turns its own address into the hub's; other addresses pass as sent. */
async function startProxy(hub) {
  const server = createServer((incoming, outgoing) => {
    const readdress = (value) => value.replace(`127.0.0.1:${server.address().port}`, new URL(hub.origin).host);
    const headers = { ...incoming.headers, ...hub.headers };
    for (const name of ['host', 'origin']) if (headers[name]) headers[name] = readdress(headers[name]);
    const forwarded = request(hub.origin, { path: incoming.url, method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.pipe(outgoing);
    });
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
    outgoing.on('close', () => forwarded.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

let home, proxy;
before(async () => {
  home = new Home();
  proxy = await startProxy(await home.serve());
});
after(() => {
  proxy.close().closeAllConnections();
  return home.remove();
});

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`${scenario} at ${revision}`, async () => {
      const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
      const args = [join(ROOT, 'node_modules/.bin/conformance'), 'server', '--url', url, '--scenario', scenario, '--spec-version', revision];
      const [error, output] = await new Promise((done) => {
        execFile(join(ROOT, 'node_modules/.bin/node'), args, { cwd: home.scratch }, (error, out, err) => done([error, out + err]));
      });
      assert.ok(!error && /Passed: [1-9]\d*\/\d+, 0 failed/.test(output), output);
    });
  }
}
