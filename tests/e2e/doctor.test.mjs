// `tabclaw doctor` and `chrome_doctor`, on a chain that works and on each link broken.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { Agent } from './support/harness.mjs';
import { personFor } from './support/person.mjs';

/** Gives the checks, and those that did not pass as lines of "status name: detail | remedy". */
async function examine(person, ...flags) {
  const { code, stdout } = await person.run('doctor', '--json', ...flags);
  const { healthy, checks } = JSON.parse(stdout);
  assert.equal(code, healthy ? 0 : 1);
  const bad = checks.filter(({ status }) => status !== 'ok');
  return { healthy, checks, trouble: bad.map((it) => `${it.status} ${it.name}: ${it.detail} | ${it.remedy}`).join('\n') };
}

test("every link to the person's browser passes, and each break is named and mended by its remedy", async (t) => {
  const person = await personFor(t);
  const { scratch } = person.home;
  await person.must('install', '--user-data-dir', 'chrome', '--client', 'cursor');
  person.startBrowser('chrome');
  await person.connected(1);
  const tabs = await person.must('call', 'get_windows_and_tabs');

  const { checks, trouble } = await examine(person);
  assert.equal(trouble, '');
  assert.equal(checks.map(({ name }) => name).join(' '), 'home settings hub http client extension host browser page');
  assert.equal(await person.must('call', 'get_windows_and_tabs'), tabs);

  const manifest = join(scratch, 'chrome/NativeMessagingHosts/dev.tabclaw.host.json');
  const replace = (path, from, to) => writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  writeFileSync(join(scratch, 'quits'), '#!/bin/sh\n', { mode: 0o755 });
  const breaks = [
    [() => rmSync(manifest), /^failed host: .*is missing/],
    [() => replace(manifest, /extension:\/\/\w+/, 'extension://another'), /^failed host: .*does not admit/],
    [() => replace(manifest, /"path": ".*"/, `"path": "${scratch}/moved"`), /^failed host: .*moved fails: No such file/],
    [() => replace(manifest, /"path": ".*"/, `"path": "${scratch}/quits"`), /^failed host: .*quits fails/],
    [() => replace(join(person.extension, 'worker.js'), 'export', 'EXPORT'), /^failed extension: .*missing or changed/],
    [() => replace(join(scratch, '.cursor/mcp.json'), /"command": ".*"/, `"command": "${scratch}/moved"`), /^failed client: cursor/],
  ];
  for (const [damage, expected] of breaks) {
    damage();
    const found = await examine(person);
    assert.match(found.trouble, expected);
    assert.match(found.trouble, /^[^\n]*\| Run `tabclaw install[^\n]*$/);
    await person.must('install', '--user-data-dir', 'chrome');
  }
  assert.equal((await examine(person)).trouble, '');
});

test("the tool tries a managed browser, and leaves the caller's tab and the gate as they were", async (t) => {
  const { home, site } = await personFor(t);
  const agent = new Agent(await home.connect(['--browser', 'headless', '--allow', new URL(site.origin).host]), site);
  await agent.open('<h1>My work</h1>');
  assert.equal(await agent.call('chrome_doctor'), 'Passed: home, settings, hub, http, browser, page.\nTabclaw works.');
  assert.match(await agent.call('chrome_doctor', { verbose: true }), /ok +page +Opened, read, clicked and closed/);
  assert.match(await agent.read(), /My work/);
  assert.doesNotMatch(await agent.call('get_windows_and_tabs'), /doctor/);
  assert.match(await agent.refusal('chrome_navigate', { url: site.other }), /--allow/);
});

test('with nothing installed it says what to do, in a Snap, a Flatpak and WSL too', async (t) => {
  const person = await personFor(t, { WSL_DISTRO_NAME: 'Debian' });
  for (const folder of ['snap/chromium/common/chromium', '.var/app/com.google.Chrome/config/google-chrome']) {
    mkdirSync(join(person.home.scratch, folder), { recursive: true });
  }
  const { trouble } = await examine(person);
  assert.match(trouble, /^failed extension: .*tabclaw install.*\nfailed host: .*tabclaw install/);
  assert.match(trouble, /Chromium \(Snap\).*\.deb or \.rpm.*\n.*Chrome \(Flatpak\).*\nwarning wsl: .*tabclaw\.exe/);
  assert.match(trouble, /failed browser: No browser is connected \| .*Load unpacked/);
  assert.match((await person.run('doctor')).stdout, /FAILED +browser[^]*3 checks failed/);
});

test('it names a missing Chrome, a damaged config.toml and a home folder that cannot be made', async (t) => {
  const person = await personFor(t);
  const { env, scratch } = person.home;
  env.TABCLAW_CHROME = join(scratch, 'no-such-browser');
  assert.match((await examine(person, '--browser', 'headless')).trouble, /^failed browser: .*no-such-browser.*TABCLAW_CHROME/);

  writeFileSync(join(env.TABCLAW_HOME, 'config.toml'), '\nport = many');
  for (let round = 0; round < 2; round++) {
    assert.match((await examine(person)).trouble, /^failed settings: .*config\.toml: line 2/);
    await person.must('stop');
  }
  env.TABCLAW_HOME = join(env.TABCLAW_HOME, 'config.toml/home');
  assert.match((await examine(person)).trouble, /^failed home: .*TABCLAW_HOME/);
});
