// Finds the layer that blocks the rest of the page, as a modal dialog's backdrop does.

const VEIL_SHARE = 0.9;
const MOST_LAYERS_TESTED = 12;

/** @param {Element} element @param {Element} veil */
function liesAbove(element, veil) {
  const part = overlap(element.getBoundingClientRect(), viewportEdges());
  const hit = elementAt((part.left + part.right) / 2, (part.top + part.bottom) / 2);
  const chain = lineage(hit);
  if (chain.includes(element)) return true;
  return !!hit && !chain.includes(veil) && getComputedStyle(element).pointerEvents === 'none' && !hit.contains(veil);
}

/**
 * The elements that a person can still use while a modal is open; empty if none is.
 * @param {Element[]} placed the fixed and absolute elements on screen, outermost first
 * @param {Element | undefined} flowing some text on screen outside all of those
 */
function modalLayers(placed, flowing) {
  const modals = placed.filter((element) => element.matches(':modal'));
  if (modals.length) {
    const front = modals.findLast((modal) => modals.length === 1 || liesAbove(modal, modal)) ?? modals[0];
    return [front, ...placed.filter((element) => element.matches(':popover-open'))];
  }
  const dialogs = placed.filter((element) => element.matches('[aria-modal=true],:has([aria-modal=true])'));
  const veil = placed.findLast((element) => {
    const part = overlap(element.getBoundingClientRect(), viewportEdges());
    if ((part.right - part.left) * (part.bottom - part.top) < VEIL_SHARE * innerWidth * innerHeight) return false;
    const style = getComputedStyle(element);
    if (style.position !== 'fixed' || style.pointerEvents === 'none' || Number(style.zIndex) < 0) return false;
    return colourOf(style.backgroundColor)[3] > 0.05 || style.backdropFilter !== 'none' || dialogs.length > 0;
  });
  if (!veil || (flowing && !veil.contains(flowing) && liesAbove(flowing, veil))) return [];
  const others = placed.filter((element) => !element.contains(veil) && !veil.contains(element));
  const outermost = others.filter((element) => !others.some((other) => other !== element && other.contains(element)));
  return [veil, ...outermost.slice(-MOST_LAYERS_TESTED).filter((element) => liesAbove(element, veil))];
}
