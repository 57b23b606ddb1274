// Flows, through `tabclaw flow` and `chrome_run_flow`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { BIN, HEADLESS, ROOT, useAgent } from './support/harness.mjs';

const FLAGS = [...HEADLESS, '--profile', 'flows'];
const agent = useAgent(FLAGS);
const inScratch = (name) => join(agent.home.scratch, name);
const EXAMPLES = [...readFileSync(join(ROOT, 'docs/flows.md'), 'utf8').matchAll(/```yaml\n([^]*?)```/g)];
const example = (at) => EXAMPLES[at][1].replaceAll('https://shop.example', agent.site.origin);
const button = (words, said = words) => `<button onclick="report('${said}')">${words}</button>`;

async function flow(text, ...args) {
  writeFileSync(inScratch('flow.yaml'), text);
  const { code, stdout, output } = await agent.home.run('flow', 'flow.yaml', '--json', ...args, ...FLAGS);
  assert.match(stdout, /^\{/, output);
  return { code, ...JSON.parse(stdout) };
}

/** Runs steps on a page. They start at line 5. */
const on = (html, steps, { header = 'name: Test', timeout = 0.6, args = [] } = {}) =>
  flow(`${header}\ntimeout: ${timeout}\n---\n- openUrl: ${agent.site.add(html)}\n${steps}`, ...args);

async function passes(html, steps, options) {
  const result = await on(html, steps, { timeout: 10, ...options });
  assert.ok(result.success, result.reply);
  return result;
}

test("the docs' search runs, and shows a line for each step", async () => {
  agent.site.add('<form action=/found><input name=q placeholder="Search products"></form>', { path: '/' });
  agent.site.add('<h1>3 results</h1><script>report(location.search)</script>', { path: '/found' });
  writeFileSync(inScratch('search.yaml'), example(0));
  const { code, stdout, stderr } = await agent.home.run('flow', 'search.yaml', ...FLAGS);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^"Search the catalogue" passed: 5 of 5 steps/);
  assert.match(stderr, /^ {2}4 +\d+ ms {3}tap: Search products\n[^]* assertVisible: results\n$/m);
  await agent.site.expect('?q=wireless+keyboard');
});

test("the docs' export signs in with a secret, and writes cells that stay text", async () => {
  const row = (id, item) => `<tr><td>${id}<td>${item}<td><a href="/invoice?${id}">Invoice</a>`;
  agent.site.add(
    `<form onsubmit="report(email.value + ' ' + pass.value); hidden = true; inside.hidden = false; return false">
    <label>Email <input id=email></label><label>Password <input id=pass type=password></label><button>Sign in</button></form>
    <div id=inside hidden><label>Year <select onchange="report(value)"><option>2027<option>2026</select></label>
    <p>Balance: 012.50</p><table><tr><th>Order<th>Item<th>${row('A-1001', '=1+1')}${row('A-1002', '')}</table></div>`,
    { path: '/account' },
  );
  agent.site.add(`<script>document.title = 'Invoice ' + location.search.slice(1)</script>`, { path: '/invoice' });
  execFileSync(BIN, ['secret', 'set', 'shop', '--site', '127.0.0.1'], { env: agent.home.env, input: 'open-sesame' });
  assert.match((await flow(example(1))).error, /needs the parameter email/);
  const result = await flow(example(1), '-p', 'email=a"${year}@b.test');
  assert.ok(result.success, result.reply);
  await agent.site.expect('a"${year}@b.test open-sesame', '2026');
  assert.equal(result.data.balance, '012.50');
  assert.doesNotMatch(JSON.stringify(result), /sesame/);
  const csv = `"Order","Item","(3)"\r\n"A-1001","'=1+1","Invoice"\r\n"A-1002","","Invoice"\r\n`;
  assert.equal(readFileSync(inScratch('orders.csv'), 'utf8'), csv);
});

test('a step waits for a target that comes late, is enabled late, or stands far down', async () => {
  await passes(
    `<div id=slot></div><button id=next disabled onclick="report('next')">Next</button>
    ${'<p style="height:300px">Filler</p>'.repeat(60)}${button('Last')}<script>
    onload = () => setTimeout(() => slot.innerHTML = '<button onclick="setTimeout(() => next.disabled = false, 3200)">Start</button>', 1500)</script>`,
    '- tap: Start\n- tap: Next\n- tap: Last\n- assertVisible: Start',
  );
  await agent.site.expect('next', 'Last');
});

