// Replacing the binary while everything runs. Each release is this build with its version and build rewritten.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { Agent, ALLOW_FIXTURES, BIN, HEADLESS, isRunning, until } from './support/harness.mjs';
import { personFor } from './support/person.mjs';

const PAGE = '<script>report("opened")</script>';

/** `put(name, isOlder)` makes a release the person's binary. `started` lists the releases whose workers have begun. */
async function setUp(t) {
  const person = await personFor(t);
  const { home, site } = person;
  const started = [];
  site.routes.set('/started', async (request, response) => {
    started.push((await request.toArray()).join(''));
    response.end();
  });
  await person.must('unpack-extension', 'plain');
  const plain = (name) => readFileSync(join(home.scratch, 'plain', name), 'latin1');
  const { version, build } = JSON.parse(plain('build.json'));
  const comment = plain(JSON.parse(plain('manifest.json')).background.service_worker).match(/^\/\/.{90,}/m)[0];

  function put(name, isOlder, path = join(home.scratch, 'tabclaw')) {
    const announce = `fetch('${site.origin}/started',{method:'POST',body:'${name}'});`.padEnd(comment.length);
    let bytes = readFileSync(BIN, 'latin1').replaceAll(build, name.repeat(build.length)).replaceAll(comment, announce);
    if (isOlder) bytes = bytes.replaceAll(version, version.replace(/\d/g, '0'));
    writeFileSync(`${path}.new`, bytes, { encoding: 'latin1', mode: 0o755 });
    renameSync(`${path}.new`, path);
    person.bin = path;
  }
  async function open(...flags) {
    await person.must('call', 'chrome_navigate', JSON.stringify({ url: site.add(PAGE) }), ...flags);
    await site.expect('opened');
  }
  const expectStarted = async (...names) => {
    // One release's worker may start several times in a row.
    const inTurn = () => started.filter((name, at) => name !== started[at - 1]);
    await until(() => `the workers of ${names}; got ${started}`, () => inTurn().length >= names.length);
    assert.deepEqual(inTurn(), names);
  };
  const reloads = () => readFileSync(join(home.env.TABCLAW_HOME, 'hub.log'), 'utf8').match(/told to reload/g)?.length ?? 0;
  return { person, home, site, put, open, expectStarted, reloads };
}

test('after an upgrade the hub makes way, the extension reloads once, and a running client carries on', async (t) => {
  const { person, home, site, put, open, expectStarted, reloads } = await setUp(t);
  put('a', true);
  await person.must('install', '--user-data-dir', 'chrome');
  const quit = person.startBrowser('chrome');
  await person.connected(1);
  const launch = home.launch.bind(home);
  home.launch = (flags) => ({ ...launch(flags), command: person.bin });
  const agent = new Agent(await home.connect(ALLOW_FIXTURES), site);
  await agent.open('<h1>Before</h1>');
  const { pid } = await home.status();

  put('b');
  await open(...ALLOW_FIXTURES);
  await expectStarted('a', 'b');
  assert.ok(!isRunning(pid));
  await agent.open('<h1>After</h1>');

  // Here the folder is rewritten under a worker that is still running.
  put('c');
  await person.must('install', '--user-data-dir', 'chrome');
  await expectStarted('a', 'b', 'c');
  await person.must('stop');
  await open(...ALLOW_FIXTURES);
  assert.equal(reloads(), 2);
  assert.doesNotMatch(await person.must('doctor'), /warning/);

  await quit();
  put('d');
  await person.must('install', '--user-data-dir', 'chrome');
  person.startBrowser('chrome');
  await person.connected(1);
  await open(...ALLOW_FIXTURES);
  await expectStarted('a', 'b', 'c', 'd');
  assert.equal(reloads(), 3);
});

test('an old extension in another folder is reloaded once only, and the mismatch is named', async (t) => {
  const { person, home, put, reloads } = await setUp(t);
  put('a', true);
  await person.must('install', '--user-data-dir', 'chrome');
  const extension = join(home.scratch, 'elsewhere');
  cpSync(person.extension, extension, { recursive: true });
  put('b');
  person.startBrowser('chrome', { extension });
  for (let round = 0; round < 2; round++) {
    await person.connected(1);
    assert.match((await person.run('call', 'get_windows_and_tabs')).output, /extension is version 0\.0\.0, and this Tabclaw is .*reload/);
    await person.must('stop');
  }
  assert.equal(reloads(), 1);
});

test('a hub with work to lose stays and names the mismatch, and a kept profile then runs the new build', async (t) => {
  const { person, put, open, expectStarted } = await setUp(t);
  const flags = [...HEADLESS, '--profile', 'work'];
  put('a', true);
  await open(...flags);
  put('b');
  assert.match((await person.run('call', 'chrome_read_dom', ...flags)).output, /hub is version 0\.0\.0.*tabclaw stop/);
  await person.must('stop');
  await open(...flags);
  await person.must('stop');
  put('c');
  await open(...flags);
  await expectStarted('a', 'b', 'c');
});

test('an older binary elsewhere does not undo an install', async (t) => {
  const { person, home, put } = await setUp(t);
  put('b');
  await person.must('install', '--user-data-dir', 'chrome');
  put('a', true, join(home.scratch, 'older'));
  assert.match((await person.run('doctor')).stdout, /warning +extension .*build "b+"; this Tabclaw is 0\.0\.0/);
  assert.match(readFileSync(join(person.extension, 'build.json'), 'utf8'), /b{16}/);
});
