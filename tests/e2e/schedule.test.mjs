// `tabclaw schedule`, its channels and its bot. Every service is a stand-in on a loopback port.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { afterEach, test } from 'node:test';
import { Desktop } from './support/desktop.mjs';
import { ALLOW_FIXTURES, end, homeFor, ROOT, until } from './support/harness.mjs';
import { finish, launch, useRunner } from './support/model.mjs';

const runner = useRunner();
const EVERY_SECOND = '* * * * * *';
const TILL = `<h1>Checkout</h1><p>Total $40</p><button onclick="report('paid')">Pay now</button>`;
const TOKEN = '123456:very-secret-token';

const inHome = (name) => join(runner.home.env.TABCLAW_HOME, name);
const schedule = (...args) => runner.home.must('schedule', ...args);
const listing = async () => JSON.parse(await schedule('list', '--json'));
const jobNamed = async (name) => (await listing()).jobs.find((job) => job.name === name);

const schedulers = [];
afterEach(async () => {
  for (const { child } of schedulers.splice(0)) await end(child);
  for (const { name } of (await listing()).jobs) await schedule('remove', name);
});

async function serve(env) {
  const run = launch(runner.home, ['schedule', 'serve'], { env });
  schedulers.push(run);
  await run.shows(/The scheduler is running/);
  return run;
}

function setChannels(channels) {
  const rows = Object.entries(channels).flatMap(([name, keys]) => [
    `[channels.${name}]`,
    ...Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
  ]);
  writeFileSync(inHome('channels.toml'), rows.join('\n'));
}

async function listening(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections?.());
  return server.address().port;
}

