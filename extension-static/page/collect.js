// The walk that turns the page into plain facts. What they mean is decided in Rust.

/**
 * @typedef {object} Scope
 * @property {number | null} margin pixels around the viewport; null for no limit
 * @property {number[]} [around] only the units around these elements
 * @property {string} [words] only the units that could hold these words
 * @property {string} [selector] only what matches
 * @property {number | null} within only this element
 * @property {string[]} exclude
 * @property {number} [from] leave out what comes before this element
 * @property {boolean} listeners
 * @property {boolean} prose it is read for Markdown
 * @property {StructureRequest} [structure] it is read as a tree
 * @property {number} mostNodes
 * @property {number} mostMs
 */

/**
 * What an element hands down to its children.
 * @typedef {object} Surroundings
 * @property {number} at the element's place in the list of nodes
 * @property {Layer | null} layer
 * @property {Edges | null} range outside it nothing is read
 * @property {Edges} clip outside it nothing can be seen, however one scrolls
 * @property {Edges} placedClip the same for absolutely placed descendants
 * @property {Edges} view what is on screen now
 * @property {boolean} unseen
 * @property {number} clarity
 * @property {boolean} glass transparent, yet in its place
 * @property {boolean} naming the text here may become a name
 * @property {boolean} quoted read for another element's name, hidden or not
 * @property {boolean} passage only on the way to what was asked for
 * @property {boolean} placed
 * @property {boolean} ambient
 * @property {string} cursor
 * @property {number} depth
 */

const DEEPEST_NESTING = 400;
const FAINTEST = 0.05;
const LONGEST_TEXT = 2_000_000;
const MOST_LISTENER_CHECKS = 600;
const NAMING_TAGS = new Set('a button summary label legend caption h1 h2 h3 h4 h5 h6'.split(' '));
const NAMING_ROLES = /^(button|link|checkbox|radio|switch|tab|option|menuitem\w*|treeitem|heading|columnheader)\b/;
const CHILDLESS_TAGS = new Set('input select textarea iframe frame video audio canvas img progress meter'.split(' '));
const LISTENER_TAGS = new Set('div span li img svg i a td th tr p b em canvas section'.split(' '));
const LABELLING_TAGS = new Set(['label', 'input', 'select', 'textarea']);
/** Under any of these, a quote may tell more than the walk did. */
const QUALIFIED = FLAG.unseen | FLAG.glass | FLAG.passage | FLAG.editable | FLAG.scrolls;
const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** The shadow roots that the last walks met, for the watcher. @type {Set<ShadowRoot>} */
const shadowsMet = new Set();

class Walk {
  /** @param {Scope} request */
  constructor(request) {
    this.request = request;
    /** [parent, tag, id, flags, box, attributes, text] @type {unknown[][]} */
    this.nodes = [];
    this.deadline = performance.now() + request.mostMs;
    this.cut = false;
    this.focused = focusedElement();
    this.excluded = new Set(request.exclude.flatMap(select));
    /** @type {Set<Element>} */
    this.visited = new Set();
    /** @type {Element[]} */
    this.skipped = [];
    /** @type {Element[]} */
    this.placed = [];
    /** @type {Element | undefined} */
    this.flowing = undefined;
    /** Labels and the like, which names need wherever they are. @type {Set<Element>} */
    this.quotes = new Set();
    /** The labels and fields that the walk has read whole, which need no quote. @type {Set<Element>} */
    this.readWhole = new Set();
    this.inertMet = 0;
    this.listenerChecks = request.listeners ? MOST_LISTENER_CHECKS : 0;
    this.matched = new Set(request.selector === undefined ? [] : select(request.selector));
    this.addStructure = request.structure && structureTeller(request.structure);
    const around = request.around?.map(elementOf) ?? (request.words === undefined ? null : seek(request.words));
    /** What is read whole; null for everything. */
    this.units = around ? new Set(around.map(unitAround)) : request.selector === undefined ? null : this.matched;
    if (request.within) this.units = new Set([elementOf(request.within)]);
    const frames = request.selector === undefined ? [] : select('iframe,frame');
    this.passages = passagesTo([...(this.units ?? []), ...frames]);
    for (const frame of frames) this.passages.add(frame);
    this.start = request.from ? unitAround(elementOf(request.from)) : null;
    this.beforeStart = passagesTo(this.start ? [this.start] : []);
  }

