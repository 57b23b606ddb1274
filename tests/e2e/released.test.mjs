// What later releases keep: the interface and the stored files of each release in tests/released.
import assert from 'node:assert/strict';
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { after, before, describe } from 'node:test';
import { breaks, interfaceOf } from '../released/interface.mjs';
import { HOST, PIN, SHOP, startShop } from '../released/shop.mjs';
import { toolsAt } from './support/evidence.mjs';
import { Home, homeFor, ROOT } from './support/harness.mjs';
import { finish, launch, startModel, turn } from './support/model.mjs';

const FOLDER = join(ROOT, 'tests/released');
const RELEASES = readdirSync(FOLDER).filter((name) => /^\d/.test(name));
const frozen = (...names) => readFileSync(join(FOLDER, ...names), 'utf8');
const linesOf = (text) => text.match(/.+/g).map((line) => JSON.parse(line));
const inside = (home, name) => join(home.env.TABCLAW_HOME, name);
const edit = (path, change) => writeFileSync(path, change(readFileSync(path, 'utf8')));

/** The copies are new files, so no trail among them has aged out. */
const restore = (home, release) => cpSync(join(FOLDER, release, 'home'), home.env.TABCLAW_HOME, { recursive: true });

test('every tool, command and route of each release is still offered', async (t) => {
  const today = await interfaceOf(homeFor(t));
  assert.ok(RELEASES.includes('0.1.0'));
  for (const release of RELEASES) assert.deepEqual(breaks(frozen(release, 'interface.txt'), today), [], release);
});

test('a loss or a new demand is a break, and an addition is none', () => {
  const old = 'tool a n:integer! way:string(up|down) note:string row:object row.x:number';
  const after = (from, to) => breaks(old, old.replace(from, to));
  assert.deepEqual(after('n:integer!', 'n:number more:object more.y:string!'), []);
  assert.deepEqual(after('(up|down)', '(up|down|left)'), []);
  assert.deepEqual(after('tool a', 'tool b'), ['tool a is gone']);
  assert.deepEqual(after(' note:string', ''), ['tool a: note is gone']);
  assert.deepEqual(after('note:string', 'note:boolean'), ['tool a: note is now of type boolean']);
  assert.deepEqual(after('note:string', 'note:string(x)'), ['tool a: note now takes only some values']);
  assert.deepEqual(after('up|', ''), ['tool a: way has lost up']);
  assert.deepEqual(after('note:string', 'note:string!'), ['tool a: note is now required']);
  assert.deepEqual(after(/$/, ' row.y:number!'), ['tool a: row.y is now required']);
});

