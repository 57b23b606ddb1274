// `tabclaw demo` and `tabclaw install`.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { BIN, homeFor, startSite, until } from './support/harness.mjs';

test('the demo fills a basket, does not pay, names the next step and leaves no browser', async (t) => {
  const home = homeFor(t);
  const { code, stdout, output } = await home.run('demo');
  assert.equal(code, 0, output);
  assert.match(stdout, /chrome_read_dom[^]*searchbox "Search teas"[^]*approval is needed[^]*status: done[^]*confirms both baskets, and no payment.*"trusted":true/);
  assert.match(stdout, /tabclaw install\n$/);
  await until('its browser to end', async () => !JSON.parse((await home.run('status', '--json')).stdout).browsers.length);
});

test('the demo reads a given page and presses nothing', async (t) => {
  const home = homeFor(t);
  const site = await startSite(home.scratch);
  t.after(site.close);
  const { code, stdout, output } = await home.run('demo', site.add('<h1>My own page</h1><button onclick="report(1)">Buy</button>'));
  assert.equal(code, 0, output);
  assert.match(stdout, /heading "My own page"/);
  assert.ok(existsSync(stdout.match(/saved (.+)/)[1]));
  assert.deepEqual(site.reports, []);
});

test('the demo fails, and says why, without a browser', async (t) => {
  const home = homeFor(t);
  home.env.TABCLAW_CHROME = join(home.scratch, 'no-such-browser');
  const { code, stdout, stderr } = await home.run('demo');
  assert.equal(code, 1);
  assert.match(stderr, /no-such-browser/);
  assert.doesNotMatch(stdout, /confirms/);
});

test('install can be repeated, and registers a browser with a folder of its own', async (t) => {
  const home = homeFor(t);
  const first = await home.run('install', '--user-data-dir', 'my browser');
  assert.equal(first.code, 0, first.output);
  assert.deepEqual(await home.run('install', '--user-data-dir', 'my browser'), first);

  const hosts = join(home.scratch, 'my browser/NativeMessagingHosts');
  assert.deepEqual(readdirSync(hosts).map((name) => JSON.parse(readFileSync(join(hosts, name))).path), [realpathSync(BIN)]);
  assert.ok(existsSync(join(first.stdout.match(/Choose (.+)/)[1], 'manifest.json')));
  assert.ok(!existsSync(join(home.scratch, '.config')));
});

test('install names a folder that it cannot write', async (t) => {
  const home = homeFor(t);
  writeFileSync(join(home.scratch, 'a-file'), '');
  const { code, stderr } = await home.run('install', '--user-data-dir', 'a-file');
  assert.equal(code, 1);
  assert.match(stderr, /a-file/);
});
