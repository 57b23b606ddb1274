// Real widgets from npm, bundled from tests/widgets. Each reports its own model, not what the DOM shows.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import test from 'node:test';
import { build } from 'esbuild';
import { indexIn, ROOT, useAgent } from './support/harness.mjs';

const agent = useAgent();

async function openWidget(file, readyText) {
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, 'tests/widgets', file)],
    bundle: true,
    write: false,
    minify: true,
    jsx: 'automatic',
    loader: { '.css': 'text' },
  });
  const script = agent.site.add(outputFiles[0].text, { path: `/${file}`, type: 'text/javascript; charset=utf-8' });
  await agent.open(`<div id=app></div><p><button id=save>Save</button><script src="${script}"></script>`);
  await agent.call('chrome_wait_for', { text: readyText });
}

test('React: controlled fields of every kind reach its state', async () => {
  await openWidget('react-form.jsx', 'Order trees');
  const answers = { Name: 'Żółw 亀 🐢', 'Plot code': 'n4-b', Notes: 'one\ntwo', 'Planting day': '2031-03-09', Count: '12', Soil: 'Sandy loam', Staked: 'true' };
  for (const [label, text] of Object.entries(answers)) await agent.fill(label, text);
  await agent.click('Order trees');
  await agent.site.expect(
    JSON.stringify({ name: 'Żółw 亀 🐢', code: 'N4-B', notes: 'one\ntwo', day: '2031-03-09', count: '12', soil: 'sand', staked: true, tree: '' }),
  );
});

test('React: text that a controlled field throws away is an error', async () => {
  await openWidget('react-form.jsx', 'Order trees');
  assert.match(await agent.refusal('chrome_fill_index', { index: await agent.index('Nursery'), text: 'Other' }), /Fixed/);
});

test('react-select: an option is chosen by its label, in one call or by clicks', async () => {
  await openWidget('react-form.jsx', 'Order trees');
  const ordered = (tree) => JSON.stringify({ name: 'Unnamed', code: '', notes: '', day: '', count: '1', soil: 'clay', staked: false, tree });
  await agent.fill('Species', 'Ash');
  await agent.click('Order trees');
  await agent.site.expect(ordered('ash'));

  await agent.click('Species');
  await agent.click('Birch');
  await agent.click('Order trees');
  await agent.site.expect(ordered('birch'));
});

for (const editor of ['prosemirror', 'lexical']) {
  test(`${editor}: text is replaced, added to and cleared`, async () => {
    await openWidget(`${editor}.js`, 'Old ending');
    const index = await agent.index('Story');
    for (const [args, model] of [
      [{ text: 'Plan 计划 🎉\nこんにちは <b>team</b>' }, 'Plan 计划 🎉\nこんにちは <b>team</b>'],
      [{ text: ', again', clear: false }, 'Plan 计划 🎉\nこんにちは <b>team</b>, again'],
      [{ text: '' }, ''],
    ]) {
      await agent.call('chrome_fill_index', { index, ...args });
      await agent.click('Save');
      await agent.site.expect(model);
    }
  });
}

test('TanStack Virtual: a far row is found and clicked, and the index of a recycled row is refused', async () => {
  await openWidget('virtual-list.jsx', 'Parcel 3 of');
  const firstRow = await agent.index('Track');
  await agent.call('chrome_scroll_until_found', { query: 'Parcel 180 of', timeoutMs: 60_000 });
  await agent.refusal('chrome_interact_index', { index: firstRow });

  const snapshot = await agent.read();
  await agent.call('chrome_interact_index', { index: indexIn(snapshot.slice(snapshot.indexOf('Parcel 180 of')), 'Track') });
  await agent.site.expect('tracked 180');
});

test('Shoelace: a form of web components is filled, and its dialog answered', async () => {
  await openWidget('shoelace.js', 'Book visit');
  await agent.fill('Pet name', 'Clover');
  await agent.fill('Kind', 'Mountain hare');
  await agent.fill('Has a chip', 'true');
  await agent.fill('Reminders', 'false');
  await agent.click('Afternoon');
  assert.match(await agent.read(), /checkbox "Has a chip".* checked/);
  assert.match(await agent.click('Book visit', { includeDelta: true }), /Yes, book it/);
  assert.doesNotMatch(await agent.read(), /Pet name/);
  await agent.click('Yes, book it');
  await agent.site.expect('pet=Clover&kind=hare&chipped=on&slot=pm');
});

test('IMask: a filled mask is replaced', async () => {
  await openWidget('mask-and-sort.js', 'Reap');
  await agent.fill('Phone', '5550142368');
  await agent.click('Save');
  await agent.site.expect('5550142368');
});

for (const [kind, from, to, order] of [['native', 'Wash', 'Dry', 'Rinse,Dry,Wash'], ['pointer', 'Sow', 'Reap', 'Weed,Reap,Sow']]) {
  test(`SortableJS: a ${kind} drag reorders the list`, async () => {
    await openWidget('mask-and-sort.js', 'Reap');
    await agent.click(from, { action: 'drag', end: { index: await agent.index(to) } });
    await agent.site.expect(order);
  });
}
