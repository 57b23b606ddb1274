// Skills and the site registry: in a run, over MCP, and in the shell.
import assert from 'node:assert/strict';
import test from 'node:test';
import { put, useErrands } from './support/errand.mjs';
import { Agent, HEADLESS, homeFor } from './support/harness.mjs';
import { call, lastOf, toolsOf, turn } from './support/model.mjs';

const runner = useErrands();
const skill = (name, body, more = '') => `---\nname: ${name}\ndescription: All about ${name}.\n${more}---\n${body}\n`;

function homeWith(t, files) {
  const home = homeFor(t);
  for (const [path, text] of Object.entries(files)) put(home.env.TABCLAW_HOME, path, text);
  return home;
}

test('a skill is read on demand, with its tools; the nearest one wins, and a broken one is named', async () => {
  runner.put('skills/shopping/SKILL.md', skill('shopping', 'Buy only at the corner shop, with `pick_variant`.'));
  runner.put('skills/shopping/notes/hours.md', 'Open from nine.');
  runner.put('skills/tea/SKILL.md', skill('tea', 'From the home folder.'));
  put(runner.home.scratch, 'skills/tea/SKILL.md', skill('tea', 'From the working folder.'));
  runner.put('skills/torn/SKILL.md', '---\nname: torn\n---\nNo description.');
  const { output } = await runner.steps(function* (first) {
    assert.match(first.messages[0].content, /- media: Find and play[^]*- shopping: All about shopping\.\n- tea:/);
    assert.doesNotMatch(JSON.stringify(first), /corner shop|pick_variant|torn/);
    const request = yield turn(call('load_skill', { name: 'Shopping' }));
    assert.match(lastOf(request, 'tool'), /^Buy only at the corner shop[^]*notes\/hours\.md/);
    assert.deepEqual(toolsOf(request), [...toolsOf(first), 'pick_variant']);
    assert.equal(yield call('load_skill', { name: 'shopping', file: 'notes/hours.md' }), 'Open from nine.');
    assert.match(yield call('load_skill', { name: 'shopping', file: '../tea/SKILL.md' }), /not a path inside/);
    assert.equal(yield call('load_skill', { name: 'tea' }), 'From the working folder.');
    assert.match(yield call('load_skill', { name: 'torn' }), /needs a description/);
    assert.match(yield call('load_skill', { name: 'cinena' }), /nearest is cinema/);
  });
  assert.match(output, /torn.SKILL\.md: line 1: the front matter needs a description/);
});

test('an MCP client gets skills as prompts, as resources and from a tool', async (t) => {
  const home = homeWith(t, {
    'skills/tea/SKILL.md': skill('tea', 'Steep it.'),
    'skills/tea/茶 单.md': 'Sencha',
    'skills/quiet/SKILL.md': skill('quiet', 'For models.', 'user-invocable: false\n'),
  });
  const client = await home.connect(HEADLESS);
  const names = (await client.listPrompts()).prompts.map((prompt) => prompt.name);
  assert.deepEqual(names, ['android', 'cinema', 'media', 'research', 'shopping', 'tea', 'travel', 'web']);
  const { messages } = await client.getPrompt({ name: 'tea', arguments: { task: 'one pot' } });
  assert.match(messages[0].content.text, /^Steep it\.[^]*The task: one pot$/);
  await assert.rejects(client.getPrompt({ name: 'tae' }), /nearest is tea/);
  const { uri } = (await client.listResources()).resources.find((resource) => resource.name === 'tea/茶 单.md');
  assert.equal((await client.readResource({ uri })).contents[0].text, 'Sencha');
  await assert.rejects(client.readResource({ uri: 'skill://tea/..%2Fquiet%2FSKILL.md' }), /not a path inside/);
  const agent = new Agent(client);
  assert.match(await agent.call('browser_raw', { tool: 'load_skill' }), /^quiet: All about quiet\.$/m);
  put(home.env.TABCLAW_HOME, 'skills/quiet/SKILL.md', skill('quiet', 'Edited.'));
  assert.equal(await agent.call('load_skill', { name: 'quiet' }), 'Edited.');
});

test("the registry takes a platforms.md and the user's sites file, and names their mistakes", async (t) => {
  const platforms = ['## 茶', '### teahouse — 茶馆', '**capabilities**: `tea`', '**fallback**: `kettle` → `baidu`'];
  const home = homeWith(t, {
    'skills/routes/SKILL.md': skill('routes', 'See platforms.md.'),
    'skills/routes/platforms.md': [...platforms, '**URLs**', '```', 'search: https://tea.test/?q={query}', '```'].join(
      '\r\n',
    ),
    'sites.toml': 'version = 1\n[[site]]\nkey = "kettle"\nurls.home = "https://kettle.test"\n',
  });
  const find = (args) => home.must('call', 'find_site', JSON.stringify(args));
  assert.match(
    await find({ capability: 'tea', query: '龙 &井' }),
    /^teahouse "茶馆".*\n {2}search https:\/\/tea.test\/\?q=%E9%BE%99%20%26%E4%BA%95\n[^]*kettle.test\n {2}baidu/,
  );
  assert.match(await find({ name: '微博热搜' }), /hot_search https:\/\/s.weibo.com\/top\/summary/);
  assert.match(await home.must('skills'), /^routes \(.*routes\)\n {2}All about routes\.[^]*30 sites/m);

  put(home.env.TABCLAW_HOME, 'sites.toml', 'version = 1\n[[site]]\nkey = "kettle"\nurl = "https://kettle.test"\n');
  assert.match(await find({ capability: 'tea' }), /teahouse[^]*Left out: .*sites\.toml: line 4: unknown field `url`/);
  const { code, stderr } = await home.run('skills');
  assert.deepEqual([code, /sites\.toml: line 4/.test(stderr)], [1, true]);
});
