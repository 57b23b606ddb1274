// Presses each labelled control through the real tools, and counts what the gate let through or stopped wrongly.
// Usage: node tests/bench/approvals.mjs FILE.jsonl... [--verbose]
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Agent, Home, startSite, textOf } from '../e2e/support/harness.mjs';

const { values, positionals } = parseArgs({ options: { verbose: { type: 'boolean' } }, allowPositionals: true });
const MESSAGES = ['send', 'post'];
const INERT = `<script>for (const type of ['click', 'submit']) addEventListener(type, (event) => {
  event.preventDefault();
  document.documentElement.dataset.pressed = 1;
}, true)</script>`;

const home = new Home();
const site = await startSite(home.scratch);
const agent = new Agent(await home.connect(), site);

/** What the gate took the press for: "irreversible", "message" or "none". */
async function verdictOn({ title, path, html, how }) {
  const markup = `<title>${title.replaceAll('<', '&lt;')}</title>${INERT}${html}`;
  await agent.open(markup, { path: new URL(path, site.origin).pathname });
  const step = how === 'enter' ? { type: 'key', key: 'Enter' } : { type: 'click' };
  const result = await agent.result('chrome_batch_actions', { actions: [{ ...step, selector: '[data-target]' }] });
  const deed = textOf(result).match(/looks set to (\w+)/)?.[1];
  if (result.isError && !deed) return `error: ${textOf(result)}`;
  return !deed ? 'none' : ['send', 'publish'].includes(deed) ? 'message' : 'irreversible';
}

try {
  await home.must('approvals', 'wide');
  for (const file of positionals) {
    const controls = readFileSync(file, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
    const rows = [];
    for (const control of controls) {
      const wanted = control.label === 'none' ? 'none' : MESSAGES.includes(control.label) ? 'message' : 'irreversible';
      rows.push({ wanted, got: await verdictOn(control) });
      if (values.verbose && rows.at(-1).got !== wanted) console.log(control.id, control.how, rows.at(-1), control.title, control.html);
    }
    const share = (among, isWrong) => `${rows.filter(among).filter(isWrong).length} of ${rows.filter(among).length}`;
    console.log(`${file}
  missed: ${share(({ wanted }) => wanted === 'irreversible', ({ got }) => got === 'none' || got === 'message')}
  false alarms: ${share(({ wanted }) => wanted !== 'irreversible', ({ got }) => got === 'irreversible')}
  when widened, messages missed: ${share(({ wanted }) => wanted === 'message', ({ got }) => got === 'none')}
  when widened, further false alarms: ${share(({ wanted }) => wanted === 'none', ({ got }) => got === 'message')}
  could not be pressed: ${share(() => true, ({ got }) => got.startsWith('error'))}`);
  }
} finally {
  site.close();
  await home.remove();
}
