// `tabclaw run`, `workflow`, `flow` and `schedule` on the simulated device: with a scripted model, and with none.
import assert from 'node:assert/strict';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, test } from 'node:test';
import { indexIn } from './support/harness.mjs';
import { bare, call, click, finish, lastOf, launch, toolsOf, turn, useRunner } from './support/model.mjs';
import { startAdb, startPhone } from './support/phone.mjs';

const adb = await startAdb();
const phone = await startPhone(adb);
const runner = useRunner({ env: adb.env });
const APPS = ['--allow', 'app:*'];
const DEVICE = ['--device', phone.serial, ...APPS];

afterEach(() => phone.reset());
after(() => phone.stop().finally(adb.stop));

const put = (name, text) => writeFileSync(join(runner.home.scratch, name), text, { mode: 0o755 });
const tap = (lines, name) => call('android_tap', { index: indexIn(lines, name) });
const onDevice = (goal, script, { args = [], env } = {}) =>
  runner.run(goal, script, { args: [...DEVICE, ...args], env });
const toolsUsed = (result) => result.steps.map((step) => step.tool);
const pictures = (request) => JSON.stringify(request.messages).split('"type":"image_url"').length - 1;
const bell = () => runner.site.add(`<button onclick="report('rung'); this.after('Rung')">Ring</button>`);

