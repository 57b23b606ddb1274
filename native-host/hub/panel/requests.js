// The waterfall. Only the rows in sight are fetched and drawn, and its time scale spans just those.

import * as detail from './detail.js';
import { reader } from './hub.js';
import { button, count, duration, make, markChosen, part, report, show, size, standingFor } from './parts.js';

/**
 * @typedef {{ requestId: string, timestamp: string, method: string, url: string, status?: number, failed?: boolean,
 *   resourceType: string, bodyBytes?: number, durationMs?: number, phases: Record<string, number> }} Row
 */

/** As in the style sheet. */
const ROW_HEIGHT = 26;
const readRows = reader('/panel-data/requests');
const [scroller, list, filter, onlyFailed] = ['scroller', 'requests', 'request-filter', 'only-failed'].map(part);
let [isBusy, isStale] = [false, false];

/** @param {Row} row */
function draw(row) {
  const url = URL.parse(row.url);
  const name = url?.host ? [url.pathname + url.search, make('span', 'faint', ` ${url.host}`)] : [row.url];
  const phases = Object.entries(row.phases).map(([phase, ms]) => {
    const piece = make('i', phase);
    piece.style.flexGrow = String(ms * 10);
    return piece;
  });
  const cells = [
    make('span', '', detail.statusOf(row)),
    make('span', 'clipped', row.method),
    make('span', 'clipped address', ...name),
    make('span', 'clipped faint', row.resourceType),
    make('span', 'faint', size(row.bodyBytes)),
    make('span', 'faint', duration(row.durationMs)),
    make('span', 'lane', make('span', 'span', ...phases)),
  ];
  const element = button(row.failed ? 'request failed' : 'request', () => detail.open(row.requestId), ...cells);
  return standingFor(Object.assign(element, { title: row.url }), row.requestId);
}

/** @param {Row[]} rows */
function scale(rows) {
  const starts = rows.map((row) => Date.parse(row.timestamp));
  const first = Math.min(...starts);
  const whole = Math.max(1, ...rows.map((row, place) => starts[place] - first + (row.durationMs ?? 0)));
  rows.forEach((row, place) => {
    const { style } = list.children[place].querySelector('.span');
    style.left = `${((starts[place] - first) / whole) * 100}%`;
    style.width = `${((row.durationMs ?? 0) / whole) * 100}%`;
  });
  part('scale').textContent = rows.length ? `Waterfall, ${duration(whole)}` : 'Waterfall';
}

async function fetchAndDraw() {
  const offset = Math.floor(scroller.scrollTop / ROW_HEIGHT);
  const limit = Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 1;
  const data = await readRows({ offset, limit, query: filter.value.trim(), failed: onlyFailed.checked });
  if (!data) return;
  part('request-count').textContent = count(data.total);
  // One who has scrolled to the end follows the new ones.
  const follows = scroller.scrollTop > 0 && scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2;
  part('extent').style.height = `${data.total * ROW_HEIGHT}px`;
  list.style.translate = `0 ${data.offset * ROW_HEIGHT}px`;
  show(list, data.requests, draw);
  scale(data.requests);
  markChosen(list, detail.shown());
  if (follows) scroller.scrollTop = scroller.scrollHeight;
}

/** However fast the list is scrolled, one question is under way at a time. */
export async function refresh() {
  isStale = true;
  if (isBusy) return;
  isBusy = true;
  try {
    while (isStale) {
      isStale = false;
      await fetchAndDraw();
    }
  } finally {
    isBusy = false;
  }
}

export function reset() {
  scroller.scrollTop = 0;
}

scroller.addEventListener('scroll', () => refresh().catch(report));
for (const input of [filter, onlyFailed]) input.addEventListener('input', () => (reset(), refresh().catch(report)));
list.addEventListener('keydown', (/** @type {any} */ event) => {
  const { nextElementSibling: ArrowDown, previousElementSibling: ArrowUp } = event.target;
  const next = /** @type {Record<string, HTMLElement>} */ ({ ArrowDown, ArrowUp })[event.key];
  // With no row there yet, the key scrolls one into sight.
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: 'nearest' });
  next.click();
});
