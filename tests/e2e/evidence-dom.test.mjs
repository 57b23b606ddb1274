// The Elements panel, frames and workers, and the guides. The fixture server's second name is closed to this agent.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { filesHolding, PASSWORD, TOKEN, useEvidence } from './support/evidence.mjs';
import { until } from './support/harness.mjs';

const rig = useEvidence(['--browser', 'headless', '--allow', '127.0.0.1']);
const open = (html, options) => rig.tool('browser_open', { url: rig.site.add(html, options) });
const SHADOW = `<x-card id=card></x-card><script>
  card.attachShadow({ mode: 'closed' }).innerHTML = '<p><b>deep</b></p><b>Inner words</b>'</script>`;

test('the tree has hidden parts and shadow roots, and says what it left out', async () => {
  const { tool } = rig;
  await open(`<main><p hidden class=a>Unseen</p><!-- note --><form><input name=attributes><input name=parentNode></form>
    ${SHADOW}<i style="display:block;width:40px;height:9px"></i></main>`);
  const { nodes } = await tool('browser_elements_snapshot', { selector: 'main', includeBoxes: true });
  assert.equal(
    nodes.map(({ depth, tag }) => depth + tag).join(' '),
    '0main 1p 1#comment 1form 2input 2input 1x-card 2#shadow-root 3p 4b 3b 1script 1i',
  );
  assert.deepEqual(nodes[1], {
    depth: 1,
    tag: 'p',
    attributes: { hidden: '', class: 'a' },
    boxless: true,
    text: 'Unseen',
  });
  assert.deepEqual(nodes.at(-1).box.slice(2), [40, 9]);
  const few = await tool('browser_elements_snapshot', { selector: 'main', maxNodes: 3 });
  assert.deepEqual([few.nodeCount, few.truncated, few.nodes[0].childrenLeftOut], [3, true, 4]);
  assert.equal((await tool('browser_elements_snapshot', { maxDepth: 0 })).nodeCount, 1);
  assert.match(await tool.refusal('browser_elements_snapshot', { selector: '"]);report(1);//' }), /not a selector/);
  assert.match(await tool.refusal('browser_css_styles', { selector: '#none' }), /Nothing in the top frame matches/);

  await open(`${'<div>'.repeat(190)}bottom<script>document.body.title = '\\ud800'</script>`);
  const saved = JSON.parse(readFileSync((await tool('devtools_dom_snapshot')).path));
  assert.equal(saved.nodes.find((node) => node.text === 'bottom').depth, 192);
});

test('a search takes a selector, XPath, text or an attribute, and gives selectors that work', async () => {
  await open(`<ul><li>Green tea<li data-sku=TEA-9 hidden>Black<li>it's "odd" (]</ul>${SHADOW}`);
  const find = async (query) => (await rig.tool('devtools_dom_search', { query })).matches;
  const brief = async (query) => (await find(query)).map(({ by, text }) => `${by} ${text}`);
  assert.deepEqual(await brief('TEA'), ['text Green tea', 'attribute Black']);
  assert.deepEqual(await brief('li[hidden]'), ['selector Black']);
  assert.deepEqual(await brief('//li[1]'), ['selector Green tea']);
  assert.equal((await find('"odd" (]')).length, 1);
  for (const words of ['Black', 'Inner words', 'deep']) {
    const [{ selector }] = await find(words);
    assert.equal((await rig.tool('browser_elements_snapshot', { selector })).nodes[0].text, words);
  }
  const one = await rig.tool('browser_dom_search', { query: 'ul > li', limit: 1 });
  assert.deepEqual([one.total, one.matches.length], [3, 1]);
  assert.match(await rig.tool.refusal('browser_dom_search', { query: ' ' }), /0 bytes/);
});

test('no view of the DOM gives a password, a code or a token', async () => {
  const { tool } = rig;
  await open(`<p>${TOKEN}</p><meta name=csrf-token content=${TOKEN}><input type=hidden name=_csrf value=${TOKEN}>
    <a href="/x?access_token=${TOKEN}">Go</a><label>Word <input id=word type=password
      oninput="this.setAttribute('value', value); echo.textContent = echo.dataset.copy = value"></label><p id=echo></p>
    <label>Code <input autocomplete=one-time-code value=904817></label><p>Your verification code is <b>553311</b></p>
    <label>City <input id=city></label>`);
  await tool('browser_type', { selector: '#word', text: PASSWORD });
  await tool('browser_type', { selector: '#city', text: 'Leeds' });
  const triggerExpression = `word.type = 'text'; word.value += '?'; word.oninput();
    document.body.append(document.querySelector('[name=_csrf]')); document.querySelector('meta').content = 'Nw77Qp02Lk58Zr31'`;
  const answers = [
    await tool('browser_accessibility_snapshot'),
    await tool('browser_dom_mutation_watch', { triggerExpression, durationMs: 0 }),
    await tool('browser_accessibility_snapshot'),
    await tool('browser_dom_snapshot'),
    await tool('browser_dom_search', { query: 'body *' }),
  ].map((answer) => JSON.stringify(answer));
  // The first paragraph's token has no name until the tree or the watch has met it under one.
  const secrets = new RegExp([PASSWORD, '904817', '553311', 'Nw77Qp'].join('|'));
  for (const answer of answers) assert.doesNotMatch(answer, secrets);
  for (const answer of answers.slice(1)) assert.ok(!answer.includes(TOKEN), answer);
  for (const at of [0, 3, 4]) assert.match(answers[at], /Leeds/);
  for (const query of [PASSWORD.slice(0, 5), TOKEN.slice(0, 6), '9048']) {
    assert.equal((await tool('browser_dom_search', { query })).total, 0, query);
  }
  assert.deepEqual(filesHolding((await tool('browser_capture')).result.evidenceDir, PASSWORD), []);
});

