// Reading and setting form fields, in the ways that only the DOM can.

/** @param {Element | null} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
function isTextField(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

/** The field that a line stands for, which may be inside a wrapper or behind a label. @param {number} id @returns {HTMLElement} */
function fieldOf(id) {
  const element = elementOf(id);
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  if (isTextField(element) || element instanceof HTMLSelectElement || element.isContentEditable || keySinkOf(element))
    return element;
  const selector = 'input:not([type=hidden]),textarea,select,[contenteditable]:not([contenteditable=false])';
  const inside = rootsBelow(element).flatMap((root) => [...root.querySelectorAll(selector)]);
  const shown = inside.filter((field) => field.checkVisibility() && field.getAttribute('aria-hidden') !== 'true');
  return shown.length === 1 ? /** @type {HTMLElement} */ (shown[0]) : element;
}

/** @param {HTMLElement} field */
function rawValue(field) {
  return isTextField(field) || field instanceof HTMLSelectElement ? field.value : editorText(field);
}

/** What undoing needs. Secret values are kept here so that they never travel. @type {Map<number, string>} */
const keptValues = new Map();

/** @param {{ id: number, expected?: string | null, keep?: boolean, when?: 'now' | 'afterScheduled' | 'afterTasks' }} request */
async function readField({ id, expected, keep, when = 'afterTasks' }) {
  if (when === 'afterTasks' || (when === 'afterScheduled' && askMainWorld('hasScheduled') !== false)) await tasksDone();
  const field = fieldOf(id);
  const value = rawValue(field);
  const secret = (isTextField(field) && holdsSecret(field)) || masked(value) !== value;
  const bare = (/** @type {string} */ text) => text.replace(/[\s-]/g, '');
  if (keep && secret) keptValues.set(id, value);
  const focused = focusedElement();
  return {
    id: idOf(field),
    kind:
      field instanceof HTMLInputElement
        ? field.type
        : field.isContentEditable || keySinkOf(field)
          ? 'editor'
          : tagOf(field),
    value: secret && value ? MASK : value,
    secret,
    holdsExpected:
      value === expected ||
      (secret && /** @type {HTMLInputElement} */ (field).type !== 'password' && bare(value) === bare(expected ?? '')),
    checked: field instanceof HTMLInputElement && field.checked,
    readOnly: isTextField(field) && field.readOnly,
    mostLetters: isTextField(field) && field.maxLength >= 0 ? field.maxLength : null,
    hasFocus: lineage(focused).includes(field),
    focusedId: focused && isTextField(focused) ? idOf(focused) : null,
    isMac: navigator.platform.startsWith('Mac'),
    isSearch:
      field.matches('[type=search],[role=searchbox],[name=q],[enterkeyhint=search]') ||
      !!field.closest('search,[role=search]'),
  };
}

/** @param {{ id: number, select?: 'all' | 'end' | null }} request */
async function focusField({ id, select }) {
  await firstFrames;
  const named = select ? fieldOf(id) : elementOf(id);
  const field = keySinkOf(named) ?? named;
  const focusable = lineage(field).find(
    (each) =>
      each instanceof HTMLElement &&
      (each.tabIndex >= 0 || hasAttribute(each, 'tabindex') || hasAttribute(each, 'contenteditable')),
  );
  /** @type {HTMLElement} */ (focusable ?? field).focus({ preventScroll: true });
  if (select && isTextField(field)) {
    field.select();
    if (select === 'end') getSelection()?.collapseToEnd();
    if (select === 'end' && field.selectionStart !== null)
      field.setSelectionRange(field.value.length, field.value.length);
  } else if (select) {
    getSelection()?.selectAllChildren(field);
    if (select === 'end') getSelection()?.collapseToEnd();
  }
  return lineage(focusedElement()).includes(focusable ?? field);
}

/** The field that loses the focus must be unheard too. @param {{ id: number, select: 'all' | 'end' }} request */
async function focusToType(request) {
  const touched = [fieldOf(request.id), focusedElement() ?? document.documentElement];
  const isQuiet = isTextField(touched[0]) && touched.every(isUnheard);
  const isTaken = await focusField(request);
  return { isTaken, isUnheard: !!watch && (watch.isUnheard = isQuiet && isTaken) };
}

