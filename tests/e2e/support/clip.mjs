/** Serves a quiet tone as a WAV file, which video elements play too, and gives its address. */
export function addClip(site, { path = '/clip.wav', seconds = 60 } = {}) {
  const rate = 8000;
  const samples = Buffer.from(Array.from({ length: rate * seconds }, (_, at) => 128 + 8 * Math.sin(at / 4)));
  const head = Buffer.from('RIFF....WAVEfmt ....................data....');
  const sizes = { 4: 36 + samples.length, 16: 16, 24: rate, 28: rate, 40: samples.length };
  for (const [at, size] of Object.entries(sizes)) head.writeUInt32LE(size, Number(at));
  // Plain samples, one channel, one byte each.
  for (const [at, value] of Object.entries({ 20: 1, 22: 1, 32: 1, 34: 8 })) head.writeUInt16LE(value, Number(at));
  // Without a length, the browser takes it for a live stream.
  const headers = { 'content-length': head.length + samples.length };
  return site.add(Buffer.concat([head, samples]), { path, type: 'audio/wav', headers });
}
