// The ways in which a call saves time must never change what it does or reports.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useAgent } from './support/harness.mjs';

const agent = useAgent();

test('a field gets real keys if any script could hear them, wherever that listens', async () => {
  const count = 'keys.textContent++';
  const listeners = [
    `field.onkeydown = () => ${count}`,
    `field.form.addEventListener('keyup', () => ${count})`,
    `document.addEventListener('keypress', () => ${count}, true)`,
    `addEventListener('keydown', () => ${count})`,
  ];
  for (const listener of listeners) {
    await agent.open(`<form><label>Town <input id=field></label></form><h1 id=keys>0</h1><script>${listener}</script>`);
    assert.match(await agent.fill('Town', 'Oslo'), /heading "[1-9]"/, listener);
  }
});

test('a field that no script hears takes the text within its own limits', async () => {
  await agent.open('<label>Town <input value=old></label><label>Code <input maxlength=3></label>');
  assert.match(await agent.fill('Town', 'Tromsø 市'), /value="Tromsø 市"/);
  assert.match(await agent.refusal('chrome_fill_index', { index: await agent.index('Code'), text: 'abcdef' }), /"abc"/);
});

test('a value that the page takes back in a later task is not reported as kept', async () => {
  const ways = ['setTimeout(undo)', 'requestAnimationFrame(undo)', 'port1.onmessage = undo; port2.postMessage(0)'];
  for (const way of ways) {
    await agent.open(`<label>Town <input id=field></label><script>
      const { port1, port2 } = new MessageChannel(), undo = () => (field.value = '');
      field.oninput = () => { ${way} };
    </script>`);
    await agent.refusal('chrome_fill_index', { index: await agent.index('Town'), text: 'O' });
  }
});

test('what the field that loses the focus does is reported', async () => {
  await agent.open(`<label>Name <input onblur="setTimeout(() => (note.textContent = 'Too short'))"></label>
    <label>Town <input></label><p id=note></p>`);
  await agent.fill('Name', 'A');
  assert.match(await agent.fill('Town', 'Oslo'), /Too short/);
});

test('a fixed bar is read from the far end of a long page, also inside a boxless parent', async () => {
  await agent.open(`<style>.bar { position: fixed; top: 0 }</style>${'<p style="height: 100px">Row</p>'.repeat(600)}
    <div style="display: contents"><div class=bar><button>Help</button></div></div>`);
  assert.match(await agent.read(), /button "Help"/);
});

test('a label that comes after a read names its field, and masks it', async () => {
  await agent.open(`<input id=field value=hunter2>
    <button onclick="field.insertAdjacentHTML('beforebegin', '<label for=field>Password</label>')">Name it</button>`);
  await agent.click('Name it');
  assert.match(await agent.read(), /"Password" value="••••"/);
});
