// What the reading tools show, and what they leave out.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { indexIn, textOf, useAgent } from './support/harness.mjs';

const agent = useAgent();

const repeat = (count, item) => Array.from({ length: count }, (_, n) => item(n)).join('');
const lineWith = (snapshot, text) => snapshot.split('\n').find((line) => line.includes(text)) ?? assert.fail(`no "${text}" in:\n${snapshot}`);

async function pngSize(tool, args) {
  const result = await agent.result(tool, args);
  const image = result.content.find((part) => part.type === 'image') ?? assert.fail(textOf(result));
  const bytes = Buffer.from(image.data, 'base64');
  return [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];
}

test('states are shown, and a table keeps its rows', async () => {
  await agent.open(`<button aria-expanded=true>Menu</button><input aria-label=Age aria-invalid=true required><button disabled>Send</button>
    <table><tr><th aria-sort=descending>Price<th>Fruit<tr><td>4.10<td>Quince<tr><td>2.30<td>Pear</table>`);
  const snapshot = await agent.read();
  for (const [name, state] of [['Menu', /expanded/], ['Age', /invalid/], ['Send', /disabled/], ['Price', /descending/], ['Quince', /4\.10/]]) {
    assert.match(lineWith(snapshot, name), state);
  }
  assert.doesNotMatch(lineWith(snapshot, 'Quince'), /Pear/);
});

test('a field has its whole label for a name, however little of the label the read itself meets', async () => {
  await agent.open(`<label>Plain <b>label</b> <input></label>
    <label>Partly <span inert>inert</span> <input></label>
    <div style="opacity:0"><label for=a>Behind glass</label></div><input id=a>
    <div style="height:0;overflow:hidden"><label for=b>Clipped away</label></div><input id=b>
    <label for=c>Keep <input value=3 aria-label=Number> days</label><input id=c type=checkbox>
    <input id=d><p style="height:9000px"></p><label for=d>Far below</label>`);
  const names = [...(await agent.read()).matchAll(/(?:textbox|checkbox) "([^"]*)"/g)].map((match) => match[1]);
  assert.deepEqual(names, ['Plain label', 'Partly inert', 'Behind glass', 'Clipped away', 'Number', 'Keep 3 days', 'Far below']);
});

test('secrets and invisible text stay out of every reading tool', async () => {
  await agent.open(`<p>Shown <span style="opacity:0">unseen-words</span><input type=password aria-label=Password value=sample-secret>
    <input autocomplete=cc-number aria-label=Card value=4242424242424242><input autocomplete=one-time-code aria-label=Code value=739104>`);
  const replies = [await agent.read({ includeDetails: true }), await agent.read({ format: 'html' }), await agent.call('chrome_get_markdown')];
  for (const searchType of ['interactive_only', 'all_dom', 'page_text']) {
    replies.push(await agent.call('chrome_grep', { query: '.', isRegex: true, searchType }));
  }
  for (const reply of replies) assert.doesNotMatch(reply, /unseen-words|sample-secret|42424242|739104/);
  assert.doesNotMatch(await agent.call('chrome_grep', { query: 'sample-sec', searchType: 'all_dom' }), /\[\d+\]/);
});

test('a long page is read within the budget, and the cursor reaches every line once', async () => {
  await agent.open(repeat(900, (n) => `<p>Entry ${n} of the log, with some more words to fill its line.</p>`));
  const near = await agent.read();
  assert.doesNotMatch(near, /Entry 899 /);
  assert.match(near, /^\s*~ /m);

  const seen = [];
  for (let cursor = 0; cursor >= 0; ) {
    const part = await agent.read({ selector: 'body', cursor });
    assert.ok(Buffer.byteLength(part) <= 15 * 1024);
    seen.push(...[...part.matchAll(/Entry (\d+) /g)].map((match) => Number(match[1])));
    assert.ok(seen.length <= 900);
    cursor = Number(part.match(/cursor=(\d+)/)?.[1] ?? -1);
  }
  assert.deepEqual(seen, Array.from({ length: 900 }, (_, n) => n));
});

test('selector, exclude, fast and deltaOnly narrow a read', async () => {
  await agent.open('<nav><a href=/>Home</a></nav><main><p>Kept</p><aside>Advert</aside></main><p style="margin-top:900px">Further down');
  const narrowed = await agent.read({ selector: 'main', exclude: 'aside' });
  assert.match(narrowed, /Kept/);
  assert.doesNotMatch(narrowed, /Home|Advert/);
  assert.doesNotMatch(await agent.read({ fast: true }), /Further down/);

  assert.match(await agent.read(), /Further down/);
  await agent.call('chrome_javascript', { code: 'document.querySelector("aside").textContent = "Offer"' });
  const delta = await agent.read({ deltaOnly: true });
  assert.match(delta, /Offer/);
  assert.doesNotMatch(delta, /Kept/);
});

test('cards take a line each, and those off screen fold into a count', async () => {
  await agent.open(repeat(30, (n) => `<a href=/p/${n} style="display:block;height:110px"><h3>Kettle ${n}</h3><div>19.99</div><div>4.5 stars</div></a>`));
  assert.match(await agent.read(), /card "Kettle 0 \| 19\.99 \| 4\.5 stars" href="\/p\/0"/);
  assert.match(await agent.read({ virtualizeViewport: true }), /~ \d+ more like these/);
});