/** Takes JSON posts. `service.answer` may give `[status, body, headers]`; what got a 200 is in `service.taken`. */
async function startService(t) {
  const service = { taken: [], answer: () => {} };
  const server = createServer(async (request, response) => {
    const post = { url: request.url, headers: request.headers, body: await json(request) };
    const [status, body, headers] = (await service.answer(post)) ?? [200, { ok: true }];
    if (status === 200 && !post.url.endsWith('getUpdates')) service.taken.push(post);
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  return Object.assign(service, { url: `http://127.0.0.1:${await listening(t, server)}` });
}

async function startHook(t) {
  const hook = await startService(t);
  setChannels({ hook: { kind: 'webhook', url: hook.url } });
  return hook;
}

async function startMailServer(t) {
  const said = [];
  const server = createTcpServer((socket) => {
    let isInData = false;
    socket.write('220 ready\r\n');
    createInterface({ input: socket, crlfDelay: Infinity })
      .on('error', () => {})
      .on('line', (line) => {
        said.push(line);
        if (isInData && line !== '.') return;
        isInData = line === 'DATA';
        const answers = { EHLO: '250-hello\r\n250 AUTH PLAIN', AUTH: '235 ok', DATA: '354 go on', QUIT: '221 bye' };
        socket.write(`${answers[line.slice(0, 4)] ?? '250 ok'}\r\n`);
      });
  });
  return { said, port: await listening(t, server) };
}

/** Puts a program on the home's PATH that notes its arguments. Gives a way to read its calls. */
function standIn(home, program, status = 0) {
  const [folder, log] = [join(home.scratch, 'bin'), join(home.scratch, `${program}.log`)];
  mkdirSync(folder, { recursive: true });
  const note = `require('fs').appendFileSync(${JSON.stringify(log)}, JSON.stringify(process.argv.slice(2)) + '\\n')`;
  writeFileSync(join(folder, program), `#!${process.execPath}\n${note}; process.exit(${status})`, { mode: 0o755 });
  home.env.PATH = `${folder}:${process.env.PATH}`;
  return () => readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
}

/** A page whose loads wait until `open` is called. */
function gatedPage() {
  const path = `/gated-${runner.site.routes.size}`;
  const page = { url: runner.site.origin + path, loads: 0 };
  const opened = new Promise((open) => (page.open = open));
  runner.site.routes.set(path, async (_, response) => {
    page.loads++;
    await opened;
    response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Opened</title><p>Here</p>');
  });
  return page;
}

test('a wrong job is refused as it is added', async () => {
  writeFileSync(join(runner.home.scratch, 'bad.json'), '{"step": []}');
  await schedule('add', 'Taken', '@yearly', 'watch', runner.site.origin);
  for (const [args, expected] of [
    [['a', '61 * * * *', 'goal', 'rest'], /is not a schedule/],
    [['a', '@daily', 'wach', 'x'], /the nearest is watch/],
    [['a', '@daily', 'watch', 'x', '--selectr', 'p'], /--selector/],
    [['a', '@daily', 'watch', 'x', '--every', '1m'], /takes no --every/],
    [['a', '@daily', 'workflow', 'bad.json'], /bad.json: line 1: .* the nearest is steps/],
    [['a', '@daily', 'flow', 'absent.yaml'], /absent.yaml/],
    [['a', '@daily', 'goal'], /goal is missing/],
    [['a', '@daily', '--notify', 'desktp', 'goal', 'rest'], /the nearest is desktop/],
    [['../a', '@daily', 'goal', 'rest'], /is not a name/],
    [['taken', '@daily', 'goal', 'rest'], /already/],
  ]) {
    const { code, output } = await runner.home.run('schedule', 'add', ...args);
    assert.equal(code, 2, output);
    assert.match(output, expected);
  }
  assert.match(
    await schedule('list'),
    /^taken {2}@yearly {2}watch http.*\n {2}next +\d{4}-01-01 00:00:00\nNo scheduler/,
  );
});

test('runs never overlap, not even across a kill of the scheduler, and the result still arrives', async (t) => {
  const [hook, page] = [await startHook(t), gatedPage()];
  const first = await serve();
  await schedule('add', 'slow', EVERY_SECOND, '--notify', 'hook', 'goal', `open ${page.url}`, ...runner.flags);
  await until('a run', () => page.loads);
  await end(first.child, 'SIGKILL');
  const { skipped } = await jobNamed('slow');
  await serve();
  await until('skipped times', async () => (await jobNamed('slow')).skipped > skipped + 1);
  assert.match((await runner.home.run('schedule', 'run', 'slow')).output, /running already/);
  assert.match((await runner.home.run('schedule', 'serve')).output, /running already/);
  assert.equal(page.loads, 1);
  page.open();
  await until('two results', () => hook.taken.length > 1);
  assert.deepEqual([hook.taken[0].body.title, hook.taken[0].body.result.status], ['slow: done', 'done']);
  assert.match(hook.taken[0].body.text, /Opened/);
});

test('missed times are made up for once, or skipped', async (t) => {
  const hook = await startHook(t);
  writeFileSync(
    join(runner.home.scratch, 'ring.yaml'),
    `- openUrl: ${runner.site.add('<script>report("ran")</script>Hi')}`,
  );
  const cron = `${(new Date().getUTCMinutes() + 30) % 60} * * * *`;
  await schedule('add', 'late', cron, '--notify', 'hook', 'flow', 'ring.yaml', ...runner.flags);
  await schedule('add', 'strict', cron, '--skip-missed', 'flow', 'ring.yaml', ...runner.flags);
  const file = JSON.parse(readFileSync(inHome('schedule.json')));
  file.jobs.forEach((job) => (job.added -= 3 * 86_400));
  writeFileSync(inHome('schedule.json'), JSON.stringify(file));
  await serve({ TZ: 'UTC' });
  await until('the result', () => hook.taken.length);
  assert.match(hook.taken[0].body.text, /makes up for/);
  const counts = (await listing()).jobs.map((job) => [job.results.length, job.skipped, job.runningSince]);
  assert.deepEqual(counts.flat(), [1, 0, null, 0, 1, null]);
  await runner.site.expect('ran');
});

test('a run is ended at its limit, and one that dies is reported', async (t) => {
  const page = gatedPage();
  t.after(page.open);
  await schedule('add', 'stuck', '@yearly', '--limit', '1s', 'goal', `open ${page.url}`, ...runner.flags);
  const { code, output } = await runner.home.run('schedule', 'run', 'stuck');
  assert.deepEqual([code, output], [1, 'stuck: failed\nIt was ended at its limit of 1 s\n']);
  await schedule('add', 'cut', '@yearly', 'goal', `open ${page.url}`, ...runner.flags);
  const run = launch(runner.home, ['schedule', 'run', 'cut']);
  const record = inHome('schedule/cut.json');
  process.kill(
    await until('its process', () => existsSync(record) && JSON.parse(readFileSync(record)).running.pid),
    'SIGKILL',
  );
  await run.shows(/cut: failed\nIt was stopped before its end/);
});

test('a job is refused what needs a person', async () => {
  const till = runner.site.add(TILL);
  for (const [name, step, expected] of [
    ['pay', 'tap: Pay now', /approval is needed .* nobody to ask/],
    ['hand', 'handoff: Please sign in', /this run is unattended/],
  ]) {
    writeFileSync(join(runner.home.scratch, `${name}.yaml`), `- openUrl: ${till}\n- ${step}`);
    await schedule('add', name, '@yearly', 'flow', `${name}.yaml`, ...runner.flags);
    const { code, output } = await runner.home.run('schedule', 'run', name);
    assert.equal(code, 1, output);
    assert.match(output, expected);
  }
  assert.deepEqual(runner.site.reports, []);
});

test('no question is put in a browser that has windows', async (t) => {
  const desktop = await Desktop.start();
  const home = homeFor(t, { DISPLAY: desktop.display });
  t.after(() => desktop.stop());
  writeFileSync(join(home.scratch, 'pay.yaml'), `- openUrl: ${runner.site.add(TILL)}\n- tap: Pay now`);
  await home.must('schedule', 'add', 'pay', '@yearly', 'flow', 'pay.yaml', '--browser', 'headed', ...ALLOW_FIXTURES);
  assert.match((await home.run('schedule', 'run', 'pay')).output, /^pay: failed\n[^]*there is nobody to ask here/);
  assert.deepEqual(runner.site.reports, []);
});

test("a watch's change reaches every kind of channel, as text and within its limit", async (t) => {
  const [web, mail, notices] = [await startService(t), await startMailServer(t), standIn(runner.home, 'notify-send')];
  const login = { host: '127.0.0.1', port: mail.port, security: 'none', password: 'sesame' };
  setChannels({
    hook: { kind: 'webhook', url: `${web.url}/hook`, authorization: 'Bearer key' },
    slack: { kind: 'slack', url: `${web.url}/slack` },
    discord: { kind: 'discord', url: `${web.url}/discord?thread_id=7` },
    phone: { kind: 'telegram', url: web.url, token: TOKEN, chat: -42 },
    mail: { kind: 'email', ...login, from: 'me@a.test', to: ['you@a.test'] },
  });
  const url = runner.site.add('<p>Quiet</p>', { path: '/news' });
  await schedule(
    'add',
    'news',
    '@yearly',
    '--notify',
    'hook,slack,discord,phone,mail,desktop',
    'watch',
    url,
    ...runner.flags,
  );
  await schedule('run', 'news');
  assert.deepEqual(web.taken, []);
  const filler = Array.from({ length: 9 }, (_, at) => `<p>${at} ${'😀&lt;'.repeat(300)}</p>`).join('');
  runner.site.add(`<p>Hi @everyone &lt;!channel> \`\`\` *x*<br>Bcc: other@a.test</p>${filler}`, { path: '/news' });
  await runner.home.must('watch', url, ...runner.flags);
  await schedule('run', 'news');

  const [hook, slack, discord, phone] = web.taken;
  assert.deepEqual([hook.headers.authorization, hook.body.title], ['Bearer key', 'news: changed']);
  assert.deepEqual([hook.body.result.removed, hook.body.result.added.length], [['Quiet'], 11]);
  const section = slack.body.blocks[0].text;
  assert.ok(section.type === 'plain_text' && section.text.length <= 3000 && !section.text.includes('<'));
  assert.match(section.text, /&lt;!channel&gt;[^]*\(cut\)$/);
  assert.deepEqual([discord.url, discord.body.allowed_mentions], ['/discord?thread_id=7&wait=true', { parse: [] }]);
  assert.ok(discord.body.content.length <= 2000 && discord.body.content.split('```').length === 3);
  assert.deepEqual(
    [phone.url, phone.body.chat_id, phone.body.parse_mode],
    [`/bot${TOKEN}/sendMessage`, '-42', undefined],
  );
  assert.deepEqual(phone.body.entities, [{ type: 'pre', offset: 0, length: phone.body.text.length }]);
  assert.ok(phone.body.text.length <= 4096 && phone.body.text.includes('@everyone'));
  const head = mail.said.slice(0, mail.said.indexOf('')).join('\n');
  assert.ok(head.includes(`AUTH PLAIN ${btoa('\0me@a.test\0sesame')}`), head);
  assert.match(head, /RCPT TO:<you@a.test>\nDATA\n[^]*Subject: news: changed/);
  assert.doesNotMatch(head, /other@/);
  const [[, dashes, title, body]] = notices();
  assert.deepEqual([dashes, title, body.includes('&lt;!channel&gt;')], ['--', 'news: changed', true]);
});

test('a channel that is down loses nothing, keeps its order, and is given the pause that it asks for', async (t) => {
  const service = await startService(t);
  setChannels({ team: { kind: 'slack', url: `${service.url}/services/very-secret-path` } });
  service.answer = ({ url }) => [404, `no_service at ${url}`];
  await schedule('add', 'one', '@yearly', '--notify', 'team', 'goal', `open ${runner.site.add('Hi')}`, ...runner.flags);
  await schedule('run', 'one');
  const { code, output } = await runner.home.run('schedule', 'test', 'team');
  assert.equal(code, 1);
  assert.match(output, /which is kept: it answered 404 "no_service at \/services\/…"/);
  assert.match(await schedule('channels'), /team +slack +2 waiting: it answered 404/);
  service.answer = () => [429, 'rate_limited', { 'retry-after': '8' }];
  const refusedAt = Date.now();
  await runner.home.run('schedule', 'test', 'team');
  service.answer = () => {};
  await serve();
  await until('the first', () => service.taken.length);
  assert.ok(Date.now() - refusedAt >= 8000);
  await until('an empty outbox', async () => (await listing()).waiting === 0);
  assert.deepEqual(
    service.taken.map(({ body }) => body.text),
    ['one: done', 'Tabclaw', 'Tabclaw'],
  );
});

test('the bot takes fresh tasks from listed chats alone, and none twice', async (t) => {
  const telegram = await startService(t);
  const bell = (name) =>
    `on ${runner.site.add(`<button onclick="report('${name}'); this.after('Rung')">Ring</button>`)}, press Ring`;
  const [date, updates, offsets] = [Math.floor(Date.now() / 1000), [], []];
  const write = (id, text, more) =>
    updates.push({ update_id: 100 + updates.length, message: { chat: { id }, date, text, ...more } });
  telegram.answer = ({ url, body }) => {
    if (!url.endsWith('getUpdates')) return undefined;
    offsets.push(body.offset);
    return [200, { ok: true, result: updates.filter((it) => it.update_id >= body.offset) }];
  };
  setChannels({
    bot: { kind: 'telegram', url: telegram.url, token: TOKEN, chat: 1, tasks_from: [7], options: runner.flags },
  });
  write(8, bell('stranger'), { from: { id: 7 } });
  write(7, bell('forwarded'), { forward_origin: { type: 'hidden_user' } });
  write(7, bell('stale'), { date: date - 7200 });
  write(7, `/run ${bell('owner')}`);
  const first = await serve();
  await until('three answers', () => telegram.taken.length === 3 && offsets.includes(104), 60_000);
  assert.match(first.output, /ignored chat 8/);
  // A message that was taken and not yet struck off would be sent again.
  const isStruckOff = () => !readdirSync(inHome('outbox')).some((name) => name.endsWith('.bot.json'));
  await until('an empty outbox', isStruckOff);
  await end(first.child);
  write(7, '--allow=* say hello');
  runner.model.play(function* (request) {
    yield finish(`You said ${request.messages.at(-1).content}`);
  });
  await serve(runner.model.env);
  await until('a fourth', () => telegram.taken.length === 4 && isStruckOff());
  const expected = [/forwarded/, /over an hour old/, /^task: done/, /You said --allow=\* say hello/];
  telegram.taken.forEach(({ body }, at) => (assert.equal(body.chat_id, '7'), assert.match(body.text, expected[at])));
  await runner.site.expect('owner');
});

test('the channels in the docs are well formed, and a mistake in them is named', async () => {
  const [, example] = readFileSync(join(ROOT, 'docs/schedules.md'), 'utf8').match(/```toml\n([^]*?)```/);
  writeFileSync(inHome('channels.toml'), `\ufeff${example.replaceAll('\n', '\r\n')}`);
  assert.match(
    await schedule('channels'),
    /^desktop +desktop\nhook +webhook\nmail +email\nphone +telegram\nteam +slack\n$/,
  );
  writeFileSync(inHome('channels.toml'), example.replace('tasks_from', 'task_from'));
  assert.match(
    (await runner.home.run('schedule', 'channels')).output,
    /channels.toml: line 16: .* the nearest is tasks_from/,
  );
});

test('the service is installed and removed, and a failure leaves nothing behind', async (t) => {
  const home = homeFor(t);
  const [calls, unit] = [
    standIn(home, 'systemctl'),
    join(home.scratch, '.config/systemd/user/tabclaw-schedule.service'),
  ];
  await home.must('schedule', 'install');
  assert.match(readFileSync(unit, 'utf8'), /ExecStart=".*tabclaw" schedule serve\nEnvironment="TABCLAW_HOME=.*home"/);
  await home.must('schedule', 'uninstall');
  assert.deepEqual(
    calls().map((call) => call[1]),
    ['daemon-reload', 'enable', 'restart', 'disable'],
  );
  standIn(home, 'systemctl', 1);
  assert.match((await home.run('schedule', 'install')).output, /failed.*schedule serve/);
  assert.ok(!existsSync(unit));
});
