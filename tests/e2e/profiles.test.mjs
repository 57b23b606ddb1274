// Several personal profiles at once, and managed profiles that keep their logins.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { Agent, ALLOW_FIXTURES, HEADLESS, isRunning, until } from './support/harness.mjs';
import { personFor } from './support/person.mjs';

const signIn = (who) => `<script>document.cookie = 'who=${who}; max-age=9999'; report('in')</script>`;
const WHO = '<script>report("cookie " + document.cookie)</script>';

test('personal profiles are named, chosen by name, and never mistaken for one another', async (t) => {
  const person = await personFor(t);
  const { home, site } = person;
  const quit = {};
  const named = [];
  for (const name of ['private', 'work']) {
    await person.must('install', '--user-data-dir', name);
    quit[name] = person.startBrowser(name, { url: site.add(signIn(name)) });
    const given = (await person.connected(named.length + 1)).find((found) => !named.includes(found));
    assert.match(given, /^chrom\w+-\w{4}$/);
    await person.must('profiles', 'rename', given, name);
    named.push(name);
    await site.expect('in');
  }
  assert.match((await person.run('profiles', 'rename', 'work', 'private')).output, /Another profile is named "private"/);
  assert.match((await person.run('profiles', 'rename', 'play', 'x')).output, /"play" is not connected.*"private", "work"/);
  assert.equal((await person.run('profiles', 'rename', 'work', 'a/b')).code, 2);

  const agentFor = async (...flags) => new Agent(await home.connect([...ALLOW_FIXTURES, ...flags]), site);
  const [undecided, atWork, atHome] = [await agentFor(), await agentFor('--profile', 'Work'), await agentFor('--profile', 'private')];
  assert.match(await undecided.refusal('get_windows_and_tabs'), /Several profiles are connected: "private", "work".*--profile/);
  await atWork.open(WHO);
  await site.expect('cookie who=work');
  await atHome.open(WHO);
  await site.expect('cookie who=private');

  await quit.work();
  assert.match(await atWork.refusal('chrome_navigate', { url: site.add(WHO) }), /"work" is not connected/);
  assert.match(await person.must('profiles'), /private +personal +connected\nwork +personal +not connected/);
  await undecided.open(WHO);
  await site.expect('cookie who=private');

  // The name outlasts the browser and the hub, and a session stays in the profile where it began.
  await person.must('stop');
  cpSync(join(home.scratch, 'work'), join(home.scratch, 'copy'), { recursive: true, filter: (path) => !path.includes('Singleton') });
  person.startBrowser('work');
  assert.deepEqual(await person.connected(2), named);
  await atWork.open(WHO);
  await site.expect('cookie who=work');
  await undecided.open(WHO);
  await site.expect('cookie who=private');

  person.startBrowser('copy');
  await person.connected(3);
  assert.match(await atWork.refusal('get_windows_and_tabs'), /Several profiles are named "work"/);
});

test('managed profiles have a process and a cookie jar each, and keep a login however they end', async (t) => {
  const person = await personFor(t);
  const { home, site } = person;
  const agentFor = async (name) => new Agent(await home.connect([...HEADLESS, '--profile', name]), site);
  const other = await agentFor('other');
  let agent = await agentFor('shop');
  await agent.open(signIn('first'));
  await site.expect('in');
  await other.open(WHO);
  await site.expect('cookie ');
  assert.equal(new Set((await home.status()).browsers.map(({ pid }) => pid)).size, 2);
  await other.client.close();

  const endings = {
    client: () => agent.client.close(),
    stop: () => person.must('stop'),
    async kill() {
      const { pid } = await home.status();
      process.kill(pid, 'SIGKILL');
      await until('the hub to end', () => !isRunning(pid));
    },
  };
  for (const [how, end] of Object.entries(endings)) {
    await agent.open(signIn(how));
    await site.expect('in');
    await end();
    agent = await agentFor('shop');
    await agent.open(WHO);
    await site.expect(`cookie who=${how}`);
  }
  assert.match(await person.must('profiles'), /other +managed +not connected\nshop +managed +connected/);
});
