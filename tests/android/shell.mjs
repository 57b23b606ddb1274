// The device's shell: the host's `sh`, with a PATH on which each Android program is a stub that calls this process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';

const BORROWED = ['sh', 'base64', 'cut', 'grep', 'head', 'sleep', 'sort', 'tail', 'tr', 'wc'];

function onHost(name) {
  const found = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
  if (!found) throw new Error(`The simulated device needs \`${name}\` on PATH.`);
  return found;
}

// Out go the count, the terminal flag and argv; back come the status, stderr and a has-output flag, then stdout.
const stub = (port) => `#!${onHost('bash')}
[[ \${0##*/} == cat && $# == 0 ]] && exec ${onHost('cat')}
exec 9<>/dev/tcp/127.0.0.1/${port} || exit 1
printf '%s\\0' "$#" "$HAS_TERMINAL" "\${0##*/}" "$@" >&9
for part in status err more; do IFS= read -r -d '' $part <&9 || exit 1; done
printf %s "$err" >&2
[[ $more ]] && ${onHost('cat')} <&9
[[ $status == 137 ]] && kill -KILL $$
exit "$status"
`;

/** `run(name, args, { terminal })` gives `{ out, err, status }`, each optional. */
export async function startShell({ bin, cwd, names, run }) {
  const server = createServer({ noDelay: true }, (socket) => {
    let held = Buffer.alloc(0);
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      held = Buffer.concat([held, chunk]);
      const [count, terminal, name, ...args] = held.toString().split('\0').slice(0, -1);
      if (!names.includes(name) || args.length !== Number(count)) return;
      const { out = '', err = '', status = 0 } = run(name, args, { terminal: Boolean(terminal) }) ?? {};
      socket.end(Buffer.concat([Buffer.from(`${status}\0${err}\0${out.length ? 'y' : ''}\0`), Buffer.from(out)]));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  mkdirSync(bin);
  writeFileSync(join(bin, '.stub'), stub(server.address().port), { mode: 0o755 });
  for (const name of names) symlinkSync('.stub', join(bin, name));
  for (const name of BORROWED) symlinkSync(onHost(name), join(bin, name));

  const running = new Set();
  function hangUp(child) {
    try {
      if (running.delete(child)) process.kill(-child.pid, 'SIGHUP');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
  return {
    hangUp,
    start({ line, terminal }) {
      // A terminal has one output, so the order of stdout and stderr is kept.
      const args = terminal
        ? ['-c', 'exec sh -c "$1" "$0" 2>&1', '/system/bin/sh', line]
        : ['-c', line, '/system/bin/sh'];
      const env = { PATH: bin, HOME: cwd, EXTERNAL_STORAGE: '/sdcard', HAS_TERMINAL: terminal ? 'y' : '' };
      const child = spawn(join(bin, 'sh'), args, { cwd, env, detached: true });
      running.add(child);
      child.on('close', () => running.delete(child));
      child.stdin.on('error', () => {});
      return child;
    },
    stop() {
      running.forEach(hangUp);
      server.close();
    },
  };
}
