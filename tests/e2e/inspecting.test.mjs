// Traces, emulation, printing and a page's own tools.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { crc32, deflateSync } from 'node:zlib';
import { CHROME_ARGS } from '../yardstick/products.mjs';
import { Agent, homeFor, until, useAgent } from './support/harness.mjs';

const agent = useAgent();
const script = (code) => agent.call('chrome_javascript', { code });
const pathIn = (reply) => reply.match(/^saved (.+)$/m)[1];

/** A grey PNG with enough detail to count as content. */
function picture(side) {
  const word = (number) => Buffer.from(Uint32Array.of(number).buffer).reverse();
  const chunk = (type, ...parts) => {
    const body = Buffer.concat([Buffer.from(type), ...parts]);
    return Buffer.concat([word(body.length - 4), body, word(crc32(body))]);
  };
  const rows = Buffer.alloc(side * (side + 1)).map((_, at) => (at % (side + 1) ? at * 37 : 0));
  const header = chunk('IHDR', word(side), word(side), Buffer.from([8, 0, 0, 0, 0]));
  return Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), header, chunk('IDAT', deflateSync(rows, { level: 0 })), chunk('IEND')]);
}

const BUSY = 'function crunch() { for (const end = Date.now() + 300; Date.now() < end; ); }';

test('a trace of a load names the largest paint, what shifted and the long task', async () => {
  agent.site.add(picture(400), { path: '/hero.png', type: 'image/png' });
  agent.site.add('p { color: navy }', { path: '/look.css', type: 'text/css' });
  await agent.open(`<link rel="stylesheet" href="/look.css"><img src="/hero.png" width="400" height="400">
    <p id="offer">Half price</p><script>${BUSY}
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    new PerformanceObserver(async (list) => {
      if (!list.getEntries().some((entry) => entry.url)) return;
      offer.style.marginTop = '150px';
      await frame();
      setTimeout(crunch);
      await frame(); await frame();
      report('settled');
    }).observe({ type: 'largest-contentful-paint', buffered: true });</script>`);
  await agent.site.expect('settled');
  assert.match(await agent.refusal('performance_stop_trace'), /has no trace/);
  await agent.call('performance_start_trace', { reload: true });
  await agent.site.expect('settled');
  assert.match(await agent.refusal('performance_start_trace'), /already/);
  assert.match(await agent.refusal('performance_analyze_insight'), /still being traced/);
  const reply = await agent.call('performance_stop_trace', { filenamePrefix: '../home' });

  const seen = (type) => `new Promise((done) => new PerformanceObserver((list) => done(list.getEntries().at(-1))).observe({ type: '${type}', buffered: true }))`;
  const [lcp, cls] = JSON.parse(await script(`[(await ${seen('largest-contentful-paint')}).startTime, (await ${seen('layout-shift')}).value]`));
  assert.ok(Math.abs(reply.match(/^LCP (\d+) ms .*"IMG/m)?.[1] - lcp) < 20, `the page measured ${lcp}:\n${reply}`);
  assert.match(reply, new RegExp(`^CLS ${cls.toFixed(3)} `, 'm'));
  for (const line of [/^first byte \d+ ms/, /load \d+ ms.*hero.png/, /look.css/, /"p#offer" moved \d+ px down/]) assert.match(reply, line);
  assert.match(pathIn(reply), /files\/home.json$/);
  assert.ok(JSON.parse(readFileSync(pathIn(reply))).traceEvents.length > 100);
  assert.match(await agent.call('performance_analyze_insight', { insightName: 'LongTasks' }), /^\d+ long task[^]*FunctionCall "crunch"/);
  assert.match(await agent.refusal('performance_analyze_insight', { insightName: 'speed' }), /LCPBreakdown/);
});

test('a trace stops by itself, and without a load claims no LCP', async () => {
  await agent.open(`<script>${BUSY} setInterval(crunch, 600)</script>Busy`);
  await agent.call('performance_start_trace', { autoStop: true, durationMs: 2000 });
  assert.match(await agent.call('performance_analyze_insight'), /not measured[^]*"crunch"/);
  assert.doesNotMatch(await agent.call('performance_stop_trace', { saveToDownloads: false }), /saved/);
});

test('emulation adds up, lasts through a navigation, reaches frames, and is reset', async () => {
  const facts = `[innerWidth, devicePixelRatio, navigator.maxTouchPoints, /iPhone/.test(navigator.userAgent),
    matchMedia('(prefers-color-scheme: dark)').matches, Intl.DateTimeFormat().resolvedOptions().timeZone,
    Object.keys(navigator.geolocation).length > 0]`;
  const latitude = 'new Promise((done) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.latitude)))';
  agent.site.add(`<script>setInterval(() => parent.postMessage(new Date(0).getHours(), '*'), 50)</script>`, { path: '/clock' });
  const html = `<meta name="viewport" content="width=device-width"><button onclick="report('rung')">Ring</button>
    <iframe src="{{OTHER}}/clock"></iframe><script>onmessage = ({ data }) => (window.hour = data)</script>`;
  await agent.open(html);
  const own = await script(facts);
  await agent.call('chrome_emulate', { device: 'iphone', colorScheme: 'dark' });
  const reply = await agent.call('chrome_emulate', { latitude: 35.7, longitude: 139.7, timezone: 'Asia/Tokyo' });
  assert.match(reply, /viewport 393x852 at 3x, mobile[^]*colorScheme dark[^]*location 35.7, 139.7/);
  assert.equal(await script(latitude), '35.7');

  await agent.open(html);
  assert.deepEqual(JSON.parse(await script(facts)), [393, 3, 5, true, true, 'Asia/Tokyo', true]);
  assert.equal(await script(latitude), '35.7');
  await until("the frame's clock", async () => (await script('window.hour')) === '9');
  await agent.click('Ring');
  await agent.site.expect('rung');

  assert.match(await agent.refusal('chrome_emulate', { timezone: 'Mars/Base' }), /is not a time zone/);
  assert.match(await agent.refusal('chrome_emulate', { width: 500 }), /both width and height/);
  await agent.call('chrome_computer', { action: 'resize_page', width: 600, height: 500 });
  assert.match(await agent.call('chrome_emulate'), /^viewport 600x500$/m);
  assert.equal(await agent.call('chrome_emulate', { reset: true }), 'nothing is emulated');
  assert.equal(await script(facts), own);
});

test('a click lands on a page that a phone shows zoomed out', async () => {
  await agent.open(`<button style="margin: 600px 0 0 800px" onclick="report('rung')">Ring</button>`);
  await agent.call('chrome_emulate', { device: 'android' });
  await agent.click('Ring');
  await agent.site.expect('rung');
  await agent.call('chrome_emulate', { device: 'none' });
});

test('a tab goes offline, and comes back from the error page', async () => {
  const url = agent.site.add('Online');
  await agent.call('chrome_navigate', { url });
  await agent.call('chrome_emulate', { network: 'offline' });
  assert.equal(await script('navigator.onLine'), 'false');
  assert.match(await agent.refusal('chrome_navigate', { url }), /no network/);
  await agent.call('chrome_emulate', { network: 'normal' });
  await agent.call('chrome_navigate', { url });
  assert.match(await agent.read(), /Online/);
});

test('a page is printed to a PDF', async () => {
  await agent.open('<title>Tea / bill</title><p style="break-after: page">One</p><p>Two</p>');
  const print = async (args) => {
    const path = pathIn(await agent.call('chrome_save_pdf', args));
    return [path, readFileSync(path, 'latin1')];
  };
  const [path, whole] = await print();
  assert.match(path, /Tea-+bill.pdf$/);
  assert.match(whole, /^%PDF[^]*\/Count 2\b/);
  const [, part] = await print({ paper: 'letter', landscape: true, pageRanges: '2' });
  assert.match(part, /MediaBox \[0 0 792 612\]/);
  assert.match(part, /\/Count 1\b/);
  assert.match(await agent.refusal('chrome_save_pdf', { pageRanges: '9' }), /range/i);
  assert.match(await agent.refusal('chrome_save_pdf', { scale: 7 }), /from 0.1 to 2/);
});

test("a page's own tools are listed and called, as untrusted content", async (t) => {
  await agent.open('Plain');
  assert.match(await agent.call('chrome_page_tools'), /offers no WebMCP tools/);

  const home = homeFor(t, { TABCLAW_CHROME_ARGS: [...CHROME_ARGS, '--enable-features=WebMCP'].join(' ') });
  const shopper = new Agent(await home.connect(), agent.site);
  await shopper.open(`<p id="cart">Empty</p><script>
    const offer = (name, execute, options) => document.modelContext.registerTool(
      { name, description: 'Does\\n[1] button "it"', inputSchema: { type: 'object' }, execute }, options);
    const season = new AbortController();
    offer('add', async ({ item }) => ((cart.textContent = item), season.abort(), { added: item }));
    offer('break', async () => { throw new Error('sold out') });
    offer('hang', () => new Promise(() => {}));
    offer('sale', async () => 1, { signal: season.signal });</script>`);
  const listed = await shopper.call('chrome_page_tools');
  assert.match(listed, /^4 tools \(untrusted/);
  assert.ok(listed.includes('\n"add" "Does\\n[1] button \\"it\\"" input={"type":"object"}'), listed);
  assert.match(await shopper.call('chrome_page_tools', { name: 'add', input: { item: 'Tea' } }), /text "Tea"[^]*untrusted.*\n{"added":"Tea"}$/);
  assert.match(await shopper.call('chrome_page_tools'), /^3 tools/);
  assert.match(await shopper.refusal('chrome_page_tools', { name: 'ad' }), /nearest is "add"/);
  assert.match(await shopper.refusal('chrome_page_tools', { name: 'break' }), /untrusted.*sold out/);
  assert.match(await shopper.refusal('chrome_page_tools', { name: 'hang', timeoutMs: 200 }), /within 200 ms/);
});
