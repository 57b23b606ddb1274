// Hands files to the page. This needs no access to file URLs, which store installs lack.

/** @typedef {{ name: string, mime: string, base64: string }} FileBytes */

/** @param {FileBytes[]} files */
function transferOf(files) {
  const transfer = new DataTransfer();
  for (const { name, mime, base64 } of files) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    transfer.items.add(new File([bytes], name, { type: mime }));
  }
  return transfer;
}

/** The file input that the element is or labels. With no element, all of them. @param {{ id: number | null }} request */
function fileInputs({ id }) {
  const element = id === null ? null : elementOf(id);
  const nearby = lineage(element)
    .slice(0, 3)
    .flatMap((around) => [...around.querySelectorAll('input[type=file]')]);
  // A transparent input is often laid over the button that a person sees.
  const over =
    element &&
    nearby.find((input) => getComputedStyle(input).opacity === '0' && meets(boxOf(input), boxOf(element), 8));
  const own = element?.closest('label')?.control ?? over ?? element;
  const inputs = own ? [own].filter((each) => isMatch(each, 'input[type=file]')) : select('input[type=file]');
  return inputs.map(idOf);
}

/** A chooser's input need not be in the document. @param {{ id: number }} request */
function looseElement({ id }) {
  const element = elementsById.get(id)?.deref();
  if (!element) throw new Refusal('stale', 'The element has left the page');
  return element;
}

/** @param {{ id: number, count: number }} request */
function checkFileInput({ id, count }) {
  const input = /** @type {HTMLInputElement} */ (looseElement({ id }));
  if (input.disabled) throw new Refusal('unusable', 'The file input is disabled');
  if (count > 1 && !input.multiple) throw new Refusal('unusable', `The file input takes one file, not ${count}`);
}

/** @param {{ id: number, files: FileBytes[] }} request */
function setFiles({ id, files }) {
  const input = /** @type {HTMLInputElement} */ (looseElement({ id }));
  input.files = transferOf(files).files;
  announceChange(input);
}

/** Drops or pastes; true if the page took the files. @param {{ id: number, files: FileBytes[], paste: boolean }} request */
function offerFiles({ id, files, paste }) {
  const element = elementOf(id);
  const options = { bubbles: true, cancelable: true, composed: true };
  const data = transferOf(files);
  if (paste)
    return !(focusedElement() ?? element).dispatchEvent(
      new ClipboardEvent('paste', { ...options, clipboardData: data }),
    );
  const box = boxOf(element);
  const drag = { ...options, dataTransfer: data, clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 };
  const isTaken = (/** @type {string} */ type) => !element.dispatchEvent(new DragEvent(type, drag));
  isTaken('dragenter');
  // A page that takes drops says so by cancelling dragover.
  const takesDrops = isTaken('dragover');
  isTaken(takesDrops ? 'drop' : 'dragleave');
  return takesDrops;
}

/** @param {{ id: number }} request */
function mediaFacts({ id }) {
  const element = elementOf(id);
  const media = isMatch(element, 'img,video,canvas,svg')
    ? element
    : (element.querySelector('img,video,canvas,svg') ?? element);
  const source =
    'currentSrc' in media
      ? String(media.currentSrc)
      : (/url\("(.*?)"\)/.exec(getComputedStyle(media).backgroundImage)?.[1] ?? '');
  const facts = { kind: tagOf(media), source: source.slice(0, 500), alt: masked(media.getAttribute('alt') ?? '') };
  if (media instanceof HTMLImageElement) return { ...facts, width: media.naturalWidth, height: media.naturalHeight };
  if (media instanceof HTMLCanvasElement) return { ...facts, width: media.width, height: media.height };
  if (!(media instanceof HTMLVideoElement)) return facts;
  return {
    ...facts,
    width: media.videoWidth,
    height: media.videoHeight,
    paused: media.paused,
    time: media.currentTime,
    duration: media.duration,
  };
}
