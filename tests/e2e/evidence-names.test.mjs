// Every name of Agent Browser Runtime's interface, and the two questions that the tools are for, in both kinds of browser.
import assert from 'node:assert/strict';
import test from 'node:test';
import { logIn, ORIGINAL, PASSWORD, SESSION, shop, TOKEN, toolsAt } from './support/evidence.mjs';
import { Agent, ALLOW_FIXTURES, HEADLESS, homeFor, startSite, until } from './support/harness.mjs';
import { Rig } from './support/rig.mjs';

const words = (text, prefix = '') => text.match(/\w+/g).map((word) => prefix + word);

const DEVTOOLS = words(
  `tool_catalog tool_help capability_map f12_parity_matrix workflow_guide backend_capabilities
  professional_readiness status attach detach extension_reload
  tabs snapshot screenshot click type scroll eval
  cdp_command browser_cdp_command browser_version browser_targets system_info protocol_schema
  network_log network_summary network_timeline request_body request_detail request_payload export_har save_har
  har_completeness capture_bisect capture_diff request_correlation_graph request_replay request_replay_batch
  console_log console_source_context issues_log security_summary
  accessibility_snapshot frame_tree elements_snapshot dom_snapshot dom_search event_listeners css_styles dom_mutation_watch
  storage_snapshot storage_origin_summary cookie_summary service_worker_summary service_worker_detail application_export
  indexeddb_read cache_entry_get
  sources_list source_get sources_search source_pretty_print source_map_metadata source_map_sources source_map_source_get
  debugger_control
  performance_trace performance_insights performance_observer chrome_trace trace_query trace_compare cpu_profile
  coverage_snapshot coverage_detail memory_snapshot token_scan token_flow_trace
  artifact_index artifact_inspect artifact_search artifact_read evidence_manifest
  page_diagnostics signal_summary global_search evidence_bundle evidence_timeline auth_boundary_report
  worker_frame_deep_dive security_research_pack hard_reload capture_start capture_status capture_stop capture_clear`,
  'devtools_',
);
const OTHERS = [
  ...words(
    `realtime_log heap_snapshot indexeddb_list cache_storage_list adopt_tab resume_profile auth_bootstrap backend_status
    feedback_note`,
    'devtools_',
  ),
  ...words(
    `open act inspect capture auth_boundary diff replay raw feedback text backend_status worker_doctor navigate tabs eval
    click type scroll screenshot snapshot find adopt_tab auth_bootstrap resume_profile evidence_bundle evidence_manifest
    evidence_timeline request_correlation_graph capture_diff capture_bisect worker_frame_deep_dive storage_snapshot
    cookie_summary application_export console_log issues_log network_timeline page_diagnostics security_pack`,
    'browser_',
  ),
  ...words(
    `create list resume traffic_query network_timeline traffic_summary traffic_get request_detail request_payload
    request_replay request_replay_batch export_har save_har har_completeness realtime_log`,
    'profile_',
  ),
];
const MODES = words('overview network storage console dom sources performance search evidence debug');

/** The least that a name needs, by a pattern of its ending. */
const needs = (requestId) => [
  [/tool_help/, { tool: 'browser_open' }],
  [/click/, { selector: 'h1' }],
  [/_type/, { selector: '#note', text: 'a' }],
  [/eval/, { expression: '1' }],
  [/browser_cdp_command/, { method: 'Browser.getVersion' }],
  [/cdp_command/, { method: 'Page.getLayoutMetrics' }],
  [/replay_batch/, { requestId, variants: [{ json: {} }] }],
  [/request_(body|detail|payload)|replay|traffic_get/, { requestId }],
  [/diff/, { beforePath: 'first', afterPath: 'first' }],
  [/search|find/, { query: 'orders' }],
  [/css_styles/, { selector: 'h1' }],
  [/source_get|pretty_print/, { urlContains: 'app.js' }],
  [/watch|insights|observer|chrome_trace|cpu_profile|coverage/, { durationMs: 50 }],
  [/artifact_(read|inspect)/, { path: 'traffic/traffic.jsonl' }],
  [/pack/, { waitMs: 0, includeTrace: false }],
  [/adopt_tab/, { urlContains: '/app' }],
  [/auth_bootstrap/, { action: 'status', successCookieNames: ['sid'] }],
  [/feedback/, { title: 'A note' }],
  [/_act$/, { action: 'snapshot' }],
  [/raw/, { tool: 'devtools_tabs', input: {} }],
];

