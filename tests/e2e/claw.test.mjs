// Claw Agent's skill files and general tools. recipes.test.mjs tries its JD and Maoyan tools.
import assert from 'node:assert/strict';
import test from 'node:test';
import { addClip } from './support/clip.mjs';
import { fields, useErrands } from './support/errand.mjs';
import { call, toolsOf, turn } from './support/model.mjs';

const runner = useErrands();
const TOOLS = `list_pages new_page navigate_page take_snapshot take_screenshot click hover drag dom_click type fill
  scroll_down scroll_up evaluate_script evaluate_script_in_frame search_and_extract_links wait_for_element
  dismiss_overlays get_page_text detect_login_wall media_status media_play media_pause click_play_button
  jd_get_sizes jd_select_size jd_find_pay_button maoyan_get_cinemas maoyan_get_shows maoyan_click_show
  maoyan_query_seats maoyan_select_seat maoyan_dismiss_modal`.split(/\s+/);

const claw = (tool, args) => fields(`mcp_browser_${tool}`, { pageId: 1000, ...args });
const open = (html) => claw('navigate_page', { url: runner.site.add(`<meta charset=utf-8>${html}`) });
const refOf = (snapshot, name) =>
  snapshot.match(new RegExp(`"${name}".*?\\[ref=(e\\d+)\\]`))?.[1] ?? assert.fail(`no ${name} in ${snapshot}`);

