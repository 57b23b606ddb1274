// Site permissions in a browser without a window: grants in advance, questions through the client, and refusals.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test, { afterEach, beforeEach } from 'node:test';
import { Client as NextClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as NextStdio } from '@modelcontextprotocol/client/stdio';
import { BIN, indexIn, tabIn, textOf, until, useAgent } from './support/harness.mjs';
import { askedAgent, at, chose, configure, writeHomeFile } from './support/public.mjs';

const FLAGS = ['--browser', 'headless', '--profile', 'shared', '--allow', '127.0.0.1'];
const agent = useAgent(FLAGS, { TABCLAW_CHROME_ARGS: '' });
const NEEDED = /A person's approval is needed/;
const page = (host, html) => at(host, agent.site.add(html));
const go = (url, who = agent) => who.call('chrome_navigate', { url });
const policy = () => readFileSync(join(agent.home.env.TABCLAW_HOME, 'policy.toml'), 'utf8');

function redirectTo(url) {
  const path = `/to-${agent.site.routes.size}`;
  agent.site.routes.set(path, (_, response) => response.writeHead(302, { location: url }).end());
  return agent.site.origin + path;
}

beforeEach(() => configure(agent.home));
afterEach(() => writeHomeFile(agent.home, 'policy.toml', ''));

test('with nobody to ask, a new site is refused with the way to allow it', async () => {
  const url = page('shop.test', '<h1>Shop</h1><script>report("loaded")</script>');
  assert.match(await agent.refusal('chrome_navigate', { url }), /approval is needed to use shop.test.*tabclaw allow shop.test/);
  await agent.home.must('allow', 'shop.test');
  await go(url);
  await agent.site.expect('loaded');
  assert.match(await agent.home.must('sites'), /shop.test +allowed/);
  await agent.home.must('revoke', 'SHOP.test');
  assert.match(await agent.refusal('chrome_read_dom'), NEEDED);

  await agent.home.must('allow', '*');
  assert.match(await agent.read(), /heading "Shop"/);
  assert.match(await agent.refusal('chrome_navigate', { url: agent.site.other }), /local or private address/);
  await agent.home.must('deny', '*.shop.test');
  assert.match(await agent.refusal('chrome_read_dom'), /has denied shop.test/);
});

test('redirects, links, pop-ups and requests each need their site', async () => {
  const url = page('far.test', '<script>report("reached")</script>');
  assert.match(await agent.refusal('chrome_navigate', { url: redirectTo(url) }), NEEDED);
  await agent.open(`<a href="${url}">Link</a> <a href="${url}" target=_blank>Tab</a> <button onclick="window.open('${url}')">Window</button>
    <button onclick="window.open('${url}', 'small', 'width=400,height=400')">Pop-up</button>`);
  for (const name of ['Link', 'Tab', 'Window', 'Pop-up']) assert.match(await agent.click(name), NEEDED);
  assert.match(await agent.refusal('chrome_network_request', { url }), NEEDED);
  await agent.call('chrome_javascript', { code: 'report("checked")' });
  await agent.site.expect('checked');
});

test('script, credentials, history and bookmarks are grants of their own', async () => {
  await agent.home.must('allow', 'mail.test');
  await go(page('mail.test', `<script>document.cookie = 'token=crumb-42'</script>
    <button onclick="fetch('/delay', { headers: { authorization: 'Bearer key-77' } })">Fetch</button>`));
  assert.match(await agent.call('chrome_storage'), /"token" = \(withheld\)/);
  const calls = [
    ['chrome_javascript', { code: '6 * 7' }, ['mail.test', '--script'], /42/],
    ['chrome_cdp_execute', { method: 'Page.getLayoutMetrics' }, ['mail.test', '--script'], /clientWidth/],
    ['chrome_storage', { reveal: true }, ['mail.test', '--credentials'], /crumb-42/],
    ['chrome_history', {}, ['--history'], /mail.test/],
    ['chrome_bookmark_search', { query: '' }, ['--bookmarks'], /no bookmarks/],
  ];
  for (const [tool, args, grant, proof] of calls) {
    assert.ok((await agent.refusal(tool, args)).includes(`tabclaw allow ${grant.join(' ')}`), tool);
    await agent.home.must('allow', ...grant);
    assert.match(await agent.call(tool, args), proof);
    await agent.home.must('revoke', ...grant);
  }
  await agent.home.must('allow', 'mail.test', '--credentials');
  for (const reveal of [false, true]) {
    await agent.call('chrome_network_capture', { action: 'start', reveal });
    await agent.click('Fetch');
    const file = (await agent.call('chrome_network_capture', { action: 'stop' })).match(/saved (.+)/)[1];
    assert.equal(readFileSync(file, 'utf8').includes('key-77'), reveal);
  }
});

