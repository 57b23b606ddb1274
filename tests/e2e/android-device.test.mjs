// The simulated Android device, proved with the real `adb` alone.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { after, before, beforeEach } from 'node:test';
import { startAdb, startPhone } from './support/phone.mjs';

let adb;
let phone;
before(async () => {
  adb = await startAdb();
  phone = await startPhone(adb, { adbKeyboard: true });
});
beforeEach(() => phone.reset());
after(async () => {
  await phone.stop();
  adb.stop();
});

const run = (...args) => adb.run('-s', phone.serial, ...args);
const shell = (line) => run('shell', line);
const dump = async () => (await run('exec-out', 'uiautomator dump /dev/tty')).stdout;

async function centreOf(label) {
  const xml = await dump();
  const at = xml.indexOf(`="${label}"`);
  assert.ok(at > 0, `${label} is not in ${xml}`);
  const [left, top, right, bottom] = /\[(\d+),(\d+)\]\[(\d+),(\d+)\]/.exec(xml.slice(at)).slice(1).map(Number);
  return `${(left + right) / 2} ${(top + bottom) / 2}`;
}

async function tap(...labels) {
  for (const label of labels) await shell(`input tap ${await centreOf(label)}`);
}

test('shell keeps outputs and status apart, and exec-out carries bytes', async () => {
  const { code, stdout, stderr } = await shell('wm size; cat /sdcard/none');
  assert.deepEqual(
    [code, stdout, stderr],
    [1, 'Physical size: 1080x2400\n', 'cat: /sdcard/none: No such file or directory\n'],
  );
  const { bytes } = await run('exec-out', 'screencap -p');
  assert.deepEqual(
    [bytes.toString('latin1', 1, 4), bytes.readUInt32BE(16), bytes.readUInt32BE(20)],
    ['PNG', 1080, 2400],
  );
});

test('a file goes there and back, and only to where the shell user may write', async () => {
  const [sent, back, bytes] = [join(adb.home, 'sent'), join(adb.home, 'back'), randomBytes(3_000_000)];
  writeFileSync(sent, bytes);
  await run('push', sent, '/sdcard/new/file');
  await run('pull', '/sdcard/new/file', back);
  assert.ok(readFileSync(back).equals(bytes));
  assert.match((await run('push', sent, '/system/file')).stdout, /Read-only file system/);
});

test('an unquoted semicolon injects a command, and a quoted one is typed', async () => {
  phone.open('com.example.notes');
  await tap('Body');
  await shell(`input text 'a;%stouch "quoted"\n'; input text b; touch injected`);
  assert.equal(phone.state.notes.body, 'a; touch "quoted"\nb');
  assert.ok(existsSync(join(phone.folder, 'injected')));
  assert.match(await dump(), /text='a; touch "quoted"&#10;b'/);
});

test('a failed dump exits with 0 and leaves the old file', async () => {
  await shell('uiautomator dump');
  phone.open('com.android.settings');
  phone.failDumps('idle', 1);
  const { code, stdout, stderr } = await shell('uiautomator dump && cat /sdcard/window_dump.xml');
  assert.deepEqual([code, stderr], [0, 'ERROR: could not get idle state.\n']);
  assert.match(stdout, /com\.android\.launcher3/);
  assert.match(await dump(), /Wi-Fi/);
});

test('fields have a cursor and a limit, and other scripts need the helper keyboard', async () => {
  phone.open('com.example.notes');
  phone.state.notes.title = 'abcdefghijklmnopqrs';
  await tap('Title');
  await shell('input text XY');
  assert.equal(phone.state.notes.title, 'abcdefghijklmnopqXrs');
  assert.equal((await shell('input keycombination 113 29; input keyevent DEL; input text 茶')).code, 255);
  const [send, ime] = ['am broadcast -a ADB_INPUT_B64 --es msg 6Iy2', 'com.android.adbkeyboard/.AdbIME'];
  await shell(`${send}; ime enable ${ime}; ime set ${ime}; ${send}`);
  assert.equal(phone.state.notes.title, '茶');
});

test('taps, swipes and intents change the apps', async () => {
  await tap('Shop', 'Search products');
  await shell("input text 'mug\n'");
  await tap('Add', 'Cart', 'Checkout', 'Pay $12.00', 'Confirm');
  assert.deepEqual(phone.state.shop.payments, ['$12.00']);

  await shell('am start -a android.settings.SETTINGS');
  await tap('Wi-Fi');
  assert.deepEqual([phone.state.settings.wifi, phone.events.at(-1)], [false, 'tap Wi-Fi']);
  assert.doesNotMatch(await dump(), /About phone/);
  await shell('input swipe 540 2000 540 400 200');
  assert.match(await dump(), /About phone/);
  assert.match((await shell('am start -d nothing://here')).stderr, /unable to resolve Intent/);
});

test('a pulled cable loses the answer, before or after the effect', async () => {
  for (const after of [false, true]) {
    phone.pullCableOn(/monkey/, { after });
    assert.equal((await shell('monkey -p com.example.chat 1')).stdout, '');
    assert.equal(phone.app, after ? 'com.example.chat' : 'com.android.launcher3');
    assert.match((await shell('true')).stderr, /not found/);
    await phone.plugIn();
  }
  await phone.goOffline();
  assert.match((await shell('true')).stderr, /offline/);
  await phone.plugIn();
  assert.equal((await shell('echo back')).stdout, 'back\n');
});

test('an old device asks for trust, and has only a terminal without a status', async (t) => {
  const old = await startPhone(adb, { old: true, unauthorised: true });
  t.after(() => old.stop());
  assert.match((await adb.run('-s', old.serial, 'shell', 'true')).stderr, /unauthorized/);
  await old.authorise();
  const { code, stdout } = await adb.run('-s', old.serial, 'shell', 'getprop ro.build.version.sdk; cmd package');
  assert.equal(code, 0);
  assert.match(stdout, /^19\r\n.*cmd: not found\r\n$/);
  assert.match((await adb.run('-s', old.serial, 'exec-out', 'true')).stderr, /closed/);
});

test("the WebView's socket is listed and leads to DevTools", async () => {
  await phone.showWeb('data:text/html,<title>Returns</title>');
  const name = `webview_devtools_remote_${(await shell('pidof com.example.shop')).stdout.trim()}`;
  assert.ok((await shell('cat /proc/net/unix')).stdout.includes(`@${name}\n`));
  const port = (await run('forward', 'tcp:0', `localabstract:${name}`)).stdout.trim();
  const targets = await (await fetch(`http://127.0.0.1:${port}/json/list`)).json();
  assert.deepEqual(
    targets.filter(({ type }) => type === 'page').map(({ title }) => title),
    ['Returns'],
  );
});
