// The person at the terminal of `tabclaw run`.
import assert from 'node:assert/strict';
import test from 'node:test';
import { until } from './support/harness.mjs';
import { call, click, finish, lastOf, turn, useRunner } from './support/model.mjs';

const runner = useRunner();
const [CTRL_C, CTRL_D, UP] = ['\x03', '\x04', '\x1b[A'];
const never = () => new Promise(() => {});

function inTerminal(t, args) {
  const run = runner.launch(args, { inTerminal: true });
  t.after(() => run.child.kill('SIGKILL'));
  return run;
}

test('a payment waits for the answer in the terminal, and each answer is for one press', async (t) => {
  const url = runner.site.add('<button onclick="report(textContent)">Pay $30</button>');
  runner.model.play(function* () {
    yield call('chrome_navigate', { url });
    const lines = yield call('chrome_read_dom');
    assert.match(yield click(lines, 'Pay $30'), /denied/);
    assert.match(lastOf(yield turn(click(lines, 'Pay $30')), 'user'), /The person adds: use the other card/);
    assert.deepEqual(runner.site.reports, []);
    yield finish(yield click(lines, 'Pay $30'));
  });
  const run = inTerminal(t, ['pay the bill']);
  for (const answer of ['n', 'use the other card', 'yes']) {
    await run.shows(/wants to press "Pay \$30"[^]*?Deny/);
    run.type(`${answer}\n`);
  }
  assert.equal(await run.ended, 0, run.output);
  await runner.site.expect('Pay $30');
});

test('a line that is typed meanwhile stops the calls that were planned without it, and questions are answered', async (t) => {
  const run = inTerminal(t, ['note the colour']);
  runner.model.play(async function* () {
    run.type('make it blue\n');
    await until('the receipt', () => run.output.includes('the agent gets it before its next step'));
    const request = yield turn(call('remember', { note: 'red' }));
    assert.match(lastOf(request, 'tool'), /Not run: the person has added something/);
    assert.equal(lastOf(request, 'user'), 'The person adds: make it blue');
    yield finish(yield call('ask_person', { question: 'Light or dark?' }));
  });
  await run.shows(/The agent asks:\s+Light or dark\?/);
  run.type('dark\n');
  assert.equal(await run.ended, 0);
  assert.match(run.output, /The person answers: dark/);
});

test('Ctrl-C ends a task, and says how to go on', async (t) => {
  runner.model.answer = never;
  const run = inTerminal(t, ['think for ever', '-s', 'slow']);
  await until('the request', () => runner.model.requests.length);
  run.type(CTRL_C);
  assert.equal(await run.ended, 130);
  assert.match(run.output, /\[interrupted\][^]*To go on: tabclaw run -s slow/);
});

test('a conversation keeps its tab, its turns and its typed lines, and goes on after an interrupt', async (t) => {
  const url = runner.site.add('<h1>Opening hours</h1>');
  const run = inTerminal(t, []);
  const ask = async (keys, answer, expected) => {
    runner.model.answer = answer;
    run.type(`${keys}\r`);
    await run.shows(expected);
  };
  await run.shows(/Ctrl-D leaves/);
  const opening = (request) => (request.messages.length > 2 ? finish('opened') : call('chrome_navigate', { url }));
  await ask('open the shop', opening, /opened[^]*\[done\]/);

  const asked = runner.model.requests.length;
  await ask('what is on it', never, /what is on it/);
  await until('the request', () => runner.model.requests.length > asked);
  run.type(CTRL_C);
  await run.shows(/\[interrupted\]/);
  const reading = ({ messages }) =>
    messages.at(-1).role === 'tool' ? finish(messages.at(-1).content) : call('chrome_read_dom');
  await ask('/resume', reading, /heading.*Opening hours[^]*\[done\]/);
  const echo = (request) => ({
    text: `${request.messages[1].content}, then ${request.messages.findLast((it) => /^what/.test(it.content)).content}`,
  });
  await ask(UP + UP, echo, /nothing was read or done[^]*open the shop, then what is on it[^]*\[answered\]/);
  run.type(CTRL_D);
  assert.equal(await run.ended, 0);
});
