// `am` and `monkey`.
import { DEFAULT, describe, filtersOf, LAUNCHER, MAIN, parseIntent, resolve, Thrown } from '../intents.mjs';
import { ADB_IME } from '../system.mjs';
import { Editor } from '../ui/editor.mjs';

function refusal(intent) {
  if (!intent.component) return `Error: Activity not started, unable to resolve ${describe(intent, '0x10000000')}\n`;
  const { package: owner, name } = intent.component;
  return `Error type 3\nError: Activity class {${owner}/${name.startsWith('.') ? owner : ''}${name}} does not exist.\n`;
}

function start(system, args) {
  const intent = parseIntent(args, ['-W', '-S']);
  let out = `Starting: ${describe(intent)}\n`;
  // Only a filter with DEFAULT takes an intent that names no class, and most launcher entries lack it.
  const [target] = resolve(system.apps, { ...intent, categories: [...intent.categories, DEFAULT] });
  if (!target) return { out, err: refusal(intent) };
  const { app, name } = target;
  const component = `${app.package}/${name}`;
  if (!filtersOf(app).some((filter) => filter.name === name)) {
    const denial = `starting ${describe(intent, '0x10000000')} from null (pid=9120, uid=2000) not exported from uid 10154`;
    throw new Thrown('SecurityException', `Permission Denial: ${denial}`);
  }

  const extras = Object.entries(intent.extras).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  system.log(['start', component, intent.action, intent.data, ...extras].filter(Boolean).join(' '));
  if (args.includes('-S')) system.forceStop(app);
  let err = '';
  if (name === app.main && !intent.data && system.tasks.has(app)) {
    err =
      system.front.app === app
        ? 'Warning: Activity not started, intent has been delivered to currently running top-most instance.\n'
        : 'Warning: Activity not started, its current task has been brought to the front\n';
    system.launch(app);
  } else {
    system.push(app, name, intent);
  }
  if (args.includes('-W')) out += `Status: ok\nActivity: ${component}\nTotalTime: 212\nWaitTime: 215\nComplete\n`;
  return { out, err };
}

/** Says the same whether anyone listened or not. */
function broadcast(system, args) {
  const intent = parseIntent(args);
  const { msg } = intent.extras;
  system.log(`broadcast ${intent.action}`);
  const listening = system.options.adbKeyboard && system.state.system.ime === ADB_IME;
  const editor =
    listening && (intent.package ?? 'com.android.adbkeyboard') === 'com.android.adbkeyboard' && Editor.of(system);
  if (editor && intent.action === 'ADB_INPUT_B64' && msg) editor.insert(Buffer.from(String(msg), 'base64').toString());
  if (editor && intent.action === 'ADB_INPUT_TEXT' && msg) editor.insert(String(msg));
  if (editor && intent.action === 'ADB_CLEAR_TEXT') {
    editor.selectAll();
    editor.insert('');
  }
  return { out: `Broadcasting: ${describe(intent, '0x400000')}\nBroadcast completed: result=0\n` };
}

export function am(system, [command, ...args]) {
  if (command === 'start' || command === 'start-activity') return start(system, args);
  if (command === 'broadcast') return broadcast(system, args);
  if (command !== 'force-stop') return { out: `Unknown command: ${command}\n`, status: 255 };
  system.log(`force-stop ${args[0]}`);
  for (const app of system.apps) if (app.package === args[0]) system.forceStop(app);
}

export function monkey(system, args) {
  const after = (option) => (args.includes(option) ? args[args.indexOf(option) + 1] : undefined);
  const echo = system.options.old
    ? ''
    : `${args.map((arg) => `  bash arg: ${arg}\n`).join('')}args: [${args.join(', ')}]\n`;
  if (!/^\d+$/.test(args.at(-1))) return { out: echo, err: '** Error: Count not specified\n', status: 255 };
  const [target] = resolve(system.apps, { action: MAIN, categories: [after('-c') ?? LAUNCHER], package: after('-p') });
  if (!target) return { out: `${echo}** No activities found to run, monkey aborted.\n`, status: 252 };
  system.log(`start ${target.app.package}/${target.name} ${MAIN}`);
  system.launch(target.app);
  const network = '## Network stats: elapsed time=14ms (0ms mobile, 0ms wifi, 14ms not connected)';
  return { out: `${echo}Events injected: ${args.at(-1)}\n${network}\n` };
}
