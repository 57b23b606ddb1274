// Timings, traces, profiles, coverage and memory. The fixture server's second name is closed to this agent.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { TOKEN, toolsAt, useEvidence } from './support/evidence.mjs';
import { Agent, until } from './support/harness.mjs';
import { personFor } from './support/person.mjs';
import { writeHomeFile } from './support/public.mjs';

const FLAGS = ['--browser', 'headless', '--allow', '127.0.0.1'];
const rig = useEvidence(FLAGS);
const read = (path) => JSON.parse(readFileSync(path));

const CODE = `function grind(ms) {
  for (const end = Date.now() + ms; Date.now() < end; ) for (let i = 0; i < 1e5; i++) window.sum = i;
}
function neverCalled() { return 'a'; }
function later() { document.querySelector('h1').className = 'late'; }
performance.mark('begun');
grind(120);
performance.measure('start-up', 'begun');`;
const CSS = 'h1{color:red}.late{color:blue}.never{color:green}';

function slowPage(site) {
  const script = `${site.add(CODE, { path: '/slow.js', type: 'text/javascript' })}?token=${TOKEN}`;
  const sheet = site.add(CSS, { path: '/slow.css', type: 'text/css' });
  site.add("<script>performance.mark('private-mark'); fetch('/private-request')</script>", { path: '/closed' });
  return site.add(`<link rel=stylesheet href=${sheet}><h1>Slow page</h1><script src="${script}"></script>
    <iframe src={{OTHER}}/closed></iframe>`);
}
const openSlow = () => rig.tool('browser_open', { url: slowPage(rig.site) });
const named = (list, part) => list.find(({ url }) => url?.includes(part));

