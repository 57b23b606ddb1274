// What actions do to a page, and what their replies say of it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { useAgent } from './support/harness.mjs';

const agent = useAgent();

/** Every report so far has arrived once a later one has. */
async function expectOnly(...reports) {
  await agent.call('chrome_javascript', { code: 'await fetch("/report", { method: "POST", body: "end" }); return true' });
  await agent.site.expect(...reports, 'end');
}

test('a reply says what was added, changed or failed, or that nothing was', async () => {
  await agent.open(`<button>Idle</button><button onclick="this.after(Object.assign(document.createElement('p'), { textContent: 'Saved' }))">Add</button>
    <label><input type=checkbox> Tick</label><button onclick="fetch('/missing')">Fetch</button><button onclick="throw new Error('broke')">Throw</button>
    <a href="${agent.site.add('<title>Arrived</title>', { path: '/next' })}">Onward</a>`);
  assert.match(await agent.click('Idle'), /no change/);
  assert.match(await agent.click('Add'), /^\+ \[\d+\] text "Saved"/m);
  assert.match(await agent.click('Tick'), /^~ \[\d+\] checkbox "Tick".* checked/m);
  assert.match(await agent.click('Fetch'), /404.*\/missing|\/missing.*404/);
  assert.match(await agent.click('Throw'), /broke/);
  assert.match(await agent.click('Onward'), /\/next/);
});

test('a stale, covered, disabled or unknown target is refused, and nothing is pressed', async () => {
  await agent.open(`<button id=gone>Gone</button><button disabled>Off</button><p><button>Under</button>
    <div style="position:fixed;inset:36px 0 0;background:#fff8">Glass pane</div><script>onmousedown = () => report('pressed')</script>`);
  const [gone, off, under] = [await agent.index('Gone'), await agent.index('Off'), await agent.index('Under')];
  await agent.call('chrome_javascript', { code: 'document.getElementById("gone").remove()' });
  for (const [index, cause] of [[gone, /Gone|no longer/], [off, /disabled/], [under, /Glass pane/], [987_654, /987654/]]) {
    assert.match(await agent.refusal('chrome_interact_index', { index }), cause);
  }
  await expectOnly();
});

test('an index from an earlier page is refused', async () => {
  await agent.open('<button>Same</button>');
  const index = await agent.index('Same');
  await agent.open('<button onclick="report(1)">Same</button>');
  assert.notEqual(await agent.index('Same'), index);
  await agent.refusal('chrome_interact_index', { index });
  await expectOnly();
});

test('a target that is swapped as the pointer arrives is not pressed in its place', async () => {
  await agent.open(`<div onmouseover="this.lastChild.hidden = false" style="position:relative;width:120px"><button style="width:100%">Keep</button><button
    hidden style="position:absolute;inset:0" onclick="report('deleted')">Delete</button></div>`);
  await agent.refusal('chrome_interact_index', { index: await agent.index('Keep') });
  await expectOnly();
});

test('modifiers are held, and a drag follows its path', async () => {
  await agent.open(`<button onclick="report([event.shiftKey, event.altKey, event.ctrlKey])">Pick</button>
    <canvas style="position:fixed;inset:100px 0 0;width:100%;height:500px" onmouseup="report([event.x, event.y, window.lowest])"
      onmousemove="if (event.buttons) window.lowest = Math.max(window.lowest ?? 0, event.y)"></canvas>`);
  await agent.click('Pick', { modifiers: ['Shift', 'Alt'] });
  await agent.call('chrome_interact_index', { action: 'drag', coordinate: [50, 200], path: [[200, 450]], end: { coordinate: [400, 220] } });
  await agent.site.expect('true,true,false', '400,220,450');
});

test('text that does not stick is an error', async () => {
  await agent.open(`<input aria-label=Short maxlength=3><input aria-label=Locked readonly><input aria-label=Digits type=number>
    <select aria-label=Size><option>Small<option>Large</select>`);
  for (const name of ['Short', 'Locked', 'Digits']) await agent.refusal('chrome_fill_index', { index: await agent.index(name), text: 'abcdef' });
  assert.match(await agent.refusal('chrome_fill_index', { index: await agent.index('Size'), text: 'Huge' }), /Small[^]*Large/);
});

test('a batch runs, extracts, and says where it stopped', async () => {
  await agent.open(`<input id=n aria-label=Name><button id=go onclick="out.textContent = 'Hello ' + n.value">Greet</button><p id=out></p>
    <button id=late onclick="report('too far')">Late</button>`);
  const reply = await agent.refusal('chrome_batch_actions', {
    actions: [
      { type: 'fill', selector: '#n', text: 'Ines' },
      { type: 'click', selector: '#go' },
      { type: 'extract', selector: '#out', variableName: 'greeting' },
      { type: 'assert', selector: '#out', condition: 'contains', expectedText: 'Goodbye' },
      { type: 'click', selector: '#late' },
    ],
  });
  assert.match(reply, /greeting.*Hello Ines/);
  assert.match(reply, /\b[34] of 5\b/);
  await expectOnly();
});

