// How often the roles and names of controls agree with Chrome's accessibility tree, and how much a snapshot prunes.
import { execFileSync } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Home, startSite } from '../e2e/support/harness.mjs';
import { http } from '../e2e/support/raw.mjs';
import { reference } from './reference.mjs';

const { values: options } = parseArgs({
  options: {
    pages: { type: 'string' },
    only: { type: 'string', default: '' },
    verbose: { type: 'boolean', default: false },
  },
});

const RUST_PAGES = ['std/index.html', 'std/collections/struct.BTreeSet.html', 'book/ch03-02-data-types.html'];
const WHOLE_PAGE = { selector: 'body', includeDetails: true, flattenCards: false, virtualizeViewport: false, maxTextLength: 20_000 };

const tidy = (name) => name.replace(/[\u00ad\u200b]/g, '').replace(/\s+/g, ' ').trim();
const sameBox = (a, b) => ['x', 'y', 'width', 'height'].every((side) => Math.abs(a[side] - b[side]) <= 1.5);
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : '-');

async function readWhole(call) {
  const lines = [];
  for (let cursor; ; ) {
    const { indexedElements, nextCursor } = await call('chrome_read_dom', { ...WHOLE_PAGE, cursor });
    lines.push(...indexedElements);
    if (nextCursor == null) return lines;
    if (nextCursor === cursor) throw new Error(`the cursor stays at ${cursor}`);
    cursor = nextCursor;
  }
}

/** Pairs each of Chrome's controls with the line of the same tag and box, and counts. */
function compare(controls, lines) {
  const unpaired = new Set(lines.filter((line) => line.rect));
  const counts = { controls: controls.length, listed: 0, role: 0, name: 0, both: 0 };
  for (const control of controls) {
    const line = unpaired.values().find((line) => line.tagName?.toLowerCase() === control.tag && sameBox(line.rect, control.rect));
    const chrome = `<${control.tag}> ${control.roles[0]} ${JSON.stringify(tidy(control.name))}`;
    if (!line) {
      if (options.verbose) console.log(`  not listed: ${chrome} at ${Object.values(control.rect).map(Math.round)}`);
      continue;
    }
    unpaired.delete(line);
    const [role, name] = [control.roles.includes(line.role), tidy(control.name) === tidy(line.text ?? '')];
    counts.listed++;
    counts.role += role;
    counts.name += name;
    counts.both += role && name;
    if (options.verbose && !(role && name)) console.log(`  differs: ${chrome}, here ${line.role} ${JSON.stringify(line.text)}`);
  }
  return counts;
}

function row({ controls, listed, role, name, both, nodes, near, whole }) {
  return {
    controls,
    listed: percent(listed, controls),
    role: percent(role, listed),
    name: percent(name, listed),
    both: percent(both, listed),
    nodes,
    'pruned, default': percent(nodes - near, nodes),
    'pruned, whole page': percent(nodes - whole, nodes),
  };
}

const home = new Home();
const site = await startSite(home.scratch);
try {
  const sysroot = execFileSync('rustc', ['--print', 'sysroot']).toString().trim();
  symlinkSync(join(sysroot, 'share/doc/rust/html'), join(home.scratch, 'rust'));
  const pages = RUST_PAGES.map((page) => `rust/${page}`);
  if (options.pages) {
    symlinkSync(resolve(options.pages), join(home.scratch, 'saved'));
    pages.unshift(...readdirSync(options.pages).filter((name) => name.endsWith('.html')).map((name) => `saved/${name}`));
  }

  const spare = await startSite(home.scratch);
  spare.close();
  const { port } = new URL(spare.origin);
  // Saved pages name other hosts. The policy, and the fixture server as a proxy, keep them off the network.
  site.headers = { 'content-security-policy': "default-src 'self' 'unsafe-inline' data:", 'x-dns-prefetch-control': 'off' };
  home.env.TABCLAW_CHROME_ARGS += ` --remote-debugging-port=${port} --proxy-server=${site.origin}`;
  const hub = await home.serve();
  const call = async (tool, body) => {
    const answer = (await http(`${hub.origin}/tool/${tool}`, { body, headers: hub.headers })).json();
    if (!answer.success) throw new Error(`${tool}: ${answer.reply}`);
    return answer;
  };

  const [rows, total] = [{}, {}];
  for (const page of pages.filter((page) => page.includes(options.only))) {
    if (options.verbose) console.log(page);
    const url = new URL(page, site.origin).href;
    await call('chrome_navigate', { url });
    await call('chrome_javascript', { code: 'if (document.readyState !== "complete") await new Promise((done) => addEventListener("load", done)); await document.fonts.ready; return true' });
    const near = (await call('chrome_read_dom', {})).reply.match(/^\s*\[\d+\]/gm)?.length ?? 0;
    const lines = await readWhole(call);
    const { nodeCount, controls } = await reference(port, url);
    const counts = { ...compare(controls, lines), nodes: nodeCount, near, whole: lines.length };
    rows[page] = row(counts);
    for (const [key, count] of Object.entries(counts)) total[key] = (total[key] ?? 0) + count;
  }
  console.table({ ...rows, all: row(total) });
  console.log(`Role and name agree with Chrome for ${percent(total.both, total.listed)} of the ${total.listed} controls that both list,`);
  console.log(`which is ${percent(total.both, total.controls)} of all ${total.controls} that Chrome lists with a box on the page.`);
} finally {
  site.close();
  await home.remove();
}
