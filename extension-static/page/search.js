// Finds elements by selector or by their words, in every shadow root.

const HAS_TEXT = /:has-text\(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^)]*))\s*\)/;
const NAMING_ATTRIBUTES = ['aria-label', 'title', 'alt', 'placeholder'];

/** Splits at the commas that are outside brackets and quotes. @param {string} selector */
function alternativesOf(selector) {
  const parts = [''];
  let depth = 0;
  for (const [token] of selector.matchAll(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|[^]/g)) {
    if (token === '(' || token === '[') depth++;
    if (token === ')' || token === ']') depth--;
    if (token === ',' && !depth) parts.push('');
    else parts[parts.length - 1] += token;
  }
  return parts;
}

/** @param {ParentNode} root @param {string} selector @returns {Element[]} */
function selectWithText(root, selector) {
  const found = HAS_TEXT.exec(selector);
  if (!found) return [...root.querySelectorAll(selector)];
  const head = selector.slice(0, found.index);
  const tail = selector.slice(found.index + found[0].length);
  const words = (found[1] ?? found[2] ?? found[3]).replace(/\\(.)/g, '$1').toLowerCase();
  const holding = [...root.querySelectorAll(/(^|[\s>+~])$/.test(head) ? `${head}*` : head)].filter((element) =>
    masked(element.textContent ?? '')
      .replace(/\s+/g, ' ')
      .toLowerCase()
      .includes(words),
  );
  // Whatever holds a match holds its words too; the innermost is the one meant.
  if (!tail.trim()) return holding.filter((element, at) => !element.contains(holding[at + 1] ?? null));
  return holding.flatMap((element) =>
    /^[\s>]/.test(tail) ? selectWithText(element, `:scope ${tail}`) : isMatch(element, tail) ? [element] : [],
  );
}

/** CSS, with `:has-text()` and `>>>`; or XPath. @param {string} selector @returns {Element[]} */
function select(selector) {
  try {
    if (/^\s*(xpath=|\(*\.?\/)/.test(selector)) {
      const path = selector.trim().replace(/^xpath=/, '');
      const result = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      const nodes = Array.from({ length: result.snapshotLength }, (_, at) => result.snapshotItem(at));
      return nodes.map((node) => (node instanceof Element ? node : node?.parentElement)).filter((element) => !!element);
    }
    const everywhere = rootsBelow(document);
    const matches = alternativesOf(selector).flatMap((alternative) => {
      const [first, ...deeper] = alternative.split('>>>');
      return deeper.reduce(
        (hosts, step) => hosts.flatMap(rootsBelow).flatMap((root) => selectWithText(root, step)),
        everywhere.flatMap((root) => selectWithText(root, first)),
      );
    });
    return [...new Set(matches)];
  } catch (error) {
    if (error instanceof DOMException || error instanceof TypeError) throw new Refusal('bad_arguments', selector);
    throw error;
  }
}

/** The innermost elements whose text matches. @param {ParentNode} root @param {RegExp} pattern @param {Element[]} found */
function seekText(root, pattern, found) {
  const queue = [root];
  for (const parent of queue) {
    const before = queue.length;
    let ownText = '';
    for (const child of childNodesOf(parent)) {
      if (child instanceof Text) ownText += child.data;
      else if (child instanceof Element && !UNREAD_TAGS.has(tagOf(child)) && pattern.test(child.textContent ?? ''))
        queue.push(child);
    }
    const holder = parent instanceof ShadowRoot ? parent.host : parent;
    const holdsIt =
      pattern.test(ownText) || (queue.length === before && parent !== root && !parent.querySelector('script,style'));
    if (holdsIt && holder instanceof Element) found.push(holder);
  }
}

/**
 * Every element that could give a line with these words. Rust decides which do.
 * @param {string} words
 * @returns {Element[]}
 */
function seek(words) {
  const letters = [...words.replace(/\s+/g, '')].map((letter) => letter.replace(/[\\^$.*+?()[\]{}|/]/, '\\$&'));
  const pattern = new RegExp(letters.join('[\\s\\u00ad\\u200b]*'), 'i');
  /** @type {Element[]} */
  const found = [];
  for (const root of rootsBelow(document)) {
    seekText(root, pattern, found);
    found.push(...root.querySelectorAll(`a[href*="${CSS.escape(words)}" i]`));
    for (const element of root.querySelectorAll('[aria-label],[title],[alt],[aria-labelledby],input,textarea')) {
      const texts = [
        ...NAMING_ATTRIBUTES.map((name) => attributeOf(element, name)),
        'value' in element ? String(element.value) : null,
        ...(hasAttribute(element, 'aria-labelledby') ? (element.ariaLabelledByElements ?? []) : []).map(
          (label) => label.textContent,
        ),
      ];
      if (texts.some((text) => text && pattern.test(text))) found.push(element);
    }
    found.push(...root.querySelectorAll('iframe,frame'));
  }
  return found.flatMap((element) => [element, element.closest('label')?.control ?? []].flat());
}
