// The programs on the device's PATH. Each takes (system, args, { terminal }) and gives { out, err, status }.
import { Thrown } from '../intents.mjs';
import { am, monkey } from './activities.mjs';
import { dumpsys } from './dumpsys.mjs';
import { cat, ls, mkdir, rm, touch } from './files.mjs';
import { input } from './input.mjs';
import { cmd, pm } from './packages.mjs';
import { getprop, ime, pidof, settings, wm } from './properties.mjs';
import { screencap, uiautomator } from './screen.mjs';

const reportingExceptions = (program) => (system, args, context) => {
  try {
    return program(system, args, context);
  } catch (error) {
    if (!(error instanceof Thrown)) throw error;
    const trace = `${error.message}\n\tat android.os.ShellCommand.exec(ShellCommand.java:38)\n`;
    if (system.options.old) return { err: trace, status: 1 };
    return { err: `\nException occurred while executing '${args[0]}':\n${trace}`, status: 255 };
  }
};

export function programsFor({ old }) {
  const android = { am, dumpsys, getprop, ime, input, monkey, pm, screencap, settings, uiautomator, wm };
  const all = { ...android, cat, ls, mkdir, rm, touch, ...(!old && { cmd, pidof }) };
  return Object.fromEntries(Object.entries(all).map(([name, program]) => [name, reportingExceptions(program)]));
}
