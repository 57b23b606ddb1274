// The services that run a command line: `exec:`, `shell:` and `shell,v2:`.
import { constants } from 'node:os';

const [STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN] = [0, 1, 2, 3, 4];

function packet(id, bytes) {
  const header = Buffer.from([id, 0, 0, 0, 0]);
  header.writeUInt32LE(bytes.length, 1);
  return Buffer.concat([header, bytes]);
}

/** What a service name asks for, or nothing if it is not a command that this device knows. */
export function parseCommand(name, old) {
  const [, service, flags, line] = /^(exec|shell)((?:,[^:]*)?):(.*)$/s.exec(name) ?? [];
  if (!service || ((old || service === 'exec') && flags) || (old && service === 'exec')) return undefined;
  const has = (flag) => flags.split(',').includes(flag);
  const framed = has('v2');
  const crlf = service === 'shell' && (has('pty') || !(framed || has('raw')));
  // adbd gives every unframed command a terminal, a raw one if need be.
  return { line, framed, crlf, terminal: crlf || !framed };
}

/** Joins a running shell to its stream. */
export function serveCommand(stream, child, { framed, crlf }) {
  const send = (id) => (chunk) => {
    const bytes = crlf ? Buffer.from(chunk.toString('latin1').replaceAll('\n', '\r\n'), 'latin1') : chunk;
    if (stream.writable) stream.write(framed ? packet(id, bytes) : bytes);
  };
  child.stdout.on('data', send(STDOUT));
  child.stderr.on('data', send(STDERR));
  child.on('close', (code, signal) => {
    if (!stream.writable) return;
    if (framed) stream.write(packet(EXIT, Buffer.from([code ?? 128 + constants.signals[signal]])));
    stream.end();
  });

  let held = Buffer.alloc(0);
  stream.on('data', (chunk) => {
    if (!framed) return child.stdin.write(chunk);
    held = Buffer.concat([held, chunk]);
    while (held.length >= 5 && held.length >= 5 + held.readUInt32LE(1)) {
      const end = 5 + held.readUInt32LE(1);
      if (held[0] === STDIN) child.stdin.write(held.subarray(5, end));
      if (held[0] === CLOSE_STDIN) child.stdin.end();
      held = held.subarray(end);
    }
  });
}
