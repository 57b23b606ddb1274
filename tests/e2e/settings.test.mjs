// A browser set up as people's are: a dense screen, a zoomed page, no file access for extensions, tabs already open.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { tabIn, until } from './support/harness.mjs';
import { useRig } from './support/rig.mjs';

const { rig, agent } = useRig(() => ({ flags: ['--force-device-scale-factor=2', '--window-size=1100,700'] }));

async function denyFileAccess() {
  const [extensionId, settings] = [await rig.inWorker('chrome.runtime.id'), await rig.open('chrome://extensions')];
  await until('the settings page', () => rig.evaluate(settings, '!!globalThis.chrome?.developerPrivate'));
  const change = JSON.stringify({ extensionId, fileAccess: false });
  await rig.endingRelay(() => rig.evaluate(settings, `chrome.developerPrivate.updateExtensionConfiguration(${change})`));
  await until('the relay', () => rig.relay());
  assert.equal(await rig.inWorker('chrome.extension.isAllowedFileSchemeAccess()'), false);
}

test('without file access, a file still reaches a chooser button and a drop zone', async () => {
  await denyFileAccess();
  writeFileSync(join(rig.home.scratch, 'note.txt'), 'hello');
  await agent.open(`<button>Attach</button><div ondragover="return false" ondrop="tell(event.dataTransfer); return false">Drop here</div><script>
    const tell = async ({ files: [file] }) => report([file.name, file.type, await file.text()]);
    document.querySelector('button').onclick = () =>
      Object.assign(document.createElement('input'), { type: 'file', onchange: (event) => tell(event.target) }).click();
  </script>`);
  for (const name of ['Attach', 'Drop here']) {
    await agent.call('chrome_upload_file', { index: await agent.index(name), filePath: 'note.txt' });
    await rig.site.expect('note.txt,text/plain,hello');
  }
});

test('on a zoomed and scrolled page, a pixel of a screenshot is clicked where it was seen', async () => {
  const tab = tabIn(
    await agent.open(`<body style="height:3000px;margin:0">
    <div style="position:absolute;left:410px;top:720px;width:12px;height:12px;background:red" onclick="report('hit')"></div>`),
  );
  await rig.inWorker(`chrome.tabs.setZoom(${tab}, 1.5)`);
  await until('the zoom', async () => (await agent.call('chrome_javascript', { code: 'devicePixelRatio' })) === '3');
  await agent.call('chrome_smart_scroll', { amount: '500' });
  for (const crop of [{}, { region: { x: 300, y: 150, width: 200, height: 150 } }, { fullPage: true }]) {
    const image = (await agent.result('chrome_screenshot', { format: 'png', ...crop })).content.at(-1).data;
    const [x, y, longestSide] = await rig.inWorker(
      `(async () => {
      const bitmap = await createImageBitmap(new Blob([Uint8Array.fromBase64('${image}')]));
      const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext('2d');
      canvas.drawImage(bitmap, 0, 0);
      const { data } = canvas.getImageData(0, 0, bitmap.width, bitmap.height);
      const at = data.findIndex((value, place) => place % 4 === 0 && value > 250 && data[place + 1] < 5) / 4;
      return [at % bitmap.width + 3, Math.floor(at / bitmap.width) + 3, Math.max(bitmap.width, bitmap.height)];
    })()`,
    );
    assert.ok(longestSide <= 2000);
    await agent.call('chrome_interact_index', { coordinate: [x, y], coordinateSpace: 'screenshot', autoSnap: false });
    await rig.site.expect('hit');
  }
});

test('in a tab that was open before, older listeners are found', async () => {
  await rig.open(
    rig.site.add(`<title>Theirs</title><p>Read on or <span id=more>show more</span> now.
    <script>more.addEventListener('click', () => report('more')); report('ready')</script>`),
  );
  await rig.site.expect('ready');
  const tabId = await until('the tab', async () =>
    Number((await agent.call('get_windows_and_tabs')).match(/tab (\d+) "Theirs"/)?.[1]),
  );
  await agent.call('chrome_switch_tab', { tabId, background: true });
  assert.match(await agent.read(), /text "show more" clickable/);
  await agent.click('show more');
  await rig.site.expect('more');
});
