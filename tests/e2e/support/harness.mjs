// What every end-to-end test shares: a fixture server, and Tabclaw behind the official MCP client.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, before, beforeEach } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CHROME, CHROME_ARGS, locate, PRODUCTS } from '../../yardstick/products.mjs';
import { serve } from '../../yardstick/site.mjs';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const BIN = resolve(process.env.TABCLAW_BIN ?? resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target', 'debug/tabclaw'));
export const ALLOW_FIXTURES = ['--allow', '127.0.0.1', '--allow', 'localhost'];
export const HEADLESS = ['--browser', 'headless', ...ALLOW_FIXTURES];

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(what, probe, timeoutMs = 20_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const found = await probe();
    if (found) return found;
    assert.ok(Date.now() < deadline, `gave up waiting for ${typeof what === 'function' ? what() : what}`);
    await sleep(25);
  }
}

/** Asks a child process to end, and kills it if it will not. */
export async function end(child, signal = 'SIGTERM') {
  if (!child.kill(signal)) return;
  const impatience = setTimeout(() => child.kill('SIGKILL'), 15_000);
  await once(child, 'exit');
  clearTimeout(impatience);
}

export const textOf = (result) => result.content.map((part) => part.text ?? '').join('\n');
export const indexIn = (snapshot, name) => {
  try {
    return locate(PRODUCTS.tabclaw, snapshot, name);
  } catch (error) {
    throw new Error(`${error.message}:\n${snapshot.slice(0, 3000)}`, { cause: error });
  }
};
export const tabIn = (reply) => Number(reply.match(/\btab (\d+)/i)?.[1] ?? assert.fail(`no tab id in: ${reply}`));

/** A scratch folder with a Tabclaw home of its own, and the ways to run the binary in it. */
export class Home {
  clients = [];

  constructor(env = {}) {
    assert.ok(existsSync(BIN), `${BIN} is missing: run cargo build, or set TABCLAW_BIN`);
    this.scratch = mkdtempSync(join(tmpdir(), 'tabclaw-test-'));
    this.env = {
      PATH: process.env.PATH,
      HOME: this.scratch,
      TABCLAW_HOME: join(this.scratch, 'home'),
      TABCLAW_PORT: '0',
      // No port, so that a test without a server of its own cannot reach the developer's phone.
      ANDROID_ADB_SERVER_PORT: 'none',
      ...(CHROME && { TABCLAW_CHROME: CHROME }),
      TABCLAW_CHROME_ARGS: CHROME_ARGS.join(' '),
      ...env,
    };
  }

  /** Runs a command to its end, and gives `{ code, stdout, stderr, output }`. */
  run(...args) {
    const options = { env: this.env, cwd: this.scratch, timeout: 90_000, maxBuffer: 1 << 26 };
    return new Promise((done) => {
      execFile(BIN, args, options, (error, stdout, stderr) =>
        done({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr, output: stdout + stderr }),
      ).stdin.end();
    });
  }

  /** The output of a command that must succeed. */
  async must(...args) {
    const { code, stdout, output } = await this.run(...args);
    assert.equal(code, 0, output);
    return stdout;
  }

  async status() {
    return JSON.parse(await this.must('status', '--json'));
  }

  /** The running hub's HTTP address and token. */
  async http() {
    const { url, tokenFile } = await this.status();
    const token = readFileSync(tokenFile, 'utf8').trim();
    return { origin: new URL(url).origin, token, tokenFile, headers: { authorization: `Bearer ${token}` } };
  }

  /** Starts `tabclaw serve`, which `remove` stops, and gives its HTTP address and token. */
  async serve(flags = HEADLESS) {
    spawn(BIN, ['serve', ...flags], { env: this.env, stdio: 'ignore' });
    await until('the hub', async () => /"url": ?"http/.test((await this.run('status', '--json')).stdout));
    return this.http();
  }

  /** How an MCP client starts `tabclaw mcp` with these flags. */
  launch(flags) {
    return { command: BIN, args: ['mcp', ...flags], env: this.env, cwd: this.scratch };
  }

  async connect(flags = HEADLESS) {
    const client = new Client({ name: 'e2e', version: '1' });
    this.clients.push(client);
    await client.connect(new StdioClientTransport(this.launch(flags)));
    return client;
  }

  async remove() {
    await Promise.all(this.clients.map((client) => client.close()));
    const { code, output } = await this.run('stop');
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 10 });
    assert.equal(code, 0, output);
  }
}

/** The fixture server, with pages given as text. `{{OTHER}}` in a page stands for a second site. */
export async function startSite(root) {
  const site = await serve(root);
  site.add = (body, { path = `/page-${site.routes.size}`, type = 'text/html; charset=utf-8', headers } = {}) => {
    const isPage = type.startsWith('text/html');
    const head = '<!doctype html><html lang="en"><script src="/report.js"></script>';
    const content = isPage ? head + body.replaceAll('{{OTHER}}', site.other) : body;
    site.routes.set(path, (_, response) => response.writeHead(200, { 'content-type': type, ...headers }).end(content));
    return site.origin + path;
  };
  /** Waits for as many reports as expected, which must be just these, in any order. */
  site.expect = async (...expected) => {
    const wanted = () => `the reports ${JSON.stringify(expected)}; got ${JSON.stringify(site.reports)}`;
    await until(wanted, () => site.reports.length >= expected.length, 10_000);
    assert.deepEqual(site.reports.splice(0).sort(), expected.sort());
  };
  return site;
}

/** An agent's verbs over one MCP connection. */
export class Agent {
  constructor(client, site) {
    Object.assign(this, { client, site });
  }

  result(name, args = {}, options = {}) {
    return this.client.callTool({ name, arguments: args }, undefined, options);
  }

  /** The text of a call that must succeed. */
  async call(name, args, options) {
    const result = await this.result(name, args, options);
    assert.ok(!result.isError, `${name} failed: ${textOf(result)}`);
    return textOf(result);
  }

  /** The text of a call that must fail. */
  async refusal(name, args, options) {
    const result = await this.result(name, args, options);
    assert.ok(result.isError, `${name} should have failed, and said: ${textOf(result).slice(0, 1000)}`);
    return textOf(result);
  }

  /** Serves `html` and goes there. */
  open(html, options) {
    return this.call('chrome_navigate', { url: this.site.add(html, options) });
  }

  read(args) {
    return this.call('chrome_read_dom', args);
  }

  /** The index that a reader of the snapshot would take for `name`. */
  async index(name) {
    return indexIn(await this.read(), name);
  }

  async click(name, args) {
    return this.call('chrome_interact_index', { index: await this.index(name), ...args });
  }

  async fill(name, text, args) {
    return this.call('chrome_fill_index', { index: await this.index(name), text, ...args });
  }
}

/** One home, fixture server and connected agent for a test file. The fields are set by the time a test runs. */
export function useAgent(flags = HEADLESS, env = {}) {
  const agent = new Agent();
  let started;
  const start = async () => {
    agent.home = new Home(env);
    agent.site = await startSite(agent.home.scratch);
    agent.client = await agent.home.connect(flags);
  };
  // Node 20 does not wait for a top-level `before` ahead of `beforeEach`.
  before(() => (started ??= start()));
  beforeEach(async () => {
    await (started ??= start());
    agent.site.reports.length = 0;
  });
  after(async () => {
    agent.site?.close();
    await agent.home?.remove();
  });
  return agent;
}

/** A home that lasts for one test. */
export function homeFor(test, env) {
  const home = new Home(env);
  test.after(() => home.remove());
  return home;
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, an ended process stays listed.
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
