// The panel in a browser of the person's, while an agent works in a managed one; and browser_feedback's notes.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { logIn, PASSWORD, sendJson, SESSION, shop, TOKEN, useEvidence } from './support/evidence.mjs';
import { homeFor, until } from './support/harness.mjs';
import { http } from './support/raw.mjs';
import { Viewer } from './support/viewer.mjs';

const DATA_ROUTES = ['/panel-data', '/panel-data/requests', '/panel-data/file', '/feedback-data'];
const HOSTILE = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>`;

let viewer;
after(() => viewer?.close());
const rig = useEvidence();
const address = async () => (await rig.home.must('panel', '--print')).trim();
const bearing = (pass) => ({ authorization: `Bearer ${pass}` });
const ask = (path, options) => http(rig.server.origin + path, { headers: rig.server.headers, ...options });
const inProfile = (profile) => (name, args) => rig.tool(name, { profile, ...args });
const folderOf = (profile) => join(rig.home.env.TABCLAW_HOME, 'evidence', profile);

async function look(profile) {
  viewer ??= await Viewer.start(rig.home.scratch);
  await viewer.open((await address()).replace('#', `?profile=${profile}#`));
}

/** Gives the shop's pages a face, and the app more to load. */
function furnish(site) {
  shop(site);
  const style = `body { margin: 0; font: 30px sans-serif; background: #fbf7f0 } main, form { display: grid; gap: 22px; margin: 40px 200px }
    body::before { content: 'Fern & Kettle'; display: block; padding: 28px 60px; background: #1f5c4d; color: #fff; font-size: 44px }
    label { display: grid } input, button, p { font: inherit; margin: 0; padding: 18px; border: 2px solid #cfc6b6; border-radius: 12px }
    button { background: #e2793a; color: #fff } p { background: #fff } h1 { margin: 0 }`;
  site.add(style, { path: '/shop.css', type: 'text/css' });
  const calls = { '/api/me': 2, '/api/stock': 120, '/api/prices': 400, '/api/couriers': 30, '/api/returns': 60 };
  for (const [path, length] of Object.entries(calls)) {
    site.routes.set(path, (_, response) =>
      sendJson(
        response,
        200,
        Array.from({ length }, (_, id) => ({ id })),
      ),
    );
  }
  const head = '<link rel="stylesheet" href="/shop.css">';
  const send = `event.preventDefault(); fetch('/api/login', { method: 'POST', body: JSON.stringify({ password: password.value }) })
    .then((it) => it.json()).then((it) => { localStorage.accessToken = it.accessToken; location = '/app'; })`;
  const form = `<title>Sign in</title>${head}<form onsubmit="${send}"><label>User <input id=user></label>
    <label>Password <input id=password type=password></label><button>Sign in</button></form>`;
  const app = `<title>Orders</title>${head}<main><h1>Orders</h1><p>41 · packed</p><p>40 · delivered</p><button>Load orders</button></main>
    <script src="/app.js"></script><script>(async () => { for (const it of ${JSON.stringify(Object.keys(calls))}) await (await fetch(it)).text() })()</script>`;
  site.add(form, { path: '/login' });
  site.add(app, { path: '/app' });
}

