// The time of a goal's step on tests/goals: a goal's whole call divided by its steps, and the median over the steps.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { start } from '../yardstick/products.mjs';
import { serve } from '../yardstick/site.mjs';

const root = fileURLToPath(new URL('../goals', import.meta.url));
const [product, site, times] = [await start('tabclaw'), await serve(root), []];
for (const name of readdirSync(root)) {
  for (const { goal, textHint, allow } of JSON.parse(readFileSync(join(root, name, 'goals.json')))) {
    await product.open(`${site.origin}/${name}/index.html`);
    const began = performance.now();
    const reply = await product.goal({ goal, textHint, allow, maxSteps: 20 });
    const steps = reply.match(/^\d+\. /gm)?.length ?? 0;
    times.push(...Array(steps).fill((performance.now() - began) / steps));
  }
}
await product.stop();
site.close();
times.sort((a, b) => a - b);
const at = (share) => Math.round(times[Math.floor(times.length * share)]);
console.log(`${times.length} steps: median ${at(0.5)} ms, 90th percentile ${at(0.9)} ms`);
