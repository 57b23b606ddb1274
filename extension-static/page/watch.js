// Watches what an action causes. Timers and requests are traced by the main-world script, which this asks.

const APPEARANCE =
  /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|width|height|max|flex|grid|opacity|visibility|display|clip)/;
const BUSY = '[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:not([value])';
/** A larger page is searched for a wall only if it has a sign of one. */
const SMALL_PAGE_ELEMENTS = 1000;
const BUSY_WORDS = /^\s*(\p{L}+ing\b.{0,30}(…|\.\.\.)|loading|please wait|正在.{1,10}|.{1,6}中(…|\.\.\.)?)\s*$/iu;
const MOST_RECORDS = 2000;

/** The name of the events by which the two worlds talk. */
let channel = '';

/** @param {string} question @returns {any} */
function askMainWorld(question) {
  let answer = null;
  const hear = (/** @type {Event} */ event) => (answer = /** @type {CustomEvent} */ (event).detail);
  addEventListener(`${channel}-answer`, hear);
  dispatchEvent(new CustomEvent(channel, { detail: question }));
  removeEventListener(`${channel}-answer`, hear);
  return answer;
}

/** Elements that were listening before the main-world script came. @type {WeakSet<Element>} */
const olderListeners = new WeakSet();

/** @param {{ ids: number[] }} request */
function noteListeners({ ids }) {
  for (const id of ids) olderListeners.add(looseElement({ id }));
}

/** @param {Element} element */
function hasPressListener(element) {
  // From outside a closed root, every element in it looks like its host.
  const isClosedIn = /** @type {ShadowRoot} */ (element.getRootNode()).mode === 'closed';
  return (
    olderListeners.has(element) ||
    (!isClosedIn && !element.dispatchEvent(new Event(`${channel}-listens`, { cancelable: true, composed: true })))
  );
}

/** Whether it is known that no script of the page listens for keys or the focus here. @param {Element} element */
function isUnheard(element) {
  const isInPlainSight = lineage(element).every((each) => each.getRootNode() === document);
  return isInPlainSight && !element.dispatchEvent(new Event(`${channel}-unheard`, { cancelable: true }));
}

class Watch {
  constructor() {
    this.stop = new AbortController();
    this.mutations = 0;
    this.scrolled = false;
    /** The latest step runs no script of the page's, and so leaves no task to wait for. */
    this.isUnheard = false;
    /** Whether each changed node was changed only by the page's own timers and polling. @type {Map<Node, boolean>} */
    this.subtrees = new Map();
    /** The same for elements whose own text changed. @type {Map<Node, boolean>} */
    this.texts = new Map();
    /** @type {string[]} */
    this.opened = [];
    this.wake = () => {};
    this.oldAnimations = new Set(this.animations());
    this.observer = new MutationObserver((records) => this.record(records));
    for (const root of [document, ...shadowsMet]) {
      this.observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
    }
    const options = { capture: true, signal: this.stop.signal };
    addEventListener('scroll', () => (this.scrolled = true), options);
    addEventListener('click', (event) => this.keepNewTabBehind(event), options);
    this.expiry = setTimeout(endWatch, 120_000);
  }

  animations() {
    return [document, ...shadowsMet].flatMap((root) => root.getAnimations());
  }

  /** @param {MutationRecord[]} records */
  record(records) {
    const ambient = askMainWorld('isAmbient') === true;
    /** @param {Map<Node, boolean>} known @param {Node | null} node */
    const mark = (known, node) =>
      node && known.size < MOST_RECORDS && known.set(node, ambient && known.get(node) !== false);
    for (const record of records.slice(0, MOST_RECORDS)) {
      if (record.type === 'characterData') mark(this.texts, record.target.parentNode);
      if (record.type === 'attributes' && !ambient) mark(this.subtrees, record.target);
      for (const node of [...record.addedNodes, ...record.removedNodes]) {
        if (node instanceof Element) mark(this.subtrees, node);
        else mark(this.texts, record.target);
      }
    }
    if (ambient) return;
    this.mutations += records.length;
    this.wake();
  }

