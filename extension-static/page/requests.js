// Sends a caller's request as the page would. The worker begins it, then asks until it has ended.

/**
 * @typedef {{ field: string, name: string, mime: string, base64: string }} FormFile
 * @typedef {object} Outgoing
 * @property {string} url
 * @property {string} method
 * @property {[string, string][]} headers
 * @property {string | null} body
 * @property {{ fields: [string, string][], files: FormFile[] } | null} form
 * @property {boolean} withCookies
 * @property {number} timeoutMs
 * @property {number} mostBytes
 */

/** @type {{ stopper: AbortController, ending: Promise<object> } | null} */
let requestUnderWay = null;

/** @param {NonNullable<Outgoing['form']>} form */
function multipartOf({ fields, files }) {
  const parts = new FormData();
  for (const [name, value] of fields) parts.append(name, value);
  for (const { field, name, mime, base64 } of files) {
    const letters = atob(base64);
    const bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
    parts.append(field, new File([bytes], name, { type: mime }));
  }
  return parts;
}

/** @param {Outgoing} outgoing @param {AbortSignal} signal */
function requestOf({ url, method, headers, body, form, withCookies }, signal) {
  const request = new Request(url, {
    ...{ method, signal, body: form ? multipartOf(form) : body },
    // A form's type holds its boundary, which only the browser knows.
    headers: headers.filter(([name]) => !form || name.toLowerCase() !== 'content-type'),
    credentials: withCookies ? 'include' : 'omit',
  });
  const dropped = headers.find(([name]) => !request.headers.has(name) || /^user-agent$/i.test(name));
  if (dropped) throw new Error(`a page may not set the header ${dropped[0]}`);
  return request;
}

/** The body as text if it is text, and as base64 otherwise. @param {Blob} body @param {string} type */
async function contentOf(body, type) {
  try {
    const decoder = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1] ?? 'utf-8', { fatal: true });
    const text = decoder.decode(await body.arrayBuffer());
    if (!text.includes('\0') && !/^application\/pdf/i.test(type)) return { text };
  } catch {
    // It is not text in its encoding.
  }
  const reader = new FileReader();
  await new Promise((done) => Object.assign(reader, { onloadend: done }).readAsDataURL(body));
  return { base64: String(reader.result).split(',')[1] };
}

/** @param {Outgoing} outgoing @param {AbortSignal} stopped */
async function exchange(outgoing, stopped) {
  const late = AbortSignal.timeout(outgoing.timeoutMs);
  let request;
  try {
    request = requestOf(outgoing, AbortSignal.any([stopped, late]));
    const response = await fetch(request);
    const [reader, chunks] = [response.body?.getReader(), /** @type {BlobPart[]} */ ([])];
    for (let size = 0, chunk; (chunk = (await reader?.read())?.value); chunks.push(chunk)) {
      size += chunk.length;
      if (size > outgoing.mostBytes) return { tooLarge: null };
    }
    const [body, headers] = [new Blob(chunks), Object.fromEntries(response.headers)];
    const content = await contentOf(body, headers['content-type'] ?? '');
    return { response: { url: response.url, status: response.status, headers, size: body.size, ...content } };
  } catch (error) {
    const why = /** @type {Error} */ (error).message.replace(/^Failed to construct 'Request': /, '');
    if (!request) return { invalid: why };
    return late.aborted ? { timedOut: null } : { failed: why };
  }
}

/** @param {Outgoing} outgoing */
function beginRequest(outgoing) {
  const stopper = new AbortController();
  requestUnderWay = { stopper, ending: exchange(outgoing, stopper.signal) };
}

/** @param {{ waitMs: number }} request */
function awaitRequest({ waitMs }) {
  return Promise.race([requestUnderWay?.ending, new Promise((done) => setTimeout(done, waitMs))]);
}

function abortRequest() {
  requestUnderWay?.stopper.abort();
  requestUnderWay = null;
}
