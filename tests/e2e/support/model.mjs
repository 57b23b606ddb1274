// A stand-in for a hosted model. It checks each request as providers do, streams as they do, and answers from a script
// that sees only what the runtime really sent.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { after, afterEach, before, beforeEach } from 'node:test';
import { BIN, HEADLESS, Home, indexIn, startSite, until } from './harness.mjs';

export const KEY = 'sk-test-0123456789';

/** What a script yields. `yield call(...)` gives the tool's reply as text; `yield turn(...)` the whole next request. */
export const call = (tool, args = {}, text) => ({ calls: [[tool, args]], text });
export const turn = (answer) => ({ ...answer, wantsRequest: true });
export const finish = (answer, status = 'done', missing) => call('finish', { status, answer, missing });
export const failure = (status, error, headers) => turn({ status, body: { error }, headers });
export const click = (lines, name) => call('chrome_interact_index', { index: indexIn(lines, name) });
export const fill = (lines, name, text) => call('chrome_fill_index', { index: indexIn(lines, name), text });

export const bare = (content) => content.replace(/^<untrusted>\n([^]*)\n<\/untrusted>$/, '$1');
export const toolsOf = (request) => (request.tools ?? []).map((tool) => tool.function.name);
export const lastOf = (request, role) => request.messages.findLast((message) => message.role === role).content;

function checkPairs({ messages }) {
  let open = [];
  for (const message of messages) {
    if (message.role === 'tool') assert.equal(message.tool_call_id, open.shift(), 'a result without its call');
    else assert.deepEqual(open, [], 'a call without its result');
    if (message.tool_calls) open = message.tool_calls.map(({ id, function: it }) => JSON.parse(it.arguments) && id);
  }
  assert.deepEqual(open, [], 'a call without its result');
}

function send(response, request, { calls = [], text, delta, status, body, headers, raw, usage }) {
  if (raw) return raw(response);
  const asJson = (code, value) =>
    response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
  if (status) return asJson(status, body);
  const wire = calls.map(([name, args], index) => ({
    index,
    id: `call_${index}`,
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  const finish_reason = calls.length ? 'tool_calls' : 'stop';
  usage ??= { prompt_tokens: Math.ceil(JSON.stringify(request).length / 4), completion_tokens: 20 };
  if (!request.stream) {
    return asJson(200, { choices: [{ message: { content: text, tool_calls: wire, ...delta }, finish_reason }], usage });
  }
  const pieces = (whole) => whole?.match(/[^]{1,9}/gu) ?? [];
  const deltas = [
    { role: 'assistant', ...delta },
    ...pieces(text).map((content) => ({ content })),
    ...wire.flatMap(({ index, id, function: it }) => [
      { tool_calls: [{ index, id, type: 'function', function: { name: it.name, arguments: '' } }] },
      ...pieces(it.arguments).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  const chunks = [...deltas.map((it) => ({ choices: [{ delta: it }] })), { choices: [{ delta: {}, finish_reason }] }];
  if (request.stream_options?.include_usage) chunks.push({ choices: [], usage });
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': keep-alive\n\n');
  chunks.forEach((chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`));
  response.end('data: [DONE]\n\n');
}

/** Turns a generator, which gets the first request, into a function from each request to its answer. */
export function scripted(script) {
  let running, wantsRequest;
  return async (request) => {
    const given = running && (wantsRequest ? request : bare(lastOf(request, 'tool')));
    const { value } = await (running ??= script(request)).next(given);
    assert.ok(value, `the script has ended, and was asked: ${JSON.stringify(request.messages.slice(-2))}`);
    wantsRequest = value.wantsRequest;
    return value;
  };
}

export async function startModel() {
  const model = { requests: [], errors: [], answer: () => assert.fail('no script is playing') };
  const server = createServer(async (incoming, response) => {
    try {
      const request = Object.defineProperty(await json(incoming), 'headers', { value: incoming.headers });
      model.requests.push(request);
      assert.equal(incoming.url, '/v1/chat/completions');
      checkPairs(request);
      send(response, request, await model.answer(request));
    } catch (error) {
      model.errors.push(error);
      response.writeHead(402).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const base = `http://127.0.0.1:${server.address().port}/v1`;
  return Object.assign(model, {
    base,
    env: { LLM_API_BASE: base, LLM_API_KEY: KEY, LLM_MODEL_ID: 'scripted' },
    play: (script) => (model.answer = scripted(script)),
    close: () => server.close().closeAllConnections(),
  });
}

/** Starts the binary, in a terminal if asked. `output` grows as it prints; `ended` gives the exit status. */
export function launch(home, args, { env, inTerminal } = {}) {
  const options = { env: { ...home.env, TERM: 'xterm', ...env }, cwd: home.scratch };
  const line = [BIN, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
  const child = inTerminal
    ? spawn('script', ['-qec', `stty cols 200; exec ${line}`, '/dev/null'], options)
    : spawn(BIN, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const run = { child, stdout: '', output: '', ended: once(child, 'close').then(([code, signal]) => code ?? signal) };
  child.stdout.setEncoding('utf8').on('data', (text) => ((run.stdout += text), (run.output += text)));
  child.stderr.setEncoding('utf8').on('data', (text) => (run.output += text));
  let seen = 0;
  run.type = (keys) => child.stdin.write(keys);
  /** Waits for `pattern` in what has been printed since the last wait. */
  run.shows = async (pattern) => {
    const found = await until(
      () => `${pattern} in:\n${run.output}`,
      () => run.output.slice(seen).match(pattern),
      60_000,
    );
    seen += found.index + found[0].length;
  };
  return run;
}

/**
 * One home, fixture server, model and managed browser for a test file. The fields are set by the time a test runs.
 * `await runner.run(goal, function* (request) {...})` gives what `--json` printed, with `code` and `output`.
 */
export function useRunner({ flags = HEADLESS, env = {}, prepare } = {}) {
  const runner = { flags: [...flags, '--profile', 'runs'] };
  let started;
  const start = async () => {
    runner.home = new Home(env);
    runner.site = await startSite(runner.home.scratch);
    runner.model = await startModel();
    await prepare?.(runner);
    // A client that stays keeps the browser up from one run to the next.
    await (await runner.home.connect(runner.flags)).callTool({ name: 'get_windows_and_tabs', arguments: {} });
  };
  runner.launch = (args, options = {}) =>
    launch(runner.home, ['run', ...args, ...runner.flags], {
      ...options,
      env: { ...runner.model.env, ...options.env },
    });
  runner.run = async (goal, script, { args = [], env: more } = {}) => {
    if (script) runner.model.play(script);
    const run = runner.launch([...(goal ? [goal] : []), '--json', ...args], { env: more });
    const code = await run.ended;
    if (runner.model.errors.length) throw runner.model.errors.splice(0)[0];
    assert.match(run.stdout, /^\{/, run.output);
    return { ...JSON.parse(run.stdout), code, output: run.output };
  };
  before(() => (started ??= start()));
  beforeEach(async () => {
    await (started ??= start());
    runner.site.reports.length = runner.model.requests.length = 0;
  });
  afterEach(() => assert.deepEqual(runner.model.errors.splice(0), []));
  after(async () => {
    runner.site?.close();
    runner.model?.close();
    await runner.home?.remove();
  });
  return runner;
}
