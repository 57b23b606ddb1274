// What holds a goal back, and the models behind it, played by a local stand-in.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import test, { beforeEach } from 'node:test';
import { indexIn, until, useAgent } from './support/harness.mjs';
import { writeHomeFile } from './support/public.mjs';

const agent = useAgent();
const pursue = (goal, more, options) => agent.call('chrome_act_toward_goal', { goal, ...more }, options);
const NOTE = `<form onsubmit="report(this.note.value); this.outerHTML = 'Thanks'; return false">
  <label>Note <input name=note></label><button>Send</button></form>`;
const BOXES = ['Salt', 'Pepper', 'Cumin'].map((name) => `<label><input type=checkbox onchange="report('${name}')">${name}</label>`).join('');
const RING = `<button onclick="report('rang'); this.textContent = 'Rung'">Ring</button>`;

/** Proves that nothing else was reported, by a report that comes after it. */
async function expectOnly(...reports) {
  await agent.call('chrome_javascript', { code: 'report("end")' });
  await agent.site.expect(...reports, 'end');
}

/** Configures a chat endpoint, which answers its nth request with `answer(n)`. */
function useModel(answer, more = '') {
  const requests = [];
  agent.site.routes.set('/v1/chat/completions', async (request, response) => {
    requests.push(await text(request));
    const said = await answer(requests.length);
    if (said === undefined) return;
    const message = { role: 'assistant', content: typeof said === 'string' ? said : JSON.stringify({ confidence: 0.9, ...said }) };
    const choices = [{ index: 0, message, finish_reason: 'stop' }];
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ id: 'a', object: 'chat.completion', created: 1, model: 'stand-in', choices }));
  });
  writeHomeFile(agent.home, 'config.toml', `[variables]\nLLM_API_BASE = "${agent.site.origin}/v1"\nLLM_MODEL_ID = "stand-in"\n${more}`);
  return requests;
}

beforeEach(() => writeHomeFile(agent.home, 'config.toml', ''));

test('it stops before a destructive word, by click or by Enter, until the caller clears it', async () => {
  for (const goal of ['type "hi" in the note and send it', 'type "hi" in the note, then press Enter']) {
    await agent.open(NOTE);
    const reply = await pursue(goal);
    assert.match(reply, /^status: escalate\nreason: Stopped before .*"Send"[^]*1\. type/);
    await expectOnly();
    await agent.call('chrome_interact_index', { index: indexIn(reply.split(/^tab .*$/m)[1], 'Send') });
    await agent.site.expect('hi');
    await agent.open(NOTE);
    assert.match(await pursue(goal, { allow: ['send'] }), /^status: done/);
    await agent.site.expect('hi');
  }
});

