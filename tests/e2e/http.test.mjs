// The HTTP doors and their guards.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import test, { after, before } from 'node:test';
import { Home, startSite } from './support/harness.mjs';
import { http } from './support/raw.mjs';

const GUARDED = [['/tools'], ['/tool/get_windows_and_tabs', {}], ['/mcp', { jsonrpc: '2.0', id: 1, method: 'ping' }]];

let home, site, hub;
before(async () => {
  home = new Home();
  site = await startSite(home.scratch);
  hub = await home.serve();
});
after(() => {
  site.close();
  return home.remove();
});

const tool = (name, body) => http(`${hub.origin}/tool/${name}`, { body, headers: hub.headers });

async function assertEveryDoorAnswers(status, headers) {
  for (const [path, body] of GUARDED) {
    const answer = await http(hub.origin + path, { body, headers });
    assert.equal(answer.status, status, `${path} with ${JSON.stringify(headers)}`);
    assert.equal(answer.headers['access-control-allow-origin'], undefined);
    assert.ok(!answer.text.includes(hub.token));
  }
}

test('it listens on loopback, and only the user can read the token', () => {
  assert.equal(new URL(hub.origin).hostname, '127.0.0.1');
  assert.equal(statSync(hub.tokenFile).mode & 0o077, 0);
  assert.ok(hub.token.length >= 32);
});

test('/health needs no token and does not give it away', async () => {
  const health = await http(`${hub.origin}/health`);
  assert.equal(health.status, 200);
  assert.ok(!health.text.includes(hub.token));
});

test('a missing or wrong token gets 401', async () => {
  await assertEveryDoorAnswers(401, {});
  for (const token of ['', 'wrong', hub.token.slice(0, -1), `${hub.token}0`]) {
    await assertEveryDoorAnswers(401, { authorization: `Bearer ${token}` });
  }
});

test('a foreign Origin gets 403, even with the token', async () => {
  for (const origin of ['https://site.example', 'null', 'http://127.0.0.1.site.example']) {
    await assertEveryDoorAnswers(403, { ...hub.headers, origin });
  }
});

test('a foreign Host gets 403, even with the token', async () => {
  for (const host of ['site.example', `localhost.site.example:${new URL(hub.origin).port}`]) {
    await assertEveryDoorAnswers(403, { ...hub.headers, host });
  }
});

test('/tools lists the tools with their schemas', async () => {
  const listing = await http(`${hub.origin}/tools`, { headers: hub.headers });
  assert.equal(listing.status, 200);
  assert.ok(listing.json().tools.find(({ name }) => name === 'chrome_navigate').inputSchema.properties.url);
});

test('/tool/NAME drives a page, JSON in and JSON out', async () => {
  const url = site.add('<button onclick="report(event.isTrusted)">Ring</button>');
  const opened = await tool('chrome_navigate', { url });
  assert.equal(opened.json().success, true, opened.text);
  const { indexedElements } = (await tool('chrome_read_dom', { includeDetails: true })).json();
  const { index, role, tagName, rect, isInteractive } = indexedElements.find(({ text }) => text === 'Ring');
  assert.deepEqual([role, tagName.toLowerCase(), isInteractive, rect.width > 0], ['button', 'button', true, true]);
  assert.equal((await tool('chrome_interact_index', { index })).status, 200);
  await site.expect('true');
});

test('/tool/NAME takes a body of several megabytes', async () => {
  await tool('chrome_navigate', { url: site.add('<h1>Large</h1>') });
  assert.match((await tool('chrome_javascript', { code: `'${'x'.repeat(6_000_000)}'.length` })).json().reply, /6000000/);
});

test('/tool/NAME names what is wrong with a call', async () => {
  for (const [name, body, kind] of [
    ['chrome_nothing', {}, 'unknown_tool'],
    ['chrome_grep', { query: [] }, 'bad_arguments'],
    ['chrome_grep', '{"query":', 'bad_arguments'],
    ['chrome_grep', '[]', 'bad_arguments'],
  ]) {
    const answer = await tool(name, body);
    assert.ok(answer.status >= 400 && answer.status < 500, `${answer.status} ${answer.text}`);
    assert.deepEqual([answer.json().success, answer.json().error.kind], [false, kind]);
  }
});
