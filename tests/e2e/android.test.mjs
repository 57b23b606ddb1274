// The android_ tools, on the simulated device behind a real adb server.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { ANY_APP, PhoneAgent, toCheckout, usePhone } from './support/android.mjs';
import { homeFor, indexIn, textOf } from './support/harness.mjs';
import { startAdb, startPhone } from './support/phone.mjs';

const agent = usePhone();
const taps = () => agent.phone.events.filter((event) => event.startsWith('tap'));

test('the list starts with the devices and the screen, and a read is lines in order', async () => {
  const { tools } = await agent.client.listTools();
  assert.deepEqual([tools[0].name, tools[1].name], ['android_devices', 'android_read_screen']);
  assert.match(await agent.call('android_devices'), /^127\.0\.0\.1:\d+ "Simulated Phone" ready$/);
  const opened = await agent.launch('Settings');
  assert.match(opened, /heading "Settings"\n.*\n\[\d+\] switch "Wi-Fi" checked\n/);
  assert.match(opened, /row "Display \| Dark theme, screen timeout"/);
  assert.match(await agent.read({ query: 'blue' }), /^app com.android.settings "Settings"\n\[\d+\] switch "Bluetooth"$/);
  const cursor = Number((await agent.read({ maxElements: 3 })).match(/more lines below; cursor=(\d+)$/)[1]);
  assert.match(await agent.read({ cursor }), /^.*\n\[\d+\] switch "Bluetooth"/);
  assert.match(await agent.call('android_apps', { query: 'buy it in the shop' }), /front: com.android.settings\n1 app\n.*shop$/);
  assert.deepEqual(readdirSync(agent.phone.pathOf('/data/local/tmp')), []);
});

test('a tap says what changed, or that nothing did', async () => {
  await agent.launch('settings');
  assert.match(await agent.tap('Bluetooth'), /^tapped \[\d+\] switch "Bluetooth"\n~ \[\d+\] switch "Bluetooth" checked$/);
  assert.match(await agent.tap('Settings'), /no change/);
  assert.match(await agent.type('Bluetooth', true), /is on already/);
  assert.match(await agent.tap('About phone'), /now in app com.android.settings "About phone"/);
  await agent.call('android_key', { key: 'back' });
  assert.match(await agent.call('android_scroll'), /^nothing moved/);
  assert.match(await agent.call('android_scroll', { direction: 'up', until: 'Airplane mode' }), /^found \[\d+\] switch/);
  await agent.call('android_open', { settings: 'display' });
  assert.match(await agent.type('Screen timeout', '5 minutes'), /^chose "5 minutes"/);
  assert.match(await agent.refusal('android_type', { index: await agent.index('Screen timeout'), text: 'Never ever' }), /Choose from "15/);
  assert.deepEqual([agent.phone.state.settings.timeout, agent.phone.state.settings.bluetooth], ['5 minutes', true]);
  await agent.launch('notes');
  assert.match(await agent.tap('Ideas', { long: true }), /"Delete note\?" dialog/);
  assert.match(await agent.call('android_key', { key: 'home' }), /now in app com.android.launcher3/);
});

test('an index follows its row, and a stale, doubled or disabled target is not pressed', async () => {
  const { cart } = agent.phone.state.shop;
  cart.push('Blue mug', 'Red mug', 'Travel mug');
  await agent.launch('shop');
  const [blue, red] = [...(await agent.tap('Cart')).matchAll(/\[(\d+)\] button "Remove"/g)].map((found) => Number(found[1]));
  assert.match(await agent.refusal('android_tap', { text: 'Remove' }), /^3 things fit.*by "Red mug"/);
  cart.shift();
  assert.match(await agent.refusal('android_tap', { index: blue }), /no longer on the screen, so nothing was done. \[\d+\] button "Remove" is in/);
  await agent.call('android_tap', { index: red });
  assert.deepEqual(agent.phone.state.shop.cart, ['Travel mug']);
  await agent.tap('Checkout');
  assert.match(await agent.refusal('android_tap', { text: 'Apply coupon' }), /is disabled/);
  assert.match(await agent.refusal('android_tap', { index: 99999 }), /no line that this session/);
  assert.match(await agent.refusal('android_tap', { point: [8282017] }), /one target/);
  assert.deepEqual(taps(), ['tap Cart', 'tap Remove', 'tap Checkout']);
});

/** Seeded text, with much that a shell or `input` would take for something else. */
function* texts(count, letters) {
  let seed = 7;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const traps = [...'\'"`\\$;&|<>()*?#~!% ', '%s', '$(touch hit)', '; touch hit', '`touch hit`', '${PATH}', '-n', '\\n', '&amp;'];
  const piece = () => (below(2) ? traps[below(traps.length)] : letters[below(letters.length)]);
  for (let turn = 0; turn < count; turn++) yield Array.from({ length: turn ? 1 + below(20) : 400 }, piece).join('');
}
const ASCII = Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at));
const ANY = [...ASCII, ...'\n\n\té中文🌱שלום\u0301\u200d\u2028\u00a0'.repeat(4)];

