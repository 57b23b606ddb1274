// `tabclaw record`: a session's trail becomes a flow, which is replayed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { checkOut, heard, openShop, PRODUCTS } from './support/checkout.mjs';
import { Agent, BIN, HEADLESS, homeFor, useAgent } from './support/harness.mjs';
import { writeHomeFile } from './support/public.mjs';

const shared = useAgent();
const fileText = (name) => readFileSync(join(shared.home.scratch, name), 'utf8');
const stepsOf = (name) => fileText(name).split('---\n')[1].trim().split('\n');
const replay = (name, ...more) => shared.home.run('flow', name, ...HEADLESS, ...more);

/** Does `work` in a session of its own, saves that, and gives what the command said. */
async function recorded(name, work) {
  const agent = new Agent(await shared.home.connect(), shared.site);
  await work(agent);
  await agent.client.close();
  const { code, output } = await shared.home.run('record', name);
  assert.equal(code, 0, output);
  shared.site.reports.length = 0;
  return output;
}

test('a checkout replays up to the approval, also on a changed page, and stops where its target is gone or doubled', async () => {
  const { site, home } = shared;
  const said = await recorded('order.yaml', (agent) => checkOut(agent, openShop(site)));
  assert.match(said, /Saved 11 steps to order.yaml, with the parameters full_name, email, street\n.*"Place order", waits for your approval/);
  assert.match(stepsOf('order.yaml')[1], /text: Add to cart, role: button, row: Kettle/);

  for (const [look, name] of [[0, 'Ada Lovelace'], [1, 'Grace Hopper']]) {
    openShop(site, { look });
    const { code, output } = await replay('order.yaml', ...(look ? ['--param', `full_name=${name}`] : []));
    assert.equal(code, 1, output);
    assert.match(output, /tap failed.*Place order/);
    assert.match(output, /approv/i);
    await site.expect(...heard(name));
  }

  writeFileSync(join(home.scratch, 'brief.yaml'), `timeout: 0.6\n${fileText('order.yaml')}`);
  for (const [change, why, reports] of [
    [{ products: ['Teapot'] }, /Nothing fits.*Kettle/, []],
    [{ products: [...PRODUCTS, 'Kettle'], look: 2 }, /2 things fit.*Kettle/, []],
    [{ next: '<button>Continue</button><button>Continue</button>' }, /2 things fit.*Continue/, ['added Kettle']],
  ]) {
    openShop(site, change);
    const { code, output } = await replay('brief.yaml');
    assert.equal(code, 1, output);
    assert.match(output, why);
    assert.deepEqual(site.reports.splice(0), reports);
  }
});

test('failed, undone and repeated steps are left out, and what no step can repeat is told', async () => {
  const help = shared.site.add('<h1>Help</h1>');
  const said = await recorded('clean.yaml', async (agent) => {
    await agent.open(`<a href="${help}">Help</a><label>Town <input id=town></label><label>Note <input id=note></label>
      <button disabled>Later</button><canvas style="position:fixed;left:0;top:300px" width=200 height=100></canvas>
      <button style="position:fixed;left:400px;top:300px;width:100px;height:40px" onclick="report([town.value, note.value])">Save</button>`);
    await agent.click('Help');
    await agent.call('chrome_navigate', { url: 'back' });
    await agent.fill('Town', 'Olso');
    await agent.fill('Town', 'Oslo');
    await agent.fill('Note', 'oops');
    await agent.call('chrome_undo_last_action');
    await agent.refusal('chrome_interact_index', { index: await agent.index('Later') });
    await agent.call('chrome_interact_index', { coordinate: { x: 100, y: 350 } });
    await agent.call('chrome_javascript', { code: '1' });
    await agent.call('chrome_computer', { action: 'left_click', coordinates: { x: 450, y: 320 } });
  });
  assert.deepEqual(stepsOf('clean.yaml').slice(1), [
    '- fill: { text: Town, role: textbox, value: "${town}" }',
    '- tap: { text: Save, role: button }',
  ]);
  for (const text of [said, fileText('clean.yaml')]) assert.match(text, /After step 2: .*on no control\n.*After step 2: .*a script/);
  assert.equal((await replay('clean.yaml')).code, 0);
  await shared.site.expect('Oslo,');
});

test('the goal loop, the form pipeline, rows, keys, dialogs and a new tab are recorded alike', async () => {
  const terms = shared.site.add(`<button onclick="report('agreed')">Agree</button>`);
  const row = (who) => `<tr><td>Active</td><td>${who}</td><td><button onclick="confirm('Sure?') && report('archived ${who}')">Archive</button></td></tr>`;
  const address = (kind) => `<fieldset><legend>${kind}</legend><label>Street <input name=${kind}></label></fieldset>`;
  const reports = ['archived Bo', 'agreed', 'Rome||Via Appia|tea', 'rang'];
  const said = await recorded('mixed.yaml', async (agent) => {
    await agent.open(`<table><tr><th>State</th><th>Name</th><th></th></tr>${['Al', 'Bo', 'Cy'].map(row).join('')}</table>
      <a href="${terms}" target=_blank>Terms</a><button onclick="report('rang')">Ring</button>
      <form onsubmit="report([...new FormData(this).values()].join('|')); return false"><label>City <input name=city></label>
      ${address('Billing')}${address('Delivery')}<label>Find <input name=find></label><button>Look up</button></form>`);
    await agent.call('chrome_batch_actions', { actions: [{ type: 'click', selector: 'tr:nth-child(3) button' }] });
    await agent.call('chrome_handle_dialog', { action: 'accept' });
    const home = Number((await agent.read()).match(/^tab (\d+)/)[1]);
    await agent.call('chrome_switch_tab', { tabId: Number((await agent.click('Terms')).match(/tab (\d+)/i)[1]) });
    await agent.call('chrome_wait_for', { text: 'Agree' });
    await agent.click('Agree');
    await agent.call('chrome_switch_tab', { tabId: home });
    await agent.call('chrome_form_pipeline', { fields: [{ query: 'City', value: 'Rome' }] });
    await agent.call('chrome_batch_actions', { actions: [{ type: 'fill', selector: '[name=Delivery]', text: 'Via Appia' }] });
    await agent.call('chrome_keyboard', { index: await agent.index('Find'), keys: 'tea' });
    await agent.call('chrome_keyboard', { keys: 'Enter' });
    await agent.call('chrome_act_toward_goal', { goal: 'click Ring' });
    await shared.site.expect(...reports);
  });
  assert.doesNotMatch(said, /no step can|twin/);
  const { code, output } = await replay('mixed.yaml');
  assert.equal(code, 0, output + fileText('mixed.yaml'));
  await shared.site.expect(...reports);
});

