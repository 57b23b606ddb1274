// Presses that wait for the person, secrets, and walls that only the person can pass.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { BIN, HEADLESS, useAgent } from './support/harness.mjs';
import { askedAgent, chose, writeHomeFile } from './support/public.mjs';

const FLAGS = [...HEADLESS, '--profile', 'shared'];
const agent = useAgent(FLAGS);
const NEEDED = /approval is needed to press/;
const button = (words) => `<button onclick="report(textContent)">${words}</button>`;
const refusedClick = async (who, name, more) => who.refusal('chrome_interact_index', { index: await who.index(name), ...more });

test('the person sees the site, the control and the amount, and approves one press at a time', async () => {
  const asked = await askedAgent(agent.home, agent.site, FLAGS);
  await asked.open(`<p>Kettle $40 <p>Total $44.90</p>${button('Place order')}`);
  asked.answers.push(chose('deny'), chose('always'), chose('once'));
  assert.match(await refusedClick(asked, 'Place order'), /has denied/);
  assert.match(await refusedClick(asked, 'Place order'), /gave no answer/);
  assert.match(await asked.click('Place order'), /^clicked/);
  assert.match(await refusedClick(asked, 'Place order'), /gave no answer/);
  await agent.site.expect('Place order');
  assert.match(asked.asked[0], /press "Place order" on 127.0.0.1, which looks set to place an order of "\$44.90"/);
});

test('an amount that changes while the person decides is put to them again', async () => {
  const asked = await askedAgent(agent.home, agent.site, FLAGS);
  const raise = Promise.withResolvers();
  agent.site.routes.set('/raise', (_, response) => raise.promise.then(() => response.end()));
  await asked.open(`<p id=total>Total $5</p>${button('Buy now')}
    <script>onload = () => setTimeout(() => fetch('/raise').then(() => report(total.textContent = 'Total $500')), 50)</script>`);
  const approveLate = async () => {
    raise.resolve();
    await agent.site.expect('Total $500');
    return chose('once');
  };
  asked.answers.push(approveLate, chose('deny'));
  assert.match(await refusedClick(asked, 'Buy now'), /has denied.*\$500/);
  assert.deepEqual(agent.site.reports, []);
});

test('a Pay is found in a frame, in a shadow root, and under the second click of two', async () => {
  const inner = agent.site.add(button('Pay $9')).replace(agent.site.origin, '{{OTHER}}');
  await agent.open(`<iframe style="position:fixed;left:0;top:300px;border:0" src="${inner}"></iframe><x-a></x-a>
    <button onclick="outerHTML = '<button onclick=report(1)>Pay $7</button>'">Next</button><script>
    document.querySelector('x-a').attachShadow({ mode: 'closed' }).innerHTML = '<span style="cursor:pointer" onclick="report(2)">Pay $8</span>'</script>`);
  for (const name of ['Pay $9', 'Pay $8']) assert.match(await refusedClick(agent, name), NEEDED);
  assert.match(await agent.refusal('chrome_interact_index', { coordinate: { x: 30, y: 318 }, autoSnap: false }), NEEDED);
  assert.match(await refusedClick(agent, 'Next', { action: 'double_click' }), /first click was made.*Pay \$7/);
  assert.deepEqual(agent.site.reports, []);
});

test("the browser's own confirmation of a deletion waits too", async () => {
  await agent.open(`<button onclick="report(confirm('Delete this album? This cannot be undone.'))">Delete</button>`);
  await agent.click('Delete');
  assert.match(await agent.refusal('chrome_handle_dialog', { action: 'accept' }), /delete something for good/);
  await agent.call('chrome_handle_dialog', { action: 'dismiss' });
  await agent.site.expect('false');
});

test('everyday buttons do not ask, and the person can widen or lift the setting for a site', async (t) => {
  t.after(() => writeHomeFile(agent.home, 'policy.toml', ''));
  const everyday = ['Add to cart', 'Proceed to checkout', 'Remove', 'Order history', 'Send'];
  await agent.open([...everyday, 'Pay now'].map(button).join(''));
  for (const name of everyday) await agent.click(name);
  await agent.site.expect(...everyday);
  await agent.home.must('approvals', 'wide');
  assert.match(await refusedClick(agent, 'Send'), /send a message/);
  await agent.home.must('approvals', 'off', 'localhost');
  assert.match(await refusedClick(agent, 'Pay now'), NEEDED);
  assert.equal((await agent.home.run('approvals', 'off')).code, 2);
  await agent.home.must('approvals', 'off', '127.0.0.1');
  await agent.click('Pay now');
  await agent.site.expect('Pay now');
});

