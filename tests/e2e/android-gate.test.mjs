// The gate on a device: apps, the shell, files, payments and secrets.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { afterEach } from 'node:test';
import { ANY_APP, PhoneAgent, toCheckout, usePhone } from './support/android.mjs';
import { BIN, indexIn, textOf, until } from './support/harness.mjs';
import { askedAgent, chose, writeHomeFile } from './support/public.mjs';

const agent = usePhone(['--tools', 'android', '--allow', '*', '--allow', 'app:com.example.shop']);
const asked = async (flags) => Object.setPrototypeOf(await askedAgent(agent.home, agent.site, flags), PhoneAgent.prototype);
afterEach(() => writeHomeFile(agent.home, 'policy.toml', ''));

test('an app is asked about before it is opened or read', async () => {
  assert.match(await agent.refusal('android_open', { app: 'bank' }), /nobody to ask here.*`tabclaw allow app:com.example.bank`/);
  assert.match(await agent.refusal('android_open', { url: 'https://203.0.113.9/' }), /use app:com.android.chrome/);
  assert.match(await agent.refusal('android_open', { url: 'http://10.0.0.1/' }), /local or private address/);
  assert.match(await agent.refusal('android_open', { url: 'intent://a#Intent;end' }), /closed to agents/);
  assert.deepEqual(agent.phone.events, []);
  await agent.launch('shop');
  assert.match(await agent.call('android_key', { key: 'home' }), /now in app com.android.launcher3, which is not allowed, so it was not read/);
  assert.match(await agent.call('android_notifications'), /^com.example.shop "Order shipped".*\n~ 1 from "com.example.bank"/);

  const person = await asked([]);
  person.answers.push(chose('deny'), chose('always'));
  assert.match(await person.refusal('android_open', { app: 'bank' }), /has denied/);
  assert.match(await person.launch('notes'), /Groceries/);
  assert.match(person.asked[1], /wants to use app:com.example.notes\./);
  assert.match(await agent.home.must('sites'), /app:com.example.notes +allowed/);
  assert.match(await agent.read(), /Groceries/);
  await agent.home.must('revoke', 'app:com.example.notes');
  assert.match(await agent.refusal('android_read_screen'), /approval is needed/);
});

test('no tool reads or touches a denied app', async () => {
  const free = new PhoneAgent(await agent.home.connect(ANY_APP));
  agent.phone.options.clipboard = true;
  const index = indexIn(await free.launch('bank'), 'Amount');
  await agent.home.must('deny', 'app:com.example.bank');
  agent.phone.events.length = 0;
  const known = { index, key: 'enter', app: 'com.example.bank', goal: 'tap Transfer', timeoutMs: 100, command: 'input tap 1 1', path: '/a' };
  const tools = (await free.client.listTools()).tools.filter(({ name }) => name.startsWith('android_'));
  for (const { name, inputSchema } of [...tools, { name: 'android_survey', inputSchema: { properties: {} } }]) {
    const { properties, required = [] } = inputSchema;
    const names = Object.keys(properties).filter((it) => it in known || required.includes(it));
    const result = await free.result(name, Object.fromEntries(names.map((it) => [it, known[it] ?? properties[it].enum?.[0] ?? 'a'])));
    assert.doesNotMatch(textOf(result), /Balance|Example Bank/, name);
    assert.ok(['android_devices', 'android_apps'].includes(name) || result.isError, name);
    assert.equal(result.content.length, 1, name);
  }
  assert.deepEqual(agent.phone.events, []);
  assert.match(await free.call('android_key', { key: 'home' }), /launcher3/);
});

