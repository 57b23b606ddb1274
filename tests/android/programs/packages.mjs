// `pm` and `cmd`.
import { DEFAULT, parseIntent, resolve } from '../intents.mjs';

const WITHOUT_SCREENS = ['android', 'com.android.systemui', 'com.android.shell', 'com.android.inputmethod.latin'];
const CHOOSER = { app: { package: 'android' }, name: 'com.android.internal.app.ResolverActivity', categories: [] };

const lines = (texts) => ({ out: texts.map((text) => `${text}\n`).join('') });

function listPackages(system, args) {
  const names = [...system.apps.map((app) => app.package), ...WITHOUT_SCREENS];
  if (system.options.adbKeyboard) names.push('com.android.adbkeyboard');
  const part = args.find((arg) => !arg.startsWith('-')) ?? '';
  const wanted = (name) => name.includes(part) && !args.includes(/example|adbkeyboard/.test(name) ? '-s' : '-3');
  return lines(names.filter(wanted).map((name) => `package:${name}`));
}

function brief({ app, name, categories, schemes }) {
  const match = schemes ? '0x208000' : '0x108000';
  const facts = `priority=0 preferredOrder=0 match=${match} specificIndex=-1 isDefault=${categories.includes(DEFAULT)}`;
  return [facts, `${app.package}/${name}`];
}

export function pm(system, [command, ...args]) {
  if (command === 'list' && args[0] === 'packages') return listPackages(system, args.slice(1));
  if (system.options.old) return { err: `Error: unknown command '${command}'\n`, status: 1 };
  if (command !== 'resolve-activity' && command !== 'query-activities') {
    return { out: `Unknown command: ${command}\n`, status: 255 };
  }
  const found = resolve(system.apps, parseIntent(args, ['--brief', '--components']));
  const bare = args.includes('--components');
  if (command === 'resolve-activity') {
    return lines(
      found.length ? brief(found.length > 1 ? CHOOSER : found[0]).slice(bare ? 1 : 0) : ['No activity found'],
    );
  }
  if (!found.length) return lines(['No activities found']);
  if (bare) return lines(found.map((activity) => brief(activity)[1]));
  const entries = found.flatMap((activity, at) => [
    `  Activity #${at}:`,
    ...brief(activity).map((line) => `    ${line}`),
  ]);
  return lines([`${found.length} activities found:`, ...entries]);
}

function clipboard(system, [command, text = '']) {
  if (!system.options.clipboard) return { err: 'No shell command implementation.\n' };
  if (command === 'get-text') return lines([system.state.system.clipboard]);
  if (command !== 'set-text') return { out: `Unknown command: ${command}\n`, status: 255 };
  system.state.system.clipboard = text;
}

export function cmd(system, [service, ...args]) {
  if (service === 'package') return pm(system, args);
  if (service === 'clipboard') return clipboard(system, args);
  return { err: `cmd: Can't find service: ${service}\n`, status: 20 };
}