  /** @returns {Surroundings} */
  page() {
    const view = viewportEdges();
    const scroller = document.scrollingElement ?? document.documentElement;
    const clip = scrollArea(scroller, view);
    const hidesSides = [document.documentElement, document.body].some(
      (part) => part && /hidden|clip/.test(getComputedStyle(part).overflowX),
    );
    if (hidesSides) Object.assign(clip, { left: 0, right: view.right });
    const range = this.request.margin === null ? null : widened(view, this.request.margin);
    return {
      ...{
        at: -1,
        layer: null,
        range,
        clip,
        placedClip: clip,
        view,
        cursor: 'auto',
        clarity: 1,
        depth: 0,
        passage: !!this.units,
      },
      ...{ unseen: false, glass: false, naming: false, quoted: false, placed: false, ambient: false },
    };
  }

  run() {
    if (!document.documentElement) return { nodes: [] };
    const page = this.page();
    this.element(document.documentElement, page);
    for (const floater of page.range && this.skipped.length ? floatersIn(this.skipped) : []) {
      if (!this.visited.has(floater)) this.element(floater, { ...page, at: 0, layer: this.layerAround(floater) });
    }
    const [cut, read] = [this.cut, this.nodes.length];
    const front = this.units ? [] : modalLayers(this.placed.slice(0, 300), this.flowing);
    this.start = null;
    for (const quote of this.quotes) {
      if (this.readWhole.has(quote)) continue;
      // Each gets a budget of its own, so that a walk which was cut short still has its names.
      this.request = { ...this.request, mostNodes: Math.min(this.nodes.length + 500, read + 50_000) };
      [this.cut, this.deadline] = [false, Infinity];
      const isHidden = !isDrawn(quote, { visibilityProperty: true });
      this.element(quote, {
        ...page,
        range: null,
        passage: false,
        naming: true,
        quoted: true,
        unseen: isHidden,
        layer: this.layerAround(quote),
      });
    }
    return {
      nodes: this.nodes,
      read,
      cut,
      front: front.map(idOf),
      matches: [...this.matched].slice(0, 1000).map(idOf),
    };
  }

  /** @param {Element} element @returns {Layer | null} */
  layerAround(element) {
    const around = lineage(element).slice(1);
    return around.reduceRight(
      (/** @type {Layer | null} */ above, each) => ({ element: each, style: getComputedStyle(each), above }),
      null,
    );
  }

  /** @param {Element} element @param {DOMRect} box @param {Surroundings} outer */
  isOutOfRange(element, box, { range }) {
    if (!range || !box.width || !box.height || meets(box, range)) return false;
    // Content may overflow a box that has itself scrolled away.
    if (box.bottom <= range.top && box.top + element.scrollHeight > range.top) return false;
    return !(box.right <= range.left && box.left + element.scrollWidth > range.left);
  }

