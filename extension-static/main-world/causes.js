// Traces which timers and requests follow from an action, and which the page runs by itself.
// It runs in the page's own world, only in tabs that an agent works in, and restores what it wrapped on leaving.

/** @typedef {{ action: number, depth: number }} Cause the action that something follows from (0: none), and by how many hops */

/** @param {string} channel @returns {boolean} false if it is in the document already */
function main(channel) {
  // Pages replace built-ins, so the ones needed later are taken now.
  const { apply } = Reflect;
  const { stringify } = JSON;
  const { dispatchEvent, addEventListener, removeEventListener, queueMicrotask, CustomEvent, Proxy, URL } = window;
  const now = performance.now.bind(performance);
  const { then } = Promise.prototype;
  const isHere = !dispatchEvent(new CustomEvent(`${channel}-here`, { cancelable: true }));
  if (isHere) return false;

  const AMBIENT = { action: 0, depth: 0 };
  /** How many awaits deep a callback's cause is remembered. */
  const MICROTASK_HOPS = 24;
  /** How long Chrome counts a page as just pressed. */
  const ACTIVATION_MS = 5000;
  const SIGN_IN = /[?&](client_id|redirect_uri|SAMLRequest)=|oauth|\/(sso|login|signin|authorize)\b/i;
  const PRESSES = ['click', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'dblclick', 'dragstart'];
  const TYPING = `keydown keypress keyup beforeinput textInput input change search select selectstart selectionchange
    compositionstart compositionend focus blur focusin focusout DOMFocusIn DOMFocusOut`.split(/\s+/);
  /** Scripts that ran before this one may hold listeners and timers that it knows nothing of. */
  const cameLate = !!document.documentElement;
  let [action, lastAction] = [0, 0];
  let hasScheduled = false;
  /** @type {Cause | null} */
  let running = null;
  /** @type {Cause} */
  let lastPoster = AMBIENT;
  /** @type {Record<string, { due: number, delayMs: number, depth: number, repeats: boolean }>} */
  let timers = {};
  /** @type {Record<string, number>} */
  let frames = {};
  /** @type {string[]} */
  let ambientRequests = [];
  /** @type {string[]} */
  let opened = [];
  /** How many response bodies are being read, by action. @type {Record<number, number>} */
  const reading = {};
  const requestCause = Symbol();
  /** @type {(() => void)[]} */
  const restorers = [];

  /** While an action is watched, whatever cannot be traced to something older counts as its effect. @returns {Cause} */
  function currentCause() {
    if (!action) return AMBIENT;
    const event = /** @type {any} */ (window.event);
    const cause =
      running ??
      event?.target?.[requestCause] ??
      (event?.target instanceof MessagePort ? lastPoster : { action, depth: 0 });
    return cause.action === action ? cause : AMBIENT;
  }

  /** @returns {Cause} */
  function nextHop() {
    const cause = currentCause();
    return { action: cause.action, depth: cause.depth + 1 };
  }

  /** Holds for the rest of this task's promise continuations, and no longer. @param {Cause} cause */
  function enter(cause) {
    if (!action) return;
    const mine = (running = { action: cause.action, depth: cause.depth });
    let hops = MICROTASK_HOPS;
    const hop = () => {
      if (running !== mine) return;
      if (hops--) queueMicrotask(hop);
      else running = null;
    };
    queueMicrotask(hop);
  }

  /** @param {any} owner @param {string} name @param {(original: Function, self: any, given: any[]) => unknown} instead */
  function wrap(owner, name, instead) {
    const original = owner?.[name];
    if (typeof original !== 'function') return;
    const wrapper = (owner[name] = new Proxy(original, { apply: instead }));
    restorers.push(() => owner[name] === wrapper && (owner[name] = original));
  }

  /** @param {string} name @param {(id: number, cause: Cause, delayMs: number) => void} noted @param {(id: number) => void} fired */
  function wrapScheduler(name, noted, fired) {
    wrap(window, name, (original, self, given) => {
      const callback = given[0];
      if (typeof callback !== 'function') return apply(original, self, given);
      const cause = nextHop();
      given[0] = /** @this {unknown} */ function (/** @type {unknown[]} */ ...values) {
        fired(id);
        enter(cause);
        return apply(callback, this, values);
      };
      const id = apply(original, self, given);
      if (cause.action) noted(id, cause, Number(given[1]) || 0);
      hasScheduled = true;
      return id;
    });
  }

  /** @param {boolean} repeats @returns {(id: number, cause: Cause, delayMs: number) => void} */
  const noteTimer =
    (repeats) =>
    (id, { depth }, delayMs) =>
      (timers[id] = { due: now() + delayMs, delayMs, depth, repeats });
  wrapScheduler('setTimeout', noteTimer(false), (id) => delete timers[id]);
  wrapScheduler('setInterval', noteTimer(true), () => {});
  wrapScheduler(
    'requestAnimationFrame',
    (id, { depth }) => (frames[id] = depth),
    (id) => delete frames[id],
  );
  for (const name of ['clearTimeout', 'clearInterval', 'cancelAnimationFrame']) {
    wrap(window, name, (original, self, given) => {
      delete (name.startsWith('clear') ? timers : frames)[given[0]];
      return apply(original, self, given);
    });
  }

  /** @param {unknown} address */
  function absolute(address) {
    return URL.parse(String(/** @type {any} */ (address)?.url ?? address), document.baseURI)?.href ?? '';
  }

  /** @param {Cause} cause @param {unknown} address */
  function noteRequest(cause, address) {
    if (action && !cause.action && ambientRequests.length < 200) ambientRequests.push(absolute(address).split('#')[0]);
  }

  /** @param {Promise<unknown>} promise @param {Cause} cause @param {(value: any) => void} [look] */
  function continuing(promise, cause, look) {
    const pass = (/** @type {unknown} */ value) => (look?.(value), enter(cause), value);
    const fail = (/** @type {unknown} */ error) => {
      enter(cause);
      throw error;
    };
    return typeof promise?.then === 'function' && promise.then === then ? apply(then, promise, [pass, fail]) : promise;
  }

  const { clone, blob } = Response.prototype;
  /** The debugger gets a body only if somebody reads it, and pages seldom read that of a failure. @param {Response} response */
  function readFailure(response) {
    if (!(response instanceof Response) || response.status < 400 || response.bodyUsed || response.body?.locked) return;
    apply(then, apply(blob, apply(clone, response, []), []), [null, () => {}]);
  }

  wrap(window, 'fetch', (original, self, given) => {
    const cause = currentCause();
    noteRequest(cause, given[0]);
    return continuing(apply(original, self, given), cause, readFailure);
  });
  for (const name of ['json', 'text', 'blob', 'arrayBuffer']) {
    wrap(Response.prototype, name, (original, self, given) => {
      const [cause, body] = [currentCause(), apply(original, self, given)];
      const done = () => void reading[cause.action]--;
      if (body?.then === then) {
        reading[cause.action] = (reading[cause.action] ?? 0) + 1;
        apply(then, body, [done, done]);
      }
      return continuing(body, cause);
    });
  }
  wrap(XMLHttpRequest.prototype, 'open', (original, self, given) => {
    noteRequest((self[requestCause] = currentCause()), given[1]);
    return apply(original, self, given);
  });
  const [listening, hearingKeys] = [new WeakSet(), new WeakSet()];
  wrap(EventTarget.prototype, 'addEventListener', (original, self, given) => {
    const kept = PRESSES.includes(given[0]) ? listening : TYPING.includes(given[0]) ? hearingKeys : null;
    kept?.add(self && typeof self === 'object' ? self : window);
    return apply(original, self, given);
  });
  // Frameworks such as React schedule their rendering through a message channel.
  wrap(MessagePort.prototype, 'postMessage', (original, self, given) => {
    const cause = currentCause();
    if (cause.action || lastPoster.action !== action || window.event?.isTrusted !== true) lastPoster = cause;
    hasScheduled = true;
    return apply(original, self, given);
  });

  // A tab that the page opens takes the focus, so the worker opens it instead. Sign-in windows need their opener.
  wrap(window, 'open', (original, self, given) => {
    const url = given[0] ? absolute(given[0]) : '';
    const isPlainTab = (!given[1] || given[1] === '_blank') && !/width|height|popup/.test(given[2] ?? '');
    // A window for another site waits for the gate in the same way.
    const isFrame = /^_(self|top|parent)$/i.test(given[1] ?? '') || (!!given[1] && given[1] in window);
    const isElsewhere = !isFrame && !url.startsWith(`${location.origin}/`);
    if (!action || !(isPlainTab || isElsewhere) || !/^https?:/.test(url) || SIGN_IN.test(url))
      return apply(original, self, given);
    opened.push(url);
    const idle = () => {};
    return /noopener|noreferrer/.test(given[2] ?? '')
      ? null
      : { closed: false, focus: idle, blur: idle, close: idle, postMessage: idle };
  });

  // The print dialog would block the page, and no debugger can close it. The person's own press still opens it.
  const { debug } = console;
  let actedAt = -Infinity;
  wrap(window, 'print', (original, self, given) => {
    const isPersons = !action && navigator.userActivation.isActive && now() - actedAt > ACTIVATION_MS;
    return isPersons ? apply(original, self, given) : debug('Tabclaw kept the print dialog closed');
  });

  /** @type {Record<string, () => unknown>} */
  const answers = {
    begin() {
      [timers, frames, ambientRequests, opened, hasScheduled] = [{}, {}, [], [], false];
      action = ++lastAction;
    },
    end: () => void ([action, actedAt] = [0, now()]),
    hasScheduled: () => hasScheduled || cameLate,
    isAmbient: () => !currentCause().action,
    status() {
      // Built by hand: an old library may have given arrays a `toJSON`.
      const list = (/** @type {unknown[]} */ items) => `[${items.map((item) => stringify(item)).join()}]`;
      const pending = Object.keys(timers)
        .slice(0, 100)
        .map((id) => ({ ...timers[id], dueMs: timers[id].due - now() }));
      const depths = Object.keys(frames).map((id) => frames[id]);
      return `{"reading":${reading[action] ?? 0},"timers":${list(pending)},"frames":${list(depths)},"ambientRequests":${list(ambientRequests)},"opened":${list(opened.splice(0))}}`;
    },
    leave() {
      action = 0;
      restorers.forEach((restore) => restore());
    },
  };

  /** @param {string} suffix @param {(event: any) => void} listener */
  function listen(suffix, listener) {
    addEventListener(channel + suffix, listener, true);
    restorers.push(() => removeEventListener(channel + suffix, listener, true));
  }

  listen('', (event) => dispatchEvent(new CustomEvent(`${channel}-answer`, { detail: answers[event.detail]() })));
  listen('-here', (event) => event.preventDefault());
  listen('-unheard', (event) => {
    const hears = (/** @type {any} */ stop) => hearingKeys.has(stop) || TYPING.some((type) => stop[`on${type}`]);
    if (!cameLate && !event.composedPath().some(hears)) event.preventDefault();
  });
  listen('-listens', (event) => {
    event.stopImmediatePropagation();
    const element = event.composedPath()[0];
    if (listening.has(element) || PRESSES.some((type) => element[`on${type}`])) event.preventDefault();
  });
  return true;
}