test('the form pipeline matches answers to fields over two steps, and submits only when asked', async () => {
  const form = `<form onsubmit="report(new URLSearchParams(new FormData(this))); return false">
    <div id=one><label>Family name <input name=family></label><label>Given name <input name=given></label>
      <button type=button onclick="one.hidden = true; two.hidden = false">Next</button></div>
    <div id=two hidden><label>Meal <select name=meal><option>Fish<option>Vegan</select></label><button>Submit</button></div></form>`;
  const fields = [{ query: 'meal', value: 'Vegan' }, { query: 'given name', value: 'Ines' }, { query: 'family name', value: 'Moor' }];
  for (const submit of [false, true]) {
    await agent.open(form);
    await agent.call('chrome_form_pipeline', { fields, submit });
  }
  await expectOnly('family=Moor&given=Ines&meal=Vegan');
});

test('scrolling finds the main scrolling box and shows what came into view', async () => {
  await agent.open(`<body style="margin:0;overflow:hidden"><main style="height:100vh;overflow:auto"><p style="height:5000px">Top</p><p>The very end</p></main>`);
  assert.match(await agent.call('chrome_smart_scroll', { direction: 'down', amount: 'end' }), /The very end/);
});

test('an overlay is dismissed by rejecting cookies, and a real question is left alone', async () => {
  const buttons = (...names) => names.map((name) => `<button onclick="report(this.textContent); this.parentNode.remove()">${name}</button>`).join('');
  await agent.open(`<div style="position:fixed;inset:auto 0 0;background:#eee">We use cookies. ${buttons('Accept all', 'Reject all')}</div>`);
  await agent.call('chrome_dismiss_overlay');
  await expectOnly('Reject all');
  await agent.open(`<dialog>Delete 40 files? ${buttons('OK')}</dialog><script>document.querySelector('dialog').showModal()</script>`);
  await agent.result('chrome_dismiss_overlay');
  await expectOnly();
});

test('a click by coordinates snaps to a control within 24 pixels, and no further', async () => {
  await agent.open(`<button style="position:fixed;left:100px;top:100px;width:60px;height:30px" onclick="report('hit')">Small</button>`);
  for (const x of [175, 200]) await agent.call('chrome_computer', { action: 'left_click', coordinates: { x, y: 115 } });
  await expectOnly('hit');
});

test('a fill is undone, and a click is said not to be', async () => {
  await agent.open('<input aria-label=Town value=Oslo><button>Send</button>');
  await agent.fill('Town', 'Bergen');
  await agent.call('chrome_undo_last_action');
  assert.match(await agent.read(), /value="Oslo"/);
  await agent.click('Send');
  assert.match(JSON.stringify(await agent.result('chrome_undo_last_action')), /cannot/);
});

test('an open dialog is named, blocks no call, and is answered', async () => {
  await agent.open(`<button onclick="report(confirm('Really go?'))">Ask</button>`);
  assert.match(await agent.click('Ask'), /Really go\?/);
  assert.match(await agent.refusal('chrome_read_dom'), /chrome_handle_dialog/);
  await agent.call('chrome_handle_dialog', { action: 'accept' });
  await agent.site.expect('true');
  await agent.refusal('chrome_handle_dialog', { action: 'accept' });
});

test('a download is named in the reply, and its file is whole', async () => {
  const url = agent.site.add('a,b\n1,2\n', { type: 'text/csv', headers: { 'content-disposition': 'attachment; filename=figures.csv' } });
  await agent.open(`<a href="${url}">Export</a>`);
  assert.match(await agent.click('Export'), /download/i);
  const path = (await agent.call('chrome_handle_download', { timeoutMs: 15_000 })).match(/\/[^\s"]*figures[^\s"]*\.csv/)[0];
  assert.equal(readFileSync(path, 'utf8'), 'a,b\n1,2\n');
});

test('a file of several megabytes is uploaded, and one is pasted into an editor', async () => {
  await agent.open(`<input type=file onchange="report([this.files[0].name, this.files[0].size])">
    <div contenteditable aria-label=Post onpaste="report(event.clipboardData.files[0].type); this.append('Attached'); return false">Hi</div>`);
  await agent.call('chrome_upload_file', { base64Data: Buffer.alloc(5_000_000, 7).toString('base64'), fileName: 'scan.bin' });
  await agent.call('chrome_insert_media', { index: await agent.index('Post'), base64Data: btoa('GIF89a'), fileName: 'dot.gif' });
  await agent.site.expect('scan.bin,5000000', 'image/gif');
});

test('waiting ends when text goes or the address changes, and fails when neither happens', async () => {
  await agent.open('<p id=busy>Working');
  await agent.call('chrome_javascript', { code: 'void setTimeout(() => { busy.remove(); location.hash = "done"; }, 400)' });
  await agent.call('chrome_wait_for', { text: 'Working', gone: true });
  assert.doesNotMatch(await agent.read(), /Working/);
  await agent.call('chrome_wait_for', { url: '#done' });
  assert.match(await agent.refusal('chrome_wait_for', { selector: '#never', timeoutMs: 200 }), /#never/);
});
