// The window in which the person answers the gate's questions.
import { make, part, say, translate } from './parts.js';

/** @typedef {{ deed: string, control: string, amount: string | null }} Stake */
/** @typedef {{ wish: { grant?: string, press?: Stake }, agent: string, host: string, url: string }} Prompt */
/** @typedef {{ id: number, prompt: Prompt, more: number }} Waiting */

const ASK_MS = 250;
/** The window takes the focus, so a key or a click that was meant for something else must allow nothing. */
const ARMING_MS = 700;

/** @type {Waiting | null} */
let shown = null;
let arming = 0;

/** @param {string} [choice] */
async function exchange(choice) {
  /** @type {Waiting | null} */
  const waiting = await chrome.runtime.sendMessage({ id: shown?.id, choice }).catch(() => null);
  if (!waiting) return window.close();
  part('more').textContent = waiting.more ? say('moreQuestions', String(waiting.more)) : '';
  if (waiting.id !== shown?.id) draw((shown = waiting).prompt);
}

function arm() {
  const allowing = [...part('choices').querySelectorAll(':not(.deny)')];
  allowing.forEach((button) => (button.disabled = true));
  document.title = 'Tabclaw';
  clearTimeout(arming);
  arming = setTimeout(() => {
    allowing.forEach((button) => (button.disabled = false));
    document.title = `Tabclaw: ${part('question').textContent}`;
  }, ARMING_MS);
}

/** @param {Prompt} prompt */
function draw({ wish: { grant, press }, agent, host, url }) {
  part('agent').textContent = say('agentAsks', agent);
  const place = host.startsWith('app:') ? say('androidApp', host.slice('app:'.length)) : host;
  part('question').textContent = say(`ask_${grant ?? press?.deed}`, place);
  part('meaning').textContent = say(grant ? `means_${grant}` : 'means_press');
  const facts = Object.entries({ control: press?.control, amount: press?.amount, address: url }).filter(([, it]) => it);
  part('facts').hidden = !facts.length;
  part('facts').replaceChildren(
    ...facts.flatMap(([name, value]) => [make('dt', '', say(name)), make('dd', name, value ?? '')]),
  );
  const choices = grant
    ? { deny: 'deny', always: 'alwaysAllow', once: 'allowOnce' }
    : { deny: 'deny', once: 'approve' };
  const button = (/** @type {[string, string]} */ [choice, words]) =>
    Object.assign(make('button', choice, say(words)), { onclick: () => exchange(choice) });
  part('choices').replaceChildren(...Object.entries(choices).map(button));
  arm();
}

translate();
addEventListener('focus', arm);
addEventListener('keydown', ({ key }) => key === 'Escape' && exchange('deny'));
setInterval(() => exchange(), ASK_MS);
exchange();
