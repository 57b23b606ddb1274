// The same calls in a headless browser and in a background tab of a headed one, on an X server of its own.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Desktop } from '../e2e/support/desktop.mjs';
import { Agent, ALLOW_FIXTURES, Home, indexIn, startSite } from '../e2e/support/harness.mjs';
import { median, medianMs, timed } from './timing.mjs';

const ROUNDS = 3;
const FORM = `<label>Street <input></label><button onclick="total.textContent++">Add one</button><h2 id=total>0</h2>`;

async function measure(browser, site, display) {
  const home = new Home({ DISPLAY: display });
  const agent = new Agent(await home.connect(['--browser', browser, ...ALLOW_FIXTURES]), site);
  await agent.open(FORM);
  const snapshot = await agent.read();
  let count = 0;
  const figures = {
    fill: await medianMs(() => agent.call('chrome_fill_index', { index: indexIn(snapshot, 'Street'), text: `Lane ${++count}` })),
    click: await medianMs(() => agent.call('chrome_interact_index', { index: indexIn(snapshot, 'Add one') })),
    'open and read': await medianMs(async () => {
      await agent.call('chrome_navigate', { url: `${site.origin}/std/index.html?${++count}` });
      await agent.read();
    }, 3),
    'read again': await medianMs(() => agent.read()),
    'fast read': await medianMs(() => agent.read({ fast: true })),
    search: await medianMs(() => agent.call('chrome_grep', { query: 'Keywords' })),
    screenshot: await timed(() => agent.call('chrome_screenshot')),
    'fast read, bytes': Buffer.byteLength(await agent.read({ fast: true })),
  };
  await home.remove();
  return figures;
}

const sysroot = execFileSync('rustc', ['--print', 'sysroot']).toString().trim();
const [desktop, site] = [await Desktop.start(), await startSite(join(sysroot, 'share/doc/rust/html'))];
const runs = { headless: [], headed: [] };
for (let round = 0; round < ROUNDS; round++) {
  for (const browser of Object.keys(runs)) runs[browser].push(await measure(browser, site, desktop.display));
}
site.close();
await desktop.stop();

const table = {};
for (const row of Object.keys(runs.headed[0])) {
  const [headless, headed] = Object.values(runs).map((all) => median(all.map((figures) => figures[row])));
  table[row] = { headless: Math.round(headless), headed: Math.round(headed), ratio: Number((headed / headless).toFixed(2)) };
}
console.table(table);
