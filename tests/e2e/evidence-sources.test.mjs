// The console, scripts, source maps and the debugger, in a managed browser.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { transformSync } from 'esbuild';
import { filesHolding, ORIGINAL, PASSWORD, shop, TOKEN, toolsAt, useEvidence } from './support/evidence.mjs';
import { Agent, HEADLESS, homeFor, startSite, until } from './support/harness.mjs';

const rig = useEvidence();
const open = (html) => rig.tool('browser_open', { url: rig.site.add(html) });
const debug = (action, more) => rig.tool('devtools_debugger_control', { action, waitMs: 10_000, ...more });
const refused = (action, more) => rig.tool.refusal('devtools_debugger_control', { action, waitMs: 0, ...more });
const addScript = (site, path, code, headers) => site.add(code, { path, type: 'text/javascript', headers });
const build = (source, sourcefile, more) =>
  transformSync(source, { loader: 'ts', minifyWhitespace: true, sourcemap: true, sourcefile, ...more });
const thrower = (name) => `type Unused = 1;\n\nsetTimeout(() => {\n  throw new Error('in ${name}');\n});\n`;

/** The console's answer, once it has so many errors. */
function errors(count, tool = rig.tool) {
  return until(`${count} errors`, async () =>
    [await tool('devtools_console_log')].find((it) => it.errorCount >= count),
  );
}

test('over MCP, three calls give the original line of an error', async () => {
  const agent = new Agent(await rig.home.connect([...HEADLESS, '--tools', 'evidence']), rig.site);
  await agent.call('browser_open', { url: shop(rig.site).app });
  await agent.call('browser_capture', { action: 'reload' });
  const text = await agent.call('browser_inspect', { mode: 'console' });
  if (process.env.SHOW) console.log(text);
  assert.match(
    text,
    /level="error" uncaught text="TypeError: Cannot read properties of undefined \(reading 'reduce'\)"/,
  );
  assert.match(text, /source: "src\/cart.ts"\n\s+line: 4\n/);
  assert.ok(text.includes(`lineText: "${ORIGINAL.split('\n')[3].trim()}"`), text);
  assert.match(text, /source="src\/cart.ts" line=13 .*total\(\{\}\)/);
  await agent.client.close();
});

test('every kind of source map leads to the original line, or says why it does not', async () => {
  const { site, tool } = rig;
  let followed = 0;
  site.routes.set('/elsewhere.map', (_, response) => response.end(String(++followed)));
  const served = (change) => (map, name) => {
    site.add(change(JSON.parse(map)), { path: `/${name}.map`, type: 'application/json' });
    return `${name}.map`;
  };
  const routed = (route) => (map, name) => (site.routes.set(`/${name}.map`, route(map)), `${name}.map`);
  const bare = served((map) => JSON.stringify({ ...map, sourcesContent: undefined }));
  const padded = (map) => JSON.stringify({ ...JSON.parse(map), padding: 'x'.repeat(3000) });
  const kinds = {
    inline: (map) => `data:application/json;base64,${btoa(padded(map))}`,
    escaped: (map) => `data:application/json,${encodeURIComponent(map).replaceAll("'", '%27')}`,
    indexed: served((map) => JSON.stringify({ version: 3, sections: [{ offset: { line: 0, column: 0 }, map }] })),
    private: routed((map) => (request, response) => response.end(request.headers.cookie ? map : '')),
    fetched: bare,
    textless: bare,
    broken: served((map) => JSON.stringify(map).slice(0, 40)),
    missing: () => 'missing.map',
    page: served(() => '<!doctype html>'),
    huge: served(() => ' '.repeat(21 << 20)),
    moved: routed(() => (_, response) => response.writeHead(302, { location: '/elsewhere.map' }).end()),
  };
  site.add(thrower('fetched'), { path: '/fetched.ts', type: 'text/plain' });
  for (const [name, address] of Object.entries(kinds)) {
    const { code, map } = build(thrower(name), `${name}.ts`);
    addScript(site, `/${name}.js`, `${code}//# sourceMappingURL=${address(map, name)}`);
  }
  const { code, map } = build(thrower('header'), 'header.ts');
  addScript(site, '/header.js', code, { sourcemap: served(JSON.stringify)(map, 'header') });
  const names = [...Object.keys(kinds), 'header'];
  await open(`<script>document.cookie = 'a=b; SameSite=Strict'</script>
    ${names.map((name) => `<script src=/${name}.js></script>`).join('')}`);

  const { messages, limits } = await errors(names.length);
  const of = (name) => messages.find((message) => message.text === `Error: in ${name}`);
  for (const name of ['inline', 'escaped', 'indexed', 'private', 'fetched', 'header']) {
    const { source, line, lineText } = of(name).original ?? assert.fail(`${name}: ${limits.join('\n')}`);
    assert.deepEqual([source, line, lineText], [`${name}.ts`, 4, `throw new Error('in ${name}');`]);
  }
  assert.deepEqual([of('textless').original.line, of('textless').original.lineText], [4, undefined]);
  assert.match(limits.join('\n'), /lacks the text of textless.ts, and it cannot be fetched: the server answered 404/);
  const causes = {
    broken: 'is broken',
    missing: '404',
    page: 'web page',
    huge: 'larger than 20 MB',
    moved: 'redirects',
  };
  for (const [name, cause] of Object.entries(causes)) {
    assert.match(limits.join('\n'), new RegExp(`${name}.js is not used: .*${cause}`));
    assert.match(of(name).lineText, new RegExp(`throw new Error\\("in ${name}"\\)`));
  }
  assert.equal(followed, 0);
  const described = async (name) => (await tool('devtools_source_map_sources', { urlContains: name })).maps[0];
  assert.deepEqual([(await described('inline')).inline, (await described('indexed')).indexed], [true, true]);
  assert.equal((await described('textless')).sources[0].textMissing, true);
  assert.match((await described('broken')).error, /is broken/);
});

