// `tabclaw watch`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { end } from './support/harness.mjs';
import { launch, useRunner } from './support/model.mjs';

const runner = useRunner();

async function watch(url, ...args) {
  const { code, stdout, output } = await runner.home.run('watch', url, '--json', ...args, ...runner.flags);
  assert.match(stdout, /^\{/, output);
  return { ...JSON.parse(stdout), code };
}

/** A page that is made anew for each load. */
function living(render) {
  const path = `/living-${runner.site.routes.size}`;
  let loads = 0;
  runner.site.routes.set(path, (_, response) => {
    const body = render(loads++);
    response.writeHead(body ? 200 : 503, { 'content-type': 'text/html; charset=utf-8' }).end(body ?? 'Down');
  });
  return runner.site.origin + path;
}

test('clocks, ages, adverts and what rotates are no change; a price and an opening hour are', async () => {
  const shop = { price: '$24.00', opens: '09:30', day: 1 };
  const url = living(
    (load) => `<body class="ads"><h1>Kettle</h1><p>${shop.price}</p><p>Opens at ${shop.opens}</p>
      <p id=clock></p><script>setInterval(() => (clock.textContent = new Date().toISOString()), 50)</script>
      <p>Reviewed ${shop.day} minutes ago · ${shop.day * 7} views</p><p>Tip ${load}: descale it</p>
      <div class="box ad-slot">Boots for day ${shop.day}</div><p>Sponsored: hats for day ${shop.day}</p>
      <p class="ad-listing">Sold by Ann</p>`,
  );
  assert.equal((await watch(url)).status, 'first');
  shop.day++;
  const same = await watch(url);
  assert.deepEqual([same.code, same.status], [0, 'same'], same.reply);
  Object.assign(shop, { price: '$19.50', opens: '10:00', day: 3 });
  const { status, removed, added, reply } = await watch(url);
  assert.deepEqual([status, removed, added], ['changed', ['$24.00', 'Opens at 09:30'], ['$19.50', 'Opens at 10:00']]);
  assert.match(reply, /has changed since .*:\n {2}# Kettle\n- \$24.00\n/);
  assert.equal((await watch(url)).status, 'same');
  await watch(url, '--exact');
  shop.day++;
  assert.ok((await watch(url, '--exact')).added.includes('Boots for day 4'));
  const tabs = await runner.home.must('call', 'get_windows_and_tabs', ...runner.flags);
  assert.ok(!tabs.includes('living'), tabs);
});

test('a part is watched alone, even if it comes late or is named like an advert', async () => {
  const page = { stock: 'Sold out', other: 'one' };
  const url = living(
    () => `<p>${page.other}</p><div class=ad id=offer>Loading…</div><script>
      setTimeout(() => (offer.innerHTML = '<p>${page.stock}</p><p class=note>${page.other}</p>'), 700)</script>`,
  );
  const look = () => watch(url, '--selector', '#offer', '--ignore', '.note');
  await look();
  page.other = 'two';
  assert.equal((await look()).status, 'same');
  page.stock = 'In stock';
  const { removed, added } = await look();
  assert.deepEqual([removed, added], [['Sold out'], ['In stock']]);
  assert.equal((await watch(runner.site.add('<p>Price 5</p>'), '--selector', 'p:has-text("Price")')).status, 'first');
  const wrong = await watch(url, '--selector', '#offer[');
  assert.deepEqual([wrong.code, wrong.status], [2, 'failed'], wrong.reply);
});

test('at an interval it tells each change, and an outage costs it no memory', async (t) => {
  let text = '<p>Closed</p>';
  const run = launch(runner.home, ['watch', living(() => text), '--every', '1s', ...runner.flags]);
  t.after(() => end(run.child));
  await run.shows(/Watching .* from now on/);
  text = null;
  await run.shows(/answered with status 503/);
  text = '<p>Open</p>';
  await run.shows(/\n- Closed\n\+ Open\n/);
});