const NOWHERE = { devtools_extension_reload: /would end every session's capture/ };
const CLOSED = /closes this part of DevTools.*"managed"/;
const BROWSERS = {
  managed: {
    refused: NOWHERE,
    async start(t) {
      const home = homeFor(t);
      const site = await startSite(home.scratch);
      t.after(() => site.close());
      return { home, site, flags: HEADLESS };
    },
  },
  personal: {
    refused: {
      ...NOWHERE,
      devtools_browser_cdp_command: CLOSED,
      devtools_system_info: CLOSED,
      devtools_heap_snapshot: CLOSED,
    },
    async start(t) {
      const rig = await Rig.start();
      t.after(() => rig.remove());
      return { home: rig.home, site: rig.site, flags: ALLOW_FIXTURES };
    },
  },
};

for (const [kind, { start, refused }] of Object.entries(BROWSERS)) {
  test(`in a ${kind} browser`, async (t) => {
    const { home, site, flags } = await start(t);
    const tool = toolsAt(await home.serve(flags), { profile: 'shop' });
    await until('the browser', async () => (await tool.post('browser_open', { url: shop(site).login })).ok);
    await logIn(tool, site);

    await t.test("three calls give the failing request's body, and one more the error's original line", async () => {
      const agent = new Agent(await home.connect([...flags, '--tools', 'evidence']), site);
      const call = (name, args) => agent.call(name, { profile: 'shop', ...args });
      await call('browser_open', { url: shop(site).app });
      await call('browser_capture', { action: 'reload', label: 'first' });
      assert.match(
        await call('browser_inspect', { mode: 'network' }),
        /status=500.*shipped_at[^]*source: "src\/cart.ts"\s+line: 8/,
      );
      const text = await call('browser_inspect', { mode: 'console' });
      assert.ok(text.includes('src/cart.ts') && text.includes(ORIGINAL.split('\n')[3].trim()), text);
    });

    await t.test('every name answers without a credential, or says why it cannot', async () => {
      assert.equal(new Set(DEVTOOLS).size, 96);
      await home.must('allow', '127.0.0.1', '--script', '--credentials');
      const [{ requestId }] = (await tool('profile_traffic_query', { status: 500 })).requests;
      const calls = [...OTHERS, ...DEVTOOLS].map((name) => [name, needs(requestId).find(([it]) => it.test(name))?.[1]]);
      calls.unshift(...MODES.map((mode) => ['browser_inspect', { mode, query: 'orders', includeHeavy: true }]));
      const wrong = [];
      for (const [name, input] of calls) {
        if (name.endsWith('_type'))
          await tool('browser_eval', {
            expression: `document.body.append(Object.assign(document.createElement('input'), { id: 'note' }))`,
          });
        const answer = await tool.post(name, input);
        const [whole, expected] = [JSON.stringify(answer), refused[name]];
        const isSilent =
          answer.reply === 'nothing' || (/"unavailable":true/.test(whole) && !CLOSED.test(whole.replaceAll('\\', '')));
        const isRight = expected ? expected.test(answer.error?.message) : answer.ok && !isSilent;
        const leaks = [PASSWORD, TOKEN, SESSION].some((secret) => whole.includes(secret));
        if (!isRight || leaks) wrong.push(`${name}${leaks ? ' leaks' : ''}: ${answer.reply.slice(0, 500)}`);
      }
      assert.deepEqual(wrong, []);
    });

    await t.test('a site that is denied is closed to every name that reads or works the page', async () => {
      await home.must('deny', '127.0.0.1');
      const shown = [];
      for (const name of DEVTOOLS.filter((it) => !/artifact|timeline|tabs|targets/.test(it))) {
        const answer = await tool.post(name, needs('r1').find(([it]) => it.test(name))?.[1]);
        if (/Load orders|cart\.lines|accessToken|"sid"|"images"/.test(JSON.stringify(answer))) shown.push(name);
      }
      assert.deepEqual(shown, []);
      assert.match(await tool.refusal('devtools_dom_snapshot'), /denied/);
      assert.equal((await tool('profile_delete')).deleted, 'shop');
    });
  });
}
