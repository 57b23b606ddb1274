// Tells the driver what the person does while they demonstrate a task, and shows them a sign meanwhile.

const DRAG_PX = 12;
const SIGN_FOLLOW_MS = 200;
const UNTYPED_INPUTS = '[type=button],[type=submit],[type=reset],[type=image],[type=checkbox],[type=radio],[type=file]';
/** Fields whose value tells all, and whose opening is the browser's own business. */
const NATIVE_CHOOSERS = 'select,input:is([type=checkbox],[type=radio],[type=file],[type=range],[type=color])';
const SIGN_STYLE = `
  div { position: fixed; bottom: 16px; left: 50%; translate: -50%; display: flex; gap: 12px; align-items: center;
    padding: 8px 8px 8px 16px; border-radius: 24px; background: #232230; color: #eceaf7; white-space: nowrap;
    font: 14px/1.4 system-ui, sans-serif; box-shadow: 0 0 0 1px #fff5, 0 8px 32px #0006 }
  div::before { content: ''; width: 10px; height: 10px; border-radius: 50%; background: #f5484d }
  button { font: inherit; font-weight: 600; padding: 6px 14px; border: 0; border-radius: 16px; cursor: pointer;
    background: #5b4bdb; color: #fff; pointer-events: auto }
  button:focus-visible { outline: 2px solid #8b7dff; outline-offset: 2px }`;

/** @type {AbortController | undefined} */
let demonstration;

function endDemonstration() {
  demonstration?.abort();
  demonstration = undefined;
}

/** The driver's binding. @param {object} news */
function tellDriver(news) {
  const whole = (/** @type {string} */ _, /** @type {any} */ it) =>
    typeof it === 'string' ? Object(it).toWellFormed() : it;
  /** @type {any} */ (globalThis).tabclawTell(JSON.stringify(news, whole));
}

/** @param {AbortSignal} signal */
function showRecordingSign(signal) {
  const host = document.createElement('div');
  host.popover = 'manual';
  const reset = { all: 'initial', position: 'fixed', 'pointer-events': 'none' };
  for (const [name, value] of Object.entries(reset)) host.style.setProperty(name, value, 'important');
  const root = host.attachShadow({ mode: 'closed' });
  root.adoptedStyleSheets = [new CSSStyleSheet()];
  root.adoptedStyleSheets[0].replaceSync(SIGN_STYLE);
  const [sign, stop] = [document.createElement('div'), document.createElement('button')];
  stop.className = 'stop';
  stop.textContent = chrome.i18n.getMessage('stopRecording');
  stop.onclick = (click) => click.isTrusted && tellDriver({ stops: true });
  sign.role = 'status';
  sign.append(chrome.i18n.getMessage('recording'), stop);
  root.append(sign);
  const follow = () => {
    // All that lies outside a modal dialog is inert.
    const parent = [...document.querySelectorAll('dialog:modal')].at(-1) ?? document.documentElement;
    if (host.parentNode !== parent) parent?.append(host);
    if (host.isConnected && !host.matches(':popover-open')) host.showPopover();
  };
  follow();
  const following = setInterval(follow, SIGN_FOLLOW_MS);
  signal.addEventListener('abort', () => {
    clearInterval(following);
    host.remove();
  });
  return host;
}

/** @param {Element} element @returns {element is HTMLElement} */
function takesTyping(element) {
  return isTextField(element)
    ? !element.matches(UNTYPED_INPUTS)
    : element instanceof HTMLElement && element.isContentEditable;
}

