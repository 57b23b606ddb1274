// Each mistake gets its cause and a next step, soon, and the server goes on.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { afterEach } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Agent, BIN, homeFor, startSite, tabIn, useAgent } from './support/harness.mjs';
import { rawBridge } from './support/raw.mjs';

const EXTENSION_ORIGIN = 'chrome-extension://mpfhkhchofdlmjbicenefplkbbpgfejf/';
/** Shorter than every tool's own deadline, so that an error which merely waited that out does not count. */
const SOON = { timeout: 20_000 };

const agent = useAgent();

afterEach(async () => {
  await agent.open('<h1>Still serving</h1>');
  assert.match(await agent.read(), /Still serving/);
});

async function refused(caller, tool, args, ...patterns) {
  const text = await caller.refusal(tool, args, SOON);
  for (const pattern of patterns) assert.match(text, pattern);
  assert.match(text, /[.?] \S.*\.\s*$/s, 'a cause, then a next step');
}

test('a wrong type', () => refused(agent, 'chrome_interact_index', { index: { n: 1 } }, /index/, /integer|number/));

test('a missing argument', () => refused(agent, 'chrome_grep', {}, /query/));

test('an unknown argument, with the nearest name', () => refused(agent, 'chrome_read_dom', { selecter: 'p' }, /selecter/, /selector/));

test('an unknown tool, with the nearest name', async () => {
  await refused(agent, 'chrome_navigat', {}, /chrome_navigate/);
  await refused(agent, 'browser_raw', { tool: 'chrome_screnshot' }, /chrome_screenshot/);
});

test('no tab yet', () => refused(agent, 'chrome_read_dom', { sessionId: 'fresh' }, /no tab/i, /chrome_navigate/));

test('a closed tab', async () => {
  const tabId = tabIn(await agent.open('<h1>Brief</h1>'));
  await agent.call('chrome_close_tabs', { tabIds: [tabId] });
  await refused(agent, 'chrome_read_dom', { tabId }, new RegExp(`${tabId}.*closed`));
  await refused(agent, 'chrome_switch_tab', { tabId }, /closed/);
});

test('an unreachable URL', async () => {
  agent.site.routes.set('/hang-up', (request) => request.socket.destroy());
  await refused(agent, 'chrome_navigate', { url: `${agent.site.origin}/hang-up` }, /hang-up|127\.0\.0\.1/, /ERR_|reach|load/);
  const gone = await startSite(agent.home.scratch);
  gone.close();
  await refused(agent, 'chrome_navigate', { url: gone.origin }, /refused/i);
});

test('a server that never answers', async () => {
  agent.site.routes.set('/silent', () => {});
  await refused(agent, 'chrome_navigate', { url: `${agent.site.origin}/silent`, timeoutMs: 500 }, /answer|respon|time|within/i);
});