for (const [route, letters, options] of [['keys', ASCII, {}], ['the clipboard', ANY, { clipboard: true }], ['ADBKeyBoard', ANY, { adbKeyboard: true }]]) {
  test(`any text arrives exactly, by ${route}`, async () => {
    const { phone, adb } = agent;
    Object.assign(phone.options, options);
    if (options.adbKeyboard) await adb.run('shell', 'ime enable com.android.adbkeyboard/.AdbIME');
    phone.state.system.clipboard = "the person's";
    const { ime } = phone.state.system;
    const index = indexIn(await agent.launch('notes'), 'Body');
    for (const text of texts(20, letters)) {
      assert.match(await agent.call('android_type', { index, text }), /^filled \[\d+\] textbox "Body"\n/);
      assert.equal(phone.state.notes.body, text);
    }
    assert.deepEqual([phone.state.system.clipboard, phone.state.system.ime], ["the person's", ime]);
    assert.ok(!existsSync(join(phone.folder, 'hit')));
  });
}

test('text that cannot arrive is refused with the remedy, and text that does not stick is a failure', async () => {
  agent.phone.state.notes.body = 'one\ntwo';
  const opened = await agent.launch('notes');
  const [title, body] = ['Title', 'Body'].map((name) => indexIn(opened, name));
  assert.match(await agent.refusal('android_type', { index: body, text: 'café' }), /no key for "é", so nothing was typed.*ADBKeyBoard/);
  assert.match(await agent.refusal('android_type', { index: body, text: 'a\0' }), /NUL/);
  assert.match(await agent.refusal('android_type', { text: 'a' }), /No field has the focus/);
  await agent.call('android_type', { index: body, text: ' three', clear: false });
  assert.equal(agent.phone.state.notes.body, 'one\ntwo three');
  await agent.call('android_type', { text: '' });
  assert.equal(agent.phone.state.notes.body, '');
  assert.match(await agent.refusal('android_type', { index: title, text: 'x'.repeat(25) }), /did not keep the text/);
});

test('where a hint is given as text, fields are still filled, cleared and masked', async () => {
  agent.phone.options.hintAttribute = false;
  await agent.launch('shop');
  await agent.tap('Sign in');
  assert.match(await agent.type('Password', 'hunter2'), /^filled[^]*value="••••"/);
  await agent.tap('Email');
  await agent.call('android_type', { text: 'ada@', clear: false });
  await agent.call('android_type', { text: 'example.com', clear: false });
  assert.doesNotMatch(await agent.read(), /hunter2/);
  assert.deepEqual([agent.phone.state.shop.email, agent.phone.state.shop.password], ['ada@example.com', 'hunter2']);
  await agent.call('android_type', { text: '' });
  assert.equal(agent.phone.state.shop.email, '');
  for (const text of ['reset my password', 'mug']) await agent.call('android_type', { text });
  assert.equal(agent.phone.state.shop.email, 'mug');
});

