// Recipes: those for JD and Maoyan on their replicas, the general ones on pages built otherwise, and the user's own.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { fields, useErrands } from './support/errand.mjs';
import { call } from './support/model.mjs';

const runner = useErrands();
const column = (items, name = 'text') => items.map((item) => item[name]);
const having = (items, flag) => column(items.filter((item) => item[flag]));
function* errorOf(tool, args) {
  return (yield* fields(tool, args)).error;
}

test('JD: sizes come late, 43 is not 43.5, and a size that is not taken is not said to be', async () => {
  await runner.steps(function* () {
    yield runner.go('/shop/item.html');
    const { sizes } = yield* fields('jd_get_sizes', { pageId: 1000 });
    assert.deepEqual(column(sizes), ['40', '41', '42', '42.5', '43.5', '43', '44', '45']);
    assert.deepEqual([having(sizes, 'selected'), having(sizes, 'outOfStock')], [['41'], ['40', '44']]);
    assert.equal((yield* fields('jd_select_size', { size: 43 })).selected, '43');
    assert.equal((yield* fields('jd_select_size', { size: '43码' })).selected, '43');
    assert.equal(yield* errorOf('jd_select_size', { size: '44' }), 'size_out_of_stock');
    assert.equal(yield* errorOf('jd_select_size', { size: '4' }), 'size_not_in_list');
    assert.equal(yield* errorOf('jd_select_size', { size: '45' }), 'click_no_effect');
    assert.match(yield call('jd_select_size', { sice: '43' }), /nearest is size/);
    assert.match(yield call('jd_get_sizes', { pageId: 1001 }), /There is no page 1001/);
  });
  await runner.replicas.expect('size 43 true', 'size 45 true');
});

test('JD: the button that pays or submits is found, in a late frame too, and not pressed', async () => {
  await runner.steps(function* () {
    for (const [page, form, txt] of [
      ['order.html?size=41', 'iframe', '立即支付'],
      ['cart.html', 'two_phase_submit', '去结算(2)'],
      ['pay.html', 'single_page', '立即支付'],
    ]) {
      yield runner.go(`/shop/${page}`);
      const found = yield* fields('jd_find_pay_button');
      assert.deepEqual([found.form, found.btn.txt], [form, txt]);
    }
  });
  await runner.replicas.expect('order page 41');
});

test("Maoyan: cinemas, one film's shows on a day, and a show that wants a login", async () => {
  await runner.steps(function* () {
    yield runner.go('/cinemas?movieId=77');
    const { cinemas } = yield* fields('maoyan_get_cinemas');
    assert.deepEqual(column(cinemas, 'cinemaId'), ['11', '12', '13']);
    const { name, address, price, distKm } = cinemas[0];
    assert.deepEqual([name, address, price, distKm], ['星河影城(海淀店)', '海淀区学院路8号', '¥39起', 0.8]);
    yield runner.go('/cinema/11?movieId=77');
    const { shows, targetDate, movieId } = yield* fields('maoyan_get_shows', { date: 'tomorrow' });
    assert.deepEqual(column(shows, 'time'), ['10:15', '19:30', '21:40']);
    assert.deepEqual([shows[1].showId, movieId], [`${targetDate}0771`, '77']);
    assert.equal(yield* errorOf('maoyan_get_shows', { date: '20200101' }), 'date_not_found');
    assert.equal(yield* errorOf('maoyan_click_show', { time: '11:00', date: 'tomorrow' }), 'show_not_found_in_dom');
    assert.equal(yield* errorOf('maoyan_click_show', { time: '21:40', date: 'tomorrow' }), 'redirected_to_login');
  });
});

test('Maoyan: seats are read and picked anew, notices are closed, and nothing is ordered', async () => {
  await runner.steps(function* () {
    yield runner.go('/xseats/1');
    assert.equal((yield* fields('maoyan_dismiss_modal')).modal, 'closed');
    assert.equal((yield* fields('maoyan_dismiss_modal')).modal, 'none');
    const { rows, availableCount } = yield* fields('maoyan_query_seats');
    assert.deepEqual([availableCount, rows.length, rows[2].allSeats], [35, 5, 'ooxxoooo ox']);
    yield call('chrome_interact_index', { index: rows[0].seats[1].index });
    assert.equal((yield* fields('maoyan_dismiss_modal')).modal, 'isolated_seat');
    assert.equal((yield* fields('maoyan_select_seat', { rowHint: 'back', colHint: 'left' })).chosenRowIdx, 5);
    const pair = yield* fields('maoyan_select_seat', { count: '2' });
    assert.deepEqual([pair.selectedNow.length, pair.confirmed.ok, pair.orderBtn.text], [2, false, '确认选座']);
    assert.match(pair.price, /¥78/);
    assert.equal(yield* errorOf('maoyan_select_seat', { rowHint: 4 }), 'no_room');
    assert.equal(yield* errorOf('maoyan_select_seat', { rowHint: 9 }), 'no_row_found');
  });
  await runner.replicas.expect('seat 5-3', 'released 5-3', 'seat 3-5', 'seat 3-6');
});

