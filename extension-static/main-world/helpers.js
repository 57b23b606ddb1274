// Runs a caller's script for chrome_javascript: the `mcp` helpers that it may use, and its result as JSON text.

/** @param {(target: any) => Element | null} [lookUp] */
function scriptHelpers(lookUp) {
  /** @param {string} selector @param {ParentNode} root @returns {HTMLElement[]} */
  const queryAll = (selector, root = document) => {
    const [, css, words] = /^(.*?)(?::has-text\(["']?(.*?)["']?\))?$/s.exec(selector) ?? [];
    const all = /** @type {HTMLElement[]} */ ([...root.querySelectorAll(css || '*')]);
    return words ? all.filter((element) => element.textContent?.includes(words)) : all;
  };
  /** @param {any} target @returns {any} */
  const get = (target) =>
    (target instanceof Element ? target : /^(ref_)?\d+$/.test(target) ? lookUp?.(target) : queryAll(target)[0]) ?? null;
  /** @param {any} target */
  const need = (target) => {
    const element = get(target);
    if (!element) throw new Error(`mcp: nothing matches ${target}`);
    return element;
  };
  /** @param {string} text */
  const findAllByText = (text, selector = '*') =>
    queryAll(selector).filter(
      (element, at, all) =>
        element.textContent?.includes(text) &&
        !(element.contains(all[at + 1]) && [...element.children].some((child) => child.textContent?.includes(text))),
    );
  /** @param {number} ms */
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  /** @param {any} target */
  const waitFor = async (target, ms = 5000) => {
    for (const end = performance.now() + ms; ; await sleep(25)) {
      const found = typeof target === 'function' ? await target() : get(target);
      if (found) return found;
      if (performance.now() > end) throw new Error(`mcp: waited ${ms} ms for ${target}`);
    }
  };
  /** @param {Element} element @param {string[]} types */
  const announce = (element, ...types) =>
    types.forEach((type) => element.dispatchEvent(new Event(type, { bubbles: true })));
  return {
    ...{ get, queryAll, findAllByText, sleep, waitFor },
    fetch: fetch.bind(window),
    query: (/** @type {string} */ selector, /** @type {ParentNode} */ root) => queryAll(selector, root)[0] ?? null,
    findByText: (/** @type {string} */ text, selector = '*') => findAllByText(text, selector)[0] ?? null,
    waitForText: (/** @type {string} */ text, selector = '*', ms = 5000) =>
      waitFor(() => findAllByText(text, selector)[0], ms),
    isVisible: (/** @type {any} */ target) => !!get(target)?.checkVisibility({ visibilityProperty: true }),
    scrollIntoView: (/** @type {any} */ target) => need(target).scrollIntoView({ block: 'center' }),
    extract: (/** @type {any} */ target, property = 'innerText') =>
      need(target)[property === 'text' ? 'innerText' : property] ?? need(target).getAttribute(property),
    run: (/** @type {() => unknown} */ work) => work(),
    /** @param {any} target @param {{ waitFor?: any, double?: boolean }} options */
    async click(target, options = {}) {
      need(target).click();
      if (options.double) need(target).dispatchEvent(new MouseEvent('dblclick', { bubbles: true }));
      if (options.waitFor) await waitFor(options.waitFor);
    },
    /** @param {any} target @param {string} text */
    fill(target, text, clear = true) {
      const field = need(target);
      // The prototype's setter, since frameworks watch the field's own.
      if ('value' in field)
        Reflect.set(Object.getPrototypeOf(field), 'value', clear ? text : field.value + text, field);
      else field.textContent = clear ? text : field.textContent + text;
      announce(field, 'input', 'change');
    },
    check: (/** @type {any} */ target, on = true) => void (need(target).checked !== on && need(target).click()),
    /** @param {string} key @param {any} target */
    press(key, target = document.activeElement) {
      for (const type of ['keydown', 'keyup'])
        need(target).dispatchEvent(new KeyboardEvent(type, { key, bubbles: true }));
    },
  };
}

/** JSON of any value: cycles, elements, maps and errors included. @param {unknown} result */
function resultText(result) {
  if (typeof result === 'string' || result === undefined) return String(result);
  /** @param {any} value @param {unknown[]} around @returns {string} */
  const write = (value, around) => {
    if (typeof value === 'bigint' || typeof value === 'function' || typeof value === 'symbol')
      return JSON.stringify(String(value));
    if (value === null || typeof value !== 'object') return JSON.stringify(value) ?? 'null';
    if (around.includes(value) || around.length > 40) return '"[circular]"';
    if (value instanceof Element) return JSON.stringify(value.outerHTML.slice(0, 2000));
    if (value instanceof Error || value instanceof RegExp || value === window) return JSON.stringify(String(value));
    const inner = [...around, value];
    if (Symbol.iterator in value) return `[${[...value].map((item) => write(item, inner)).join()}]`;
    if (typeof value.toJSON === 'function') return write(value.toJSON(), inner);
    const names = Object.keys(value).filter((name) => value[name] !== undefined);
    return `{${names.map((name) => `${JSON.stringify(name)}:${write(value[name], inner)}`).join()}}`;
  };
  return write(result, []);
}

/**
 * @param {(mcp: unknown) => Promise<unknown>} script
 * @param {number} mostLetters
 * @param {string[]} indices the snapshot indices that the script names
 * @param {Element[]} elements their elements
 */
async function runScript(script, mostLetters, indices, ...elements) {
  const lookUp = (/** @type {unknown} */ target) => elements[indices.indexOf(String(target).replace('ref_', ''))];
  const text = resultText(await script(scriptHelpers(lookUp)));
  return { text: text.slice(0, mostLetters).toWellFormed(), length: text.length };
}
