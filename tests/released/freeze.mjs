// Writes tests/released/VERSION/ from the binary: its interface, and a home folder that it has used.
//   node tests/released/freeze.mjs    run it just before a release, and never for a version that is out
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { toolsAt } from '../e2e/support/evidence.mjs';
import { Agent, BIN, Home, ROOT, until } from '../e2e/support/harness.mjs';
import { call, finish, launch, startModel, turn } from '../e2e/support/model.mjs';
import { writeHomeFile } from '../e2e/support/public.mjs';
import { interfaceOf } from './interface.mjs';
import { HOST, PIN, SHOP, startShop } from './shop.mjs';

const MOST_BYTES = 60_000;
/** Keys, and what a run leaves that is nobody's data. */
const LEFT_OUT =
  /^(token|evidence\.key|hub\.log|run|blank|profiles|managed-extension|downloads|files)(\/|$)|\.(lock|out|err)$/;

/** What a person types. The version is left out wherever it may be, since such a file must open too. */
const typedFiles = (shop) => ({
  'config.toml': 'browser = "headless"\nask_seconds = 30\n',
  'agent.toml': '[variables]\nMAX_STEPS = "9"\n\n[prices.scripted]\ninput = 1\noutput = 2\n\n[caps]\nrun_usd = 0.5\n',
  'channels.toml': `[channels.hook]\nkind = "webhook"\nurl = "${shop.origin}/hook"\nauthorization = "Bearer none"\n`,
  'account.json': `${JSON.stringify({ name: 'Move', steps: [{ url: `${SHOP}/account`, formData: { Town: 'Bergen' }, goal: 'press Save' }] })}\n`,
});

async function grant(home) {
  await home.must('allow', HOST, '--script');
  await home.must('allow', 'app:com.example.notes', '--history');
  await home.must('deny', 'ads.example');
  await home.must('approvals', 'wide', 'mail.example');
  execFileSync(BIN, ['secret', 'set', 'pin', '--site', HOST], { env: home.env, input: PIN });
}

async function record(home, shop) {
  const agent = new Agent(await home.connect([]), shop);
  await agent.call('chrome_navigate', { url: `${SHOP}/account` });
  await agent.fill('Town', 'Oslo');
  await agent.fill('PIN', '{{secret:pin}}');
  await agent.click('Save');
  await shop.expect(`Oslo,${PIN}`);
  await home.must('record', join(home.env.TABCLAW_HOME, 'account.yaml'));
}

async function runTask(home) {
  const model = await startModel();
  const usage = { prompt_tokens: 1000, completion_tokens: 20 };
  model.play(function* () {
    yield { ...call('chrome_navigate', { url: `${SHOP}/kettle` }), usage };
    yield { ...call('chrome_read_dom'), usage };
    yield turn({ ...finish('It costs $24.00'), usage });
  });
  const run = launch(home, ['run', '-s', 'kettle', 'find the price of the kettle'], { env: model.env });
  const code = await run.ended;
  model.close();
  assert.equal(code, 0, run.output);
}

async function watch(home, shop) {
  await home.must('watch', `${SHOP}/kettle`);
  // A job keeps its folder and some variables, which must not be this machine's.
  const job = ['kettle', '0 8 * * *', '--notify', 'hook', 'watch', `${SHOP}/kettle`];
  const { HOME, TABCLAW_HOME } = home.env;
  execFileSync(BIN, ['schedule', 'add', ...job], { env: { HOME, TABCLAW_HOME }, cwd: '/', stdio: 'pipe' });
  await home.must('schedule', 'run', 'kettle');
  shop.setPrice('$19.50');
  shop.isHookDown = true;
  assert.match((await home.run('schedule', 'run', 'kettle')).output, /did not take a message/);
}

async function capture(server) {
  const tool = toolsAt(server, { profile: 'buyer' });
  await tool('browser_open', { url: `${SHOP}/kettle` });
  await tool('browser_capture', { action: 'start', label: 'stock' });
  await tool('browser_act', {
    action: 'eval',
    expression: `fetch('/stock').then((it) => it.text()).then(console.log)`,
  });
  await until('the body', async () =>
    (await tool.post('profile_traffic_get', { requestId: 'r1' })).reply.includes('kettles'),
  );
  await tool('browser_capture', { action: 'stop' });
  await tool('browser_feedback', { title: 'The price is hard to find', summary: 'It is below the fold' });
}

async function use(home) {
  const shop = await startShop(home);
  try {
    shop.setPrice('$24.00');
    Object.entries(typedFiles(shop)).forEach(([name, text]) => writeHomeFile(home, name, text));
    await grant(home);
    const server = await home.serve([]);
    await record(home, shop);
    await runTask(home);
    await watch(home, shop);
    await capture(server);
    await home.must('stop');
  } finally {
    shop.close();
  }
}

function keptFiles(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => !LEFT_OUT.test(name));
  const files = names.map((name) => join(folder, name)).filter((path) => statSync(path).isFile());
  const own = [
    `${tmpdir()}/`,
    `${homedir()}/`,
    ROOT,
    ...['token', 'evidence.key'].map((name) => readFileSync(join(folder, name))),
  ];
  for (const path of files) {
    assert.ok(!own.some((it) => readFileSync(path).includes(it)), `${path} holds a path or a key of this machine`);
  }
  const bytes = files.reduce((sum, path) => sum + statSync(path).size, 0);
  assert.ok(bytes <= MOST_BYTES, `the home folder has ${bytes} bytes`);
  return files;
}

const [bare, used] = [new Home(), new Home()];
try {
  const release = join(ROOT, 'tests/released', (await bare.must('--version')).trim().split(' ').at(-1));
  const offered = await interfaceOf(bare);
  await use(used);
  const files = keptFiles(used.env.TABCLAW_HOME);
  rmSync(release, { recursive: true, force: true });
  mkdirSync(release);
  writeFileSync(join(release, 'interface.txt'), offered);
  files.forEach((path) => cpSync(path, join(release, 'home', relative(used.env.TABCLAW_HOME, path))));
  console.log(release);
} finally {
  await Promise.all([bare.remove(), used.remove()]);
}
