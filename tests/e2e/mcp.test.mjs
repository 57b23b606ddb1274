// The protocol: every revision on both transports, progress and cancellation.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import test from 'node:test';
import { Client as NextClient, StreamableHTTPClientTransport as NextHttp } from '@modelcontextprotocol/client';
import { StdioClientTransport as NextStdio } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { HEADLESS, homeFor, textOf, until, useAgent } from './support/harness.mjs';
import { http, rawBridge } from './support/raw.mjs';

const HANDSHAKE_REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'];
const STATELESS = { versionNegotiation: { mode: { pin: '2026-07-28' } } };
const CLIENT = { name: 'e2e', version: '1' };

const agent = useAgent();

async function hub() {
  await agent.call('get_windows_and_tabs');
  return agent.home.http();
}

test('the handshake and the tool list need no hub and no browser', async (t) => {
  const home = homeFor(t);
  home.env.TABCLAW_CHROME = join(home.scratch, 'no-such-browser');
  const { tools } = await (await home.connect()).listTools();
  for (const name of ['chrome_navigate', 'chrome_read_dom', 'chrome_interact_index', 'browser_raw']) {
    assert.ok(tools.some((tool) => tool.name === name), name);
  }
  assert.doesNotMatch(JSON.stringify(tools), /"\$ref"|"anyOf"|"oneOf"|"type":\[/);
});

test('--tools chooses the list, and calls do not change it', async () => {
  const names = async (client) => (await client.listTools()).tools.map((tool) => tool.name);
  const core = await names(agent.client);
  await agent.call('chrome_tool_docs', { category: 'diagnose', activateForSession: true });
  assert.deepEqual(await names(agent.client), core);
  assert.ok(!core.includes('chrome_javascript'));
  assert.ok((await names(await agent.home.connect(['--tools', 'full']))).includes('chrome_javascript'));
});

for (const revision of HANDSHAKE_REVISIONS) {
  test(`revision ${revision} on stdio`, async (t) => {
    const bridge = rawBridge(t, agent.home);
    assert.equal((await bridge.handshake(revision)).protocolVersion, revision);
    assert.ok((await bridge.ask('tools/list')).result.tools.length);
    const url = agent.site.add(`<title>On ${revision}</title>`);
    const { result } = await bridge.ask('tools/call', { name: 'chrome_navigate', arguments: { url } });
    assert.match(textOf(result), new RegExp(`On ${revision}`));
    assert.equal(result.structuredContent, undefined);
  });

  test(`revision ${revision} on HTTP`, async () => {
    const { origin, headers } = await hub();
    const body = { jsonrpc: '2.0', id: 1, method: 'initialize', params: { protocolVersion: revision, capabilities: {}, clientInfo: CLIENT } };
    const answer = await http(`${origin}/mcp`, { body, headers: { ...headers, accept: 'application/json, text/event-stream' } });
    assert.match(answer.text, new RegExp(`"protocolVersion":"${revision}"`));
  });
}

test('the stateless revision on stdio keeps its tab from call to call', async (t) => {
  const client = new NextClient(CLIENT, STATELESS);
  t.after(() => client.close());
  await client.connect(new NextStdio(agent.home.launch(HEADLESS)));
  assert.ok((await client.listTools()).tools.length);
  await client.callTool({ name: 'chrome_navigate', arguments: { url: agent.site.add('<h1>No handshake</h1>') } });
  assert.match(textOf(await client.callTool({ name: 'chrome_read_dom', arguments: {} })), /heading "No handshake"/);
});

for (const [what, makeClient, Transport] of [
  ['the handshake client', () => new Client(CLIENT), StreamableHTTPClientTransport],
  ['the stateless client', () => new NextClient(CLIENT, STATELESS), NextHttp],
]) {
  test(`${what} drives a page over HTTP`, async (t) => {
    const home = homeFor(t);
    const { origin, headers } = await home.serve();
    const client = makeClient();
    home.clients.push(client);
    await client.connect(new Transport(new URL(`${origin}/mcp`), { requestInit: { headers } }));
    assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), (await agent.client.listTools()).tools.map((tool) => tool.name));
    await client.callTool({ name: 'chrome_navigate', arguments: { url: agent.site.add('<h1>Over HTTP</h1>') } });
    assert.match(textOf(await client.callTool({ name: 'chrome_read_dom', arguments: {} })), /heading "Over HTTP"/);
  });
}

test('a long call reports progress before it ends', async () => {
  let release;
  const released = new Promise((done) => (release = done));
  agent.site.routes.set('/gate', (_, response) => released.then(() => response.end()));
  await agent.open(`<h1>Working</h1><script>onload = () => setTimeout(async () => { await fetch('/gate'); document.body.append('Finished'); })</script>`);
  const updates = [];
  const onprogress = (update) => updates.push(update.progress) && release();
  await agent.call('chrome_wait_for', { text: 'Finished', timeoutMs: 30_000 }, { onprogress });
  assert.ok(updates.length && updates.every((progress, at) => !at || progress > updates[at - 1]), String(updates));
});

test('cancelling a call frees its tab and stops its later steps', async () => {
  await agent.open(`<button id=a onclick="report('first')">First</button><button id=b onclick="report('second')">Second</button>`);
  const actions = [{ type: 'click', selector: '#a' }, { type: 'wait', durationMs: 60_000 }, { type: 'click', selector: '#b' }];
  const cancel = new AbortController();
  const batch = agent.result('chrome_batch_actions', { actions }, { signal: cancel.signal });
  await until('the first click', () => agent.site.reports.length);
  cancel.abort();
  await assert.rejects(batch);
  await agent.call('chrome_javascript', { code: 'report("free")' }, { timeout: 15_000 });
  await agent.site.expect('first', 'free');
});

test('calls on one tab run in turn', async () => {
  await agent.open('<script>running = 0</script>');
  const code = 'const alone = ++window.running === 1; await fetch("/delay?ms=50"); window.running--; report(alone)';
  await Promise.all([1, 2, 3].map(() => agent.call('chrome_javascript', { code })));
  await agent.site.expect('true', 'true', 'true');
});
