// The hard pages of tests/cases, judged as the yardstick judges them.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { attempt } from '../yardstick/attempt.mjs';
import { PRODUCTS } from '../yardstick/products.mjs';
import { ROOT, useAgent } from './support/harness.mjs';

const CASES = join(ROOT, 'tests/cases');
const agent = useAgent();

for (const name of readdirSync(CASES)) {
  test(name, async (t) => {
    // A case that fails may leave a dialog open, which must not fail the next.
    t.after(() => agent.result('chrome_close_tabs', { allManagedGroups: true }));
    const { ref, verbs } = PRODUCTS.tabclaw;
    const product = { ...verbs(agent.call.bind(agent)), ref, scratch: agent.home.scratch };
    let lastRead = '';
    const fault = await attempt(product, CASES, name, (snapshot) => (lastRead = snapshot));
    assert.ok(!fault, `${fault}\nThe last snapshot:\n${lastRead.slice(0, 3000)}`);
  });
}
