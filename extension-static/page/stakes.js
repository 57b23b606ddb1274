// What a press or a key would set off: the control, and the words around it. Rust decides what that means.

const MOST_CONTEXT_LETTERS = 1500;
/** What is around a control is widened until it has this many letters. */
const ENOUGH_CONTEXT_LETTERS = 120;
const MOST_CONTEXT_NODES = 600;
const BUTTONS = 'button,[role=button],input:is([type=submit],[type=button],[type=image])';
const DIALOGS = 'dialog,[role=dialog],[role=alertdialog],[aria-modal=true]';
const CHECKBOXES = '[type=checkbox],[role=checkbox]';
/** Pressing these chooses or opens something, and commits nothing. */
const CHOOSERS = `select,textarea,summary,option,input:not([type=submit],[type=button],[type=image]),
  [role=tab],[role=radio],[role=checkbox],[role=switch],[role=option],[role=combobox],[role=textbox]`;

/** The words that a person sees in an element, with those that stand for its pictures. @param {Element} top */
function wordsIn(top, most = MOST_CONTEXT_LETTERS) {
  let [text, nodesLeft] = ['', MOST_CONTEXT_NODES];
  /** @param {Node} node */
  const visit = (node) => {
    if (node instanceof Text) text += node.data.replace(/\s+/g, ' ');
    if (!(node instanceof Element) || nodesLeft-- <= 0 || text.length > most) return;
    const tag = tagOf(node);
    if (UNREAD_TAGS.has(tag) || tag === 'textarea') return;
    if (tag !== 'title' && !isDrawn(node) && getComputedStyle(node).display !== 'contents') return;
    // Shops raise the cents.
    if (tag === 'sup' && /^\d\d$/.test(node.textContent ?? '')) text = text.replace(/(\d)\s*$/, '$1.');
    const gap = PHRASE_TAGS.has(tag) ? '' : ' ';
    const value = isMatch(node, 'input:is([type=submit],[type=button])') ? attributeOf(node, 'value') : null;
    text += (/\d\.$/.test(text) && tag === 'sup' ? '' : gap) + (value ?? attributeOf(node, 'alt') ?? '');
    drawnChildren(node).forEach(visit);
    text += gap;
  };
  visit(top);
  return masked(text.replace(/\s+/g, ' ').trim().slice(0, most));
}

/** What is shown and what is announced both count, since either may be the one that tells. @param {Element} control */
function labelOf(control) {
  const shown = wordsIn(control, 300);
  const named = control.ariaLabelledByElements?.map((label) => label.textContent).join(' ');
  const inner = /\p{L}/u.test(shown) ? null : control.querySelector('[aria-label],[title]');
  const told = [control, inner].flatMap((each) => (each ? [each.ariaLabel, attributeOf(each, 'title')] : []));
  const announced = masked([named, ...told].find((words) => words?.trim())?.trim() ?? '');
  if (announced.includes(shown)) return announced;
  return !announced || shown.includes(announced) ? shown : `${shown} (${announced})`;
}

/** @param {Element} start */
function contextAround(start) {
  const around = lineage(start).slice(1);
  const dialog = around.find((each) => isMatch(each, DIALOGS));
  if (dialog) return { box: dialog, inDialog: true };
  const form = around.findIndex((each) => tagOf(each) === 'form');
  const isEnough = (/** @type {Element} */ each) =>
    isMatch(each, 'tr,li,body') || wordsIn(each, ENOUGH_CONTEXT_LETTERS).length >= ENOUGH_CONTEXT_LETTERS;
  // What another form says is about that form's own button.
  const isOwn = (/** @type {Element} */ each) =>
    form < 0 || Element.prototype.querySelectorAll.call(each, 'form').length <= 1;
  const own = around.slice(Math.max(0, form)).filter(isOwn);
  return { box: own.find(isEnough) ?? own.at(-1) ?? start, inDialog: false };
}

/** @param {Element} box @returns {[string, string][]} */
function fieldsIn(box) {
  const all = Element.prototype.querySelectorAll.call(box, 'input:not([type=hidden]),textarea,iframe');
  return [...all].slice(0, 40).map((field) => {
    const names = ['name', 'id', 'autocomplete', 'placeholder', 'aria-label', 'title'].map((it) =>
      field.getAttribute(it),
    );
    const labels = isTextField(field) ? [...(field.labels ?? [])].map((label) => wordsIn(label, 80)) : [];
    const value = isTextField(field) ? shownValue(field) : '';
    return [[...names, ...labels].join(' ').slice(0, 300), /^\D{0,4}\d[\d\s.,]{0,15}\D{0,4}$/.test(value) ? value : ''];
  });
}

