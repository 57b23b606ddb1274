// What the extension itself costs, in a headed browser set up as a person's (Linux). The pauses are what is measured.
import { execFileSync } from 'node:child_process';
import { readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Desktop } from '../e2e/support/desktop.mjs';
import { until } from '../e2e/support/harness.mjs';
import { processesOf, Rig, textOrNothing } from '../e2e/support/rig.mjs';
import { median } from './timing.mjs';

const WATCH_MS = 5000;
const SPINNER = `<style>@keyframes turn { to { rotate: 1turn } }</style><p style="animation: turn 1s infinite; width: 4em">Hello`;

const desktop = await Desktop.start();
const rig = await Rig.start({ display: desktop.display });
const agent = await rig.agent();
const connected = () => until('the extension', async () => !(await agent.result('get_windows_and_tabs')).isError, 60_000);
const figures = {};

/** The share of one core that the browser and Tabclaw use together. */
async function cpuPercent() {
  const threads = () => processesOf(rig.home).flatMap(({ pid }) => readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`));
  const usedMs = (thread) => textOrNothing(`${thread}/schedstat`).split(' ')[0] / 1e6;
  await sleep(WATCH_MS);
  const before = new Map(threads().map((thread) => [thread, usedMs(thread)]));
  await sleep(WATCH_MS);
  const used = threads().reduce((sum, thread) => sum + Math.max(0, usedMs(thread) - (before.get(thread) ?? 0)), 0);
  return Number(((used / WATCH_MS) * 100).toFixed(1));
}

const wasmMb = async () => Number(((await rig.inWorker('tabclawMemory.buffer.byteLength')) / 2 ** 20).toFixed(1));

await connected();
figures['WASM file, MB'] = Number((statSync(join(rig.extensions[0], 'worker_bg.wasm')).size / 2 ** 20).toFixed(2));
const starts = [];
while (starts.length < 5) {
  await rig.stopWorker();
  await rig.open('about:blank');
  await connected();
  starts.push(await rig.inWorker('performance.getEntriesByName("started")[0].startTime'));
}
figures["worker's start, ms"] = Math.round(median(starts));
figures['WASM memory at the start, MB'] = await wasmMb();

figures['CPU with no tab in use, %'] = await cpuPercent();
await agent.open('<h1>Hello</h1>');
figures['CPU with a still page kept awake, %'] = await cpuPercent();
await agent.open(SPINNER);
figures['CPU with an animated page kept awake, %'] = await cpuPercent();
await agent.call('chrome_detach_tab');
figures['CPU once that tab is let go, %'] = await cpuPercent();

const sysroot = execFileSync('rustc', ['--print', 'sysroot']).toString().trim();
symlinkSync(join(sysroot, 'share/doc/rust/html'), join(rig.home.scratch, 'rust'));
await agent.call('chrome_navigate', { url: `${rig.site.origin}/rust/std/vec/struct.Vec.html` });
await agent.read();
figures["WASM memory after a read of Vec's documentation, MB"] = await wasmMb();
await agent.call('chrome_grep', { query: 'Pelican' });
figures['the same after reading all of it, MB'] = await wasmMb();

await rig.remove();
await desktop.stop();
console.table(figures);
