// `getprop`, `wm`, `pidof`, `settings` and `ime`.
import { ADB_IME, LATIN_IME } from '../system.mjs';
import { HEIGHT, WIDTH } from '../ui/layout.mjs';

const unknown = (command) => ({ out: `Unknown command: ${command}\n`, status: 255 });

export function getprop({ options }, [name, fallback = '']) {
  const properties = new Map([
    ['ro.build.version.release', options.old ? '4.4.4' : '16'],
    ['ro.build.version.sdk', options.old ? '19' : '36'],
    ['ro.product.manufacturer', 'Example'],
    ['ro.product.model', options.model],
    ['sys.boot_completed', '1'],
  ]);
  if (name) return { out: `${properties.get(name) ?? fallback}\n` };
  return { out: [...properties].map(([key, value]) => `[${key}]: [${value}]\n`).join('') };
}

export function wm(_, [command]) {
  if (command === 'size') return { out: `Physical size: ${WIDTH}x${HEIGHT}\n` };
  return command === 'density' ? { out: 'Physical density: 420\n' } : unknown(command);
}

export function pidof(system, names) {
  const pids = names.map((name) => system.pidOf(name)).filter(Boolean);
  return pids.length ? { out: `${pids.join(' ')}\n` } : { status: 1 };
}

export function settings({ state }, [command, table, name]) {
  if (command !== 'get') return { err: `Invalid command: ${command}\n`, status: 255 };
  const values = {
    'secure default_input_method': state.system.ime,
    'secure enabled_input_methods': state.system.enabledImes.join(':'),
    'global wifi_on': Number(state.settings.wifi),
    'global bluetooth_on': Number(state.settings.bluetooth),
    'global airplane_mode_on': Number(state.settings.airplane),
  };
  return { out: `${values[`${table} ${name}`] ?? null}\n` };
}

export function ime(system, [command, ...args]) {
  const state = system.state.system;
  const installed = system.options.adbKeyboard ? [LATIN_IME, ADB_IME] : [LATIN_IME];
  const enabled = installed.filter((id) => state.enabledImes.includes(id));
  if (command === 'list') {
    const ending = args.includes('-s') ? '\n' : ':\n';
    return { out: (args.includes('-a') ? installed : enabled).map((id) => id + ending).join('') };
  }
  const verb = { enable: 'enabled', disable: 'disabled', set: 'selected' }[command];
  if (!verb) return unknown(command);
  const id = args.at(-1);
  if (!(command === 'set' ? enabled : installed).includes(id)) {
    return { err: `Unknown input method ${id} cannot be ${verb} for user #0\n`, status: 255 };
  }
  system.log(`ime ${command} ${id}`);
  if (command === 'set') {
    state.ime = id;
    return { out: `Input method ${id} selected for user #0\n` };
  }
  const enabling = command === 'enable';
  state.enabledImes = installed.filter((other) => (other === id ? enabling : enabled.includes(other)));
  if (!enabling && state.ime === id) state.ime = state.enabledImes[0] ?? '';
  return { out: `Input method ${id}: ${enabled.includes(id) === enabling ? 'already' : 'now'} ${verb} for user #0\n` };
}
