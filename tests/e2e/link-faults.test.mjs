// Faults between the client and the page. The call in flight says so, nothing is done twice, and the next call works.
import assert from 'node:assert/strict';
import test from 'node:test';
import { tabIn, until } from './support/harness.mjs';
import { assertRings, midCall, RING, useRig } from './support/rig.mjs';

const { rig, agent } = useRig();
const LOSSES_OF_WORKER = { 'the worker is stopped': 'stopWorker', 'the extension is reloaded': 'reloadExtension' };
const LOSSES = { ...LOSSES_OF_WORKER, 'the relay is killed': 'killRelay', 'the hub is killed': 'killHub' };

for (const [name, fault] of Object.entries(LOSSES)) {
  test(`${name} during a call, and the session keeps its tab`, async () => {
    const tab = tabIn(await agent.open(RING));
    assert.match(await midCall(agent, () => rig[fault]()), /^Outcome unknown: the (link to the browser broke|hub went away)/);
    assert.equal(tabIn(await agent.read()), tab);
    await assertRings(agent);
  });
}

for (const [name, fault] of Object.entries(LOSSES_OF_WORKER)) {
  test(`${name}, and no index is given out again`, async () => {
    await agent.call('chrome_navigate', { url: rig.site.add(RING), newTab: true });
    const index = await agent.index('Ring');
    await rig[fault]();
    assert.ok((await agent.index('Ring')) > index);
    assert.match(await agent.refusal('chrome_interact_index', { index }), /read/i);
    await assertRings(agent);
  });

  test(`${name}, and the page gets its own functions back and can still navigate`, async () => {
    const url = rig.site.add(RING);
    const page = await rig.targetOf(tabIn(await agent.call('chrome_navigate', { url })));
    const isWrapped = async () => !(await rig.evaluate(page, 'String(open)')).includes('open()');
    assert.ok(await isWrapped());
    await midCall(agent, () => rig[fault]());
    await until("the page's own window.open", async () => !(await isWrapped()));
    await rig.evaluate(page, `location = '${rig.site.add('<script>report("arrived")</script>')}'`);
    await rig.site.expect('arrived');
  });
}

const ASK = `<button onclick="report(confirm('Sure?'))">Ask</button>${RING}`;

test('the worker is stopped while a dialog is open, which is dismissed', async () => {
  await agent.open(ASK);
  assert.match(await agent.click('Ask'), /Sure\?/);
  await rig.stopWorker();
  await agent.read();
  await rig.site.expect('false');
  await assertRings(agent);
});

test('the extension is reloaded while a dialog is open, and the tab can be used again', async () => {
  const tab = tabIn(await agent.open(`<button onclick="confirm('Sure?')">Ask</button>`));
  assert.match(await agent.click('Ask'), /Sure\?/);
  await rig.reloadExtension();
  assert.match(await agent.refusal('chrome_read_dom'), /does not answer: a dialog.*chrome_navigate/);
  assert.equal(tabIn(await agent.open(RING)), tab);
  await assertRings(agent);
});

test('the hub is killed while a dialog is open, which can still be answered', async () => {
  await agent.open(ASK);
  await agent.click('Ask');
  await rig.killHub();
  await agent.call('chrome_handle_dialog', { action: 'accept' });
  await rig.site.expect('true');
});

test('the browser is killed during a call, and starts again after the client', async () => {
  await agent.open(RING);
  assert.match(await midCall(agent, () => rig.killBrowser()), /^Outcome unknown/);
  const late = await rig.agent();
  assert.match(await late.refusal('get_windows_and_tabs'), /No browser is connected/);
  await rig.startBrowser();
  await until('the extension', async () => (await rig.home.status()).browsers.length);
  assert.match(await agent.refusal('chrome_read_dom'), /no tab/);
  for (const client of [agent, late]) {
    await client.open(RING);
    await assertRings(client);
  }
});
