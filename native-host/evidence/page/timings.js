// The timing entries that a page keeps of itself. Times are milliseconds from the start of its load.

/** @typedef {{ entries: Record<string, any[]>, isShort: boolean, stop: () => void }} Timing */

/** @type {{ kit: { masked: (text: string) => string, tagOf: (element: Element) => string, attributeOf: (element: Element, name: string) => string | null }, timing?: Timing }} */
const world = /** @type {any} */ (globalThis).tabclaw;

const KINDS = `navigation paint largest-contentful-paint resource longtask long-animation-frame layout-shift event
  mark measure`.split(/\s+/);
const MOST_OF_A_KIND = 10_000;
/** So many entries Chrome keeps for an observer that comes late. */
const BUFFERS = { resource: 250, longtask: 200, 'long-animation-frame': 200, 'layout-shift': 150, event: 150 };

const shown = (/** @type {string} */ text) => world.kit.masked(text).slice(0, 4000).toWellFormed();
const ms = (/** @type {number} */ time) => Math.round(time * 10) / 10;

/** @param {Node | null | undefined} node */
function nameOf(node) {
  if (!(node instanceof Element)) return undefined;
  const [id, kind] = ['id', 'class'].map((name) => world.kit.attributeOf(node, name)?.trim().split(/\s/)[0]);
  return shown(world.kit.tagOf(node) + (id ? `#${id}` : kind ? `.${kind}` : ''));
}

/** It also ends by itself, in case nobody comes back. @param {{ longestMs: number }} asked */
function beginTiming({ longestMs }) {
  world.timing?.stop();
  /** @type {Record<string, any[]>} */
  const entries = Object.fromEntries(KINDS.map((kind) => [kind, []]));
  /** @param {PerformanceEntry[]} list */
  const take = (list) => {
    for (const entry of list) {
      if (entries[entry.entryType].length < MOST_OF_A_KIND) entries[entry.entryType].push(entry);
      else timing.isShort = true;
    }
  };
  const observer = new PerformanceObserver((list) => take(list.getEntries()));
  const stop = () => {
    take(observer.takeRecords());
    observer.disconnect();
    clearTimeout(timer);
    delete world.timing;
  };
  const timer = setTimeout(stop, longestMs);
  const timing = (world.timing = { entries, isShort: /** @type {boolean} */ (false), stop });
  for (const type of KINDS.filter((kind) => PerformanceObserver.supportedEntryTypes.includes(kind))) {
    observer.observe({ type, buffered: true });
  }
  take(observer.takeRecords());
  timing.isShort ||= Object.entries(BUFFERS).some(([kind, size]) => entries[kind].length === size);
}

/** Without this, nothing in the trace of an idle page says which process is its own. */
function markTrace() {
  console.timeStamp('Tabclaw');
}

function dropTiming() {
  world.timing?.stop();
}

/** @param {PerformanceNavigationTiming} load */
function loadFacts(load) {
  const reached = (/** @type {number} */ time) => (time ? ms(time) : undefined);
  return {
    type: load.type,
    protocol: load.nextHopProtocol,
    redirects: load.redirectCount,
    dnsMs: ms(load.domainLookupEnd - load.domainLookupStart),
    connectMs: ms(load.connectEnd - load.connectStart),
    firstByteMs: reached(load.responseStart),
    responseEndMs: reached(load.responseEnd),
    domContentLoadedMs: reached(load.domContentLoadedEventEnd),
    loadMs: reached(load.loadEventEnd),
    transferBytes: load.transferSize,
  };
}

/** Each list has its costliest entries, and marks their newest. @param {{ limit: number }} asked */
function endTiming({ limit }) {
  const wasWatched = !!world.timing;
  if (!wasWatched) beginTiming({ longestMs: 0 });
  const timing = /** @type {Timing} */ (world.timing);
  timing.stop();
  const { entries } = timing;
  /** @type {Record<string, number>} */
  const counts = {};
  /** @param {string} name @param {any[]} all @param {(entry: any) => object} more @param {(entry: any) => number} cost */
  const list = (name, all, more, cost = (entry) => entry.duration) => {
    counts[name] = all.length;
    const kept = all.sort((one, other) => cost(other) - cost(one)).slice(0, limit);
    /** @param {PerformanceEntry} entry */
    const facts = (entry) => ({
      ...more(entry),
      atMs: ms(entry.startTime),
      durationMs: ms(entry.duration) || undefined,
    });
    return { [name]: kept.map(facts) };
  };
  const named = (/** @type {PerformanceEntry} */ entry) => ({ name: shown(entry.name) });
  /** @param {any} entry */
  const resource = (entry) => ({
    url: entry.name.slice(0, 8000),
    initiator: entry.initiatorType,
    status: entry.responseStatus || undefined,
    transferBytes: entry.transferSize,
    renderBlocking: entry.renderBlockingStatus === 'blocking',
  });
  /** @param {{ scripts: any[] }} frame */
  const cause = ({ scripts }) => {
    const script = [...scripts].sort((one, other) => other.duration - one.duration)[0];
    return script && { url: script.sourceURL.slice(0, 8000), function: shown(script.sourceFunctionName) || undefined };
  };
  /** @param {any} entry */
  const shift = (entry) => ({
    score: Math.round(entry.value * 10_000) / 10_000,
    element: nameOf(entry.sources[0]?.node),
    afterInput: entry.hadRecentInput,
  });
  const [load, largest] = [performance.getEntriesByType('navigation')[0], entries['largest-contentful-paint'].at(-1)];
  const paints = entries.paint.map((paint) => ({ name: paint.name, atMs: ms(paint.startTime) }));
  const last = largest && { name: largest.entryType, atMs: ms(largest.startTime), element: nameOf(largest.element) };
  return {
    navigation: load && loadFacts(/** @type {PerformanceNavigationTiming} */ (load)),
    paints: [...paints, ...(last ? [last] : [])],
    counts,
    ...list('resources', entries.resource, resource),
    ...list('longTasks', entries.longtask, () => ({})),
    ...list('longFrames', entries['long-animation-frame'], cause),
    ...list('layoutShifts', entries['layout-shift'], shift, (entry) => entry.value),
    ...list('slowEvents', entries.event, (entry) => ({ name: entry.name, element: nameOf(entry.target) })),
    ...list('marks', entries.mark, named, (entry) => entry.startTime),
    ...list('measures', entries.measure, named),
    wasWatched,
    isShort: timing.isShort,
  };
}
