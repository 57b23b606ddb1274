// `uiautomator` and `screencap`.
import { posix } from 'node:path';
import { reason } from '../files.mjs';
import { toPng } from '../ui/png.mjs';
import { toXml } from '../ui/xml.mjs';

const REGISTERED =
  'UiAutomationService android.accessibilityservice.IAccessibilityServiceClient$Stub$Proxy@5e2f1c7already registered!';

export const DUMP_FAULTS = {
  idle: { err: 'ERROR: could not get idle state.\n' },
  'null-root': { err: 'ERROR: null root node returned by UiTestAutomationBridge.\n' },
  killed: { status: 137 },
  'already-registered': { err: `java.lang.IllegalStateException: ${REGISTERED}\n`, status: 137 },
  silent: {},
  broken: {},
};

const DISPLAYS_WARNING = `[Warning] Multiple displays were found, but no display id was specified! \
Defaulting to the first display found, however this default is not guaranteed to be consistent across captures.
A display id should be specified.
See "dumpsys SurfaceFlinger --display-id" for valid display IDs.
`;

export function uiautomator(system, [command, ...args], { terminal }) {
  if (command !== 'dump') return { err: 'Usage: uiautomator <subcommand> [options]\n' };
  const fault = system.dumpFaults.find(({ count }) => count > 0);
  if (fault) {
    fault.count--;
    if (fault.kind !== 'broken') return DUMP_FAULTS[fault.kind];
  }
  const { app } = system.front;
  const whole = toXml(system, args.includes('--compressed'));
  const xml = fault ? whole.slice(0, whole.length * 0.6) : whole;
  app.afterDump?.(system.state[app.key]);

  const path = posix.resolve('/', args.findLast((arg) => !arg.startsWith('-')) ?? '/sdcard/window_dump.xml');
  const done = `UI hierchary dumped to: ${path}\n`;
  if (path === '/dev/tty' && terminal) return { out: xml + done };
  try {
    system.files.write(path, xml);
  } catch {
    // The real one tells only logcat, and reports success.
  }
  return { out: done };
}

export function screencap(system, args) {
  const path = args.find((arg, at) => !arg.startsWith('-') && args[at - 1] !== '-d');
  if (!args.includes('-p') && !path?.endsWith('.png')) return { err: 'screencap: only PNG is simulated\n', status: 1 };
  const err = system.options.multiDisplay && !args.includes('-d') ? DISPLAYS_WARNING : '';
  if (!path) return { err, out: toPng(system) };
  try {
    system.files.write(path, toPng(system));
    return { err };
  } catch (error) {
    return { err: `Error opening file: ${path} (${reason(error)})\n`, status: 1 };
  }
}
