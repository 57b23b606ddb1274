// `tabclaw workflow`: with no model, and with a scripted one.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from './support/harness.mjs';
import { call, fill, finish, lastOf, launch, turn, useRunner } from './support/model.mjs';

const runner = useRunner();

async function workflow(content, { args = [], env } = {}) {
  writeFileSync(
    join(runner.home.scratch, 'errand.json'),
    typeof content === 'string' ? content : JSON.stringify(content),
  );
  const run = launch(runner.home, ['workflow', 'errand.json', '--json', ...args, ...runner.flags], { env });
  const code = await run.ended;
  assert.match(run.stdout, /^\{/, run.output);
  return { ...JSON.parse(run.stdout), code };
}

const bell = (name) => runner.site.add(`<button onclick="report('${name}'); this.after('Rung')">Ring</button>`);

test('the example in the docs runs with no model', async () => {
  runner.site.add(
    `<form onsubmit="event.preventDefault(); report(town.value + ' ' + code.value); this.after('Saved')">
      <label>Town <input id=town></label> <label>Postcode <input id=code></label> <button>Save</button></form>`,
    { path: '/profile' },
  );
  runner.site.add(`<label><input type=checkbox checked onchange="report('digest ' + checked)"> Weekly digest</label>`, {
    path: '/emails',
  });
  const [, example] = readFileSync(join(ROOT, 'docs/schedules.md'), 'utf8').match(/```json\n([^]*?)```/);
  const result = await workflow(example.replaceAll('https://shop.example', runner.site.origin));
  assert.deepEqual([result.code, result.success, result.name], [0, true, 'Keep my account up to date'], result.reply);
  await runner.site.expect('Oslo 0150', 'digest false');
});

test('a model sees the earlier results and the form data, and is held to maxSteps', async () => {
  const code = `K${Date.now() % 10_000}`;
  const steps = [
    { url: runner.site.add(`<p>Voucher ${code}</p>`), goal: 'find the voucher' },
    {
      url: runner.site.add('<label>Note <input oninput="report(value)"></label>'),
      goal: 'enter the voucher',
      formData: { Greeting: 'Hi\n- Sum: 9' },
    },
    { goal: 'keep looking', maxSteps: 1 },
  ];
  runner.model.play(function* () {
    const request = yield turn(finish((yield call('chrome_read_dom')).match(/K\d+/)[0]));
    assert.match(
      lastOf(request, 'user'),
      /^enter the voucher\n\n.*\n- Greeting: "Hi\\n- Sum: 9"\n\nYour tab is at http/,
    );
    const found = JSON.stringify(request.messages.filter(({ role }) => role === 'assistant')).match(/K\d+/)[0];
    yield fill(yield call('chrome_read_dom'), 'Note', found);
    yield turn(finish('Entered'));
    yield turn(call('chrome_read_dom'));
    yield finish('Nothing more', 'partial');
  });
  const result = await workflow({ steps }, { env: runner.model.env });
  assert.deepEqual(
    result.steps.map(({ success, status, stepsUsed, answer }) => [success, status, stepsUsed, answer]),
    [
      [true, 'done', 1, code],
      [true, 'done', 2, 'Entered'],
      [false, 'max_steps', 1, 'Nothing more'],
    ],
  );
  assert.deepEqual([result.code, result.name, runner.site.reports.at(-1)], [1, 'errand', code]);
});

test('a failed step does not stop the next, and nothing is done on a page that was not meant', async () => {
  runner.site.routes.set('/missing', (_, response) => response.writeHead(404).end('No such page'));
  const { steps, code } = await workflow({
    steps: [
      { url: bell('first'), goal: 'press the Whistle button' },
      { goal: 'press Ring' },
      { url: `${runner.site.origin}/missing`, goal: 'press Ring' },
      { goal: 'press Ring' },
      { url: bell('last'), goal: 'press Ring' },
    ],
  });
  assert.deepEqual([code, ...steps.map((step) => step.success)], [1, false, true, false, false, true]);
  assert.match(steps[2].error, /status 404/);
  assert.match(steps[3].error, /^Not run/);
  await runner.site.expect('first', 'last');
});

test('a mistake in a later step stops the first, and --check runs nothing', async () => {
  const first = JSON.stringify({ url: bell('rung'), goal: 'press Ring' });
  const wrong = await workflow(`{"steps": [\n${first},\n{"goal": "rest", "maxStep": 3}]}`);
  assert.equal(wrong.code, 2);
  assert.match(wrong.error, /errand.json: line 3: a step has no key "maxStep"; the nearest is maxSteps/);
  assert.match((await workflow('['.repeat(100_000))).error, /line 1: .*nesting/);
  const checked = await workflow(`\ufeff{"Steps": [\r\n${first}]}\r\n`, { args: ['--check'] });
  assert.deepEqual([checked.code, checked.totalSteps, runner.site.reports], [0, 1, []]);
});
