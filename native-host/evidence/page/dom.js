// The top frame's elements, as the Elements panel shows them. What the page script would mask is masked here too.

/**
 * What the page script lends.
 * @typedef {object} Kit
 * @property {(text: string, node?: Node) => string} masked
 * @property {(field: HTMLInputElement | HTMLTextAreaElement) => boolean} holdsSecret
 * @property {() => void} forgetLabels
 * @property {(selector: string) => Element[]} select
 * @property {(top: Node) => (ParentNode & Node)[]} rootsBelow
 * @property {(element: Element) => ShadowRoot | null} shadowOf
 * @property {(node: Node) => Node[]} childNodesOf
 * @property {(node: Node) => Node | null} parentNodeOf
 * @property {(element: Element) => Element[]} lineage
 * @property {(element: Element) => string} tagOf
 * @property {(element: Element, name: string) => string | null} attributeOf
 * @property {(element: Element) => DOMRect} boxOf
 * @property {(element: Element) => boolean} isDrawn
 */
/** @typedef {{ record: MutationRecord, atMs: number, after: string | null, selector: string }} Change */
/** @typedef {{ changes: Change[], counts: Record<string, number>, secrets: Set<string>, stop: () => void }} Watch */

/** @type {{ kit: Kit, channel: string, chosen?: WeakRef<EventTarget>[], watch?: Watch }} */
const world = /** @type {any} */ (globalThis).tabclaw;
const { kit } = world;
kit.forgetLabels();

const MASK = '••••';
/** Shorter text turns up by chance. */
const SHORTEST_SECRET = 4;
const LONGEST_TEXT = 50_000;
const MOST_CHARACTERS = 6_000_000;
const MOST_AROUND = 100;
const MOST_NODES_OF_A_CHANGE = 5;

/** @param {Node} node @returns {node is HTMLInputElement | HTMLTextAreaElement} */
const isField = (node) => node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement;
/** @param {Node | null} node */
const isSecretField = (node) => !!node && isField(node) && kit.holdsSecret(node);
/** @param {Element} element @returns {Attr[]} */
const attributesOf = (element) => [...Reflect.get(Element.prototype, 'attributes', element)];
/** @param {Element} element */
const boxFacts = (element) => {
  const { x, y, width, height } = kit.boxOf(element);
  return [x, y, width, height].map((pixels) => Math.round(pixels * 10) / 10);
};

function secretFields() {
  const fields = kit.rootsBelow(document).flatMap((root) => [...root.querySelectorAll('input,textarea')]);
  return fields.filter(isField).filter(kit.holdsSecret);
}

/** A page may copy these anywhere. */
const secrets = new Set(secretFields().flatMap((field) => [field.value, field.defaultValue]));
let spent = 0;

/** @param {string} text @param {Node} [node] where it stands */
function shown(text, node) {
  if (text && node && isSecretField(kit.parentNodeOf(node))) return MASK;
  const held = [...secrets].filter((secret) => secret.length >= SHORTEST_SECRET && text.includes(secret));
  for (const secret of held.sort((one, other) => other.length - one.length)) text = text.replaceAll(secret, MASK);
  return kit.masked(text, node).slice(0, LONGEST_TEXT).toWellFormed();
}

/** @param {Element} element @param {string} name @param {string} value */
const shownAttribute = (element, name, value) =>
  name === 'value' && value && isSecretField(element) ? MASK : shown(value);

/** The name that a field's or a meta element's value stands under. @param {Node | null} node */
function fieldNameOf(node) {
  if (!node || !(isField(node) || node instanceof HTMLMetaElement)) return undefined;
  return shown(node.name || node.getAttribute('property') || node.id);
}

/** Code has tools of its own; a script element that holds data does not. @param {Node | null} node */
const holdsCode = (node) =>
  node instanceof HTMLStyleElement ||
  (node instanceof HTMLScriptElement && /^(module)?$|script/i.test(node.type.trim()));

/** @param {Node} node @returns {Record<string, any>} */
function factsOf(node) {
  if (node instanceof Element) {
    const attributes = attributesOf(node).map(({ name, value }) => [name, shownAttribute(node, name, value)]);
    const isEdited = isField(node) && node.value !== node.defaultValue && !/^(checkbox|radio)$/.test(node.type);
    return {
      tag: kit.tagOf(node),
      attributes,
      fieldName: fieldNameOf(node),
      value: isEdited ? shownAttribute(node, 'value', node.value) : undefined,
      checked: (node instanceof HTMLInputElement && node.checked) || undefined,
    };
  }
  if (node instanceof ShadowRoot) return { tag: '#shadow-root', mode: node.mode };
  if (!(node instanceof CharacterData)) return { tag: node.nodeName };
  const parent = kit.parentNodeOf(node);
  if (holdsCode(parent)) return { tag: node.nodeName, codeLength: node.length };
  return { tag: node.nodeName, text: shown(node.data, node).trim(), fieldName: fieldNameOf(parent) };
}