test('the data needs the token, or a key for which a ticket is exchanged once', async () => {
  const url = new URL(await address());
  const ticket = url.hash.slice(1);
  assert.equal(url.origin + url.pathname, `${rig.server.origin}/panel`);
  assert.ok(!url.href.includes(rig.server.token));
  for (const path of ['/panel', '/feedback']) {
    const page = await ask(path, { headers: {} });
    assert.match(
      page.headers['content-security-policy'],
      /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    assert.equal(page.text, readFileSync(new URL('../../native-host/hub/panel/index.html', import.meta.url), 'utf8'));
  }
  for (const headers of [{}, bearing(ticket), bearing('wrong')]) {
    for (const path of DATA_ROUTES) assert.equal((await ask(path, { headers })).status, 401, path);
    assert.equal((await ask('/feedback-note', { headers, body: { title: 'no' } })).status, 401);
  }
  const exchange = (more) => ask('/panel-key', { body: '', headers: { ...bearing(ticket), ...more } });
  assert.equal((await exchange({ origin: rig.site.origin })).status, 403);
  const headers = bearing((await exchange()).json().key);
  assert.equal((await exchange()).status, 401);

  assert.deepEqual((await ask('/panel-data', { headers })).json().profiles, []);
  for (const path of ['/tools', '/mcp', '/panel-data-not']) assert.equal((await ask(path, { headers })).status, 401);
  assert.equal((await ask('/tool/profile_list', { headers, body: {} })).status, 401);
  for (const foreign of [{ origin: rig.site.origin }, { host: 'site.test' }]) {
    for (const path of ['/panel', '/panel-data']) {
      assert.equal((await ask(path, { headers: { ...headers, ...foreign } })).status, 403);
    }
  }
});

test('the command starts a hub and a browser, or says why not', async (t) => {
  const home = homeFor(t);
  assert.match((await home.run('panel')).stderr, /No browser was started \(there is no desktop\)/);
  home.env.BROWSER = join(home.scratch, 'browser');
  assert.match((await home.run('panel')).stderr, /No browser was started \(.*browser: /);
  writeFileSync(home.env.BROWSER, '#!/bin/sh\necho "$1" > draft && mv draft opened\n', { mode: 0o700 });
  const printed = await home.must('panel');
  await until('the browser', () => existsSync(join(home.scratch, 'opened')));
  assert.equal(readFileSync(join(home.scratch, 'opened'), 'utf8'), printed);
});

test("it follows an agent's work by itself, down to a failing request's body", async () => {
  await look('');
  await viewer.sees('#welcome', /No agent has gathered evidence/);
  assert.equal(await viewer.evaluate('location.hash'), '');
  const tool = inProfile('shop');
  furnish(rig.site);
  await tool('profile_create');
  await tool('browser_capture', { action: 'start' });
  await logIn(tool, rig.site);
  await tool('browser_act', { action: 'click', text: 'Load orders' });

  await viewer.sees('#figures', /capturing.*2 failed/s);
  await viewer.sees('#browsers', /evidence\.shop\s+headless/);
  await viewer.sees('#sessions', /profile:shop.*\/app/s);
  await viewer.sees('#actions', /browser_open.*typed 8 characters.*browser_act click/s);
  await viewer.click('#actions li:last-child button');
  await viewer.waitFor(`document.querySelector('dialog[open] img')?.naturalWidth > 100`);
  await viewer.click('dialog button');
  await viewer.click('.request[title$="/live"]');
  await viewer.sees('#detail', /sent\s+{"subscribe":"orders"}.*received\s+{"order":41/s);
  await viewer.click('.request.failed');
  const detail = await viewer.sees('#detail', /500\s+POST \/api\/orders.*shipped_at.*Bearer \(withheld/s);
  for (const secret of [PASSWORD, TOKEN, SESSION]) assert.ok(!detail.includes(secret));
  const starts = await viewer.evaluate(`[...document.querySelectorAll('.span')].map((it) => it.offsetLeft)`);
  assert.ok(starts[0] === 0 && starts.at(-1) > 50, `the bars start at ${starts}`);
  await viewer.waitFor(`[...document.querySelectorAll('#actions img')].at(-1).naturalWidth > 100`);
  await viewer.picture('panel');

  await viewer.send('Page.reload');
  await viewer.sees('#requests', /api\/orders/);
  assert.deepEqual(viewer.complaints, []);
});

test('what a page or an agent wrote stays text, and no file is served as a page', async () => {
  const tool = inProfile('shop');
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>`;
  const picture = rig.site.add(svg, { path: '/hostile.svg', type: 'image/svg+xml' });
  const page = `<title>${HOSTILE}</title>${HOSTILE}<img src="${picture}">`;
  await tool('browser_open', { url: rig.site.add(page, { path: '/hostile', headers: { 'x-note': HOSTILE } }) });
  await tool('browser_feedback', { title: HOSTILE, summary: HOSTILE, reporter: HOSTILE });
  const name = '<img src=x onerror=ran=1>.html';
  writeFileSync(join(folderOf('shop'), name), HOSTILE);

  await look('shop');
  await viewer.type('#request-filter', 'hostile');
  await viewer.sees('#request-count', /^2$/);
  await viewer.click('.request[title$="/hostile"]');
  assert.equal((await viewer.sees('#detail', /x-note/)).split(HOSTILE).length, 4);
  await viewer.click('.request[title$=".svg"]');
  assert.ok((await viewer.sees('#detail', /GET \/hostile.svg/)).includes(svg));
  await viewer.click('[data-view=artifacts]');
  await viewer.click('.file[data-id$=".html"]');
  assert.ok((await viewer.sees('#preview', /onerror=ran/)).includes(HOSTILE));
  await viewer.click('#preview header button');
  assert.equal(await viewer.downloaded(), HOSTILE);
  await viewer.picture('panel-artifacts');
  await viewer.click('[data-view=feedback]');
  assert.equal((await viewer.sees('#notes', /onerror/)).split(HOSTILE).length, 4);
  await viewer.picture('panel-feedback');
  assert.deepEqual(await viewer.evaluate(`[window.ran, document.querySelector('[onerror], svg')]`), [null, null]);
  assert.deepEqual(viewer.complaints, []);
  await assert.rejects(viewer.evaluate(`document.body.innerHTML = '<b>'`), /TrustedHTML/);

  const file = (path) => ask(`/panel-data/file?${new URLSearchParams({ profile: 'shop', path })}`);
  const { headers, text } = await file(name);
  const served = [text, headers['content-type'], headers['content-disposition'], headers['x-content-type-options']];
  assert.deepEqual(served, [HOSTILE, 'application/octet-stream', 'attachment', 'nosniff']);
  for (const path of ['../../token', rig.server.tokenFile]) assert.equal((await file(path)).status, 403);
  assert.equal((await file('nothing')).status, 404);
  assert.equal((await ask('/panel-data?profile=..')).status, 400);
  assert.equal((await ask('/panel-data?profile=nobody')).status, 404);
  assert.ok(!existsSync(folderOf('nobody')));
  assert.match((await ask('/panel-data/requests?profile=shop&limit=-1')).text, /Give a number from 0 to 1000/);
});

test('an agent cannot open it, and a used address opens nothing', async () => {
  const url = await address();
  assert.match(await rig.tool.refusal('browser_open', { profile: 'shop', url }), /closed to agents/);
  await viewer.open(url);
  await viewer.sees('#profiles', /shop/);
  await viewer.evaluate('sessionStorage.clear()');
  await viewer.open(url);
  await viewer.sees('#trouble', /Run “tabclaw panel”/);
  assert.doesNotMatch(await viewer.evaluate('document.body.textContent'), /shop/);
});

test('10,000 requests scroll and filter, with a screenful in the page', async () => {
  const [first] = readFileSync(join(folderOf('shop'), 'traffic/traffic.jsonl'), 'utf8').split('\n');
  const row = (_, at) => {
    const own = { requestId: `r${at + 1}`, url: `${rig.site.origin}/item/${at + 1}`, status: at % 1000 ? 200 : 503 };
    return `${JSON.stringify({ ...JSON.parse(first), ...own })}\n`;
  };
  mkdirSync(join(folderOf('long'), 'traffic'), { recursive: true });
  writeFileSync(
    join(folderOf('long'), 'traffic/traffic.jsonl'),
    `${Array.from({ length: 10_000 }, row).join('')}{"cut`,
  );
  writeFileSync(join(folderOf('long'), 'profile.json'), '{"version":1}');
  await look('shop');
  await viewer.click('#profiles [data-id=long]');
  await viewer.sees('#request-count', /^10,000$/);
  await viewer.sees('#limits', /cut off or damaged/);
  await viewer.evaluate(`document.querySelector('#scroller').scrollTop = 1e9`);
  await viewer.click('.request[data-id=r10000]');
  await viewer.sees('#detail', /item\/10000/);
  assert.ok((await viewer.evaluate(`document.querySelectorAll('.request').length`)) < 50);
  await viewer.click('#only-failed');
  await viewer.sees('#request-count', /^10$/);
  await viewer.type('#request-filter', 'ITEM/9');
  await viewer.sees('#requests', /^503\s+GET\s+\/item\/9001 [^/]*$/);
});

test('notes are files without credentials, from agents and from the person', async () => {
  const fields = { repro: 'one\ntwo', expected: 'e', actual: 'a', evidence: 'r1', next: 'n', tool: 't', reporter: 'r' };
  const asked = { title: 'No body', type: 'gap', summary: `It sent ${TOKEN}`, ...fields };
  const { path } = await inProfile('shop')('browser_feedback', asked);
  assert.match(readFileSync(path, 'utf8'), /^---\nversion: 1\ntitle: "No body"\n.*## Summary\n\n +It sent \(withheld/s);
  assert.equal(statSync(path).mode & 0o077, 0);
  const { notes, total } = (await ask('/feedback-data?limit=1')).json();
  assert.deepEqual([total, notes], [2, [{ ...notes[0], ...fields, path, type: 'gap', profile: 'shop' }]]);
  assert.match(await rig.tool.refusal('browser_feedback', { title: 'x'.repeat(201) }), /more than 200 characters/);
  for (const body of ['{', {}, { title: 'a', type: 'rant' }]) {
    assert.equal((await ask('/feedback-note', { body })).status, 400);
  }

  await rig.home.must('pause');
  await viewer.open((await address()).replace('/panel', '/feedback'));
  await viewer.type('[name=title]', 'Mine');
  await viewer.type('[name=summary]', 'Written while agents are paused');
  await viewer.click('#new-note button');
  await viewer.sees('#notes', /^bug\s+Mine.*agents are paused.*No body/s);
});