test('an upload, and scrolling that loads more, are replayed', async () => {
  writeFileSync(join(shared.home.scratch, 'scan.txt'), 'a');
  await recorded('upload.yaml', async (agent) => {
    await agent.open(`<label>Receipt <input type=file onchange="report(files[0].name)"></label><div style="height:1200px"></div><script>
      addEventListener('scroll', () => document.body.insertAdjacentHTML('beforeend', '<button onclick="report(1)">Late</button>'), { once: true })</script>`);
    await agent.call('chrome_upload_file', { index: await agent.index('Receipt'), filePath: 'scan.txt' });
    await agent.call('chrome_smart_scroll');
    await agent.call('chrome_smart_scroll', { direction: 'up' });
    await agent.click('Late');
    await shared.site.expect('scan.txt', '1');
  });
  assert.deepEqual(stepsOf('upload.yaml').map((step) => step.split(/\W/)[2]), ['openUrl', 'upload', 'scroll', 'tap']);
  const { code, output } = await replay('upload.yaml');
  assert.equal(code, 0, output);
  await shared.site.expect('scan.txt', '1');
});

test('secrets, masked fields and card numbers reach neither the trail nor the flow', async () => {
  const { home, site } = shared;
  const store = (name, input) => execFileSync(BIN, ['secret', 'set', name, '--site', '127.0.0.1'], { env: home.env, input });
  store('token', 'stored-value');
  const next = site.add('<button>Onward</button><script>report(location.search)</script>');
  const said = await recorded('login.yaml', async (agent) => {
    await agent.open(`<form action="${next}"><label>Token <input name=a></label><label>Password <input name=b type=password></label>
      <label>Security code <input name=c></label><label>Remark <input name=d></label><button>Enter</button></form>`);
    await agent.fill('Token', '{{secret:token}}');
    await agent.fill('Password', 'hunter-two');
    await agent.call('chrome_keyboard', { index: await agent.index('Security code'), keys: 'letters-unseen' });
    await agent.fill('Remark', '4242424242424242', { pressEnter: true });
    await agent.click('Onward');
  });
  const folder = join(home.env.TABCLAW_HOME, 'trails');
  const trails = readdirSync(folder).map((name) => join(folder, name));
  for (const text of [said, fileText('login.yaml'), ...trails.map((path) => readFileSync(path, 'utf8'))]) {
    assert.doesNotMatch(text, /stored-value|hunter-two|letters-unseen|42424242/);
  }
  for (const path of [folder, ...trails]) assert.equal(statSync(path).mode & 0o077, 0);
  assert.match(said, /tabclaw secret set password --site 127\.0\.0\.1/);
  for (const name of ['password', 'security_code', 'remark']) store(name, `new-${name}`);
  const { code, output } = await replay('login.yaml');
  assert.equal(code, 0, output);
  await site.expect('?a=stored-value&b=new-password&c=new-security_code&d=new-remark');
});

test('sessions are listed and chosen after the hub has gone, and trails can be switched off', async (t) => {
  const home = homeFor(t);
  const visit = (url, sessionId) => home.must('call', 'chrome_navigate', JSON.stringify({ url, sessionId }), ...HEADLESS);
  const failure = async (...args) => {
    const { code, output } = await home.run('record', ...args);
    assert.notEqual(code, 0, output);
    return output;
  };
  const [first, second] = [shared.site.add('One'), shared.site.add('Two')];
  writeHomeFile(home, 'config.toml', 'trails = false');
  await visit(first);
  assert.match(await failure('a.yaml'), /No session has left a trail/);
  assert.match(await failure('a.yaml', '--demonstrate', first, ...HEADLESS), /no window/);
  assert.ok(!existsSync(join(home.env.TABCLAW_HOME, 'trails')));

  writeHomeFile(home, 'config.toml', '');
  await visit(first);
  await visit(second, 'errand');
  await home.must('stop');
  const listed = (await home.must('record', '--list')).trim().split('\n');
  assert.deepEqual(listed.map((line) => line.match(/"(\w+)"/)[1]), ['errand', 'shell']);
  for (const [choice, url] of [[[], second], [['--session', 'shell'], first], [['--session', listed[0].split(' ')[0]], second]]) {
    await home.must('record', 'a.yaml', '--force', ...choice);
    assert.ok(readFileSync(join(home.scratch, 'a.yaml'), 'utf8').endsWith(`- openUrl: ${url}\n`));
  }
  assert.match(await failure('a.yaml'), /exists already.*--force/);
  assert.match(await failure('b.yaml', '--session', 'nobody'), /no trail of a session "nobody".*--list/);
  assert.match(await failure('nowhere/b.yaml'), /Cannot write nowhere/);
});
