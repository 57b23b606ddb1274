// What `tabclaw run` sends to a model's server, and how it meets the server's faults. The server is a stand-in.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { afterEach } from 'node:test';
import { call, failure, finish, KEY, lastOf, startModel, toolsOf, turn, useRunner } from './support/model.mjs';
import { writeHomeFile } from './support/public.mjs';

const runner = useRunner();
const modelsAsked = () => runner.model.requests.map((request) => request.model);
const note = (text) => call('remember', { note: text });
const stream = (...chunks) => {
  const body = chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('');
  return turn({ raw: (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(body) });
};

afterEach(() => {
  for (const name of ['home/agent.toml', 'home/usage.json', 'home/MEMORY.md', '.env']) {
    rmSync(join(runner.home.scratch, name), { force: true });
  }
});

test('on a 429 the next model takes over, and the busy one is left alone', async () => {
  const outcome = await runner.run(
    'note two things',
    function* () {
      yield turn(note('one'));
      assert.match(
        JSON.stringify(yield failure(429, { code: 429, message: 'busy' }, { 'retry-after': '30' })),
        /noted/,
      );
      yield note('two');
      yield finish('both');
    },
    { env: { LLM_FALLBACK_MODELS: 'spare, last' } },
  );
  assert.deepEqual([outcome.status, outcome.model], ['done', 'spare']);
  assert.deepEqual(modelsAsked(), ['scripted', 'scripted', 'spare', 'spare']);
  assert.match(outcome.output, /rate-limited \(429\); falling back on spare/);
});

test('a passing fault is retried: a status, an error in the stream, a stream that breaks off', async () => {
  const half = { index: 0, id: 'a', function: { name: 'remember', arguments: '{"note": "hal' } };
  const outcome = await runner.run('try', function* () {
    yield failure(503, { message: 'later' }, { 'retry-after': '0' });
    yield stream({ error: { code: 502, message: 'upstream' } });
    yield turn(note('whole'));
    yield stream({ choices: [{ delta: { tool_calls: [half] } }] });
    yield finish('through');
  });
  assert.deepEqual([outcome.answer, outcome.steps.map((step) => step.arguments)], ['through', [{ note: 'whole' }]]);
});

test('a bad key, a server that is not there and a web page in its place each name the cause, and the session is kept', async () => {
  const closed = await startModel();
  closed.close();
  const args = ['-s', 'kept'];
  runner.model.answer = () => failure(401, { message: `Incorrect API key provided: ${KEY}` });
  const badKey = await runner.run('find the tea', null, { args });
  assert.match(badKey.error.message, /does not take the key.*Check LLM_API_KEY/);
  assert.deepEqual([badKey.code, badKey.output.includes(KEY), runner.model.requests.length], [1, false, 1]);

  const gone = await runner.run(null, null, { args, env: { LLM_API_BASE: closed.base, MAX_RETRIES: '0' } });
  assert.match(gone.error.message, /could not be reached.*refused.*LLM_API_BASE/);
  runner.model.answer = () => ({ raw: (response) => response.end('<html>Welcome</html>') });
  assert.match((await runner.run(null, null, { args })).error.message, /not a chat completion/);

  runner.model.answer = (request) => finish(request.messages[1].content);
  assert.equal((await runner.run(null, null, { args })).answer, 'find the tea');
});

test('a request that overflows is cut to the size that the server names, or the run says that it cannot be', async () => {
  const overflow = (n_ctx) =>
    failure(400, { code: 400, type: 'exceed_context_size_error', message: 'too long', n_ctx });
  runner.model.answer = (request) =>
    JSON.stringify(request).length > (4096 * 3) / 2 ? overflow(4096) : finish('fits');
  assert.equal((await runner.run('be brief')).answer, 'fits');
  assert.ok(toolsOf(runner.model.requests.at(-1)).length < toolsOf(runner.model.requests[0]).length);

  runner.model.answer = () => failure(400, { code: 'context_length_exceeded', message: 'too long' });
  const { error, session } = await runner.run('be brief');
  assert.match(error.message, /does not fit the model's context.*LLM_CONTEXT_TOKENS/);
  assert.match(await runner.home.must('sessions'), new RegExp(`^${session} .* error`, 'm'));
});

test('the caps of a run and of a month stop it before the request that would pass them', async () => {
  const spend = () => ({
    ...note(`note ${runner.model.requests.length}`),
    usage: { prompt_tokens: 1e5, completion_tokens: 1e4 },
  });
  runner.model.answer = spend;
  writeHomeFile(runner.home, 'agent.toml', '[caps]\nrun_usd = 0.5\nmonth_usd = 0.8');
  assert.match((await runner.run('spend')).error.message, /price of scripted is not known.*\[prices/);
  assert.deepEqual(modelsAsked(), []);

  writeHomeFile(
    runner.home,
    'agent.toml',
    'caps = { run_usd = 0.6, month_usd = 0.9 }\nprices.scripted = { input = 2, output = 10 }',
  );
  const first = await runner.run('spend');
  assert.deepEqual([first.status, first.code, first.usage.requests, first.usage.usd], ['capped', 1, 2, 0.6]);
  assert.match(first.error.message, /run's cap of \$0.6.*Raise run_usd/);
  const second = await runner.run('spend');
  assert.deepEqual([second.status, second.usage.requests], ['capped', 1]);
  assert.match(second.error.message, /month's cap of \$0.9/);
  assert.match(await runner.home.must('usage'), /scripted: 3 requests, 300000 tokens in, 30000 out, \$0.9000/);

  writeHomeFile(runner.home, 'agent.toml', 'caps.run_tokens = 100000');
  assert.match((await runner.run('spend')).error.message, /run's cap of 100000 tokens/);
});

test('a call that is slightly wrong is run as meant, and one that is cut or unknown is handed back', async () => {
  const outcome = await runner.run('note things', function* () {
    yield call('functions.remember', "{note: 'quotes',}");
    yield call('remember', JSON.stringify('{"note": "twice encoded"}'));
    yield { text: '<think>hm</think><tool_call>{"name": "remember", "arguments": {"note": "as text"}}</tool_call>' };
    yield failure(400, {
      code: 'tool_use_failed',
      failed_generation: '<function=remember{"note": "refused"}</function>',
    });
    assert.match(yield call('remember', '{"note": "cut of'), /not a whole JSON object.*Nothing was run/);
    assert.match(yield call('chrome_navigat', { url: 'a' }), /chrome_navigate/);
    const reminded = yield turn({ text: 'Now I shall finish.' });
    assert.match(lastOf(reminded, 'user'), /end the task with finish/);
    assert.equal(reminded.tool_choice, 'required');
    yield finish('noted');
  });
  const noted = outcome.steps.filter((step) => step.ok).map((step) => step.arguments.note);
  assert.deepEqual(noted, ['quotes', 'twice encoded', 'as text', 'refused']);
});

test('an answer in plain words stands, even if the model says no more', async () => {
  const outcome = await runner.run('say', function* () {
    yield turn({ text: 'It is 7 euros.' });
    yield failure(404, { message: 'gone' });
  });
  assert.deepEqual([outcome.status, outcome.answer], ['answered', 'It is 7 euros.']);
  assert.match(outcome.output, /used no tool/);
});

test("each preset speaks its provider's dialect, and gets only its own key", async () => {
  const presets = [
    ['openai', 'OPENAI_API_KEY', { reasoning_effort: 'high' }],
    ['ollama', 'OLLAMA_API_KEY', { reasoning_effort: 'high', max_tokens: 512 }],
    ['groq', 'GROQ_API_KEY', { reasoning_effort: 'high' }],
    ['openrouter', 'OPENROUTER_API_KEY', { reasoning: { effort: 'high' } }],
    ['deepseek', 'DEEPSEEK_API_KEY', { thinking: { type: 'enabled' } }],
    ['qwen', 'DASHSCOPE_API_KEY', { enable_thinking: true }],
    ['bedrock', 'AWS_BEARER_TOKEN_BEDROCK', { reasoning_effort: 'high' }],
  ];
  const keys = Object.fromEntries(presets.map(([name, key]) => [key, `key-of-${name}`]));
  for (const [name, , fields] of presets) {
    const env = { ...keys, LLM_API_KEY: '', LLM_PROVIDER: name.toUpperCase(), LLM_THINKING_LEVEL: 'High' };
    const script = function* (request) {
      assert.equal(request.headers.authorization, `Bearer key-of-${name}`);
      assert.deepEqual({ ...request, ...fields }, request);
      const next = yield turn({ ...note(name), delta: { reasoning_content: 'a thought' } });
      assert.equal(next.messages.at(-2).reasoning_content, 'a thought');
      yield finish(name);
    };
    assert.equal((await runner.run('think', script, { env })).answer, name);
  }
});

test('a server that refuses optional fields gets none, and streaming can be turned off', async () => {
  runner.model.answer = (request) =>
    request.stream_options ? failure(400, { message: 'unknown field' }) : finish('plain');
  const outcome = await runner.run('say');
  assert.deepEqual([outcome.answer, outcome.usage.estimated], ['plain', 1]);
  assert.equal((await runner.run('say', null, { env: { STREAMING_ENABLED: 'false' } })).answer, 'plain');
  assert.equal(runner.model.requests.at(-1).stream, false);
});

test("a folder's .env sets the model, and cannot send a key from elsewhere to its address", async () => {
  writeFileSync(join(runner.home.scratch, '.env'), `\ufeffOTHER=a b\r\n\r\nllm_api_base="${runner.model.base}"\r\n`);
  writeHomeFile(runner.home, 'agent.toml', '[variables]\nLLM_MODEL_ID = "from-file"');
  runner.model.answer = (request) => finish(`${request.model} ${request.headers.authorization}`);
  const outcome = await runner.run('say', null, { env: { LLM_API_BASE: '', LLM_MODEL_ID: '' } });
  assert.equal(outcome.answer, 'from-file undefined');
});

test('wrong settings name their place before anything is asked', async () => {
  const wrong = [
    ['[caps]\n\nrun_dollars = 1', /agent.toml: line 3.*run_dollars/],
    ['variables.LLM_MODLE_ID = "a"', /no variable "LLM_MODLE_ID"; the nearest is LLM_MODEL_ID/],
    ['variables.VISION_MODE = "sometimes"', /VISION_MODE in agent.toml cannot be "sometimes".*off, fallback, always/],
    ['version = 2', /version/],
  ];
  for (const [text, message] of wrong) {
    writeHomeFile(runner.home, 'agent.toml', text);
    assert.match((await runner.run('say')).error.message, message);
  }
  assert.deepEqual(modelsAsked(), []);
});

test('-d shows the words as they stream, and whole calls and replies, with no control codes', async () => {
  runner.model.play(function* () {
    yield call('remember', { note: 'tea' }, 'First a \u001b[2Jnote.\n');
    yield finish('ok');
  });
  const run = runner.launch(['note it', '-d']);
  assert.equal(await run.ended, 0);
  assert.match(run.output, /~ First a +\[2Jnote\.\n.*remember \{"note":"tea"\} \(model \d+ ms\)\n +noted/);
});