test('a modal hides the rest of the page unless asked', async () => {
  await agent.open('<button>Behind</button><dialog><button>In front</button></dialog><script>document.querySelector("dialog").showModal()</script>');
  assert.doesNotMatch(await agent.read(), /Behind/);
  assert.match(await agent.read({ isolateModal: false }), /Behind[^]*In front/);
});

test('grep covers the whole page, and its indices can be clicked', async () => {
  await agent.open(`${repeat(400, (n) => `<p>Filler ${n}`)}<p>The heron waits.<p><button onclick="report('far')">Feed the heron</button>`);
  const controls = await agent.call('chrome_grep', { query: 'HERON' });
  assert.doesNotMatch(controls, /waits/);
  assert.match(await agent.call('chrome_grep', { query: 'heron', searchType: 'all_dom' }), /waits[^]*Feed/);
  assert.match(await agent.call('chrome_grep', { query: 'her.n w', isRegex: true, searchType: 'page_text' }), /heron waits/);
  await agent.call('chrome_interact_index', { index: indexIn(controls, 'Feed the heron') });
  await agent.site.expect('far');
});

test('Markdown keeps tables, lists, code and links, fits to the main content and is paged', async () => {
  await agent.open(`<nav><a href=/>Site map</a></nav><main><h2>Guide</h2><ol><li>Soak<li>Boil</ol><pre><code>if a &lt; b {\n    go();\n}</code></pre>
    <table><tr><th>Bean<th>Hours<tr><td>Black | red<td>8</table><p><a href=/more>More</a>${repeat(40, (n) => `<p>Paragraph ${n} of the guide.`)}</main>`);
  const markdown = await agent.call('chrome_get_markdown', { fit: true });
  for (const form of [/^## Guide/m, /^2\. +Boil/m, /```\nif a < b \{\n {4}go\(\);\n\}\n```/, /\| *Black \\\| red *\| *8 *\|/, /\[More\]\(\S*\/more\)/]) {
    assert.match(markdown, form);
  }
  assert.doesNotMatch(markdown, /Site map/);
  assert.doesNotMatch(await agent.call('chrome_get_markdown', { maxBytes: 500, page: 2 }), /## Guide/);
});

test('the options of a dropdown are listed', async () => {
  await agent.open('<select aria-label=Size><option>Small<option selected>Medium<option disabled>Large</select>');
  const options = await agent.call('chrome_get_dropdown_options', { index: await agent.index('Size') });
  assert.match(options, /Small[^]*Medium.*selected[^]*Large.*disabled/);
});

test('the console gives messages and uncaught errors', async () => {
  await agent.open('<script>console.log("plain", 7); console.error("loud"); throw new Error("uncaught")</script>');
  assert.match(await agent.call('chrome_console'), /plain 7[^]*loud[^]*uncaught/);
  assert.doesNotMatch(await agent.call('chrome_console', { onlyErrors: true }), /plain/);
});

test('screenshots crop, cover the full page and go to a file', async () => {
  await agent.open('<body style="margin:0;height:1500px"><canvas id=art width=200 height=120 style="margin-top:900px"></canvas>');
  const png = (args) => pngSize('chrome_screenshot', { format: 'png', ...args });
  assert.deepEqual(await png({ selector: '#art', padding: 0 }), [200, 120]);
  assert.deepEqual(await png({ region: { x: 10, y: 10, width: 300, height: 150 } }), [300, 150]);
  assert.equal((await png({ fullPage: true }))[1], 1500);
  assert.deepEqual(await png({ grid: true, som: true }), [1280, 720]);
  const saved = await agent.call('chrome_screenshot', { savePng: true });
  assert.equal(readFileSync(saved.match(/\/[^\s"]+\.png/)[0]).toString('latin1', 1, 4), 'PNG');
  assert.ok((await agent.result('chrome_inspect_media', { selector: '#art' })).content.some((part) => part.type === 'image'));
});

test('a point in a scaled screenshot maps back to the page', async () => {
  await agent.open(`<canvas style="position:fixed;inset:0;width:100%;height:100%" onclick="report([event.x, event.y])"></canvas>`);
  assert.deepEqual(await pngSize('chrome_screenshot', { format: 'png', maxWidth: 640 }), [640, 360]);
  await agent.call('chrome_interact_index', { coordinate: { x: 400, y: 100 }, coordinateSpace: 'screenshot' });
  await agent.site.expect('800,200');
});

test('a page of 200,000 elements is read in part, and can be left', async () => {
  await agent.open(repeat(50_000, (n) => `<div><span>Row ${n}</span> <a href=#${n}><b>open</b></a></div>`));
  const snapshot = await agent.read();
  assert.match(snapshot, /Row 3\b/);
  assert.match(snapshot, /^\s*~ /m);
  await agent.open('<h1>Elsewhere</h1>');
  assert.match(await agent.read(), /Elsewhere/);
});
