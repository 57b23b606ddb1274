// The timeline: what agents did, each with a picture of the page afterwards.

import { loadPicture, picture, reader } from './hub.js';
import { button, facts, make, newestOf, part, show, time, withoutScheme } from './parts.js';

/**
 * @typedef {{ timestamp: string, type: string, action?: string, ok: boolean, url?: string, result?: string,
 *   textLength?: number, screenshot?: string }} Action
 */

const STEP = 100;
/** The hub gives no more. */
const MOST = 1000;
const readActions = reader('/panel-data/actions');
const strip = part('actions');
let limit = STEP;

// Only the pictures that come into sight are fetched.
const sight = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    sight.unobserve(target);
    loadPicture(/** @type {HTMLImageElement} */ (target), target.getAttribute('data-path') ?? '');
  }
});

/** @param {Action} action */
const nameOf = ({ type, action }) => (action && !type.endsWith(action) ? `${type} ${action}` : type);

/** @param {Action} action */
const resultOf = ({ textLength, result }) => (textLength == null ? result : `typed ${textLength} characters`);

/** A page that was opened is better known by its address than by its tab's number. @param {Action} action */
const captionOf = (action) => (!action.result?.startsWith('tab ') && resultOf(action)) || withoutScheme(action.url);

/** @param {Action} action */
function enlarge(action) {
  const close = button('plain', () => part('action').close(), 'Close');
  const outcome = action.ok ? 'done' : 'failed';
  part('action').replaceChildren(
    make('header', '', make('h3', 'clipped', nameOf(action)), close),
    facts({ Time: time(action.timestamp), Page: action.url, Outcome: outcome, Result: resultOf(action) }),
    action.screenshot ? picture(action.screenshot, 'The page after the action') : '',
  );
  part('action').showModal();
}

/** @param {Action} action */
function draw(action) {
  const image = action.screenshot ? Object.assign(new Image(), { alt: '' }) : make('span', 'faint', 'no picture');
  if (action.screenshot) {
    image.dataset.path = action.screenshot;
    sight.observe(image);
  }
  const content = [
    make('span', 'frame', image),
    make('b', action.ok ? 'clipped' : 'clipped bad', action.ok ? '' : 'failed: ', nameOf(action)),
    make('small', 'clipped', `${time(action.timestamp)} · ${captionOf(action)}`),
  ];
  const card = button('card', () => enlarge(action), ...content);
  return make('li', '', card);
}

export function reset() {
  limit = STEP;
  strip.replaceChildren();
}

export async function refresh() {
  const data = await readActions({ limit });
  if (!data) return;
  const wasAtEnd = strip.scrollLeft + strip.clientWidth >= strip.scrollWidth - 4;
  part('action-count').textContent = newestOf(data.actions.length, data.total);
  const more = () => ((limit += STEP), refresh());
  const items = [...(data.total > limit && limit < MOST ? [null] : []), ...data.actions];
  show(strip, items, (it) => (it ? draw(it) : make('li', 'earlier', button('plain', more, 'Earlier'))));
  if (wasAtEnd) strip.scrollLeft = strip.scrollWidth;
}
