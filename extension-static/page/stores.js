// Reads and writes the page's local and session storage.

/** @typedef {'localStorage' | 'sessionStorage'} StoreName */

/** @param {StoreName} name */
function storeNamed(name) {
  try {
    return window[name];
  } catch {
    throw new Refusal('unusable', `This page is not allowed to use ${name}`);
  }
}

/** @param {{ store: StoreName }} request */
function readStore({ store }) {
  const items = storeNamed(store);
  const keys = Array.from({ length: items.length }, (_, at) => items.key(at) ?? '');
  return keys.sort().map((key) => ({ key, value: items.getItem(key) }));
}

/**
 * @param {{ store: StoreName, action: 'set' | 'remove' | 'clear', key: string, value: string }} request
 * @returns {string | null} why the store did not take it
 */
function writeStore({ store, action, key, value }) {
  const items = storeNamed(store);
  try {
    if (action === 'set') items.setItem(key, value);
    else if (action === 'remove') items.removeItem(key);
    else items.clear();
    return null;
  } catch (error) {
    return /** @type {Error} */ (error).name;
  }
}
