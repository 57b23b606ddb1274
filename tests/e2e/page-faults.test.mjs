// Faults inside a tab. The call in flight names the cause, nothing is done twice, and the next call works.
import assert from 'node:assert/strict';
import test from 'node:test';
import { join } from 'node:path';
import { ROOT, tabIn, until } from './support/harness.mjs';
import { assertRings, midCall, RING, useRig } from './support/rig.mjs';

const { rig, agent } = useRig(() => ({ extensions: [join(ROOT, 'tests/e2e/support/password-manager')] }));
const SPIN = `<script>function spin() { navigator.sendBeacon('/report', 'spinning'); for (;;); }</script>`;
const ENDLESS = `${SPIN}<button onclick="spin()">Spin</button>${RING}`;

/** Has the worker's long timers, of which the wait for an idle tab is the only one, ring at once after `lastCall`. */
async function goIdle(tab, lastCall = () => agent.read()) {
  await rig.inWorker('self.timer ??= setTimeout; setTimeout = (ring, ms) => timer(ring, ms === 180_000 ? 50 : ms)');
  await lastCall();
  await until('the debugger to let go', async () => !(await rig.holds(tab)));
  await rig.inWorker('setTimeout = timer');
}

test('the debugger lets go of an idle tab, whose indices still work afterwards', async () => {
  const tab = tabIn(await agent.open(RING));
  const index = await agent.index('Ring');
  assert.ok(await rig.holds(tab));
  await goIdle(tab);
  assert.match(await rig.evaluate(await rig.targetOf(tab), 'String(open)'), /open\(\)/);
  await agent.call('chrome_interact_index', { index });
  await rig.site.expect('rang');
});

for (const [name, fault, cause] of [
  ['crashes', 'crashTab', /Tab \d+ crashed/],
  ['is discarded', 'discardTab', /discarded tab \d+/],
]) {
  test(`a tab ${name} during a call, and is loaded again`, async () => {
    const tab = tabIn(await agent.open(RING));
    const index = await agent.index('Ring');
    assert.match(await midCall(agent, () => rig[fault](tab)), cause);
    assert.match(await agent.refusal('chrome_read_dom'), cause);
    await agent.call('chrome_navigate', { refresh: true });
    assert.ok((await agent.index('Ring')) > index);
    await assertRings(agent);
  });

  test(`an idle tab ${name}`, async () => {
    const tab = tabIn(await agent.open(RING));
    await goIdle(tab);
    await rig[fault](tab);
    assert.match(await agent.refusal('chrome_read_dom'), cause);
    await agent.open(RING);
    await assertRings(agent);
    assert.equal((await agent.call('get_windows_and_tabs')).match(/ tab \d+/g).length, 2);
  });
}

test('a tab that was discarded has a size in every later page, whatever restarts', async () => {
  await rig.discardTab(tabIn(await agent.open(RING)));
  await agent.refusal('chrome_read_dom');
  for (const fault of [() => {}, () => {}, () => rig.stopWorker(), () => rig.killHub()]) {
    await fault();
    await until('the extension', async () => !(await agent.result('get_windows_and_tabs')).isError);
    await agent.open(RING);
    await assertRings(agent);
  }
});

test('a tab is closed during a call', async () => {
  const tab = tabIn(await agent.open(RING));
  assert.match(await midCall(agent, () => rig.closeTab(tab)), new RegExp(`Tab ${tab} is closed`));
  assert.match(await agent.refusal('chrome_read_dom'), /is closed/);
  await agent.open(RING);
  await assertRings(agent);
});

test("a page's endless script is named and stopped, and the tab keeps its state", async () => {
  await agent.open(`${ENDLESS}<label>Note <input></label>`);
  await agent.fill('Note', 'kept');
  const refusal = await agent.refusal('chrome_interact_index', { index: await agent.index('Spin') });
  assert.match(refusal, /script "spin" at http:\S+\/page-\d+ line 1 .*was stopped/);
  await rig.site.expect('spinning');
  assert.match(await agent.read(), /value="kept"/);
  await assertRings(agent);
});

test('a script that is endless from the start is stopped, and the page loads', async () => {
  const url = rig.site.add(`${SPIN}<script>spin()</script>${RING}`);
  assert.match(await agent.refusal('chrome_navigate', { url }), /script "spin" .*was stopped/);
  await rig.site.expect('spinning');
  await assertRings(agent);
});

test("the agent's own endless script is stopped", async () => {
  await agent.open(RING);
  assert.match(await agent.refusal('chrome_javascript', { code: 'await 0; for (;;);', timeoutMs: 200 }), /was stopped/);
  await assertRings(agent);
});

test('a script that is only slow, and a debugger statement, are left to finish', async () => {
  const slow = 'debugger; for (const end = Date.now() + 2500; end > Date.now(); ); report(1)';
  await agent.open(`<script>debugger</script><button onclick="${slow}">Work</button>`);
  await agent.click('Work');
  await rig.site.expect('1');
});

test('a tab can leave a page that is stuck', async () => {
  const tab = tabIn(await agent.open(ENDLESS));
  await rig.evaluate(await rig.targetOf(tab), 'setTimeout(spin, 50)');
  await rig.site.expect('spinning');
  assert.equal(tabIn(await agent.open(RING)), tab);
  await assertRings(agent);
});

test('beforeunload is put to the agent, which can stay, leave, or close the tab', async () => {
  const guarded = `<script>onbeforeunload = (event) => event.preventDefault()</script>${RING}`;
  const next = rig.site.add(`<script>report('left')</script>${guarded}`);
  await agent.open(guarded);
  for (const action of ['dismiss', 'accept']) {
    await assertRings(agent);
    assert.match(await agent.call('chrome_navigate', { url: next }), /whether to leave/);
    await agent.call('chrome_handle_dialog', { action });
  }
  await rig.site.expect('left');
  await assertRings(agent);
  assert.match(await agent.call('chrome_close_tabs'), /closed 1 tab/);
});

test("another extension's frame is blanked while the agent works, and then given back", async () => {
  const login = `<label>User <input></label>${RING}`;
  const tab = tabIn(await agent.open(login));
  const hasMenu = async () => (await rig.targets()).some(({ url }) => url.endsWith('/menu.html'));
  const refusal = await agent.refusal('chrome_fill_index', { index: await agent.index('User'), text: 'c' });
  assert.match(refusal, /Outcome unknown: .*another extension/);
  await agent.fill('User', 'c');
  await assertRings(agent);
  assert.ok(!(await hasMenu()));
  await goIdle(tab);
  await until('the menu', hasMenu);
  assert.match(await agent.read(), /value="c"/);
  await assertRings(agent);
});