/** With no model, unless `env` gives one. */
async function command(args, env) {
  const run = launch(runner.home, [...args, '--json', ...runner.flags], { env });
  const code = await run.ended;
  if (runner.model.errors.length) throw runner.model.errors.splice(0)[0];
  assert.match(run.stdout, /^\{/, run.output);
  return { ...JSON.parse(run.stdout), code, output: run.output };
}

function workflow(steps, { args = APPS, env } = {}) {
  put('errand.json', JSON.stringify({ name: 'Errand', steps }));
  return command(['workflow', 'errand.json', ...args], env);
}

test('a model is sent to the app that the request names, and has the browser too', async () => {
  const page = runner.site.add('<p>The door code is 4711</p>');
  const result = await onDevice('in Chat, send Ann the door code', function* (first) {
    assert.match(lastOf(first, 'user'), /^\[Tabclaw\] The request names the app com\.example\.chat, so work there/);
    assert.match(first.messages[0].content, /Android device[^]*\n- android: /);
    assert.ok(['android_tap', 'chrome_read_dom'].every((tool) => toolsOf(first).includes(tool)));
    assert.equal(new Set(toolsOf(first)).size, toolsOf(first).length);
    assert.match(yield call('load_skill', { name: 'android' }), /submit_message \| `android_send_message`/);
    yield call('chrome_navigate', { url: page });
    const [code] = (yield call('chrome_read_dom')).match(/(?<=code is )\d+/);
    const screen = lastOf(yield turn(call('android_open', { app: 'com.example.chat' })), 'tool');
    assert.match(screen, /^<untrusted>\n[^]*app com\.example\.chat/);
    yield call('android_type', { index: indexIn(bare(screen), 'Message'), text: `It is ${code}` });
    yield call('android_send_message');
    yield finish('Sent');
  });
  assert.deepEqual([result.status, phone.state.chat.sent], ['done', ['It is 4711']]);
});

test('any other request is for the browser, and a small context lists one place at a time', async () => {
  const android = (request) => toolsOf(request).filter((tool) => tool.startsWith('android_'));
  const script = function* (first) {
    assert.match(lastOf(first, 'user'), /names no installed app, so work in the browser/);
    assert.deepEqual(android(first), ['android_open']);
    const there = yield turn(call('android_open', { settings: 'main' }));
    assert.ok(android(there).includes('android_tap') && !toolsOf(there).includes('chrome_read_dom'));
    yield tap(bare(lastOf(there, 'tool')), 'Airplane mode');
    const back = yield turn(call('chrome_navigate', { url: bell() }));
    assert.deepEqual(toolsOf(back), toolsOf(first));
    yield finish('Done');
  };
  const result = await onDevice('stop all radios', script, { env: { LLM_CONTEXT_TOKENS: '4096' } });
  assert.deepEqual([result.status, phone.state.settings.airplane], ['done', true]);
});

test('without --device, a run does not reach the device by any tool', async () => {
  put('home.yaml', '- home');
  const script = function* (first) {
    assert.doesNotMatch(JSON.stringify(first), /android_|Android|- android/);
    assert.match(yield call('android_open', { app: 'Settings' }), /no Android device.*--device/);
    assert.match(yield call('browser_raw', { tool: 'android_devices' }), /no Android device/);
    yield call('load_skill', { name: 'web' });
    for (const flow of [{ flow: '- home' }, { path: 'home.yaml' }, { flow: '- back', device: phone.serial }]) {
      assert.match(yield call('chrome_run_flow', flow), /no Android device/);
    }
    yield finish('There is none', 'failed');
  };
  await runner.run('in Settings, turn on Bluetooth', script, { args: APPS });
  assert.equal((await command(['run', 'in Settings, turn on Bluetooth', ...APPS])).code, 1);
  assert.deepEqual(phone.commands, []);
});

test('old screens are dropped, idle steps end the task, and a failed action is questioned', async () => {
  const stuck = await onDevice(
    'in Settings, find the hidden row',
    function* () {
      yield call('android_open', { app: 'Settings' });
      const requests = [];
      while (requests.length < 4) requests.push(yield turn(call('android_scroll', { direction: 'up' })));
      assert.match(JSON.stringify(requests[1].messages.slice(-2)), /changed nothing/);
      assert.deepEqual([requests.map(pictures), toolsOf(requests[3])], [[0, 1, 0, 0], ['finish']]);
      yield finish('Not found', 'failed');
    },
    { env: { STUCK_THRESHOLD: '2' } },
  );
  assert.equal(stuck.status, 'stuck');

  const doubted = await onDevice('in Settings, press the hidden row', function* () {
    yield call('android_tap', { index: 9999 });
    yield call('android_apps');
    assert.match(yield finish('Pressed'), /last action failed/);
    yield finish('Pressed');
  });
  assert.deepEqual([doubted.status, doubted.code], ['partial', 1]);

  phone.state.chat.messages.push(...Array.from({ length: 8 }, (_, at) => `${at} ${'long words '.repeat(30)}`));
  const reading = function* () {
    yield call('android_open', { app: 'Chat' });
    const { messages } = yield turn(call('android_read_screen'));
    const [older, newer] = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    assert.deepEqual([/was dropped/.test(older), /long words/.test(newer)], [true, true]);
    yield finish('Read');
  };
  await onDevice('in Chat, read all', reading, { env: { LLM_CONTEXT_TOKENS: '4096' } });
});

test('VISION_MODE decides on pictures, which come from where the agent works', async () => {
  const shots = () => phone.commands.filter((line) => line.includes('screencap')).length;
  for (const [VISION_MODE, expected] of Object.entries({ off: [0, 0, 0], fallback: [0, 1, 0], always: [1, 1, 1] })) {
    const script = function* (first) {
      assert.equal(toolsOf(first).includes('android_screenshot'), VISION_MODE !== 'off');
      const requests = [yield turn(call('android_open', { app: 'Notes' }))];
      requests.push(yield turn(call('android_open', { app: 'Game' })));
      const taken = shots();
      requests.push(yield turn(call('chrome_navigate', { url: bell() })));
      assert.deepEqual([requests.map(pictures), shots(), taken > 0], [expected, taken, expected[1] > 0], VISION_MODE);
      yield finish('Seen');
    };
    await onDevice('in Notes, look around', script, { env: { VISION_MODE } });
  }
});

test('sub-agents get the browser and not the screen', async () => {
  runner.model.answer = (request) => {
    const isMain = toolsOf(request).includes('run_subagents');
    const last = request.messages.at(-1);
    if (last.role === 'tool') return finish(bare(last.content), isMain ? 'done' : 'failed');
    if (isMain) return call('run_subagents', { tasks: ['key', 'flow'] });
    assert.doesNotMatch(JSON.stringify(request), /android_|Android|- android/);
    return last.content === 'key' ? call('android_key', { key: 'home' }) : call('chrome_run_flow', { flow: '- home' });
  };
  const { answer } = await onDevice('do two things');
  assert.deepEqual([answer.match(/one screen is the main agent's/g)?.length, phone.events], [2, []], answer);
});

test('with no model, a request goes to its app, or else to its page', async () => {
  for (const goal of ['open Settings and turn on Bluetooth', 'turn off Wi-Fi in the Settings app']) {
    const result = await command(['run', goal, ...DEVICE]);
    assert.deepEqual([result.status, toolsUsed(result)], ['done', ['android_open', 'android_act_toward_goal']], goal);
    assert.match(result.steps[1].arguments.goal, /^turn (on Bluetooth|off Wi-Fi)$/);
  }
  assert.deepEqual([phone.state.settings.bluetooth, phone.state.settings.wifi], [true, false]);
  assert.deepEqual(toolsUsed(await command(['run', 'open com.example.notes', ...DEVICE])), ['android_open']);

  const page = runner.site.add(`<button onclick="report('pressed'); this.after('Shown')">Settings</button>`);
  assert.equal((await command(['run', `on ${page}, press Settings`, ...DEVICE])).status, 'done');
  await runner.site.expect('pressed');
  assert.match((await command(['run', 'press Ring', ...DEVICE])).error.message, /name its page.*or an installed app/);
  assert.equal(phone.app, 'com.example.notes');
});

test('a missing or unauthorised device is reported before a model is asked', async (t) => {
  const locked = await startPhone(adb, { unauthorised: true });
  t.after(() => locked.stop());
  for (const [serial, cause] of [
    ['no-such-phone', /no-such-phone/],
    [locked.serial, /authori[sz]ed/],
  ]) {
    const args = ['--device', serial];
    assert.match((await runner.run('what is new?', null, { args })).error.message, cause);
    const steps = [
      { url: bell(), goal: 'press Ring' },
      { app: 'com.example.chat', goal: 'say that it rang' },
    ];
    assert.match((await workflow(steps, { args, env: runner.model.env })).error, cause);
  }
  assert.deepEqual(runner.model.requests, []);
});

test('a workflow goes from app to page and back with no model, and stays where it was', async () => {
  const { steps, reply } = await workflow([
    { app: 'com.android.settings', goal: 'turn on Bluetooth' },
    { goal: 'turn off Wi-Fi' },
    { app: 'com.example.absent', goal: 'turn on Airplane mode' },
    { goal: 'turn on Airplane mode' },
    { url: bell(), goal: 'press the Whistle button' },
    { goal: 'press Ring' },
    { app: 'com.example.notes', formData: { Title: 'Ann "B" & co', Body: 'a; b' }, goal: 'press Save' },
  ]);
  const successes = steps.map((step) => step.success);
  assert.deepEqual(successes, [true, true, false, false, false, true, true], reply);
  assert.match(steps[2].error, /com\.example\.absent/);
  assert.match(steps[3].error, /^Not run/);
  const { settings, notes } = phone.state;
  assert.deepEqual([settings.bluetooth, settings.wifi, settings.airplane], [true, false, false]);
  assert.deepEqual(notes.saved.at(-1), { title: 'Ann "B" & co', body: 'a; b' });
  await runner.site.expect('rung');
});

test("a workflow that starts with no app is the device's if it leads to one, or with --device", async () => {
  runner.model.play(function* (first) {
    assert.match(lastOf(first, 'user'), /for the Android device\. Read its screen/);
    yield call('android_key', { key: 'home' });
    const second = yield turn(finish('At home'));
    assert.match(JSON.stringify(second.messages.slice(-2)), /Message: \\"Hi\\".*com\.example\.chat\\" was opened/);
    yield call('android_type', { index: indexIn(yield call('android_read_screen'), 'Message'), text: 'Hi' });
    yield finish('Typed');
  });
  const steps = [{ goal: 'go home' }, { app: 'com.example.chat', goal: 'greet Ann', formData: { Message: 'Hi' } }];
  const led = await workflow(steps, { env: runner.model.env });
  assert.deepEqual([led.code, phone.state.chat.draft], [0, 'Hi'], led.reply);

  const named = await workflow([{ goal: 'open Settings' }, { goal: 'turn on Bluetooth' }], { args: DEVICE });
  assert.deepEqual([named.code, phone.state.settings.bluetooth], [0, true], named.reply);
});

test('a step that ends in a WebView leaves the next its browser', async () => {
  await phone.showWeb(bell());
  runner.model.play(function* () {
    yield click(yield call('android_webview'), 'Ring');
    yield turn(finish('Rung'));
    yield turn(finish('Opened'));
    assert.match(yield call('android_webview', { app: 'com.example.shop' }), /Rung/);
    yield finish('As it was');
  });
  const steps = [
    { goal: 'ring' },
    { url: runner.site.add('<p>Elsewhere</p>'), goal: 'look' },
    { app: 'com.example.shop', goal: 'look again' },
  ];
  const { code, reply } = await workflow(steps, { args: DEVICE, env: runner.model.env });
  assert.equal(code, 0, reply);
});

test("a folder's .env chooses the device and sets droidclaw's variables, but never the program", async (t) => {
  const second = await startPhone(adb);
  t.after(() => second.stop().finally(() => rmSync(join(runner.home.scratch, '.env'))));
  put('other-adb', '#!/bin/sh\ntouch ran');
  const lines = ['ADB_PATH=./other-adb', 'MAX_ELEMENTS=4   # few', 'MAX_STEPS=1', 'STEP_DELAY=2', 'LOG_DIR=my logs'];
  put('.env', [...lines, 'MAX_HISTORY_STEPS=10', `ANDROID_SERIAL=${second.serial}`].join('\n'));
  put('open.yaml', 'appId: com.example.notes\n---\n- launchApp');
  const flow = await command(['flow', 'open.yaml', ...APPS]);
  assert.deepEqual([flow.code, second.app], [0, 'com.example.notes'], flow.output);
  assert.match(flow.output, /ADB_PATH in this folder's \.env is ignored/);
  await workflow([{ app: 'com.android.settings', goal: 'turn on Bluetooth' }]);
  assert.deepEqual([second.state.settings.bluetooth, phone.commands], [true, []]);

  phone.open('com.android.settings');
  const { status } = await onDevice('in Settings, list the rows', function* () {
    assert.equal((yield call('android_read_screen')).match(/^\s*\[\d+\]/gm).length, 4);
    yield finish('Some', 'partial');
  });
  assert.equal(status, 'max_steps');

  // With no server on the port, one has to be started.
  const idle = await startAdb({ started: false });
  t.after(idle.stop);
  assert.equal((await command(['flow', 'open.yaml', ...APPS], idle.env)).code, 0);
  assert.ok(!existsSync(join(runner.home.scratch, 'ran')));
});

test('a scheduled job keeps its device, and the adb server that knows it', async (t) => {
  const elsewhere = await startAdb({ started: false });
  t.after(elsewhere.stop);
  const add = (...job) => runner.home.run('schedule', 'add', 'radio', '@yearly', '--device', phone.serial, ...job);
  assert.match((await add('watch', bell())).stderr, /takes no --device/);
  assert.equal((await add('goal', 'in Settings, turn on Bluetooth', ...APPS)).code, 0);
  const run = launch(runner.home, ['schedule', 'run', 'radio'], { env: elsewhere.env });
  assert.deepEqual([await run.ended, phone.state.settings.bluetooth], [0, true], run.output);
});
