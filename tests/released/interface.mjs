// What a binary offers to programs, as a line for each tool, other name, command and route:
//   tool chrome_switch_tab tabId:integer! sessionId:string
// An argument is NAME:TYPE, then its choices in brackets, then ! if it is required. A command's places are #1, #2 and so on.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toolsAt } from '../e2e/support/evidence.mjs';
import { ROOT } from '../e2e/support/harness.mjs';

// The binary lists neither its routes nor its tools' other names, so these are taken from the manual, and each is tried.
const ROUTES = [
  ...['/health', '/tools', '/panel', '/feedback', '/panel-data', '/feedback-data'].map((path) => ['GET', path]),
  ...['/mcp', '/tool/chrome_tool_docs', '/feedback-note'].map((path) => ['POST', path]),
];
const otherNames = () => [
  'browserclaw_navigate',
  'devtools_open',
  ...all(readFileSync(join(ROOT, 'docs/evidence-tools.md'), 'utf8'), /^Other endings: (.*)/gm)
    .flatMap((endings) => all(endings, /`(\w+)`/g))
    .map((ending) => `browser_${ending}`),
];

const all = (text, pattern) => [...text.matchAll(pattern)].map((found) => found[1]);

function argument(name, type, choices, isRequired) {
  return `${name}:${type}${choices ? `(${choices.map(encodeURIComponent).join('|')})` : ''}${isRequired ? '!' : ''}`;
}

function within({ properties = {}, required = [], items }, path = '') {
  const parts = Object.entries(properties).map(([key, it]) => [
    path ? `${path}.${key}` : key,
    it,
    required.includes(key),
  ]);
  if (items) parts.push([`${path}.*`, items, false]);
  return parts.flatMap(([name, it, isRequired]) => [argument(name, it.type, it.enum, isRequired), ...within(it, name)]);
}

async function toolLines(server) {
  const { tools } = await (await fetch(`${server.origin}/tools`, { headers: server.headers })).json();
  const describe = (tool) => toolsAt(server).post('chrome_tool_docs', { tool });
  const lines = [];
  for (const { name, inputSchema } of tools) {
    const { reply } = await describe(name);
    // A schema leaves out an argument's other names, and arguments that have no job.
    const unlisted = new Set([...all(reply, /; also `(\w+)`/g), ...all(reply, /- `(\w+)` is accepted/g)]);
    const more = [...unlisted].filter((it) => !inputSchema.properties[it]).map((it) => argument(it, 'unlisted'));
    lines.push(['tool', name, ...within(inputSchema), ...more].join(' '));
  }
  for (const name of otherNames()) {
    const { success, tools: found } = await describe(name);
    if (success) lines.push(`name ${name} for ${found[0].name}`);
  }
  return lines;
}

async function commandLines(home, words = []) {
  const help = await home.must(...words, '-h');
  const rows = (title) => help.match(new RegExp(`^${title}:\\n((?: .*\\n)+)`, 'm'))?.[1].match(/.+/g) ?? [];
  const choices = (row) => row.match(/\[possible values: (.*?)\]/)?.[1].split(', ');
  const usage = help.match(/^Usage: (.*)/m)[1].split(' ');
  const places = rows('Arguments').map((row, at) => {
    const [, bracket, dots] = row.match(/^ +([<[])\w+[>\]](\.\.\.)?/);
    return argument(`#${at + 1}`, dots ? 'values' : 'value', choices(row), bracket === '<');
  });
  const flags = rows('Options').flatMap((row) => {
    const [, short, long, value] = row.match(/^ +(?:(-\w), )?(--[\w-]+)(?: ([<[]))?/);
    const type = { '<': 'value', '[': 'flag-or-value' }[value] ?? 'flag';
    return [long, short].filter(Boolean).map((name) => argument(name, type, choices(row), usage.includes(name)));
  });
  const lines = [['command', 'tabclaw', ...words, ...places, ...flags].join(' ')];
  for (const name of rows('Commands').map((row) => row.trim().split(' ')[0])) {
    if (name !== 'help') lines.push(...(await commandLines(home, [...words, name])));
  }
  return lines;
}

async function routeLines({ origin, headers }) {
  const lines = [];
  for (const [method, path] of ROUTES) {
    const response = await fetch(origin + path, { method, headers, body: method === 'POST' ? '{}' : undefined });
    await response.body?.cancel();
    if (![404, 405].includes(response.status)) lines.push(`route ${method} ${path}`);
  }
  return lines;
}

export async function interfaceOf(home) {
  const server = await home.serve();
  return [...(await toolLines(server)), ...(await commandLines(home)), ...(await routeLines(server)), ''].join('\n');
}

function parse(text) {
  const entry = (line) => {
    const words = line.split(' ');
    const described = words
      .filter((word) => word.includes(':'))
      .map((word) => {
        const [, name, type, choices, mark] = word.match(/^(.+):([\w-]+)(?:\((.*)\))?(!)?$/) ?? assert.fail(word);
        return [name, { type, choices: choices?.split('|'), isRequired: !!mark }];
      });
    return [words.filter((word) => !word.includes(':')).join(' '), new Map(described)];
  };
  return new Map(text.match(/.+/g).map(entry));
}

const WIDER = { integer: 'number', value: 'values' };

function faultOf(old, now) {
  if (!now) return 'is gone';
  if (old.type !== 'unlisted' && ![old.type, WIDER[old.type]].includes(now.type)) return `is now of type ${now.type}`;
  if (now.choices && !old.choices && old.type !== 'unlisted') return 'now takes only some values';
  const lost = old.choices?.filter((choice) => now.choices && !now.choices.includes(choice));
  return lost?.length ? `has lost ${lost.join(', ')}` : undefined;
}

/** What would stop a program written for `released` from working with `today`. */
export function breaks(released, today) {
  const offered = parse(today);
  return [...parse(released)].flatMap(([what, before]) => {
    const after = offered.get(what);
    if (!after) return [`${what} is gone`];
    const faults = [...before].map(([name, old]) => [name, faultOf(old, after.get(name))]);
    for (const [name, { isRequired }] of after) {
      // No old program gives a new argument, so what that one requires within it is no break.
      const couldBeLeftOut = !name.includes('.') || before.has(name.replace(/\.[^.]+$/, ''));
      if (isRequired && couldBeLeftOut && !before.get(name)?.isRequired) faults.push([name, 'is now required']);
    }
    return faults.filter(([, fault]) => fault).map(([name, fault]) => `${what}: ${name} ${fault}`);
  });
}
