// A small app with a login, a failing API, a WebSocket and a source-mapped error, and ways to ask for evidence of it.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, beforeEach } from 'node:test';
import { transformSync } from 'esbuild';
import { WebSocketServer } from 'ws';
import { HEADLESS, Home, startSite } from './harness.mjs';

export const PASSWORD = 'hunter2!';
export const TOKEN = 'Zx81kQ7vLm20TbYw44Ns';
export const SESSION = 'S9f3Kd02mQpL7aZ5xC11';

export const ORIGINAL = `interface Cart { lines?: { price: number }[] }

function total(cart: Cart): number {
  return cart.lines!.reduce((sum, line) => sum + line.price, 0);
}

const headers = { authorization: 'Bearer ' + localStorage.accessToken, 'content-type': 'application/json' };
const load = () => fetch('/api/orders?page=1', { method: 'POST', headers, body: '{"status":"open"}' });
document.querySelector('button')!.addEventListener('click', load);
const socket = new WebSocket(location.origin.replace('http', 'ws') + '/live');
socket.onopen = () => socket.send('{"subscribe":"orders"}');
socket.onmessage = () => report('live');
load().then(() => total({}));
`;

export const bodyOf = async (request) => Buffer.concat(await request.toArray()).toString();

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** Adds the app to a fixture server, once. `/login` has a form that leads to `/app`, which reports `live`. */
export function shop(site) {
  if (site.shop) return site.shop;
  const built = transformSync(ORIGINAL, { loader: 'ts', minify: true, sourcemap: true, sourcefile: 'src/cart.ts' });
  site.add(`${built.code}//# sourceMappingURL=app.js.map`, { path: '/app.js', type: 'text/javascript' });
  site.add(built.map, { path: '/app.js.map', type: 'application/json' });
  site.routes.set('/favicon.ico', (_, response) => response.writeHead(204).end());
  site.routes.set('/api/login', async (request, response) => {
    const isRight = JSON.parse(await bodyOf(request)).password === PASSWORD;
    const cookie = { 'set-cookie': `sid=${SESSION}; HttpOnly; Path=/; Max-Age=3600; SameSite=Lax` };
    sendJson(response, isRight ? 200 : 401, isRight ? { accessToken: TOKEN } : { error: 'no' }, isRight ? cookie : {});
  });
  site.routes.set('/api/orders', async (request, response) => {
    const body = await bodyOf(request);
    site.shop.orders.push({ url: request.url, headers: request.headers, body });
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return sendJson(response, 401, { error: 'log in first' });
    if (body.includes('closed')) return sendJson(response, 200, { orders: [] });
    sendJson(response, 500, { error: 'column "shipped_at" does not exist' });
  });
  const sockets = new WebSocketServer({ server: site.server, path: '/live' });
  sockets.on('connection', (socket) => socket.on('message', () => socket.send('{"order":41,"state":"packed"}')));
  const close = site.close;
  site.close = () => (sockets.clients.forEach((socket) => socket.terminate()), close());
  const submit = `event.preventDefault();
    fetch('/api/login', { method: 'POST', body: JSON.stringify({ user: user.value, password: password.value }) })
      .then((response) => response.json())
      .then((answer) => { localStorage.accessToken = answer.accessToken; location = '/app'; })`;
  const form = `<title>Sign in</title><form onsubmit="${submit}"><label>User <input id=user></label>
    <label>Password <input id=password type=password></label><button>Sign in</button></form>`;
  const app = '<title>Orders</title><h1>Orders</h1><button>Load orders</button><script src="/app.js"></script>';
  site.shop = { orders: [], login: site.add(form, { path: '/login' }), app: site.add(app, { path: '/app' }) };
  return site.shop;
}

/**
 * Calls tools over HTTP in a named session, for their data. `server` is what `home.serve()` gives.
 * `tool(name, args)` must succeed; `tool.refusal(name, args)` must fail, and gives the message.
 */
export function toolsAt(server, common = {}) {
  const post = async (name, args) => {
    const body = JSON.stringify({ ...common, ...args });
    return (await fetch(`${server.origin}/tool/${name}`, { method: 'POST', headers: server.headers, body })).json();
  };
  const tool = async (name, args) => {
    const answer = await post(name, args);
    assert.ok(answer.ok ?? answer.success, `${name} failed: ${answer.reply}`);
    return answer;
  };
  tool.refusal = async (name, args) => {
    const answer = await post(name, args);
    assert.ok(answer.error, `${name} should have failed, and said: ${answer.reply.slice(0, 1000)}`);
    return answer.error.message;
  };
  return Object.assign(tool, { post });
}

/** Logs in through the form, and waits until the app has loaded. */
export async function logIn(tool, site) {
  await tool('browser_open', { url: shop(site).login });
  await tool('browser_type', { selector: '#user', text: 'ada' });
  await tool('browser_type', { selector: '#password', text: PASSWORD, pressEnter: true });
  await site.expect('live');
}

/** One home, hub and fixture server for a test file. `tool` is set by the time a test runs. */
export function useEvidence(flags = HEADLESS, env = {}) {
  const rig = {};
  let started;
  const start = async () => {
    rig.home = new Home(env);
    rig.site = await startSite(rig.home.scratch);
    rig.server = await rig.home.serve(flags);
    rig.tool = toolsAt(rig.server);
  };
  beforeEach(async () => {
    await (started ??= start());
    rig.site.reports.length = 0;
  });
  after(async () => {
    rig.site?.close();
    await rig.home?.remove();
  });
  return rig;
}

/** The names of the files below `folder` that hold `text`. */
export function filesHolding(folder, text) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((file) => join(file.parentPath, file.name)).filter((path) => readFileSync(path).includes(text));
}