test('any shop: radios, a bare list and a select are variants, and the checkout is in a shadow root', async () => {
  await runner.steps(function* () {
    yield runner.go('/other/item.html');
    const { variants } = yield* fields('list_variants');
    const names = ['UK 8', 'UK 8½', 'UK 9', 'Navy blue', 'Sky blue', 'Rust', 'Short', 'Regular', 'Tall'];
    assert.deepEqual([column(variants), having(variants, 'soldOut')], [names, ['UK 9', 'Rust', 'Tall']]);
    assert.deepEqual([...new Set(column(variants, 'group'))], ['Size', 'Colour', 'Length']);
    for (const variant of ['8.5', 'uk8.5', 'sky', 'Regular'])
      assert.ok((yield* fields('pick_variant', { variant })).ok, variant);
    assert.equal(yield* errorOf('pick_variant', { variant: 'blue' }), 'ambiguous');
    assert.equal(yield* errorOf('pick_variant', { variant: 'Short', group: 'size' }), 'not_in_list');
    yield runner.go('/other/checkout.html');
    assert.equal((yield* fields('find_checkout')).control.text, 'Pay $84.00 now');
  });
  await runner.replicas.expect('UK 8½', 'Sky blue', 'Regular');
});

test('any cinema: articles, tabs with a 12-hour clock, and a drawn map whose screen is below', async () => {
  await runner.steps(function* () {
    yield runner.go('/other/venues.html');
    const { venues } = yield* fields('list_venues');
    assert.deepEqual(column(venues, 'name'), ['The Lantern', 'Quayside Screens']);
    assert.deepEqual([venues[0].address, venues[0].price, venues[0].distKm], ['12 Mill Lane', '£7.50', 0.8]);
    yield call('chrome_interact_index', { index: venues[0].index });
    const { shows } = yield* fields('list_showtimes', { date: 'tomorrow', film: 'Tides' });
    assert.deepEqual(column(shows, 'time'), ['14:15', '19:30', '21:45']);
    assert.equal(yield* errorOf('open_showtime', { time: '21:45', date: 'tomorrow' }), 'sold_out');
    assert.equal(yield* errorOf('open_showtime', { time: '19:30', date: 'tomorrow' }), 'ambiguous');
    assert.ok((yield* fields('open_showtime', { time: '7:30 pm', date: 'tomorrow', film: 'paper moons' })).ok);
    assert.match((yield* fields('close_notice')).text, /Latecomers/);
    assert.deepEqual(column((yield* fields('read_seats')).rows, 'map'), ['xxoooo', 'oooooo', 'oooooo']);
    assert.equal((yield* fields('pick_seats', { count: 2, rowHint: 'front' })).price, '£18.00');
    yield runner.go('/other/question.html');
    assert.equal(yield* errorOf('close_notice'), 'left_open');
  });
  await runner.replicas.expect('Paper Moons 7:30 PM', 'seat A3', 'seat A4');
});

test("the user's recipes add a tool and change a built-in one; a broken one is named and left out", async (t) => {
  t.after(() => rmSync(join(runner.home.env.TABCLAW_HOME, 'recipes'), { recursive: true }));
  const head = (name) => `\uFEFFversion = 1\r\nname = "${name}"\r\n`;
  const rest = 'operation = "pick_variant"\narguments.variant = "roast"\nfields.sold_out = "none_left"\n';
  runner.put('recipes/beans.toml', `${head('beans')}${rest}selectors.choice = ".r b"\nwords.sold_out = "back soon"`);
  runner.put('recipes/jd.toml', `${head('jd_get_sizes')}selectors.choice = ".r b"`);
  runner.put('recipes/typo.toml', `${head('jd_select_size')}[selectors]\nchoise = "b"`);
  runner.put('recipes/css.toml', `${head('css')}operation = "list_variants"\nselectors.choice = "[["`);
  const url = runner.site.add(`<p class=r><b>Light</b> <b>Dark</b> <b>Decaf, back soon</b></p>
    <script>onclick = ({ target }) => { report(target.textContent);
      for (const each of target.parentNode.children) each.className = each === target ? 'chosen' : '' }</script>`);
  const { output } = await runner.steps(function* () {
    yield call('chrome_navigate', { url });
    assert.equal((yield* fields('beans', { roast: 'dark' })).selected, 'Dark');
    assert.equal(yield* errorOf('beans', { roast: 'decaf' }), 'none_left');
    assert.equal((yield* fields('jd_select_size', { size: 'Light' })).selected, 'Light');
    assert.match(yield call('css'), /In the recipe css, .*not a valid selector/);
  });
  assert.match(output, /typo\.toml: line 4: pick_variant has no "choise" in \[selectors\]\. The nearest is choice/);
  await runner.site.expect('Dark', 'Light');
});
