// The `sync:` service, in its first version: STAT, LIST, RECV, SEND and QUIT.
import { mkdirSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { posix } from 'node:path';
import { reason } from '../files.mjs';

const MAX_CHUNK = 64 * 1024;
const MAX_PATH = 1024;

function words(id, ...numbers) {
  const bytes = Buffer.alloc(4 + 4 * numbers.length);
  bytes.write(id);
  numbers.forEach((number, at) => bytes.writeUInt32LE(number >>> 0, 4 + 4 * at));
  return bytes;
}

/** Mode, size and time; all zero for what is not there. */
function status(hostPath) {
  try {
    const { mode, size, mtimeMs } = statSync(hostPath);
    return [mode, size, mtimeMs / 1000];
  } catch {
    return [0, 0, 0];
  }
}

export function serveSync(stream, files, log) {
  let held = Buffer.alloc(0);
  let upload;
  const reply = (...parts) => stream.write(Buffer.concat(parts));
  const fail = (message) =>
    stream.end(Buffer.concat([words('FAIL', Buffer.byteLength(message)), Buffer.from(message)]));

  const requests = {
    STAT: (path) => reply(words('STAT', ...status(files.pathOf(path)))),
    LIST(path) {
      const isFolder = status(files.pathOf(path))[0] & 0o040000;
      for (const name of isFolder ? readdirSync(files.pathOf(path)) : []) {
        reply(words('DENT', ...status(files.pathOf(`${path}/${name}`)), Buffer.byteLength(name)), Buffer.from(name));
      }
      reply(words('DONE', 0, 0, 0, 0));
    },
    RECV(path) {
      let bytes;
      try {
        bytes = files.read(path);
      } catch (error) {
        return fail(`${error.code === 'EISDIR' ? 'read' : 'open'} failed: ${reason(error)}`);
      }
      log(`pull ${path}`);
      for (let at = 0; at < bytes.length; at += MAX_CHUNK) {
        const chunk = bytes.subarray(at, at + MAX_CHUNK);
        reply(words('DATA', chunk.length), chunk);
      }
      reply(words('DONE', 0));
    },
    SEND(spec) {
      if (!spec.includes(',')) return fail('missing , in ID_SEND');
      upload = { path: spec.slice(0, spec.lastIndexOf(',')), chunks: [] };
    },
    QUIT: () => stream.end(),
  };

  function store({ path, chunks }, time) {
    try {
      if (files.isWritable(path)) mkdirSync(files.pathOf(posix.dirname(path)), { recursive: true });
      files.write(path, Buffer.concat(chunks));
      utimesSync(files.pathOf(path), time, time);
    } catch (error) {
      return fail(`couldn't create file: ${reason(error)}`);
    }
    log(`push ${path}`);
    reply(words('OKAY', 0));
  }

  stream.on('data', (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 8 && stream.writable) {
      const [id, number] = [held.toString('latin1', 0, 4), held.readUInt32LE(4)];
      const length = id === 'DONE' ? 0 : number;
      if (length > (upload ? MAX_CHUNK : MAX_PATH)) return fail(upload ? 'oversize data message' : 'path too long');
      if (held.length < 8 + length) return;
      const body = held.subarray(8, 8 + length);
      held = held.subarray(8 + length);
      if (!upload) {
        if (requests[id]) requests[id](body.toString().split('\0')[0]);
        else fail(`unknown command ${Buffer.from(id, 'latin1').reverse().toString('hex')}`);
      } else if (id === 'DATA') {
        upload.chunks.push(body);
      } else if (id === 'DONE') {
        store(upload, number);
        upload = undefined;
      } else {
        fail('invalid data message');
      }
    }
  });
}