test("timings are the page's own entries, and a watch gets those that come during it", async () => {
  const { tool } = rig;
  await openSlow();
  const timings = await tool('devtools_performance_trace');
  assert.ok(timings.navigation.domContentLoadedMs > 120);
  assert.ok(timings.measures[0].name === 'start-up' && timings.measures[0].durationMs >= 119);
  assert.match(named(timings.resources, 'slow.js').url, /token=\(withheld/);
  assert.ok(named(timings.resources, 'slow.css').renderBlocking);
  await tool('browser_eval', { expression: "setInterval(() => performance.mark('tick'), 10)" });
  const watched = await tool('devtools_performance_observer', { durationMs: 200, limit: 1 });
  assert.ok(watched.counts.marks > 2 && watched.marks.length === 1 && watched.marks[0].name === 'tick');
  const { result } = await tool('browser_inspect', { mode: 'performance' });
  assert.ok(result.memory.heapUsedBytes > 0 && result.memory.nodes > 5);
});

test('a trace is saved without credentials or closed frames, and can be searched and compared', async () => {
  const { tool } = rig;
  assert.match(await tool.refusal('devtools_trace_query'), /has no trace/);
  await openSlow();
  const load = await tool('devtools_performance_insights', { reload: true, durationMs: 200 });
  assert.equal(load.insights.longTasks.find((task) => task.function === 'grind').line, 1);
  assert.ok(load.insights.lcp.ms > 0);
  assert.equal(read(load.tracePath).traceEvents.length, load.eventCount);
  const leak = new RegExp(`.{0,300}(${TOKEN}|private-mark|private-request).{0,100}`);
  assert.equal(leak.exec(readFileSync(load.tracePath, 'utf8') + JSON.stringify(load))?.[0], undefined);
  const { events } = await tool('devtools_trace_query', { query: 'user_timing', minDurationMs: 100 });
  assert.ok(events.some(({ name }) => name === 'start-up'));
  assert.match(await tool.refusal('devtools_trace_compare'), /no earlier trace/);

  // So many marks make a trace of several pieces.
  const triggerExpression = "for (let i = 0; i < 6000; i++) performance.mark('many')";
  const second = await tool('devtools_chrome_trace', { triggerExpression, durationMs: 0, path: 'mine/second.json' });
  assert.ok(second.traceBytes > 1 << 19);
  assert.equal((await tool('browser_trace_query', { query: 'many', limit: 1 })).total, 6000);
  const { before, after, changes } = await tool('devtools_trace_compare', { limit: 1000 });
  assert.deepEqual([before.tracePath, after.tracePath], [load.tracePath, second.tracePath]);
  assert.ok(changes.find(({ name }) => name === 'start-up').deltaMs < -100);

  writeFileSync(join(dirname(second.tracePath), 'cut.json'), readFileSync(second.tracePath).subarray(0, 5000));
  assert.match(await tool.refusal('browser_trace_query', { path: 'mine/cut.json' }), /ends before the trace does/);
  assert.match(await tool.refusal('browser_trace_query', { path: 'profile.json' }), /not a Chrome trace/);
  assert.match(await tool.refusal('browser_chrome_trace', { path: '../out.json' }), /outside the evidence folder/);
});

async function checkProfile(tool) {
  const profile = await tool('devtools_cpu_profile', { reload: true, durationMs: 0 });
  const { totalMs, line, url } = profile.functions.find((it) => it.function === 'grind');
  assert.ok(totalMs > 50 && line === 1 && url.includes('slow.js'), JSON.stringify(profile));
  const { nodes, samples, timeDeltas } = read(profile.profilePath);
  const ids = new Set(nodes.map(({ id }) => id));
  assert.ok(samples.length === timeDeltas.length && samples.every((id) => ids.has(id)));
  assert.ok(!JSON.stringify(nodes).includes(TOKEN));
}

async function coverageOf(tool) {
  const coverage = await tool('devtools_coverage_detail', {
    reload: true,
    triggerExpression: 'later()',
    durationMs: 50,
  });
  const saved = read(coverage.coveragePath);
  const unused = (kind, part, text) => named(saved[kind].files, part).unusedRanges.map((range) => text.slice(...range));
  assert.deepEqual(unused('styleSheets', 'slow.css', CSS), ['.never{color:green}']);
  assert.equal(coverage.styleSheets.fileCount, 1);
  return { coverage, unused };
}

test('a CPU profile holds what ran at its very end', async () => {
  await openSlow();
  const triggerExpression = '(function last() { for (const end = Date.now() + 40; Date.now() < end; ); })()';
  // Where a batch of samples ends is a matter of chance.
  for (let round = 0; round < 5; round++) {
    const { profilePath } = await rig.tool('browser_cpu_profile', { durationMs: 0, triggerExpression });
    const { nodes, samples } = read(profilePath);
    const nameOf = (id) => nodes.find((node) => node.id === id).callFrame.functionName;
    assert.ok(samples.some((id) => nameOf(id) === 'last'));
    assert.ok(!['last', 'now'].includes(nameOf(samples.at(-1))), 'the profile goes on past the function');
  }
});

test('a CPU profile names the busy function, and coverage what never ran', async () => {
  await openSlow();
  await checkProfile(rig.tool);
  assert.ok((await rig.tool('browser_cpu_profile', { durationMs: 100 })).sampleCount > 0, 'an idle page has a profile');
  const { coverage, unused } = await coverageOf(rig.tool);
  assert.deepEqual(unused('scripts', 'slow.js', CODE), ["function neverCalled() { return 'a'; }"]);
  assert.deepEqual(named(coverage.scripts.files, 'slow.js').unusedFunctions, ['neverCalled']);
  assert.ok(!named(coverage.scripts.files, '/closed'));
  const late = await rig.tool('devtools_coverage_snapshot', { triggerExpression: 'neverCalled()', durationMs: 0 });
  const { usedPercent } = named(late.scripts.files, 'slow.js');
  assert.ok(usedPercent > 5 && usedPercent < 30, JSON.stringify(late));
});

test('a cancelled trace ends, and a trace that was on before is left on', async () => {
  const agent = new Agent(await rig.home.connect([...FLAGS, '--tools', 'evidence']), rig.site);
  await agent.call('browser_open', { url: rig.site.add('<p>Quiet</p>') });
  const cancel = new AbortController();
  const input = { triggerExpression: "report('recording')", durationMs: 60_000 };
  const call = { name: 'browser_chrome_trace', arguments: input };
  const pending = agent.client.callTool(call, undefined, { signal: cancel.signal });
  await rig.site.expect('recording');
  cancel.abort();
  await assert.rejects(pending);
  assert.match(await agent.call('browser_chrome_trace', { durationMs: 50 }), /tracePath/);

  await agent.call('performance_start_trace', {});
  assert.ok((await agent.client.callTool({ name: 'browser_chrome_trace', arguments: {} })).isError);
  assert.ok((await agent.client.callTool({ name: 'performance_analyze_insight', arguments: {} })).isError);
  await agent.client.close();
});

test('a heap snapshot needs the grant, and one past the cap leaves nothing', async () => {
  const { tool, home, site } = rig;
  await tool('browser_open', {
    url: site.add('<script>class LeakyBasket {}; window.kept = new LeakyBasket()</script>'),
  });
  assert.match(await tool.refusal('devtools_heap_snapshot'), /credentials|cookie/i);
  await home.must('allow', '127.0.0.1', '--credentials');
  const { heapPath, heapBytes } = await tool('devtools_heap_snapshot');
  const { snapshot, nodes, strings } = read(heapPath);
  assert.equal(nodes.length, snapshot.node_count * snapshot.meta.node_fields.length);
  assert.ok(strings.includes('LeakyBasket') && heapBytes === readFileSync(heapPath).length);

  const { usedBytes } = (await tool('browser_capture')).result;
  writeHomeFile(home, 'config.toml', `evidence_mb = ${Math.ceil(usedBytes / 2 ** 20)}`);
  await tool('browser_eval', { expression: 'void (window.more = Array.from({ length: 30_000 }, (_, i) => ({ i })))' });
  await until('the cap', async () => (await tool('browser_capture')).result.limitBytes < 2 ** 30);
  assert.match(await tool.refusal('browser_heap_snapshot'), /reached its limit/);
  assert.equal(readdirSync(dirname(heapPath)).length, 1);
});

test('a personal browser gives a profile and the coverage of styles, and says why not the rest', async (t) => {
  const person = await personFor(t);
  await person.must('install', '--user-data-dir', join(person.home.scratch, 'own'));
  const tool = toolsAt(await person.home.serve(['--allow', '127.0.0.1']));
  person.startBrowser('own');
  await person.connected(1);
  await tool('browser_open', { url: slowPage(person.site) });
  await checkProfile(tool);
  const { coverage } = await coverageOf(tool);
  assert.ok(coverage.scripts.unavailable);
  assert.match(coverage.limits.join(), /scripts are not covered.*managed/);
  assert.match(await tool.refusal('browser_heap_snapshot'), /personal browser cannot serve it.*managed/);
});
