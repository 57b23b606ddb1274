// The fixture server. Pages tell it what really happened, so no product marks its own work.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, normalize } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.json': 'application/json',
  '.png': 'image/png',
};

const reporter = (origin) => `window.report = ((send) => (what) =>
  void send('${origin}/report', { method: 'POST', mode: 'no-cors', keepalive: true, body: String(what) })
)(fetch.bind(window));`;

/**
 * Serves `root` at `origin` and at `other`, a second site. Set `headers` and `rewrite` to alter HTML replies,
 * and add to `routes` to answer a path with a handler.
 */
export async function serve(root) {
  const site = { reports: [], headers: {}, routes: new Map(), rewrite: (html) => html };

  async function reply(request, response) {
    const url = new URL(request.url, `http://${request.headers.host}`);
    response.setHeader('cache-control', 'no-store');
    if (site.routes.has(url.pathname)) return site.routes.get(url.pathname)(request, response);
    if (url.pathname === '/report') {
      site.reports.push(Buffer.concat(await request.toArray()).toString());
      return response.end();
    }
    if (url.pathname === '/report.js') {
      return response.setHeader('content-type', TYPES['.js']).end(reporter(url.origin));
    }
    if (url.pathname === '/delay') {
      await sleep(Number(url.searchParams.get('ms')), null, { ref: false });
      return response.end('{}');
    }
    const file = join(root, normalize(decodeURIComponent(url.pathname)));
    const body = await readFile(file);
    const type = { 'content-type': TYPES[extname(file)] ?? 'application/octet-stream' };
    if (extname(file) !== '.html') return response.writeHead(200, type).end(body);
    const html = site.rewrite(body.toString().replaceAll('{{OTHER}}', site.other), url);
    response.writeHead(200, { ...type, ...site.headers }).end(html);
  }

  const server = createServer((request, response) =>
    reply(request, response).catch(() => response.writeHead(404).end()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  site.origin = `http://127.0.0.1:${server.address().port}`;
  site.other = `http://localhost:${server.address().port}`;
  site.server = server;
  site.close = () => server.close().closeAllConnections();
  return site;
}

/** The items of `list` that `other` does not account for, counting repeats. */
export function without(list, other) {
  const spare = [...other];
  return list.filter((item) => !(spare.includes(item) && spare.splice(spare.indexOf(item), 1)));
}