/** Counts an item against the answer's size. @template T @param {T} item @returns {T} */
function paidFor(item) {
  spent += JSON.stringify(item).length;
  return item;
}

/** A frame's document is never among them. @param {Node} node */
function childrenOf(node) {
  const shadow = node instanceof Element && kit.shadowOf(node);
  const own = kit.childNodesOf(node instanceof HTMLTemplateElement ? node.content : node);
  return [...(shadow ? [shadow] : []), ...own.filter((child) => !(child instanceof Text) || child.data.trim())];
}

/** The start of its text. @param {Node} node */
function textBelow(node) {
  const [walker, texts] = [document.createTreeWalker(node, NodeFilter.SHOW_TEXT), /** @type {string[]} */ ([])];
  for (let count = 0; count < 20 && walker.nextNode(); count++) {
    const { text, fieldName } = factsOf(walker.currentNode);
    // Joined to other text, a field's would lose the name that marks it as a credential.
    if (text && fieldName === undefined) texts.push(text);
  }
  return texts.join(' ') || undefined;
}

/** A selector whose first match is this element. @param {Node} node @returns {string} */
function selectorOf(node) {
  const steps = [];
  /** @type {Node | null} */
  let at = node instanceof CharacterData ? kit.parentNodeOf(node) : node;
  for (; at instanceof Element; at = kit.parentNodeOf(at)) {
    const [id, tag] = [kit.attributeOf(at, 'id'), kit.tagOf(at)];
    const root = /** @type {Document | ShadowRoot} */ (Node.prototype.getRootNode.call(at));
    if (id && shown(id) === id && root.getElementById?.(id) === at) {
      steps.unshift(`#${CSS.escape(id)}`);
      return (root instanceof ShadowRoot ? `${selectorOf(root.host)} >>> ` : '') + steps.join(' > ');
    }
    const siblings = kit.childNodesOf(kit.parentNodeOf(at) ?? at);
    const alike = siblings.filter((other) => other instanceof Element && kit.tagOf(other) === tag);
    steps.unshift(CSS.escape(tag) + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(at) + 1})` : ''));
  }
  if (!(at instanceof ShadowRoot)) return steps.join(' > ') || 'document';
  return selectorOf(at.host) + (steps.length ? ` >>> :host > ${steps.join(' > ')}` : '');
}

/** Null if it is not a selector. @param {string} selector */
function matchesOf(selector) {
  try {
    return kit.select(selector);
  } catch {
    return null;
  }
}

/** Runs `work` on the first match. @param {string | null} selector @param {(element: Element) => object} work */
function withElement(selector, work) {
  const matches = selector ? matchesOf(selector) : [document.documentElement].filter(Boolean);
  return { matchCount: matches?.length, ...(matches?.length && work(matches[0])) };
}

/**
 * The upper levels come first when not all fits, so that a long head does not crowd the body out.
 * @param {{ selector: string | null, maxDepth: number, maxNodes: number, includeBoxes: boolean }} asked
 */
function readTree({ selector, maxDepth, maxNodes, includeBoxes }) {
  /** @typedef {{ node: Node, facts: Record<string, any>, children: Entry[] }} Entry */
  /** @param {Node} node @param {number} depth @returns {Entry} */
  const entryOf = (node, depth) => {
    /** @type {Record<string, any>} */
    const facts = { depth, ...factsOf(node) };
    if (node instanceof Element && !kit.isDrawn(node)) facts.boxless = true;
    else if (node instanceof Element && includeBoxes) facts.box = boxFacts(node);
    return { node, facts: paidFor(facts), children: [] };
  };
  return withElement(selector, (top) => {
    const queue = [entryOf(top, 0)];
    for (const { node, facts, children } of queue) {
      const below = childrenOf(node);
      if (below.length === 1 && below[0] instanceof Text) {
        const { text, codeLength } = paidFor(factsOf(below[0]));
        Object.assign(facts, { text, codeLength });
        continue;
      }
      for (const child of below) {
        if (facts.depth >= maxDepth || queue.length >= maxNodes || spent > MOST_CHARACTERS) break;
        queue.push(entryOf(child, facts.depth + 1));
        children.push(queue[queue.length - 1]);
      }
      facts.childrenLeftOut = below.length - children.length || undefined;
    }
    /** @param {Entry} entry @returns {object[]} */
    const inOrder = ({ facts, children }) => [facts, ...children.flatMap(inOrder)];
    return { nodes: inOrder(queue[0]), isFull: spent > MOST_CHARACTERS };
  });
}

/** Text is matched as it would be shown, so a search tells nothing of a secret. @param {{ query: string, most: number }} asked */
function findNodes({ query, most }) {
  const flat = (/** @type {string} */ text) => text.replace(/\s+/g, ' ').toLowerCase();
  const holds = (/** @type {string | undefined} */ text) => !!text && flat(text).includes(flat(query));
  /** @type {object[]} */
  const found = [];
  const hasRoom = () => found.length < most && spent <= MOST_CHARACTERS;
  /** @param {Element} element @param {string} by @param {object} more */
  const add = (element, by, more) => {
    const boxless = !kit.isDrawn(element) || undefined;
    found.push(paidFor({ selector: selectorOf(element), by, ...factsOf(element), boxless, ...more }));
  };
  const selected = new Set(matchesOf(query));
  for (const element of selected) if (hasRoom()) add(element, 'selector', { text: textBelow(element) });
  const elements = kit.rootsBelow(document).flatMap((root) => [...root.querySelectorAll('*')]);
  for (const element of elements) {
    if (!hasRoom()) break;
    if (selected.has(element)) continue;
    const shadow = kit.shadowOf(element);
    const own = [element, ...(shadow ? [shadow] : [])].flatMap(kit.childNodesOf);
    const texts = own.filter((child) => child instanceof CharacterData);
    // Frameworks split one sentence into several nodes.
    const text = holds(texts.map(({ data }) => data).join(' ')) && texts.map((it) => factsOf(it).text ?? '').join(' ');
    const raw = attributesOf(element).flatMap(({ name, value }) => [name, value]);
    if (text && holds(text)) add(element, 'text', { text });
    else if (raw.some(holds) || (isField(element) && holds(element.value))) {
      const { attributes, value } = factsOf(element);
      if ([...attributes.flat(), value].some(holds)) add(element, 'attribute', { text: textBelow(element) });
    }
  }
  return { found, selectedCount: selected.size, isFull: !hasRoom() };
}

/** Notes the target and all that its events pass, for `chosen`. @param {{ selector: string }} asked */
function choose({ selector }) {
  /** @param {Element[]} elements @param {EventTarget[]} outer */
  const note = (elements, outer) => {
    /** @type {EventTarget[]} */
    const path = elements.slice(0, MOST_AROUND).flatMap((element) => {
      const parent = kit.parentNodeOf(element);
      return parent instanceof ShadowRoot ? [element, parent] : [element];
    });
    path.push(...outer);
    world.chosen = path.map((target) => new WeakRef(target));
    /** @param {EventTarget} target */
    const nameOf = (target) =>
      target instanceof Node ? selectorOf(target) + (target instanceof ShadowRoot ? ' #shadow-root' : '') : 'window';
    return { path: path.map(nameOf), isDeep: elements.length > MOST_AROUND, channel: world.channel };
  };
  if (selector === 'window') return { matchCount: 1, ...note([], [window]) };
  if (selector === 'document') return { matchCount: 1, ...note([], [document, window]) };
  return withElement(selector, (element) => note(kit.lineage(element), [document, window]));
}

function chosen() {
  return world.chosen?.map((target) => target.deref());
}

/** @param {{ properties: string[] }} asked */
function readComputed({ properties }) {
  const element = chosen()?.[0];
  if (!(element instanceof Element)) return null;
  const style = getComputedStyle(element);
  const isKnown = (/** @type {string} */ name) => name.startsWith('--') || CSS.supports(name, 'inherit');
  const [x, y, width, height] = boxFacts(element);
  return {
    computed: properties.filter(isKnown).map((name) => [name, shown(style.getPropertyValue(name))]),
    unknown: properties.filter((name) => !isKnown(name)),
    box: kit.isDrawn(element)
      ? { x, y, width, height, margin: style.margin, border: style.borderWidth, padding: style.padding }
      : null,
    isMoving: Element.prototype.getAnimations.call(element).some(({ playState }) => playState === 'running'),
  };
}

/** It also ends by itself, in case nobody comes back. @param {{ selector: string | null, limit: number, longestMs: number }} asked */
function beginWatch({ selector, limit, longestMs }) {
  world.watch?.stop();
  return withElement(selector, (top) => {
    const [began, fields, changes] = [performance.now(), secretFields(), /** @type {Change[]} */ ([])];
    /** @type {Record<string, number>} */
    const counts = {};
    /** @param {MutationRecord[]} records */
    const take = (records) => {
      for (const { type } of records) counts[type] = (counts[type] ?? 0) + 1;
      if (changes.length >= limit) return;
      for (const field of fields) secrets.add(field.value);
      for (const [at, record] of records.slice(0, limit - changes.length).entries()) {
        const { target, type, attributeName } = record;
        // A record has only the old value. The new one is the next record's old one, or the present one.
        const next = records.find(
          (it, place) => place > at && it.target === target && it.type === type && it.attributeName === attributeName,
        );
        const present = attributeName
          ? kit.attributeOf(/** @type {Element} */ (target), attributeName)
          : target.nodeValue;
        const atMs = Math.round(performance.now() - began);
        changes.push({ record, atMs, after: next ? next.oldValue : present, selector: selectorOf(target) });
      }
    };
    const observer = new MutationObserver(take);
    const all = { subtree: true, childList: true, attributeOldValue: true, characterDataOldValue: true };
    for (const root of kit.rootsBelow(top)) observer.observe(root, all);
    const stop = () => {
      take(observer.takeRecords());
      observer.disconnect();
      clearTimeout(timer);
      delete world.watch;
    };
    const timer = setTimeout(stop, longestMs);
    world.watch = { changes, counts, secrets, stop };
    return {};
  });
}

/** @param {Change} change */
function changeFacts({ record, atMs, after, selector }) {
  const { type, target, attributeName, oldValue } = record;
  if (type === 'childList') {
    const holder = { fieldName: fieldNameOf(target) };
    /** A node that has left no longer says where it stood. @param {Node} node */
    const facts = (node) => {
      if (node instanceof Element) return { ...factsOf(node), text: textBelow(node) };
      if (holdsCode(target)) return { tag: node.nodeName };
      return { ...factsOf(node), ...holder, ...(isSecretField(target) && { text: MASK }) };
    };
    const first = (/** @type {NodeList} */ nodes) => [...nodes].slice(0, MOST_NODES_OF_A_CHANGE).map(facts);
    const [addedCount, removedCount] = [record.addedNodes.length, record.removedNodes.length];
    return {
      atMs,
      type,
      selector,
      addedCount,
      removedCount,
      added: first(record.addedNodes),
      removed: first(record.removedNodes),
    };
  }
  const holder = attributeName ? target : kit.parentNodeOf(target);
  /** @param {string | null} value */
  const told = (value) => {
    if (value === null || (!attributeName && holdsCode(holder))) return undefined;
    return attributeName ? shownAttribute(/** @type {Element} */ (target), attributeName, value) : shown(value, target);
  };
  const attribute = attributeName ?? undefined;
  return {
    atMs,
    type,
    selector,
    attribute,
    before: told(oldValue),
    after: told(after),
    fieldName: fieldNameOf(holder),
  };
}

/** Null in a document that was not being watched. */
function endWatch() {
  const { watch } = world;
  if (!watch) return null;
  watch.stop();
  for (const secret of watch.secrets) secrets.add(secret);
  const changes = watch.changes.flatMap((change) => (spent > MOST_CHARACTERS ? [] : [paidFor(changeFacts(change))]));
  return { counts: watch.counts, changes };
}

function countElements() {
  return kit.rootsBelow(document).reduce((count, root) => count + root.querySelectorAll('*').length, 0);
}

/** For text that Chrome gave without its place in the page. @param {{ texts: string[] }} asked */
function maskTexts({ texts }) {
  for (const root of kit.rootsBelow(document)) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = /** @type {Text | null} */ (walker.nextNode()));) {
      // Digits that only their neighbours mark as a code, or as part of a card's number.
      const digits = /^[\d\s-]{1,12}$/.test(node.data) && node.data.trim();
      if (digits && kit.masked(node.data, node) !== node.data) secrets.add(digits);
    }
  }
  return texts.map((text) => (text.trim() && (secrets.has(text.trim()) || /^•+$/.test(text)) ? MASK : shown(text)));
}