test('no way of pressing pays unasked, and the person sees the app and the amount', async () => {
  const { phone } = agent;
  const index = indexIn(await toCheckout(agent), 'Pay $12.00');
  const survey = JSON.parse(await agent.home.must('call', 'android_survey', '--json', '--allow', 'app:*'));
  const [left, top, width, height] = survey.elements.find(({ name }) => name === 'Pay $12.00').rect;
  const [x, y] = [left + width / 2, top + height / 2].map(Math.round);
  const presses = [{ index }, { index, long: true }, { text: 'Pay' }, { point: [x, y] }].map((it) => ['android_tap', it]);
  presses.push(['android_swipe', { path: [x, y, x, y + 2] }], ['android_swipe', { index, direction: 'right' }]);
  presses.push(['android_scroll', { index, direction: 'left' }]);
  for (const [name, args] of presses) assert.match(await agent.refusal(name, args), /approval is needed to press "Pay \$12.00"/);
  phone.failDumps('idle', 1);
  assert.match(await agent.refusal('android_tap', { point: [x, y] }), /approval is needed/);

  const person = await asked(ANY_APP);
  const raise = () => (phone.state.shop.cart.push('Travel mug'), chose('once'));
  person.answers.push(raise, chose('once'), chose('deny'), chose('once'));
  assert.match(await person.refusal('android_tap', { text: 'Pay' }), /changed while the press waited/);
  assert.match(person.asked[0], /press "Pay \$12.00" on app:com.example.shop, which looks set to make a payment of "\$12.00"/);
  await person.tap('Pay');
  assert.match(await person.refusal('android_tap', { text: 'Confirm' }), /has denied/);
  assert.deepEqual(phone.state.shop.payments, []);
  await person.tap('Confirm');
  assert.deepEqual(phone.state.shop.payments, ['$30.00']);
  assert.match(await agent.home.must('audit'), /done +android_tap android-app:\/\/com.example.shop button "Confirm"/);
});

test('the shell and files each need their own grant', async () => {
  const { home, phone } = agent;
  const push = { action: 'push', source: 'a.bin', path: '/sdcard/' };
  const bytes = Buffer.from(Array.from({ length: 150_000 }, (_, at) => at % 251));
  writeFileSync(join(home.scratch, 'a.bin'), bytes);
  assert.match(await agent.refusal('android_shell', { command: 'echo hi' }), /tabclaw allow --device-shell/);
  await home.must('allow', '--device-shell');
  assert.equal(await agent.call('android_shell', { command: "echo 'a  b' | tr a c # }" }), 'status 0\n"c  b"');
  assert.match(await agent.refusal('android_shell', { command: 'echo no >&2; exit 3' }), /status 3.*\n"no"/);
  assert.match(await agent.refusal('android_shell', { command: 'x'.repeat(5000) }), /at most 4000 bytes/);
  assert.match(await agent.refusal('android_shell', { command: 'head -c 3000000 /dev/zero' }), /cut off after 1 MiB/);
  phone.hangOn(/echo late/);
  assert.match(await agent.refusal('android_shell', { command: 'echo late', timeoutMs: 200 }), /^Outcome unknown: .* did not answer/);
  assert.match(await agent.refusal('android_file', push), /tabclaw allow --device-files/);
  await home.must('allow', '--device-files');
  await agent.call('android_file', push);
  assert.deepEqual(readFileSync(phone.pathOf('/sdcard/a.bin')), bytes);
  const pulled = await agent.call('android_file', { action: 'pull', path: '/sdcard/a.bin' });
  assert.deepEqual(readFileSync(pulled.match(/saved (.*)/)[1]), bytes);
  assert.match(await agent.refusal('android_file', { action: 'pull', path: '/sdcard/none' }), /The device refuses/);
  assert.match(await agent.refusal('android_file', { ...push, source: 'home/token' }), /closed|folder/);
  assert.match(await home.must('sites'), /device's shell.\n.*device's files/);
});

test('a secret is typed only into its app, and never shown, even in part', async () => {
  const { home, phone } = agent;
  const set = (name, app, input) => execFileSync(BIN, ['secret', 'set', name, '--site', app], { env: home.env, input });
  set('shop', 'app:com.example.shop', 'pa55 $word');
  set('long', 'app:com.example.notes', 'zebra-'.repeat(5));
  const free = new PhoneAgent(await home.connect(ANY_APP));
  await free.launch('shop');
  await free.tap('Sign in');
  assert.doesNotMatch(await free.type('Email', '{{secret:shop}}'), /pa55/);
  assert.equal(phone.state.shop.email, 'pa55 $word');
  const index = indexIn(await free.launch('notes'), 'Title');
  assert.match(await free.refusal('android_type', { index, text: '{{secret:shop}}' }), /is for app:com.example.shop/);
  assert.doesNotMatch(await free.refusal('android_type', { index, text: '{{secret:long}}' }), /zebra/);
  assert.doesNotMatch(await free.read(), /zebra/);
});

test('pausing stops a call that is waiting', async () => {
  await agent.launch('shop');
  const before = agent.phone.commands.length;
  const waiting = agent.refusal('android_wait', { text: 'Never', timeoutMs: 50_000 });
  await until('the wait to begin', () => agent.phone.commands.length > before);
  await agent.home.must('pause');
  assert.match(await waiting, /has paused Tabclaw/);
});
