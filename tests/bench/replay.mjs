// Records a checkout of 10 steps, and replays it up to the approval: on the same page, and on pages with other markup.
import assert from 'node:assert/strict';
import { checkOut, heard, openShop } from '../e2e/support/checkout.mjs';
import { Agent, HEADLESS, Home, startSite } from '../e2e/support/harness.mjs';

const REPLAYS = 20;
const home = new Home();
const site = await startSite(home.scratch);
try {
  await checkOut(new Agent(await home.connect(), site), openShop(site));
  await home.must('record', 'order.yaml');
  for (const [name, lookOf] of [['the same page', () => 0], ['changed pages', (turn) => turn + 1]]) {
    const means = [];
    for (let turn = 0; turn < REPLAYS; turn++) {
      openShop(site, { look: lookOf(turn) });
      const { stdout } = await home.run('call', 'chrome_run_flow', '{"path": "order.yaml"}', '--json', ...HEADLESS);
      const { steps, stepsCompleted, errorKind } = JSON.parse(stdout);
      assert.deepEqual([stepsCompleted, errorKind], [10, 'refused'], stdout);
      await site.expect(...heard());
      // The first step opens the shop, and on the first turn starts the browser.
      means.push(steps.slice(1).reduce((sum, { ms }) => sum + ms, 0) / (steps.length - 1));
    }
    const [median, worst] = [REPLAYS / 2, REPLAYS - 1].map((at) => Math.round(means.sort((a, b) => a - b)[at]));
    console.log(`${name}: ${means.length} of ${REPLAYS} replays; ms a step: median ${median}, slowest replay ${worst}`);
  }
} finally {
  site.close();
  await home.remove();
}
