// Reads IndexedDB, and leaves it as it was.

const MOST_CHARS = 10_000_000;
const LONGEST_TEXT = 1_000_000;
const DEEPEST = 30;
const PATIENCE_MS = 10_000;

/** What is left of MOST_CHARS. */
let room = MOST_CHARS;

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * A stored value as JSON. What JSON has no form for becomes an object with a `$type`.
 * @param {any} value
 * @param {object[]} above the objects that hold it
 * @returns {unknown}
 */
function asJson(value, above = []) {
  room -= 10;
  if (typeof value === 'string') {
    if (value.length > LONGEST_TEXT) return { $type: 'String', length: value.length };
    room -= value.length;
    return value.toWellFormed();
  }
  if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return value;
  if (typeof value !== 'object') return { $type: typeof value, value: value?.toString() };
  if (above.includes(value)) return { $type: 'cycle' };
  if (above.length >= DEEPEST) return { $type: 'too deep' };

  const $type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  const inner = (/** @type {unknown} */ part) => asJson(part, [...above, value]);
  // A sparse array, or parts that are shared many times over, can be far larger as JSON than in the store.
  const list = (/** @type {Iterable<unknown>} */ parts) => [...Iterator.from(parts).map(withinRoom).map(inner)];
  const named = (/** @type {[string, unknown][]} */ pairs) =>
    Object.fromEntries(pairs.map(withinRoom).map(([name, part]) => [asJson(name), inner(part)]));

  if (Array.isArray(value)) return list(value);
  if ($type === 'Object') return named(Object.entries(value));
  if (value instanceof Set) return { $type, value: list(value) };
  if (value instanceof Map) {
    return { $type, value: value.keys().every((key) => typeof key === 'string') ? named([...value]) : list(value) };
  }
  if (value instanceof Date) return { $type, value: value.toJSON() };
  if (value instanceof Blob) return { $type, bytes: value.size, mimeType: value.type };
  if ('byteLength' in value) return { $type, bytes: value.byteLength };
  if ($type === 'CryptoKey') return { $type, algorithm: value.algorithm.name, extractable: value.extractable };
  return { $type, value: inner(value.toJSON?.() ?? String(value)) };
}

/**
 * @template T
 * @param {T} part
 */
function withinRoom(part) {
  if (room < 0) throw new RangeError('no room');
  return part;
}

/**
 * @param {IDBObjectStore} store
 * @param {number} offset
 * @param {number} limit
 */
async function recordsOf(store, offset, limit) {
  const records = [];
  const request = store.openCursor();
  let cursor = await resultOf(request);
  if (cursor && offset) {
    cursor.advance(offset);
    cursor = await resultOf(request);
  }
  while (cursor && records.length < limit) {
    try {
      records.push(withinRoom({ key: asJson(cursor.primaryKey), value: asJson(cursor.value) }));
    } catch (error) {
      if (room >= 0) throw error;
      break;
    }
    cursor.continue();
    cursor = await resultOf(request);
  }
  return records;
}

/** @typedef {{ database?: string, store?: string, offset?: number, limit?: number }} Wanted no records without a limit */

/**
 * @param {string} name
 * @param {Wanted} wanted
 */
async function storesOf(name, { store: only, offset = 0, limit }) {
  const opening = indexedDB.open(name);
  // It was deleted since it was listed, and opening would make it anew.
  opening.onupgradeneeded = () => opening.transaction?.abort();
  const database = await resultOf(opening);
  database.onversionchange = () => database.close();
  try {
    const stores = [];
    for (const name of database.objectStoreNames) {
      const store = database.transaction(name, 'readonly').objectStore(name);
      const indexes = [...store.indexNames]
        .map((name) => store.index(name))
        .map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry }));
      const count = await resultOf(store.count());
      const records = limit && (only ?? name) === name ? await recordsOf(store, offset, limit) : undefined;
      stores.push({ name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, count, indexes, records });
    }
    return { stores };
  } finally {
    database.close();
  }
}

/** @param {Wanted} wanted */
async function readDatabases(wanted) {
  // An upgrade that waits, or a transaction that never ends, holds up every reader.
  const impatience = new Promise((resolve) =>
    setTimeout(resolve, PATIENCE_MS, { error: `the page kept it busy for ${PATIENCE_MS / 1000} s` }),
  );
  const describe = async (/** @type {IDBDatabaseInfo} */ { name = '', version }) => {
    if ((wanted.database ?? name) !== name) return { name, version };
    const reading = storesOf(name, wanted).catch((error) => ({ error: String(error) }));
    return { name, version, ...(await Promise.race([reading, impatience])) };
  };
  const databases = await Promise.all((await indexedDB.databases()).map(describe));
  return { origin: location.origin, databases, isFull: room < 0 };
}
