// Tabclaw and its peers behind one set of verbs, each driven over stdio by the official MCP client.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const onPath = (name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)).find(existsSync);

export const CHROME = process.env.TABCLAW_CHROME ?? onPath('chromium') ?? onPath('google-chrome');
export const CHROME_ARGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

const tabclaw = {
  launch: (scratch) => ({
    command: resolve(process.env.TABCLAW_BIN ?? 'target/release/tabclaw'),
    args: ['mcp', '--browser', 'headless', '--allow', '127.0.0.1', '--allow', 'localhost'],
    env: {
      TABCLAW_HOME: join(scratch, 'home'),
      TABCLAW_PORT: '0',
      TABCLAW_CHROME: CHROME,
      TABCLAW_CHROME_ARGS: CHROME_ARGS.join(' '),
    },
  }),
  shutdown: ({ command, env }) => execFileSync(command, ['stop'], { env, stdio: 'ignore', timeout: 10_000 }),
  ref: (line) => Number(line.match(/^[\s+~-]*\[(\d+)\]/)?.[1]) || undefined,
  verbs: (call) => ({
    open: (url) => call('chrome_navigate', { url }),
    read: () => call('chrome_read_dom', {}),
    find: (query) => call('chrome_grep', { query }),
    click: (index) => call('chrome_interact_index', { index }),
    clickAndSee: (index) => call('chrome_interact_index', { index, includeDelta: true }),
    double_click: (index) => call('chrome_interact_index', { index, action: 'double_click' }),
    right_click: (index) => call('chrome_interact_index', { index, action: 'right_click' }),
    hover: (index) => call('chrome_interact_index', { index, action: 'hover' }),
    drag: (index, to) => call('chrome_interact_index', { index, action: 'drag', end: { index: to } }),
    fill: (index, text) => call('chrome_fill_index', { index, text }),
    select: (index, text) => call('chrome_fill_index', { index, text }),
    press: (keys) => call('chrome_keyboard', { keys }),
    upload: (index, filePath) => call('chrome_upload_file', { index, filePath }),
    dialog: (accept, promptText) => call('chrome_handle_dialog', { action: accept ? 'accept' : 'dismiss', promptText }),
    goal: (args) => call('chrome_act_toward_goal', args),
  }),
};

const playwright = {
  launch(scratch) {
    const config = join(scratch, 'config.json');
    writeFileSync(config, JSON.stringify({ browser: { launchOptions: { args: CHROME_ARGS } } }));
    return {
      command: installed('.bin/playwright-mcp'),
      args: ['--headless', '--isolated', '--no-sandbox', '--executable-path', CHROME, '--config', config],
    };
  },
  ref: (line) => line.match(/\[ref=(\w+)\]/)?.[1],
  verbs: (call) => ({
    open: (url) => call('browser_navigate', { url }),
    read: () => call('browser_snapshot', {}),
    find: (text) => call('browser_find', { text }),
    click: (target) => call('browser_click', { target }),
    clickAndSee: async (target) => (await call('browser_click', { target })) + (await call('browser_snapshot', {})),
    double_click: (target) => call('browser_click', { target, doubleClick: true }),
    right_click: (target) => call('browser_click', { target, button: 'right' }),
    hover: (target) => call('browser_hover', { target }),
    drag: (startTarget, endTarget) => call('browser_drag', { startTarget, endTarget }),
    fill: (target, text) => call('browser_type', { target, text }),
    select: (target, option) => call('browser_select_option', { target, values: [option] }),
    press: (key) => call('browser_press_key', { key }),
    async upload(target, path) {
      await call('browser_click', { target });
      return call('browser_file_upload', { paths: [path] });
    },
    dialog: (accept, promptText) => call('browser_handle_dialog', { accept, promptText }),
  }),
};

const devtools = {
  launch: () => ({
    command: installed('.bin/chrome-devtools-mcp'),
    args: [
      ...['--headless', '--isolated', '--executablePath', CHROME, '--viewport', '1280x720'],
      ...['--no-usageStatistics', '--no-performanceCrux'],
      ...CHROME_ARGS.map((arg) => `--chromeArg=${arg}`),
    ],
    env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' },
  }),
  ref: (line) => line.match(/uid=(\S+)/)?.[1],
  verbs(send) {
    const call = (name, args) => send(name, { pageId: 1, ...args });
    return {
      open: (url) => call('navigate_page', { type: 'url', url }),
      read: () => call('take_snapshot'),
      find: () => call('take_snapshot'),
      click: (uid) => call('click', { uid }),
      clickAndSee: (uid) => call('click', { uid, includeSnapshot: true }),
      double_click: (uid) => call('click', { uid, dblClick: true }),
      hover: (uid) => call('hover', { uid }),
      drag: (from_uid, to_uid) => call('drag', { from_uid, to_uid }),
      fill: (uid, value) => call('fill', { uid, value }),
      select: (uid, value) => call('fill', { uid, value }),
      press: (key) => call('press_key', { key }),
      upload: (uid, path) => call('upload_file', { uid, filePaths: [path] }),
      dialog: (accept, promptText) => call('handle_dialog', { action: accept ? 'accept' : 'dismiss', promptText }),
    };
  },
};

