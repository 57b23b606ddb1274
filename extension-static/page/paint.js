// Whether text that has a place on the page can also be seen there.

const SMALLEST_FONT_PX = 4;
/** Colours closer than this, summed over red, green and blue, look the same. */
const SAME_COLOUR = 18;
const MOST_BACKDROP_CANDIDATES = 400;
const PICTURES = new Set(['img', 'video', 'canvas', 'svg', 'picture', 'iframe']);

/** @type {Map<string, number[]>} */
const parsedColours = new Map();
/** @type {OffscreenCanvasRenderingContext2D | null} */
let palette = null;

/** Red, green and blue to 255, and alpha to 1. @param {string} css */
function colourOf(css) {
  let colour = parsedColours.get(css);
  if (colour) return colour;
  if (css.startsWith('rgb')) {
    const [red, green, blue, alpha = 1] = (css.match(/[\d.]+/g) ?? []).map(Number);
    colour = [red, green, blue, alpha];
  } else {
    // Computed colours keep newer notations such as oklch.
    palette ??= new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
    if (!palette) return [0, 0, 0, 1];
    palette.clearRect(0, 0, 1, 1);
    palette.fillStyle = css;
    palette.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = palette.getImageData(0, 0, 1, 1).data;
    colour = [red, green, blue, alpha / 255];
  }
  if (parsedColours.size < 2000) parsedColours.set(css, colour);
  return colour;
}

/** @param {number[]} ink @param {number[]} ground */
function blendsIn(ink, ground) {
  return (
    (Math.abs(ink[0] - ground[0]) + Math.abs(ink[1] - ground[1]) + Math.abs(ink[2] - ground[2])) * ink[3] < SAME_COLOUR
  );
}

/**
 * An element on the walk's way down.
 * @typedef {{ element: Element, style: CSSStyleDeclaration, above: Layer | null, ground?: number[] | null }} Layer
 */

/** The colour behind a layer's text, or null where it is a picture. @param {Layer | null} layer @returns {number[] | null} */
function groundOf(layer) {
  if (!layer) {
    // A frame shows what lies behind it, and a dark scheme has a dark canvas.
    const isPlain = window === top && !getComputedStyle(document.documentElement).colorScheme.includes('dark');
    return isPlain ? [255, 255, 255] : null;
  }
  if (layer.ground === undefined) {
    const own = colourOf(layer.style.backgroundColor);
    const stops = layer.style.backgroundImage === 'none' ? undefined : gradientStops(layer.style.backgroundImage);
    if (stops !== undefined)
      layer.ground = stops?.every((stop) => stop[3] > 0.98 && blendsIn(stop, stops[0])) ? stops[0] : null;
    else if (own[3] > 0.98) layer.ground = own;
    else
      layer.ground =
        groundOf(layer.above)
          ?.map((below, at) => below + (own[at] - below) * own[3])
          .slice(0, 3) ?? null;
  }
  return layer.ground;
}

/** @param {CSSStyleDeclaration} style @param {number[]} ink */
function paintsApartFrom(style, ink) {
  const fill = colourOf(style.backgroundColor);
  return style.backgroundImage !== 'none' || (fill[3] > 0.1 && !blendsIn(ink, fill));
}

/** Whether something other than an ancestor's background lies behind the text. @param {Layer} layer @param {number[]} ink */
function hasOtherBackdrop(layer, ink) {
  const box = layer.element.getBoundingClientRect();
  const seen = new Set();
  for (let at = /** @type {Layer | null} */ (layer); at; at = at.above) {
    seen.add(at.element);
    for (const part of ['::before', '::after']) {
      const style = getComputedStyle(at.element, part);
      if (style.content !== 'none' && paintsApartFrom(style, ink)) return true;
    }
    if (at.style.backgroundImage !== 'none') break;
    if (at.style.boxShadow.includes('inset') || at.style.borderImageSource !== 'none') return true;
    if (colourOf(at.style.backgroundColor)[3] > 0.98 && !at.above) break;
    const queue = at === layer ? [] : [...childElementsOf(at.element)].slice(0, MOST_BACKDROP_CANDIDATES);
    for (const other of queue) {
      if (seen.has(other)) continue;
      const otherBox = boxOf(other);
      const isBehind = meets(otherBox, box);
      if (isBehind && (PICTURES.has(tagOf(other)) || paintsApartFrom(getComputedStyle(other), ink))) return true;
      if ((isBehind || !otherBox.height) && queue.length < MOST_BACKDROP_CANDIDATES)
        queue.push(...[...childElementsOf(other)].slice(0, 20));
    }
    if (colourOf(at.style.backgroundColor)[3] > 0.98) break;
  }
  return false;
}