test('links, extras and mail reach their apps as they were given', async () => {
  const note = "a b'; touch hit; '$HOME";
  await agent.call('android_open', { url: 'shop://item/2?a=1&b=;touch%20hit', extras: { note, count: 2 } });
  assert.ok(agent.phone.events.at(-1).includes('shop://item/2?a=1&b=;touch%20hit') && agent.phone.events.at(-1).includes(note));
  await agent.call('android_compose_email', { to: 'ada+x@example.com', subject: 'Tea & cake?', text: 'é\n100%' });
  const { to, subject, body, sent } = agent.phone.state.mail;
  assert.deepEqual([to, subject, body, sent], ['ada+x@example.com', 'Tea & cake?', 'é\n100%', []]);
  assert.match(await agent.refusal('android_open', { url: 'nothing://here' }), /No installed app opens/);
  assert.match(await agent.refusal('android_open', { app: 'com.a; touch hit' }), /No installed app is/);
  assert.ok(!existsSync(join(agent.phone.folder, 'hit')));
});

test("droidclaw's skills: gathering, copying, pasting, sending, waiting and notifications", async () => {
  await agent.launch('settings');
  assert.match(await agent.read({ scrolls: 9 }), /28 texts[^]*"Wi-Fi"[^]*"About phone.*"$/);
  assert.match(await agent.refusal('android_send_message'), /Nothing fits a Send button/);
  assert.match(await agent.read({ copy: true, query: 'about' }), /session's own clipboard/);
  await agent.launch('chat');
  assert.match(await agent.refusal('android_send_message'), /nothing came of it|is disabled/);
  await agent.call('android_clipboard', { action: 'paste', index: await agent.index('Message') });
  await agent.call('android_send_message');
  assert.deepEqual(agent.phone.state.chat.sent, ['About phone | Model, build number']);
  assert.match(await agent.call('android_wait'), /^new text is there\n\+ \[\d+\] text "Got it/);
  assert.match(await agent.refusal('android_wait', { text: 'Goodbye', timeoutMs: 0 }), /"Goodbye" did not appear/);
  assert.match(await agent.call('android_notifications'), /com.example.bank "Example Bank": "Your verification code is ••••\./);
  agent.phone.options.clipboard = true;
  await agent.call('android_clipboard', { action: 'set', text: "it's; 中" });
  assert.equal(agent.phone.state.system.clipboard, "it's; 中");
  assert.equal(await agent.call('android_clipboard', { action: 'get' }), '"it\'s; 中"');
});

test('an empty tree gives a picture, whose points can be tapped', async () => {
  agent.phone.options.multiDisplay = true;
  agent.phone.open('com.example.game');
  const result = await agent.result('android_read_screen');
  assert.match(textOf(result), /gives no lines[^]*540x1200/);
  assert.equal(result.content[1].mimeType, 'image/jpeg');
  assert.match(await agent.call('android_tap', { point: [270, 600], space: 'screenshot' }), /^tapped .*\n.*only android_screenshot shows/);
  assert.deepEqual(agent.phone.state.game.taps, [[541, 1201]]);
  assert.match(await agent.call('android_screenshot', { filename: '../game.png' }), /^saved .*files\/.*game.png$/);
});

test('a failed dump is never taken for the screen', async () => {
  const index = indexIn(await agent.launch('settings'), 'Bluetooth');
  await agent.adb.run('shell', 'uiautomator dump');
  const causes = { idle: /never comes to rest/, 'null-root': /no window/, killed: /Killed/, 'already-registered': /./, silent: /without a word/, broken: /XML is broken/ };
  for (const [kind, cause] of Object.entries(causes)) {
    agent.phone.failDumps(kind, kind === 'idle' ? 2 : 6);
    for (const said of [await agent.refusal('android_read_screen'), await agent.refusal('android_tap', { index })]) {
      assert.match(said, /^The screen cannot be read: .* android_screenshot/);
      assert.match(said, cause);
    }
  }
  assert.deepEqual(taps(), []);
  agent.phone.failDumps('idle', 2);
  assert.match(await agent.call('android_tap', { point: [5, 5] }), /delivered, and its effect is unknown/);
  agent.phone.failDumps('null-root', 2);
  assert.match(await agent.read(), /Bluetooth/);
});

test('a tap whose answer is lost is not sent again', async () => {
  const { phone } = agent;
  const index = indexIn(await agent.launch('settings'), 'Bluetooth');
  phone.pullCableOn(/input tap/, { after: true });
  assert.match(await agent.refusal('android_tap', { index }), /^Outcome unknown: The link to .* broke.*Check the cable/);
  assert.match(await agent.refusal('android_read_screen'), /is not attached|is offline/);
  await phone.plugIn();
  assert.match(await agent.read(), /"Bluetooth" checked/);
  assert.deepEqual(taps(), ['tap Bluetooth']);
  phone.pullCableOn(/uiautomator/);
  assert.match(await agent.refusal('android_tap', { index }), /^The link to .* broke/);
  await phone.plugIn();
  await phone.goOffline();
  assert.match(await agent.refusal('android_read_screen'), /is offline. Plug it in again/);
});

test('no adb, no device, an unauthorised one and several each say what to do', async (t) => {
  const adb = await startAdb({ started: false });
  const [lacking, home] = [homeFor(t, { ...adb.env, ADB_PATH: '/nowhere/adb' }), homeFor(t, adb.env)];
  const read = async (where, ...flags) => (await where.run('call', 'android_read_screen', '--allow', 'app:*', ...flags)).output;
  assert.match(await read(lacking), /adb cannot be started \(\/nowhere\/adb.*ADB_PATH/);
  assert.match(await read(home), /No Android device is attached. Plug one in/);
  const first = await startPhone(adb, { unauthorised: true });
  const second = await startPhone(adb, { connect: false, old: true });
  t.after(() => Promise.all([first.stop(), second.stop()]).then(adb.stop));
  assert.match(await read(home), /has not authorised this computer. Unlock it/);
  await first.authorise();
  assert.match((await home.run('call', 'android_read_screen', JSON.stringify({ device: second.serial }))).output, /is not attached/);
  second.open('com.example.chat');
  assert.match(await read(home, '--device', second.serial), /^app com.example.chat/);
  const other = new PhoneAgent(await home.connect(ANY_APP));
  assert.match(await other.refusal('android_read_screen'), /Several devices are attached: .*--device SERIAL/);
  assert.match(await other.read({ device: first.serial }), /^app com.android.launcher3/);
  assert.match(await other.read(), /^app com.android.launcher3/);

  // The second is Android 4, with a terminal for a shell and no `cmd`.
  const old = new PhoneAgent(await home.connect([...ANY_APP, '--device', second.serial]));
  assert.match(await old.refusal('android_read_screen', { device: first.serial }), /The person has chosen/);
  await old.launch('notes');
  await old.type('Body', `it's 100%s ${"'".repeat(1200)}`);
  assert.equal(second.state.notes.body.length, 1211);
  assert.match(await old.call('android_screenshot'), /com.example.notes, 540x1200/);
});

test('a goal is done in an app, and stops before a payment', async () => {
  const { state } = agent.phone;
  const pursue = (goal, more) => agent.call('android_act_toward_goal', { goal, ...more });
  await agent.launch('settings');
  assert.match(await pursue('turn off wi-fi, then turn on dark theme'), /^status: done/);
  assert.deepEqual([state.settings.wifi, state.settings.darkTheme], [false, true]);
  await agent.launch('shop');
  assert.match(await pursue('search for mug and add the Travel mug'), /^status: done/);
  assert.deepEqual(state.shop.cart, ['Travel mug']);
  await toCheckout(agent);
  assert.match(await pursue('tap Pay', { allow: ['pay'] }), /^status: paused\nreason: A person's approval is needed/);
  assert.deepEqual(state.shop.payments, []);
});
