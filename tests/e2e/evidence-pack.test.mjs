// The pack, its report, and the tools that work on a profile's files.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test, { after, before } from 'node:test';
import { logIn, PASSWORD, SESSION, shop, TOKEN, toolsAt } from './support/evidence.mjs';
import { Home, startSite } from './support/harness.mjs';

const MARKUP = `</title></pre>"'><img src=/leak onerror="report('ran')"><h6>`;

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
const partsThatAre = (status, { parts }) => parts.filter((part) => part.status === status);

function put(name, content) {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), content);
  return name;
}

test('a pack has every part, a manifest that checks out, and no credential', async () => {
  const { summary } = pack;
  assert.deepEqual(pack.parts, partsThatAre('present', pack));
  assert.deepEqual([summary.handoffReady, summary.failedRequestCount, summary.cookieCount], [true, 1, 1]);
  assert.ok(summary.sourceCount >= 2 && summary.consoleErrorCount >= 1);
  const { files } = jsonIn(summary.evidenceManifestPath);
  assert.equal(files.length, summary.artifactFileCount);
  for (const file of files) {
    const bytes = readFileSync(join(dir, file.path));
    assert.deepEqual([bytes.length, hashOf(bytes)], [file.bytes, file.sha256], file.path);
    for (const secret of [PASSWORD, TOKEN, SESSION]) assert.ok(!bytes.includes(secret), `${secret} in ${file.path}`);
  }
  const saved = Object.entries(summary).filter(([name]) => /(?<!Manifest)Path$/.test(name));
  const listed = files.filter((file) => !file.path.startsWith('bodies/')).map((file) => join(dir, file.path));
  assert.deepEqual(listed.sort(), saved.map(([, path]) => path).sort());
  assert.equal(saved.length, 15);
  assert.equal(jsonIn(summary.harPath).log.entries.length, summary.requestCount);

  const report = readFileSync(summary.reportPath, 'utf8');
  for (const fact of ['shipped_at', 'src/cart.ts:4', 'cart.lines!.reduce', 'packed', 'accessToken', 'data:image/']) {
    assert.ok(report.includes(fact), fact);
  }
  const [first] = pack.drilldownPlan.drilldowns;
  assert.match((await tool(first.tool, first.input)).detail.bodyText, /shipped_at/);
  assert.deepEqual((await tool('browser_professional_readiness')).missing, []);
  assert.equal((await tool('browser_capture')).result.capture.enabled, false);
});

test('two bundles can be compared', async () => {
  await tool('browser_eval', { expression: 'localStorage.theme = "dark"' });
  const { bundlePath, requestCount } = await tool('browser_evidence_bundle', { path: 'bundles/later.json' });
  const diff = await tool('browser_diff', { before: pack.summary.evidenceBundlePath, after: bundlePath });
  assert.equal(diff.summary.unchanged, requestCount);
  assert.deepEqual(diff.storage, [{ what: 'localStorage theme', before: null, after: 'dark' }]);
});

test('the command reports a failed part and goes on, and captured text stays text in the report', async () => {
  site.routes.set('/broken', (_, response) => response.writeHead(500, { 'content-type': 'text/plain' }).end(MARKUP));
  const script = `const words = decodeURIComponent("${encodeURIComponent(MARKUP)}");
    document.title = localStorage[words] = words; console.error(words);
    fetch('/broken', { method: 'POST', body: words }).then((response) => response.text());`;
  const url = site.add(`<script>${script}</script>`);
  await tool('browser_capture', { action: 'start', label: 'mine' });
  rmSync(join(dir, 'graphs'), { recursive: true });
  put('graphs', 'a file where the folder should be');
  const command = ['pack', url, '--evidence', 'shop', '--browser', 'headless', '--no-trace'];
  const { code, stdout, stderr, output } = await home.run(...command);
  rmSync(join(dir, 'graphs'));
  assert.equal(code, 0, output);
  assert.match(stderr, /^\[1\/(\d+)\] loading the page$[^]*^\[\1\/\1\] report and manifest$/m);
  assert.match(stdout.match(/^missing .*/gm).join('\n'), /^missing +graph: Nothing was written .*$/);
  const { capture } = (await tool('browser_capture')).result;
  assert.deepEqual([capture.enabled, capture.label], [true, 'mine']);

  const report = readFileSync(stdout.match(/^report +(.*)/m)[1], 'utf8');
  assert.doesNotMatch(report, /shipped_at|packed|reduce/, 'it has only its own capture');
  site.routes.set('/pack.html', (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(report));
  await tool('browser_open', { url: `${site.origin}/pack.html` });
  const expression = `({
    made: document.querySelectorAll('h6, script, [onerror], [src]:not([src^="data:"])').length,
    hasPicture: document.images[0].naturalWidth > 0,
    texts: ['h1', '#failed', '#console', '#storage', '#missing'].map((it) => document.querySelector(it).textContent),
  })`;
  const { made, hasPicture, texts } = (await tool('browser_eval', { expression })).value;
  assert.deepEqual([made, hasPicture], [0, true]);
  assert.match(texts.pop(), /Graph.*Nothing was written/);
  for (const text of texts) assert.ok(text.includes(MARKUP), text);
  await tool('browser_capture', { action: 'stop' });
});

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
