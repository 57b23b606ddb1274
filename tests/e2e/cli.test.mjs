// The command line, and the life of the hub and of managed browsers.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Agent, HEADLESS, homeFor, indexIn, isRunning, startSite, until } from './support/harness.mjs';

async function setUp(t) {
  const home = homeFor(t);
  const site = await startSite(home.scratch);
  t.after(site.close);
  return { home, site };
}

test('successive calls share a session, and stop ends the hub and its browser', async (t) => {
  const { home, site } = await setUp(t);
  const call = (tool, args, ...flags) => home.run('call', tool, JSON.stringify(args), ...HEADLESS, ...flags);
  const opened = await call('chrome_navigate', { url: site.add('<button onclick="report(event.isTrusted)">Ring</button>') });
  assert.equal(opened.code, 0, opened.output);
  const index = indexIn((await call('chrome_read_dom', {})).stdout, 'Ring');
  assert.equal(JSON.parse((await call('chrome_interact_index', { index }, '--json')).stdout).success, true);
  await site.expect('true');

  const failed = await call('chrome_interact_index', { index: 9999 }, '--json');
  assert.deepEqual([failed.code, JSON.parse(failed.stdout).error.kind], [1, 'unknown_index']);

  const { pid, browsers } = await home.status();
  assert.deepEqual(browsers.map(({ kind }) => kind), ['headless']);
  assert.ok(isRunning(pid) && isRunning(browsers[0].pid));
  assert.equal((await home.run('stop')).code, 0);
  await until('both to end', () => !isRunning(pid) && !isRunning(browsers[0].pid));
});

test('wrong usage exits with 2, and stop succeeds when nothing runs', async (t) => {
  const home = homeFor(t);
  for (const args of [['frobnicate'], ['call'], ['call', 'chrome_grep', '{"query":'], ['mcp', '--browser', 'lynx']]) {
    const { code, stderr } = await home.run(...args);
    assert.equal(code, 2, args.join(' '));
    assert.notEqual(stderr, '');
  }
  assert.equal((await home.run('stop')).code, 0);
  assert.match((await home.run('--help')).stdout, /install/);
});

test('clients that start together share one hub, and a blank browser goes with its session', async (t) => {
  const { home, site } = await setUp(t);
  const [one, two] = (await Promise.all([home.connect(), home.connect()])).map((client) => new Agent(client, site));
  await Promise.all([one.open('<script>document.cookie = "owner=one"</script>'), two.call('get_windows_and_tabs')]);
  await two.open('<script>report("cookie:" + document.cookie)</script>');
  await site.expect('cookie:');

  const { browsers } = await home.status();
  assert.equal(browsers.length, 2);
  await one.client.close();
  await until('one browser to end', () => browsers.filter(({ pid }) => isRunning(pid)).length === 1);
  await two.read();
});

test('a named profile keeps its storage across restarts', async (t) => {
  const { home, site } = await setUp(t);
  const url = site.add('<script>report(localStorage.visits = Number(localStorage.visits ?? 0) + 1)</script>');
  for (const visits of ['1', '2']) {
    const { code, output } = await home.run('call', 'chrome_navigate', JSON.stringify({ url }), ...HEADLESS, '--profile', 'work');
    assert.equal(code, 0, output);
    await site.expect(visits);
    await home.run('stop');
  }
});

for (const [what, pidOf] of [['hub', (status) => status.pid], ['browser', (status) => status.browsers[0].pid]]) {
  test(`a call in flight ends when the ${what} dies, and the client carries on`, async (t) => {
    const { home, site } = await setUp(t);
    const agent = new Agent(await home.connect(), site);
    await agent.open('<h1>Before</h1>');
    const status = await home.status();
    const waiting = agent.refusal('chrome_javascript', { code: 'report("began"); await new Promise(() => {})', timeoutMs: 300_000 });
    await site.expect('began');
    process.kill(pidOf(status), 'SIGKILL');
    assert.match(await waiting, /unknown/i);

    await agent.open('<h1>After</h1>');
    assert.match(await agent.read(), /After/);
    await home.run('stop');
    await until('the first browser to end', () => !isRunning(status.browsers[0].pid));
  });
}
