// The person at their desktop, played by xdotool: the question window, the handoff, the popup and the agent's cursor.
import assert from 'node:assert/strict';
import test, { after } from 'node:test';
import { Desktop } from './support/desktop.mjs';
import { tabIn, textOf, until } from './support/harness.mjs';
import { startAdb, startPhone } from './support/phone.mjs';
import { at, MAP_TEST_NAMES } from './support/public.mjs';
import { RING, useRig } from './support/rig.mjs';

let desktop;
const { rig, agent } = useRig(async () => ({ display: (desktop = await Desktop.start()).display, flags: [MAP_TEST_NAMES] }));
after(() => desktop?.stop());

const MARKUP = '<img src=x onerror=alert(1)>';
const LOOK = `<style>body { font: 16px system-ui; background: #f3f4f6 } form { width: 340px; margin: 150px auto; padding: 24px; background: #fff;
  border-radius: 8px } input, button { display: block; box-sizing: border-box; width: 100%; margin: 8px 0 16px; padding: 9px; font: inherit }</style>`;
const title = (part) => until(() => `a window with "${part}", not "${desktop.activeTitle()}"`, () => desktop.activeTitle().includes(part));
const ownPage = (name) => until(name, async () => (await rig.targets()).find(({ url }) => url.endsWith(`/ui/${name}.html`)));
const textIn = (target) => rig.evaluate(target, 'document.body?.innerText ?? ""');

/** Waits for the question, and answers with the keyboard: the buttons are Deny, then those that allow. */
async function answer(question, tabs, picture) {
  await title(`Tabclaw: ${question}`);
  const shown = await textIn(await ownPage('ask'));
  desktop.picture(picture, 'window');
  desktop.xdotool('key', ...Array(tabs).fill('Tab'), 'space');
  return shown;
}

test('a new site is put to the person, who allows it once, always, or not at all', async () => {
  const [brief, kept, denied, closed] = ['brief', 'kept', 'denied', 'closed'].map((name) => `${at(`${name}.test`, rig.site.add('Hi'))}?a=${name}`);
  const going = (url) => agent.result('chrome_navigate', { url }).then(textOf);
  for (const [url, tabs, expected] of [[brief, 3, /^tab /], [kept, 2, /^tab /], [denied, 1, /has denied/]]) {
    const [said, shown] = await Promise.all([going(url), answer(`Let it use ${new URL(url).hostname}`, tabs)]);
    assert.match(said, expected);
    assert.ok(shown.includes(url), shown);
  }
  for (const url of [brief, kept]) assert.match(await going(url), /^tab /);
  assert.deepEqual(JSON.parse(await rig.home.must('sites', '--json')).sites.map(({ site }) => site), ['kept.test']);

  const unanswered = going(closed);
  await title('Tabclaw: Let it use closed.test');
  const other = await rig.agent();
  const asking = await rig.inWorker('chrome.tabs.query({ windowType: "popup" }).then(([tab]) => tab.id)');
  assert.doesNotMatch(await other.call('get_windows_and_tabs'), new RegExp(`${asking}|Tabclaw`));
  for (const tool of ['chrome_read_dom', 'chrome_switch_tab', 'chrome_close_tabs', 'chrome_screenshot']) {
    assert.match(await other.refusal(tool, { tabId: asking }), /closed or never existed/);
  }
  assert.match(await other.refusal('chrome_navigate', { url: (await ownPage('ask')).url }), /closed to agents/);
  desktop.xdotool('key', 'ctrl+w');
  assert.match(await unanswered, /gave no answer/);
});

test('the command line settles a question that is open', async () => {
  for (const [command, expected] of [['deny', /has denied/], ['allow', /^tab /]]) {
    const going = agent.result('chrome_navigate', { url: at(`${command}.test`, rig.site.add('Hi')) }).then(textOf);
    await title(`Let it use ${command}.test`);
    await rig.home.must(command, `${command}.test`);
    assert.match(await going, expected);
    await until('the question to close', () => !desktop.activeTitle().includes('Let it use'));
    await rig.home.must('revoke', `${command}.test`);
  }
});

test('script and history are put to the person too', async () => {
  await agent.call('chrome_navigate', { url: at('kept.test', rig.site.add('Hi')) });
  const script = () => agent.result('chrome_javascript', { code: '6 * 7' }).then(textOf);
  assert.equal((await Promise.all([script(), answer('Let it run script on kept.test', 2)]))[0], '42');
  const [history] = await Promise.all([agent.refusal('chrome_history'), answer('Let it read your browsing history', 1)]);
  assert.match(history, /has denied/);
});

