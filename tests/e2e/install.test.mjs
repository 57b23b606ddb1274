// `tabclaw install --client`, `uninstall` and shell completions.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { BIN, homeFor, ROOT } from './support/harness.mjs';

const CONFIGS = {
  'claude-code': ['.claude.json', '{"numStartups":12345678901234567890,"projects":{"/a":{"mcpServers":{}}}}'],
  'claude-desktop': ['.config/Claude/claude_desktop_config.json', '{\n    "mcpServers": {}\n}'],
  codex: ['.codex/config.toml', '# mine\r\nmodel = "o" # mine\r\n\r\n[mcp_servers.other]\r\ncommand = "x"\r\n'],
  cursor: ['.cursor/mcp.json', '\ufeff{\r\n  "mcpServers": {\r\n    "other": { "command": "x" }\r\n  }\r\n}\r\n'],
  vscode: ['.config/Code/User/mcp.json', '{\n\t// mine\n\t"servers": {\n\t\t"other": {}, /* mine */\n\t},\n}\n'],
  gemini: ['.gemini/settings.json', ''],
};
const EVERY_CLIENT = Object.keys(CONFIGS).flatMap((name) => ['--client', name]);

const read = (home, path) => fs.readFileSync(join(home.scratch, path), 'utf8');
function write(home, path, text) {
  fs.mkdirSync(dirname(join(home.scratch, path)), { recursive: true });
  fs.writeFileSync(join(home.scratch, path), text);
}
async function must(home, ...args) {
  const { code, stdout, output } = await home.run(...args);
  assert.equal(code, 0, output);
  return stdout;
}

/** Every file outside Tabclaw's home folder with its text or, if `stamped`, every file with its time of change. */
function files(home, stamped) {
  const all = fs.readdirSync(home.scratch, { recursive: true }).filter((path) => fs.statSync(join(home.scratch, path)).isFile());
  const entry = (path) => [path, stamped ? fs.statSync(join(home.scratch, path)).mtimeMs : read(home, path)];
  return Object.fromEntries(all.filter((path) => stamped || !path.startsWith('home/')).map(entry));
}

test('install keeps what was there, changes nothing the second time, and uninstall gives every byte back', async (t) => {
  const home = homeFor(t);
  for (const [path, text] of Object.values(CONFIGS)) write(home, path, text);
  const browsers = ['google-chrome', 'chromium', 'microsoft-edge', 'BraveSoftware/Brave-Browser', 'vivaldi'];
  for (const browser of browsers) write(home, `.config/${browser}/Local State`, '{}');
  const before = files(home);

  await must(home, 'install', ...EVERY_CLIENT);
  for (const browser of browsers) {
    assert.equal(JSON.parse(read(home, `.config/${browser}/NativeMessagingHosts/dev.tabclaw.host.json`)).path, fs.realpathSync(BIN));
  }
  for (const [path, text] of Object.values(CONFIGS)) {
    assert.ok(read(home, path).includes(fs.realpathSync(BIN)), path);
    assert.deepEqual(read(home, path).match(/mine|other|\d{20}/g), text.match(/mine|other|\d{20}/g), path);
    assert.equal(read(home, `${path}.tabclaw-backup`), text);
  }
  for (const folder of ['.claude', '.agents']) {
    assert.equal(read(home, `${folder}/skills/tabclaw/SKILL.md`), fs.readFileSync(join(ROOT, 'skills/tabclaw/SKILL.md'), 'utf8'));
  }

  const installed = files(home, true);
  await must(home, 'install', ...EVERY_CLIENT);
  assert.deepEqual(files(home, true), installed);

  await must(home, 'uninstall');
  assert.deepEqual(files(home), before);
  assert.ok(!fs.existsSync(join(home.env.TABCLAW_HOME, 'extension')));
  assert.match(await must(home, 'uninstall'), /Nothing was installed/);
});

