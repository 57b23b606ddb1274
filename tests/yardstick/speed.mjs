// Time, tokens and memory of each product on the same work, in one run.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { getEncoding } from 'js-tiktoken';
import { locate, PRODUCTS, start } from './products.mjs';
import { serve } from './site.mjs';

const { values: options } = parseArgs({
  options: {
    products: { type: 'string', default: Object.keys(PRODUCTS).join() },
    pages: { type: 'string' },
    runs: { type: 'string', default: '3' },
    starts: { type: 'string', default: '1' },
    json: { type: 'string' },
  },
});

const encoding = getEncoding('o200k_base');
const tokens = (text) => encoding.encode(text, 'all').length;
const median = (list) => list.toSorted((a, b) => a - b)[list.length >> 1];
const geomean = (list) => Math.exp(list.reduce((sum, value) => sum + Math.log(value), 0) / list.length);

async function timed(work) {
  const began = performance.now();
  const text = await work();
  return { ms: performance.now() - began, text };
}

const LAST_LINK = 'Zebra crossing';
const FIELDS = ['Given name', 'Family name', 'Street', 'Town', 'Postcode'];
const FORM = `<!doctype html><title>Address</title><script src="/report.js"></script>
${FIELDS.map((field) => `<p><label>${field} <input></label>`).join('')}
<p><button onclick="total.textContent = 'Parcels: ' + ++total.dataset.n">Add one</button><h2 id="total" data-n="0"></h2>
<p><button onclick="report([...document.querySelectorAll('input')].map((input) => input.value))">Keep address</button>`;

/** Real pages, kept off the network, each with one more link at its very end. */
async function servePages() {
  const root = mkdtempSync(join(tmpdir(), 'yardstick-pages-'));
  const sysroot = execFileSync('rustc', ['--print', 'sysroot']).toString().trim();
  symlinkSync(join(sysroot, 'share/doc/rust/html'), join(root, 'rust'));
  if (options.pages) symlinkSync(resolve(options.pages), join(root, 'saved'));
  writeFileSync(join(root, 'form.html'), FORM);
  const site = await serve(root);
  site.headers = { 'content-security-policy': "default-src 'self' 'unsafe-inline' data:", 'x-dns-prefetch-control': 'off' };
  site.rewrite = (html) => `${html}<p><a href="#end">${LAST_LINK}</a>`;
  const saved = options.pages ? readdirSync(options.pages).filter((name) => name.endsWith('.html')) : [];
  const pages = [...saved.map((name) => `saved/${name}`), 'rust/std/index.html', 'rust/std/vec/struct.Vec.html'];
  return { site, pages, root };
}

/** Proportional memory of the product's own processes, the browser left out (Linux). */
function memoryMb(product) {
  const attempt = (read) => {
    try {
      return read();
    } catch {
      return '';
    }
  };
  const binary = realpathSync(product.launch.command);
  const own = readdirSync('/proc').filter(
    (pid) => pid === String(product.pid) || (/^\d+$/.test(pid) && attempt(() => readlinkSync(`/proc/${pid}/exe`)) === binary),
  );
  const kb = (pid) => Number(attempt(() => readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').match(/^Pss:\s+(\d+)/m)[1]));
  return own.reduce((sum, pid) => sum + kb(pid), 0) / 1024;
}

async function measureForm(product, site, figures) {
  const snapshot = await product.read();
  const [add, keep] = ['Add one', 'Keep address'].map((name) => locate(product, snapshot, name));
  const form = await timed(async () => {
    for (const field of FIELDS) await product.fill(locate(product, snapshot, field), `my ${field}`);
    await product.click(keep);
  });
  const clicks = [];
  for (let n = 1; n <= 9; n++) {
    const { ms, text } = await timed(() => product.clickAndSee(add));
    if (!text.includes(`Parcels: ${n}`)) throw new Error(`the reply to click ${n} does not show its effect`);
    clicks.push(ms);
  }
  if (site.reports.pop() !== FIELDS.map((field) => `my ${field}`).join()) throw new Error('the form arrived wrong');
  figures['fill five fields and click, ms'] = form.ms;
  figures['click and see its effect, ms'] = median(clicks);
}

async function measurePage(product, url) {
  const [reads, finds] = [[], []];
  for (let run = 0; run < Number(options.runs); run++) {
    reads.push(await timed(async () => (await product.open(`${url}?read${run}`), product.read())));
    finds.push(await timed(() => product.find(LAST_LINK)));
    locate(product, finds.at(-1).text, LAST_LINK);
  }
  return {
    'open and read, ms': median(reads.map((read) => read.ms)),
    'read again, ms': (await timed(() => product.read())).ms,
    'read, tokens': tokens(reads[0].text),
    'find the last link, ms': median(finds.map((find) => find.ms)),
  };
}

async function measure(name, site, pages) {
  const figures = {};
  const began = performance.now();
  const product = await start(name, { timeout: 120_000 });
  try {
    const { tools } = await product.client.listTools();
    figures['start to tool list, ms'] = performance.now() - began;
    await product.open(`${site.origin}/form.html`);
    figures['start to first page, ms'] = performance.now() - began;
    figures['default tool list, tokens'] = tokens(JSON.stringify(tools.map((tool) => [tool.name, tool.description, tool.inputSchema])));
    await measureForm(product, site, figures);
    if (!pages) return { figures };
    const byPage = {};
    for (const page of pages) byPage[page] = await measurePage(product, `${site.origin}/${page}`);
    for (const figure of Object.keys(byPage[pages[0]])) {
      figures[`real pages: ${figure}`] = geomean(pages.map((page) => byPage[page][figure]));
    }
    figures['memory without the browser, MB'] = memoryMb(product);
    return { figures, byPage };
  } finally {
    await product.stop();
  }
}

const { site, pages, root } = await servePages();
const results = {};
for (const name of options.products.split(',')) results[name] = await measure(name, site, pages);

// The start and form rows are one sample a start. The products take turns, so that a slow minute hits them alike.
const samples = Object.fromEntries(Object.entries(results).map(([name, { figures }]) => [name, [{ ...figures }]]));
for (let round = 1; round < Number(options.starts); round++) {
  for (const [name, taken] of Object.entries(samples)) {
    const { figures } = await measure(name, site);
    taken.push(figures);
    for (const figure of Object.keys(figures)) results[name].figures[figure] = median(taken.map((it) => it[figure]));
  }
}
site.close();
rmSync(root, { recursive: true });

const table = {};
const { tabclaw, ...peers } = results;
for (const figure of Object.keys(Object.values(results)[0].figures)) {
  const row = Object.entries(results).map(([name, { figures }]) => [name, Math.round(figures[figure])]);
  const bestPeer = Math.min(...Object.values(peers).map(({ figures }) => figures[figure]));
  if (tabclaw && bestPeer < Infinity) row.push(['best peer / tabclaw', Number((bestPeer / tabclaw.figures[figure]).toFixed(2))]);
  table[figure] = Object.fromEntries(row);
}
console.table(table);
if (options.json) writeFileSync(options.json, JSON.stringify({ table, results, samples }, null, 1));
