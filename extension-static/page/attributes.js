// What one element says about itself: its attributes and its live state.

/** The same bits as `Flags` in the engine's facts.rs. */
const FLAG = {
  block: 1 << 0,
  unseen: 1 << 1,
  hidden: 1 << 2,
  pointer: 1 << 3,
  listens: 1 << 4,
  onScreen: 1 << 5,
  fixed: 1 << 6,
  scrolls: 1 << 7,
  row: 1 << 8,
  editable: 1 << 9,
  disabled: 1 << 10,
  checked: 1 << 11,
  mixed: 1 << 12,
  invalid: 1 << 13,
  focused: 1 << 14,
  preformatted: 1 << 15,
  ambient: 1 << 16,
  passage: 1 << 17,
  glass: 1 << 18,
  matched: 1 << 19,
};

const UNREAD_TAGS = new Set('script style noscript template head meta link defs symbol datalist desc'.split(' '));
const FIELD_TAGS = new Set(['input', 'select', 'textarea', 'button', 'meter', 'progress', 'output']);
const TOLD_ATTRIBUTES = new Set(
  `role alt title placeholder type href name required readonly multiple size open for tabindex draggable scope colspan
   start min max list controls usemap onclick jsaction ng-click data-placeholder autocomplete maxlength`.split(/\s+/),
);
const LONGEST_ATTRIBUTE = 2000;
const LONGEST_VALUE = 20000;
const MOST_OPTIONS_TOLD = 40;

/** @typedef {Record<string, string>} Attributes */

/** Names that start with a colon are facts rather than attributes. @param {Element} element @returns {Attributes} */
function attributesOf(element) {
  /** @type {Attributes} */
  const told = {};
  for (const name of Element.prototype.getAttributeNames.call(element)) {
    if (TOLD_ATTRIBUTES.has(name) || name.startsWith('aria-')) {
      told[name] = masked((attributeOf(element, name) ?? '').slice(0, LONGEST_ATTRIBUTE));
    }
  }
  if (element instanceof HTMLIFrameElement) told[':src'] = element.src.slice(0, LONGEST_ATTRIBUTE);
  return told;
}

/** Words that the page's authors used for an element which has no name. @param {Element} element */
function hintsOf(element) {
  const icon = element.querySelector('use,img,svg,i,span');
  const parts = [element, icon, icon?.querySelector('use')].flatMap((part) =>
    ['data-testid', 'data-icon', 'id', 'class', 'src', ...(part === element ? [] : ['href', 'xlink:href'])].map(
      (name) => {
        const value = part?.getAttribute(name) ?? '';
        return value.startsWith('data:') ? '' : value.split('?')[0].split('/').at(-1);
      },
    ),
  );
  return parts.filter(Boolean).join(' ').slice(0, 200);
}