  /** A tab that a link opens takes the focus, so the worker opens it instead. @param {MouseEvent} event */
  keepNewTabBehind(event) {
    const start = event.isTrusted ? elementAt(event.clientX, event.clientY) : null;
    const path = event.composedPath();
    const link = [...path, ...lineage(start)].find(
      (each) => each instanceof HTMLAnchorElement || each instanceof HTMLAreaElement,
    );
    if (!link || (!path.includes(link) && !event.detail)) return;
    /** Runs after the page's own listeners at each stop, and acts at the last. @param {Event} later */
    const finish = (later) => {
      if (later !== event || event.defaultPrevented || !(event.cancelBubble || later.currentTarget === window)) return;
      const target = link.target || (document.querySelector('base[target]')?.getAttribute('target') ?? '');
      const opensTab = target.toLowerCase() === '_blank' || event.ctrlKey || event.metaKey || event.shiftKey;
      if (!opensTab || !/^https?:/.test(link.href) || link.hasAttribute('download') || link.relList.contains('opener'))
        return;
      event.preventDefault();
      this.opened.push(link.href);
    };
    for (const stop of path) stop.addEventListener('click', finish, { once: true, signal: this.stop.signal });
  }

  /** Whether the action put up a sign that more is coming. */
  showsBusy() {
    const changed = [...this.subtrees, ...this.texts].filter(([, ambient]) => !ambient).slice(-50);
    return changed.some(([node]) => {
      if (!(node instanceof Element) || !isDrawn(node)) return false;
      if (isMatch(node, BUSY) || /spinner|skeleton|\bloading/i.test(attributeOf(node, 'class') ?? '')) return true;
      return countChildren(node, 5) < 5 && (BUSY_WORDS.test(node.textContent ?? '') || !!node.querySelector(BUSY));
    });
  }

  /** How long the animations that the action started will go on moving or revealing something. */
  animatingMs() {
    const telling = this.animations().filter((animation) => {
      const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
      if (this.oldAnimations.has(animation) || !effect?.target || effect.pseudoElement) return false;
      // A ripple holds nothing, and a button that dips under the pointer reveals nothing.
      return (
        !effect.target.closest(CONTROLS) &&
        (/\S/.test(effect.target.textContent ?? '') || !!effect.target.querySelector(`${CONTROLS},slot`))
      );
    });
    return Math.max(0, ...telling.map((animation) => msLeftAnimating(animation, APPEARANCE)));
  }
}

/** @type {Watch | null} */
let watch = null;

/**
 * The later steps of one call keep what the earlier ones saw.
 * @param {{ fresh: boolean, guarded: number | null }} request `guarded` is the element that is about to be pressed
 */
function beginWatch({ fresh, guarded }) {
  if (guarded !== null) guardPress({ id: guarded });
  if (fresh) stopWatching();
  watch ??= new Watch();
  watch.isUnheard = false;
  askMainWorld('begin');
}

function endWatch() {
  releaseGuard();
  stopWatching();
}

function stopWatching() {
  if (!watch) return;
  watch.stop.abort();
  watch.observer.disconnect();
  clearTimeout(watch.expiry);
  watch = null;
  askMainWorld('end');
}

/** Gives the page its own functions back, before the debugger lets go. */
function leave() {
  endWatch();
  endDemonstration();
  removeCursor();
  askMainWorld('leave');
  dropLifeline();
}

/** @param {Element} element @param {boolean} inherited */
function isAmbient(element, inherited) {
  return watch?.subtrees.get(element) ?? inherited;
}

/** @param {Element} element */
function hasAmbientText(element) {
  return watch?.texts.get(element) ?? false;
}

/** Frames stop in a hidden or throttled document, so every wait has a timer too. @param {{ count: number }} wanted */
async function nextFrames({ count }) {
  for (let frame = 0; frame < count; frame++) {
    await new Promise((done) => {
      requestAnimationFrame(done);
      setTimeout(done, 100);
    });
  }
}