test("script in a frame needs the script grant of the frame's own site", async () => {
  await agent.open(`<iframe src="${page('card.test', '<title>Card</title>')}"></iframe>`);
  const inFrame = { frame: 'card.test', code: 'report(document.title)' };
  assert.match(await agent.refusal('chrome_javascript', inFrame), /card.test/);
  await agent.home.must('allow', 'card.test');
  assert.match(await agent.refusal('chrome_javascript', inFrame), /tabclaw allow card.test --script/);
  await agent.home.must('allow', 'card.test', '--script');
  await agent.call('chrome_javascript', inFrame);
  await agent.site.expect('Card');
});

test('a client that shows forms is asked once for a site, and each answer holds as long as it says', async () => {
  const [first, second] = [await askedAgent(agent.home, agent.site, FLAGS), await askedAgent(agent.home, agent.site, FLAGS)];
  const [brief, kept, denied] = ['brief.test', 'kept.test', 'no.test'].map((host) => page(host, '<h1>Here</h1>') + '?q=1');
  first.answers.push(chose('once'), chose('always'), chose('deny'));
  for (const url of [brief, brief, redirectTo(kept), kept]) assert.match(await go(url, first), /^tab /);
  for (const sessionId of ['', '', 'another']) {
    assert.match(await first.refusal('chrome_navigate', { url: denied, sessionId }), /has denied/);
  }
  assert.deepEqual(first.asked.map((question) => question.split('\n')[1]), [brief, kept, denied]);
  assert.match(first.asked[0], /^"e2e" wants to use brief.test/);

  await go(kept, second);
  assert.match(await second.refusal('chrome_navigate', { url: brief }), /gave no answer/);
  assert.match(await second.refusal('chrome_navigate', { url: agent.site.other }), /local or private/);
  assert.equal(second.asked.length, 1);
  assert.match(policy(), /\[sites."kept.test"\]\naccess = "public"/);
});

test('the time that the person takes is not the call\'s, and silence is a no', async () => {
  const asked = await askedAgent(agent.home, agent.site, FLAGS);
  const slowly = async () => {
    await fetch(`${agent.site.origin}/delay?ms=2500`);
    return chose('once');
  };
  asked.answers.push(slowly);
  assert.match(await asked.call('chrome_navigate', { url: redirectTo(page('slow.test', '<title>Slow</title>Hi')), timeoutMs: 2000 }), /"Slow"/);

  configure(agent.home, 'ask_seconds = 1');
  let wasWithdrawn = false;
  asked.answers.push(async ({ signal }) => {
    await once(signal, 'abort');
    wasWithdrawn = true;
    return chose('always');
  });
  assert.match(await asked.refusal('chrome_navigate', { url: redirectTo(page('mute.test', 'Hi')) }), /gave no answer/);
  await until('the form to be withdrawn', () => wasWithdrawn);
  assert.match(await asked.read(), /"Slow"/);
});

test('a frame of another site is unread and blank until a click on it has asked', async () => {
  const asked = await askedAgent(agent.home, agent.site, FLAGS);
  await asked.open(`<iframe title=Widget src="${page('widget.test', '<body style="background:red"><p>Inside')}"></iframe>`);
  assert.match(await asked.read(), /"Widget" unread="its address is not allowed/);
  assert.match(await asked.call('chrome_screenshot'), /1 frame left blank/);
  assert.deepEqual(asked.asked, []);
  asked.answers.push(chose('once'));
  assert.match(await asked.click('Widget'), /has allowed/);
  assert.match(await asked.read(), /text "Inside"/);
  assert.doesNotMatch(await asked.call('chrome_screenshot'), /blank/);
});

test('a stateless client is asked in the middle of a call, which is not run twice', async (t) => {
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } };
  const client = new NextClient({ name: 'e2e', version: '1' }, options);
  client.setRequestHandler('elicitation/create', () => chose('once'));
  t.after(() => client.close());
  await client.connect(new NextStdio(agent.home.launch(FLAGS)));
  const call = async (name, args) => textOf(await client.callTool({ name, arguments: args }));
  await call('chrome_navigate', { url: agent.site.add(`<a href="${page('next.test', '<title>Next</title>Hi')}" onclick="report('clicked')">On</a>`) });
  assert.match(await call('chrome_interact_index', { index: indexIn(await call('chrome_read_dom', {}), 'On') }), /navigated: .*"Next"/);
  await agent.site.expect('clicked');
});

