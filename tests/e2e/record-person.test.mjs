// `tabclaw record --demonstrate`, with xdotool as the person.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { Desktop } from './support/desktop.mjs';
import { ALLOW_FIXTURES, BIN, end, until } from './support/harness.mjs';
import { useRig } from './support/rig.mjs';

let desktop;
const { rig } = useRig(async () => ({ display: (desktop = await Desktop.start()).display }));
after(() => desktop?.stop());

const LOOK = '<style>body { font: 16px system-ui; margin: 40px } label, li { display: block; margin: 12px 0 }</style>';

/** Where something is on the screen, once the front tab has this title and shows the sign. */
function placeOf(title, selector) {
  const find = `() => {
    const sign = [...document.documentElement.children].map((it) => chrome.dom.openOrClosedShadowRoot(it)).find((root) => root?.querySelector('.stop'));
    const selector = ${JSON.stringify(selector)};
    const box = sign && document.title === '${title}' && (sign.querySelector(selector) ?? document.querySelector(selector)).getBoundingClientRect();
    return box && [screenX + (outerWidth - innerWidth) / 2 + box.x + box.width / 2, screenY + outerHeight - innerHeight + box.y + box.height / 2].map(Math.round);
  }`;
  const look = `chrome.tabs.query({ active: true }).then(([tab]) => chrome.scripting.executeScript({ target: { tabId: tab.id }, func: ${find} })).then(([it]) => it.result, () => null)`;
  let last;
  // The debugger's bar slides in and moves the page.
  const still = async () => {
    const [before, now] = [last, (last = await rig.inWorker(look))];
    return String(before) === String(now) && now;
  };
  return until(`the sign in "${title}"`, still);
}

const click = async (title, selector) => desktop.xdotool('mousemove', ...(await placeOf(title, selector)).map(String), 'click', '1');

async function demonstrate(name, url, work) {
  const recording = rig.home.run('record', name, '--demonstrate', url);
  await work();
  const { code, output } = await recording;
  assert.equal(code, 0, output);
  const text = readFileSync(join(rig.home.scratch, name), 'utf8');
  const steps = text.split('---\n')[1].trim().replace(/, (role|under): [\w ]+?(?=,| })/g, '').split('\n');
  return { text, steps, output };
}

test('a demonstration is followed across pages and tabs, and replays', async () => {
  const { site } = rig;
  const terms = site.add(`<title>Terms</title>${LOOK}<button onclick="report('agreed')">Agree</button>`);
  const item = (name) => `<li>${name} <button id=${name} onclick="report('${name}'); this.parentNode.remove()">Pick</button></li>`;
  const second = site.add(`<title>Second</title>${LOOK}<ul>${['Tea', 'Milk'].map(item).join('')}</ul><a href="${terms}" target=_blank>Terms</a>
    <script>report(location.search)</script>`);
  const first = site.add(`<title>First</title>${LOOK}<h1>Join the club</h1><form action="${second}">
    <label id=news><input type=checkbox name=news> Newsletter</label><label><input type=checkbox id=sly> Sly</label>
    <label>Size <select name=size><option>Small<option>Large</select></label><label>Nickname <input id=nick name=nick></label>
    <button type=button id=decoy>Decoy</button><button>Join</button></form><script>news.onchange = () => (decoy.click(), sly.click())</script>`);
  const reports = ['?news=on&size=Large&nick=Ada', 'Milk', 'agreed', 'Tea'];
  const { steps, text } = await demonstrate('club.yaml', first, async () => {
    await click('First', '#news input');
    desktop.xdotool('key', 'Tab', 'Tab', 'Down');
    await click('First', '#nick');
    desktop.xdotool('key', 'A', 'd', 'x', 'BackSpace', 'a');
    desktop.picture('recording', 'window');
    desktop.xdotool('key', 'Return');
    await click('Second', '#Milk');
    await click('Second', 'a');
    await click('Terms', 'body button');
    await until('the agreement', () => site.reports.includes('agreed'));
    desktop.xdotool('key', 'ctrl+w');
    await click('Second', '#Tea');
    await click('Second', '.stop');
  });
  await site.expect(...reports);
  assert.deepEqual(steps.slice(1), [
    '- check: { text: Newsletter }',
    '- select: { text: Size, option: Large }',
    '- fill: { text: Nickname, value: "${nickname}" }',
    '- enter',
    '- tap: { text: Pick, row: Milk }',
    '- tap: { text: Terms }',
    '- tap: { text: Agree }',
    '- closeTab',
    '- tap: { text: Pick, row: Tea }',
  ], text);
  await rig.home.must('flow', 'club.yaml', ...ALLOW_FIXTURES);
  await site.expect(...reports);
});

test('a password is left out, a denied site stays closed, and the browser’s own controls count', async () => {
  const { site, home } = rig;
  await home.must('deny', 'localhost');
  const denied = site.add(`<script>report('loaded')</script>`).replace(site.origin, site.other);
  const [help, typed] = ['Help', 'Typed'].map((title) => site.add(`<title>${title}</title><input type=password aria-label=Password>`));
  const first = site.add(`<title>Start</title>${LOOK}<a id=help href="${help}">Help</a> <a id=away href="${denied}">Away</a>`);
  const { steps, text, output } = await demonstrate('login.yaml', first, async () => {
    await click('Start', '#help');
    await placeOf('Help', 'input');
    desktop.xdotool('key', 'alt+Left');
    await click('Start', '#away');
    await placeOf('Start', '#away');
    desktop.xdotool('key', 'ctrl+l');
    desktop.xdotool('type', `${typed}\n`);
    await click('Typed', 'input');
    desktop.xdotool('type', 'hunter-two');
    await click('Typed', '.stop');
  });
  assert.deepEqual(steps.slice(1), ['- tap: { text: Away }', `- openUrl: ${typed}`, '- fill: { text: Password, value: "{{secret:password}}" }']);
  assert.doesNotMatch(text + output, /hunter/);
  assert.deepEqual(site.reports, []);
});

test('a frame, an editor and a dialog are recorded, and Ctrl+C loses nothing', async () => {
  const { site, home } = rig;
  await home.must('allow', '127.0.0.1');
  const inner = site.add(`<button style="position:fixed;inset:0" onclick="report('inside')">Inside</button>`);
  const first = site.add(`<title>Desk</title>${LOOK}<iframe src="${inner}"></iframe><div id=memo contenteditable aria-label=Memo>&nbsp;</div>
    <button id=file onclick="report('asking'); report(confirm('File it?'))">File</button>`);
  const recording = spawn(BIN, ['record', 'lost.yaml', '--demonstrate', first], { env: home.env, cwd: home.scratch, stdio: 'ignore' });
  await click('Desk', '#memo');
  desktop.xdotool('key', 'ctrl+a', 'o', 'k');
  await click('Desk', 'iframe');
  await site.expect('inside');
  await click('Desk', '#file');
  await site.expect('asking');
  // Chrome's dialog ignores keys for a moment.
  await until('the answer', () => site.reports.length || void desktop.xdotool('key', 'Escape'));
  await site.expect('false');
  await end(recording, 'SIGINT');
  const saved = async () => (await home.must('record', 'desk.yaml', '--force')) && readFileSync(join(home.scratch, 'desk.yaml'), 'utf8');
  const text = await until('the trail', async () => (await saved()).match(/^[^]*Inside[^]*$/)?.[0]);
  assert.match(text, /memo: ok\n---\n- openUrl: .*\n- fill: .*Memo.*\n- tap: .*Inside.*\n- tap: .*File.*\n- dialog: dismiss\n/);
});
