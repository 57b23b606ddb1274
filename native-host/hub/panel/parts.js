// What the views are made of. Whatever an agent or a page wrote goes in as text.

/** @param {string} id @returns {any} */
export const part = (id) => document.getElementById(id);

/** @param {string} tag @param {string} className @param {...(string | Node | false | null | undefined)} content */
export function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content.flatMap((it) => it || []));
  return element;
}

/** @param {string} className @param {() => unknown} press @param {...(string | Node | false)} content */
export const button = (className, press, ...content) =>
  Object.assign(make('button', className, ...content), { onclick: press });

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Draws an element for each item. Those of unchanged items stay in place, with their focus, selection and pictures.
 * @template T @param {Element} parent @param {T[]} items @param {(item: T) => Element} draw
 */
export function show(parent, items, draw) {
  const drawn = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const wanted = items.map((item) => {
    const source = JSON.stringify(item);
    const element = drawn.get(source) ?? draw(item);
    drawn.delete(source);
    drawnFrom.set(element, source);
    return element;
  });
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((it, place) => parent.children[place] === it || parent.insertBefore(it, parent.children[place]));
}

/** Marks the child that stands for `id`. @param {Element} parent @param {string} id */
export function markChosen(parent, id) {
  for (const it of parent.querySelectorAll('[data-id]')) it.ariaCurrent = String(it.getAttribute('data-id') === id);
}

/** @param {HTMLElement} element @param {string} id */
export const standingFor = (element, id) => ((element.dataset.id = id), element);

/** Names with their values. Those without one are left out. @param {Record<string, unknown>} fields */
export function facts(fields) {
  const given = Object.entries(fields).filter(([, value]) => value != null && value !== '');
  return make('dl', '', ...given.flatMap(([name, value]) => [make('dt', '', name), make('dd', '', String(value))]));
}

/** @param {number} number */
export const count = (number) => number.toLocaleString('en');

/** @param {number} shown @param {number} total */
export const newestOf = (shown, total) => (shown < total ? `the newest ${count(shown)} of ` : '') + count(total);

/** @param {number} [bytes] */
export function size(bytes) {
  if (bytes == null) return '';
  if (bytes < 1024) return `${bytes} B`;
  const [unit, name] = bytes < 2 ** 20 ? [2 ** 10, 'kB'] : [2 ** 20, 'MB'];
  return `${count(Math.round((bytes / unit) * 10) / 10)} ${name}`;
}

/** @param {number} [ms] */
export const duration = (ms) => (ms == null ? '' : ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** With its date, unless that is today. @param {string} [iso] */
export function time(iso) {
  const date = new Date(iso ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: isToday ? undefined : 'medium', timeStyle: 'medium', hourCycle: 'h23' });
}

/** @param {string} [url] */
export const withoutScheme = (url) => (url ?? '').replace(/^\w+:\/\//, '');

/** @param {unknown} error */
export const wordsOf = (error) => (error instanceof Error ? error.message : String(error));

/** Shows what has gone wrong, or with no error that nothing has. @param {unknown} [error] */
export function report(error) {
  const words = error ? wordsOf(error) : '';
  if (part('trouble').textContent !== words) Object.assign(part('trouble'), { hidden: !words, textContent: words });
}
