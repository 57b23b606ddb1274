// The capture, its views, the HAR, replay and differences, in a managed browser.
import assert from 'node:assert/strict';
import { readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { har as validateHar } from 'har-validator';
import { filesHolding, logIn, PASSWORD, sendJson, SESSION, shop, TOKEN, useEvidence } from './support/evidence.mjs';
import { Agent, HEADLESS, until } from './support/harness.mjs';
import { configure } from './support/public.mjs';

const rig = useEvidence();
const start = (more) => rig.tool('browser_capture', { action: 'start', clear: true, ...more });
const open = (html) => rig.tool('browser_open', { url: rig.site.add(html) });

/** The newest request whose address holds `part`, once it has ended. */
async function request(part) {
  const ask = async () => (await rig.tool('profile_traffic_query', { url_contains: part })).requests[0];
  return until(`a request for ${part}`, async () => [await ask()].find((found) => found && !found.pending));
}

test('a capture holds the login, the failing call and the socket, and no credential', async () => {
  const { tool, site } = rig;
  const { evidenceDir } = (await start()).result;
  await logIn(tool, site);
  const { requestId } = await request('/api/orders');
  const { detail } = await tool('profile_request_detail', { requestId });
  assert.equal(detail.status, 500);
  assert.equal(detail.postData, '{"status":"open"}');
  assert.match(detail.bodyText, /shipped_at/);
  assert.match(detail.requestHeaders.authorization, /^Bearer \(withheld/);
  assert.match(detail.requestHeaders.cookie, /^sid=\(withheld/);
  assert.match(detail.initiator.url, /app\.js$/);
  assert.ok(detail.phases.wait > 0);
  assert.match((await tool('devtools_request_payload', await request('/api/login'))).postData, /"user":"ada"/);

  const { messages } = await tool('profile_realtime_log', { payload_contains: 'order' });
  const said = messages.map(({ direction, payload }) => `${direction} ${payload}`);
  assert.deepEqual(said, ['sent {"subscribe":"orders"}', 'received {"order":41,"state":"packed"}']);
  assert.equal((await tool('profile_traffic_summary')).byStatus[500], 1);
  assert.ok((await tool('profile_network_timeline', { method: 'post' })).timeline[0].url.endsWith('/api/login'));
  const { timeline } = await tool('browser_evidence_timeline');
  assert.equal(timeline.findLast((item) => item.type === 'browser_type').textLength, PASSWORD.length);
  assert.ok(statSync(join(evidenceDir, timeline.find((item) => item.screenshot).screenshot)).size > 1000);
  const { edges } = await tool('browser_request_correlation_graph');
  assert.equal(edges.find((edge) => edge.to === requestId).from, (await request('/app.js')).requestId);
  assert.equal((await tool('browser_capture_bisect')).loads.at(-1).failures[0].requestId, requestId);

  for (const secret of [PASSWORD, TOKEN, SESSION]) assert.deepEqual(filesHolding(evidenceDir, secret), []);
  assert.equal(statSync(evidenceDir).mode & 0o077, 0);
});

test('a replay sends the real credentials, with changes, singly or as a batch', async () => {
  const { tool, site } = rig;
  const { requestId } = await request('/api/orders');
  const { result } = await tool('browser_replay', { requestId, json: { status: 'closed' }, headers: { 'x-try': '1' } });
  assert.deepEqual([result.response.status, result.response.statusChanged], [200, true]);
  const { headers, body } = shop(site).orders.at(-1);
  assert.deepEqual([headers.authorization, headers['x-try'], body], [`Bearer ${TOKEN}`, '1', '{"status":"closed"}']);
  assert.ok(!JSON.stringify(result).includes(TOKEN));

  const variants = [{ label: 'as it was' }, { removeHeaders: ['Authorization'] }, { form: { status: 'closed' } }];
  const batch = await tool('browser_replay', { requestId, variants });
  const statuses = batch.result.results.map((it) => it.status);
  assert.deepEqual(statuses, [500, 401, 200]);
  const sent = shop(site).orders.length;
  assert.match(await tool.refusal('browser_replay', { requestId, variants: Array(99).fill({}) }), /at most|more than/);
  assert.match(await tool.refusal('browser_replay', { requestId, url: 'http://closed.test/', body: '' }), /approval/);
  assert.match(await tool.refusal('browser_replay', { requestId: 'r99999' }), /no request/);
  assert.equal(shop(site).orders.length, sent);
});

test('over MCP, two calls give the body of the failing request', async () => {
  const agent = new Agent(await rig.home.connect([...HEADLESS, '--tools', 'evidence']), rig.site);
  const names = (await agent.client.listTools()).tools.map((it) => it.name);
  assert.ok(['browser_open', 'browser_raw', 'profile_resume'].every((name) => names.includes(name)));
  await agent.call('browser_open', { url: shop(rig.site).app, profile: 'quick' });
  await agent.call('browser_capture', { action: 'reload', profile: 'quick' });
  assert.match(await agent.call('browser_inspect', { mode: 'network', profile: 'quick' }), /status=401.*log in first/);
  const raw = await agent.call('browser_raw', {
    tool: 'devtools_network_log',
    input: { profile: 'quick', failed: true },
  });
  assert.match(raw, /api\/orders/);
  await agent.call('profile_delete', { profile: 'quick' });
});

test('it goes on between calls, through redirects, frames, workers and streams', async () => {
  const { tool, site } = rig;
  site.routes.set('/hop', (_, response) => response.writeHead(302, { location: '/data?from=hop' }).end());
  site.routes.set('/data', (asked, response) => sendJson(response, 200, { asked: asked.url }));
  site.routes.set('/events', (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('event: tick\ndata: one\n\n');
  });
  const gate = Promise.withResolvers();
  site.routes.set('/gate', (_, response) => gate.promise.then(() => response.end()));
  const script = (code, path) => site.add(code, { path, type: 'text/javascript' });
  script('fetch("/data?from=worker").then((it) => it.text()).then(postMessage)', '/worker.js');
  site.add('<script>fetch("/data?from=frame").then((it) => it.text()).then(() => report("frame"))</script>', {
    path: '/frame',
  });
  const later = site.add(`<iframe src="{{OTHER}}/frame"></iframe><script>
    fetch('/hop').then((it) => it.text()).then(() => report('hop'));
    new Worker('/worker.js').onmessage = () => report('worker');
    new EventSource('/events').addEventListener('tick', () => report('tick'));
  </script>`);
  await start();
  await open(`<script>setTimeout(() => fetch('/gate').then(() => (location = '${later}')), 1500)</script>`);
  gate.resolve();
  await site.expect('frame', 'hop', 'worker', 'tick');
  for (const from of ['frame', 'worker', 'hop']) {
    const { bodyText } = await tool('profile_traffic_get', await request(`from=${from}`));
    assert.equal(bodyText, `{"asked":"/data?from=${from}"}`);
  }
  assert.equal((await request('from=hop')).redirects, 1);
  const [tick] = (await tool('profile_realtime_log', { url_contains: '/events' })).messages;
  assert.deepEqual([tick.eventName, tick.payload], ['tick', 'one']);

  await tool('devtools_capture_stop');
  await open('<script>fetch("/data?from=off").then(() => report("off"))</script>');
  await site.expect('off');
  const after = await tool('profile_traffic_query', { url_contains: 'from=off' });
  assert.equal(after.total, 0);
  assert.match(after.limits[0], /capture is off/);
});

test('huge, binary and lost bodies are each said to be so, and the HAR is valid', async () => {
  const { tool, site } = rig;
  site.add('x'.repeat(6_000_000), { path: '/huge', type: 'text/plain' });
  site.add(Buffer.from([0, 255, 254, 1]), { path: '/binary', type: 'application/octet-stream' });
  site.routes.set('/cut', (_, response) =>
    response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy()),
  );
  await start();
  await open(`<script>
    const read = (path, options) => fetch(path, options).then((it) => it.arrayBuffer());
    Promise.allSettled([...['/huge', '/binary', '/cut', '/hop', '/data?q[]={é}'].map((path) => read(path)),
      read('/data?posted', { method: 'POST', body: 'a'.repeat(200000) })]).then(() => report('read'));
  </script>`);
  await site.expect('read');
  const body = async (part) => tool('profile_traffic_get', await request(part));
  assert.match((await body('/huge')).bodyLack, /larger than 5 MB/);
  assert.match((await body('/cut')).bodyLack, /failed before it was whole/);
  const binary = await body('/binary');
  assert.deepEqual([binary.bodyBase64Encoded, binary.bodyText], [true, 'AP/+AQ==']);
  assert.equal((await tool('profile_request_payload', await request('posted'))).postDataLength, 200_000);

  const saved = await tool('profile_save_har', { includeBodies: true });
  const har = JSON.parse(readFileSync(saved.harPath));
  await validateHar(har);
  const entry = (part) => har.log.entries.find((it) => it.request.url.includes(part));
  assert.equal(entry('/hop').response.redirectURL, '/data?from=hop');
  assert.equal(entry('/binary').response.content.encoding, 'base64');
  assert.equal((await tool('profile_export_har')).har.log.entries.length, saved.entryCount);
  const { rows } = await tool('profile_har_completeness', { includeBodies: true });
  assert.match(rows.find((row) => row.url.endsWith('/huge')).missing[0], /larger than 5 MB/);
  assert.match(await tool.refusal('profile_save_har', { path: '../../token' }), /outside the evidence folder/);
});

test('two captures are compared by label or by file', async () => {
  const { tool, site } = rig;
  let round = 0;
  site.routes.set('/stock', (_, response) => sendJson(response, round ? 503 : 200, { round }));
  site.routes.set('/rounds', (_, response) => {
    const script = `Promise.all(['/stock', '/data/${round}'].map((it) => fetch(it).then((it) => it.text()))).then(() => report('done'))`;
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<script src=/report.js></script><script>${script}</script>`);
  });
  await start({ label: 'before' });
  await tool('browser_open', { url: `${site.origin}/rounds` });
  await site.expect('done');
  await request('/stock');
  const { harPath } = await tool('profile_save_har');
  round = 1;
  await tool('browser_capture', { action: 'hard_reload', label: 'after' });
  await site.expect('done');
  for (const beforePath of ['before', harPath]) {
    const { network } = await tool('browser_diff', { beforePath, afterPath: 'after' });
    const data = (list) => list.map((it) => it.url.replace(site.origin, '')).filter((path) => path.startsWith('/data'));
    assert.deepEqual([data(network.removed), data(network.added)], [['/data/0'], ['/data/1']]);
    const { changes } = network.changed.find((it) => it.url.endsWith('/stock'));
    assert.deepEqual(changes[0], { what: 'status', before: 200, after: 503 });
  }
});

test('a body that Chrome has dropped, and a full disk, are each said to be so', async () => {
  const { tool, site } = rig;
  site.routes.set('/no-picture', (_, response) => sendJson(response, 200, { unread: true }));
  const { evidenceDir } = (await start()).result;
  await open(`<img src=/no-picture>`);
  const lack = async () => (await tool('profile_traffic_get', await request('/no-picture'))).bodyLack;
  await until('the load to end', async () => /Chrome no longer had it/.test(await lack()));

  await start();
  // Every write to this device fails as it does on a full disk.
  symlinkSync('/dev/full', join(evidenceDir, 'traffic/traffic.jsonl'));
  await open('<p>Unrecorded');
  await until('the loss', async () => /the disk was full/.test((await tool('profile_traffic_query')).limits));
  await start();
  await open('<p>Recorded');
  assert.equal((await request('/page-')).status, 200);
});

test('a denied site leaves no trace, and a full folder is said to be full', async (t) => {
  const { tool, site, home } = rig;
  await home.must('deny', 'localhost');
  t.after(() => home.must('revoke', 'localhost'));
  const { evidenceDir } = (await start()).result;
  await open(
    `<script>fetch('{{OTHER}}/data?' + 'hid' + 'den', { mode: 'no-cors' }).finally(() => report('sent'))</script>`,
  );
  await site.expect('sent');
  assert.match((await tool('profile_traffic_query')).limits.join(), /its site is not open/);
  assert.deepEqual(filesHolding(evidenceDir, 'data?hidden'), []);

  configure(home, 'evidence_mb = 2');
  site.add('y'.repeat(2_000_000), { path: '/large', type: 'text/plain' });
  await start();
  await open('<script>fetch("/large").then((it) => it.text()).then(() => report("read"))</script>');
  await site.expect('read');
  assert.match((await tool('profile_traffic_get', await request('/large'))).bodyLack, /reached its limit/);
});