/** A tab that has never been shown drops input until it has drawn. @type {Promise<void> | null} */
let firstFrames = null;

/** Called each time that the debugger takes hold. @param {string} name the channel */
function wake(name) {
  channel = name;
  holdLifeline();
  firstFrames = window === top ? nextFrames({ count: 2 }) : null;
  const elements = document.getElementsByTagName('*').length;
  const isTraced = !dispatchEvent(new CustomEvent(`${channel}-here`, { cancelable: true }));
  return { document: documentKey, url: location.href, origin, elements, isTraced, hasNoSize: innerWidth === 0 };
}

/** Resolves once the page has run the tasks that it has queued. After input, Chrome holds them until the next frame. */
async function tasksDone() {
  if (window !== top) {
    // A cross-site frame out of sight runs its timers once a second. Messages are not held back.
    const { port1, port2 } = new MessageChannel();
    for (let turn = 0; turn < 4; turn++) {
      await new Promise((done) => {
        port1.onmessage = done;
        port2.postMessage(null);
      });
    }
    return port1.close();
  }
  await new Promise((done) => {
    setTimeout(done, 40);
    /** @type {any} */ (globalThis).scheduler?.postTask(done, { priority: 'background' });
  });
}

/** @param {{ frames: number, lingerMs: number }} request how long to wait first; lingering ends at a change */
async function probe(request) {
  const watching = watch;
  if (!watching) return null;
  if (request.lingerMs && !watching.mutations) {
    await new Promise((done) => {
      watching.wake = () => done(null);
      setTimeout(done, request.lingerMs);
    });
  }
  await nextFrames({ count: request.frames });
  if (!watching.isUnheard) await tasksDone();
  const traced = JSON.parse(askMainWorld('status') ?? '{}');
  const status = {
    ...traced,
    opened: [...watching.opened.splice(0), ...(traced.opened ?? [])],
    mutations: watching.mutations,
    scrolled: watching.scrolled,
    animatingMs: watching.animatingMs(),
    busy: watching.showsBusy(),
  };
  [watching.mutations, watching.scrolled] = [0, false];
  return status;
}

/** For each element whose line has left the snapshot: is it only out of range, or did the page's own timer take it? @param {{ ids: number[] }} request */
function fates({ ids }) {
  return ids.map((id) => {
    const element = elementsById.get(id)?.deref();
    if (element && lineage(element).some((each) => watch?.subtrees.get(each))) return 'ambient';
    if (element && hasAmbientText(element)) return 'ambient';
    const isThere = element?.isConnected && isDrawn(element, { opacityProperty: true, visibilityProperty: true });
    return isThere && !meets(boxOf(element), widened(viewportEdges(), 500)) ? 'distant' : 'gone';
  });
}

/** Whether there is anything to read yet. @param {{ waitMs: number }} request how long to wait for the parser */
async function readiness({ waitMs }) {
  if (document.readyState === 'loading' && waitMs) {
    await new Promise((done) => {
      document.addEventListener('DOMContentLoaded', done, { once: true });
      setTimeout(done, waitMs);
    });
  }
  await tasksDone();
  const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  const hasContent = () => {
    for (let node; (node = walker.nextNode());) {
      if (node instanceof Element) {
        if ((isMatch(node, 'input,button,canvas,video,iframe,img') || shadowOf(node)) && isDrawn(node)) return true;
      } else if (
        /\S/.test(node.nodeValue ?? '') &&
        !BUSY_WORDS.test(node.nodeValue ?? '') &&
        node.parentElement?.checkVisibility()
      ) {
        return true;
      }
    }
    return document.scripts.length === 0;
  };
  const isReading = JSON.parse(askMainWorld('status') ?? '{}').reading > 0;
  return {
    mayBeWall:
      !document.getElementsByTagName('*')[SMALL_PAGE_ELEMENTS] ||
      !!document.querySelector('[type=password],[autocomplete*=one-time-code],iframe'),
    hasContent: hasContent(),
    isReading,
    title: masked(document.title),
    url: location.href,
  };
}
