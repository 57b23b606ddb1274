// The tab strip, tab groups, history and bookmarks.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tabIn, until, useAgent } from './support/harness.mjs';

const agent = useAgent();
const page = (title) => agent.site.add(`<title>${title}</title><h1>${title}</h1>`);
const newTab = async (title, args) => tabIn(await agent.call('chrome_navigate', { url: page(title), newTab: true, ...args }));
const groupIn = (reply) => Number(reply.match(/group (\d+)/)[1]);
const strip = async () => [...(await agent.call('get_windows_and_tabs')).matchAll(/^ tab (\d+)/gm)].map(([, id]) => Number(id));

test('tabs move in the order given, in either direction and to another window', async () => {
  const tabs = [];
  for (const title of 'ABCD') tabs.push(await newTab(title, { autoGroup: false }));
  const [a, b, c, d] = tabs;
  const [blank] = await strip();
  await agent.call('chrome_move_tab', { tabIds: [b, a], index: 2 });
  assert.deepEqual(await strip(), [blank, c, b, a, d]);
  assert.match(await agent.call('chrome_move_tab', { index: 0 }), new RegExp(`tab ${d} is at 0`));
  await agent.call('chrome_move_tab', { tabId: c, index: -1 });
  assert.deepEqual(await strip(), [d, blank, b, a, c]);

  const far = await newTab('Far', { newWindow: true, autoGroup: false });
  const windowId = Number((await agent.call('chrome_move_tab', { tabId: far, index: 0 })).match(/window (\d+)/)[1]);
  assert.match(await agent.call('chrome_move_tab', { tabId: a, index: -1, windowId }), new RegExp(`at 1 in window ${windowId}`));

  assert.match(await agent.refusal('chrome_move_tab', { index: -2 }), /below -1/);
  assert.match(await agent.refusal('chrome_move_tab', { index: 0.5 }), /whole number/);
  assert.match(await agent.refusal('chrome_move_tab', { index: 0, windowId: 1 }), /No window/);
  assert.match(await agent.refusal('chrome_move_tab', { index: 0, tabIds: [b, 1] }), /Tab 1 is closed/);
  await agent.call('chrome_close_tabs', { allManagedGroups: true });
});

test('a tab is given back, and taken again', async () => {
  const tabId = await newTab('Lent');
  await agent.call('chrome_emulate', { colorScheme: 'dark' });
  await agent.call('chrome_switch_tab', { tabId });
  assert.match(await agent.refusal('chrome_attach_tab', { sessionId: 'other' }), /another session/);
  assert.match(await agent.call('chrome_detach_tab'), /stays open/);
  assert.match(await agent.call('get_windows_and_tabs'), new RegExp(`tab ${tabId} "Lent" \\S+ person's`));
  for (const tool of ['chrome_read_dom', 'chrome_detach_tab']) assert.match(await agent.refusal(tool), /has no tab/);

  assert.equal(tabIn(await agent.call('chrome_attach_tab')), tabId);
  assert.equal(await agent.call('chrome_javascript', { code: 'matchMedia("(prefers-color-scheme: dark)").matches' }), 'false');
  assert.match(await agent.refusal('chrome_detach_tab', { tabId, sessionId: 'other' }), /another session/);
  assert.match(await agent.refusal('chrome_attach_tab', { tabId: 1 }), /closed or never existed/);
});

test('a group is made, joined, changed, listed, left and closed', async () => {
  const [a, b, c] = [await newTab('A'), await newTab('B'), await newTab('C')];
  const made = await agent.call('chrome_tab_group_create', { tabIds: [a, b], title: 'Trip\n"plans"', color: 'red' });
  assert.match(made, new RegExp(`^group \\d+ "Trip.*plans.*" red yours in window \\d+, tabs ${a} ${b}$`));
  const groupId = groupIn(made);
  await agent.call('chrome_tab_group_create', { tabIds: [c], groupId });
  await agent.call('chrome_tab_group_update', { groupId, title: 'Voyage', collapsed: true });
  assert.match(await agent.call('chrome_tab_group_list', { title: 'voy' }), /^group \d+ "Voyage" red collapsed .* tabs \d+ \d+ \d+$/);
  assert.equal(await agent.call('chrome_tab_group_list', { windowId: 1 }), 'no groups');
  assert.equal(await agent.call('chrome_tab_group_ungroup', { tabIds: [a, a] }), 'ungrouped 1 tab');
  assert.equal(await agent.call('chrome_tab_group_ungroup', { tabIds: [a] }), 'ungrouped 0 tabs');

  assert.match(await agent.refusal('chrome_tab_group_update', { groupId }), /nothing to change/);
  assert.match(await agent.refusal('chrome_tab_group_create', { tabIds: [] }), /tabIds is empty/);
  assert.match(await agent.call('chrome_tab_group_close', { groupId }), /closed 2 tabs/);
  assert.deepEqual((await strip()).filter((tab) => [a, b, c].includes(tab)), [a]);
  assert.match(await agent.refusal('chrome_tab_group_close', { groupId }), /no tab group/);
});

