// The row or card that an element is in. Its words tell one "Delete" from the next.

const TALLEST_ROW_PX = 600;
const ROW_ROLES = new Set(['row', 'listitem', 'article', 'treeitem', 'dialog', 'alertdialog']);

/** @param {Element} element @param {Element | null} other */
function isAlike(element, other) {
  if (!other || tagOf(other) !== tagOf(element)) return false;
  const [mine, theirs] = [element, other].map((each) => attributeOf(each, 'class')?.trim().split(' ', 1)[0] ?? '');
  return (
    mine === theirs && (mine !== '' || element.firstElementChild?.localName === other.firstElementChild?.localName)
  );
}

/** A box that opens with a title is a card, even if it stands alone. @param {Element} element */
function isTitled(element) {
  const first = ['div', 'section', 'form', 'aside'].includes(tagOf(element)) && childElementsOf(element)[0];
  return !!first && /^(h[1-6]|strong|b|header)$/.test(tagOf(first));
}

/** Whether its words tell its controls from those of another such thing. @param {Element} element @param {number} height */
function isRow(element, height) {
  return isRepeated(element, height) || (height <= TALLEST_ROW_PX && isTitled(element));
}

/** One of several like things. @param {Element} element @param {number} height */
function isRepeated(element, height) {
  const tag = tagOf(element);
  if (height > TALLEST_ROW_PX || tag === 'td' || tag === 'th') return false;
  if (['li', 'tr', 'article', 'dialog'].includes(tag) || ROW_ROLES.has(attributeOf(element, 'role') ?? '')) return true;
  return isAlike(element, element.nextElementSibling) || isAlike(element, element.previousElementSibling);
}

/** How many siblings a record without a wrapper may span. */
const LONGEST_RECORD = 8;
/** For a control that has been seen to repeat: how far up, and every how many siblings. @type {WeakMap<Element, number[]>} */
const repeats = new WeakMap();

/** @param {Element} from @param {'previousElementSibling' | 'nextElementSibling'} way @param {number} most */
function siblingsOf(from, way, most) {
  const found = [];
  for (let at = from[way]; at && found.length < most; at = at[way]) found.push(at);
  return found;
}

/** @param {Element} control @returns {number[] | undefined} */
function repeatOf(control) {
  let cell = /** @type {Element | null} */ (control);
  for (let level = 0; cell && level < 4 && countChildren(cell, 10) < 10; level++, cell = cell.parentElement) {
    const [own, text] = [cell, shortTextOf(cell, 200)];
    if (text === null) break;
    const isTwin = (/** @type {Element} */ other) =>
      tagOf(other) === tagOf(own) &&
      countChildren(other, 10) === countChildren(own, 10) &&
      other.ariaLabel === own.ariaLabel &&
      shortTextOf(other, 200) === text;
    for (const way of /** @type {const} */ (['previousElementSibling', 'nextElementSibling'])) {
      const between = siblingsOf(cell, way, LONGEST_RECORD).findIndex(isTwin);
      if (between > 0) return [level, between];
    }
  }
}

/**
 * The words of a control's record that lie outside its row: in a flat grid, a row above, or a pinned column.
 * @param {Element} control
 */
function wordsBeside(control) {
  const row = control.closest('[role=row][aria-rowindex]');
  const halves = row
    ?.closest('[role$=grid],[role=table]')
    ?.querySelectorAll(`[aria-rowindex="${CSS.escape(row.ariaRowIndex ?? '')}"]`);
  let parts = [...(halves ?? [])].filter((half) => !row?.contains(half));
  const repeat = parts.length ? undefined : (repeats.get(control) ?? repeatOf(control));
  if (repeat) {
    // Remembered, since the last record left has no twin.
    repeats.set(control, repeat);
    let cell = control;
    for (let level = 0; level < repeat[0]; level++) cell = cell.parentElement ?? cell;
    parts = siblingsOf(cell, 'previousElementSibling', repeat[1]).reverse();
    if (!parts.length) parts = siblingsOf(cell, 'nextElementSibling', repeat[1]);
  }
  const telling = parts.filter((part) => !isMatch(part, 'button,[role=button],script,style') && isDrawn(part));
  return telling.map((part) => masked(String(part.textContent).replace(/\s+/g, ' ').slice(0, 120))).join('\n');
}

/** The one grip of the item that an element is in, where the item itself is no grip. @param {{ id: number }} request */
function gripOf({ id }) {
  const isGrip = (/** @type {Element} */ each) => /^(grab|move|all-scroll)$/.test(getComputedStyle(each).cursor);
  const around = lineage(elementOf(id)).slice(0, 4);
  const item = around.find((each) => isRepeated(each, boxOf(each).height)) ?? around[0];
  if (isGrip(around[0])) return null;
  const grips = [...item.querySelectorAll('*')]
    .slice(0, 100)
    .filter((each) => isGrip(each) && !isGrip(each.parentElement ?? item));
  return grips.length === 1 ? idOf(grips[0]) : null;
}
