// Finds the layer that blocks the rest of the page, as a modal dialog's backdrop does.

const VEIL_SHARE = 0.9;
const MOST_LAYERS_TESTED = 12;

/** @param {Element} element @param {Element} veil */
function liesAbove(element, veil) {
  const part = overlap(boxOf(element), viewportEdges());
  const hit = elementAt((part.left + part.right) / 2, (part.top + part.bottom) / 2);
  const chain = lineage(hit);
  if (chain.includes(element)) return true;
  return !!hit && !chain.includes(veil) && getComputedStyle(element).pointerEvents === 'none' && !encloses(hit, veil);
}

/**
 * The elements that a person can still use while a modal is open; empty if none is.
 * @param {Element[]} placed the fixed and absolute elements on screen, outermost first
 * @param {Element | undefined} flowing some text on screen outside all of those
 */
function modalLayers(placed, flowing) {
  const modals = placed.filter((element) => isMatch(element, ':modal'));
  if (modals.length) {
    const front = modals.findLast((modal) => modals.length === 1 || liesAbove(modal, modal)) ?? modals[0];
    return [front, ...placed.filter((element) => isMatch(element, ':popover-open'))];
  }
  const dialogs = placed.filter((element) => isMatch(element, '[aria-modal=true],:has([aria-modal=true])'));
  const veil = placed.findLast((element) => {
    const part = overlap(boxOf(element), viewportEdges());
    if ((part.right - part.left) * (part.bottom - part.top) < VEIL_SHARE * innerWidth * innerHeight) return false;
    const style = getComputedStyle(element);
    if (style.position !== 'fixed' || style.pointerEvents === 'none' || Number(style.zIndex) < 0) return false;
    return colourOf(style.backgroundColor)[3] > 0.05 || style.backdropFilter !== 'none' || dialogs.length > 0;
  });
  if (!veil || (flowing && !encloses(veil, flowing) && liesAbove(flowing, veil))) return [];
  // A dialog may lie above its backdrop by its order alone.
  const beside = [...(drawnParent(veil)?.children ?? [])]
    .filter((sibling) => meets(boxOf(sibling), viewportEdges()))
    .slice(-4);
  const others = [...new Set([...placed, ...beside])].filter(
    (element) => !encloses(element, veil) && !encloses(veil, element),
  );
  const outermost = others.filter((element) => !others.some((other) => other !== element && encloses(other, element)));
  return [veil, ...outermost.slice(-MOST_LAYERS_TESTED).filter((element) => liesAbove(element, veil))];
}