/** @param {Element} element @param {'::before' | '::after'} part */
function generatedText(element, part) {
  const style = getComputedStyle(element, part);
  const { content } = style;
  if (!content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return '';
  // What follows a slash is the alternative text.
  const tokens = [...content.matchAll(/url\("(?:[^"\\]|\\.)*"\)|"((?:[^"\\]|\\.)*)"|\//g)];
  const text = tokens
    .slice(tokens.findIndex(([token]) => token === '/') + 1)
    .map((token) => token[1] ?? '')
    .join('')
    .replace(/\\([\da-f]{1,6}) ?|\\(.)/g, (_, code, letter) => letter ?? String.fromCodePoint(parseInt(code, 16)));
  return text && style.display !== 'inline' ? ` ${text} ` : text;
}

/** Adds a form control's value to `told`, and returns its state. @param {Element} element @param {Attributes} told */
function fieldState(element, told) {
  let flags = isMatch(element, ':disabled') ? FLAG.disabled : 0;
  if (isMatch(element, ':user-invalid')) {
    flags |= FLAG.invalid;
    told[':problem'] = masked(/** @type {HTMLInputElement} */ (element).validationMessage);
  }
  if (element instanceof HTMLSelectElement) {
    told[':value'] = [...element.selectedOptions].map((option) => masked(option.label)).join(', ');
    const { options } = element;
    const first = Array.from({ length: Math.min(options.length, MOST_OPTIONS_TOLD) }, (_, at) => options[at]);
    told[':options'] = first.map((option) => masked(option.label).replace(/\n/g, ' ')).join('\n');
    told[':count'] = String(options.length);
  } else if (element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)) {
    flags |= (element.checked ? FLAG.checked : 0) | (element.indeterminate ? FLAG.mixed : 0);
  } else if (element instanceof HTMLInputElement && element.type === 'file') {
    told[':value'] = [...(element.files ?? [])].map((file) => file.name).join(', ');
  } else if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    told[':value'] = shownValue(element).slice(0, LONGEST_VALUE);
  } else if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
    told[':value'] = `${element.value} of ${element.max}`;
  }
  if (element instanceof HTMLInputElement) told.type = element.type;
  return flags;
}

/** Code editors draw their text themselves, and take the keys in a textarea too small to see. @param {Element} editor */
function keySinkOf(editor) {
  const count = tagOf(editor) === 'div' ? countChildren(editor, 12) : 0;
  const children = count > 1 && count < 12 ? [...editor.children] : [];
  const sink = children.find((child) => child instanceof HTMLTextAreaElement);
  if (!sink || sink.tabIndex < 0 || !isDrawn(sink)) return null;
  const box = boxOf(sink);
  return box.width * box.height < 400 && meets(widened(box, 1), boxOf(editor)) ? sink : null;
}

/** An editor's text, a line for each paragraph. @param {HTMLElement} editor */
function editorText(editor) {
  // A code editor's line numbers are not its text.
  const text = keySinkOf(editor) ? editor.innerText.replace(/^(\d+\n)+/, '') : editor.innerText;
  return text
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/\u00a0/g, ' ')
    .replace(/\n+$/, '');
}

const PHRASE_TAGS = new Set('code kbd samp var abbr mark time sup sub b i em strong small'.split(' '));

/** Whether it is part of the sentence around it. @param {Element} element @param {string} display */
function flowsInline(element, display) {
  if (display === 'inline' || display === 'contents' || display.startsWith('ruby')) return true;
  return display === 'inline-block' && PHRASE_TAGS.has(tagOf(element));
}

/** `labels` searches the whole document for each field. @type {WeakMap<Node, Map<string, HTMLLabelElement[]>>} */
let labelsByRoot = new WeakMap();

/** @param {Document | ShadowRoot} root */
function labelsById(root) {
  const known = labelsByRoot.get(root);
  if (known) return known;
  const labels = /** @type {NodeListOf<HTMLLabelElement>} */ (root.querySelectorAll('label[for]'));
  const byId = Map.groupBy(labels, (label) => label.htmlFor);
  labelsByRoot.set(root, byId);
  return byId;
}

/** In the order of the document. @param {Element} field @returns {Element[]} */
function labelsOf(field) {
  const id = attributeOf(field, 'id');
  const labels = new Set(id ? labelsById(/** @type {Document} */ (field.getRootNode())).get(id) : []);
  for (let around = parentNodeOf(field); around; around = parentNodeOf(around)) {
    if (around instanceof HTMLLabelElement) labels.add(around);
  }
  return [...labels]
    .filter((label) => label.control === field)
    .sort((one, other) => (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
}

function forgetLabels() {
  labelsByRoot = new WeakMap();
}

/** What only Markdown needs: addresses from the site's root, a code block's language, and signs of clutter. @param {Element} element @param {Attributes} told */
function addProseFacts(element, told) {
  const tag = tagOf(element);
  if (element instanceof HTMLAnchorElement && told.href && told.href[0] !== '#') {
    const isOwn = window === top && element.href.startsWith(`${location.origin}/`);
    told.href = masked(element.href.slice(isOwn ? location.origin.length : 0, LONGEST_ATTRIBUTE));
  }
  if (tag === 'code') told[':source'] = element.className;
  if (['div', 'aside', 'section'].includes(tag)) told[':hints'] = `${element.id} ${element.className}`.slice(0, 120);
}
