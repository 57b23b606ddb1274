// The built-in engine on whole sites. The page's server says what happened, as in the yardstick.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { serve, without } from '../yardstick/site.mjs';
import { ROOT, until, useAgent } from './support/harness.mjs';

const agent = useAgent();
/** Goals that can be solved, and that the engine hands back. */
const BEYOND_IT = readFileSync(join(ROOT, 'tests/e2e/support/handed-back.txt'), 'utf8').split('\n');

for (const root of ['tests/goals', 'tests/more-goals'].map((folder) => join(ROOT, folder))) {
  for (const name of readdirSync(root)) {
    test(name, async (t) => {
      for (const { goal, textHint, allow, reports, hand_back } of JSON.parse(readFileSync(join(root, name, 'goals.json')))) {
        const site = await serve(root);
        t.after(() => site.close());
        await agent.call('chrome_navigate', { url: `${site.origin}/${name}/index.html` });
        const reply = await agent.call('chrome_act_toward_goal', { goal, textHint, allow, maxSteps: 20 });
        const isDone = reply.startsWith('status: done');
        const story = () => `${goal}\n${reply}\nreported ${JSON.stringify(site.reports)}`;
        if (hand_back || !BEYOND_IT.includes(goal)) assert.equal(isDone, !hand_back, story());
        if (isDone) await until(story, () => !without(reports, site.reports).length, 5000);
        assert.deepEqual(without(site.reports, reports), [], story());
      }
    });
  }
}

test('a hand-back with no controls to list names the tool that reads the text', async () => {
  const handBack = async (page) => {
    await agent.open(page);
    return agent.call('chrome_act_toward_goal', { goal: 'Book a table' });
  };
  assert.match(await handBack('<p>Closed on Sundays'), /^status: escalate\n[^]*\nnext: .*chrome_read_dom/);
  assert.match(await handBack('<button>Menu</button>'), /^status: escalate\n[^]*\n\[\d+\] button "Menu"$/);
});