test("allow does not lift the person's approval", async () => {
  await agent.open('<button onclick="report(1)">Pay $499 now</button>');
  assert.match(await pursue('click Pay $499 now', { allow: ['pay'] }), /^status: paused\nreason: A person's approval is needed/);
  await expectOnly();
});

test('keywords, the step limit and a captcha each end it, and each step is announced', async () => {
  await agent.open(BOXES);
  assert.match(await pursue('tick salt and pepper', { pauseBeforeKeywords: ['PEPPER'] }), /^status: paused/);
  await expectOnly('Salt');
  await agent.open(BOXES);
  const progress = [];
  assert.match(await pursue('tick all the boxes', { maxSteps: 2 }, { onprogress: ({ message }) => progress.push(message) }), /^status: max_steps/);
  assert.match(progress.join(), /Step 1: .*Salt.*Step 2: .*Pepper/);
  await expectOnly('Salt', 'Pepper');
  await agent.open(`${RING}<label><input type=checkbox onclick="report(1)"> I'm not a robot</label>`);
  assert.match(await pursue("tick I'm not a robot, then click Ring"), /^status: blocked/);
  await expectOnly();
});

test('a press that shows nothing, or that the page complains of, is not done', async () => {
  await agent.open('<button>Ring</button>');
  assert.match(await pursue('click Ring'), /^status: escalate\nreason: The page showed no effect/);
  await agent.open(`<button onclick="out.textContent = 'Sorry, that failed'">Ring</button><p role=alert id=out>`);
  assert.match(await pursue('click Ring'), /^status: escalate\nreason: The page answered "Sorry/);
});

test('an empty, huge or nonsense goal presses nothing', async () => {
  await agent.open(RING + BOXES);
  assert.match(await agent.refusal('chrome_act_toward_goal', { goal: ' ' }), /goal is empty/);
  assert.match(await agent.refusal('chrome_act_toward_goal', { goal: 'ring '.repeat(1000) }), /longer than 4000/);
  for (const goal of ['blorp the fnord', '???', 'ring the wibble backwards']) assert.match(await pursue(goal), /^status: escalate/);
  await expectOnly();
});

test('a model is asked only when the engine is unsure, and never gets a password', async () => {
  await agent.open(`${RING}<input type=password aria-label=Password>`);
  const index = await agent.index('Ring');
  const requests = useModel((count) => (count === 1 ? { action: 'click', index } : { action: 'done' }));
  assert.match(await pursue('enter the password "plum-Otter-42"'), /^status: done\n.*no model was needed/);
  assert.equal(requests.length, 0);
  assert.match(await pursue('summon the porter with the password "plum-Otter-42"'), /^status: done\nengine: openai/);
  assert.doesNotMatch(requests.join(), /Otter/);
  await expectOnly('rang');
});

test('System One works a page with one request a step, on a server that allows 26 options', async () => {
  await agent.open(RING + '<button>Other</button>'.repeat(40));
  const wanted = { action: 'click', click_target: String(await agent.index('Ring')) };
  const widths = [];
  agent.site.routes.set('/v1/systemone', async (request, response) => {
    const { questions, state } = JSON.parse(await text(request));
    widths.push(Math.max(...Object.values(questions).map(({ criteria }) => Object.keys(criteria ?? {}).length)));
    if (widths.at(-1) > 26) return response.writeHead(400).end('{"error":"at most 26 options are allowed"}');
    const choose = (choice) => ({ choice, confidence: 0.9, probabilities: { [choice]: 1 } });
    const answer = (name, { type }) => (type === 'choice' ? choose(wanted[name] ?? 'none') : { noul: Number(name === 'goal_done' && state.history.length > 0) });
    const answers = Object.fromEntries(Object.entries(questions).map(([name, question]) => [name, answer(name, question)]));
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ answers }));
  });
  writeHomeFile(agent.home, 'config.toml', `[variables]\nTYPESAFE_API_KEY = "right"\nTYPESAFE_BASE_URL = "${agent.site.origin}"`);
  assert.match(await pursue('summon the porter'), /^status: done\nengine: jev/);
  assert.deepEqual(widths, [42, 26, 26]);
  await expectOnly('rang');
});

test('a refused key falls back to the next model, and the reply says why', async () => {
  await agent.open(RING);
  const index = await agent.index('Ring');
  agent.site.routes.set('/v1/systemone', (_, response) => response.writeHead(401).end('{}'));
  const keys = `TYPESAFE_API_KEY = "wrong"\nTYPESAFE_BASE_URL = "${agent.site.origin}"`;
  useModel((count) => (count === 1 ? { action: 'click', index } : { action: 'done' }), keys);
  assert.match(await pursue('summon the porter'), /^status: done\nengine: openai \(.*key/);
  await expectOnly('rang');
});

test('a malformed, out-of-range, unsure or destructive answer presses nothing', async () => {
  await agent.open(`${RING}<button onclick="report('deleted')">Delete</button>`);
  const [ring, remove] = [await agent.index('Ring'), await agent.index('Delete')];
  const click = (index, confidence = 0.9) => ({ action: 'click', index, confidence });
  for (const said of ['Sure! I will click it.', click(999_999), click(-1), click(ring, 0.2), click(ring, 7), click(remove)]) {
    useModel(() => said);
    assert.match(await pursue('summon the porter'), /^status: escalate/, JSON.stringify(said));
  }
  await expectOnly();
});

test('a model that does not answer is left at the time limit, or when the call is cancelled', async () => {
  await agent.open(RING);
  useModel(() => undefined);
  assert.match(await pursue('summon the porter', { timeoutMs: 300 }), /^status: timeout/);
  const [index, cancelled, answering] = [await agent.index('Ring'), new AbortController(), Promise.withResolvers()];
  const requests = useModel(() => answering.promise);
  const running = pursue('summon the porter', {}, { signal: cancelled.signal });
  await until('the request', () => requests.length);
  cancelled.abort();
  await assert.rejects(running);
  await agent.read();
  answering.resolve({ action: 'click', index });
  await expectOnly();
});

test('a search is not ended by a button that only stands near it', async () => {
  await agent.open(`<div><input placeholder=Search onkeydown="event.key === 'Enter' && report(found.textContent = value)">
    <button onclick="report(textContent = 'Signed in')">Sign in</button></div><p id=found></p>`);
  assert.match(await pursue('search for tea'), /^status: done/);
  await expectOnly('tea');
});
