// Draws index badges and a coordinate grid over the page. They take no input and are never read as content.

const MARK_COLOURS = ['#d81b60', '#1565c0', '#2e7d32', '#6a1b9a', '#e65100'];

/** @type {HTMLElement | null} */
let marksHost = null;

/** Styles are set through the CSSOM, which no CSP forbids. @param {ParentNode} parent @param {number[]} box @param {Partial<CSSStyleDeclaration>} look */
function drawBox(parent, [left, top, width, height], look) {
  const box = document.createElement('div');
  const size = width === undefined ? {} : { width: `${width}px`, height: `${height}px` };
  Object.assign(
    box.style,
    { position: 'absolute', boxSizing: 'border-box', left: `${left}px`, top: `${top}px` },
    size,
    look,
  );
  parent.append(box);
  return box;
}

/** @param {ParentNode} parent @param {number} left @param {number} top @param {string} text @param {string} background */
function drawLabel(parent, left, top, text, background) {
  const look = { background, color: '#fff', font: 'bold 11px/13px sans-serif', padding: '0 2px', whiteSpace: 'nowrap' };
  drawBox(parent, [left, top], look).textContent = text;
}

function clearMarks() {
  marksHost?.remove();
  marksHost = null;
}

/** Boxes are in viewport coordinates. @param {{ marks: [number, number[]][], grid: { step: number, box: number[] } | null, forMs: number }} request */
function drawMarks({ marks, grid, forMs }) {
  clearMarks();
  const host = (marksHost = document.createElement('div'));
  const root = drawBox(host.attachShadow({ mode: 'closed' }), [scrollX, scrollY], {});
  host.inert = true;
  host.popover = 'manual';
  // Clipped to the page, or marks at its edge would bring scroll bars and move everything.
  const page = document.scrollingElement ?? document.documentElement;
  const size = { width: `${page.scrollWidth}px`, height: `${page.scrollHeight}px`, overflow: 'clip' };
  const reset = { all: 'initial', position: 'absolute', left: '0', top: '0', 'pointer-events': 'none', ...size };
  for (const [name, value] of Object.entries(reset)) host.style.setProperty(name, value, 'important');
  if (grid) {
    const [left, top, width, height] = grid.box;
    const line = { background: 'rgba(216, 27, 96, 0.4)' };
    for (let x = Math.ceil(left / grid.step) * grid.step; x < left + width; x += grid.step) {
      drawBox(root, [x, top, 1, height], line);
      if (x + 30 < left + width) drawLabel(root, x + 1, top, String(x), '#000a');
    }
    for (let y = Math.ceil((top + 1) / grid.step) * grid.step; y < top + height; y += grid.step) {
      drawBox(root, [left, y, width, 1], line);
      if (y + 14 < top + height) drawLabel(root, left, y + 1, String(y), '#000a');
    }
  }
  for (const [index, box] of marks) {
    const colour = MARK_COLOURS[index % MARK_COLOURS.length];
    drawBox(root, box, { border: `2px solid ${colour}` });
    drawLabel(root, Math.max(0, box[0]), box[1] >= 13 ? box[1] - 13 : Math.max(0, box[1]), String(index), colour);
  }
  document.documentElement.append(host);
  host.showPopover();
  setTimeout(() => host.remove(), forMs);
}

/** What gives each blanked element its own style back. @type {(() => void)[]} */
const unblankers = [];

/** Keeps these frames, and what was typed in private, out of a picture. @param {{ frames: number[] }} request */
function blank({ frames }) {
  /** @param {Element} element @param {string} name @param {string} value */
  const restyle = (element, name, value) => {
    const { style } = /** @type {HTMLElement} */ (element);
    const [own, priority] = [style.getPropertyValue(name), style.getPropertyPriority(name)];
    unblankers.push(() => style.setProperty(name, own, priority));
    style.setProperty(name, value, 'important');
    element.getAnimations().forEach((fading) => fading instanceof CSSTransition && fading.finish());
  };
  unblank();
  frames.forEach((id) => restyle(elementOf(id), 'opacity', '0'));
  privateFields().forEach((field) => restyle(field, '-webkit-text-security', 'disc'));
  hideCursor();
}

function unblank() {
  unblankers.splice(0).forEach((restore) => restore());
}
