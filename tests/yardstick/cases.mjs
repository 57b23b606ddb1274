// Hard pages: does the action that an agent would choose from the snapshot really happen, and nothing else?
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { attempt } from './attempt.mjs';
import { start } from './products.mjs';

const { values: options } = parseArgs({
  options: {
    product: { type: 'string', default: 'tabclaw' },
    dir: { type: 'string', default: join(process.env.YARDSTICK_DATA, 'cases') },
    only: { type: 'string', default: '' },
    verbose: { type: 'boolean', default: false },
  },
});

const root = resolve(options.dir);
const names = readdirSync(root).filter((name) => name.includes(options.only));
const fresh = () => start(options.product, { everyTool: true, timeout: 30_000 });
let product = await fresh();
let failed = 0;
for (const name of names) {
  const fault = await attempt(product, root, name, options.verbose ? console.log : undefined);
  if (!fault) continue;
  failed++;
  console.log(`FAIL ${name}: ${fault.slice(0, 170)}`);
  await product.stop();
  product = await fresh();
}
await product.stop();
console.log(`${options.product}: ${names.length - failed} passed, ${failed} failed`);
process.exit(failed || !names.length ? 1 : 0);
