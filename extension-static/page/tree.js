// The page as it is drawn: through shadow roots and slots. Also the handles by which Rust names elements.

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Edges */

/**
 * A form's fields shadow its properties, so a field named `parentNode` would make a climb endless.
 * @param {object} prototype
 * @param {string} name
 * @returns {(node: Node) => any}
 */
function unshadowed(prototype, name) {
  const getter = /** @type {Function} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get);
  return (node) => getter.call(node);
}

/** @type {(node: Node) => Node | null} */
const parentNodeOf = unshadowed(Node.prototype, 'parentNode');
/** @type {(node: Node) => Node | null} */
const firstChildOf = unshadowed(Node.prototype, 'firstChild');
/** @type {(node: Node) => Node | null} */
const nextSiblingOf = unshadowed(Node.prototype, 'nextSibling');
/** @type {(element: Element) => string} */
const tagOf = unshadowed(Element.prototype, 'localName');
/** @type {(element: Element) => Element | null} */
const firstElementOf = unshadowed(Element.prototype, 'firstElementChild');
/** @type {(element: Element) => Element | null} */
const nextElementOf = unshadowed(Element.prototype, 'nextElementSibling');
/** @type {(element: Element) => HTMLCollection} */
const childElementsOf = unshadowed(Element.prototype, 'children');

/** `childElementCount` passes every child, and a table may have 10,000. @param {Element} element @param {number} most */
function countChildren(element, most) {
  let count = 0;
  for (let child = firstElementOf(element); child && count < most; child = nextElementOf(child)) count++;
  return count;
}

/** Its `textContent`, or null if that is longer than `most`, at a cost that `most` bounds. @param {Element} element @param {number} most */
function shortTextOf(element, most) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = '';
  while (text.length <= most && walker.nextNode()) text += walker.currentNode.nodeValue;
  return text.length > most ? null : text;
}

/** `unshadowed` for the methods that are called on any element. @param {Function} method @returns {any} */
const unshadowedMethod = (method) => Function.prototype.call.bind(method);

/** @type {(element: Element, name: string) => string | null} */
const attributeOf = unshadowedMethod(Element.prototype.getAttribute);
/** @type {(element: Element, name: string) => boolean} */
const hasAttribute = unshadowedMethod(Element.prototype.hasAttribute);
/** @type {(element: Element) => DOMRect} */
const boxOf = unshadowedMethod(Element.prototype.getBoundingClientRect);
/** @type {(element: Element, options?: CheckVisibilityOptions) => boolean} */
const isDrawn = unshadowedMethod(Element.prototype.checkVisibility);
/** @type {(element: Element, selector: string) => boolean} */
const isMatch = unshadowedMethod(Element.prototype.matches);

const SHADOW_HOSTS = new Set(
  'article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span'.split(' '),
);

const FRAMES = 'iframe,frame';

/** What a person would take for one thing to press or type in. */
const CONTROLS = [
  'a[href],button,input,select,textarea,summary,[contenteditable=""],[contenteditable=true]',
  ...'button link checkbox radio switch tab option combobox textbox slider'.split(' ').map((role) => `[role=${role}]`),
  '[role^=menuitem]',
].join();

/** @param {Element} element @returns {ShadowRoot | null} */
function shadowOf(element) {
  const tag = tagOf(element);
  if (!(element instanceof HTMLElement) || !(SHADOW_HOSTS.has(tag) || tag.includes('-'))) return null;
  return element.shadowRoot ?? globalThis.chrome?.dom?.openOrClosedShadowRoot(element) ?? null;
}

/** @param {Node} node @returns {Node[]} */
function childNodesOf(node) {
  const children = [];
  for (let child = firstChildOf(node); child; child = nextSiblingOf(child)) children.push(child);
  return children;
}

/** @param {Element} element @param {ShadowRoot | null} shadow @returns {Node[]} */
function drawnChildren(element, shadow = shadowOf(element)) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : childNodesOf(shadow ?? element);
}

/** @param {Node} node @returns {Element | null} */
function drawnParent(node) {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // `assignedSlot` is null where the root is closed.
  const slots = shadowOf(parent)?.querySelectorAll('slot') ?? [];
  return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/** The element, then everything around it. @param {Element | null} element @returns {Element[]} */
function lineage(element) {
  const chain = [];
  for (let at = element; at; at = drawnParent(at)) chain.push(at);
  return chain;
}

/** @param {Element} outer @param {Element} inner */
function encloses(outer, inner) {
  return lineage(inner).includes(outer);
}

/** The document and every shadow root below it. @param {ParentNode & Node} top @returns {ParentNode[]} */
function rootsBelow(top) {
  const roots = [top];
  const own = top instanceof Element && shadowOf(top);
  if (own) roots.push(own);
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let node; (node = /** @type {Element | null} */ (walker.nextNode()));) {
      // Asking for a closed root is slow, and a built-in host with children of its own is rare.
      const shadow = !firstChildOf(node) || tagOf(node).includes('-') ? shadowOf(node) : node.shadowRoot;
      if (shadow instanceof ShadowRoot) roots.push(shadow);
    }
  }
  return roots;
}

/** @returns {Element | null} */
function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}

/** @param {number} x @param {number} y @returns {Element | null} */
function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let depth = 0; element && depth < 50; depth++) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element || inner.getRootNode() === element.getRootNode()) break;
    element = inner;
  }
  return element;
}

/** @param {Edges} a @param {Edges} b */
function overlap(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** Whether they share more than `least` pixels each way. @param {Edges} a @param {Edges} b */
function meets(a, b, least = 0) {
  return (
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > least &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > least
  );
}

/** @param {Edges} box @param {number} by @returns {Edges} */
function widened(box, by) {
  return { left: box.left - by, top: box.top - by, right: box.right + by, bottom: box.bottom + by };
}

/** @returns {Edges} */
function viewportEdges() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}

/** @param {Edges} box */
function boxFacts(box) {
  return [box.left, box.top, box.right - box.left, box.bottom - box.top];
}

/** @param {Node} node */
function rangeOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return range;
}

/** Tells this document from any other that the frame shows before or after. */
const documentKey = crypto.getRandomValues(new Uint32Array(1))[0];
/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementsById = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => elementsById.delete(id));
let lastId = 0;

/** @param {Element} element */
function idOf(element) {
  let id = idsByElement.get(element);
  if (!id) {
    idsByElement.set(element, (id = ++lastId));
    elementsById.set(id, new WeakRef(element));
    collected.register(element, id);
  }
  return id;
}

/** An error that Rust turns into a fault of the same kind. */
class Refusal extends Error {
  /** @param {'stale' | 'bad_arguments' | 'unusable'} kind @param {string} message */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/** @param {number} id @returns {HTMLElement} */
function elementOf(id) {
  const element = elementsById.get(id)?.deref();
  if (!element?.isConnected) throw new Refusal('stale', 'The element has left the page');
  return /** @type {HTMLElement} */ (element);
}
