// How lines are nested, and what a tab or a folded section would show, for `chrome_survey`;
// and the further facts that `chrome_structure` gives.

const OPENERS =
  'summary,[role=tab],[aria-expanded],[aria-controls],[aria-haspopup],[popovertarget],[commandfor],a[href^="#"]';
const MOST_CONCEALED_LETTERS = 50_000;

/** The hidden part of the page that a press on this would show, if its markup tells. @param {Element} element */
function concealedBy(element) {
  const opener = lineage(element)
    .slice(0, 2)
    .find((each) => isMatch(each, OPENERS));
  if (!opener) return null;
  if (tagOf(opener) === 'summary') return opener.closest('details:not([open])');
  const names = ['aria-controls', 'aria-owns', 'popovertarget', 'commandfor', 'href'].flatMap(
    (name) => attributeOf(opener, name)?.split(' ') ?? [],
  );
  const root = /** @type {Document} */ (opener.getRootNode());
  const named = names.map((name) => root.getElementById?.(name.replace(/^#/, '')));
  const beside = isMatch(opener, '[aria-expanded],[aria-haspopup]')
    ? [opener.lastElementChild, opener.nextElementSibling, opener.parentElement?.nextElementSibling]
    : [];
  return [...named, ...beside].find((part) => part && !isDrawn(part) && part.textContent?.trim()) ?? null;
}

/** Hidden text never leaves the page: only which of the caller's own words are in it. @param {Element} part @param {string[]} words */
function wordsConcealed(part, words) {
  const labelled = [
    ...part.querySelectorAll('[aria-label],[placeholder],[title],input[value]:is([type=submit],[type=button])'),
  ].slice(0, 300);
  const labels = labelled.flatMap((each) =>
    ['aria-label', 'placeholder', 'title'].map((name) => each.getAttribute(name)),
  );
  const text = masked([part.textContent?.slice(0, MOST_CONCEALED_LETTERS), ...labels].join(' ')).toLowerCase();
  return words.filter((word) => text.includes(word));
}

/** @param {{ ids: number[], words: string[] }} request */
function structureOf({ ids, words }) {
  /** @type {{ parent: number | null, kind: string, classes: string }[]} */
  const nodes = [];
  /** @type {Map<Element, number>} */
  const places = new Map();
  /** @param {Element} element @returns {number} */
  const placeOf = (element) => {
    const unplaced = [];
    for (let each = /** @type {Element | null} */ (element); each && !places.has(each); each = drawnParent(each))
      unplaced.push(each);
    for (const each of unplaced.reverse()) {
      const parent = places.get(drawnParent(each) ?? each) ?? null;
      const classes = (attributeOf(each, 'class') ?? '').slice(0, 200);
      places.set(each, nodes.push({ parent, kind: attributeOf(each, 'role') || tagOf(each), classes }) - 1);
    }
    return places.get(element) ?? 0;
  };
  const elements = ids.map((id) => {
    const element = elementsById.get(id)?.deref() ?? document.documentElement;
    const [hidden, field] = [concealedBy(element), /** @type {HTMLInputElement} */ (element)];
    const options = element instanceof HTMLSelectElement ? [...element.options].slice(0, 1000) : [];
    return {
      node: placeOf(element),
      hints: ['id', 'name', 'title', 'autocomplete']
        .map((name) => attributeOf(element, name) ?? '')
        .join(' ')
        .slice(0, 200),
      submits: isMatch(element, 'button,input') && field.type === 'submit' && !!field.form,
      conceals: hidden && wordsConcealed(hidden, words),
      options: options.filter((option) => !option.disabled && !option.hidden).map((option) => masked(option.label)),
    };
  });
  const now = new Date();
  return { nodes, elements, today: [now.getFullYear(), now.getMonth() + 1, now.getDate()] };
}

/** @typedef {{ selectors: string[], attributes: string[], singleOut: string[] }} StructureRequest */

/** Elements that a caller knows to be choices, though nothing on them says so. @type {WeakSet<Element>} */
const singledOut = new WeakSet();

/** @param {StructureRequest} request */
function structureTeller({ selectors, attributes, singleOut }) {
  for (const [key, id] of singleOut.map((each) => each.split('-').map(Number))) {
    const element = key === documentKey && elementsById.get(id)?.deref();
    if (element) singledOut.add(element);
  }
  const matched = selectors.map((selector) => new Set(select(selector)));
  /** @param {Element} element @param {CSSStyleDeclaration} style @param {Attributes} told */
  return (element, style, told) => {
    const icon = tagOf(element) === 'use' ? attributeOf(element, 'href')?.split('#')[1] : '';
    const names = [attributeOf(element, 'class')?.trim(), attributeOf(element, 'id'), icon].filter(Boolean);
    const data = attributes.filter((name) => hasAttribute(element, name));
    const looks = [
      style.textDecorationLine.includes('line-through') && 'struck',
      style.cursor === 'not-allowed' && 'forbidden',
    ];
    const options = element instanceof HTMLSelectElement ? [...element.options].slice(0, 300) : [];
    const facts = {
      ':classes': masked(names.join(' ').replace(/\s+/g, ' ').slice(0, 300)),
      ':matches': matched.flatMap((set, at) => (set.has(element) ? at : [])).join(' '),
      ':looks': looks.filter(Boolean).join(' '),
      ':address': element instanceof HTMLAnchorElement && masked(element.href.slice(0, LONGEST_ATTRIBUTE)),
      ':data':
        data.length &&
        JSON.stringify(
          Object.fromEntries(data.map((name) => [name, masked(String(attributeOf(element, name)).slice(0, 200))])),
        ),
      ':choices':
        options.length &&
        JSON.stringify(
          options.filter((it) => it.value && !it.hidden).map((it) => [masked(it.label), it.selected, it.disabled]),
        ),
    };
    for (const [name, fact] of Object.entries(facts)) if (fact) told[name] = fact;
  };
}

function localTime() {
  const now = new Date();
  return [now.getFullYear(), now.getMonth() + 1, now.getDate(), now.getHours(), now.getMinutes()];
}
