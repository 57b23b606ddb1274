// The general helpers: media, result links, sign-in walls, and script in a frame.
import assert from 'node:assert/strict';
import test from 'node:test';
import { addClip } from './support/clip.mjs';
import { indexIn, useAgent } from './support/harness.mjs';

const agent = useAgent();
const media = (action, more) => agent.call('chrome_media', { action, ...more });
const elsewhere = (html, options) => agent.site.add(html, options).replace(agent.site.origin, agent.site.other);
const tells = (name) => `onplaying="report('${name} plays')" onpause="report('${name} pauses')"`;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at + 1)).join('');

test('the main video plays and pauses, though autoplay is refused and a backdrop is larger', async () => {
  addClip(agent.site);
  await agent.open(`<video src=/clip.wav muted loop autoplay width=900 height=300></video>
    <video src=/clip.wav controls width=400 height=200 ${tells('film')}></video>`);
  assert.match(await media('status'), /^the video is paused, at 0:00[^]*1 more on the page/);
  assert.match(await media('play'), /^the video is playing, at 0:0\d of 1:00\n/);
  assert.match(await media('status'), /is playing/);
  assert.match(await media('play'), /is playing/);
  assert.match(await media('pause'), /is paused/);
  await agent.site.expect('film plays', 'film pauses');
});

test('a player is found in a closed shadow root of a cross-site frame, and an index picks among several', async () => {
  const inner =
    elsewhere(`<x-player></x-player><script>document.querySelector('x-player').attachShadow({ mode: 'closed' })
    .innerHTML = \`<audio src=/clip.wav controls ${tells('song')}></audio>\`</script>`);
  await agent.open(`<iframe src="${inner}"></iframe>`);
  assert.match(await media('play'), /the audio is playing/);
  await agent.site.expect('song plays');
  await agent.open(times(2, (n) => `<div><h2>Part ${n}</h2><video src=/clip.wav controls ${tells(n)}></video></div>`));
  await media('play', { index: await agent.index('Part 2') });
  await agent.site.expect('2 plays');
});

test('a custom player is started by its own button, with a trusted press', async () => {
  await agent.open(`<a href=/store>Google Play</a><button onclick="report('wrong')">Play next</button>
    <div id=box><div class=bigPlayIcon style="width:80px;height:80px;cursor:pointer;background:#000"></div></div>
    <script>box.firstChild.onclick = (event) => { report(event.isTrusted);
      setTimeout(() => box.innerHTML = '<video src=/clip.wav autoplay></video>', 200) }</script>`);
  assert.match(await media('play'), /^the video is playing[^]*clicked/);
  await agent.site.expect('true');
});

test('a player with no element in the page is judged by its clock, or said to be unknown', async () => {
  await agent.open(`<div><button id=b>播放</button><span id=t>0:00 / 1:00</span></div><script>const a = new Audio('/clip.wav');
    a.ontimeupdate = () => t.textContent = '0:' + String(a.currentTime | 0).padStart(2, 0) + ' / 1:00';
    b.onclick = () => { a.paused ? a.play() : a.pause(); b.textContent = a.paused ? '播放' : '暂停'; report(a.paused) }</script>`);
  assert.match(await media('play'), /the player is playing/);
  assert.match(await media('pause'), /the player is paused/);
  await agent.site.expect('false', 'true');
  await agent.open('<button>Play</button>');
  assert.match(await agent.refusal('chrome_media', { action: 'play' }), /whether it plays is unknown/);
});

test('what does not play is not said to', async () => {
  const play = () => agent.refusal('chrome_media', { action: 'play' });
  await agent.open('<video src=/clip.wav controls onplay="this.pause()"></video>');
  assert.match(await play(), /is paused[^]*did not advance/);
  await agent.open('<video src=/missing.mp4 controls></video>');
  assert.match(await play(), /cannot be played.*source is missing/);
  await agent.open('<video src=/clip.wav controls onpause="this.play()"></video>');
  await media('play');
  assert.match(await agent.refusal('chrome_media', { action: 'pause' }), /still advances/);
  await agent.open('<h1>Words only</h1>');
  assert.match(await media('status'), /no video, audio or play button/);
});

const textsIn = (reply) => [...reply.matchAll(/^\[\d+\] (?:link|card) "(.*?)"/gm)].map((found) => found[1]);
const links = async (args) => textsIn(await agent.call('chrome_result_links', args));
const BLURB = 'A few words on what is behind this result, as a search engine would give them.';

