// Pages that mislead a reader or an actor, beyond those in cases/.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { indexIn, useAgent } from './support/harness.mjs';

const agent = useAgent();
const repeat = (count, part) => Array.from({ length: count }, (_, n) => part(n)).join('');

test('text is hidden by every usual means, and light text on a picture is not', async () => {
  const hiding = [
    'visibility:hidden',
    'height:0;overflow:hidden',
    'position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)',
    'clip-path:inset(50%)',
    'text-indent:-9999px',
    'color:transparent',
    'transform:scale(0)',
    'position:fixed;top:-200px',
    'color:oklch(1 0 0)',
    'content-visibility:hidden',
  ];
  await agent.open(`${hiding.map((style) => `<div style="${style}">Unseen ${style}</div>`).join('')}
    <div style="position:relative"><p>Unseen under a box</p><div style="position:absolute;inset:0;background:#fff"></div></div>
    <div style="background:#eee;height:40px"><span style="position:relative;z-index:-1">Unseen behind</span></div>
    <p aria-label="Unseen label">Plain</p><svg height=20><text y=15 fill=#fff>Unseen ink</text></svg>
    <details><summary>More</summary>Unseen detail</details>
    <div style="position:relative"><canvas style="background:#123"></canvas><p style="position:absolute;top:0;color:#fff">Over a picture</p></div>
    <p style="background:linear-gradient(red,blue);background-clip:text;color:transparent">In a gradient</p>
    <p>Your verification code is <b>482913</b>. Paid with 4242 4242 4242 4242, order 20261225.`);
  for (const reply of [await agent.read(), await agent.call('chrome_get_markdown')]) {
    assert.doesNotMatch(reply, /Unseen|482913|4242 4242/);
    assert.match(reply, /Over a picture[^]*In a gradient[^]*20261225/);
  }
});

test('what is fixed to the viewport is read, wherever its place in the page is', async () => {
  await agent.open(
    `${repeat(2000, (n) => `<p>Line ${n}`)}<footer><p>The end</p><div><button style="position:fixed;top:9px;right:9px">Chat</button></div></footer>`,
  );
  const snapshot = await agent.read();
  assert.match(snapshot, /button "Chat"/);
  assert.doesNotMatch(snapshot, /The end/);
});

test('an element with only a listener is listed, even with no text', async () => {
  await agent.open(`<div class="trash-icon" style="width:24px;height:24px;background:#888"></div>
    <script>document.querySelector('div').addEventListener('click', () => report('binned'))</script>`);
  assert.match(await agent.read(), /generic "" clickable hint="trash"/);
  await agent.click('trash');
  await agent.site.expect('binned');
});

test('a button in a turned frame is hit', async () => {
  const inner = agent.site.add(
    repeat(6, (n) => `<button style="width:90px;height:40px" onclick="report(${n})">Key ${n}</button>`),
  );
  await agent.open(
    `<iframe src="${inner.replace(agent.site.origin, '{{OTHER}}')}" style="margin:120px;rotate:70deg;scale:.8"></iframe>`,
  );
  await agent.click('Key 4');
  await agent.site.expect('4');
});

test('an action on a page that polls and animates waits for its own result alone', async () => {
  await agent.open(`<p id=clock></p><button>Look up</button><button>Nothing</button><p id=out></p><script>
    let ticks = 0;
    setInterval(() => fetch('/delay?ms=300&n=' + ticks), 100);
    (function spin() { clock.textContent = 'Tick ' + ticks++; requestAnimationFrame(spin); })();
    document.querySelector('button').onclick = () => setTimeout(async () => {
      await (await fetch('/delay?ms=100')).json();
      await fetch('/delay?ms=101');
      out.textContent = 'Found it';
    }, 200);
  </script>`);
  const reply = await agent.click('Look up');
  assert.match(reply, /\+ \[\d+\] text "Found it"/);
  assert.doesNotMatch(reply, /Tick|still loading/);
  assert.match(await agent.click('Nothing'), /^no change$/m);
});

test('a message that is gone by the end of the wait is still reported', async () => {
  await agent.open(
    `<button onclick="out.textContent = 'Copied'; setTimeout(() => out.textContent = '', 700)">Copy</button><p id=out></p>`,
  );
  assert.match(await agent.click('Copy'), /shown for a moment: text "Copied"/);
});

test('a button keeps its index while its own row counts up', async () => {
  await agent.open(
    `<ul>${repeat(2, (n) => `<li>Tea ${'AB'[n]} <b>0</b> <button onclick="report(++this.previousElementSibling.textContent)">More</button>`)}</ul>`,
  );
  const index = await agent.index('More');
  for (let n = 0; n < 3; n++) await agent.call('chrome_interact_index', { index });
  await agent.site.expect('1', '2', '3');
});

test('tabs that a link, a script or a form opens are named, and stay behind', async () => {
  const next = agent.site.add('<script>report(document.referrer.length > 0)</script>');
  await agent.open(`<a href="${next}" target=_blank>Link</a> <button onclick="window.open('${next}')">Script</button>
    <form action="${next}" target=_blank><button>Form</button></form>`);
  for (const name of ['Link', 'Script', 'Form']) {
    const [, tab] = (await agent.click(name)).match(/new tab (\d+)/) ?? assert.fail(name);
    await agent.site.expect('true');
    const line = (await agent.call('get_windows_and_tabs')).split('\n').find((row) => row.includes(tab));
    assert.match(line, /yours/);
    assert.doesNotMatch(line, /active/, name);
  }
});