/** @param {{ scope: Parameters<typeof collect>[0] }} request */
function beginDemonstration({ scope }) {
  if (demonstration) return;
  const { signal } = (demonstration = new AbortController());
  const sign = window === top ? showRecordingSign(signal) : null;
  /** The element that the driver has the facts of. @type {Element | null} */
  let known = null;
  /** @type {{ x: number, y: number, element: Element } | null} */
  let pressed = null;
  /** The field that the person is typing in, and its value as last seen. @type {{ field: HTMLElement, value: string } | null} */
  let typing = null;
  let lastInput = '';

  /** @param {string} input @param {Element | null} element @param {object} [more] */
  const tell = (input, element, more) => {
    forgetLabels();
    const facts = element && (element !== known || input !== 'fill') ? collect(scope) : null;
    tellDriver({ input, facts, owners: element ? lineOwners({ id: idOf(element) }) : [], ...more });
    known = element ?? known;
    lastInput = input;
  };
  /** @param {HTMLElement} field @param {number} [replaces] */
  const tellValue = (field, replaces = 0) => {
    const value = rawValue(field);
    const isMasked = (isTextField(field) && holdsSecret(field)) || masked(value) !== value;
    tell('fill', field, { value: isMasked && value ? MASK : value, isMasked, replaces });
  };
  const tellTyped = () => {
    if (!typing || typing.value === rawValue(typing.field)) return;
    typing.value = rawValue(typing.field);
    tellValue(typing.field, 0);
  };
  /** @param {HTMLElement} field */
  const beginTyping = (field) => void (typing = typing?.field === field ? typing : { field, value: rawValue(field) });
  /**
   * @template {keyof WindowEventMap} Type
   * @param {Type} type @param {(event: WindowEventMap[Type], element: Element) => void} heed
   */
  const on = (type, heed) => {
    /** @param {WindowEventMap[Type]} event */
    const listener = (event) => {
      const target = event.composedPath()[0];
      if (!event.isTrusted || target === sign || !(target instanceof Element)) return;
      // A closed shadow root hides the real target from a listener outside it.
      const inner = event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : focusedElement();
      heed(event, inner && shadowOf(target) && encloses(target, inner) ? inner : target);
    };
    addEventListener(type, listener, { capture: true, signal });
  };
  /** @param {Element} element */
  const isNativeChooser = (element) =>
    !!element.closest(NATIVE_CHOOSERS) ||
    (!element.closest('a,button') && !!element.closest('label')?.control?.matches(NATIVE_CHOOSERS));

  on('pointerdown', (event, element) => {
    typing = pressed = null;
    const isOnScrollBar =
      element.clientWidth > 0 && element.scrollHeight > element.clientHeight && event.offsetX >= element.clientWidth;
    if (isOnScrollBar || isNativeChooser(element) || ![0, 2].includes(event.button)) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) {
      return tell('other', null, { value: 'a press with a key held down' });
    }
    pressed = { x: event.clientX, y: event.clientY, element };
    const labelled = element.closest('a,button') ? null : element.closest('label')?.control;
    tell(event.button ? 'right_tap' : 'tap', labelled ?? element);
  });
  for (const type of /** @type {const} */ (['pointerup', 'dragstart'])) {
    on(type, (event) => {
      const isFar = pressed && Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) > DRAG_PX;
      // A click that slips within its button is still a click.
      const hasLeft =
        pressed && isFar && !pressed.element.closest('a,button')?.contains(elementAt(event.clientX, event.clientY));
      if (pressed && (hasLeft || type === 'dragstart') && !takesTyping(pressed.element)) {
        tell('other', null, { value: 'a drag', replaces: 1 });
      }
      pressed = null;
    });
  }
  on('dblclick', (_, element) => {
    if (lastInput === 'tap' && known === element) tell('double_tap', element, { replaces: 2 });
  });
  // A script's click() makes a box send trusted input events, but its click is not trusted.
  on('click', (_, element) => {
    const isBox = element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type);
    if (isBox) tell(element.checked ? 'check' : 'uncheck', element);
  });
  on('keydown', (event, element) => {
    if (event.isComposing) return;
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    const isField = takesTyping(element);
    if (isField) beginTyping(element);
    const isButton = !isField && element.matches(`${CONTROLS}`) && !element.matches(NATIVE_CHOOSERS);
    const movesInList = event.key.startsWith('Arrow') && element.matches('[role=combobox],[aria-autocomplete]');
    const movesInWidget = event.key.startsWith('Arrow') && !isField && element.matches('[role]');
    if (isButton && !isChord && ['Enter', ' '].includes(event.key)) {
      tell('tap', element);
    } else if (['Enter', 'Escape'].includes(event.key) || movesInList || movesInWidget) {
      if (element.matches('select')) return;
      const held = [
        event.ctrlKey && 'Control',
        event.altKey && 'Alt',
        event.shiftKey && 'Shift',
        event.metaKey && 'Meta',
      ];
      tellTyped();
      typing = null;
      tell('keys', null, { value: [...held.filter(Boolean), event.key].join('+') });
    } else if (
      !isField &&
      !isChord &&
      /^\S$/u.test(event.key) &&
      !element.matches(NATIVE_CHOOSERS) &&
      lastInput !== 'other'
    ) {
      // They may be a password, typed before its field had the focus.
      tell('other', null, { value: 'letters typed outside a field' });
    }
  });
  on('beforeinput', (event, element) => {
    if (!takesTyping(element)) return;
    beginTyping(element);
    const isNewLine = !(element instanceof HTMLInputElement) && /^insert(LineBreak|Paragraph)$/.test(event.inputType);
    if (isNewLine && lastInput === 'keys') tellValue(element, 1);
  });
  on('input', (event, element) => {
    if (element instanceof HTMLSelectElement) {
      tell('select', element, { value: [...element.selectedOptions].map((option) => masked(option.label)).join('\n') });
    } else if (element.matches('input[type=file]')) {
      tell('upload', element);
    } else if (event instanceof InputEvent && event.inputType) {
      // A script's execCommand() is trusted too, but no key or `beforeinput` comes before it.
      if (typing?.field === element) tellTyped();
    } else if (takesTyping(element)) {
      tellValue(element);
    }
  });
  // Editors that draw their own text cancel `beforeinput`, and so send no `input`.
  on('keyup', tellTyped);
  addEventListener('pagehide', endDemonstration, { signal });
}