test('result links come in order, once each, without navigation, side links or footer', async () => {
  const result = (n) => `<div class="${n % 2 ? 'odd' : 'even'}"><a href=/r${n}><img alt="" width=20 height=20></a>
    <h3><a href=/r${n}>Result ${n}</a></h3><p>${BLURB} <a href=/cache${n}>Cached</a></p></div>`;
  await agent.open(`<nav>${times(9, (n) => `<p><a href=/n${n}>Section ${n}: ${BLURB}</a></p>`)}</nav>
    <div class=list>${times(5, result)}${result(2)}<div class=pages>${times(9, (n) => `<a href="?p=${n}">${n}</a> `)}</div></div>
    <div class=bottom>${times(60, (n) => `<a href=/f${n}>About us ${n}</a> `)}</div>`);
  assert.deepEqual(await links(), ['Result 1', 'Result 2', 'Result 3', 'Result 4', 'Result 5']);
  const reply = await agent.call('chrome_result_links', { limit: 2 });
  assert.match(reply, /3 more results/);
  assert.equal((await links({ selector: '.pages a' })).length, 9);
  assert.deepEqual(await links({ selector: '.odd' }), ['Result 1', 'Result 3', 'Result 5']);
  assert.equal((await links({ selector: '.list' })).length, 5);
  assert.match(await agent.refusal('chrome_result_links', { selector: '[[' }), /not a valid selector/);
  assert.match(await agent.call('chrome_interact_index', { index: indexIn(reply, 'Result 2') }), /\/r2/);
});

test('rows of a table, and cards that open by script, are results too', async () => {
  const row = (n) => `<tr><td>${n}<td><a href=/t${n}>今日热门话题第${n}条</a> 12345<td><a href=/u${n}>作者</a>`;
  await agent.open(`<div>${times(8, (n) => `<a href=/m${n}>频道</a> `)}</div><table>${times(3, row)}</table>`);
  assert.deepEqual(await links(), ['今日热门话题第1条', '今日热门话题第2条', '今日热门话题第3条']);
  const card = (n) =>
    `<div style="cursor:pointer;width:200px;height:150px" onclick="report(${n})"><p>Kettle model ${n}</p><p>$2${n}</p></div>`;
  await agent.open(
    `<a href=/home>Home</a>${times(2, (r) => `<div style="display:flex">${card(r * 2 - 1)}${card(r * 2)}</div>`)}`,
  );
  const reply = await agent.call('chrome_result_links');
  assert.deepEqual(
    textsIn(reply),
    [1, 2, 3, 4].map((n) => `Kettle model ${n} $2${n}`),
  );
  await agent.call('chrome_interact_index', { index: indexIn(reply, 'Kettle model 3 $23') });
  await agent.site.expect('3');
});

test('a sign-in wall is told from a sign-in link and from a preview', async () => {
  const article = times(30, () => `<p>${BLURB}</p>`);
  const over = (html) =>
    `${article}<div style="position:fixed;inset:0;background:#0008"><div style="background:#fff;margin:99px">${html}</div></div>`;
  const cases = [
    [
      '<h1>Sign in</h1><input aria-label=Email><input type=password aria-label=Password>',
      /^a sign-in wall[^]*password_field/,
    ],
    [
      over('<h2>登录</h2><input placeholder=请输入手机号><button>获取验证码</button>'),
      /^a sign-in wall[^]*login_dialog[^]*phone_field/,
    ],
    ['<h1>Report</h1><p>Log in to view this page.</p>', /^a sign-in wall[^]*phrase/],
    ['<input type=email aria-label=Email><button>Next</button><button>Sign in with Apple</button>', /^a sign-in wall/],
    ['<h1>扫码登录</h1><canvas></canvas>', /^a sign-in wall[^]*url "login"/, { path: '/login' }],
    [`<a href=/login>你好，请登录</a>${article}`, /^no sign-in wall was seen/],
    [
      `<input aria-label=Name><input type=password aria-label=Password><button>Log in</button>${article}`,
      /^no sign-in wall/,
    ],
    [over('<h2>Our newsletter</h2><input aria-label=Email><a href=/login>Sign in</a>'), /^no sign-in wall/],
    ['<h1>晴天</h1><p>正在试听，请先登录收听完整版</p>', /^no sign-in wall, but the page offers only a preview/],
  ];
  for (const [html, expected, options] of cases) {
    await agent.open(html, options);
    assert.match(await agent.call('chrome_login_wall'), expected, html.slice(-150));
  }
});

test('script runs in the frame that is named, once that has come', async () => {
  const inner = elsewhere('<title>Inner</title><button onclick="report(1)">Ring</button>', { path: '/pay/form' });
  const decoy = agent.site.add('<title>Decoy</title>');
  await agent.open(`<title>Outer</title><iframe src="${decoy}?from=/pay/form"></iframe><script>
    window.add = () => setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<iframe src="${inner}"></iframe>'), 300)</script>`);
  const run = (frame, code = 'document.title') => agent.call('chrome_javascript', { frame, code });
  await run(undefined, 'void add()');
  assert.match(await run(agent.site.other), /Inner/);
  assert.match(await run('/pay/form'), /Inner/);
  const refusal = (frame, code = '1') => agent.refusal('chrome_javascript', { frame, code, timeoutMs: 300 });
  assert.match(await refusal('nowhere'), /No frame at "nowhere".*frames are at http/);
  assert.match(await refusal('http'), /2 frames match/);
  assert.match(await refusal('/pay/form', 'for (;;);'), /was stopped/);
});
