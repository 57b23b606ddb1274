// Flows on the simulated device, and its WebView.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { ANY_APP, usePhone } from './support/android.mjs';
import { indexIn, ROOT } from './support/harness.mjs';

const agent = usePhone([...ANY_APP, '--allow', '127.0.0.1']);

async function flow(text, ...args) {
  writeFileSync(join(agent.home.scratch, 'flow.yaml'), text);
  const { code, stdout, output } = await agent.home.run('flow', 'flow.yaml', '--json', '--allow', 'app:*', ...args);
  assert.match(stdout, /^\{/, output);
  return { code, ...JSON.parse(stdout) };
}

test("the docs' flow runs up to the approval", async () => {
  const example = readFileSync(join(ROOT, 'docs/android.md'), 'utf8').match(/```yaml\n([^]*?)```/)[1];
  const result = await flow(example);
  assert.deepEqual([result.errorKind, result.stepsCompleted + 1], ['refused', result.totalSteps], result.reply);
  assert.match(result.page, /button "Pay \$18.00"/);
  assert.equal(readFileSync(result.path).readUInt16BE(), 0xffd8);
  assert.deepEqual([agent.phone.state.shop.cart, agent.phone.state.shop.payments], [['Travel mug'], []]);
});

test("every step of droidclaw's format runs", async () => {
  await agent.home.must('allow', '--device-shell');
  const steps = `appId: com.example.notes\n---\n- launchApp\n- wait: 0.01\n- tap: Title\n- type: old\n- clear\n- type: "Tea; 100%s"
- clipboard: buy oolong\n- tap: Body\n- paste\n- back\n- tap: Save\n- longpress: Ideas\n- tap: Delete\n- home\n- launch: com.android.settings
- swipe: up\n- scroll: down\n- tap: Bluetooth\n- tap: [5, 5]\n- settings: display\n- check: Dark theme\n- select: { Screen timeout: 1 minute }
- keyevent: 4\n- openUrl: shop://item/2\n- launch: com.example.chat\n- goal: type "hi" in Message\n- enter\n- shell: echo $((6 * 7))\n- done: All done`;
  const { success, reply, steps: ran } = await flow(steps);
  assert.ok(success, reply);
  const { notes, settings, chat } = agent.phone.state;
  assert.deepEqual(notes.saved.map(({ title, body }) => `${title}: ${body}`).sort(), ['Groceries: Milk, eggs', 'Tea; 100%s: buy oolong']);
  assert.deepEqual([settings.bluetooth, settings.darkTheme, settings.timeout, chat.draft], [true, true, '1 minute', 'hi\n']);
  assert.deepEqual(ran.at(-2).notes, ['"42"']);
});

test('a flow with no device step goes to the device that is named, and stops at a doubled target', async () => {
  agent.phone.open('com.example.shop');
  const steps = 'timeout: 1\n---\n- fill: { Search products: mug }\n- enter\n- extract: { name: price, label: Travel mug }\n- tap: Add';
  const result = await flow(steps, '--device', agent.phone.serial);
  assert.match(result.error, /flow.yaml:6: tap failed. 3 things fit/);
  assert.deepEqual([result.data.price, agent.phone.state.shop.cart], ['$18.00', []]);
});

test('a WebView is read and worked by the engine, under the gate', async () => {
  await agent.launch('notes');
  assert.match(await agent.refusal('android_webview'), /shows no WebView, or has not switched its debugging on/);
  await agent.phone.showWeb(
    agent.site.add(`<title>Returns</title><form onsubmit="report(reason.value); this.outerHTML = '<p>Thanks</p>'; return false">
      <label>Reason <input name=reason></label><input type=password aria-label=PIN value=2468><button>Save</button></form>
      <button onclick="report('paid')">Pay $9 now</button><a href="{{OTHER}}/">Elsewhere</a>`),
  );
  assert.match(await agent.read(), /android_webview reads the web page/);
  const page = await agent.call('android_webview');
  assert.match(page, /now work in com.example.shop[^]*"Returns"[^]*textbox "PIN" value="••••"/);
  assert.match(await agent.refusal('chrome_interact_index', { index: indexIn(page, 'Pay $9 now') }), /approval is needed/);
  assert.match(await agent.call('chrome_interact_index', { index: indexIn(page, 'Elsewhere') }), /navigation stopped/);
  assert.match(await agent.call('chrome_act_toward_goal', { goal: 'type "太小了 🌱" in Reason and save' }), /^status: done/);
  await agent.site.expect('太小了 🌱');

  await agent.phone.unplug();
  assert.match(await agent.refusal('chrome_read_dom'), /Cannot reach DevTools|has closed|Outcome unknown/);
  await agent.phone.plugIn();
  assert.match(await agent.call('android_webview'), /Thanks/);
  await agent.home.must('deny', 'app:com.example.shop');
  assert.match(await agent.refusal('chrome_read_dom'), /has denied app:com.example.shop/);
  await agent.call('android_webview', { close: true });
  assert.match(await agent.refusal('chrome_read_dom'), /No browser is connected/);
});

test("Chrome's socket is found by the package that it names, and is no other app's", async () => {
  await agent.home.must('revoke', 'app:com.example.shop');
  const url = agent.site.add('<button onclick="report(event.isTrusted)">Ring</button>');
  await agent.phone.showWeb(url);
  await agent.call('android_open', { url });
  assert.match(await agent.refusal('android_webview', { app: 'notes' }), /shows no WebView/);
  const page = await agent.call('android_webview');
  assert.match(page, /now work in com.android.chrome/);
  await agent.call('chrome_interact_index', { index: indexIn(page, 'Ring') });
  await agent.site.expect('true');
});