test('a payment is denied, then approved, and the words of the page stay text', async () => {
  await agent.call('chrome_navigate', { url: at('kept.test', rig.site.add(`<title>Checkout</title><button onclick="report('paid')">Pay $499 now</button>
    <button>Pay ${MARKUP.replaceAll('<', '&lt;')}</button>`, { path: '/checkout' })) });
  const press = async (name) => textOf(await agent.result('chrome_interact_index', { index: await agent.index(name) }));
  const [refused, shown] = await Promise.all([press(`Pay ${MARKUP}`), answer('Approve a payment', 1)]);
  assert.match(refused, /has denied/);
  assert.ok(shown.includes(MARKUP), shown);
  const [done, facts] = await Promise.all([press('Pay $499 now'), answer('Approve a payment on kept.test', 2, 'approval')]);
  assert.match(done, /^clicked/);
  assert.match(facts, /Pay \$499 now\s+Amount\s+\$499/);
  await rig.site.expect('paid');
});

/** Clicks a button of the overlay, which only the debugger can find in its closed shadow root. */
async function pressInOverlay(tab, name) {
  const find = `(() => {
    const roots = [...document.documentElement.children].map((it) => chrome.dom.openOrClosedShadowRoot(it));
    const box = roots.map((root) => root?.querySelector('button.${name}')).find(Boolean)?.getBoundingClientRect();
    return box && [screenX + (outerWidth - innerWidth) / 2 + box.x + box.width / 2, screenY + outerHeight - innerHeight + box.y + box.height / 2].map(Math.round);
  })`;
  const place = () => rig.inWorker(`chrome.scripting.executeScript({ target: { tabId: ${tab} }, func: ${find} }).then(([it]) => it.result)`);
  desktop.xdotool('mousemove', ...(await until('the overlay', place)).map(String), 'click', '1');
}

const overlayText = (tab) =>
  rig.inWorker(`chrome.scripting.executeScript({ target: { tabId: ${tab} }, func: () =>
    [...document.documentElement.children].map((it) => chrome.dom.openOrClosedShadowRoot(it)?.querySelector('.panel')?.innerText).join('')
  }).then(([it]) => it.result, () => '')`);

test('a two-factor login is handed off, outlasts a navigation, a worker and a time-out, and is resumed', async () => {
  await rig.open(rig.site.add('<title>My letter</title>'));
  await title('My letter');
  const code = rig.site.add(`<title>Second step</title>${LOOK}<form onsubmit="report([word.value]); hello.hidden = false; return false">
    <h2>Check your phone</h2><label>The word that we sent <input name=word autofocus></label><button>Verify</button></form>
    <p id=hello hidden>Welcome back</p>`, { headers: { 'content-security-policy': "default-src 'self' 'unsafe-inline'" } });
  const tab = tabIn(await agent.open(`<title>Sign in</title>${LOOK}<form onsubmit="report(pass.value); location = '${code}'; return false">
    <h2>Sign in to Harbour Bank</h2><label>Password <input name=pass type=password autofocus></label><button>Sign in</button></form>`));
  const args = { reason: 'Please sign in, and enter the code from your phone.' };
  const [gaveUp, progress] = [new AbortController(), []];
  const first = agent.result('chrome_request_human_intervention', args, { signal: gaveUp.signal, onprogress: (news) => progress.push(news.message) });
  await title('Sign in');
  await until('the overlay', async () => (await overlayText(tab)).includes(args.reason));
  await until('the notification', () => rig.inWorker(`chrome.notifications.getAll().then((all) => ${tab} in all)`));
  assert.ok(!(await rig.holds(tab)));
  desktop.picture('handoff');
  for (const tool of ['chrome_read_dom', 'chrome_screenshot', 'chrome_close_tabs', 'chrome_console']) {
    assert.match(await agent.refusal(tool), /person is working in tab/);
  }
  assert.match(progress.join(), /Waiting for the person/);
  gaveUp.abort();
  await assert.rejects(first);

  desktop.xdotool('type', 'hunter-two\n');
  await rig.site.expect('hunter-two');
  await until('the overlay in the next page', async () => desktop.activeTitle().includes('Second step') && overlayText(tab));
  await rig.stopWorker();
  await until('the worker', async () => /person is working/.test(textOf(await agent.result('chrome_read_dom'))));
  const resumed = agent.call('chrome_request_human_intervention', args);
  desktop.xdotool('type', 'marmalade\n');
  await rig.site.expect('marmalade');
  await pressInOverlay(tab, 'done');
  const reply = await resumed;
  assert.match(reply, /^the person is done\nnavigated: .*Second step[^]*Welcome back/);
  assert.doesNotMatch(reply + (await agent.read()) + (await agent.call('chrome_get_markdown')), /marmalade|hunter/);
  await title('My letter');
  assert.equal(await overlayText(tab), '');
});

test('a handoff can be cancelled, or run out, and its reason stays text', async () => {
  const tab = tabIn(await agent.open(`<title>Gate</title><p>Waiting</p><dialog id=box>${RING}</dialog>`));
  const cancelled = agent.refusal('chrome_request_human_intervention', { reason: MARKUP, index: await agent.index('Waiting') });
  await until('the overlay', async () => (await overlayText(tab)).includes(MARKUP));
  await title('Gate');
  await pressInOverlay(tab, 'cancel');
  assert.match(await cancelled, /person cancelled the handoff[^]*no change/);
  assert.match(await agent.refusal('chrome_request_human_intervention', { reason: 'Hello', timeoutMs: 1000 }), /did not finish in time/);
  assert.match(await agent.refusal('chrome_request_human_intervention', { reason: ' ' }), /1 to 500 characters/);
  assert.match(await agent.read(), /Waiting/);
});

