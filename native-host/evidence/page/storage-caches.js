// Reads Cache Storage and the service workers, and leaves them as they were. Only a secure context has either.

const MOST_BYTES = 10_000_000;
const LARGEST_BODY = 2_000_000;

/** What is left of MOST_BYTES. */
let room = MOST_BYTES;

/** @param {Response} response */
async function bodyOf(response) {
  if (response.type.startsWith('opaque')) return { bodyLack: 'it is opaque: the page cannot read it either' };
  const blob = await response.blob();
  const bodyBytes = blob.size;
  if (bodyBytes > LARGEST_BODY) return { bodyBytes, bodyLack: `it is larger than ${LARGEST_BODY / 1e6} MB` };
  if (bodyBytes > room) return { bodyBytes, bodyLack: `one call reads ${MOST_BYTES / 1e6} MB of bodies` };
  room -= bodyBytes;
  const bytes = new Uint8Array(await blob.arrayBuffer());
  try {
    return { bodyBytes, bodyText: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
  } catch {
    const bodyText = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
    return { bodyBytes, bodyText, bodyBase64Encoded: true };
  }
}

/**
 * @param {Cache} cache
 * @param {Request} request
 * @param {boolean} [isWhole]
 */
async function entryOf(cache, request, isWhole) {
  const response = await cache.match(request);
  if (!response) return { url: request.url };
  const { status, type, headers } = response;
  const responseUrl = response.url && response.url !== request.url ? response.url : undefined;
  const entry = { url: request.url, responseUrl, status, type, mimeType: headers.get('content-type') };
  if (!isWhole) return entry;
  const [requestHeaders, responseHeaders] = [request.headers, headers].map((each) => Object.fromEntries(each));
  return { ...entry, requestHeaders, responseHeaders, ...(await bodyOf(response)) };
}

/** @param {{ cacheName?: string, url?: string, limit: number, isWhole?: boolean }} wanted */
async function readCaches({ cacheName, url, limit, isWhole }) {
  const found = [];
  const names = isSecureContext ? await caches.keys() : [];
  for (const name of names) {
    // Opening would make it anew if the page has just deleted it.
    if ((cacheName ?? name) !== name || !(await caches.has(name))) continue;
    const cache = await caches.open(name);
    const requests = await cache.keys(url ?? undefined, { ignoreVary: true });
    const entries = [];
    for (const request of requests.slice(0, limit)) entries.push(await entryOf(cache, request, isWhole));
    found.push({ name, count: requests.length, entries });
  }
  return { origin: location.origin, isSecureContext, names, caches: found };
}

async function readServiceWorkers() {
  const container = isSecureContext ? navigator.serviceWorker : undefined;
  const describe = (/** @type {ServiceWorker | null | undefined} */ worker) =>
    worker ? { scriptURL: worker.scriptURL, state: worker.state } : undefined;
  const registrations = ((await container?.getRegistrations()) ?? []).map((each) => ({
    scope: each.scope,
    updateViaCache: each.updateViaCache,
    installing: describe(each.installing),
    waiting: describe(each.waiting),
    active: describe(each.active),
  }));
  return { origin: location.origin, isSecureContext, controller: describe(container?.controller), registrations };
}
