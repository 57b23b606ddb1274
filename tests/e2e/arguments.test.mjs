// The less usual arguments of the reading and acting tools.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tabIn, useAgent } from './support/harness.mjs';

const agent = useAgent();
const computer = (action, args) => agent.call('chrome_computer', { action, ...args });

test('the margin around the viewport, the number of lines and their length can be chosen', async () => {
  await agent.open(
    [10, 800, 1500, 2500].map((top) => `<p style="position:absolute;top:${top}px">Placed at ${top} pixels`).join(''),
  );
  const placed = async (args) => (await agent.read(args)).match(/(?<=Placed at )\d+/g).map(Number);
  assert.deepEqual(await placed({ activeViewportOnly: true }), [10]);
  assert.deepEqual(await placed({ viewportOnly: true }), [10, 800]);
  assert.deepEqual(await placed({}), [10, 800, 1500]);
  assert.deepEqual(await placed({ viewportThreshold: 3000 }), [10, 800, 1500, 2500]);
  assert.deepEqual(await placed({ limit: 2 }), [10, 800]);
  assert.match(await agent.read({ maxTextLength: 10, format: 'html' }), /<p role=text> "Placed at…"<\/p>/);
});

test('chrome_computer types, presses keys, selects, drags, scrolls, zooms and resizes', async () => {
  await agent.open(`<body style="margin:0;height:3000px"><input aria-label=Note style="width:300px;height:40px">
    <canvas style="position:fixed;left:400px;top:0" onpointerdown="this.from = event.x" onpointerup="report([this.from, event.x])"></canvas>
    <button style="position:absolute;top:1500px">Far</button>`);
  const note = String(await agent.index('Note'));
  await computer('fill', { ref: note, value: 'old words' });
  await computer('triple_click', { coordinates: { x: 20, y: 20 } });
  await computer('type', { text: 'teapot' });
  assert.match(await computer('key', { text: 'Backspace', repeat: 3 }), /value="tea"/);
  await computer('left_click_drag', { startCoordinates: [420, 50], coordinates: [600, 90] });
  await agent.site.expect('420,600');
  assert.match(await computer('scroll', { scrollAmount: 2 }), /scrolled to 200 /);
  assert.match(await computer('scroll_to', { ref: String(await agent.index('Far')) }), /scrolled to 11\d\d /);
  assert.match(await computer('zoom', { region: { x0: 0, y0: 0, x1: 100, y1: 50 } }), /400x200/);
  assert.match(await computer('wait', { text: 'Far' }), /is there/);
  await computer('resize_page', { width: 500, height: 400 });
  assert.equal(await agent.call('chrome_javascript', { code: '[innerWidth, innerHeight]' }), '[500,400]');
  await agent.call('chrome_close_tabs');
});

test('a batch fills a form, submits it, and asserts every kind of condition', async () => {
  await agent.open(`<form onsubmit="report(this.town.value); done.hidden = false; return false"><input name=town><input name=code required value=x>
    <input type=checkbox><button>Go</button></form><p id=done hidden data-n=7>Order 7 is in</p>`);
  const holds = (selector, condition, expectedText) => ({ type: 'assert', selector, condition, expectedText });
  const reply = await agent.call('chrome_batch_actions', {
    actions: [
      holds('#done', 'not_visible'),
      {
        type: 'fill_form',
        fields: [
          { selector: '[type=checkbox]', value: true },
          { selector: '//input[1]', value: 'Os' },
        ],
      },
      { type: 'fill', selector: '[name=town]', text: 'lo', clear: false, submit: true },
      ...['checked', 'enabled', 'valid'].map((condition) => holds('[type=checkbox]', condition)),
      holds('p:has-text("order")', 'matches', '^Order \\d'),
      holds('#done', 'equals', 'order 7 is in'),
      { ...holds('#done', 'not_contains', 'order'), abortOnFailure: false, timeoutMs: 0 },
      { type: 'extract', selector: '#done', property: 'attribute', attributeName: 'data-n', variableName: 'n' },
    ],
    waitForNetworkQuiescence: true,
  });
  assert.match(reply, /10 of 10[^]*9\. The assertion not_contains "order" does not hold[^]*"n" = "7"/);
  await agent.site.expect('Oslo');
  const early = [
    { type: 'click', selector: 'button' },
    { type: 'key', key: 'Ctrl+Entr' },
  ];
  assert.match(await agent.refusal('chrome_batch_actions', { actions: early }), /Nothing was run.*Enter/);
});

test('a file comes from an address, and the console follows one', async () => {
  await agent.open(
    '<input type=file onchange="this.files[0].text().then((text) => report([this.files[0].name, text]))">',
  );
  await agent.call('chrome_upload_file', { fileUrl: agent.site.add('a;b', { path: '/list.csv', type: 'text/csv' }) });
  await agent.site.expect('list.csv,a;b');
  const url = agent.site.add('<script>console.log("stock", { tea: 3 }); console.error("low")</script>');
  assert.match(await agent.call('chrome_console', { url, pattern: '/STOCK/i' }), /^log "stock \{tea: 3\}" \S+$/);
});

test('a page opens in a window of its own with its banner dismissed, and all tabs close together', async () => {
  const url = agent.site.add(
    '<div style="position:fixed;bottom:0">We use cookies <button onclick="this.parentNode.remove()">Decline</button></div>Tea',
  );
  const reply = await agent.call('chrome_navigate', { url, width: 700, height: 500, dismissOverlays: true });
  assert.match(reply, /closed an overlay by button "Decline"/);
  assert.equal(await agent.call('chrome_javascript', { code: 'outerWidth' }), '700');
  assert.match(
    await agent.call('chrome_close_tabs', { allManagedGroups: true }),
    new RegExp(`closed .*${tabIn(reply)}`),
  );
  assert.doesNotMatch(await agent.call('get_windows_and_tabs'), /yours/);
});

test('a click that only restyles something says so', async () => {
  await agent.open('<button onclick="this.className = \'chosen\'">Seat</button>');
  assert.match(await agent.click('Seat'), /^no change in text or state, though/m);
});