test('a flow waits at its handoff, and goes on when the person is done', async () => {
  const tab = tabIn(await agent.open(`<title>Turnstile</title>${RING}`));
  const ran = agent.call('chrome_run_flow', { flow: '- handoff: Show your pass\n- tap: Ring' });
  await until('the overlay', async () => (await overlayText(tab)).includes('Show your pass'));
  await title('Turnstile');
  assert.deepEqual(rig.site.reports, []);
  await pressInOverlay(tab, 'done');
  assert.match(await ran, /passed: 2 of 2/);
  await rig.site.expect('rang');
});

test('the cursor shows only in a tab that the person is watching, and is never read', async () => {
  const tabId = tabIn(await agent.open(`<title>Watched</title>${LOOK}<form onsubmit="return false">${RING}</form>`));
  const strangers = () => agent.call('chrome_javascript', { code: 'document.querySelectorAll("html > div").length' });
  await title('My letter');
  await agent.click('Ring');
  assert.equal(await strangers(), '0');
  await agent.call('chrome_switch_tab', { tabId, background: false });
  await title('Watched');
  assert.doesNotMatch((await agent.click('Ring')) + (await agent.read()), /Tabclaw|markup/);
  desktop.picture('cursor');
  assert.equal(await strangers(), '1');
  await rig.site.expect('rang', 'rang');
});

test('the popup shows who is at work, and its switch and buttons work by keyboard', async () => {
  await agent.open(`<title>${MARKUP}</title>${RING}`);
  const popup = await rig.openPopup();
  const shown = (pattern) => until(`${pattern} in the popup`, async () => pattern.test(await textIn(popup)));
  await shown(/Connected[^]*e2e\s+<img src=x[^]*Clicked button "Ring"[^]*brief.test\s+this session[^]*kept.test\s+script/);
  const focus = async (selector) => {
    const focused = () => rig.evaluate(popup, '[...document.all].indexOf(document.activeElement)');
    while (!(await rig.evaluate(popup, `document.activeElement.matches(${JSON.stringify(selector)})`))) {
      const before = await focused();
      desktop.xdotool('key', 'Tab');
      await until('the focus to move', async () => (await focused()) !== before);
    }
  };
  await focus('#pause');
  // The agent's tab is in front, so its click waits, and does not close the popup.
  const progress = [];
  const click = agent.refusal('chrome_interact_index', { index: await agent.index('Ring') }, { onprogress: (news) => progress.push(news) });
  await until('the click to wait', () => progress.length);
  desktop.xdotool('key', 'space');
  assert.match(await click, /has paused Tabclaw/);
  assert.deepEqual(rig.site.reports, []);
  await shown(/Paused/);
  desktop.xdotool('key', 'space');
  await shown(/Connected/);
  await agent.open(`<title>Flights to Lisbon</title>${RING}`);
  await focus('#profile');
  desktop.xdotool('type', 'work\n');
  await until('the name', async () => /^work /m.test(await rig.home.must('profiles')));
  await shown(/Flights to Lisbon/);
  desktop.picture('popup');
  await focus('[aria-label="Remove kept.test"]');
  desktop.xdotool('key', 'space');
  await until('the removal', async () => !(await rig.home.must('sites')).includes('kept.test'));

  const tab = tabIn(await agent.read());
  await focus('#disable');
  desktop.xdotool('key', 'space');
  await until('the debugger to let go', async () => !(await rig.holds(tab)));
  assert.match(await agent.refusal('chrome_read_dom'), /has disabled/);
  await rig.home.must('stop');
  await shown(/Disabled/);
  await until('the hub that the popup starts', () => rig.hub());
  await rig.home.must('resume');
  await shown(/Connected/);
});

test("a device's app and shell are put to the person in the same window", async (t) => {
  const adb = await startAdb();
  const phone = await startPhone(adb);
  t.after(() => phone.stop().then(adb.stop));
  Object.assign(rig.home.env, adb.env);
  const other = await rig.agent();
  const opening = other.call('android_open', { app: 'notes' });
  await answer('Let it use the Android app com.example.notes?', 3, 'ask-app');
  assert.match(await opening, /Groceries/);
  const running = other.call('android_shell', { command: 'echo hi' });
  await answer('Let it run any command on your Android device?', 2, 'ask-shell');
  assert.match(await running, /"hi"/);
  const popup = await rig.openPopup();
  await until('the grants', async () => /Opened com.example.notes[^]*app:com.example.notes[^]*Android shell/.test(await textIn(popup)));
  desktop.picture('popup-android');
});
