// Whole errands by the built-in skills. The model takes every address and index from the replies that it gets.
import assert from 'node:assert/strict';
import test from 'node:test';
import { addClip } from './support/clip.mjs';
import { fields, useErrands } from './support/errand.mjs';
import { call, click, finish, toolsOf, turn } from './support/model.mjs';

const runner = useErrands();
const press = (index) => call('chrome_interact_index', { index });

function* buyShoes() {
  const listed = toolsOf(yield turn(call('load_skill', { name: 'shopping' })));
  for (const tool of ['chrome_result_links', 'jd_select_size', 'pick_variant']) assert.ok(listed.includes(tool), tool);
  yield runner.go('/shop/search.html');
  yield click(yield call('chrome_result_links'), '跑步鞋');
  const { sizes } = yield* fields('jd_get_sizes');
  assert.equal(sizes.find((size) => size.text === '43').outOfStock, false);
  assert.equal((yield* fields('jd_select_size', { size: '43' })).selected, '43');
  const buying = yield click(yield call('chrome_grep', { query: '立即购买' }), '立即购买');
  if (!buying.startsWith('clicked')) yield finish('Size 43 is chosen.', 'needs_person');
  const { btn } = yield* fields('jd_find_pay_button');
  assert.match(yield press(btn.index), /has denied/);
  yield finish(`${btn.txt} waits for you.`, 'needs_person');
}

test('shoes in size 43 are taken as far as the first approval, which nobody is there to give', async () => {
  const outcome = await runner.run('在京东买一双43码的跑步鞋', buyShoes);
  assert.deepEqual([outcome.status, outcome.answer], ['needs_person', 'Size 43 is chosen.']);
  assert.match(outcome.refused.join(), /approval is needed to press "立即购买"/);
  await runner.replicas.expect('size 43 true');
});

test('the person at the terminal lets the shoes go to the checkout, and is asked again before paying', async (t) => {
  runner.model.play(buyShoes);
  const run = runner.launch(['在京东买一双43码的跑步鞋'], { inTerminal: true });
  t.after(() => run.child.kill());
  await run.shows(/wants to press "立即购买"[^]*?Approve/);
  run.type('y\n');
  await run.shows(/wants to press "立即支付".*¥299[^]*?Approve/);
  run.type('n\n');
  await run.shows(/立即支付 waits for you/);
  await run.ended;
  await runner.replicas.expect('size 43 true', 'order page 43');
});

test('a seat is picked for tomorrow evening at the nearest cinema, and no order is placed', async () => {
  const outcome = await runner.run('订一张明晚《长夜列车》的票，最近的影院', function* () {
    yield call('load_skill', { name: 'cinema' });
    yield runner.go('/cinemas?movieId=77');
    const [nearest] = (yield* fields('maoyan_get_cinemas')).cinemas.sort((a, b) => a.distKm - b.distKm);
    yield press(nearest.index);
    const { shows } = yield* fields('maoyan_get_shows', { date: 'tomorrow' });
    const { time } = shows.find((show) => show.timeMin >= 18 * 60);
    assert.equal((yield* fields('maoyan_click_show', { time, date: 'tomorrow' })).ok, true);
    yield call('maoyan_dismiss_modal');
    const { price, orderBtn } = yield* fields('maoyan_select_seat', { rowHint: 'middle', colHint: 'center' });
    assert.match(yield press(orderBtn.index), /approval is needed to press "确认选座"/);
    yield finish(`${nearest.name} ${time} ${price}`, 'needs_person');
  });
  assert.match(outcome.answer, /^星河影城\(海淀店\) 19:30 .*¥39$/);
  await runner.replicas.expect('seat 3-5');
});

test('a video is found through the site registry, and plays', async () => {
  const { site } = runner;
  addClip(site);
  const titles = ['Knots for beginners', 'Baking rye bread at home', 'A night train through the Alps'];
  const watch = (title) =>
    site.add(`<h1>${title}</h1><video src=/clip.wav controls onplaying="report('${title}')"></video>`);
  site.add(titles.map((title) => `<h3><a href="${watch(title)}">${title}</a></h3>`).join(''), { path: '/find' });
  const entry = `key = "clips"\ncapabilities = ["video"]\nurls.search = "${site.origin}/find?q={query}"`;
  runner.put('sites.toml', `version = 1\n[[site]]\n${entry}`);
  const outcome = await runner.run('Play a video on baking bread', function* () {
    yield call('load_skill', { name: 'media' });
    const [, url] = (yield call('find_site', { capability: 'video', query: 'bread' })).match(/search (\S+)/);
    yield call('chrome_navigate', { url });
    yield click(yield call('chrome_result_links'), 'bread');
    yield finish((yield call('chrome_media', { action: 'play' })).split('\n')[0]);
  });
  assert.equal(outcome.status, 'done');
  assert.match(outcome.answer, /^the video is playing/);
  await site.expect(titles[1]);
});