test("a skill in Claw Agent's style lists all 33 tools, and its steps reach the payment and stop there", async () => {
  runner.put(
    'skills/shoe-run/SKILL.md',
    `---\nname: shoe-run\ndescription: >\n  买跑鞋时使用。\n  触发词："买鞋"\nuser-invocable: false\n---\n
1. navigate_page(pageId=1000, url="${runner.replicas.origin}/shop/search.html")
2. click(pageId=1000, target="div[data-sku]")
3. jd_select_size(pageId=1000, size="43")
4. navigate_page(pageId=1000, url="${runner.replicas.origin}/shop/order.html?size=43")
5. jd_find_pay_button(pageId=1000)

HARD STOP：等用户回答。其余工具：${TOOLS.map((tool) => `\`${tool}\``).join('、')}`,
  );
  await runner.steps(function* (first) {
    assert.match(first.messages[0].content, /- shoe-run: 买跑鞋时使用。 触发词："买鞋"/);
    assert.deepEqual(
      toolsOf(first).filter((tool) => TOOLS.includes(tool)),
      [],
    );
    const request = yield turn(call('load_skill', { name: 'shoe-run' }));
    assert.equal(toolsOf(request).filter((tool) => TOOLS.includes(tool)).length, 33);
    let last;
    for (const [, tool, written] of request.messages.at(-1).content.matchAll(/^\d\. (\w+)\((.*)\)$/gm)) {
      last = yield* fields(tool, JSON.parse(`{${written.replace(/(^|, )(\w+)=/g, '$1"$2":')}}`));
      assert.equal(last.error, undefined, last.reply);
    }
    // The button is in a frame, and below the viewport.
    const paying = yield* claw('click', { x: last.btn.x, y: last.btn.y });
    assert.deepEqual([paying.success, paying.error], [false, 'refused'], paying.reply);
    assert.match((yield* claw('dom_click', { text: '立即支付' })).reply, /approval is needed to press "立即支付"/);
  });
  await runner.replicas.expect('size 43 true', 'order page 43');
});

test('page 1000 is the page at work, and one that it opens is 1001', async () => {
  const second = runner.site.add('<title>Second</title><button onclick="report(document.title)">Ring</button>');
  const url = runner.site.add(`<title>First</title><a href="${second}" target=_blank>Onward</a>`);
  await runner.steps(function* () {
    assert.deepEqual((yield* fields('list_pages')).pages, []);
    const { pageId, title, reused } = yield* fields('new_page', { url });
    assert.deepEqual([pageId, title, reused], [1000, 'First', false]);
    assert.equal((yield* fields('new_page', { url })).reused, true);
    assert.equal((yield* claw('click', { target: 'a' })).newPageId, 1001);
    assert.equal((yield* claw('click', { pageId: '1001', target: 'button' })).success, true);
    assert.deepEqual((yield* fields('list_pages')).pages, [
      { id: 1000, url, title: 'First' },
      { id: 1001, url: second, title: 'Second' },
    ]);
    assert.match(yield call('click', { pageId: 1002, target: 'a' }), /There is no page 1002/);
    assert.equal((yield* claw('navigate_page', { url: 'about:settings' })).success, false);
  });
  await runner.site.expect('Second');
});

test('refs, selectors, words and points all give trusted input', async () => {
  await runner.steps(function* () {
    yield* open(`<h1>Ring</h1><form onsubmit="report('sent ' + q.value); return false"><input id=q aria-label=Query></form>
      <button style="width:90px;height:30px" ondblclick="report('twice')" onclick="report(event.isTrusted)">Ring</button>
      <p><b onmouseenter="report('over')">Tip</b> and <i>plain</i> <i>words</i></p>
      <div style="position:fixed;left:500px;top:300px;width:200px;height:50px;background:#ccc"
        onmousedown="report('from ' + event.x)" onmouseup="report('to ' + event.x)"></div>
      <script>onclick = ({ target }) => target.matches('i') && report(target.textContent)</script>`);
    const { reply: snapshot } = yield* claw('take_snapshot', { boxes: true });
    assert.match(snapshot, /^- H1 "Ring" \[content\] \[ref=e\d+\]/m);
    const [, ring, x, y] = snapshot.match(/- BUTTON "Ring" \[action\] \[ref=(e\d+)\] \[box=(\d+),(\d+),90,30\]/);
    const clicked = yield* claw('click', { target: ring, doubleClick: true });
    assert.ok(Math.abs(clicked.cx - x - 45) <= 1 && Math.abs(clicked.cy - y - 15) <= 1, clicked.reply);
    yield* claw('click', { x: clicked.cx, y: clicked.cy });
    assert.equal((yield* claw('dom_click', { text: 'Ring' })).clicked, true);
    assert.equal((yield* claw('dom_click', { text: 'Rin' })).clicked, false);
    yield* claw('fill', { target: refOf(snapshot, 'Query'), value: 'old' });
    yield* claw('fill', { target: '#q', value: '' });
    yield* claw('type', { target: '#q', text: 4 });
    yield* claw('type', { target: '#q', text: '3', submit: true });
    yield* claw('hover', { target: 'p b' });
    yield* claw('dom_click', { text: 'words' });
    yield* claw('click', { target: 'i' });
    yield* claw('drag', { fromX: 510, fromY: 320, toX: 690, toY: 320 });
    for (const target of [ring, 'button']) {
      assert.equal((yield* claw('take_snapshot', { target })).reply.match(/ref=/g).length, 1);
    }
    assert.match(yield call('click', { target: '.absent' }), /No visible element matches/);
    assert.match(yield call('click', { target: '[[' }), /not a valid selector/);
    assert.match(yield call('click', { x: 5 }), /Pass target, or x and y/);
    yield* open('<button>Ring</button>');
    assert.equal((yield* claw('click', { target: ring })).error, 'stale');
  });
  const presses = ['true', 'true', 'true', 'true', 'twice'];
  await runner.site.expect(...presses, 'sent 43', 'over', 'words', 'plain', 'from 510', 'to 690');
});

test('reading, scrolling, waiting and script give their fields', async () => {
  const frame = runner.site.add('<title>Inner</title>').replace(runner.site.origin, runner.site.other);
  await runner.steps(function* () {
    yield* open(`<title>Teas</title><h1>Green teas</h1><p>Picked in spring.</p><button>Order a sample</button>
      <ul>${['Sencha', 'Longjing'].map((tea) => `<li><a href="/${tea}">${tea}</a>`).join('')}</ul>
      <iframe src="${frame}"></iframe><canvas></canvas><div style="height:3000px"></div>`);
    const text = yield* claw('get_page_text');
    assert.deepEqual(
      [text.title, text.headings, text.paragraphs, text.visible_buttons, text.canvas_count],
      ['Teas', ['Green teas'], ['Picked in spring.'], ['Order a sample'], 1],
    );
    assert.match(text.main_text, /^Green teas Picked in spring\./);
    const { count, links } = yield* claw('search_and_extract_links', { selector: 'li a' });
    assert.deepEqual([count, links[1].text, links[1].href], [2, 'Longjing', `${runner.site.origin}/Longjing`]);
    assert.equal((yield* claw('detect_login_wall')).has_login_wall, false);

    const request = yield turn(call('take_screenshot', { pageId: 1000 }));
    assert.match(JSON.stringify(request.messages.at(-1)), /data:image\/png;base64/);
    assert.match(request.messages.at(-2).content, /"viewportHeight":720,"devicePixelRatio":1,"screenshotWidth":1280/);
    const down = yield* claw('scroll_down');
    assert.deepEqual(
      [down.distance, down.scroll_target, down.scrollY_before, down.scrollY_after],
      [432, 'window', 0, 432],
    );
    const up = yield* claw('scroll_up');
    assert.deepEqual([up.scrollY_before, up.scrollY_after], [432, 0]);

    const script = `(() => { setTimeout(() => document.querySelector('p').className = 'late', 1200); return { n: 1 } })();`;
    assert.deepEqual((yield* claw('evaluate_script', { script })).result, { n: 1 });
    const { found, visible, y } = yield* claw('wait_for_element', { selector: '.late' });
    assert.ok(found && visible && y > 0);
    assert.equal((yield* claw('wait_for_element', { selector: '.never', timeout: 50 })).error, 'timeout');
    assert.equal((yield* claw('evaluate_script', { script: '"茶".repeat(20000)' })).result.length, 10_001);
    const inFrame = { frameUrl: runner.site.other, script: 'document.title' };
    assert.equal((yield* claw('evaluate_script_in_frame', inFrame)).result, 'Inner');
  });
});

test('cookies are refused, a question is left open, and a video is played and paused', async () => {
  addClip(runner.site);
  const button = (words) => `<button onclick="report(textContent); parentNode.remove()">${words}</button>`;
  await runner.steps(function* () {
    yield* open(`<video src=/clip.wav controls onplaying="report('plays')"></video>
      <div style="position:fixed;bottom:0">We use cookies. ${button('Accept all')}${button('Reject all')}</div>`);
    assert.equal((yield* claw('dismiss_overlays')).dismissed, 1);
    assert.equal((yield* claw('media_play')).ok, true);
    const { type, playing, duration } = yield* claw('media_status');
    assert.deepEqual([type, playing, duration], ['video', true, 60]);
    assert.equal((yield* claw('media_pause')).paused, true);
    assert.equal((yield* claw('click_play_button')).playing, true);
    yield* open(`<div role=dialog style="position:fixed">Empty the basket? ${button('Yes')}${button('Keep it')}</div>`);
    assert.equal((yield* claw('dismiss_overlays')).dismissed, 0);
    assert.equal((yield* claw('media_play')).ok, false);
  });
  await runner.site.expect('Reject all', 'plays', 'plays');
});