const agentBrowser = {
  launch: (scratch, everyTool) => ({
    command: installed(`agent-browser/bin/agent-browser-${process.platform}-${process.arch}`),
    args: everyTool ? ['mcp', '--tools', 'all'] : ['mcp'],
    env: {
      AGENT_BROWSER_EXECUTABLE_PATH: CHROME,
      AGENT_BROWSER_ARGS: CHROME_ARGS.join(','),
      AGENT_BROWSER_NAMESPACE: scratch.slice(-6),
      AGENT_BROWSER_NO_AUTO_DIALOG: '1',
      AGENT_BROWSER_DEFAULT_TIMEOUT: '5000',
      AGENT_BROWSER_IDLE_TIMEOUT_MS: '60000',
    },
  }),
  shutdown: ({ command, env }) => execFileSync(command, ['close'], { env, stdio: 'ignore', timeout: 10_000 }),
  ref: (line) => line.match(/ref=(e\d+)/)?.[1].replace('e', '@e'),
  verbs(send) {
    const call = (name, args) => send(`agent_browser_${name}`, args);
    const read = () => call('snapshot', { interactive: false });
    return {
      open: (url) => call('open', { url }),
      read,
      find: () => call('snapshot', { interactive: true }),
      click: (selector) => call('click', { selector }),
      clickAndSee: async (selector) => (await call('click', { selector })) + (await read()),
      double_click: (selector) => call('dblclick', { selector }),
      hover: (selector) => call('hover', { selector }),
      drag: (source, target) => call('drag', { source, target }),
      fill: (selector, text) => call('fill', { selector, text }),
      select: (selector, option) => call('select', { selector, values: [option] }),
      press: (key) => call('press', { key }),
      upload: (selector, path) => call('upload', { selector, files: [path] }),
      dialog: (accept, text) => (accept ? call('dialog_accept', { text }) : call('dialog_dismiss', {})),
    };
  },
};

export const PRODUCTS = { tabclaw, playwright, devtools, 'agent-browser': agentBrowser };

/** Starts a product in a scratch folder of its own. A verb returns the reply's text, and throws on a tool error. */
export async function start(name, { everyTool = false, timeout = 60_000, args = [], env = {} } = {}) {
  const product = PRODUCTS[name];
  if (!product) throw new Error(`no product "${name}": choose from ${Object.keys(PRODUCTS).join(', ')}`);
  const scratch = mkdtempSync(join(tmpdir(), 'yardstick-'));
  const launch = product.launch(scratch, everyTool);
  if (!existsSync(launch.command)) {
    rmSync(scratch, { recursive: true });
    console.log(`${name} is not built`);
    process.exit(1);
  }
  launch.args.push(...args);
  launch.env = { PATH: process.env.PATH, HOME: process.env.HOME, ...launch.env, ...env };
  const transport = new StdioClientTransport({ ...launch, cwd: scratch, stderr: 'ignore' });
  const client = new Client({ name: 'yardstick', version: '1' });
  await client.connect(transport);

  async function call(tool, args) {
    const result = await client.callTool({ name: tool, arguments: args }, undefined, { timeout });
    const text = result.content.map((part) => part.text ?? '').join('\n');
    if (result.isError) throw new Error(text);
    return text;
  }

  async function stop() {
    await client.close();
    try {
      product.shutdown?.(launch);
    } catch (error) {
      console.error(`${name} did not stop cleanly: ${error.message}`);
    }
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  return { ...product.verbs(call), ref: product.ref, call, client, launch, pid: transport.pid, scratch, stop };
}

const CONTROL = /\b(button|link|textbox|searchbox|combobox|checkbox|radio|switch|slider|spinbutton|option|menuitem\w*|tab)\b/;
const depth = (line) => line.search(/\S/);

/** The reference a reader would take for `name`: a control so named, else any line that shows it, else that line's parent. */
export function locate(product, snapshot, name) {
  const lines = snapshot.split('\n');
  const matching = lines.filter((line) => line.includes(name));
  const referenced = matching.filter((line) => product.ref(line));
  const isControl = (line) => CONTROL.test(line.split('"')[0]);
  const best =
    referenced.find((line) => isControl(line) && line.includes(`"${name}"`)) ??
    referenced.find(isControl) ??
    referenced.at(-1);
  if (best) return product.ref(best);

  const text = matching.at(-1);
  const parent = text && lines.slice(0, lines.lastIndexOf(text)).findLast((line) => line.trim() && depth(line) < depth(text));
  if (parent && product.ref(parent)) return product.ref(parent);
  throw new Error(`the snapshot offers no reference for "${name}"`);
}
