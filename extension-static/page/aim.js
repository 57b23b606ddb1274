// Where an element is, what a press at a point would hit, and the guard that checks again at the press.

/** @typedef {{ id: number, text?: string | null }} Target an element, or the text in it that starts so */

const GEOMETRY =
  /^(transform|translate|scale|rotate|offset|top|left|right|bottom|inset|margin|padding|width|height|max|min|flex|grid)/;
const PRESS_EVENTS = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
];

/** @param {Element} area @returns {Edges | null} */
function areaBox(area) {
  const name = area.closest('map')?.name ?? '';
  const image = document.querySelector(`img[usemap="#${CSS.escape(name)}"]`)?.getBoundingClientRect();
  const numbers = (area.getAttribute('coords') ?? '').split(/[\s,]+/).map(Number);
  if (!image || numbers.length < 3) return image ?? null;
  const corners =
    numbers.length === 3
      ? [-1, 1].flatMap((side) => [numbers[0] + side * numbers[2], numbers[1] + side * numbers[2]])
      : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, at) => at % 2 === axis));
  return {
    left: image.left + Math.min(...xs),
    top: image.top + Math.min(...ys),
    right: image.left + Math.max(...xs),
    bottom: image.top + Math.max(...ys),
  };
}

/** @param {Target} target @returns {Edges[]} */
function boxesOf({ id, text }) {
  const element = elementOf(id);
  const piece =
    text && drawnChildren(element).find((child) => child instanceof Text && child.data.trimStart().startsWith(text));
  const own =
    tagOf(element) === 'area'
      ? [areaBox(element) ?? []].flat()
      : [...(piece ? rangeOf(piece) : element).getClientRects()];
  const sized = (/** @type {Edges[]} */ boxes) => boxes.filter((box) => meets(box, box, 0.5)).slice(0, 12);
  // An element without a box of its own may wrap floated or placed children.
  return sized(own).length ? sized(own) : sized([...rangeOf(element).getClientRects()]);
}

/** @param {Animation} animation @param {RegExp} properties */
function msLeftAnimating(animation, properties) {
  const { effect } = animation;
  if (
    animation.playState !== 'running' ||
    !(effect instanceof KeyframeEffect) ||
    animation.timeline !== document.timeline
  )
    return 0;
  const left = (Number(effect.getComputedTiming().endTime) - Number(animation.currentTime)) / animation.playbackRate;
  const names = effect
    .getKeyframes()
    .flatMap(Object.keys)
    .filter((name) => name !== 'offset');
  return Number.isFinite(left) && left > 0 && names.some((name) => properties.test(name)) ? left : 0;
}

/** @param {Target & { align?: ScrollLogicalPosition | null }} target */
async function locate(target) {
  await firstFrames;
  const element = elementOf(target.id);
  if (target.align) {
    const around = lineage(element).find((each) => each.getClientRects().length) ?? element;
    around.scrollIntoView({
      block: target.align,
      inline: target.align === 'center' ? 'center' : 'nearest',
      behavior: 'instant',
    });
  }
  const animations = lineage(element).flatMap((each) => each.getAnimations());
  return {
    boxes: boxesOf(target).map(boxFacts),
    viewport: [innerWidth, innerHeight],
    movingMs: Math.max(0, ...animations.map((animation) => msLeftAnimating(animation, GEOMETRY))),
  };
}

/** How points of a frame's own viewport lie in this one. @param {{ id: number }} frame */
function framePlacement({ id }) {
  const frame = elementOf(id);
  let matrix = new DOMMatrix().scale(frame.currentCSSZoom ?? 1);
  for (const around of lineage(frame)) {
    const { transform, rotate, scale } = getComputedStyle(around);
    const [x, y = x] = scale === 'none' ? [1] : scale.split(' ').map(Number);
    const own = new DOMMatrix().rotate(parseFloat(rotate.split(' ').at(-1) ?? '') || 0).scale(x, y);
    matrix = own.multiply(new DOMMatrix(transform)).multiply(matrix);
  }
  const style = getComputedStyle(frame);
  const box = frame.getBoundingClientRect();
  return {
    matrix: [matrix.a, matrix.b, matrix.c, matrix.d],
    centre: [box.left + box.width / 2, box.top + box.height / 2],
    corner: [
      frame.clientLeft + parseFloat(style.paddingLeft) - frame.offsetWidth / 2,
      frame.clientTop + parseFloat(style.paddingTop) - frame.offsetHeight / 2,
    ],
  };
}