  /** @param {Element} element @param {Surroundings} outer @returns {boolean} whether it flows with the text around it */
  element(element, outer) {
    const tag = tagOf(element);
    const passage = outer.passage && !this.units?.has(element);
    if (UNREAD_TAGS.has(tag) || this.excluded.has(element) || (passage && !this.passages.has(element))) return false;
    if (
      this.nodes.length >= this.request.mostNodes ||
      (this.nodes.length % 256 === 0 && performance.now() > this.deadline)
    )
      this.cut = true;
    if (this.cut || outer.depth > DEEPEST_NESTING) return false;
    if (element === this.start) this.start = null;

    const box = boxOf(element);
    if (this.isOutOfRange(element, box, outer) && outer.depth > 1) return (void this.skipped.push(element), false);
    const style = getComputedStyle(element);
    const { display, position, cursor } = style;
    const isTitle = tag === 'title' && element instanceof SVGElement;
    const isLaidOut = display === 'contents' || tag === 'area' || isDrawn(element);
    const isInHiddenQuote = outer.quoted && outer.unseen;
    if (!isLaidOut && !isTitle && !isInHiddenQuote) return false;
    if (hasAttribute(element, 'inert') && !outer.quoted) return (void this.inertMet++, false);

    const isFixed = position === 'fixed' && !(/** @type {HTMLElement} */ (element).offsetParent);
    const isPlaced = position === 'fixed' || position === 'absolute';
    const clip = isFixed ? viewportEdges() : isPlaced ? outer.placedClip : outer.clip;
    const view = isFixed ? clip : outer.view;
    const hasSize = box.width > 0 && box.height > 0;
    const isClipped = hasSize && !meets(box, clip, Math.min(1, box.width / 2, box.height / 2));
    if (isClipped && !outer.naming && outer.depth > 1 && box.top + element.scrollHeight <= box.bottom + 1)
      return (void this.skipped.push(element), false);

    const isInline = flowsInline(element, display);
    const isHidden = !isLaidOut || style.visibility !== 'visible';
    const told = attributesOf(element);
    const layer = { element, style, above: outer.layer, ground: undefined };
    const clarity = outer.clarity * clarityOf(layer);
    /** @type {Surroundings} */
    const inner = {
      at: this.nodes.length,
      layer,
      range: outer.range,
      clip,
      placedClip: outer.placedClip,
      view,
      unseen: outer.unseen || isTitle || isCutAway(style, isPlaced),
      clarity,
      glass: clarity < FAINTEST,
      naming: outer.naming || NAMING_TAGS.has(tag) || (!!told.role && NAMING_ROLES.test(told.role)),
      quoted: outer.quoted,
      passage,
      placed: outer.placed || isPlaced,
      ambient: isAmbient(element, outer.ambient),
      cursor,
      depth: outer.depth + 1,
    };

    let flags = (isInline ? 0 : FLAG.block) | (isFixed ? FLAG.fixed : 0) | (passage ? FLAG.passage : 0);
    if (isHidden && !isTitle) flags |= FLAG.hidden;
    if (inner.unseen || isHidden || isClipped) flags |= FLAG.unseen;
    if (inner.glass) flags |= FLAG.glass;
    if (inner.ambient) flags |= FLAG.ambient;
    if (meets(box, view)) flags |= FLAG.onScreen;
    if (element === this.focused) flags |= FLAG.focused;
    if (this.matched.has(element)) flags |= FLAG.matched;
    if (cursor !== outer.cursor && (cursor === 'pointer' || cursor === 'grab' || cursor === 'move'))
      flags |= FLAG.pointer;
    if ((!isInline || tag.includes('-')) && isRow(element, box.height)) flags |= FLAG.row;
    if (flags & FLAG.row && !isRepeated(element, box.height)) told[':titled'] = '';
    if (inner.naming || flags & FLAG.row) inner.range = null;
    if (!isInline && outer.depth > (this.isBodyScrolling(element) ? 0 : 1))
      flags |= this.enterBox(element, style, box, inner, told);
    if (position !== 'static') inner.placedClip = inner.clip;
    if (isPlaced && flags & FLAG.onScreen && !(flags & (FLAG.unseen | FLAG.glass)) && !outer.quoted)
      this.placed.push(element);
    if (!passage) flags |= this.describe(element, tag, box, flags, outer, inner, told);

    const sides = [Math.round(box.left), Math.round(box.top), Math.round(box.width), Math.round(box.height)];
    this.nodes.push([outer.at, tag, idOf(element), flags, sides, told]);
    if (!outer.quoted) this.visited.add(element);
    if (tag === 'img' && told.usemap) this.areasOf(element, inner);
    const isEmptied =
      CHILDLESS_TAGS.has(tag) ||
      (flags & FLAG.editable && !outer.quoted) ||
      (!isInline && style.contentVisibility === 'hidden');
    const omissions = this.inertMet + this.skipped.length;
    const mayBeWhole = LABELLING_TAGS.has(tag) && !outer.quoted && !this.start;
    if (!isEmptied) this.children(element, tag, box, flags, inner);
    if (
      mayBeWhole &&
      !this.cut &&
      omissions === this.inertMet + this.skipped.length &&
      this.nodes.slice(inner.at).every((node) => !(Number(node[3]) & QUALIFIED))
    )
      this.readWhole.add(element);
    return isInline || display.startsWith('inline');
  }

  /** The body's overflow belongs to the viewport, unless the root has one of its own. @param {Element} element */
  isBodyScrolling(element) {
    return element === document.body && getComputedStyle(document.documentElement).overflow !== 'visible';
  }

