// The toolbar's popup: who is at work, what they did, what is allowed, and the switch that stops them.
import { make, part, say, translate } from './parts.js';

/** @typedef {{ id: number, windowId: number, title: string, url: string }} Tab */
/** @typedef {{ time: number, agent: string, action: string, url: string, targets: string[], outcome: string }} Entry */
/** @typedef {{ site: string, access: string | null, script: boolean, credentials: boolean, approvals: string | null }} Site */
/**
 * @typedef {object} State
 * @property {boolean} isConnected
 * @property {string} [error] why the last request failed
 * @property {string} [damage] what is wrong with the policy file
 * @property {string | null} [unreadActions] why some lines of the audit log are not shown
 * @property {string} [mode]
 * @property {string} [profile]
 * @property {boolean} [isManaged]
 * @property {{ name: string, tabs: Tab[] }[]} [agents]
 * @property {Entry[]} [actions]
 * @property {Site[]} [sites]
 * @property {string[]} [sessionSites]
 * @property {boolean} [history]
 * @property {boolean} [bookmarks]
 * @property {boolean} [device_shell]
 * @property {boolean} [device_files]
 */

const REFRESH_MS = 1000;
const GOOD_OUTCOMES = ['done', 'once', 'always'];

/** What each list was last drawn from. Drawing it again would take the keyboard's focus. @type {Map<string, string>} */
const drawn = new Map();
let lastError = '';

/** @template T @param {string} id @param {T[]} items @param {(item: T) => Node[]} row @param {string} emptyWords */
function drawList(id, items, row, emptyWords) {
  if (drawn.get(id) === JSON.stringify(items)) return;
  drawn.set(id, JSON.stringify(items));
  const [list, buttons] = [part(id), () => [...part(id).querySelectorAll('button')]];
  const focusedAt = buttons().indexOf(document.activeElement);
  const rows = items.map((item) => make('li', '', ...row(item)));
  list.replaceChildren(...(rows.length ? rows : [make('li', 'faint', say(emptyWords))]));
  if (focusedAt >= 0) (buttons()[focusedAt] ?? buttons().at(-1) ?? part('disable')).focus();
}

/** @param {string} tag @param {string} className @param {string} text */
const clipped = (tag, className, text) => Object.assign(make(tag, `clipped ${className}`, text), { title: text });

/** @param {{ name: string, tab: Tab }} work */
function agentRow({ name, tab }) {
  const link = clipped('button', 'wide', tab.title || tab.url);
  link.onclick = () =>
    chrome.tabs.update(tab.id, { active: true }).then(() => chrome.windows.update(tab.windowId, { focused: true }));
  return [clipped('span', '', name || say('anAgent')), link];
}

/** @param {Entry} entry */
function actionRow({ time, action, url, targets, outcome }) {
  const clock = new Date(time).toLocaleTimeString(say('language'), {
    hour: '2-digit',
    minute: '2-digit',
    hour12: false,
  });
  const verb = say(`did_${action}`) || action.replace(/^(chrome|android)_/, '').replaceAll('_', ' ');
  // The log is in English. Other languages get only what the page called the control, or else the address.
  const names = say('language').startsWith('en') || !url ? targets : targets.flatMap((it) => it.match(/".*?"/) ?? []);
  const what = `${verb} ${names.join(', ') || url.replace(/^(https?|android-app):\/\/|\/$/g, '')}`;
  const tone = GOOD_OUTCOMES.includes(outcome) ? 'faint' : 'warning';
  const ending = outcome === 'done' ? '' : say(`outcome_${outcome}`) || say('outcome_failed');
  return [make('span', 'faint end', clock), clipped('span', 'wide', what), make('span', `${tone} end`, ending)];
}

/** @param {{ name: string, notes: string[], request: object }} grant */
function grantRow({ name, notes, request }) {
  const remove = Object.assign(make('button', 'end', say('remove')), { ariaLabel: `${say('remove')} ${name}` });
  remove.onclick = () => exchange(request);
  const tone = notes.includes('denied') ? 'warning' : 'faint';
  return [clipped('span', 'wide', name), clipped('span', tone, notes.map((note) => say(note)).join(', ')), remove];
}

/** @param {State} state */
function grantsOf(state) {
  const ofSite = (/** @type {string} */ site, /** @type {unknown[]} */ notes) => ({
    name: site === '*' ? say('allSites') : site,
    notes: notes.filter((note) => typeof note === 'string'),
    request: { revoke_site: { site } },
  });
  const stored = (state.sites ?? []).map(({ site, access, script, credentials, approvals }) =>
    ofSite(site, [
      access === 'deny' && 'denied',
      script && 'script',
      credentials && 'credentials',
      approvals && `approvals_${approvals}`,
    ]),
  );
  const siteless = /** @type {const} */ (['history', 'bookmarks', 'device_shell', 'device_files']);
  const others = siteless.filter((grant) => state[grant]);
  return [
    ...(state.sessionSites ?? []).map((site) => ofSite(site, ['thisSession'])),
    ...stored,
    ...others.map((grant) => ({ name: say(grant), notes: [], request: { revoke_grant: { grant } } })),
  ];
}

/** @param {State} state */
function draw(state) {
  const { isConnected, mode, damage } = state;
  part('status').textContent = say(isConnected ? `mode_${mode ?? 'closed'}` : 'notConnected');
  part('status').className = mode === 'on' ? 'on' : 'warning';
  part('notice').textContent = isConnected ? damage || lastError || state.unreadActions || '' : say('notConnectedRemedy');
  part('notice').hidden = !part('notice').textContent;
  part('details').hidden = !isConnected;
  part('sites').hidden = !!damage;
  Object.assign(part('pause'), { disabled: !mode, checked: !!mode && mode !== 'on' });
  Object.assign(part('disable'), { disabled: !mode, checked: mode === 'disabled' });
  if (document.activeElement !== part('profile')) part('profile').value = state.profile ?? '';
  part('profile').readOnly = !!state.isManaged;
  const work = (state.agents ?? []).flatMap(({ name, tabs }) => tabs.map((tab) => ({ name, tab })));
  drawList('agents', work, agentRow, 'noAgents');
  drawList('actions', (state.actions ?? []).toReversed(), actionRow, 'noActions');
  drawList('sites', grantsOf(state), grantRow, 'noSites');
}

/** @param {object} [request] a change; with none, only the state is fetched */
async function exchange(request) {
  /** @type {State} */
  const state = await chrome.runtime.sendMessage(request ?? { state: {} }).catch(() => ({ isConnected: false }));
  if (request) lastError = state.error ?? '';
  if (!state.error) draw(state);
}

async function keepFresh() {
  await exchange();
  setTimeout(keepFresh, REFRESH_MS);
}

translate();
part('pause').onchange = () => exchange({ set_mode: { mode: part('pause').checked ? 'paused' : 'on' } });
part('disable').onchange = () => exchange({ set_mode: { mode: part('disable').checked ? 'disabled' : 'on' } });
part('profile').onchange = () => exchange({ rename: { name: part('profile').value } });
keepFresh();
