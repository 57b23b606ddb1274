// The handoff's overlay: dims the page around what needs the person, and shows the reason with Done and Cancel.
// It runs in every frame, to note what the person types so that it stays masked. Only the top frame draws.
(async () => {
  const world = /** @type {any} */ (globalThis);
  if (world.tabclawOverlay && !world.tabclawOverlay.signal.aborted) return;
  /** @type {AbortController} */
  const ended = (world.tabclawOverlay = new AbortController());
  const { signal } = ended;

  const FOLLOW_MS = 100;
  /** Asking also wakes a worker that Chrome has stopped. */
  const ASK_MS = 1000;
  const MARGIN_PX = 14;
  const NEEDS_PERSON = [
    'iframe:is([src*=captcha i],[title*=captcha i],[src*="challenges.cloudflare"]):not([src*="size=invisible"])',
    'input:is([autocomplete*=one-time-code],[name*=otp i],[name*=code i],[maxlength="1"],[type=password])',
    ':is(img,canvas,div):is([class*=captcha i],[id*=captcha i])',
  ];
  const STYLE = `
    * { box-sizing: border-box }
    .hole { position: fixed; border-radius: 12px; box-shadow: 0 0 0 200vmax rgb(18 16 38 / .55); pointer-events: none }
    .hole.found { outline: 2px solid #8b7dff }
    .hole:not(.found) { opacity: .35 }
    .panel { position: fixed; bottom: 16px; left: 50%; translate: -50%; width: min(640px, 100vw - 32px); display: flex; gap: 14px;
      align-items: center; padding: 14px 16px; border-radius: 14px; pointer-events: auto; color-scheme: light dark;
      background: light-dark(#fff, #232230); color: light-dark(#1c1b29, #eceaf7); box-shadow: 0 8px 32px #0006;
      font: 14px/1.4 system-ui, sans-serif; text-align: start }
    .panel.high { top: 16px; bottom: auto }
    .cursor { flex: none; width: 16px; height: 22px; background: #8b7dff; clip-path: polygon(0 0, 100% 68%, 45% 68%, 0 100%) }
    .words { flex: 1; min-width: 0; overflow-wrap: anywhere }
    .title, .note { color: light-dark(#5d5a73, #aeabc4); font-size: 12px }
    .reason { font-size: 15px; font-weight: 600; max-height: 8.4em; overflow: auto }
    button { font: inherit; font-weight: 600; padding: 8px 16px; border-radius: 8px; cursor: pointer; color: inherit;
      background: none; border: 1px solid light-dark(#c9c6da, #4b4962) }
    button.done { background: #5b4bdb; border-color: #5b4bdb; color: #fff }
    button:focus-visible { outline: 2px solid #8b7dff; outline-offset: 2px }`;

  /** @typedef {{ agent: string, reason: string, hasPanel: boolean }} Handoff */

  /** Tells the worker, and ends the overlay if the handoff is over. @param {string} news @returns {Promise<Handoff | null>} */
  async function tell(news) {
    try {
      const handoff = await chrome.runtime.sendMessage(news);
      if (!handoff) ended.abort();
      return handoff;
    } catch {
      // After a reload this script belongs to no extension. A worker that is only starting answers the next time.
      if (!chrome.runtime?.id) ended.abort();
      return null;
    }
  }

  /** @param {Event} event */
  function keepPrivate(event) {
    const field = event.composedPath()[0];
    if (!(field instanceof HTMLElement) || field.matches('select,[type=checkbox],[type=radio],[type=range]')) return;
    const text =
      field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : field.innerText;
    (globalThis.tabclawPrivate ??= new Map()).set(field, text.trim());
  }

  /** @param {ParentNode} parent @param {string} tag @param {string} className */
  function add(parent, tag, className, textContent = '') {
    return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
  }

  function neededBox() {
    const isShown = (/** @type {Element} */ element) =>
      element.checkVisibility() && element.getClientRects().length > 0;
    const named = globalThis.tabclawSpotlight;
    const guess = () => NEEDS_PERSON.flatMap((selector) => [...document.querySelectorAll(selector)]).find(isShown);
    const element = named?.isConnected && isShown(named) ? named : guess();
    const form = element?.closest('form')?.getBoundingClientRect();
    return form && form.height < innerHeight * 0.7 ? form : element?.getBoundingClientRect();
  }

  /** @param {Handoff} handoff */
  function draw({ agent, reason }) {
    const host = document.createElement('div');
    host.popover = 'manual';
    const reset = { all: 'initial', position: 'fixed', 'pointer-events': 'none' };
    for (const [name, value] of Object.entries(reset)) host.style.setProperty(name, value, 'important');
    const root = host.attachShadow({ mode: 'closed' });
    root.adoptedStyleSheets = [new CSSStyleSheet()];
    root.adoptedStyleSheets[0].replaceSync(STYLE);
    const [hole, panel] = [add(root, 'div', 'hole'), add(root, 'div', 'panel')];
    const title = chrome.i18n.getMessage('handoffTitle', agent);
    Object.assign(panel, { role: 'alertdialog', ariaLabel: title });
    add(panel, 'div', 'cursor');
    const words = add(panel, 'div', 'words');
    add(words, 'div', 'title', title);
    add(words, 'div', 'reason', reason).dir = 'auto';
    add(words, 'div', 'note', chrome.i18n.getMessage('handoffNote'));
    for (const answer of ['cancel', 'done']) {
      const button = add(panel, 'button', answer, chrome.i18n.getMessage(answer));
      button.onclick = (click) => click.isTrusted && tell(answer);
    }

    const follow = () => {
      // All that lies outside a modal dialog is inert.
      const parent = [...document.querySelectorAll('dialog:modal')].at(-1) ?? document.documentElement;
      if (host.parentNode !== parent) parent?.append(host);
      if (host.isConnected && !host.matches(':popover-open')) host.showPopover();
      const box = neededBox();
      const sides = box
        ? [box.left - MARGIN_PX, box.top - MARGIN_PX, box.width + 2 * MARGIN_PX, box.height + 2 * MARGIN_PX]
        : [0, 0, 0, 0];
      ['left', 'top', 'width', 'height'].forEach((name, at) => hole.style.setProperty(name, `${sides[at]}px`));
      hole.classList.toggle('found', !!box);
      // It prefers the bottom, since Chrome's offer to save a password covers the top.
      panel.classList.toggle(
        'high',
        !!box && box.bottom > innerHeight - panel.offsetHeight - 3 * MARGIN_PX && box.top < innerHeight,
      );
    };
    follow();
    const following = setInterval(follow, FOLLOW_MS);
    addEventListener('scroll', follow, { capture: true, passive: true, signal });
    signal.addEventListener('abort', () => {
      clearInterval(following);
      host.remove();
      globalThis.tabclawSpotlight = undefined;
    });
  }

  let isAtWork = false;
  let isDrawn = false;
  addEventListener('input', keepPrivate, { capture: true, signal });
  for (const type of ['keydown', 'pointerdown']) {
    addEventListener(type, (event) => (isAtWork ||= event.isTrusted), { capture: true, signal });
  }
  const ask = async () => {
    const news = isAtWork ? 'at work' : 'waiting';
    isAtWork = false;
    const handoff = await tell(news);
    if (!handoff?.hasPanel || isDrawn || signal.aborted) return;
    isDrawn = true;
    draw(handoff);
  };
  const asking = setInterval(ask, ASK_MS);
  const stop = (/** @type {unknown} */ news) => void (news === 'handoff ended' && ended.abort());
  chrome.runtime.onMessage.addListener(stop);
  signal.addEventListener('abort', () => {
    clearInterval(asking);
    if (chrome.runtime?.id) chrome.runtime.onMessage.removeListener(stop);
  });
  await ask();
})();
