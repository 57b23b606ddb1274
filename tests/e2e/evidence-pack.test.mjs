// The pack, its report, and the tools that work on a profile's files.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test, { after, before } from 'node:test';
import { logIn, shop, toolsAt } from './support/evidence.mjs';
import { Home, startSite } from './support/harness.mjs';

let home, site, tool, dir, pack;
before(async () => {
  home = new Home();
  site = await startSite(home.scratch);
  tool = toolsAt(await home.serve(), { profile: 'shop' });
  await logIn(tool, site);
  dir = (await tool('browser_capture')).result.evidenceDir;
  pack = await tool('browser_security_pack', { includeTokenScan: true, includePerformanceHeavy: true });
});
after(() => {
  site.close();
  return home.remove();
});

const jsonIn = (path) => JSON.parse(readFileSync(path, 'utf8'));
const hashOf = (bytes) => createHash('sha256').update(bytes).digest('hex');

function put(name, content) {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), content);
  return name;
}

test('a page that is refused makes no pack, and leaves the capture off', async () => {
  await home.must('deny', 'localhost');
  const { code, stdout } = await home.run(
    'pack',
    shop(site).app.replace(site.origin, site.other),
    '--evidence',
    'shop',
    '--browser',
    'headless',
    '--json',
  );
  assert.deepEqual([code, JSON.parse(stdout).success, JSON.parse(stdout).summary], [1, false, undefined]);
  assert.match(JSON.parse(stdout).error.message, /localhost/);
  assert.equal((await tool('browser_capture')).result.capture.enabled, false);
});

test('files are listed, described, searched and paged', async () => {
  const path = put('notes/a.txt', 'one\n第二 Needle\nthree\n');
  put('notes/cut.jsonl', '{"a":1}\n{"a":');
  const page = await tool('browser_artifact_index', { kind: 'notes', limit: 1 });
  const rest = await tool('browser_artifact_index', { query: 'NOTES/', offset: 1 });
  assert.deepEqual(
    [...page.artifacts, ...rest.artifacts].map((it) => it.path),
    ['notes/cut.jsonl', path],
  );
  const all = await tool('browser_artifact_index', { limit: 1000 });
  assert.ok(all.kinds.bodies > 0 && all.artifacts.every((it) => it.kind !== 'bodies'));

  const har = await tool('browser_artifact_inspect', { path: pack.summary.harPath, query: 'SHIPPED_AT' });
  assert.deepEqual([har.shape.log.entries, har.matchCount], [`list of ${pack.summary.requestCount}`, 1]);
  assert.equal(har.sha256, hashOf(readFileSync(pack.summary.harPath)));
  assert.equal((await tool('browser_artifact_inspect', { path: 'notes/cut.jsonl' })).damagedLines, 1);

  const { matches } = await tool('browser_artifact_search', { query: 'needle', kind: 'notes' });
  assert.deepEqual(matches, [{ path, line: 2, startByte: 11, text: '第二 Needle' }]);
  assert.equal((await tool('browser_artifact_read', { path, startByte: 11, maxBytes: 6 })).text, 'Needle');
  const line = await tool('browser_artifact_read', { path, startLine: 2, lineCount: 1 });
  assert.deepEqual([line.text, line.nextLine], ['第二 Needle\n', 3]);

  const manifest = await tool('browser_evidence_manifest', { artifactPaths: [path, 'notes/gone.txt'] });
  assert.deepEqual(
    manifest.explicitArtifacts.map((it) => it.exists),
    [true, false],
  );
  const listed = jsonIn(manifest.manifestPath).files.find((file) => file.path === path);
  assert.equal(listed.sha256, hashOf(readFileSync(join(dir, path))));
});

test('a binary file and a huge one are said to be so', async () => {
  const [binary, huge] = [put('odd/a.bin', Buffer.from([0, 255, 120])), put('odd/huge.txt', 'x'.repeat(10_000))];
  truncateSync(join(dir, huge), 101 << 20);
  const read = await tool('browser_artifact_read', { path: binary });
  assert.deepEqual([read.binary, read.base64, read.text], [true, 'AP94', undefined]);
  assert.match(await tool.refusal('browser_artifact_read', { path: binary, startLine: 1 }), /binary/);
  const { matches, limits } = await tool('browser_artifact_search', { query: 'x', kind: 'odd' });
  assert.deepEqual(matches, []);
  assert.match(limits.join('\n'), /huge\.txt" is larger than 100 MB[^]*binary files are not searched: 1/);
  assert.equal((await tool('browser_artifact_read', { path: huge })).nextByte, 10_000);
  rmSync(join(dir, huge));
});

test('no path leads out of the evidence folder', async () => {
  const outside = join(home.scratch, 'outside.txt');
  writeFileSync(outside, 'not evidence');
  symlinkSync(outside, join(dir, 'link.txt'));
  symlinkSync(home.scratch, join(dir, 'linked'));
  for (const path of [outside, '../../../outside.txt', 'link.txt', 'linked/outside.txt']) {
    for (const name of ['artifact_read', 'artifact_inspect', 'evidence_manifest', 'evidence_bundle']) {
      assert.match(await tool.refusal(`browser_${name}`, { path }), /outside the evidence folder/);
    }
    assert.match(await tool.refusal('browser_evidence_manifest', { artifactPaths: [path] }), /outside the evidence/);
  }
  assert.match(await tool.refusal('browser_artifact_search', { query: 'not', kind: '../..' }), /not the name of one/);
  assert.deepEqual((await tool('browser_artifact_search', { query: 'not evidence' })).matches, []);
  assert.deepEqual((await tool('browser_artifact_index', { query: 'link' })).artifacts, []);
  assert.equal(readFileSync(outside, 'utf8'), 'not evidence');
});