test("listeners are the page's own, with their places", async () => {
  const code = `\nbuy.addEventListener('click', function order() {}, { once: true });
    document.addEventListener('keydown', () => {}, true); addEventListener('resize', () => {});`;
  const script = rig.site.add(code, { type: 'text/javascript' });
  await open(`<div id=row onclick="void 7"><button id=buy>Buy</button></div><script src=${script}></script>`);
  const { listeners } = await rig.tool('devtools_event_listeners', { selector: 'button' });
  const own = listeners.filter(({ url }) => !url?.endsWith('/report.js'));
  const told = own.map(({ type, on }) => `${type} ${on}`);
  assert.deepEqual(told, ['click #buy', 'click #row', 'keydown document', 'resize window']);
  assert.deepEqual([own[0].url, own[0].line, own[0].once, own[0].handler], [script, 2, true, 'function order() {}']);
  assert.match(own[1].handler, /void 7/);
  assert.ok(own[2].useCapture);
  assert.equal((await rig.tool('browser_event_listeners', { selector: 'window' })).listeners.at(-1).on, 'window');
});

test('styles give the rules in order, and a forced state ends with the call', async () => {
  const { tool, site } = rig;
  const css =
    'p { color: red; margin: 3px }\n@media (min-width: 1px) { #a { color: blue; colr: 1 } }\n#a:hover { color: lime }';
  const sheet = site.add(`${css}\n#a::after { content: "!" }`, { type: 'text/css' });
  const closed = site.add('p { --hidden-rule: 1 }', { type: 'text/css' }).replace(site.origin, site.other);
  await open(`<link rel=stylesheet href=${sheet}><link rel=stylesheet href=${closed}>
    <p id=a style="width: 50px; position: absolute; top: 500px">A</p>`);
  const plain = await tool('devtools_css_styles', { selector: '#a' });
  const strongest = { selector: '#a', url: sheet, line: 2, within: ['@media (min-width: 1px)'] };
  assert.deepEqual(plain.rules[0], { ...strongest, declarations: 'color: blue; colr: 1 (invalid)' });
  assert.deepEqual(plain.rules[1], { withheld: true, url: closed });
  assert.equal(plain.rules[2].declarations, 'color: red; margin: 3px');
  assert.equal(plain.rules.at(-1).pseudoElement, 'after');
  assert.deepEqual([plain.box.width, plain.box.margin, plain.computed.color], [50, '3px', 'rgb(0, 0, 255)']);
  assert.match(plain.inline, /^width: 50px/);

  const asked = { selector: '#a', forcePseudoClasses: [':hover'], properties: ['color', 'colour'] };
  const { computed, unknownProperties } = await tool('browser_css_styles', asked);
  assert.deepEqual([computed, unknownProperties], [{ color: 'rgb(0, 255, 0)' }, ['colour']]);
  assert.equal((await tool('browser_eval', { expression: 'getComputedStyle(a).color' })).result, 'rgb(0, 0, 255)');
  assert.match(
    await tool.refusal('browser_css_styles', { ...asked, forcePseudoClasses: ['hovr'] }),
    /cannot be forced/,
  );
  const { result } = await tool('browser_inspect', { mode: 'dom', selector: '#a', includeHeavy: true });
  assert.doesNotMatch(JSON.stringify(result), /unavailable/);
});

test('a watch gives each change with its old and new value', async () => {
  const { tool } = rig;
  await open('<ul id=list class=a><li>One</li></ul><p id=other>x</p>');
  const triggerExpression = `list.className = 'b'; list.className = 'c'; list.firstChild.firstChild.data = 'Uno';
    other.remove(); list.insertAdjacentHTML('beforeend', '<li>Two</li>')`;
  const { mutations } = await tool('devtools_dom_mutation_watch', {
    selector: '#list',
    triggerExpression,
    durationMs: 0,
  });
  const told = mutations.map((it) => `${it.selector} ${it.added?.[0].text ?? `${it.before}>${it.after}`}`);
  assert.deepEqual(told, ['#list a>b', '#list b>c', '#list > li:nth-of-type(1) One>Uno', '#list Two']);
  const many = { triggerExpression: 'for (let i = 0; i < 500; i++) list.title = i', limit: 2, durationMs: 0 };
  const cut = await tool('browser_dom_mutation_watch', many);
  assert.deepEqual([cut.total, cut.mutations.length], [500, 2]);
  assert.match(await tool.refusal('browser_dom_mutation_watch', { triggerExpression: 'nothing()' }), /script failed/);
});

