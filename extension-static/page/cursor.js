// The agent's cursor, for a person who is watching the tab. It takes no input and is never read as content.

const CURSOR_LINGER_MS = 5000;

/** @type {{ host: HTMLElement, arrow: HTMLElement } | null} */
let cursor = null;
let cursorFading = 0;

function makeCursor() {
  const host = document.createElement('div');
  host.inert = true;
  host.popover = 'manual';
  const reset = { all: 'initial', position: 'fixed', left: '0', top: '0', 'pointer-events': 'none' };
  for (const [name, value] of Object.entries(reset)) host.style.setProperty(name, value, 'important');
  const look = {
    filter: 'drop-shadow(0 0 1px #fff) drop-shadow(0 1px 2px #0008)',
    transition: 'translate .15s',
    opacity: '0',
  };
  const arrow = drawBox(host.attachShadow({ mode: 'closed' }), [0, 0], look);
  drawBox(arrow, [0, 0, 16, 22], { background: '#5b4bdb', clipPath: 'polygon(0 0, 100% 68%, 45% 68%, 0 100%)' });
  drawLabel(arrow, 13, 20, 'Tabclaw', '#5b4bdb');
  return { host, arrow };
}

/** Adding it changes the page's markup, so that is done only before an action is watched. @param {{ at: number[], mayAdd: boolean }} move */
function moveCursor({ at: [x, y], mayAdd }) {
  if (!cursor?.host.isConnected) {
    if (!mayAdd || watch) return;
    cursor = makeCursor();
    document.documentElement.append(cursor.host);
    cursor.host.showPopover();
  }
  cursor.arrow.style.translate = `${x}px ${y}px`;
  cursor.arrow.style.opacity = '1';
  clearTimeout(cursorFading);
  cursorFading = setTimeout(hideCursor, CURSOR_LINGER_MS);
}

function hideCursor() {
  if (cursor) cursor.arrow.style.opacity = '0';
}

function removeCursor() {
  cursor?.host.remove();
  cursor = null;
}
