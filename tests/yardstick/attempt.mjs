// Plays one case's steps, and compares what the page reported with what it should have.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { locate } from './products.mjs';
import { serve, without } from './site.mjs';

async function perform(product, folder, step, remembered, onRead) {
  async function read() {
    const snapshot = await product.read();
    onRead(snapshot);
    return snapshot;
  }
  switch (step.do) {
    case 'wait':
      return sleep(step.ms);
    case 'press':
      return product.press(step.keys);
    case 'dialog':
      return product.dialog(step.accept, step.text);
    case 'see':
    case 'not_see':
      if ((await read()).includes(step.text) === (step.do === 'see')) return;
      throw new Error(`the snapshot ${step.do === 'see' ? 'lacks' : 'shows'} "${step.text}"`);
  }

  const snapshot = step.ref ? undefined : await read();
  const target = step.ref ? remembered.get(step.ref) : locate(product, snapshot, step.name);
  switch (step.do) {
    case 'remember':
      return remembered.set(step.as, target);
    case 'fill':
      await product.fill(target, step.text);
      return step.enter && product.press('Enter');
    case 'select':
      return product.select(target, step.option);
    case 'drag':
      return product.drag(target, locate(product, snapshot, step.to));
    case 'upload':
      copyFileSync(join(folder, step.file), join(product.scratch, step.file));
      return product.upload(target, join(product.scratch, step.file));
    default:
      if (!product[step.do]) throw new Error(`it has no ${step.do}`);
      return product[step.do](target);
  }
}

/** What went wrong in one case, or undefined where it passes. */
export async function attempt(product, root, name, onRead = () => {}) {
  const { steps, reports, headers = {} } = JSON.parse(readFileSync(join(root, name, 'case.json')));
  const site = Object.assign(await serve(root), { headers });
  const remembered = new Map();
  try {
    await product.open(`${site.origin}/${name}/index.html`);
    for (const [at, step] of steps.entries()) {
      try {
        await perform(product, join(root, name), step, remembered, onRead);
      } catch (error) {
        const opensDialog = steps[at + 1]?.do === 'dialog';
        if (step.may_fail || opensDialog) continue;
        throw new Error(`step ${at + 1} (${step.do}): ${error.message}`, { cause: error });
      }
    }
    for (let waited = 0; waited < 1500 && site.reports.length < reports.length; waited += 50) await sleep(50);
    await sleep(150);
    const [missing, extra] = [without(reports, site.reports), without(site.reports, reports)];
    if (missing.length || extra.length) return `no error, yet ${JSON.stringify({ missing, extra })}`;
  } catch (error) {
    return error.message.replace(/\s+/g, ' ');
  } finally {
    site.close();
  }
}
