// What a page stores, and where its credentials went. The fixture server's second name is closed to this agent.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { after, before, describe, test } from 'node:test';
import { CHROME_ARGS } from '../yardstick/products.mjs';
import { logIn, sendJson, SESSION, TOKEN, toolsAt } from './support/evidence.mjs';
import { Home, startSite } from './support/harness.mjs';

const REFRESH = 'Rf55Qw09Er18Ty27Ui36';
const TICKET = 'Tk71Mn62Bv53Cx44Za35';
const TAGGED = /^\(withheld:[0-9a-f]{8}\)$/;
const names = (list) => list.map((item) => item.name);
const assertWithheld = (value) =>
  assert.doesNotMatch(JSON.stringify(value), new RegExp([SESSION, TOKEN, REFRESH, TICKET].join('|')));

const filling = (other) => `
  localStorage.copy = '${SESSION}';
  localStorage.state = JSON.stringify({ user: JSON.stringify({ name: 'Ada', refreshToken: '${REFRESH}' }) });
  sessionStorage.step = 'two';
  document.cookie = 'theme=dark; path=/';
  document.cookie = 'narrow=1; path=/api';

  const opening = indexedDB.open('shop', 3);
  opening.onupgradeneeded = () => {
    const orders = opening.result.createObjectStore('orders', { keyPath: 'id' });
    orders.createIndex('byItem', 'item');
    for (let id = 1; id <= 5; id++) orders.put({ id, item: 'tea ' + id });
    const other = opening.result.createObjectStore('other');
    const odd = { at: new Date(0), big: 7n, bytes: new Uint8Array(3), map: new Map([['pin', 1]]), half: '\\ud800' };
    other.put(Object.assign(odd, { self: odd }), 'odd');
    other.put('${REFRESH}', 'refreshToken');
    other.put({ note: '${TOKEN}' }, 'same');
    const vast = opening.result.createObjectStore('vast');
    vast.put(Array.from({ length: 25 }).reduce((half) => [half, half], 'leaf'), 1);
    vast.put('small', 2);
  };
  await new Promise((done) => (opening.onsuccess = done));
  opening.result.close();

  const cache = await caches.open('v1');
  await cache.put('/me', Response.json({ name: 'Ada', token: '${TOKEN}' }));
  await cache.put('/logo', new Response(new Uint8Array([255, 0, 1])));
  await cache.put('${other}/private', new Response('of the other site'));
  await navigator.serviceWorker.register('/worker.js');
  await navigator.serviceWorker.ready;

  const { t } = await (await fetch('/api/ticket')).json();
  await (await fetch('/api/ticket?again', { headers: { 'x-auth-token': t } })).text();
  await fetch('${other}/pixel?u=' + localStorage.accessToken, { mode: 'no-cors' });
  return 'filled';`;

