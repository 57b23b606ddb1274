// Keeps a walk's cost to what was asked for: which parts of the page it enters, and what it must not miss.

const MANY_CHILDREN = 300;
/** How many elements of the skipped parts are checked for something fixed to the viewport. */
const FLOATER_BUDGET = 1200;
const TALLEST_UNIT_PX = 3000;

/**
 * Of very many children laid out from top to bottom, those near `range`. Null if they are in no such order.
 * @param {Element} parent
 * @param {Edges} range
 * @returns {{ near: Node[], rest: Element[] } | null}
 */
function childrenNear(parent, range) {
  const children = childElementsOf(parent);
  const count = children.length;
  if (count < MANY_CHILDREN) return null;
  /** The box of the first child from `at` that is in the flow. @param {number} at */
  const boxFrom = (at) => {
    for (let next = at; next < Math.min(count, at + 20); next++) {
      const box = children[next].getBoundingClientRect();
      if (box.height && getComputedStyle(children[next]).position !== 'fixed') return box;
    }
    return null;
  };
  const tops = Array.from({ length: 12 }, (_, step) => boxFrom(Math.floor((step * count) / 12))?.top ?? NaN);
  if (!tops.every((top, at) => at === 0 || top >= tops[at - 1])) return null;
  /** @param {(box: DOMRect) => boolean} isPast */
  const firstWhere = (isPast) => {
    let [low, high] = [0, count];
    while (low < high) {
      const middle = (low + high) >> 1;
      const box = boxFrom(middle);
      if (!box || isPast(box)) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  const from = Math.max(0, firstWhere((box) => box.bottom >= range.top) - 30);
  const to = Math.min(count, firstWhere((box) => box.top > range.bottom) + 30);
  const end = children[to] ?? null;
  const near = [];
  for (let node = from ? children[from] : firstChildOf(parent); node && node !== end; node = nextSiblingOf(node))
    near.push(node);
  const ends = Array.from({ length: 40 }, (_, step) => (step < 20 ? step : count - 40 + step));
  return { near, rest: ends.filter((at) => at < from || at >= to).map((at) => children[at]) };
}

/** @param {Element} element */
function floatsInView(element) {
  // A style costs a third of what a box does.
  const { position } = getComputedStyle(element);
  const isFree =
    position === 'fixed' ||
    (position === 'absolute' && /** @type {HTMLElement} */ (element).offsetParent === document.body);
  return isFree && meets(boxOf(element), viewportEdges()) && isDrawn(element, { opacityProperty: true });
}

/**
 * What is drawn in the viewport though its place in the page was skipped. Shallow elements are checked first;
 * past the budget, only dialogs, popovers and inline styles are.
 * @param {Element[]} skipped
 */
function floatersIn(skipped) {
  const found = [];
  const queue = [...skipped];
  let next = 0;
  for (; next < queue.length && next < skipped.length + FLOATER_BUDGET; next++) {
    const element = queue[next];
    let child = element.shadowRoot?.firstElementChild ?? firstElementOf(element);
    const hasBox = isDrawn(element);
    if (hasBox && floatsInView(element)) {
      found.push(element);
    } else if (child && (hasBox ? tagOf(element) !== 'svg' : getComputedStyle(element).display === 'contents')) {
      for (let count = 0; child && count < 50; count++, child = nextElementOf(child)) queue.push(child);
    }
  }
  const likely = document.querySelectorAll('dialog[open],[popover],[role$=dialog],[style*="fixed"]');
  return [...found, ...[...likely].slice(0, 200).filter((element) => isDrawn(element) && floatsInView(element))];
}

/** The part around an element that must be read whole to give its line and its row. @param {Element} element */
function unitAround(element) {
  let unit = element;
  let inBlock = false;
  for (const around of lineage(element)) {
    if (around === document.documentElement) break;
    const { height } = boxOf(around);
    const { display } = getComputedStyle(around);
    if (height > TALLEST_UNIT_PX) break;
    const isBlock = display !== 'none' && !flowsInline(around, display);
    if (
      !inBlock ||
      isMatch(around, `${CONTROLS},label,h1,h2,h3,h4,h5,h6,tr`) ||
      ((isBlock || tagOf(around).includes('-')) && isRow(around, height))
    )
      unit = around;
    inBlock ||= isBlock;
  }
  return unit;
}

/** Everything around the given elements. @param {Iterable<Element>} elements */
function passagesTo(elements) {
  /** @type {Set<Element>} */
  const passages = new Set();
  for (const element of elements) {
    for (let at = drawnParent(element); at && !passages.has(at); at = drawnParent(at)) passages.add(at);
  }
  return passages;
}

/** The elements whose line may stand for this one: itself, its labels, the controls around it. @param {{ id: number }} request */
function lineOwners({ id }) {
  const element = elementOf(id);
  const labels = /** @type {HTMLInputElement} */ (element).labels ?? [];
  return [element, ...labels, ...lineage(element).slice(1, 8)].map(idOf);
}

/** All that scrolling can bring into a box. @param {Element} scroller @param {Edges} box @returns {Edges} */
function scrollArea(scroller, box) {
  const [left, top] = [box.left - scroller.scrollLeft, box.top - scroller.scrollTop];
  const style = getComputedStyle(scroller === document.documentElement ? (document.body ?? scroller) : scroller);
  // Right-to-left text and reversed columns scroll the other way.
  const startsRight =
    style.direction === 'rtl' || style.flexDirection === 'row-reverse' || style.writingMode.endsWith('rl');
  const [width, height] = [
    Math.max(scroller.scrollWidth, box.right - box.left),
    Math.max(scroller.scrollHeight, box.bottom - box.top),
  ];
  return {
    left: startsRight ? left - width : left,
    top: style.flexDirection === 'column-reverse' ? top - height : top,
    right: left + width,
    bottom: top + height,
  };
}