  /**
   * Narrows what can be seen inside a box that clips or scrolls.
   * @param {Element} element @param {CSSStyleDeclaration} style @param {DOMRect} box @param {Surroundings} inner @param {Attributes} told
   */
  enterBox(element, style, box, inner, told) {
    const isContained = /paint|strict|content/.test(style.contain);
    const [overflowX, overflowY] = [style.overflowX, style.overflowY].map((own) =>
      isContained && own === 'visible' ? 'clip' : own,
    );
    if (overflowX === 'visible' && overflowY === 'visible') return 0;
    const isOpen = meets(box, inner.clip, 1);
    const scrollsDown = isOpen && /auto|scroll/.test(overflowY) && element.scrollHeight > element.clientHeight + 1;
    const scrollsAcross = isOpen && /auto|scroll/.test(overflowX) && element.scrollWidth > element.clientWidth + 1;
    const own = {
      ...(overflowX === 'visible' ? EVERYWHERE : { left: box.left, right: box.right }),
      top: overflowY === 'visible' ? -Infinity : box.top,
      bottom: overflowY === 'visible' ? Infinity : box.bottom,
    };
    inner.clip = overlap(inner.clip, own);
    inner.view = overlap(inner.view, own);
    if (!scrollsDown && !scrollsAcross) return 0;
    const area = scrollArea(element, box);
    if (scrollsDown) Object.assign(inner.clip, { top: area.top, bottom: area.bottom });
    if (scrollsAcross) Object.assign(inner.clip, { left: area.left, right: area.right });
    const { margin } = this.request;
    if (margin !== null && !inner.quoted) inner.range = widened(overlap(box, widened(viewportEdges(), margin)), margin);
    if (scrollsDown)
      told[':scroll'] = `${Math.abs(Math.round(element.scrollTop))} ${element.scrollHeight - element.clientHeight}`;
    return FLAG.scrolls;
  }