/** Whether an empty, opaque box beside the text lies over it, or the text lies behind its own ground. @param {Layer} layer */
function isPaintedOver({ element, style, above }) {
  const beside = [element.nextElementSibling, element.previousElementSibling, above?.element.nextElementSibling];
  const blanks = beside.filter((other) => other instanceof HTMLDivElement && !firstChildOf(other));
  const isSunk = style.zIndex[0] === '-';
  if (!isSunk && !blanks.length) return false;
  const box = boxOf(element);
  /** @param {Element | null | undefined} other */
  const hides = (other) => {
    if (!other || other === document.body || other === document.documentElement) return false;
    const [cover, look] = [widened(boxOf(other), 1), getComputedStyle(other)];
    const spans =
      cover.left <= box.left &&
      cover.top <= box.top &&
      cover.bottom >= box.bottom &&
      cover.right >= rangeOf(element).getBoundingClientRect().right;
    return spans && colourOf(look.backgroundColor)[3] > 0.98 && look.opacity === '1' && look.position !== 'fixed';
  };
  if (!isSunk && !blanks.some(hides)) return false;
  const hit =
    style.pointerEvents === 'none' ? null : elementAt(box.left + Math.min(5, box.width / 2), box.top + box.height / 2);
  return !!hit && !encloses(element, hit) && (isSunk || blanks.includes(hit)) && hides(hit);
}

/** Whether the text directly inside this layer is too small, or too like its ground, to read. @param {Layer} layer */
function isInkUnseen(layer) {
  const { style, element } = layer;
  const isDrawing = element instanceof SVGElement;
  if (isDrawing && (style.stroke !== 'none' || !style.fill.startsWith('rgb')))
    return style.stroke === style.fill && style.fill === 'none';
  if (isPaintedOver(layer)) return true;
  if (parseFloat(style.fontSize) < SMALLEST_FONT_PX) return true;
  const ink = colourOf(isDrawing ? style.fill : style.webkitTextFillColor);
  const isClear = ink[3] < 0.05;
  const ground = isClear ? null : groundOf(layer);
  if (!isClear && !(ground && blendsIn(ink, ground))) return false;
  if (isDrawing) return isClear || !element.ownerSVGElement?.querySelector(':not(text,tspan,g,title)');
  if (style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return false;
  for (let at = /** @type {Layer | null} */ (layer); at; at = at.above) {
    if (at.style.backgroundClip.includes('text') || at.style.mixBlendMode !== 'normal') return false;
  }
  // A PDF viewer lays clear text over its picture of the same words.
  return isClear ? !(style.position === 'absolute' && hasOtherBackdrop(layer, ink)) : !hasOtherBackdrop(layer, ink);
}

/** Whether the element and all in it are cut away to nothing. @param {CSSStyleDeclaration} style @param {boolean} isPlaced */
function isCutAway(style, isPlaced) {
  if (isPlaced && style.clip !== 'auto') {
    const [top, right, bottom, left] = style.clip.slice(5).split(',').map(parseFloat);
    if (right - left <= 1 || bottom - top <= 1) return true;
  }
  const shape = style.clipPath;
  return (
    shape !== 'none' &&
    /^inset\((?:[5-9]\d%\)|.*\b100%)|^circle\(0(?:px|%)|^polygon\((?:0(?:px|%) 0(?:px|%)(?:, )?)+\)/.test(shape)
  );
}

/** How much shows of an element, from 0 to 1, on its own account. @param {Layer} layer */
function clarityOf(layer) {
  const { element, style } = layer;
  const { filter, maskImage } = style;
  const isFiltered =
    filter !== 'none' && (filter.includes('opacity(0)') || Number(/blur\(([\d.]+)/.exec(filter)?.[1]) >= 8);
  const isMasked = maskImage !== 'none' && gradientStops(maskImage)?.every((stop) => stop[3] === 0);
  const clarity = isFiltered || isMasked || facesAway(layer) ? 0 : Number(style.opacity);
  const isFading = clarity < 0.3 && element.getAnimations().some((animation) => animation.playState === 'running');
  return isFading ? 1 : clarity;
}

/** @param {Layer} layer */
function facesAway(layer) {
  if (layer.style.backfaceVisibility !== 'hidden') return false;
  let facing = 1;
  for (let at = /** @type {Layer | null} */ (layer); at; at = at.above) facing *= new DOMMatrix(at.style.transform).m33;
  return facing < 0;
}

/** The colours of a gradient; null for any other picture. @param {string} image */
function gradientStops(image) {
  return image.includes('url(') ? null : (image.match(/rgba?\([^)]*\)/g)?.map(colourOf) ?? null);
}