test('a person at a terminal is asked there', async () => {
  for (const [host, key, expected] of [['tty.test', 'n', /has denied/], ['tty2.test', 'a', /tab \d+ "Seen"/]]) {
    const args = JSON.stringify({ url: page(host, '<title>Seen</title>Hi') });
    const env = { ...agent.home.env, BIN, ARGS: args };
    const terminal = spawn('script', ['-qec', `"$BIN" call chrome_navigate "$ARGS" ${FLAGS.join(' ')}`, '/dev/null'], { env });
    let screen = '';
    terminal.stdout.on('data', (bytes) => (screen += bytes));
    await until(() => `the question in ${screen}`, () => screen.includes('[a] Always allow'));
    terminal.stdin.write(`${key}\n`);
    await once(terminal, 'close');
    assert.match(screen, expected);
  }
  assert.match(policy(), /tty2.test/);
});

test('a damaged policy closes every site, names its line and is left as it is', async () => {
  await agent.open('<h1>Open</h1>');
  const damaged = 'version = 1\n[sites."a.test"]\naccess = allow\n';
  writeHomeFile(agent.home, 'policy.toml', damaged);
  assert.match(await agent.refusal('chrome_read_dom'), /policy.toml: line 3/);
  for (const command of [['allow', 'b.test'], ['resume'], ['sites']]) {
    const { code, stderr } = await agent.home.run(...command);
    assert.deepEqual([code, /policy.toml: line 3/.test(stderr)], [1, true]);
  }
  assert.equal(policy(), damaged);
});

test('only files in the working folder, the downloads and named folders can be uploaded', async (t) => {
  const elsewhere = mkdtempSync(join(tmpdir(), 'tabclaw-elsewhere-'));
  t.after(() => rmSync(elsewhere, { recursive: true }));
  mkdirSync(join(agent.home.scratch, '.ssh'));
  const [outside, hidden] = [join(elsewhere, 'a.txt'), join(agent.home.scratch, '.ssh/key')];
  for (const file of [outside, hidden]) writeFileSync(file, 'x');
  await agent.open('<input type=file aria-label=File onchange="report(files[0].name)">');
  const index = await agent.index('File');
  for (const filePath of [outside, hidden, 'home/token']) {
    assert.match(await agent.refusal('chrome_upload_file', { index, filePath }), /closed to agents/);
  }
  configure(agent.home, `folders = ["${elsewhere}"]`);
  await agent.call('chrome_upload_file', { index, filePath: outside });
  await agent.site.expect('a.txt');
});

test('pausing stops a running call at once, and everything is in the audit log', async () => {
  const url = agent.site.add('<input aria-label=Note><button id=ring onclick="report(1)">Ring</button>');
  const tab = tabIn(await go(`${url}?private=1`));
  await agent.fill('Note', 'my own words');
  const ring = { type: 'click', selector: '#ring' };
  const stopped = agent.refusal('chrome_batch_actions', { actions: [ring, { type: 'wait', durationMs: 20_000 }, ring] });
  await agent.site.expect('1');
  await agent.home.must('pause');
  assert.match(await stopped, /has paused Tabclaw[^]*stopped at step/);
  await agent.home.must('pause', '--disable');
  assert.match(await agent.refusal('get_windows_and_tabs'), /has disabled Tabclaw/);
  await agent.home.must('resume');
  assert.equal(tabIn(await agent.read()), tab);
  assert.deepEqual(agent.site.reports, []);

  const entries = (await agent.home.must('audit', '--json', '-n', '12')).trim().split('\n').map((line) => JSON.parse(line));
  const told = entries.map(({ action, targets, outcome }) => `${action} ${targets} ${outcome}`);
  for (const line of ['chrome_fill_index textbox "Note" done', 'chrome_batch_actions button "Ring" cancelled', 'get_windows_and_tabs  refused']) {
    assert.ok(told.includes(line), `${line} in ${told.join('\n')}`);
  }
  assert.equal(entries.at(-1).url, url);
  assert.doesNotMatch(JSON.stringify(entries), /own words|private/);
  assert.match(await agent.home.must('audit'), /you +done +setting +Paused/);
});