  /**
   * Adds what names and states need beyond attributes.
   * @param {Element} element @param {string} tag @param {DOMRect} box @param {number} known
   * @param {Surroundings} outer @param {Surroundings} inner @param {Attributes} told
   */
  describe(element, tag, box, known, outer, inner, told) {
    let flags = 0;
    /** @param {string} name @param {Iterable<Element> | null | undefined} elements */
    const quote = (name, elements) => {
      const list = [...(elements ?? [])].slice(0, 20);
      for (const each of list) this.quotes.add(each);
      if (list.length) told[name] = list.map(idOf).join(' ');
    };
    const isField = FIELD_TAGS.has(tag);
    if (isField) {
      flags |= fieldState(element, told);
      quote(':labels', labelsOf(element));
    }
    const isAction =
      tag === 'button' || told.role === 'button' || (tag === 'a' && /^(#?$|javascript:)/.test(told.href ?? ''));
    if ((isAction || (tag === 'input' && /button|submit|checkbox/.test(told.type))) && !inner.quoted)
      told[':beside'] = wordsBeside(element);
    if ('aria-labelledby' in told) quote(':labelledby', element.ariaLabelledByElements);
    if (element instanceof HTMLLabelElement && element.control) quote(':control', [element.control]);
    if (tag === 'details' || tag === 'summary') told[':open'] = String(!!element.closest('details')?.open);
    if (
      (hasAttribute(element, 'contenteditable') || element === document.body) &&
      element instanceof HTMLElement &&
      element.isContentEditable
    ) {
      flags |= FLAG.editable;
      told[':value'] = masked(editorText(element)).slice(0, LONGEST_VALUE);
    }
    const sink = keySinkOf(element);
    if (sink) {
      flags |= FLAG.editable | (sink === this.focused ? FLAG.focused : 0);
      told['aria-label'] ??= masked(sink.ariaLabel ?? '');
      told[':value'] = masked(editorText(/** @type {HTMLElement} */ (element))).slice(0, LONGEST_VALUE);
    }
    if (inner.naming && !CHILDLESS_TAGS.has(tag) && element instanceof HTMLElement) {
      const [before, after] = [generatedText(element, '::before'), generatedText(element, '::after')];
      if (before) told[':before'] = before;
      if (after) told[':after'] = after;
    }
    const isSmall = box.width * box.height > 0 && box.height < 400 && box.width * box.height < 250_000;
    const mayListen = !outer.naming && !told.href && !told.role && (LISTENER_TAGS.has(tag) || tag.includes('-'));
    if (
      mayListen &&
      (isSmall || tag === 'canvas') &&
      !(known & (FLAG.pointer | FLAG.unseen)) &&
      this.listenerChecks > 0
    ) {
      this.listenerChecks--;
      if (hasPressListener(element)) flags |= FLAG.listens;
    }
    if (singledOut.has(element)) flags |= FLAG.listens;
    const mayBeNameless = isField || (inner.naming && !outer.naming) || (known | flags) & (FLAG.pointer | FLAG.listens);
    if (mayBeNameless && !told['aria-label'] && !told[':labels'] && !/[\p{L}\p{N}]/u.test(element.textContent ?? ''))
      told[':hints'] = hintsOf(element);
    if (element instanceof HTMLImageElement) told[':source'] = element.currentSrc.slice(0, 500);
    if (this.request.prose) addProseFacts(element, told);
    this.addStructure?.(element, /** @type {Layer} */ (inner.layer).style, told);
    return flags;
  }

  /** An image map's areas are drawn where its image is. @param {Element} image @param {Surroundings} inner */
  areasOf(image, inner) {
    const map = document.querySelector(`map[name="${CSS.escape(image.getAttribute('usemap')?.slice(1) ?? '')}"]`);
    for (const area of map?.querySelectorAll('area[href]') ?? []) {
      const sides = boxFacts(areaBox(area) ?? image.getBoundingClientRect()).map(Math.round);
      this.nodes.push([inner.at, 'area', idOf(area), FLAG.block | FLAG.onScreen, sides, attributesOf(area)]);
    }
  }

  /** @param {Element} element @param {string} tag @param {DOMRect} box @param {number} flags @param {Surroundings} inner */
  children(element, tag, box, flags, inner) {
    if (tag === 'map') return;
    const shadow = shadowOf(element);
    if (shadow) shadowsMet.add(shadow);
    const many = inner.range && !shadow && childrenNear(element, inner.range);
    if (many) this.skipped.push(...many.rest);
    let children = many ? many.near : drawnChildren(element, shadow);
    if (tag === 'details' && !hasAttribute(element, 'open'))
      children = children.filter((child) => child.nodeName === 'SUMMARY');
    // A paragraph is read whole, so that its line is the same wherever the range ends.
    const isTall = box.height > TALLEST_UNIT_PX;
    if (
      inner.range &&
      !isTall &&
      !(flags & FLAG.scrolls) &&
      inner.depth > 2 &&
      children.some((child) => child instanceof Text && /\S/.test(child.data))
    )
      inner.range = null;
    let afterInline = !(flags & FLAG.block);
    let textFlags = -1;
    for (const child of children) {
      if (this.cut) return;
      if (this.start && child !== this.start && !this.beforeStart.has(/** @type {Element} */ (child))) continue;
      if (child instanceof Element) {
        afterInline = this.element(child, inner) || (afterInline && !this.visited.has(child));
      } else if (child instanceof Text && !inner.passage && (afterInline || /\S/.test(child.data))) {
        if (isTall && inner.range && !meets(rangeOf(child).getBoundingClientRect(), inner.range)) continue;
        const isBlank = !/\S/.test(child.data);
        if (textFlags < 0 && !isBlank) textFlags = this.textFlags(child, box, flags, inner);
        const isKept = isBlank && child.data !== ' ' && inner.layer?.style.whiteSpaceCollapse !== 'collapse';
        const text = isBlank && !isKept ? ' ' : masked(child.data.slice(0, LONGEST_TEXT), child);
        this.nodes.push([inner.at, '', 0, isBlank ? (isKept ? FLAG.preformatted : 0) : textFlags, null, null, text]);
        afterInline = true;
      }
    }
  }

  /** @param {Text} text @param {DOMRect} box @param {number} flags its parent's @param {Surroundings} inner */
  textFlags(text, box, flags, inner) {
    const layer = /** @type {Layer} */ (inner.layer);
    const { style } = layer;
    let own = flags & (FLAG.hidden | FLAG.unseen | FLAG.onScreen);
    // Where the element's box does not vouch for its text, the text is measured.
    if (
      box.width < 4 ||
      box.height < 4 ||
      !meets(box, inner.clip, 1) ||
      (flags & FLAG.block && style.textIndent !== '0px')
    ) {
      const place = rangeOf(text).getBoundingClientRect();
      if (!meets(place, inner.clip, 1) || place.height < 3) own |= FLAG.unseen;
      if (meets(place, inner.view)) own |= FLAG.onScreen;
    }
    if (inner.glass || (!(own & FLAG.unseen) && isInkUnseen(layer))) own |= FLAG.unseen;
    if (inner.ambient || hasAmbientText(layer.element)) own |= FLAG.ambient;
    if (style.whiteSpaceCollapse !== 'collapse') own |= FLAG.preformatted;
    if (own & FLAG.onScreen && !(own & FLAG.unseen) && !inner.placed && !inner.quoted) this.flowing ??= layer.element;
    return own;
  }
}

/** @param {Scope} request */
function collect(request) {
  for (const shadow of shadowsMet) if (!shadow.isConnected) shadowsMet.delete(shadow);
  const scroller = document.scrollingElement ?? document.documentElement;
  return {
    ...new Walk(request).run(),
    document: documentKey,
    url: location.href,
    title: masked(document.title),
    viewport: [innerWidth, innerHeight],
    scroll: [scrollX, scrollY],
    height: scroller?.scrollHeight ?? 0,
  };
}