/** @param {Element} field */
function announceChange(field) {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** For dates, colours and ranges, which take no typed text. Null restores a kept secret. @param {{ id: number, value: string | null }} request */
function assignValue({ id, value }) {
  const field = /** @type {HTMLInputElement} */ (fieldOf(id));
  const [before, wanted] = [field.value, value ?? keptValues.get(id) ?? ''];
  field.focus({ preventScroll: true });
  field.value = wanted;
  const isTaken =
    field.value.toLowerCase() === wanted.toLowerCase() ||
    (field.type === 'range' && Number(field.value) === Number(wanted));
  const limits = ['min', 'max', 'step'].flatMap((name) =>
    field.hasAttribute(name) ? `${name} ${field.getAttribute(name)}` : [],
  );
  if (isTaken) announceChange(field);
  else field.value = before;
  return { isTaken, limits: limits.join(', ') };
}

/** The options of a select, a datalist, or the list that an ARIA widget names. @param {{ id: number }} request */
function optionsOf({ id }) {
  const element = elementOf(id);
  const field = fieldOf(id);
  const native = field instanceof HTMLSelectElement ? field : field instanceof HTMLInputElement ? field.list : null;
  if (native) {
    return [...native.options].map((option) => ({
      text: masked(option.label || option.value),
      value: masked(option.value),
      selected: option.selected,
      disabled: option.matches(':disabled') || option.hidden,
    }));
  }
  const root = /** @type {Document} */ (element.getRootNode());
  const named = `${attributeOf(element, 'aria-controls')} ${attributeOf(element, 'aria-owns')}`.split(' ');
  /** @type {Element[]} */
  const lists = [element, ...named.flatMap((name) => root.getElementById(name) ?? [])];
  const below = (/** @type {Element} */ part) =>
    /** @type {Element[]} */ (drawnChildren(part).filter((child) => child instanceof Element));
  const options = [];
  for (const part of lists) {
    if (isMatch(part, '[role=option],[role^=menuitem]')) options.push(part);
    else if (lists.length < 20_000) lists.push(...below(part));
  }
  return options.map((option) => ({
    text: masked((option.ariaLabel ?? option.textContent ?? '').replace(/\s+/g, ' ').trim()),
    value: masked(option.getAttribute('data-value') ?? option.getAttribute('value') ?? ''),
    selected: option.ariaSelected === 'true' || option.ariaChecked === 'true',
    disabled: option.ariaDisabled === 'true',
  }));
}

/** @param {{ id: number, positions: number[] }} request */
function chooseOptions({ id, positions }) {
  const field = /** @type {HTMLSelectElement} */ (fieldOf(id));
  field.focus({ preventScroll: true });
  [...field.options].forEach((option, at) => (option.selected = positions.includes(at)));
  announceChange(field);
}

/** The button that Enter would press in this field's form. @param {{ id: number, evenHidden?: boolean }} request */
function submitButtonOf({ id, evenHidden }) {
  const form = /** @type {HTMLInputElement} */ (fieldOf(id)).form;
  const all = form
    ? [.../** @type {ParentNode} */ (/** @type {unknown} */ (form.getRootNode())).querySelectorAll('button,input')]
    : [];
  const fields = /** @type {HTMLInputElement[]} */ (all);
  const button = fields.find(
    (each) => each.form === form && ['submit', 'image'].includes(each.type) && (evenHidden || isDrawn(each)),
  );
  return button ? idOf(button) : null;
}

/** @param {{ id: number, property: 'text' | 'value' | 'attribute', attribute?: string | null }} request */
async function extract({ id, property, attribute }) {
  const element = elementOf(id);
  if (isTextField(element) && (property !== 'attribute' || attribute?.toLowerCase() === 'value'))
    return shownValue(element);
  if (property === 'attribute')
    return hasAttribute(element, attribute ?? '') ? masked(attributeOf(element, attribute ?? '') ?? '') : null;
  if (element instanceof HTMLSelectElement && property === 'text')
    return masked(element.selectedOptions[0]?.label ?? '');
  return property === 'value' || element.isContentEditable ? (await readField({ id })).value : null;
}

/** @param {{ id: number }} request */
function elementState({ id }) {
  const element = elementOf(id);
  const field = fieldOf(id);
  return {
    visible: boxesOf({ id }).length > 0 && isDrawn(element, { opacityProperty: true, visibilityProperty: true }),
    disabled: field.matches(':disabled') || lineage(element).some((each) => each.ariaDisabled === 'true'),
    checked: field.matches(':checked') || element.ariaChecked === 'true' || element.ariaPressed === 'true',
    invalid: field.matches(':invalid') || field.ariaInvalid === 'true',
  };
}

/** A paste that leaves the person's clipboard alone. @param {{ text: string }} request */
function pasteText({ text }) {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  focusedElement()?.dispatchEvent(
    new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
}

/** Unlike a key, this cannot go to another document that has taken the focus. @param {{ id: number, text: string, append: boolean }} request */
async function insertSecret({ id, text, append }) {
  const field = /** @type {HTMLInputElement} */ (fieldOf(id));
  if (!(await focusField({ id, select: append ? 'end' : 'all' })) || focusedElement() !== field) return false;
  const before = append ? field.value : '';
  (globalThis.tabclawPrivate ??= new Map()).set(field, text);
  document.execCommand('insertText', false, text);
  await tasksDone();
  const bare = (/** @type {string} */ value) => value.replace(/[\s/-]/g, '');
  return !field.isConnected || bare(field.value) === bare(before + text);
}
