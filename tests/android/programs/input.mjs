// `input`.
import { illegal, Thrown } from '../intents.mjs';
import { keyName, press, type } from '../ui/keys.mjs';
import { swipe, tap } from '../ui/touch.mjs';

const SOURCES = ['keyboard', 'touchscreen', 'touchpad', 'mouse', 'stylus', 'dpad'];
const KEY_MAP = /^[ -~\n\tçÇß]*$/;

function numbers(command, words) {
  if (words.some((word) => !/^[+-]?(\d+\.?\d*|\.\d+)$/.test(word))) {
    throw illegal(`Error: Invalid arguments for command: ${command}`);
  }
  return words.map(Number);
}

const COMMANDS = {
  tap: { needs: 2, run: (system, args) => tap(system, ...numbers('tap', args.slice(0, 2))) },
  swipe: {
    needs: 4,
    run(system, args) {
      const [x, y, toX, toY, ms = -1] = numbers('swipe', args.slice(0, 5));
      if (!Number.isInteger(ms)) throw illegal('Error: Invalid arguments for command: swipe');
      swipe(system, x, y, toX, toY, ms < 0 ? 300 : ms);
    },
  },
  text: {
    needs: 1,
    run(system, [text]) {
      if (!KEY_MAP.test(text)) throw new Thrown('NullPointerException', 'Attempt to get length of null array');
      type(system, text.replaceAll('%s', ' '));
    },
  },
  keyevent: {
    needs: 1,
    run(system, args) {
      for (const word of args.filter((arg) => !arg.startsWith('--'))) {
        const key = keyName(word, system.options.old);
        system.log(`key ${key}`);
        press(system, key);
      }
    },
  },
  keycombination: {
    needs: 1,
    run(system, args) {
      const words = args[0] === '-t' ? args.slice(2) : args;
      const keys = words.map((word) => keyName(word));
      if (keys.includes('UNKNOWN')) throw illegal(`Unknown keycode: ${words[keys.indexOf('UNKNOWN')]}`);
      if (keys.length < 2) throw illegal('keycombination requires at least 2 keycodes');
      system.log(`key ${keys.join('+')}`);
      const held = {};
      for (const key of keys) {
        const modifier = /^(CTRL|SHIFT)_/.exec(key)?.[1];
        if (modifier) held[modifier.toLowerCase()] = true;
        else press(system, key, held);
      }
    },
  },
};

export function input(system, args) {
  const { old } = system.options;
  const [name, ...rest] = SOURCES.includes(args[0]) ? args.slice(1) : args;
  const usage = 'Usage: input [<source>] <command> [<arg>...]\n';
  if (!name) return { out: usage };
  if (!Object.hasOwn(COMMANDS, name) || (old && name === 'keycombination')) {
    return old ? { err: `Error: Unknown command: ${name}\n${usage}` } : { out: `Unknown command: ${name}\n` };
  }
  if (rest.length < COMMANDS[name].needs) throw illegal(`Argument expected after "${args.at(-1)}"`);
  if (old && name === 'text' && rest.length > 1) return { err: `Error: Invalid arguments for command: text\n${usage}` };
  COMMANDS[name].run(system, rest);
}