test('a secret is typed only into its own site, and shows nowhere', async () => {
  const value = 'plum Otter&42';
  const { home, site } = agent;
  execFileSync(BIN, ['secret', 'set', 'pin', '--site', 'localhost'], { env: home.env, input: `${value}\n` });
  assert.match(await home.must('secret', 'list'), /^pin +localhost\n$/);
  const form = site.add(`<form action=/delay><input aria-label=Inner name=word oninput="echo.textContent = 'Got ' + value; console.log(value); report(value)">
    </form><p id=echo>`);
  await agent.open(`<input aria-label=Outer oninput="report(value)"><iframe src="${form.replace(site.origin, site.other)}"></iframe>`);
  const text = '{{secret:pin}}';
  assert.match(await agent.refusal('chrome_fill_index', { index: await agent.index('Outer'), text }), /is for localhost/);
  assert.match(await agent.refusal('chrome_fill_index', { index: await agent.index('Inner'), text: '{{secret:no}}' }), /no secret "no"/);
  assert.match(await agent.refusal('chrome_keyboard', { keys: text }), /only into a text field/);
  const replies = [await agent.fill('Inner', text)];
  await site.expect(value);
  assert.doesNotMatch(await agent.call('chrome_grep', { query: 'plum' }), /\[\d+\]/);
  replies.push(await agent.read(), await agent.call('chrome_get_markdown'), await agent.call('chrome_console'));

  await agent.call('chrome_navigate', { url: form.replace(site.origin, site.other) });
  await agent.call('chrome_network_capture', { action: 'start' });
  replies.push(await agent.call('chrome_batch_actions', { actions: [{ type: 'fill', selector: 'input', text }] }));
  const picture = async () => (await agent.result('chrome_screenshot', { format: 'png' })).content.at(-1).data;
  const retype = (word) => agent.call('chrome_javascript', { code: `echo.hidden = true; document.activeElement.blur(); document.forms[0].word.value = ${word}; 0` });
  await retype('document.forms[0].word.value');
  const masked = await picture();
  await retype('[...document.forms[0].word.value].reverse().join("")');
  assert.ok(masked === (await picture()), 'a picture shows the letters');
  await retype('[...document.forms[0].word.value].reverse().join("")');
  await agent.call('chrome_javascript', { code: 'document.forms[0].word.focus()' });
  replies.push(await agent.call('chrome_javascript', { code: 'document.forms[0].word.value' }));
  replies.push(await agent.call('chrome_keyboard', { keys: 'Enter' }), await agent.call('chrome_network_capture', { action: 'stop' }));
  assert.match(replies.at(-1), /word={{secret:pin}}/);
  const folder = home.env.TABCLAW_HOME;
  const files = ['hub.log', 'audit.jsonl', ...readdirSync(join(folder, 'files')).map((name) => `files/${name}`)];
  assert.doesNotMatch([...replies, ...files.map((name) => readFileSync(join(folder, name), 'utf8'))].join('\n'), /Otter/);
  assert.equal(statSync(join(folder, 'secrets.json')).mode & 0o077, 0);
});

test('a secret stays out of pictures when the page moves it to a new field', async () => {
  const shown = (style) => `<form><input aria-label=Word></form><button onmousedown="return false" onclick="const copy = document.createElement('input');
    copy.value = document.forms[0][0].value; copy.style = '${style}'; document.forms[0][0].replaceWith(copy); this.hidden = true">Show</button>`;
  const pictures = [];
  for (const style of ['', '-webkit-text-security: disc']) {
    await agent.call('chrome_navigate', { url: agent.site.add(shown(style)).replace(agent.site.origin, agent.site.other) });
    await agent.fill('Word', '{{secret:pin}}');
    await agent.click('Show');
    pictures.push((await agent.result('chrome_screenshot', { format: 'png' })).content.at(-1).data);
  }
  assert.ok(pictures[0] === pictures[1], 'a picture shows the letters');
});

test('raised cents count in the amount that is shown', async () => {
  await agent.open('<form>Total <span>$</span><span>49</span><sup>99</sup> <button>Pay now</button></form>');
  assert.match(await agent.refusal('chrome_interact_index', { index: await agent.index('Pay now') }), /\$ ?49\.99/);
});

test('captchas, sign-in forms and code prompts are named, and a captcha is never touched', async () => {
  assert.match(await agent.open('<form><input aria-label=Email><input type=password aria-label=Password></form>'), /asks to sign in/);
  await agent.open(`<button onclick="outerHTML = '<input aria-label=Code autocomplete=one-time-code>'">Continue</button>`);
  assert.match(await agent.click('Continue'), /asks for a one-time code; chrome_request_human_intervention/);
  await agent.open(`<label><input type=checkbox onclick="report(1)"> I'm not a robot</label><input aria-label="Type the captcha">`);
  assert.match(await agent.read(), /a captcha stands here/);
  const box = await agent.index("I'm not a robot");
  for (const [tool, args] of [
    ['chrome_interact_index', { index: box }],
    ['chrome_interact_index', { coordinate: { x: 70, y: 18 }, autoSnap: false }],
    ['chrome_fill_index', { index: box, text: 'true' }],
    ['chrome_keyboard', { index: box, keys: 'Space' }],
    ['chrome_fill_index', { index: await agent.index('Type the captcha'), text: 'x7k' }],
  ]) {
    assert.match(await agent.refusal(tool, args), /CAPTCHA_BLOCKED/);
  }
  assert.doesNotMatch(await agent.open('<h1>How a captcha works</h1><a href=/more>About reCAPTCHA</a>'), /~/);
  assert.match(await agent.refusal('chrome_request_human_intervention', { reason: 'Sign in' }), /no window/);
  assert.deepEqual(agent.site.reports, []);
});