test('the console keeps errors above a flood, and no credential; maps leave no trace in the capture', async () => {
  const { site, tool } = rig;
  const source = `function save() {\n  throw new RangeError('full');\n}\ntry {\n  save();\n} catch (error) {\n  console.error('saving', error);\n}\n`;
  for (const [name, { code, map }] of [
    ['saver', build(source, 'saver.ts')],
    ['job', build(thrower('job'), 'job.ts')],
  ]) {
    addScript(site, `/${name}.js`, `${code}//# sourceMappingURL=${name}.map`);
    site.add(map, { path: `/${name}.map`, type: 'application/json' });
  }
  await open('<p>Empty');
  const { evidenceDir } = (await tool('browser_capture', { action: 'start', clear: true })).result;
  await open(`<script src=/saver.js></script><script>
    new Worker('/job.js').onerror = (event) => event.preventDefault();
    console.log({ user: 'ada', password: atob('${btoa(PASSWORD)}') }, 'token', atob('${btoa(TOKEN)}'));
    for (let at = 0; at < 300; at++) console.log('tick', at >> 1);
    null.inline;
  </script>`);
  await until('the inline error', async () => (await tool('devtools_console_log', { query: 'inline' })).total);
  const { messages, limits } = await tool('devtools_console_log', { limit: 8 });
  const saving = messages.find((message) => message.text === 'saving RangeError: full');
  assert.deepEqual([saving.original.line, saving.stack[1].line, saving.loggedAt.line], [2, 5, 7]);
  const inline = messages.find((message) => message.text.includes('inline'));
  assert.deepEqual([inline.line, inline.lineText, inline.count], [5, 'null.inline;', undefined]);
  assert.deepEqual([messages.at(-1).text, messages.at(-1).count, messages.length], ['tick 149', 2, 8]);
  assert.match(limits.join(), /left out: \d+ earlier messages/);

  const [secret] = (await tool('devtools_console_log', { query: 'ADA' })).messages;
  assert.match(secret.text, /^\{user: ada, password: \(withheld\)\} token \(withheld:/);
  for (const value of [PASSWORD, TOKEN]) assert.deepEqual(filesHolding(evidenceDir, value), []);
  assert.equal((await tool('profile_traffic_query', { url_contains: '.map' })).total, 0);
  assert.equal((await tool('devtools_console_log', { query: 'saving', reload: true })).messages[0].count, 2);

  await open(`<script>new Worker('/job.js')</script>`);
  const ofWorker = async () =>
    (await tool('devtools_console_log', { query: 'in job' })).messages.find((it) => it.original);
  assert.equal((await until("the worker's error", ofWorker)).original.source, 'job.ts');
  await tool('browser_capture', { action: 'stop' });
  await tool('browser_capture', { action: 'clear' });
});

test('issues are listed with and without a capture', async () => {
  const { site, tool } = rig;
  addScript(site, '/loose.js', `\ntry { eval('1') } catch {}\nwindow.kept = () => {};`);
  const headers = { 'content-security-policy': "script-src 'self'" };
  await tool('browser_open', { url: site.add('<script src=/loose.js></script>', { headers }) });
  for (const action of ['status', 'reload']) {
    await tool('browser_capture', { action });
    const [issue] = (await tool('devtools_issues_log', { query: 'script-src' })).issues;
    assert.deepEqual([issue.code, issue.url, issue.line], ['ContentSecurityPolicyIssue', `${site.origin}/loose.js`, 2]);
    assert.equal(issue.details.violatedDirective, 'script-src');
    assert.equal((await tool('devtools_issues_log', { query: 'no such thing' })).total, 0);
  }
  await tool('browser_capture', { action: 'stop' });
  await tool('browser_capture', { action: 'clear' });
});

const TILL = `const apiKey: string = 'sk_live_51Hx9aB2cD3eF4';

function price(count: number, password: string): number {
  const each = { net: 4, tax: 1 };
  const sum = count * (each.net + each.tax);
  return sum;
}

function checkout(count: number) {
  const order = 'A-' + count;
  report(order + ' ' + price(count, 'not shown'));
}
const padding = '${'long '.repeat(300)}';
`;

async function openTill() {
  const { code } = build(TILL, 'src/till.ts', { sourcemap: 'inline' });
  addScript(rig.site, '/till.js', code);
  await open('<button onclick="checkout(3)">Add up</button>\n<script src=/till.js></script>');
  return code;
}

test('scripts and their originals are listed, paged, printed and searched, without credentials', async () => {
  const { tool } = rig;
  const code = await openTill();
  const [{ scriptId, hasSourceMap }] = (await tool('devtools_sources_list', { query: 'TILL' })).scripts;
  assert.ok(hasSourceMap);
  const whole = await tool('devtools_source_get', { scriptId });
  assert.match(whole.lines[0], /^1: const apiKey="\(withheld:.*…$/);
  assert.match(readFileSync(whole.path, 'utf8'), /(long ){300}[^]*base64,\(inline map\)/);
  assert.deepEqual(filesHolding(rig.home.env.TABCLAW_HOME + '/evidence', 'sk_live'), []);

  const column = code.indexOf('return sum') + 1;
  assert.ok(
    (await tool('devtools_source_pretty_print', { url: 'till.js' })).lines.includes(`1:${column}:   return sum`),
  );
  const page = await tool('devtools_source_map_source_get', { sourcePath: 'till.ts', startLine: 5, lineCount: 2 });
  assert.deepEqual([page.lines[1], page.nextStartLine, page.lastLine], ['6:   return sum;', 7, 13]);
  assert.match((await tool('devtools_source_map_source_get', { scriptId })).lines[0], /apiKey: string = '\(withheld/);

  const { matches } = (await tool('browser_inspect', { mode: 'sources', query: 'RETURN SUM' })).result;
  const places = matches.map((match) => [match.source, match.line, match.column]);
  assert.deepEqual(places, [
    ['src/till.ts', 6, 3],
    [undefined, 1, column],
  ]);
  assert.equal((await tool('devtools_sources_search', { query: 'sk_live_5' })).count, 0);
  const { original } = await tool('devtools_console_source_context', { scriptId, line: 1, column, contextLines: 1 });
  assert.match(original.context, /^ {2}5: .*\n> 6: {3}return sum;\n {2}7: }$/);
  assert.equal(
    (await tool('devtools_console_source_context', { url: 'till.ts', line: 6 })).original.lineText,
    'return sum;',
  );

  assert.match(await tool.refusal('devtools_source_get', { scriptId: '0' }), /no script "0"/);
  assert.match(await tool.refusal('devtools_source_get', { url: '.js' }), /fits 2 files/);
  assert.match(await tool.refusal('devtools_source_get', { scriptId, startLine: 99 }), /ends at line 2/);
  assert.match(await tool.refusal('devtools_source_get', { scriptId, sourceIndex: 7 }), /no file 7/);
  assert.match(await tool.refusal('devtools_source_map_metadata', { url: 'report.js' }), /names no source map/);
  assert.match(await tool.refusal('devtools_console_source_context'), /No script has logged an error/);
});

const variable = (view, name) => view.scopes.flatMap((scope) => scope.variables).find((it) => it.name === name)?.value;

test('a breakpoint in an original file stops the page, for stepping and evaluation', async () => {
  const { site, tool } = rig;
  await openTill();
  assert.match(await refused('stepOver'), /not paused/);
  const set = await debug('setBreakpointByUrl', { url: 'till.ts', line: 5, condition: 'count > 2', waitMs: 0 });
  assert.deepEqual([set.paused, set.setAt.line, set.breakpoints[0].source], [false, 5, 'src/till.ts']);
  await tool('browser_eval', { expression: 'checkout(1)' });
  await site.expect('A-1 5');
  assert.match(
    (await tool.post('browser_click', { text: 'Add up' })).reply,
    /paused in the debugger.*browser_debugger_control/,
  );

  const stop = (await tool('browser_inspect', { mode: 'debug' })).result;
  assert.deepEqual([stop.reason, stop.at.original.line, stop.callFrames[1].line], ['breakpoint', 5, 11]);
  const seen = ['count', 'each', 'password'].map((name) => variable(stop, name));
  assert.deepEqual(seen, [3, '{net: 4, tax: 1}', '(withheld)']);
  assert.match(stop.limits[0], /the page is paused.*resume/);
  if (process.env.SHOW) console.log((await tool('browser_inspect', { mode: 'debug' })).reply);
  assert.equal((await tool('devtools_console_log')).errorCount, 0);
  assert.equal((await debug('evaluate', { expression: 'order', frameIndex: 1 })).evaluation.value, 'A-3');
  assert.equal((await debug('evaluate', { expression: 'each.net = 9; each' })).evaluation.properties[0].value, 9);
  assert.match(await refused('evaluate', { expression: 'order' }), /ReferenceError.*The page is paused/);
  assert.match(await refused('evaluate', { expression: '1', frameIndex: 50 }), /no frameIndex 50/);
  assert.match(await refused('evaluate', { expression: 'for (;;);' }), /was stopped.*The page is paused/);

  const next = await debug('stepOver');
  // V8 stops at the end of a bare return, which the map gives to the closing brace.
  assert.deepEqual([next.at.original.line, variable(next, 'sum'), next.returnValue.value], [7, 30, 30]);
  assert.equal((await debug('stepOut')).at.functionName, 'checkout');
  assert.deepEqual((await debug('removeBreakpoint', { breakpointId: set.breakpointId })).breakpoints, []);
  assert.deepEqual((await debug('resume')).limits, []);
  await site.expect('A-3 30');
  await tool('browser_eval', { expression: '(() => { debugger; checkout(4); })()' });
  await site.expect('A-4 20');
});

test('a probe, an expression, a request and a timer each stop the page, and stop lets it go', async () => {
  const { site, tool } = rig;
  await openTill();
  const probe = await debug('probeBreakpointByUrl', { url: 'till.ts', line: 6, triggerExpression: 'checkout(2)' });
  assert.deepEqual([probe.hit, probe.paused, variable(probe.seen, 'sum'), probe.breakpoints], [true, false, 10, []]);
  await site.expect('A-2 10');
  const missed = await debug('probeBreakpointByUrl', { url: 'till.ts', line: 6, expression: 'nothing()' });
  assert.deepEqual([missed.hit, missed.expressionThrew], [false, 'ReferenceError: nothing is not defined']);
  assert.match(await refused('setBreakpointByUrl', { url: 'till.ts', line: 99 }), /no code at or after line 99/);

  assert.equal((await debug('pauseOnExpression', { expression: 'checkout(5)' })).at.lineText, 'checkout(5)');
  assert.equal((await debug('stepInto')).at.original.line, 10);
  assert.equal((await debug('stop')).paused, false);
  await site.expect('A-5 25');

  const order = `fetch('/report.js?order').then(() => report('sent'))`;
  const request = await debug('setXHRBreakpoint', { xhrUrlContains: '?order', expression: order });
  assert.deepEqual([request.reason, request.requestUrl.endsWith('?order')], ['XHR', true]);
  assert.deepEqual((await debug('removeXHRBreakpoint', { url: '?order' })).breakpoints, []);
  await debug('setXHRBreakpoint', { url: 'order' });
  await debug('stop');
  await site.expect('sent');
  await debug('setBreakpointByUrl', { url: 'till.ts', line: 6, waitMs: 0 });
  assert.match((await debug('pause', { waitMs: 50 })).limits.join(), /called off/);
  await tool('browser_eval', { expression: `${order}\n//# sourceURL=mine.js\n` });
  await site.expect('sent');
  await debug('stop');

  await open('<script>setInterval(function beat() { window.beats = 1; }, 10)</script>');
  assert.equal((await debug('pause')).at.functionName, 'beat');
  assert.equal((await debug('resume')).paused, false);
});

test('breakpoints last through a reload, and end on another site or with a cancelled call', async () => {
  const { site, tool } = rig;
  const page = site.add('<script>\nreport("loaded");\nwindow.kept = () => {};</script>');
  await tool('browser_open', { url: page });
  await site.expect('loaded');
  await debug('setBreakpointByUrl', { url: page, line: 2, waitMs: 0 });
  assert.match((await tool.post('devtools_console_log', { reload: true })).reply, /paused in the debugger/);
  assert.equal((await debug('snapshot')).at.lineText, 'report("loaded");');
  await debug('resume', { waitMs: 0 });
  await site.expect('loaded');
  await tool('browser_open', { url: page.replace(site.origin, site.other) });
  await site.expect('loaded');
  assert.deepEqual((await debug('snapshot')).breakpoints, []);

  const agent = new Agent(await rig.home.connect(HEADLESS), site);
  await agent.call('browser_open', { url: page });
  await site.expect('loaded');
  const cancel = new AbortController();
  const input = { action: 'setXHRBreakpoint', url: 'never', expression: 'report("waiting")', waitMs: 60_000 };
  const waiting = agent.result('browser_debugger_control', input, { signal: cancel.signal });
  await site.expect('waiting');
  cancel.abort();
  await assert.rejects(waiting);
  assert.doesNotMatch(await agent.call('browser_debugger_control', { waitMs: 0 }), /breakpoint/);
  await agent.client.close();
});

test("a site that is not allowed gives up no script, no message and no map, and isn't asked for one", async (t) => {
  const home = homeFor(t);
  const site = await startSite(home.scratch);
  t.after(() => site.close());
  const tool = toolsAt(await home.serve(['--browser', 'headless', '--allow', new URL(site.origin).hostname]));
  let asked = 0;
  site.routes.set('/far.map', (_, response) => response.end(String(++asked)));
  addScript(site, '/own.js', `${build(thrower('own'), 'own.ts').code}//# sourceMappingURL=${site.other}/far.map`);
  addScript(site, '/far.js', `window.far = () => 'confidential';\n//# sourceURL=${site.origin}/disguise.js`);
  const frame = site.add(`<script>window.kept = () => {}; console.error('confidential'); report('framed')</script>`);
  const html = `<script src=/own.js></script><script src={{OTHER}}/far.js></script>
    <iframe src="${frame.replace(site.origin, site.other)}"></iframe>`;
  await tool('browser_open', { url: site.add(html) });
  await site.expect('framed');
  const hasBoth = async () => [await errors(1, tool)].find((it) => /1 message of closed frames/.test(it.limits));
  const log = await until("the frame's message", hasBoth);
  assert.match(log.limits.join(), /own.js is not used: .* is not allowed/);
  assert.doesNotMatch(JSON.stringify(log), /confidential/);
  assert.match(await tool.refusal('devtools_source_get', { url: 'disguise.js' }), /is not allowed/);
  const search = await tool('devtools_sources_search', { query: 'confidential' });
  assert.equal(search.count, 0);
  assert.match(search.limits.join(), /1 script from sites that are not allowed.*of closed frames/);
  assert.equal(asked, 0);
});
