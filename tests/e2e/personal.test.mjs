// The person's own browser, on a desktop: no debugging flags, the host registered by `tabclaw install`.
import assert from 'node:assert/strict';
import test, { after, before } from 'node:test';
import { CHROME, CHROME_ARGS } from '../yardstick/products.mjs';
import { Desktop } from './support/desktop.mjs';
import { Agent, ALLOW_FIXTURES, Home, homeFor, startSite, tabIn, until } from './support/harness.mjs';

const PERSONS_PAGE = `<title>My letter</title><textarea autofocus></textarea><script>
  document.cookie = 'account=signed-in';
  const tell = (what) => fetch('/person', { method: 'POST', body: what });
  document.onvisibilitychange = () => tell(document.visibilityState);
  onblur = () => tell('blur');
  oninput = (event) => event.target.value.endsWith('.') && tell(event.target.value);
  onload = () => tell('ready');
</script>`;

const FORM = `<title>Errand</title><label>Word <input></label>
  <button onclick="report([event.isTrusted, document.querySelector('input').value, document.cookie])">Send</button>`;

let desktop, home, site, agent;
const personSaw = [];

before(async () => {
  desktop = await Desktop.start();
  home = new Home();
  site = await startSite(home.scratch);
  site.routes.set('/person', async (request, response) => {
    personSaw.push((await request.toArray()).join(''));
    response.end();
  });

  const installed = await home.run('install');
  assert.equal(installed.code, 0, installed.output);
  assert.match(installed.stdout, /Developer mode[^]*Load unpacked/);
  // The flag stands in for the three clicks. The browser has the default profile, and no TABCLAW_HOME.
  const flags = [`--load-extension=${installed.stdout.match(/Choose (.+)/)[1]}`, '--no-first-run', '--no-default-browser-check'];
  desktop.spawn(CHROME, [...CHROME_ARGS, ...flags, site.add(PERSONS_PAGE)], { HOME: home.scratch, TABCLAW_PORT: '0' });
  await until("the person's page", () => personSaw.includes('ready'), 60_000);
  await until("the person's window", () => desktop.activeTitle().includes('My letter'));
  agent = new Agent(await home.connect(ALLOW_FIXTURES), site);
  await until('the extension', async () => !(await agent.result('get_windows_and_tabs')).isError);
  personSaw.length = 0;
});

after(async () => {
  await desktop?.stop();
  site?.close();
  await home?.remove();
});

function assertUndisturbed() {
  assert.deepEqual(personSaw.splice(0), []);
  assert.match(desktop.activeTitle(), /My letter/);
}

test("a new session is not given the person's tab", async () => {
  assert.match(await agent.refusal('chrome_read_dom'), /no tab/i);
  assert.match(await agent.call('get_windows_and_tabs'), /My letter/);
  assert.deepEqual((await home.status()).browsers.map(({ kind }) => kind), ['personal']);
});

test("clicks and types in background tabs 20 times of 20, with the person's cookie, while the person types", async () => {
  const url = site.add(FORM);
  for (let round = 0; round < 20; round++) {
    // A tab that has never been drawn is the one that drops input, so every round takes a new one.
    await agent.call('chrome_navigate', { url, newTab: true, groupTitle: 'Errands' });
    await agent.fill('Word', `round ${round}`);
    desktop.xdotool('type', String(round % 10));
    await agent.click('Send');
    await site.expect(`true,round ${round},account=signed-in`);
    assertUndisturbed();
    if (round % 5) await agent.call('chrome_close_tabs');
  }
  desktop.xdotool('type', '.');
  await until("the person's letter", () => personSaw.length);
  assert.deepEqual(personSaw.splice(0), ['01234567890123456789.']);
  assert.match(await agent.call('get_windows_and_tabs'), /Errands/);
});

test('a tab or dialog that the page opens takes no focus', async () => {
  const next = site.add('<script>report("opened")</script>');
  await agent.open(`<a href="${next}" target=_blank>Link</a><button onclick="window.open('${next}')">Script</button>
    <button onclick="report(confirm('Sure?'))">Ask</button>`);
  for (const name of ['Link', 'Script']) assert.match(await agent.click(name), /new tab \d+/);
  await agent.click('Ask');
  await agent.call('chrome_handle_dialog', { action: 'accept' });
  await site.expect('opened', 'opened', 'true');
  assertUndisturbed();
});

test('a screenshot of a background tab leaves it in the background', async () => {
  await agent.open(FORM);
  assert.ok((await agent.result('chrome_screenshot')).content.some((part) => part.type === 'image'));
  assertUndisturbed();
});

for (const [how, control] of [
  ['a link', '<a href=/terms target=_blank>Terms</a>'],
  ['window.open', `<button onclick="window.open('/terms')">Terms</button>`],
]) {
  test(`a tab opened by ${how} is named in the reply and takes no focus`, async () => {
    site.add('<title>Terms</title><script>report("opened")</script>', { path: '/terms' });
    const own = tabIn(await agent.open(control));
    const reply = await agent.click('Terms');
    await site.expect('opened');
    assert.ok([...reply.matchAll(/\btab (\d+)/gi)].some(([, id]) => Number(id) !== own), reply);
    assertUndisturbed();
  });
}

test("closing by address spares the person's tab", async () => {
  await agent.open(FORM);
  await agent.result('chrome_close_tabs', { url: `${site.origin}/*` });
  const tabs = await agent.call('get_windows_and_tabs');
  assert.match(tabs, /My letter/);
  assert.doesNotMatch(tabs, /"Errand"/);
  assertUndisturbed();
});

test('the extension finds a new hub by itself', async () => {
  await home.run('stop');
  await agent.open(FORM);
  await agent.click('Send');
  await site.expect('true,,account=signed-in');
  assertUndisturbed();
});

test('a managed browser can be headed', async (t) => {
  const other = homeFor(t, { DISPLAY: desktop.display });
  const headed = new Agent(await other.connect(['--browser', 'headed', ...ALLOW_FIXTURES]), site);
  await headed.open(FORM);
  await headed.click('Send');
  await site.expect('true,,');
  assert.deepEqual((await other.status()).browsers.map(({ kind }) => kind), ['headed']);
});
