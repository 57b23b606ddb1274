// Faults inside a tab. The call in flight names the cause, nothing is done twice, and the next call works.
import assert from 'node:assert/strict';
import test from 'node:test';
import { tabIn, useAgent } from './support/harness.mjs';

const agent = useAgent();
const RING = `<button onclick="report('rang')">Ring</button>`;
const SPIN = `<script>function spin() { report('spinning'); for (;;); }</script><button onclick="spin()">Spin</button>`;

async function assertWorks() {
  await agent.click('Ring');
  await agent.site.expect('rang');
}

test("a page's endless script is named and stopped, and the tab keeps its state", async () => {
  await agent.open(`${SPIN}${RING}<label>Note <input></label>`);
  await agent.fill('Note', 'kept');
  const refusal = await agent.refusal('chrome_interact_index', { index: await agent.index('Spin') });
  assert.match(refusal, /script "spin" at http:\S+\/page-\d+ line 1 .*was stopped/);
  await agent.site.expect('spinning');
  assert.match(await agent.read(), /value="kept"/);
  await assertWorks();
});

test("the agent's own endless script is stopped", async () => {
  await agent.open(RING);
  assert.match(await agent.refusal('chrome_javascript', { code: 'await 0; for (;;);', timeoutMs: 200 }), /was stopped/);
  await assertWorks();
});

test('a tab can leave a page that is stuck', async () => {
  const tab = tabIn(await agent.open(SPIN));
  await agent.call('chrome_javascript', { code: `fetch('/delay?ms=200').then(() => { navigator.sendBeacon('/report', 'stuck'); for (;;); }), 0` });
  await agent.site.expect('stuck');
  assert.equal(tabIn(await agent.open(RING)), tab);
  await assertWorks();
});

test('a debugger statement holds nothing up', async () => {
  await agent.open(`<script>debugger; setInterval(() => { debugger; }, 5)</script>${RING}`);
  await assertWorks();
});
