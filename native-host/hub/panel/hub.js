// The page's way to the hub. Its key lives in this tab alone, and is no cookie, which other ports would be sent.

const KEY = 'key';

/** The profile that is shown. */
export const chosen = { profile: '' };

/** Asking again will not help. */
export class ShutOut extends Error {}

/** @param {string} path @param {RequestInit} [options] @param {string | null} [pass] */
async function send(path, options, pass = sessionStorage.getItem(KEY)) {
  const response = await fetch(path, { ...options, headers: { authorization: `Bearer ${pass}` } }).catch(() => {
    throw new Error('The hub does not answer. If it has stopped, run “tabclaw panel” again.');
  });
  if (response.ok) return response;
  if (response.status !== 401) throw new Error((await response.json()).error.message);
  throw new ShutOut('This tab has no valid key: an address works only once. Run “tabclaw panel” for a new one.');
}

/** Exchanges the ticket in the address, if there is one. A key from before may still be good if that fails. */
export async function enter() {
  const ticket = location.hash.slice(1);
  if (!ticket) return;
  history.replaceState(null, '', location.pathname + location.search);
  const response = await send('/panel-key', { method: 'POST' }, ticket).catch(() => null);
  if (response) sessionStorage.setItem(KEY, (await response.json()).key);
}

/** @param {string} path @param {Record<string, any>} [query] */
const get = (path, query) => send(`${path}?${new URLSearchParams({ profile: chosen.profile, ...query })}`);

/** @param {string} path @param {Record<string, any>} [query] @returns {Promise<any>} */
export const read = async (path, query) => (await get(path, query)).json();

/** @param {string} path @param {object} data */
export const post = (path, data) => send(path, { method: 'POST', body: JSON.stringify(data) });

/**
 * Reads `path` for one view. An answer that a later question has overtaken, or that is about another profile, is null.
 * @param {string} path @returns {(query?: Record<string, any>) => Promise<any>}
 */
export function reader(path) {
  let [asked, answered] = [0, 0];
  return async (query) => {
    const [turn, profile] = [++asked, chosen.profile];
    const data = await read(path, query);
    if (turn < answered || profile !== chosen.profile) return null;
    answered = turn;
    return data;
  };
}

/**
 * A blob has this page's origin, so its type is never the captured one: no file can become a page or an SVG.
 * @param {string} path @param {'image/png' | 'application/octet-stream'} type
 */
async function addressOf(path, type) {
  const blob = await (await get('/panel-data/file', { path })).blob();
  return URL.createObjectURL(blob.slice(0, blob.size, type));
}

/** Browsers tell the kinds of bitmap apart by their bytes. @param {HTMLImageElement} image @param {string} path */
export async function loadPicture(image, path) {
  try {
    image.src = await addressOf(path, 'image/png');
    await image.decode().finally(() => URL.revokeObjectURL(image.src));
  } catch {
    image.alt = 'The picture cannot be read';
  }
}

/** @param {string} path @param {string} alt */
export function picture(path, alt) {
  const image = Object.assign(new Image(), { alt });
  loadPicture(image, path);
  return image;
}

/** @param {string} path */
export async function download(path) {
  const href = await addressOf(path, 'application/octet-stream');
  Object.assign(document.createElement('a'), { href, download: path.split('/').at(-1) }).click();
  URL.revokeObjectURL(href);
}