test('a new entry starts a server in the same home folder, and files that install made are removed', async (t) => {
  const home = homeFor(t);
  await must(home, 'install', '--client', 'Cursor,codex');
  const { command, args, env } = JSON.parse(read(home, '.cursor/mcp.json')).mcpServers.tabclaw;
  const client = new Client({ name: 'e2e', version: '1' });
  home.clients.push(client);
  await client.connect(new StdioClientTransport({ command, args, env: { ...env, TABCLAW_PORT: '0' } }));
  assert.ok(!(await client.callTool({ name: 'chrome_tool_docs' })).isError);
  assert.ok((await home.status()).pid);
  await must(home, 'uninstall');
  assert.deepEqual(files(home), {});
});

test('a file that cannot be parsed is left alone, and the other clients are still set up', async (t) => {
  const home = homeFor(t);
  const broken = { '.cursor/mcp.json': '{\n"mcpServers": {\n', '.codex/config.toml': 'a = 1\nmodel = o\n' };
  for (const [path, text] of Object.entries(broken)) write(home, path, text);
  const { code, stderr } = await home.run('install', '--client', 'cursor,codex,gemini');
  assert.equal(code, 1);
  assert.match(stderr, /mcp\.json was left alone: .*line[^]*config\.toml was left alone: line 2/);
  for (const [path, text] of Object.entries(broken)) assert.equal(read(home, path), text);
  assert.ok(JSON.parse(read(home, '.gemini/settings.json')).mcpServers.tabclaw);
  assert.equal((await home.run('install', '--client', 'notepad')).code, 2);
});

test("the person's flags, link, permissions and later edits all stay", async (t) => {
  const home = homeFor(t);
  const tabclaw = { command: '/old/tabclaw', args: ['mcp', '--profile', 'work'], timeout: 5 };
  write(home, 'dotfiles/gemini.json', JSON.stringify({ mcpServers: { tabclaw } }));
  fs.chmodSync(join(home.scratch, 'dotfiles/gemini.json'), 0o640);
  const link = join(home.scratch, '.gemini/settings.json');
  fs.mkdirSync(dirname(link));
  fs.symlinkSync('../dotfiles/gemini.json', link);

  await must(home, 'install', '--client', 'gemini');
  const settings = JSON.parse(read(home, 'dotfiles/gemini.json'));
  const env = { TABCLAW_HOME: home.env.TABCLAW_HOME };
  assert.deepEqual(settings.mcpServers.tabclaw, { ...tabclaw, command: fs.realpathSync(BIN), env });
  assert.ok(fs.lstatSync(link).isSymbolicLink());
  assert.equal(fs.statSync(link).mode & 0o777, 0o640);

  const skill = '.agents/skills/tabclaw/SKILL.md';
  write(home, skill, 'first edit');
  await must(home, 'install');
  assert.equal(read(home, `${skill}.tabclaw-backup`), 'first edit');

  write(home, skill, 'second edit');
  write(home, 'dotfiles/gemini.json', JSON.stringify({ ...settings, theme: 'dark' }));
  await must(home, 'uninstall');
  assert.deepEqual(JSON.parse(read(home, 'dotfiles/gemini.json')), { mcpServers: {}, theme: 'dark' });
  assert.equal(read(home, skill), 'second edit');
});

test('uninstall finds the usual places after the home folder was deleted', async (t) => {
  const home = homeFor(t);
  await must(home, 'install', ...EVERY_CLIENT);
  fs.rmSync(home.env.TABCLAW_HOME, { recursive: true });
  await must(home, 'uninstall');
  assert.deepEqual(files(home), {});
});

test('bash completes commands, clients and tools, and other shells get a script', async (t) => {
  const home = homeFor(t);
  write(home, 'completions.bash', await must(home, 'completions', 'bash'));
  const script = 'source completions.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tabclaw "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"';
  const complete = (line) => String(execFileSync('bash', ['-c', script, 'bash', ...line.split(' ')], { cwd: home.scratch })).trim();
  assert.equal(complete('tabclaw un'), 'uninstall');
  assert.equal(complete('tabclaw install --client cl'), 'claude-code claude-desktop');
  assert.equal(complete('tabclaw call chrome_nav'), 'chrome_navigate');
  for (const shell of ['zsh', 'fish', 'powershell']) assert.match(await must(home, 'completions', shell), /doctor/);
});
