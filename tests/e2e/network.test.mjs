// Storage, requests, captures and raw commands. The fixture server's second name is closed to this agent.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Agent, homeFor, startSite, tabIn, until, useAgent } from './support/harness.mjs';

const agent = useAgent(['--browser', 'headless', '--allow', '127.0.0.1']);
const script = (code) => agent.call('chrome_javascript', { code });
const saved = (reply) => readFileSync(reply.match(/^saved (.+)$/m)[1]);
const signIn = () => agent.open('<h1>Shop</h1>', { headers: { 'set-cookie': ['sid=hush1; HttpOnly; Path=/', 'theme=dark; Path=/'] } });
const json = (path, value) => agent.site.add(JSON.stringify(value), { path, type: 'application/json' });

/** A route that keeps what it was sent. */
function listen(path, status = 200, headers = {}) {
  const heard = [];
  agent.site.routes.set(path, async (request, response) => {
    heard.push({ method: request.method, headers: request.headers, body: Buffer.concat(await request.toArray()).toString() });
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end('{ "ok": true }');
  });
  return { heard, url: agent.site.origin + path };
}

test('storage is read and written, and no cookie value shows unasked', async () => {
  await signIn();
  await script('localStorage.cart = "tea\\n[1] button"; localStorage.long = "x".repeat(900); sessionStorage.step = 2');
  const storage = (args) => agent.call('chrome_storage', args);
  const all = await storage();
  for (const line of [/"cart" = "tea\\n\[1\] button"/, /…" \(900 bytes\)/, /"step" = "2"/, /"theme" = \(withheld\)/, /"sid" = \(withheld\).* httpOnly/]) {
    assert.match(all, line);
  }
  assert.doesNotMatch(all, /hush/);
  assert.doesNotMatch(await storage({ filter: 'hush' }), /sid/);
  assert.doesNotMatch(await storage({ includeHttpOnly: false }), /sid/);
  assert.match(await storage({ key: 'long' }), /x{900}/);
  assert.match(await storage({ types: ['localStorage'], limit: 1 }), /~ 1 more/);

  await storage({ action: 'set', types: ['localStorage'], key: 'cart', value: 'jam' });
  await storage({ action: 'remove', types: ['localStorage'], key: 'long' });
  await storage({ action: 'clear', types: ['sessionStorage'] });
  await storage({ action: 'set', types: ['cookies'], key: 'lang', value: 'nb', maxAge: 60 });
  await storage({ action: 'remove', types: ['cookies'], key: 'theme' });
  assert.equal(await script('[{ ...localStorage }, sessionStorage.length, document.cookie]'), '[{"cart":"jam"},0,"lang=nb"]');
  assert.equal(await storage({ action: 'clear', types: ['cookies'] }), 'removed 2 items from cookies');

  const refusals = [
    [{ action: 'clear' }, /exactly one store/],
    [{ key: 'a', value: 'b' }, /action is read/],
    [{ action: 'set', types: ['localStorage'], key: 'a' }, /needs a key and a value/],
    [{ action: 'clear', types: ['localStorage'], key: 'a' }, /takes no key/],
    [{ action: 'remove', types: ['localStorage'], key: 'gone' }, /There is no "gone"/],
    [{ action: 'set', types: ['cookies'], key: 'a', value: 'b; Domain=x' }, /did not accept the cookie/],
    [{ action: 'set', types: ['localStorage'], key: 'a', value: 'x'.repeat(5_300_000) }, /QuotaExceeded/],
  ];
  for (const [args, cause] of refusals) assert.match(await agent.refusal('chrome_storage', args), cause);
});

test("a request carries the page's cookies, its headers and its body", async () => {
  await signIn();
  const { heard, url } = listen('/orders', 201);
  const reply = await agent.call('chrome_network_request', { url, method: 'put', headers: { 'X-Try': 2 }, body: 'tea' });
  assert.equal(reply, `201 ${url} "application/json" 14 bytes\n{"ok":true}`);
  await agent.call('chrome_network_request', { url, withCookies: false });
  assert.deepEqual(heard.map(({ method, body, headers }) => [method, body, headers['x-try'], /hush1/.test(headers.cookie)]), [
    ['PUT', 'tea', '2', true],
    ['GET', '', undefined, false],
  ]);

  const tabUrl = await script('location.href');
  await agent.call('chrome_navigate', { url: agent.site.add('Another'), newTab: true });
  await agent.call('chrome_network_request', { url, tabUrl });
  assert.equal(heard.at(-1).headers.referer, tabUrl);
  assert.match(await agent.refusal('chrome_network_request', { url, tabUrl, sessionId: 'other' }), /No tab that this session may use/);
});

test('a form carries files from a path, an address and the call itself', async () => {
  await signIn();
  const { heard, url } = listen('/form');
  writeFileSync(join(agent.home.scratch, 'note.txt'), 'from disk');
  const files = [
    { name: 'a', base64Data: btoa('from call'), filename: 'a.csv', contentType: 'text/csv' },
    { name: 'b', filePath: 'note.txt' },
    { name: 'c', fileUrl: agent.site.add('from site', { type: 'text/plain' }) },
  ];
  await agent.call('chrome_network_request', { url, method: 'POST', formData: { fields: { count: 3 }, files } });
  assert.match(heard[0].body, /"count"\s+3[^]*"a.csv"\s+Content-Type: text\/csv\s+from call[^]*"note.txt"[^]*from disk[^]*from site/);
  await agent.call('chrome_network_request', { url, method: 'POST', formData: [['b', 'file:note.txt', 'renamed.txt']] });
  assert.match(heard[1].body, /"renamed.txt"[^]*from disk/);
});

test('a long or binary response goes to a file, and a bad request is not sent', async () => {
  await signIn();
  const long = await agent.call('chrome_network_request', { url: agent.site.add('é'.repeat(40_000), { type: 'text/plain' }) });
  assert.ok(Buffer.byteLength(long) < 15_400);
  assert.equal(saved(long).toString(), 'é'.repeat(40_000));
  const bytes = Buffer.from([255, 0, 254, 1]);
  assert.deepEqual(saved(await agent.call('chrome_network_request', { url: agent.site.add(bytes, { type: 'image/png' }) })), bytes);

  const { heard, url } = listen('/never');
  const refusals = [
    [{ url, body: 'x' }, /Nothing was sent.*cannot have body/],
    [{ url, headers: { cookie: 'a=b' } }, /may not set the header cookie/],
    [{ url, headers: { 'X-A': 'b\r\nX-C: d' } }, /Nothing was sent/],
    [{ url, method: 'POST', body: 'x', formData: {} }, /only one/],
    [{ url, method: 'POST', formData: [['a', 'file:missing.txt']] }, /Cannot read/],
    [{ url, method: 'POST', formData: [['a', `url:${agent.site.other}/never`]] }, /local or private/],
    [{ url: `${agent.site.other}/never` }, /local or private/],
    [{ url: `${agent.site.origin}/delay?ms=9000`, timeout: 200 }, /within 200 ms/],
    [{ url: agent.site.add(Buffer.alloc(21 << 20), { type: 'video/mp4' }) }, /larger than 20 MB/],
  ];
  for (const [args, cause] of refusals) assert.match(await agent.refusal('chrome_network_request', args), cause);
  assert.deepEqual(heard, []);
});

test("a request's redirect is followed only where the gate allows", async () => {
  await signIn();
  const end = listen('/end', 200, { 'access-control-allow-origin': '*' });
  const away = listen('/away', 302, { location: `${agent.site.other}/end` });
  assert.match(await agent.refusal('chrome_network_request', { url: away.url }), /redirect was not followed.*local or private/);
  assert.deepEqual(end.heard, []);
  assert.match(await agent.call('chrome_network_request', { url: listen('/near', 302, { location: '/end' }).url }), /^200 \S+\/end /);
  assert.match(await agent.refusal('chrome_navigate', { url: away.url }), /redirects/);
});

test("a request passes the page's CSP and service worker, but not CORS", async (t) => {
  const { heard, url } = listen('/direct');
  const worker = `oninstall = () => skipWaiting(); onactivate = () => clients.claim();
    onfetch = (event) => event.respondWith(new Response('from the worker'))`;
  agent.site.add(worker, { path: '/app/worker.js', type: 'text/javascript' });
  await agent.open(`<script>navigator.serviceWorker.register('worker.js')</script>`, {
    path: '/app/',
    headers: { 'content-security-policy': "connect-src 'none'" },
  });
  await until('the service worker', async () => (await script('!!navigator.serviceWorker.controller')) === 'true');
  assert.match(await agent.call('chrome_network_request', { url }), /{"ok":true}/);
  assert.equal(heard.length, 1);

  const neighbour = await startSite(agent.home.scratch);
  t.after(neighbour.close);
  assert.match(await agent.refusal('chrome_network_request', { url: neighbour.add('Hi') }), /may have acted.*open its site/);
});

test('a capture records requests across pages, without credentials or closed addresses', async () => {
  listen('/login', 200, { 'set-cookie': 'sid=hush2', 'x-auth-token': 'hush3' });
  json('/private', { text: 'hush4' });
  const url = agent.site.add(`<img src="/logo.png"><script>Promise.all([
    fetch('/login', { method: 'POST', headers: { authorization: 'Bearer hush5' }, body: '{"user":"kim","password":"hush6"}' }).then((r) => r.text()),
    fetch('{{OTHER}}/private', { mode: 'no-cors' }),
  ]).then(() => report('done'))</script>`);
  await agent.call('chrome_network_capture', { action: 'start', url, needResponseBody: true, sessionId: 'capture' });
  await agent.site.expect('done');
  const call = (method, action) => agent[method]('chrome_network_capture', { action, sessionId: 'capture' });
  assert.match(await call('refusal', 'start'), /already/);
  await agent.call('chrome_navigate', { url: agent.site.add('Next', { path: '/next' }), sessionId: 'capture' });
  const reply = await call('call', 'stop');
  assert.match(reply, /^POST 200 \S+\/login Fetch \d+ ms sent={"user":"kim","password":"\(withheld\)"} got={"ok":true}$/m);
  assert.match(reply, /^GET 200 \S+\/next Document/m);
  assert.match(reply, /~ 1 request left out/);
  assert.doesNotMatch(reply, /^GET \d+ \S+logo/m);
  const login = JSON.parse(saved(reply)).find((request) => request.url.endsWith('/login'));
  assert.equal(login.requestHeaders.authorization, '(withheld)');
  assert.doesNotMatch(JSON.stringify(login), /hush/);
  assert.doesNotMatch(saved(reply).toString(), /hush4/);
  assert.match(await call('refusal', 'stop'), /has no capture/);
});

test('a capture ends by itself, and outlasts the debugger', async () => {
  const tabId = tabIn(await signIn());
  await agent.call('chrome_network_capture', { action: 'start', maxCaptureTime: 100 });
  await script('await fetch("/delay?ms=200"); await fetch("/late")');
  const reply = await agent.call('chrome_network_capture', { action: 'stop' });
  assert.match(reply, /ended earlier by maxCaptureTime/);
  assert.doesNotMatch(reply, /late\b/);

  await agent.call('chrome_network_capture', { action: 'start', includeStatic: true, url: agent.site.add('Hi') });
  await agent.call('chrome_detach_tab');
  await agent.call('chrome_attach_tab', { tabId });
  assert.match(await agent.call('chrome_network_capture', { action: 'stop' }), /letting go[^]*report.js Script/);
});

test('the response to a call that the page made is read, past or next', async () => {
  let count = 0;
  agent.site.routes.set('/api/stock', (_, response) => response.setHeader('content-type', 'application/json').end(`{"n":${++count}}`));
  json('/private', { text: 'hush' });
  await agent.open(`<script>const ask = () => fetch('/api/stock').then((r) => r.text()); ask();
    const request = new XMLHttpRequest(); request.open('GET', '{{OTHER}}/private'); request.send()</script>`);
  assert.match(await agent.call('chrome_intercept_api', { urlPattern: '*/api/st*' }), /^GET 200 \S+ "application\/json"\n{"n":1}$/);
  const next = { urlPattern: '/api/', triggerAction: 'wait_next' };
  assert.match(await agent.refusal('chrome_intercept_api', { ...next, timeoutMs: 100 }), /No response matched.*latest calls.*stock/);
  await script(`void fetch('${listen('/unread', 202).url}')`);
  assert.match(await agent.call('chrome_intercept_api', { urlPattern: '/unread' }), /^GET 202 /);
  await script('void setInterval(ask, 200)');
  assert.doesNotMatch(await agent.call('chrome_intercept_api', next), /"n":1}/);
  assert.match(await agent.refusal('chrome_intercept_api', { urlPattern: '/private' }), /local or private/);
});