/** @param {Element | null} control none for a form without a button @param {Element} start */
function controlFacts(control, start) {
  const { box, inDialog } = contextAround(start);
  const form = /** @type {HTMLInputElement} */ (start).form ?? lineage(start).find((each) => tagOf(each) === 'form');
  const href = control instanceof HTMLAnchorElement ? (attributeOf(control, 'href') ?? '#') : '#';
  const acts = !!control && isMatch(control, '[role=button],[onclick],[data-method],[data-turbo-method]');
  const headings = [...document.querySelectorAll('h1')].slice(0, 2).map((heading) => wordsIn(heading, 100));
  const hinting = control ? [control, ...control.children].slice(0, 3) : [];
  return {
    label: control ? labelOf(control) : '',
    hints: hinting
      .flatMap((each) => ['id', 'name', 'class'].map((name) => attributeOf(each, name) ?? []))
      .join(' ')
      .trim()
      .slice(0, 200),
    onlyChooses:
      !!control && isMatch(control, '[aria-pressed],[aria-haspopup]:not([aria-haspopup=dialog],[aria-haspopup=false])'),
    isLink: !/^(#|javascript:|$)/i.test(href) && !acts,
    isNavigation:
      control instanceof HTMLAnchorElement && lineage(control).some((each) => isMatch(each, 'nav,[role=navigation]')),
    context: wordsIn(box),
    inDialog,
    submits: !!form && !!control && /** @type {HTMLButtonElement} */ (control).type === 'submit',
    page: [document.title, ...headings, location.pathname, form ? attributeOf(form, 'action') : '']
      .join(' ')
      .slice(0, 600),
    fields: fieldsIn(form ?? box),
  };
}

/** What a press on this element is a press on. Null if that commits nothing. @param {Element | null} hit */
function pressFacts(hit) {
  const around = lineage(hit);
  const looksPressable = (/** @type {Element} */ each, /** @type {number} */ at) =>
    hasAttribute(each, 'onclick') ||
    (getComputedStyle(each).cursor === 'pointer' &&
      (!around[at + 1] || getComputedStyle(around[at + 1]).cursor !== 'pointer'));
  let control =
    around.find((each) => isMatch(each, `${CONTROLS},label`)) ?? around.slice(0, 6).find(looksPressable) ?? hit;
  if (control instanceof HTMLLabelElement) control = control.control ?? control;
  if (!control || isMatch(control, 'html,body') || /** @type {HTMLElement} */ (control).isContentEditable) return null;
  if (isMatch(control, CHECKBOXES)) {
    return { label: [control, ...labelsOf(control)].map(labelOf).join(' '), onlyChooses: true };
  }
  return isMatch(control, CHOOSERS) ? null : controlFacts(control, control);
}

/** The buttons that Enter in a field may stand for: its form's first, else those nearest to it. @param {Element} field */
function buttonsFor(field) {
  const own = submitButtonOf({ id: idOf(field), evenHidden: true });
  if (own !== null) return [elementOf(own)];
  for (const around of lineage(field).slice(1, 5)) {
    const buttons = [...Element.prototype.querySelectorAll.call(around, BUTTONS)].filter((button) => isDrawn(button));
    if (buttons.length) return buttons.length <= 3 ? buttons : [];
    if (tagOf(around) === 'form') break;
  }
  return [];
}

/**
 * What a key may set off where the focus is.
 * @param {{ key: string, isChord: boolean }} stroke Enter, a space, or the letter of an access key
 */
function keyFacts({ key, isChord }) {
  if (key !== 'Enter' && key !== ' ') {
    const keyed = rootsBelow(document.documentElement).flatMap((root) => [...root.querySelectorAll('[accesskey]')]);
    const hasKey = (/** @type {Element} */ each) => attributeOf(each, 'accesskey')?.toLowerCase().includes(key);
    return keyed.filter(hasKey).flatMap((each) => pressFacts(each) ?? []);
  }
  const focused = focusedElement();
  if (!focused || focused === document.body) return [];
  const isWriting = focused instanceof HTMLTextAreaElement || /** @type {HTMLElement} */ (focused).isContentEditable;
  const isPressed = !isMatch(focused, CHOOSERS) || (key === ' ' && isMatch(focused, CHECKBOXES));
  if (!isWriting && isPressed) return [pressFacts(focused) ?? []].flat();
  // In a form's text area Enter only breaks the line. In a chat box it sends.
  const onlyBreaks = focused instanceof HTMLTextAreaElement && !!focused.form && !isChord;
  if (key === ' ' || onlyBreaks || !(isWriting || isMatch(focused, 'input,select'))) return [];
  const buttons = buttonsFor(focused);
  if (buttons.length) return buttons.map((button) => controlFacts(button, focused));
  return /** @type {HTMLInputElement} */ (focused).form ? [controlFacts(null, focused)] : [];
}
