// Tabclaw's doors without a client library in between, for what a library would not send.
import { spawn } from 'node:child_process';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { BIN, HEADLESS, until } from './harness.mjs';

/** `tabclaw mcp` as lines of JSON, for the length of one test. */
export function rawBridge(test, home, flags = HEADLESS) {
  const child = spawn(BIN, ['mcp', ...flags], { env: home.env, stdio: ['pipe', 'pipe', 'inherit'] });
  test.after(() => child.kill());
  const received = [];
  createInterface({ input: child.stdout }).on('line', (line) => received.push(JSON.parse(line)));
  let lastId = 0;
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const ask = (method, params) => {
    const id = ++lastId;
    send({ id, method, params });
    return until(`the answer to ${method}`, () => received.find((message) => message.id === id), 60_000);
  };
  async function handshake(protocolVersion) {
    const answer = await ask('initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'raw', version: '1' } });
    send({ method: 'notifications/initialized' });
    return answer.result;
  }
  return { child, received, ask, handshake };
}

/** Unlike `fetch`, this sends the Host and Origin headers that it is given. */
export function http(url, { body, ...options } = {}) {
  return new Promise((done, fail) => {
    const method = body === undefined ? 'GET' : 'POST';
    const headers = { 'content-type': 'application/json', ...options.headers };
    request(url, { method, ...options, headers }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      done({ status: response.statusCode, headers: response.headers, text, json: () => JSON.parse(text) });
    })
      .on('error', fail)
      .end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}