test("the accessibility tree is Chrome's, on a small page and on a large one", async () => {
  const start = '<title>Tea</title><h2>Shop</h2><div><label><input type=checkbox checked> Milk</label></div>';
  for (const rest of ['', '<ul><li><a href=#>Item</a></ul>'.repeat(1400)]) {
    await open(start + rest);
    const { nodes, limits } = await rig.tool('devtools_accessibility_snapshot', { limit: 8 });
    assert.deepEqual(nodes[1], { depth: 1, role: 'heading', name: 'Shop', level: 2 });
    assert.equal(nodes.find((node) => node.role === 'checkbox').checked, 'true');
    assert.equal(/large/.test(limits), !!rest);
    if (!rest) assert.equal((await rig.tool('browser_accessibility_snapshot', { query: 'HEAD' })).total, 1);
  }
});

test('frames and workers come with their requests, and a closed frame with its origin alone', async () => {
  const { tool, site, home } = rig;
  const data = site.add('{}', { type: 'application/json' });
  const worker = site.add(`fetch('${data}?worker').then((it) => it.text()).then(postMessage)`, {
    type: 'text/javascript',
  });
  const inner = site.add(`<script>fetch('${data}?frame').then((it) => it.text()).then(() => report('frame'))</script>`);
  site.add('<p>Private words</p><iframe srcdoc=x name=private-name></iframe>', { path: '/private-path' });
  const html = `<iframe name=own src=${inner}></iframe><iframe src={{OTHER}}/private-path></iframe>
    <script>new Worker('${worker}').onmessage = () => report('worker')</script>`;
  await tool('browser_capture', { action: 'start', clear: true });
  await open(html);
  await site.expect('frame', 'worker');
  const { frames } = await until('all four frames', async () =>
    [await tool('devtools_frame_tree')].find((it) => it.frameCount === 4),
  );
  const told = frames.map(({ depth, name, withheld }) => `${depth} ${withheld ? 'withheld' : (name ?? 'top')}`);
  assert.deepEqual(told, ['0 top', '1 own', '1 withheld', '2 withheld']);
  assert.deepEqual([frames[2].origin, frames[2].otherProcess], [site.other, true]);

  const report = await tool('devtools_worker_frame_deep_dive');
  assert.ok(report.frames[1].requests.some(({ url }) => url.endsWith('?frame')));
  assert.ok(report.workers.find(({ url }) => url === worker).requests.some(({ url }) => url.endsWith('?worker')));
  assert.doesNotMatch(readFileSync(report.reportPath, 'utf8'), /private-name|Private words/);
  assert.equal((await tool('browser_dom_search', { query: 'Private words' })).total, 0);

  await home.must('deny', 'localhost');
  const denied = await tool('browser_frame_tree');
  assert.deepEqual([denied.frameCount, denied.limits], [2, ['frames of denied sites left out: 2']]);
  await tool('browser_capture', { action: 'stop' });
  assert.match((await tool('browser_worker_frame_deep_dive', { save: false })).limits.join(), /only while a capture/);
});

test('the guides name only tools that exist', async () => {
  const { tool } = rig;
  const all = (await tool('devtools_tool_catalog')).tools.map(({ name }) => name);
  for (const name of all) assert.equal((await tool('devtools_tool_help', { tool: name })).name, name);
  const help = await tool('devtools_tool_help', { tool: 'devtools_dom_snapshot' });
  assert.deepEqual([help.standsFor.maxDepth, help.parameters.properties.selector.type], [200, 'string']);
  assert.match(
    await tool.refusal('devtools_tool_help', { tool: 'browser_css_style' }),
    /nearest is browser_css_styles/,
  );
  const memory = (await tool('devtools_tool_catalog', { category: 'Memory' })).tools.map(({ name }) => name);
  assert.deepEqual(memory, ['browser_memory_snapshot', 'browser_heap_snapshot']);
  const { panels, notServed } = await tool('devtools_f12_parity_matrix');
  assert.deepEqual([...panels.flatMap((it) => it.tools), ...notServed.map((it) => it.name)].sort(), all.toSorted());
  assert.ok((await tool('devtools_capability_map')).byEffect.needsTheScriptGrant.includes('browser_cdp_command'));
  const { steps } = await tool('devtools_workflow_guide', { task: 'save a HAR' });
  assert.ok(steps.some((step) => step.tool === 'profile_save_har'));
  const { notInPersonal } = await tool('devtools_backend_capabilities');
  assert.ok(notInPersonal.some(({ name }) => name === 'browser_heap_snapshot'));
});