describe('storage and credentials', () => {
  let home, site, tool;
  const script = async (code) => (await tool('chrome_javascript', { code })).reply;

  before(async () => {
    home = new Home({ TABCLAW_CHROME_ARGS: [...CHROME_ARGS, '--ignore-certificate-errors'].join(' ') });
    site = await startSite(home.scratch);
    site.add('', { path: '/worker.js', type: 'text/javascript' });
    site.routes.set('/api/ticket', (_, response) => sendJson(response, 200, { t: TICKET }));
    tool = toolsAt(await home.serve(['--browser', 'headless', '--allow', '127.0.0.1']));
    await tool('browser_capture', { action: 'start' });
    await logIn(tool, site);
    assert.match(await script(filling(site.other)), /filled/);
  });
  after(async () => {
    site?.close();
    await home?.remove();
  });

  test('a snapshot has every store, and one credential has one tag in all of them', async () => {
    const all = await tool('browser_storage_snapshot');
    assertWithheld(all);
    assert.deepEqual(names(all.cookies), ['narrow', 'sid', 'theme']);
    const [, sid] = all.cookies;
    assert.match(sid.value, TAGGED);
    assert.deepEqual([sid.httpOnly, sid.sameSite, Date.parse(sid.expires) > Date.now()], [true, 'Lax', true]);
    assert.equal(all.localStorage.copy, sid.value);
    assert.equal(JSON.parse(JSON.parse(all.localStorage.state).user).name, 'Ada');
    assert.deepEqual(all.sessionStorage, { step: 'two' });
    assert.deepEqual(names(all.databases[0].stores), ['orders', 'other', 'vast']);
    assert.deepEqual([all.caches[0].name, all.caches[0].count], ['v1', 3]);
    assert.equal(all.serviceWorkers.registrations[0].scope, `${site.origin}/`);

    const some = await tool('browser_storage_snapshot', { query: 'T', limit: 1 });
    assert.deepEqual([names(some.cookies), Object.keys(some.localStorage)], [['theme'], ['accessToken']]);
    assert.match(some.limits.join(), /1 more in localStorage/);
    const summary = await tool('devtools_cookie_summary');
    assert.deepEqual([summary.cookieCount, summary.httpOnlyCount, summary.sameSite.unset], [3, 1, 2]);
    const usage = await tool('browser_storage_origin_summary');
    assert.ok(usage.usageByKind.indexeddb > 0 && usage.quotaBytes > usage.usageBytes);
    assert.deepEqual(usage.sessionStorage, { count: 1, characters: 7 });
    const { registrations } = await tool('devtools_service_worker_summary');
    assert.equal(registrations[0].active.scriptURL, `${site.origin}/worker.js`);
  });

  test('a database is paged through, whatever its records hold', async () => {
    const read = (args) => tool('browser_indexeddb_read', { database: 'shop', ...args });
    const [{ version, stores }] = (await tool('devtools_indexeddb_list')).databases;
    assert.deepEqual([version, stores[0].count, names(stores[0].indexes)], [3, 5, ['byItem']]);
    const page = await read({ store: 'orders', offset: 1, limit: 2 });
    assert.deepEqual([page.records.map((record) => record.value.item), page.nextOffset], [['tea 2', 'tea 3'], 3]);
    assert.deepEqual((await read({ store: 'orders', offset: 9 })).records, []);

    const [odd, refresh, same] = (await read({ store: 'other' })).records.map((record) => record.value);
    assert.deepEqual(odd, {
      at: { $type: 'Date', value: '1970-01-01T00:00:00.000Z' },
      big: { $type: 'bigint', value: '7' },
      bytes: { $type: 'Uint8Array', bytes: 3 },
      map: { $type: 'Map', value: { pin: '(withheld)' } },
      half: '\ufffd',
      self: { $type: 'cycle' },
    });
    [refresh, same.note].forEach((value) => assert.match(value, TAGGED));
    const vast = await read({ store: 'vast' });
    assert.deepEqual([vast.records, vast.nextOffset], [[], 1]);
    assert.match(vast.limits.join(), /larger than that by itself/);
  });

  test('a cache gives its bodies, and only an outline of a closed site', async () => {
    const entry = async (url) => (await tool('browser_cache_entry_get', { url })).entry;
    assert.match(JSON.parse((await entry('/me')).bodyText).token, TAGGED);
    const logo = await entry(`${site.origin}/logo`);
    assert.deepEqual([logo.bodyText, logo.bodyBase64Encoded], ['/wAB', true]);
    const closed = await entry(`${site.other}/private`);
    assert.deepEqual([closed.withheld, closed.bodyText], ['site_not_allowed', undefined]);
    const listed = await tool('devtools_cache_storage_list', { cacheName: 'v1', limit: 2 });
    assert.deepEqual([listed.caches[0].count, listed.caches[0].entries.length], [3, 2]);
  });

  test('asking for what is not there names what is, and creates nothing', async () => {
    const refusals = [
      ['browser_indexeddb_read', { database: 'shoop', store: 'orders' }, /no database "shoop".*"shop"/s],
      ['browser_indexeddb_read', { database: 'shop', store: 'x' }, /no store "x".*"orders"/s],
      ['browser_indexeddb_read', { store: 'orders' }, /needs its database/],
      ['browser_cache_entry_get', { cacheName: 'v2' }, /no cache "v2".*"v1"/s],
      ['browser_cache_entry_get', { url: '/nothing' }, /No cache has an entry/],
      ['browser_application_export', { path: '../out.json' }, /outside the evidence folder/],
    ];
    for (const [name, args, message] of refusals) assert.match(await tool.refusal(name, args), message);
    const left = await script('return [await indexedDB.databases(), await caches.keys()]');
    assert.match(left, /\[\[\{"name":"shop","version":3\}\],\["v1"\]\]/);
  });

  test('a token is followed from its source to every place that it went', async () => {
    const follow = async (query) => {
      const answer = await tool('browser_token_scan', { query });
      assertWithheld(answer);
      assert.equal(answer.tokenCount, 1, answer.reply);
      return answer.tokens[0];
    };
    const places = (token) => token.places.map((place) => `${place.in} ${place.name ?? ''}`.trim());
    const token = await follow(TOKEN);
    assert.deepEqual(token.origins, [site.origin, site.other]);
    const expected = ['requestHeader authorization', 'url', 'localStorage accessToken', 'indexedDB shop/other'];
    assert.deepEqual(places(token).slice(-4), expected);
    assert.equal((await follow(token.tag)).tag, token.tag);
    assert.equal((await follow('accesstoken')).tag, token.tag);
    assert.deepEqual(places(await follow(SESSION)), [
      'setCookie sid',
      'requestCookie sid',
      'cookie sid',
      'localStorage copy',
    ]);
    // It came under a name that says nothing, and only its use showed it to be a credential.
    assert.deepEqual(places(await follow(TICKET)), ['responseBody', 'requestHeader x-auth-token']);
  });

  test('the boundary report says which origin got which credentials', async () => {
    const report = await tool('browser_auth_boundary');
    const saved = JSON.parse(readFileSync(report.reportPath, 'utf8'));
    assertWithheld([report, saved]);
    const [own, other] = saved.origins;
    assert.deepEqual([own.credentialHeaders, own.cookiesSet], [['authorization', 'x-auth-token'], ['sid']]);
    assert.deepEqual([other.origin, other.withheld], [site.other, 'site_not_allowed']);
    const paths = report.authRequests.map((request) => new URL(request.url).pathname);
    assert.deepEqual(paths, ['/api/login', '/api/orders', '/api/ticket']);
    assert.ok(report.credentialedRequests.every((request) => request.cookiesSent.includes('sid')));
    assert.deepEqual(report.storageSummary.localStorage.keysWithCredentials, ['accessToken', 'copy', 'state']);
    assert.deepEqual([report.tokenScanSummary.tokenCount, report.security.encrypted], [4, false]);

    const brief = await tool('browser_auth_boundary', { limit: 1, includeTokenScan: false, save: false });
    assert.deepEqual([brief.authRequests.length, brief.authRequestCount], [1, 3]);
    assert.deepEqual([brief.tokenScanSummary, brief.reportPath], [undefined, undefined]);
  });

  test('an export keeps credentials only once the person has granted them, and nothing of a denied site', async () => {
    const exported = async (args) => {
      const answer = await tool('browser_application_export', args);
      return JSON.parse(readFileSync(answer.exportPath, 'utf8'));
    };
    const masked = await exported({ limit: 4 });
    assertWithheld(masked);
    assert.deepEqual([masked.databases[0].stores[0].records.length, masked.totals.cacheEntries], [4, 3]);
    assert.match(masked.limits.join(), /has its first 4/);
    for (const name of ['browser_application_export', 'browser_storage_snapshot', 'browser_cookie_summary']) {
      assert.match(await tool.refusal(name, { reveal: true }), /credentials/);
    }

    await home.must('allow', '127.0.0.1', '--credentials');
    await home.must('deny', 'localhost');
    const plain = await exported({ reveal: true, path: 'mine/all.json' });
    assert.deepEqual([plain.cookies[1].value, plain.localStorage.accessToken], [SESSION, TOKEN]);
    assert.equal(JSON.parse(plain.caches[0].entries[0].bodyText).token, TOKEN);
    assert.doesNotMatch(JSON.stringify(plain), /localhost/);
  });

  test('the security summary gives the certificate, the policies and what went unencrypted', async (t) => {
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=shop.test -keyout key.pem -out cert.pem';
    execFileSync('openssl', request.split(' '), { cwd: home.scratch, stdio: 'ignore' });
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(`${home.scratch}/${name}.pem`));
    const page = `<meta name=referrer content=no-referrer><script src="${site.origin}/report.js"></script>
      <script>history.pushState(0, '', '/moved')</script>`;
    const headers = { 'content-type': 'text/html', 'x-frame-options': 'DENY' };
    const server = createServer({ key, cert }, (_, response) => response.writeHead(200, headers).end(page));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close().closeAllConnections());
    await tool('browser_open', { url: `https://127.0.0.1:${server.address().port}/` });

    const seen = await tool('browser_security_summary');
    assert.deepEqual([seen.encrypted, seen.certificate.subjectName], [true, 'shop.test']);
    assert.match(seen.connection.protocol, /^TLS/);
    assert.deepEqual(seen.policyHeaders, { 'x-frame-options': 'DENY' });
    assert.ok(seen.absentHeaders.includes('content-security-policy'));
    assert.deepEqual(seen.metaPolicies, [{ name: 'referrer', value: 'no-referrer' }]);
    assert.deepEqual(seen.unencryptedRequests, [`${site.origin}/report.js`]);

    await tool('browser_capture', { action: 'clear' });
    const unseen = await tool('browser_security_summary');
    assert.deepEqual([unseen.absentHeaders, unseen.unencryptedRequests], [undefined, seen.unencryptedRequests]);
    assert.match(unseen.limits.join(), /not captured/);
  });

  test('a tab without a site says so', async () => {
    await tool('browser_open', { url: 'about:blank' });
    assert.match(await tool.refusal('browser_storage_snapshot'), /not a site/);
    assert.match((await tool('browser_token_scan')).limits.join(), /only the capture was searched/);
  });
});
