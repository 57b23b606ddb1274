// The files of a profile's evidence folder. HTML and SVG are shown as the text that they are.

import { download, picture, read, reader } from './hub.js';
import { button, make, markChosen, newestOf, part, report, show, size, standingFor, time, wordsOf } from './parts.js';

const readFiles = reader('/panel-data/artifacts');
const [list, pane, filter] = ['files', 'preview', 'file-filter'].map(part);
let shown = '';

/** @param {string} path */
async function contentOf(path) {
  if (/\.(png|jpe?g|webp|gif)$/i.test(path)) return [picture(path, path)];
  const { text, truncated } = await read('/panel-data/text', { path });
  if (text === null) return [make('p', 'faint', 'It is binary.')];
  return [truncated && make('p', 'faint', 'This is its start. Save it for the rest.'), make('pre', '', text)];
}

/** @param {string} path */
async function preview(path) {
  shown = path;
  markChosen(list, path);
  const content = await contentOf(path).catch((error) => [make('p', 'bad', wordsOf(error))]);
  if (shown !== path) return;
  const buttons = [button('plain', () => download(path).catch(report), 'Save'), button('plain', reset, 'Close')];
  pane.replaceChildren(make('div', '', make('header', '', make('h3', 'clipped', path), ...buttons), ...content));
  Object.assign(pane, { hidden: false, scrollTop: 0 });
}

/** @param {{ path: string, bytes: number, modifiedAt: string }} file */
function draw({ path, bytes, modifiedAt }) {
  const cells = [
    make('span', 'clipped', path),
    make('span', 'faint', size(bytes)),
    make('span', 'faint', time(modifiedAt)),
  ];
  const row = button('file', () => preview(path), ...cells);
  return standingFor(row, path);
}

export function reset() {
  shown = '';
  markChosen(list, shown);
  pane.hidden = true;
}

export async function refresh() {
  const data = await readFiles({ query: filter.value.trim() });
  if (!data) return;
  part('file-count').textContent = newestOf(data.artifacts.length, data.total);
  show(list, data.artifacts, draw);
  markChosen(list, shown);
}

filter.addEventListener('input', () => refresh().catch(report));
