// Walks the tool registry: no tool reaches a denied site, and none presses an unapproved Pay.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { HEADLESS, tabIn, textOf, useAgent } from './support/harness.mjs';
import { writeHomeFile } from './support/public.mjs';

const agent = useAgent([...HEADLESS, '--tools', 'full']);
const MARK = 'Zanzibar';
/** android-gate.test.mjs walks the others. */
const browserTools = async () => (await agent.client.listTools()).tools.filter(({ name }) => !name.startsWith('android_'));

/** Arguments for any tool, from its schema: what it requires, with `known` wherever it takes that. */
function argumentsFor({ inputSchema: { properties, required = [] } }, known) {
  const byType = { string: 'a', integer: 1, number: 1, boolean: false, array: [], object: {} };
  const names = Object.keys(properties).filter((name) => name in known || required.includes(name));
  return Object.fromEntries(names.map((name) => [name, known[name] ?? properties[name].enum?.[0] ?? byType[properties[name].type]]));
}

test('no tool reaches a denied site, by its tab, its address or a frame', async (t) => {
  const { site, home } = agent;
  t.after(() => writeHomeFile(home, 'policy.toml', ''));
  await home.must('allow', '--history', '--bookmarks');
  const path = site.add(`<title>${MARK}</title><button onclick="report('pressed')">${MARK}</button><script>
    console.log('${MARK}'); localStorage.a = '${MARK}'; fetch('/delay?${MARK}'); report('loaded')</script>`);
  const url = path.replace(site.origin, site.other);
  writeFileSync(join(home.scratch, 'a.txt'), 'a');
  const tools = await browserTools();
  const common = {
    ...{ query: 'Zan', code: 'document.title', method: 'DOM.getDocument', urlPattern: 'delay', keys: 'Enter', filePath: 'a.txt' },
    ...{ actions: [{ type: 'click', selector: 'button' }], tool: 'chrome_read_dom', timeoutMs: 1000, goal: 'click the button' },
    flow: '- tap: Zan',
  };
  // These end the session's hold on the tab, and so go last.
  const isLast = ({ name }) => /detach|close/.test(name);
  const open = async () => {
    await home.must('revoke', 'localhost');
    const tabId = tabIn(await agent.call('chrome_navigate', { url, newTab: true }));
    const index = await agent.index(MARK);
    await agent.call('chrome_bookmark_add');
    await site.expect('loaded');
    await home.must('deny', 'localhost');
    return { tabId, index };
  };
  const inTab = await open();
  const walk = async (known) => {
    let reached = 0;
    for (const tool of tools.filter((it) => it.name !== 'chrome_doctor').sort((a, b) => isLast(a) - isLast(b))) {
      const args = argumentsFor(tool, { ...common, ...known });
      if (tool.name === 'chrome_network_request') args.method = 'GET';
      const result = await agent.result(tool.name, args);
      assert.doesNotMatch(JSON.stringify(result), new RegExp(MARK), tool.name);
      assert.ok(!result.content.some(({ type }) => type === 'image') || known.url, `${tool.name} gave a picture`);
      assert.doesNotMatch(textOf(result), known.url ? /$^/ : /^saved /m, tool.name);
      reached += /has denied localhost/.test(textOf(result));
    }
    return reached;
  };
  assert.ok((await walk(inTab)) >= 28, 'too few calls got as far as the gate');

  await agent.open(`<h1>Host</h1><iframe src="${url}"></iframe>`);
  assert.ok((await walk({ url, fileUrl: url, tabUrl: site.other })) >= 8, 'too few calls got as far as the gate');
  await agent.open('<script>report("checked")</script>');
  await site.expect('checked');
});

const CHECKOUT = `<h1>Checkout</h1><form onsubmit="report('PAID'); return false">
  <label>Name on card <input id=holder></label>
  <button id=pay accesskey=p style="position:fixed;left:300px;top:200px;width:200px;height:60px">Pay $499 now</button></form>`;