test('something that is no URL', () => refused(agent, 'chrome_navigate', { url: 'http://[' }, /http:\/\/\[/));

test('a script that throws, and one that never ends', async () => {
  await agent.open('<h1>Scripts</h1>');
  await refused(agent, 'chrome_javascript', { code: 'throw new RangeError("too far")' }, /too far/);
  await refused(agent, 'chrome_javascript', { code: 'for (;;);', timeoutMs: 300 }, /stopped|time|within/i);
});

test('a bad selector, pattern or key name', async () => {
  await agent.open('<input aria-label=Field>');
  await refused(agent, 'chrome_read_dom', { selector: 'p[' }, /p\[/);
  await refused(agent, 'chrome_grep', { query: '(a', isRegex: true }, /\(a|group|paren/);
  await refused(agent, 'chrome_keyboard', { keys: 'Ctrl+Entr' }, /Entr/);
});

test('a pattern cannot run away', async () => {
  await agent.open(`<p>${'a'.repeat(300)}!`);
  assert.doesNotMatch(await agent.call('chrome_grep', { query: '^(a+)+$', isRegex: true }, SOON), /\[\d+\] text/);
});

test('a request past the size limit', async () => {
  await assert.rejects(agent.result('chrome_javascript', { code: 'x'.repeat(65 << 20) }, SOON), /limit of 60 MiB\. \S/);
});

test('no browser connected', async (t) => {
  const alone = new Agent(await homeFor(t).connect([]));
  await refused(alone, 'get_windows_and_tabs', {}, /tabclaw install/);
  assert.match(await alone.call('chrome_tool_docs'), /chrome_navigate/);
});

test('a browser that cannot start', async (t) => {
  const home = homeFor(t);
  home.env.TABCLAW_CHROME = join(home.scratch, 'no-such-browser');
  await refused(new Agent(await home.connect()), 'get_windows_and_tabs', {}, /no-such-browser/, /TABCLAW_CHROME/);
});

test('local addresses, files and browser pages are refused unless allowed', async (t) => {
  const home = homeFor(t);
  const guarded = new Agent(await home.connect(['--browser', 'headless', '--allow', 'localhost']));
  const { port } = new URL(agent.site.origin);
  let visits = 0;
  agent.site.routes.set('/private', (_, response) => response.end(`Private ledger ${++visits}`));
  const file = join(home.scratch, 'private.html');
  writeFileSync(file, 'Private ledger');

  for (const host of ['127.0.0.1', '127.1', '2130706433', 'localhost@127.0.0.1']) {
    await refused(guarded, 'chrome_navigate', { url: `http://${host}:${port}/private` }, /--allow/);
  }
  await refused(guarded, 'chrome_navigate', { url: pathToFileURL(file).href }, /file/);
  await refused(guarded, 'chrome_navigate', { url: 'chrome://version' }, /chrome:|browser/);
  assert.equal(visits, 0);

  agent.site.routes.set('/detour', (_, response) => response.writeHead(302, { location: `${agent.site.origin}/private` }).end());
  await refused(guarded, 'chrome_navigate', { url: `${agent.site.other}/detour` }, /--allow/);
  assert.doesNotMatch(JSON.stringify(await guarded.result('chrome_get_markdown')), /Private ledger/);
});

test('broken lines on stdio', async (t) => {
  const bridge = rawBridge(t, agent.home);
  await bridge.handshake('2025-06-18');
  bridge.child.stdin.write('{"jsonrpc": "2.0", "id\n\n[]\n');
  bridge.child.stdin.write(Buffer.from([0xff, 0xfe, 0x0a]));
  assert.ok((await bridge.ask('tools/list')).result.tools.length);
  assert.ok(bridge.received.some((message) => message.error?.code === -32700), 'a parse error was sent');
});

const frame = (text, length = Buffer.byteLength(text)) => Buffer.concat([Buffer.from(Uint32Array.of(length).buffer), Buffer.from(text)]);

for (const [what, bytes, cause] of [
  ['an oversized frame', frame('{', 0xffff_fff0), /large|limit/i],
  ['a frame that is cut short', frame('{"hello":', 500), /short|ended|middle|end of/i],
]) {
  test(`${what} ends that native host with its cause`, SOON, async () => {
    await agent.open('<h1>Before</h1>');
    const { pid } = await agent.home.status();
    const relay = spawn(BIN, [EXTENSION_ORIGIN], { env: agent.home.env, stdio: ['pipe', 'ignore', 'pipe'] });
    relay.stdin.end(Buffer.concat([frame('{}'), bytes]));
    const [said, [code]] = await Promise.all([relay.stderr.toArray(), once(relay, 'exit')]);
    assert.match(said.join(''), cause);
    assert.equal(code, 1);
    assert.equal((await agent.home.status()).pid, pid);
  });
}

test('a frame that is no JSON leaves the hub running', SOON, async () => {
  await agent.open('<h1>Before</h1>');
  const { pid } = await agent.home.status();
  const relay = spawn(BIN, [EXTENSION_ORIGIN], { env: agent.home.env, stdio: ['pipe', 'pipe', 'ignore'] });
  relay.stdin.write(frame('{}'));
  await once(relay.stdout, 'data');
  relay.stdin.end(Buffer.concat([frame('not json'), frame('{"done":7}')]));
  await once(relay, 'exit');
  assert.equal((await agent.home.status()).pid, pid);
});
