// A runner that also has the replicas, for the tests of skills, recipes and Claw Agent's tools.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after } from 'node:test';
import { startReplicas } from '../../replicas/serve.mjs';
import { call, finish, useRunner } from './model.mjs';

/** Writes a file under `folder`, with the folders on its way. */
export function put(folder, path, text) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}

/** `yield* fields(tool, args)` gives the JSON in the tool's reply. Its `reply` is the whole text. */
export function* fields(tool, args) {
  const reply = yield call(tool, args);
  const line = reply.match(/^\{.*\}$/m) ?? assert.fail(`${tool} gave no JSON: ${reply}`);
  return Object.defineProperty(JSON.parse(line[0]), 'reply', { value: reply });
}

export function useErrands(options) {
  const runner = useRunner({ ...options, prepare: async () => (runner.replicas = await startReplicas()) });
  after(() => runner.replicas?.close());
  runner.go = (path) => call('chrome_navigate', { url: runner.replicas.origin + path });
  runner.put = (path, text) => put(runner.home.env.TABCLAW_HOME, path, text);
  /** Runs steps that may fail on purpose, and checks that the last of them was reached. */
  runner.steps = async (steps) => {
    runner.replicas.reports.length = 0;
    const script = async function* (request) {
      yield* steps(request);
      yield finish('the end', 'partial');
    };
    const outcome = await runner.run('Try the tools', script, { env: { MAX_STEPS: '100', STUCK_THRESHOLD: '50' } });
    assert.equal(outcome.answer, 'the end', outcome.output);
    return outcome;
  };
  return runner;
}