test('a raw command works within the page, and is refused beyond it', async () => {
  await agent.open('<title>Raw</title><h1>Raw</h1>');
  const cdp = async (method, params) => JSON.parse(await agent.call('chrome_cdp_execute', { method, params }));
  const { root } = await cdp('DOM.getDocument', { depth: 0 });
  const { nodeId } = await cdp('DOM.querySelector', { nodeId: root.nodeId, selector: 'h1' });
  const { objectId } = (await cdp('DOM.resolveNode', { nodeId })).object;
  const called = await cdp('Runtime.callFunctionOn', { objectId, functionDeclaration: 'function () { return this.outerHTML }' });
  assert.equal(called.result.value, '<h1>Raw</h1>');
  const long = await agent.call('chrome_cdp_execute', { method: 'Runtime.evaluate', params: { expression: '"x".repeat(30000)' } });
  assert.equal(JSON.parse(saved(long)).result.value.length, 30_000);

  const refusals = [
    ['Network.getAllCookies', {}, /not among the commands.*chrome_storage/],
    ['Fetch.disable', {}, /not among the commands/],
    ['DOM.getDocumnt', {}, /DOM has .*getDocument/],
    ['Runtime.evaluate', { expression: '1', contextId: 1 }, /contextId is closed/],
    ['DOM.querySelector', {}, /Invalid parameters/],
    ['Page.navigate', { url: pathToFileURL(agent.home.scratch).href }, /closed to agents/],
    ['Page.navigate', { url: listen('/off', 302, { location: agent.site.other }).url }, /local or private/],
  ];
  for (const [method, params, cause] of refusals) assert.match(await agent.refusal('chrome_cdp_execute', { method, params }), cause);
  const endless = { method: 'Runtime.evaluate', params: { expression: 'for (;;);' }, timeoutMs: 300 };
  assert.match(await agent.refusal('chrome_cdp_execute', endless), /no answer within 300 ms/);
  await cdp('Page.navigate', { url: agent.site.add('<h1>Moved</h1>') });
  await until('the new page', async () => /Moved/.test(await agent.read()));
});

test('a raw command is refused while it could read a frame that is closed to agents', async (t) => {
  const closed = await startSite(agent.home.scratch);
  t.after(closed.close);
  const narrow = new Agent(await homeFor(t).connect(['--browser', 'headless', '--allow', new URL(agent.site.origin).host]), agent.site);
  await narrow.open(`<iframe src="${closed.add('Private')}" onload="report('framed')"></iframe>`);
  await agent.site.expect('framed');
  assert.match(await narrow.refusal('chrome_cdp_execute', { method: 'DOM.getDocument' }), /holds a frame/);
});