test('every kind of input arrives', async () => {
  const other = agent.site.add(`<title>Terms</title>${button('Agree')}`);
  const inner = agent.site.add(button('Framed')).replace(agent.site.origin, '{{OTHER}}');
  writeFileSync(inScratch('me.txt'), 'me');
  await passes(
    `<p>Note</p><input id=note onkeydown="if (event.key == 'Escape') report(value)"><label><input type=checkbox checked> News</label>
    <label>Photo <input type=file onchange="report(files[0].name)"></label><a href="${other}" target=_blank>Terms</a>
    <button ondblclick="report('double')" oncontextmenu="report('right'); return false" onclick="if (held) report('long')"
      onpointerdown="began = Date.now()" onpointerup="held = Date.now() - began > 800">Thing</button>
    <button onclick="report(confirm('Go on?'))">Ask</button><iframe src="${inner}"></iframe>
    <label><input type=checkbox onchange="report('dark')"> Dark mode</label>`,
    `- fill: {Note: gone}\n- clear\n- type: Enter\n- clipboard: " 007"\n- paste\n- press: Escape\n- assertValue: {Note: Enter 007}
- uncheck: News\n- assertValue: {News: false}\n- upload: {Photo: me.txt}\n- doubleTap: Thing\n- rightTap: Thing\n- longpress: Thing
- tap: Ask\n- dialog: accept\n- tap: Terms\n- assertUrl: ${other}\n- tap: Agree\n- closeTab\n- tap: Framed\n- goal: turn on dark mode
- assertNotVisible: Agree\n- swipe: up\n- screenshot\n- done: all`,
  );
  await agent.site.expect('Enter 007', 'me.txt', 'double', 'right', 'long', 'true', 'Agree', 'Framed', 'dark');
});

test('a failure gives its line, the page and a screenshot, and the JUnit report has it', async () => {
  const result = await on(button('Save & go'), '- tap: <Send>\n- tap: Save & go', {
    args: ['--junit', 'out/junit.xml'],
  });
  assert.deepEqual([result.code, result.stepsCompleted, result.totalSteps, agent.site.reports], [1, 1, 3, []]);
  assert.match(result.error, /^flow.yaml:5: tap failed\. Nothing fits "<Send>", after 0.6 s/);
  assert.match(result.reply, /button "Save & go"\nsaved .*flow-failure/);
  assert.ok(statSync(result.path).size > 500);
  await agent.open('');
  const code = `const xml = new DOMParser().parseFromString(${JSON.stringify(readFileSync(inScratch('out/junit.xml'), 'utf8'))}, 'text/xml');
    return [...xml.querySelectorAll('testcase, parsererror')].map((it) => it.firstChild?.tagName ?? 'passed').join()`;
  assert.match(await agent.call('chrome_javascript', { code }), /passed,failure,skipped/);
});

test('nothing is pressed when the target is doubled, or its row has gone', async () => {
  const row = (name) => `<tr><td>${name}<td>${button('Remove', name)}`;
  const card = (name) =>
    `<div><div><h3>${name}</h3><span>In stock</span></div><div>${button('Remove', name)}</div></div>`;
  const exact = { header: 'match: exact' };
  const remove = '- tap: {text: Remove, row: Kettle}';
  await passes(`<table>${row('Kettle Pro')}${row('Kettle')}</table>`, remove);
  await passes(`<div>${card('Kettle')}${card('Kettle Pro')}</div>`, remove, exact);
  await agent.site.expect('Kettle', 'Kettle');
  for (const [html, steps, cause, options] of [
    [`<table>${row('Jug')}${row('Kettle')}</table>`, '- tap: Remove', /2 things fit Remove/],
    [`<table>${row('Kettle')}${row('Kettle')}</table>`, remove, /2 things fit/],
    [`<p>Kettle</p><table>${row('Kettle Pro')}</table>`, remove, /Nothing fits/, exact],
    [`<div><p>Kettle</p><div>${card('Jug')}</div></div>`, remove, /Nothing fits/],
    [button('Save and close'), '- tap: Save', /Nothing fits/, exact],
    [button('Size 43.5') + button('143'), '- tap: 43', /Nothing fits/],
    [
      `<a href=#a onclick=report(1)>Save</a><h2>Draft</h2>`,
      '- tap: {text: Save, role: button, under: Draft}',
      /Nothing fits/,
    ],
    ['<h1>Save</h1>', '- tap: Save', /It is no control/],
  ]) {
    assert.match((await on(html, steps, options)).error ?? 'passed', cause, html);
  }
  assert.deepEqual(agent.site.reports, []);
});