/** Whether a press on `hit` is a press on `target`, and on nothing else. @param {Element} target @param {Element | null} hit */
function reaches(target, hit) {
  if (!hit) return false;
  const chain = lineage(hit);
  const labels = labelsOf(target);
  const at = chain.findIndex((each) => each === target || labels.includes(each));
  const control = target instanceof HTMLLabelElement ? target.control : target;
  if (hit === control) return true;
  if (at >= 0) {
    // A button inside a row is another thing to press; one inside a component's shadow root is the component.
    const inner = chain.slice(0, at).find((each) => isMatch(each, CONTROLS));
    const isWrapper =
      isMatch(target, CONTROLS) &&
      target.querySelectorAll(CONTROLS).length === 1 &&
      inner?.textContent?.trim() === target.textContent?.trim();
    return (
      !inner ||
      isWrapper ||
      inner.getRootNode() !== chain[at].getRootNode() ||
      (inner.matches('[type=checkbox],[type=radio]') && isMatch(target, CONTROLS))
    );
  }
  const around = lineage(target);
  // Slotted text belongs to its host for hit-testing, though it is drawn inside the target.
  if (
    around.includes(hit) &&
    shadowOf(hit) &&
    target.querySelector('slot') &&
    getComputedStyle(target).pointerEvents !== 'none'
  )
    return true;
  // A card's link may be stretched over the whole card, and then a press on its text is meant for it.
  const link = hit.closest('a[href]');
  const isCardLink = (/** @type {Element} */ card) =>
    card.contains(link) && boxOf(card).height <= TALLEST_ROW_PX && card !== document.body;
  if (!isMatch(target, CONTROLS) && link?.textContent?.trim() && around.slice(1, 4).some(isCardLink)) return true;
  if (!isMatch(target, CONTROLS)) return around.slice(0, 4).includes(hit) && hit !== document.body;
  // A field may lie under its own dressing: a drawn tick, a floating placeholder.
  const [cover, room] = [hit.getBoundingClientRect(), widened(boxOf(target), 16)];
  const fits =
    cover.left >= room.left && cover.top >= room.top && cover.right <= room.right && cover.bottom <= room.bottom;
  return (
    fits &&
    isMatch(target, 'input,textarea,select,[contenteditable]') &&
    !hit.closest(CONTROLS) &&
    around.slice(1, 4).some((each) => chain.includes(each))
  );
}

/** The first of the points at which a press reaches the element, or else what is in the way. @param {{ id: number, points: number[][], tells?: boolean }} request */
function hitTest({ id, points, tells }) {
  const target = elementOf(id);
  let first = null;
  for (const [at, [x, y]] of points.entries()) {
    const hit = elementAt(x, y);
    if (reaches(target, hit)) return { at, control: tells ? pressFacts(hit) : null };
    first ??= hit;
  }
  const around = lineage(target);
  if (!first || around.includes(first)) return { inert: getComputedStyle(target).pointerEvents === 'none' };
  const apart = lineage(first).filter((each) => !around.includes(each));
  const cover = apart.findLast((each) => getComputedStyle(each).position !== 'static') ?? first;
  return { cover: { tag: tagOf(cover), id: idOf(cover) } };
}

/** @param {{ x: number, y: number }} point */
function elementIdAt({ x, y }) {
  const element = elementAt(x, y);
  return (
    element && {
      id: idOf(element),
      isFrame: isMatch(element, FRAMES),
      isControl:
        lineage(element).some((each) => isMatch(each, `${CONTROLS},canvas,label`)) ||
        getComputedStyle(element).cursor === 'pointer',
    }
  );
}

/** @type {{ stop: AbortController, verdict: 'hit' | 'missed' | null } | null} */
let guard = null;

/**
 * Layout can shift between the hit test and the press. This swallows a press that lands anywhere but on the element.
 * @param {{ id: number | null }} expected null where the press belongs to a frame inside this one
 */
function guardPress({ id }) {
  releaseGuard();
  const target = id === null ? null : elementOf(id);
  // A wrapper's text may tick by itself; a control's is its name.
  const words = target && (isMatch(target, CONTROLS) || !target.firstElementChild) ? (target.textContent ?? '') : '';
  /** @type {NonNullable<typeof guard>} */
  const state = (guard = { stop: new AbortController(), verdict: null });
  /** @param {Event} event */
  const check = (event) => {
    if (!event.isTrusted || !(event instanceof MouseEvent)) return;
    if (!state.verdict) {
      const isSame = !!target && (target.textContent ?? '').includes(words);
      state.verdict = isSame && reaches(target, elementAt(event.clientX, event.clientY)) ? 'hit' : 'missed';
    }
    if (state.verdict === 'hit') return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  // The time limit keeps a guard whose worker has died from swallowing the person's clicks.
  const signal = AbortSignal.any([state.stop.signal, AbortSignal.timeout(8000)]);
  for (const type of PRESS_EVENTS) addEventListener(type, check, { capture: true, signal });
}

function releaseGuard() {
  const verdict = guard?.verdict ?? null;
  guard?.stop.abort();
  guard = null;
  return verdict;
}
