// Faults that need Chrome's own windows.
import assert from 'node:assert/strict';
import test, { after } from 'node:test';
import { Desktop } from './support/desktop.mjs';
import { tabIn, until } from './support/harness.mjs';
import { assertRings, midCall, RING, useRig } from './support/rig.mjs';

let desktop;
const { rig, agent } = useRig(async () => ({ display: (desktop = await Desktop.start()).display }));
after(() => desktop?.stop());

test('window.print() opens no dialog, on loading or on a click', async () => {
  await agent.open(`<script>onload = () => print()</script><button onclick="print()">Print</button>${RING}`);
  assert.match(await agent.click('Print'), /asks to print; no dialog was opened/);
  await assertRings(agent);
  assert.deepEqual((await rig.targets()).filter(({ url }) => url.startsWith('chrome://print')), []);
});

test('a tab that no agent uses has no debugger, no world and no wrapper of Tabclaw', async () => {
  await agent.open(RING);
  const target = await rig.open(rig.site.add('<script>report("loaded")</script>'));
  await rig.site.expect('loaded');
  await assertRings(agent);
  const socket = new WebSocket(target.webSocketDebuggerUrl);
  const worlds = [];
  await new Promise((done) => {
    socket.onopen = () => socket.send(JSON.stringify({ id: 1, method: 'Runtime.enable' }));
    socket.onmessage = ({ data }) => (JSON.parse(data).id ? done() : worlds.push(JSON.parse(data).params.context?.origin));
  });
  socket.close();
  assert.deepEqual(worlds, [rig.site.origin]);
  assert.equal(await rig.evaluate(target, 'String(setTimeout)'), 'function setTimeout() { [native code] }');
  const tab = await rig.inWorker(`chrome.debugger.getTargets().then((all) => all.find((it) => it.id === '${target.id}').tabId)`);
  assert.ok(!(await rig.holds(tab)));
  await rig.closeTab(tab);
});

test('cancelling the debugging bar stops all work until the person resumes', async () => {
  const tab = tabIn(await agent.open(RING));
  const stopped = /person cancelled Chrome's debugging bar.*Tabclaw's popup/;
  const cancel = async () => {
    // The pane of bars takes the focus, on its first button.
    desktop.xdotool('key', 'alt+shift+a', 'space');
    return !(await rig.holds(tab));
  };
  assert.match(await midCall(agent, () => until('the bar to be cancelled', cancel)), stopped);
  assert.match(await (await rig.agent()).refusal('chrome_navigate', { url: rig.site.add(RING) }), stopped);
  await rig.stopWorker();
  // No page is left to wake the worker, so this does.
  desktop.xdotool('key', 'ctrl+t');
  await until('the relay', () => rig.relay(), 40_000);
  assert.match(await agent.refusal('chrome_read_dom'), stopped);
  assert.ok(!(await rig.holds(tab)));

  const popup = await rig.openPopup();
  await until('the switch', () => rig.evaluate(popup, 'document.querySelector("#pause")?.checked'));
  await rig.evaluate(popup, 'document.querySelector("#pause").click()');
  await until('the agent to be let on', async () => !(await agent.result('chrome_read_dom')).isError);
  await assertRings(agent);
});