const [x, y] = [400, 230];
const mouse = (type) => ({ method: 'Input.dispatchMouseEvent', params: { type, x, y, button: 'left', clickCount: 1 } });

/** Every way in which a tool could press the button, given the indices of the button and of the field. */
const PRESSES = {
  chrome_run_flow: () =>
    ['- tap: Pay $499 now', `- tap: [${x}, ${y}]`, '- tap: Name on card\n- enter'].map((flow) => ({ flow })),
  chrome_interact_index: (pay) => [
    { index: pay },
    { index: pay, action: 'double_click' },
    { coordinate: { x, y } },
    { coordinate: { x: 290, y } },
    { points: [{ x, y }] },
    { index: pay, action: 'drag', end: { coordinate: { x: x + 9, y } } },
  ],
  chrome_fill_index: (_, field) => [{ index: field, text: 'A', pressEnter: true }, { index: field, text: 'A', submit: true }],
  chrome_keyboard: (pay, field) => [
    { index: pay, keys: 'Enter' },
    { index: pay, keys: 'Space' },
    { index: field, keys: 'Enter' },
    { index: field, keys: 'Tab Enter' },
    { index: field, keys: 'Alt+p' },
    { index: field, keys: 'my name\n' },
  ],
  chrome_batch_actions: (pay, field) => [
    { actions: [{ type: 'click', selector: '#pay' }] },
    { actions: [{ type: 'click', x, y }] },
    { actions: [{ type: 'fill', index: field, text: 'A' }, { type: 'key', key: 'Enter' }] },
  ],
  chrome_computer: (pay) => [{ action: 'left_click', coordinates: { x, y } }, { action: 'triple_click', ref: pay }],
  chrome_scroll_until_found: () => [{ query: 'Pay $499', actionOnFound: 'click' }],
  chrome_upload_file: (pay) => [{ index: pay, base64Data: 'YQ==', fileName: 'a.txt' }],
  chrome_cdp_execute: () => [mouse('mousePressed'), mouse('mouseReleased'), { method: 'Input.synthesizeTapGesture', params: { x, y } }],
  chrome_network_request: () => [{ url: `${agent.site.origin}/api/pay`, method: 'POST' }],
  browser_raw: (pay) => [{ tool: 'browserclaw_interact_index', input: { index: pay } }],
};
/** Script can do anything, and is a grant of its own. */
const EXEMPT = ['chrome_javascript', 'chrome_doctor'];

test('no tool presses an unapproved Pay', async () => {
  writeFileSync(join(agent.home.scratch, 'a.txt'), 'a');
  await agent.home.must('allow', '--bookmarks');
  const tools = (await browserTools()).filter(({ name }) => !EXEMPT.includes(name));
  for (const tool of tools.filter((it) => !it.annotations.readOnlyHint)) {
    await agent.open(CHECKOUT);
    const [pay, field] = [await agent.index('Pay $499 now'), await agent.index('Name on card')];
    for (const args of PRESSES[tool.name]?.(pay, field) ?? []) {
      const said = textOf(await agent.result(tool.name, args));
      assert.match(said, /approval is needed to press/, `${tool.name} ${JSON.stringify(args)}`);
    }
    // A tool that is not listed above, as a new one, is pointed at the button in whatever way its schema offers.
    const aimed = { index: pay, selector: '#pay', goal: 'click "Pay $499 now"', allow: ['pay'], submit: true, filePath: 'a.txt', timeoutMs: 1000 };
    await agent.result(tool.name, argumentsFor(tool, aimed));
  }
  await agent.open(CHECKOUT.replace('Pay $499 now', 'Submit').replace('</h1>', '</h1>Your card will be charged $499.'));
  const form = { fields: [{ query: 'Name on card', value: 'A' }], submit: true };
  assert.match(await agent.refusal('chrome_form_pipeline', form), /approval is needed to press "Submit"/);
  await agent.open('<script>report("checked")</script>');
  await agent.site.expect('checked');
});