for (const release of RELEASES) {
  describe(`the home folder of ${release}`, () => {
    let home, shop, server;
    const json = async (...args) => JSON.parse(await home.must(...args, '--json'));
    const stored = (name) => frozen(release, 'home', name);

    before(async () => {
      home = new Home();
      restore(home, release);
      shop = await startShop(home);
      edit(inside(home, 'channels.toml'), (text) => text.replace(/http:\/\/127\.0\.0\.1:\d+/, shop.origin));
      // No flags: the browser's kind comes from config.toml, and the grants from policy.toml.
      server = await home.serve([]);
    });
    after(async () => {
      shop?.close();
      await home?.remove();
    });

    test('the audit log shows every line', async () => {
      const essence = ({ time, agent, action, url, targets, outcome }) => [time, agent, action, url, targets, outcome];
      const kept = linesOf(stored('audit.jsonl')).map(essence);
      const shown = linesOf(await home.must('audit', '--json', '-n', '1000')).map(essence);
      assert.deepEqual(shown.slice(0, kept.length), kept);
    });

    test('the grants and the secret are listed', async () => {
      const sites = await home.must('sites');
      assert.match(sites, /^shop\.localhost +allowed +script$/m);
      assert.match(sites, /^app:com\.example\.notes +allowed$/m);
      assert.match(sites, /^ads\.example +denied$/m);
      assert.match(sites, /^mail\.example +approvals wide$/m);
      assert.match(sites, /may use your history/);
      assert.match(await home.must('secret', 'list'), new RegExp(`pin.* ${HOST}`));
    });

    test('the trail gives the steps that it gave then', async () => {
      const trails = readdirSync(join(FOLDER, release, 'home/trails'));
      const id = trails.find((name) => stored(`trails/${name}`).includes('Oslo')).replace('.jsonl', '');
      await home.must('record', 'again.yaml', '--session', id);
      const steps = (text) => text.slice(text.indexOf('params:'));
      assert.equal(steps(readFileSync(join(home.scratch, 'again.yaml'), 'utf8')), steps(stored('account.yaml')));
    });

    test('the flow types the secret, and the workflow fills its form', async () => {
      await home.must('flow', inside(home, 'account.yaml'));
      await shop.expect(`Oslo,${PIN}`);
      await home.must('workflow', inside(home, 'account.json'));
      await shop.expect('Bergen,');
    });

    test("the agent's session goes on, at the prices in agent.toml, and adds to the account", async (t) => {
      const total = async (key) => Object.values(await json('usage')).reduce((sum, it) => sum + it.scripted[key], 0);
      assert.deepEqual(
        [await total('requests'), await total('inputTokens'), await total('outputTokens')],
        [3, 3000, 60],
      );
      const [{ name, status, task }] = (await json('sessions')).filter((it) => it.name === 'kettle');
      assert.deepEqual([name, status, task], ['kettle', 'done', 'find the price of the kettle']);

      const model = await startModel();
      t.after(model.close);
      model.play(function* () {
        yield turn({ ...finish('The same'), usage: { prompt_tokens: 1000, completion_tokens: 20 } });
      });
      const run = launch(home, ['run', '-s', 'kettle', 'say it again'], { env: model.env });
      assert.equal(await run.ended, 0, run.output);
      const history = JSON.stringify(model.requests[0].messages);
      assert.match(history, /find the price.*chrome_navigate.*chrome_read_dom.*It costs \$24\.00.*say it again/);
      assert.doesNotMatch(run.output, /damaged/);
      assert.deepEqual([await total('requests'), (await total('usd')).toFixed(5)], [4, '0.00416']);
    });

    test('the watch and the job remember the page, and the message that waited is sent', async () => {
      shop.setPrice('$17.00');
      const { removed, added } = await json('watch', `${SHOP}/kettle`);
      assert.deepEqual([removed, added], [['$24.00'], ['$17.00']]);

      const [{ name, cron, results }] = (await json('schedule', 'list')).jobs;
      assert.deepEqual([name, cron, results.length], ['kettle', '0 8 * * *', 2]);
      assert.match(results[0].text, /- \$24\.00\n\+ \$19\.50/);
      await home.must('schedule', 'run', 'kettle');
      const told = shop.posts.map(({ authorization, result }) => `${authorization} ${result.removed} ${result.added}`);
      assert.deepEqual(told, ['Bearer none $24.00 $19.50', 'Bearer none $19.50 $17.00']);
    });

    test('the evidence has its request, body, message and actions, and the note is there', async () => {
      const tool = toolsAt(server, { profile: 'buyer' });
      const { requests } = await tool('profile_traffic_query', { capture: 'stock' });
      assert.deepEqual(
        requests.map(({ requestId, url, status }) => [requestId, url, status]),
        [['r1', `${SHOP}/stock`, 200]],
      );
      const { detail } = await tool('profile_request_detail', { requestId: 'r1' });
      assert.deepEqual([detail.bodyText, detail.requestHeaders.host], ['{"kettles":3}', HOST]);
      const { reply } = await tool('browser_evidence_timeline');
      assert.match(reply, /browser_act/);
      assert.match(reply, /kettles/);
      const notes = await fetch(`${server.origin}/feedback-data`, { headers: server.headers });
      assert.match(await notes.text(), /The price is hard to find.*It is below the fold/);
    });
  });
}

test('an audit line of a later version is named, and the other lines are shown', async (t) => {
  const home = homeFor(t);
  await home.must('deny', 'ads.example');
  appendFileSync(inside(home, 'audit.jsonl'), '{"version":99,"action":"misread"}\n{"version":99,"time":"noon"}\n');
  for (const count of ['1', '3']) {
    const { code, stdout, stderr } = await home.run('audit', '-n', count);
    assert.deepEqual([code, /Denied ads\.example/.test(stdout), /misread/.test(stdout)], [1, count === '3', false]);
    assert.match(stderr, /audit\.jsonl: it has version 99, .*Update Tabclaw/);
  }
});

test('evidence of a later version is refused, even once its profile.json is gone', async (t) => {
  const home = homeFor(t);
  restore(home, '0.1.0');
  const [record, journal] = ['profile.json', 'console/console.jsonl'].map((it) => inside(home, `evidence/buyer/${it}`));
  writeFileSync(record, '{"version":99,"captures":{}}');
  edit(journal, (text) => text.replace('"v":1', '"v":99'));
  const tool = toolsAt(await home.serve([]), { profile: 'buyer' });
  assert.match(await tool.refusal('profile_traffic_query'), /profile\.json: it has version 99, .*Update Tabclaw/);
  rmSync(record);
  assert.match(await tool.refusal('profile_traffic_query'), /console\.jsonl: it has version 99, .*Update Tabclaw/);
  assert.ok(!existsSync(record));
});
