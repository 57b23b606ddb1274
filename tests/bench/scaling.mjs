// How a read and a search grow with the page: medians of nine calls, on three shapes of page.
import { start } from '../yardstick/products.mjs';
import { serve } from '../yardstick/site.mjs';
import { medianMs } from './timing.mjs';

const SIZES = [10_000, 100_000];
const repeat = (count, part) => Array.from({ length: count }, (_, at) => part(at)).join('');
const paragraph = (at) => `<p>Note ${at} is <b>short</b>, <i>plain</i> and <a href="/n/${at}">linked</a>.</p>`;

/** Each gives a page of about that many elements. */
const SHAPES = {
  list: (size) => repeat(size / 4, paragraph),
  table: (size) =>
    `<table>${repeat(size / 8, (at) => `<tr><td>Part ${at}<td>${at % 97}<td><label>Pick <input type=checkbox></label><td><button>Edit</button>`)}</table>`,
  sections: (size) => repeat(Math.round(size / 402), (at) => `<section><h2>Chapter ${at}</h2>${repeat(100, paragraph)}</section>`),
};

const [product, site, table] = [await start('tabclaw'), await serve('.'), {}];
for (const [shape, write] of Object.entries(SHAPES)) {
  for (const size of SIZES) {
    const html = `<!doctype html><title>${shape}</title>${write(size)}<p><a href="#end">Zebra crossing</a>`;
    site.routes.set('/', (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html));
    await product.open(`${site.origin}/?${shape}${size}`);
    table[`${shape}, ${size} elements`] = {
      'read, ms': await medianMs(() => product.read()),
      'search, ms': await medianMs(() => product.find('Zebra crossing')),
      'failed search, ms': await medianMs(() => product.find('Pelican'), 3),
    };
  }
}
await product.stop();
site.close();
console.table(table);
