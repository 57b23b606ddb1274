// A real adb server on a port of its own, and simulated devices for it: see tests/android/README.md.
import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Device } from '../../android/device.mjs';

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function startAdb({ started = true } = {}) {
  const home = mkdtempSync(join(tmpdir(), 'tabclaw-adb-'));
  const port = await freePort();
  // With these the server looks for no emulator, USB device or mDNS service.
  const env = {
    ANDROID_ADB_SERVER_PORT: String(port),
    ANDROID_ADB_LOG_PATH: join(home, 'adb.log'),
    ADB_EMU: '0',
    ADB_LOCAL_TRANSPORT_MAX_PORT: '1',
    ADB_USB: '0',
    ADB_MDNS: '0',
  };
  const options = { env: { PATH: process.env.PATH, HOME: home, ...env }, timeout: 60_000 };
  let stopped = false;

  /** Gives `{ code, stdout, stderr, bytes }`, where `bytes` is stdout undecoded. */
  const run = (...args) =>
    new Promise((resolve, reject) => {
      // The client would start the server again.
      if (stopped)
        return resolve({ code: 1, stdout: '', stderr: 'the adb server was stopped', bytes: Buffer.alloc(0) });
      const done = (error, bytes, stderr) => {
        if (error?.code === 'ENOENT') reject(new Error('These tests need `adb` on PATH (Debian: apt install adb).'));
        else resolve({ code: error ? error.code : 0, stdout: String(bytes), stderr: String(stderr), bytes });
      };
      execFile('adb', args, { ...options, encoding: 'buffer', maxBuffer: 2 ** 28 }, done).stdin.end();
    });

  function stop() {
    if (stopped) return;
    stopped = true;
    process.off('exit', stop);
    spawnSync('adb', ['kill-server'], options);
    rmSync(home, { recursive: true, force: true });
  }
  process.on('exit', stop);

  if (started) {
    const { code, stderr } = await run('start-server');
    if (code !== 0) throw new Error(`adb start-server failed: ${stderr}`);
  }
  return { env, home, port, run, stop };
}

export async function startPhone(adb, { connect = true, ...options } = {}) {
  const phone = await Device.start(adb, options);
  if (connect) await phone.plugIn();
  return phone;
}
