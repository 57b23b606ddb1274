// The screen as a PNG: a box for each control, and a bar for each text.
import { crc32, deflateSync } from 'node:zlib';
import { flatten, HEIGHT, WIDTH } from './layout.mjs';

const STRIDE = 1 + 4 * WIDTH;

function chunk(type, data) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

export function toPng(system) {
  const rows = Buffer.alloc(STRIDE * HEIGHT);
  function fill([left, top, right, bottom], colour) {
    const pixel = Buffer.from(`${colour}ff`, 'hex');
    for (let y = top; y < bottom && left < right; y++)
      rows.fill(pixel, y * STRIDE + 1 + 4 * left, y * STRIDE + 1 + 4 * right);
  }

  const root = system.window();
  fill([0, 0, WIDTH, HEIGHT], system.front.dialog ? '666666' : 'c8ccd4');
  fill(root.seen, 'fafafa');
  for (const view of flatten(root).filter(({ seen }) => seen)) {
    const [left, top, right, bottom] = view.seen;
    if (view.onClick || view.field || view.checked !== undefined) {
      fill(view.seen, view.disabled ? 'bbbbbb' : '1a73e8');
      fill([left + 3, top + 3, right - 3, bottom - 3], view.checked ? '8ab4f8' : 'ffffff');
    }
    const text = view.field ? view.field.holder[view.field.key] : view.text;
    const bar = [left + 12, top + 24, Math.min(left + 12 + 20 * text?.length, right - 12), Math.min(top + 48, bottom)];
    if (text) fill(bar, '202124');
    for (const [box, colour] of view.paints ?? []) fill(box, colour);
  }

  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 6, 0, 0, 0]);
  header.writeUInt32BE(WIDTH);
  header.writeUInt32BE(HEIGHT, 4);
  const signature = Buffer.from('89504e470d0a1a0a', 'hex');
  const pixels = deflateSync(rows, { level: 1 });
  return Buffer.concat([signature, chunk('IHDR', header), chunk('IDAT', pixels), chunk('IEND', Buffer.alloc(0))]);
}