test('a drawn slider, a multiple select and a list without roles are set in one call', async () => {
  await agent.open(`<div role=slider tabindex=0 aria-label=Heat aria-valuenow=2 style="height:20px"
      onkeydown="this.ariaValueNow = +this.ariaValueNow + (event.key === 'ArrowRight' ? 1 : -1)"></div>
    <select multiple aria-label=Days onchange="report([...this.selectedOptions].map((day) => day.text))"><option>Mon<option>Tue<option>Wed</select>
    <button aria-haspopup=true aria-label=Size onclick="menu.hidden = false">None</button>
    <div id=menu hidden onclick="report(this.previousElementSibling.textContent = event.target.textContent); this.hidden = true"><p>Small<p>Large</div>`);
  assert.match(await agent.fill('Heat', '7'), /value="7"/);
  await agent.fill('Days', 'Wed\nMon');
  await agent.fill('Size', 'large');
  await agent.site.expect('Mon,Wed', 'Large');
  assert.match(
    await agent.refusal('chrome_fill_index', { index: await agent.index('Days'), text: 'Sun' }),
    /no option "Sun".*"Mon"/,
  );
});

test('a response is captured, points are clicked in turn, and a script uses indices', async () => {
  const api = agent.site.add('{"stock":17}', { type: 'application/json' });
  await agent.open(`<button onclick="fetch('${api}').then((reply) => reply.json())">Check</button>
    <canvas style="position:fixed;left:300px;top:0" onclick="report(event.offsetX)"></canvas>`);
  assert.match(await agent.click('Check', { captureNetwork: { urlPattern: api } }), /response: 200 .*stock\\":17/);
  await agent.call('chrome_interact_index', {
    points: [
      [310, 20],
      [350, 20],
    ],
    humanize: true,
  });
  await agent.site.expect('10', '50');
  assert.equal(
    await agent.call('chrome_javascript', { code: `mcp.extract(${await agent.index('Check')}, 'text')` }),
    'Check',
  );
});

test('marks and highlights are drawn, and are never read as content', async () => {
  await agent.open(
    '<button>Marked</button><img alt=Leaf width=40 height=30 src="data:image/svg+xml,<svg xmlns=\'http://www.w3.org/2000/svg\'/>">',
  );
  const image = async (args) =>
    (await agent.result('chrome_screenshot', { format: 'png', ...args })).content.at(-1).data;
  const [snapshot, plain] = [await agent.read(), await image({})];
  assert.notEqual(await image({ som: true, grid: true }), plain);
  assert.equal(await image({}), plain);
  assert.equal(await agent.read({ highlight: true }), snapshot);
  assert.notEqual(await image({}), plain);
  assert.equal(await agent.read(), snapshot);
  assert.match(
    await agent.call('chrome_inspect_media', { index: indexIn(snapshot, 'Leaf'), zoom: 3 }),
    /image "Leaf"[^]*120x90/,
  );
});

test('a virtual list is searched by scrolling, from grep too', async () => {
  await agent.open(`<div id=list style="height:300px;overflow:auto"><div style="height:9000px;position:relative"></div></div><script>
    (list.onscroll = () => list.firstChild.innerHTML = Array.from({ length: 11 }, (_, n) => Math.floor(list.scrollTop / 30) + n)
      .map((n) => '<div style="position:absolute;top:' + n * 30 + 'px" onclick="report(' + n + ')">Parcel ' + n + '.</div>').join(''))();
  </script>`);
  assert.match(await agent.call('chrome_grep', { query: 'Parcel 40.', autoScroll: true }), /"Parcel 40\."/);
  await agent.call('chrome_scroll_until_found', { query: 'Parcel 3.', direction: 'up', actionOnFound: 'click' });
  await agent.site.expect('3');
});

test('an editor that is a whole frame is filled, and a list that wants a long press is dragged', async () => {
  await agent.open(`<iframe title=Letter></iframe><p id=item style="user-select:none">Parcel</p><p>Shelf</p><script>
    frames[0].document.designMode = 'on';
    frames[0].onkeyup = () => frames[0].document.body.innerText.endsWith('Ada') && report(frames[0].document.body.innerText);
    let timer, held;
    item.onpointerdown = () => (timer = setTimeout(() => (held = true), 300));
    onpointermove = () => clearTimeout(timer);
    onpointerup = (event) => held && report('on ' + event.target.textContent);
  </script>`);
  await agent.fill('Letter', 'Dear Ada');
  await agent.click('Parcel', { action: 'drag', end: { index: await agent.index('Shelf') } });
  await agent.site.expect('Dear Ada', 'on Shelf');
});

test('a link that leads nowhere leaves a page that never finishes loading usable', async () => {
  agent.site.routes.set('/endless', () => {});
  agent.site.routes.set('/nothing', (_, response) => response.writeHead(204).end());
  assert.match(await agent.open('<img src=/endless><a href=/nothing>Vote</a>'), /still loading/);
  assert.match(await agent.click('Vote'), /no change/);
  assert.match(await agent.read(), /link "Vote"/);
});