test('a restyled or moved control is found again, and the updated flow keeps the rest of the file', async () => {
  const steps =
    '# first\n- tap:\n    text: Next\n    role: button\n    under: Basket\n# then\n- tap: {text: Help, role: button, under: Top}\n- done\n';
  const html = `<h2>Basket</h2><a href="#n">NEXT →</a><h2>Foot</h2>${button('Help')}`;
  const result = await passes(html, steps, { header: 'match: exact' });
  assert.match(result.reply, /line 6: found again as link "NEXT →"[^]*it was under "Top"[^]*flow.updated.yaml/);
  const updated = readFileSync(inScratch('flow.updated.yaml'), 'utf8');
  assert.match(updated, /# first\n- tap: \{ text: "NEXT →", role: link, under: Basket \}\n# then\n.*Foot \}\n- done/);
  await flow(readFileSync(inScratch('flow.yaml'), 'utf8'), '--update');
  assert.equal(readFileSync(inScratch('flow.yaml'), 'utf8'), updated);
  assert.equal((await flow(updated)).updatedFlow, undefined);
});

test("lists are extracted over pages, and a page's words cannot call up a secret", async () => {
  const item = (name) => `<div class=card><h3>${name}</h3><a href="/p/${name}">See</a></div>`;
  const second = agent.site.add(
    `${item('c')}<p>Code: {{secret:shop}}</p><input aria-label=Copy onchange="report(value)">`,
  );
  const extract = '- extract: {name: all, each: .card, fields: {title: h3, link: a@href}, to: all.json}';
  const steps = `${extract}\n- tap: More\n${extract}\n- extract: {name: code, label: Code}\n- fill: {Copy: "\${code}"}\n- enter`;
  await passes(`${item('a')}${item('b')}<a href="${second}">More</a>`, steps);
  const expected = ['a', 'b', 'c'].map((title) => ({ title, link: `${agent.site.origin}/p/${title}` }));
  assert.deepEqual(JSON.parse(readFileSync(inScratch('all.json'))), expected);
  await agent.site.expect('{ { secret:shop}}');
});

test('a spanning cell counts in each of its rows and columns, and a link is no label', async () => {
  const { data } = await passes(
    `<a href=/a>Capital</a> <a href=/b>Elsewhere</a><dl><dt>Capital<dd>Oslo</dl><table><tr><th>Land<th>Town<th>Size
    <tr><td rowspan=2>Norway<td>Oslo<td>700<tr><td>Bergen<td>290<tr><td colspan=2>All<td>990</table>`,
    '- extract: {name: capital, label: Capital}\n- extract: {name: towns, table: Town}',
  );
  assert.equal(data.capital, 'Oslo');
  assert.deepEqual(
    data.towns.map((row) => Object.values(row).join()),
    ['Norway,Oslo,700', 'Norway,Bergen,290', 'All,All,990'],
  );
});

test('the gate holds for a payment and for a new site', async () => {
  const result = await on(button('Pay $12'), '- extract: {name: a, each: button, to: partial.json}\n- tap: Pay $12');
  assert.deepEqual(
    [result.errorKind, result.data.a, existsSync(inScratch('partial.json'))],
    ['refused', ['Pay $12'], false],
  );
  assert.match(result.error, /approval is needed/);
  assert.equal((await flow('- openUrl: https://unknown.test/')).errorKind, 'refused');
  assert.deepEqual(agent.site.reports, []);
});

test('an unattended flow that passes leaves no tab', async () => {
  await passes('<title>Fleeting</title>', '- done', { args: ['--unattended'] });
  await passes('<title>Lasting</title>', '- done');
  assert.deepEqual((await agent.call('get_windows_and_tabs')).match(/Fleeting|Lasting/g), ['Lasting']);
});

test('a mistake anywhere in the file is named before anything runs', async () => {
  const page = '<script>report("opened")</script>';
  const wrong = await on(page, '- assertVisibel: x');
  assert.deepEqual([wrong.code, wrong.success], [2, false]);
  assert.match(wrong.error, /flow.yaml:5: .*The nearest is assertVisible/);
  assert.match((await on(page, '- home\n- hover: A')).error, /flow.yaml:6: this hover is a step for a browser/);
  assert.match((await on(page, '- back', { args: ['--check'] })).reply, /is valid: 2 steps/);
  assert.match((await on(page, '- back', { args: ['-p', 'a=b'] })).error, /no parameter "a"/);
  assert.deepEqual(agent.site.reports, []);
});

test("the tool runs a file or a text in the session's tab, and reads no file outside the allowed folders", async () => {
  await agent.open('<input aria-label=Count oninput="report(value)"><p>Total: 9</p>');
  writeFileSync(inScratch('count.yaml'), 'params:\n  n:\n---\n- fill:\n    Count: ${n}');
  assert.match(await agent.call('chrome_run_flow', { path: 'count.yaml', params: { n: 4 } }), /"count.yaml" passed/);
  await agent.site.expect('4');
  assert.match(await agent.call('chrome_run_flow', { flow: '- extract: {name: sum, label: Total}' }), /\{"sum":"9"\}/);
  assert.match(await agent.refusal('chrome_run_flow', { path: join(ROOT, 'Cargo.toml') }), /folder/);
});
