// Picks the box that a person would scroll, and scrolls it.

/** @param {Element} element @param {boolean} across */
function canScroll(element, across) {
  const room = across ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  if (room <= 1) return false;
  const overflow = (/** @type {Element} */ each) => getComputedStyle(each)[across ? 'overflowX' : 'overflowY'];
  if (element !== document.scrollingElement)
    return (
      element !== document.documentElement &&
      /auto|scroll/.test(overflow(element)) &&
      !(element === document.body && overflow(document.documentElement) === 'visible')
    );
  return ![document.documentElement, document.body].some((part) => part && /hidden|clip/.test(overflow(part)));
}

/** The nearest box around (or else inside) an element that scrolls; with no element, the page. @param {{ id: number | null, across: boolean }} request */
function scrollerOf({ id, across }) {
  const page = document.scrollingElement ?? document.documentElement;
  const element = id === null ? page : elementOf(id);
  const inside = id === null || canScroll(element, across) ? [] : [...element.querySelectorAll('*')].slice(0, 200);
  const found = [element, ...inside, ...lineage(element), page].find((each) => canScroll(each, across));
  return found ? { id: idOf(found), isPage: found === page } : null;
}

/** @param {{ id: number, across: boolean, pixels?: number | null, pages?: number | null, mostPages?: number | null }} request */
function scrollBox({ id, across, pixels, pages, mostPages }) {
  const box = elementOf(id);
  const size = Math.min(...(across ? [box.clientWidth, innerWidth] : [box.clientHeight, innerHeight]));
  const most = (mostPages ?? Infinity) * size;
  const by = Math.max(-most, Math.min(most, pixels ?? (pages ?? 0) * size));
  const position = () => (across ? box.scrollLeft : box.scrollTop);
  const before = position();
  if (by) box.scrollBy({ [across ? 'left' : 'top']: by, behavior: 'instant' });
  return {
    moved: Math.round(position() - before),
    position: Math.abs(Math.round(position())),
    end: across ? box.scrollWidth - box.clientWidth : box.scrollHeight - box.clientHeight,
  };
}

function viewFacts() {
  const page = document.scrollingElement ?? document.documentElement;
  return {
    viewport: [innerWidth, innerHeight],
    scroll: [scrollX, scrollY],
    page: [page.scrollWidth, Math.max(page.scrollHeight, innerHeight)],
    pixelRatio: devicePixelRatio,
  };
}

/**
 * Scrolls the boxes around a frame so that a point of it shows, and says where the point is then.
 * Scrolling inside a cross-site frame reaches the page around it late, or not at all.
 * @param {{ id: number, point: number[], align: ScrollLogicalPosition }} request
 */
function revealPoint({ id, point, align }) {
  let [x, y] = point;
  const share = align === 'start' ? 0.1 : align === 'end' ? 0.9 : 0.5;
  const page = document.scrollingElement ?? document.documentElement;
  for (const around of new Set([...lineage(elementOf(id)).slice(1), page])) {
    if (!canScroll(around, false) && !canScroll(around, true)) continue;
    const box = around === page ? viewportEdges() : boxOf(around);
    const [left, top] = [around.scrollLeft, around.scrollTop];
    const across = x < box.left || x > box.right ? x - (box.left + box.right) / 2 : 0;
    around.scrollBy({ left: across, top: y - box.top - (box.bottom - box.top) * share, behavior: 'instant' });
    [x, y] = [x - around.scrollLeft + left, y - around.scrollTop + top];
  }
  return [x, y];
}
