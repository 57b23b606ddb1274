// A page makes many requests under capture. The fixture server counts them, and the journal must agree.
// Usage: node tests/bench/capture.mjs [REQUESTS]
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { sendJson, toolsAt } from '../e2e/support/evidence.mjs';
import { Home, startSite, until } from '../e2e/support/harness.mjs';
import { medianMs, timed } from './timing.mjs';

const count = Number(process.argv[2] ?? 10_000);
const home = new Home();
const site = await startSite(home.scratch);
let served = 0;
site.routes.set('/item', (request, response) => {
  const id = Number(request.url.split('=')[1]);
  served += 1;
  sendJson(response, id % 100 ? 200 : 500, { id, text: 'tea '.repeat(250) }, { 'x-shard': id % 7 });
});
try {
  const tool = toolsAt(await home.serve());
  await tool('browser_capture', { action: 'start' });
  const page = site.add(`<script>let next = 0;
    const lane = async () => { while (next < ${count}) await (await fetch('/item?id=' + next++)).text(); };
    Promise.all(Array.from({ length: 6 }, lane)).then(() => report('done'));</script>`);
  const stored = async () =>
    (await tool('profile_traffic_query', { url_contains: '/item', has_response_body: true })).total;
  const ms = await timed(async () => {
    await tool('browser_open', { url: page });
    await until('the page', () => site.reports.length, 600_000);
  });
  await until('every body', async () => (await stored()) === count, 60_000).catch(() => {});
  const query = (filter) => medianMs(() => tool('profile_traffic_query', filter));
  const figures = {
    'requests served': served,
    'captured with their bodies': await stored(),
    seconds: Math.round(ms / 1000),
    'query by status and address, ms': await query({ status: 500, url_contains: 'id=9' }),
    'query sorted by duration, ms': await query({ sort_by: 'duration' }),
    'query by header, ms': await query({ response_header: { name: 'x-shard', valueContains: '3' } }),
    'HAR with bodies, ms': Math.round(
      await timed(() => tool('profile_save_har', { limit: count, includeBodies: true })),
    ),
    "the hub's peak memory, MB": Math.round(
      readFileSync(`/proc/${(await home.status()).pid}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)[1] / 1024,
    ),
  };
  console.table(figures);
  assert.equal(figures['captured with their bodies'], served);
} finally {
  site.close();
  await home.remove();
}
