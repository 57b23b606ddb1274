// Where the evidence tools work: named profiles, a person's browser, and an adopted one.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { CHROME, CHROME_ARGS } from '../yardstick/products.mjs';
import { logIn, shop, toolsAt } from './support/evidence.mjs';
import { ALLOW_FIXTURES, end, homeFor, isRunning, startSite, until } from './support/harness.mjs';
import { Rig, textOrNothing } from './support/rig.mjs';

async function siteFor(t, home) {
  const site = await startSite(home.scratch);
  t.after(() => site.close());
  return site;
}

async function failingBody(tool) {
  const failed = async () => (await tool('browser_inspect', { mode: 'network', query: '/api/' })).result.failedRequests;
  return until('the failing request', async () => (await failed())[0]?.bodyText);
}

test('profiles keep their logins apart, and are picked up after a restart', async (t) => {
  const home = homeFor(t);
  const site = await siteFor(t, home);
  let server = await home.serve();
  let admin = toolsAt(server, { profile: 'Admin' });
  assert.match(await admin.refusal('browser_inspect'), /no profile admin/);
  const { profile } = await admin('profile_create');
  await admin('browser_capture', { action: 'start' });
  await logIn(admin, site);
  assert.match(await failingBody(admin), /shipped_at/);
  const guest = toolsAt(server, { profile: 'guest' });
  await guest('browser_open', { url: shop(site).app });
  await site.expect('live');
  assert.equal((await guest('browser_eval', { expression: 'localStorage.length' })).value, 0);
  assert.match(await guest.refusal('browser_open', { backend: 'personal' }), /the person's own is closed/);
  assert.equal((await guest('profile_delete')).deleted, 'guest');

  await home.must('stop');
  appendFileSync(join(profile.evidenceDir, 'traffic/traffic.jsonl'), '{"v":1,"requestId":"r9');
  server = await home.serve();
  admin = toolsAt(server, { profile: 'admin' });
  const listed = (await admin('profile_list')).profiles.map(({ name, status }) => `${name} ${status}`);
  assert.deepEqual(listed, ['admin stale']);
  const kept = await admin('profile_traffic_query', { status: 500 });
  assert.equal(kept.total, 1);
  assert.match(kept.limits.join(), /cut off/);
  await admin('browser_capture', { action: 'start' });
  assert.equal((await admin('profile_resume')).resumed, 'opened-new-tab-from-last-url');
  await site.expect('live');
  await until('the second failure', async () => (await admin('profile_traffic_query', { status: 500 })).total === 2);
  const checks = { action: 'finish', successUrlContains: '/app', successCookieNames: ['sid'] };
  assert.equal((await admin('browser_auth_bootstrap', checks)).checks.filter((check) => check.ok).length, 2);
});

test('every way of acting reaches the page', async (t) => {
  const home = homeFor(t);
  const site = await siteFor(t, home);
  const tool = toolsAt(await home.serve());
  const url = site.add(`<title>Acts</title><main><h1>Tea room</h1>
    <button onclick="report('one')">Pour</button><button onclick="report('more')">Pour more</button>
    <p id=cup ondblclick="report('twice')">Cup</p><p id=lid onmouseenter="report('over')">Lid</p>
    <input aria-label=Note onkeydown="event.key === 'Escape' && report(this.value)">
    <select aria-label=Size onchange="report(this.value)"><option>S<option>L</select>
    <p id=leaf draggable=true>Leaf</p><p id=pot ondragover="event.preventDefault()" ondrop="report('dropped')">Pot</p>
    <div style="height:3000px"></div></main>`);
  assert.equal((await tool('browser_open', { url })).facade, 'browser_open');
  const acts = [
    [{ action: 'click', text: 'pour', inputMode: 'human' }, 'one'],
    [{ action: 'double_click', selector: '#cup' }, 'twice'],
    [{ action: 'hover', selector: '#lid' }, 'over'],
    [{ action: 'select', selector: 'select', value: 'L' }, 'L'],
    [{ action: 'type', selector: 'input', text: 'hot' }],
    [{ action: 'press', key: 'Escape' }, 'hot'],
    [{ action: 'wait', text: 'Tea room' }],
  ];
  for (const [act, ...reports] of acts) {
    assert.equal((await tool('browser_act', act)).action, act.action);
    await site.expect(...reports);
  }
  await tool('browser_drag', { selector: '#leaf', targetSelector: '#pot' });
  await until('the drop', () => site.reports.includes('dropped'));
  assert.match(await tool.refusal('browser_click', { text: 'Pou' }), /Several things/);
  const snapshot = await tool('browser_snapshot');
  assert.deepEqual([snapshot.title, snapshot.url, snapshot.controls[0].text], ['Acts', url, 'Pour']);
  assert.match((await tool('browser_text', { maxChars: 12 })).text, /Tea room/);
  assert.match((await tool('browser_find', { query: 'more', colour: 1 })).reply, /Pour more[^]*"colour" was ignored/);
  assert.equal((await tool('browser_scroll')).scrollY, 600);
  assert.match((await tool('devtools_screenshot', { path: 'a/b.png' })).path, /default\/a\/b\.png$/);
  assert.match((await tool('devtools_browser_version')).product, /Chrome/);
  assert.ok((await tool('devtools_system_info')).processes.length > 1);
  assert.ok((await tool('devtools_cdp_command', { method: 'Page.getLayoutMetrics' })).result.cssContentSize);
  assert.match(await tool.refusal('devtools_browser_cdp_command', { method: 'Storage.getCookies' }), /not among/);
  assert.match(await tool.refusal('devtools_extension_reload'), /cannot reload/);
  assert.equal((await tool('browser_backend_status')).managed.connected, true);
});

test("a person's browser is captured in the tab that they look at, through a restart of the worker", async (t) => {
  const rig = await Rig.start();
  t.after(() => rig.remove());
  const tool = toolsAt(await rig.home.serve(ALLOW_FIXTURES));
  await rig.open(shop(rig.site).app);
  await rig.site.expect('live');
  await until('the hub to use its options', async () => (await tool.post('browser_open', { currentTab: true })).ok);
  const { backend } = await tool('browser_capture', { action: 'reload' });
  assert.equal(backend, 'personal');
  assert.match(await failingBody(tool), /log in first/);
  assert.match(await tool.refusal('devtools_system_info'), /closes this part of DevTools.*"managed"/);

  await rig.stopWorker();
  await until('the tab again', async () => (await tool.post('browser_click', { text: 'Load orders' })).ok, 60_000);
  const seen = () => tool('profile_traffic_query', { url_contains: '/api/orders' });
  await until('the second request', async () => (await seen()).total === 2);
  assert.match((await seen()).limits.join(), /let go of a tab/);
});

test('--cdp adopts a browser that has a debugging port, and leaves it running', async (t) => {
  let browser = null;
  // Ahead of the home's removal, which takes the browser's folder.
  t.after(() => browser && end(browser));
  const home = homeFor(t);
  const site = await siteFor(t, home);
  const folder = join(home.scratch, 'other');
  const flags = ['--headless', '--remote-debugging-port=0', `--user-data-dir=${folder}`, 'about:blank'];
  browser = spawn(CHROME, [...CHROME_ARGS, ...flags], { env: home.env, stdio: 'ignore' });
  const port = await until('its port', () => textOrNothing(join(folder, 'DevToolsActivePort')).split('\n')[0], 60_000);
  const tool = toolsAt(await home.serve(['--cdp', `http://127.0.0.1:${port}`, ...ALLOW_FIXTURES]));
  await tool('browser_capture', { action: 'start' });
  await logIn(tool, site);
  assert.match(await failingBody(tool), /shipped_at/);
  assert.match((await tool('chrome_read_dom')).reply, /button "Load orders"/);
  assert.match(await tool.refusal('browser_open', { url: 'http://closed.test/' }), /approval is needed/);
  assert.match((await tool('devtools_browser_version')).product, /Chrome/);
  assert.match(await home.must('doctor', '--cdp', `http://127.0.0.1:${port}`), /page/);
  await home.must('stop');
  assert.ok(isRunning(browser.pid));
  const { output } = await home.run('call', 'browser_tabs', '--cdp', site.origin);
  assert.match(output, /not a DevTools server/);
});
