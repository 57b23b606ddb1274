// The frame of the page: what the hub holds, the choice of profile and view, and the refreshing.

import * as actions from './actions.js';
import * as artifacts from './artifacts.js';
import * as detail from './detail.js';
import * as feedback from './feedback.js';
import { chosen, enter, reader, ShutOut } from './hub.js';
import { button, count, make, markChosen, part, report, show, size, standingFor, withoutScheme } from './parts.js';
import * as requests from './requests.js';

const PAUSE_MS = 1500;
/** @type {Record<string, { refresh(): Promise<void>, reset?(): void }[]>} */
const VIEWS = { activity: [actions, requests, detail], artifacts: [artifacts], feedback: [feedback] };
const readOverview = reader('/panel-data');
const readFigures = reader('/panel-data');
let view = location.pathname === '/feedback' ? 'feedback' : 'activity';

/** @param {string} name */
function choose(name) {
  chosen.profile = name;
  history.replaceState(null, '', name ? `?${new URLSearchParams({ profile: name })}` : location.pathname);
  for (const each of Object.values(VIEWS).flat()) each.reset?.();
}

/** @param {string} title @param {...string} lines */
const entry = (title, ...lines) => [make('b', 'clipped', title), ...lines.map((it) => make('small', 'clipped', it))];

/** @param {any} profile */
function drawProfile({ name, capturing, url, deleted, unreadable }) {
  const press = () => (choose(name), refresh().catch(report));
  const lines = entry(name, unreadable ? 'unreadable' : deleted ? 'deleted' : withoutScheme(url) || 'no page yet');
  return make('li', '', standingFor(button(capturing ? 'capturing' : '', press, ...lines), name));
}

/** @param {any} overview */
function showOverview({ version, profiles, browsers, sessions }) {
  if (!profiles.some((/** @type {any} */ it) => it.name === chosen.profile)) {
    const rank = (/** @type {any} */ it) => `${Number(it.capturing ?? 0)}${it.lastUsedAt ?? ''}`;
    const ranked = profiles.toSorted((/** @type {any} */ a, /** @type {any} */ b) => rank(b).localeCompare(rank(a)));
    choose(ranked[0]?.name ?? '');
  }
  part('version').textContent = version;
  part('name').textContent = chosen.profile;
  show(part('profiles'), profiles, drawProfile);
  markChosen(part('profiles'), chosen.profile);
  show(part('browsers'), browsers, (/** @type {any} */ it) => make('li', '', ...entry(it.name, it.kind)));
  show(part('sessions'), sessions, (/** @type {any} */ { name, agent, tabs }) => {
    const places = tabs.map((/** @type {any} */ tab) => withoutScheme(tab.url) || `tab ${tab.tabId}`);
    return make('li', '', ...entry(name, ...(agent ? [agent] : []), ...(tabs.length ? places : ['no tab'])));
  });
}

async function refreshFigures() {
  const profile = (await readFigures())?.profile;
  if (!profile) return;
  const figures = [
    [profile.capturing ? 'pill live' : 'pill', profile.capturing ? 'capturing' : 'capture off'],
    ['', `${count(profile.requests)} requests`],
    [profile.failed ? 'bad' : '', `${count(profile.failed)} failed`],
    ['', `${size(profile.bytes)} of ${size(profile.mostBytes)}`],
  ];
  show(part('figures'), figures, ([className, words]) => make('span', className, words));
  show(part('limits'), profile.limits, (/** @type {string} */ limit) => make('li', '', limit));
}

async function refresh() {
  // It names no profile, since the one that was shown may have been deleted.
  const overview = await readOverview({ profile: '' });
  // A tab out of sight only tells the hub that it is still wanted.
  if (!overview || document.hidden) return;
  showOverview(overview);
  const hasView = Boolean(chosen.profile) || view === 'feedback';
  part('welcome').hidden = hasView;
  for (const name of Object.keys(VIEWS)) {
    part(name).hidden = name !== view || !hasView;
    document.querySelector(`[data-view=${name}]`)?.setAttribute('aria-current', String(name === view));
  }
  if (hasView) await Promise.all([refreshFigures(), ...VIEWS[view].map((each) => each.refresh())]);
}

async function keepFresh() {
  try {
    await refresh();
    report();
  } catch (error) {
    report(error);
    if (error instanceof ShutOut) return;
  }
  setTimeout(keepFresh, PAUSE_MS);
}

for (const tab of document.querySelectorAll('[data-view]')) {
  tab.addEventListener('click', () => {
    view = tab.getAttribute('data-view') ?? view;
    refresh().catch(report);
  });
}
document.addEventListener('visibilitychange', () => refresh().catch(report));
// A new address pasted into this tab differs only in its fragment, which loads nothing by itself.
addEventListener('hashchange', () => location.reload());
chosen.profile = new URLSearchParams(location.search).get('profile') ?? '';
await enter();
keepFresh();