test("another session's tabs and groups are left alone", async () => {
  const mine = await newTab('Mine');
  const theirs = await newTab('Theirs', { sessionId: 'other', groupTitle: 'Not yours' });
  const before = await agent.call('chrome_tab_group_list', { title: 'Not yours' });
  assert.match(before, /another-session's/);
  const groupId = groupIn(before);
  const calls = [
    ['chrome_move_tab', { tabIds: [mine, theirs], index: 0 }],
    ['chrome_tab_group_create', { tabIds: [theirs] }],
    ['chrome_tab_group_create', { tabIds: [mine], groupId }],
    ['chrome_tab_group_update', { groupId, title: 'Taken' }],
    ['chrome_tab_group_ungroup', { tabIds: [theirs] }],
    ['chrome_tab_group_close', { groupId }],
  ];
  for (const [tool, args] of calls) assert.match(await agent.refusal(tool, args), /another session/, tool);
  assert.equal(await agent.call('chrome_tab_group_list', { title: 'Not yours' }), before);
});

test('the history is searched by words and by time', async () => {
  await agent.home.must('allow', '--history');
  await newTab('Quince jam');
  await agent.call('chrome_navigate', { url: page('Quince tart') });
  const search = (args) => agent.call('chrome_history', { text: 'quince', ...args });
  await until('both visits', async () => /tart[^]*jam/.test(await search()));
  for (const startTime of ['yesterday', '2 months ago', '2020-01-01', '2020-01-01T10:00:00Z']) {
    assert.match(await search({ startTime }), /^2 pages/, startTime);
  }
  assert.match(await search({ endTime: '1 day ago' }), /^0 pages/);
  assert.match(await search({ maxResults: 1 }), /tart.*\n~ there are older ones/);
  assert.match(await search({ excludeCurrentTabs: true }), /^1 page .*\n.*"Quince jam"/);
  for (const startTime of ['soon', '2031-13-45']) assert.match(await agent.refusal('chrome_history', { startTime }), /is not a time/);
  assert.match(await agent.refusal('chrome_history', { startTime: 'now', endTime: 'yesterday' }), /after endTime/);
});

test('bookmarks are added, found and deleted, and folders are kept', async () => {
  await agent.home.must('allow', '--bookmarks');
  await newTab('Plum cake');
  assert.match(await agent.call('chrome_bookmark_add'), /^added bookmark \d+ "Plum cake" http\S+ in "Bookmarks bar"$/i);
  const url = page('Pie');
  const deep = { url, title: 'Plum pie', parentId: 'Food/Sweet' };
  assert.match(await agent.refusal('chrome_bookmark_add', deep), /createFolder/);
  const id = Number((await agent.call('chrome_bookmark_add', { ...deep, createFolder: true })).match(/bookmark (\d+)/)[1]);
  await agent.call('chrome_bookmark_add', { url, title: 'Copy', parentId: 'food' });

  assert.match(await agent.call('chrome_bookmark_search', { query: 'PLUM', maxResults: 1 }), /cake.*\n~ 1 more/);
  assert.match(await agent.call('chrome_bookmark_search', { query: 'plum', folderPath: 'Food' }), /^[^\n]*"Plum pie".*Food\/Sweet"$/);
  assert.match(await agent.refusal('chrome_bookmark_search', { folderPath: 'Drink' }), /no bookmark folder/);
  assert.match(await agent.refusal('chrome_bookmark_add', { url: 'javascript:void(0)' }), /closed to agents/);

  assert.match(await agent.refusal('chrome_bookmark_delete', { title: 'Plum' }), /bookmarkId or url/);
  assert.match(await agent.refusal('chrome_bookmark_delete', { bookmarkId: id - 1 }), /"Sweet" is a folder/);
  assert.match(await agent.call('chrome_bookmark_delete', { url, title: 'copy' }), /^deleted bookmark \d+ "Copy"[^\n]*$/);
  await agent.call('chrome_bookmark_delete', { bookmarkId: String(id) });
  assert.match(await agent.refusal('chrome_bookmark_delete', { url }), /No bookmark matches/);
  assert.match(await agent.call('chrome_bookmark_search'), /^bookmark \d+ "Plum cake"[^\n]*$/);
});
