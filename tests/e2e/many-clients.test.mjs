// Many clients in one browser, and what is left when they have gone.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { Agent, homeFor, tabIn, until } from './support/harness.mjs';
import { assertRings, kill, midCall, processesOf, RING, useRig } from './support/rig.mjs';

const { rig, agent } = useRig();

test('ten clients race to start the hub while its port is taken, and each gets its own tab and group', async () => {
  await rig.home.run('stop');
  const taken = new URL(rig.site.origin).port;
  rig.home.env.TABCLAW_PORT = taken;
  const agents = await Promise.all(Array.from({ length: 10 }, () => rig.agent()));
  const desk = (at) => `<h1>Desk ${at}</h1><button onclick="report(${at})">Ring</button>`;
  const tabs = (await Promise.all(agents.map((each, at) => each.open(desk(at))))).map(tabIn);
  await Promise.all(agents.map(async (each, at) => assert.match(await each.read(), new RegExp(`"Desk ${at}"`))));
  await Promise.all(agents.map((each) => each.click('Ring')));
  await rig.site.expect(...agents.map((_, at) => String(at)));

  const groups = await rig.inWorker(`Promise.all([${tabs}].map(async (id) => (await chrome.tabs.get(id)).groupId))`);
  assert.equal(new Set(groups.filter((group) => group > 0)).size, 10);
  assert.deepEqual(rig.processes().filter(({ args }) => args[1] === 'hub').map(({ pid }) => pid), [rig.hub()]);
  const { origin } = await rig.home.http();
  assert.notEqual(new URL(origin).port, taken);
  assert.equal((await (await fetch(`${origin}/health`)).json()).name, 'tabclaw');

  await Promise.all(agents.map((each) => each.client.close()));
  for (const tab of tabs) await until('the debugger to let go', async () => !(await rig.holds(tab)));
});

test("one client cannot take another's tab, whatever has restarted", async () => {
  const url = rig.site.add(RING);
  const tabId = tabIn(await agent.call('chrome_navigate', { url }));
  const other = await rig.agent();
  await other.open('<h1>Elsewhere</h1>');
  const attempts = [
    ['chrome_read_dom', { tabId }],
    ['chrome_navigate', { tabId, url }],
    ['chrome_switch_tab', { tabId }],
    ['chrome_close_tabs', { tabIds: [tabId] }],
  ];
  for (const faults of [[], ['killHub'], ['stopWorker', 'killHub'], ['reloadExtension']]) {
    for (const fault of faults) await rig[fault]().then(() => other.read());
    for (const attempt of attempts) assert.match(await other.refusal(...attempt), /belongs to another session/, `${faults}`);
    await other.refusal('chrome_close_tabs', { url, confirm: true });
    await assertRings(agent);
  }
});

test('the log is bounded, and holds nothing that was typed, read or visited', async (t) => {
  const home = homeFor(t);
  await home.run('call', 'chrome_tool_docs');
  await home.run('stop');
  const log = join(home.env.TABCLAW_HOME, 'hub.log');
  writeFileSync(log, '\n'.repeat((1 << 20) - 10));
  const user = new Agent(await home.connect(), rig.site);
  await user.call('chrome_navigate', { url: `${rig.site.add('<p>hunter2<label>Key <input type=password></label>')}?key=hunter2` });
  await user.fill('Key', 'hunter2');
  await user.refusal('chrome_javascript', { code: 'throw "hunter2"' });
  await user.result('hunter2').catch(() => {});
  const text = readFileSync(log, 'utf8');
  assert.match(text, /chrome_fill_index Done/);
  assert.ok(statSync(`${log}.old`).size > text.length);
  assert.doesNotMatch(text, new RegExp(`hunter2|127\\.0\\.0\\.1|${(await home.http()).token}`));
});

test('a managed browser is replaced when it or its hub is killed, and nothing outlives the client', async (t) => {
  const home = homeFor(t);
  const user = new Agent(await home.connect(), rig.site);
  for (const victim of [(status) => status.browsers[0].pid, (status) => status.pid]) {
    await user.open(RING);
    assert.match(await midCall(user, async () => kill(victim(await home.status()))), /^Outcome unknown/);
  }
  await user.open(RING);
  await assertRings(user);
  const { pid } = await home.status();
  await user.client.close();
  const left = () => [
    ...processesOf(home).filter((process) => process.pid !== pid).map(({ args }) => args.join(' ')),
    ...readdirSync(join(home.env.TABCLAW_HOME, 'blank')),
  ];
  await until(() => `these to go: ${left()}`, () => !left().length);
});
