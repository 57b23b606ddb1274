// The agent runtime's own cost: its start, its memory, and its CPU while it waits on a model. See docs/agent.md.
//   TABCLAW_BIN=target/release/tabclaw node tests/bench/runtime.mjs
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { HEADLESS, Home, startSite } from '../e2e/support/harness.mjs';
import { call, finish, launch, startModel } from '../e2e/support/model.mjs';
import { median } from './timing.mjs';

const [STARTS, PAGES, WAIT_MS] = [11, 14, 20_000];
const home = new Home();
const [site, model] = [await startSite(home.scratch), await startModel()];
const start = (goal) => launch(home, ['run', goal, ...HEADLESS], { env: model.env });
const cpuMs = (pid) => Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;
const peakMb = (pid) => readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)[1] / 1024;

try {
  const starts = [];
  while (starts.length < STARTS) {
    const began = performance.now();
    model.answer = () => starts.push(performance.now() - began) && finish('ok');
    if (await start('say ok').ended) throw model.errors[0] ?? new Error('a run failed');
  }
  console.log(`start to the first request: ${median(starts).toFixed(1)} ms (median of ${STARTS})`);

  const rows = Array.from({ length: 400 }, (_, row) => `<p><a href="#${row}">Part ${row}</a> is in stock`).join('');
  model.play(async function* () {
    for (let page = 0; page < PAGES; page++) {
      yield call('chrome_navigate', { url: site.add(`<h1>Page ${page}</h1>${rows}`) });
      yield call('chrome_read_dom');
    }
    const before = cpuMs(run.child.pid);
    await sleep(WAIT_MS);
    console.log(`CPU while waiting on the model: ${(((cpuMs(run.child.pid) - before) / WAIT_MS) * 100).toFixed(3)}%`);
    console.log(`peak memory after ${PAGES * 2} steps: ${peakMb(run.child.pid).toFixed(1)} MB`);
    yield finish('read');
  });
  const run = start('read the pages');
  if (await run.ended) throw model.errors[0] ?? new Error(run.output);
} finally {
  site.close();
  model.close();
  await home.remove();
}
