// Sites that the gate takes for public ones. Chrome maps their names to the fixture server, and nothing else resolves them.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { CHROME_ARGS } from '../../yardstick/products.mjs';
import { Agent } from './harness.mjs';

export const MAP_TEST_NAMES = '--host-resolver-rules=MAP *.test 127.0.0.1';

/** A fixture address under another host's name. */
export const at = (host, url) => url.replace('127.0.0.1', host);

export function writeHomeFile(home, name, text) {
  mkdirSync(home.env.TABCLAW_HOME, { recursive: true });
  writeFileSync(join(home.env.TABCLAW_HOME, name), text);
}

/** The flag has a space in it, so the home must have no TABCLAW_CHROME_ARGS to outweigh the file. */
export function configure(home, more = '') {
  writeHomeFile(home, 'config.toml', `chrome_args = ${JSON.stringify([...CHROME_ARGS, MAP_TEST_NAMES])}\n${more}`);
}

export const chose = (choice) => ({ action: 'accept', content: { choice } });

/** An agent whose client shows forms. Each takes the next of `answers`, a result or a function, and is kept in `asked`. */
export async function askedAgent(home, site, flags) {
  const client = new Client({ name: 'e2e', version: '1' }, { capabilities: { elicitation: {} } });
  const agent = Object.assign(new Agent(client, site), { answers: [], asked: [] });
  client.setRequestHandler(ElicitRequestSchema, ({ params }, extra) => {
    agent.asked.push(params.message);
    const answer = agent.answers.shift() ?? { action: 'cancel' };
    return typeof answer === 'function' ? answer(extra) : answer;
  });
  home.clients.push(client);
  await client.connect(new StdioClientTransport(home.launch(flags)));
  return agent;
}
