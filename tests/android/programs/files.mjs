// File programs, on device paths.
import { appendFileSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { reason } from '../files.mjs';

function onEachPath(name, act, fallback = []) {
  return ({ files }, args) => {
    const flags = args.filter((arg) => arg.startsWith('-')).join('');
    const paths = args.filter((arg) => !arg.startsWith('-'));
    const out = [];
    let err = '';
    for (const path of paths.length ? paths : fallback) {
      try {
        out.push(Buffer.from(act(files, path, flags) ?? ''));
      } catch (error) {
        err += `${name}: ${path}: ${reason(error)}\n`;
      }
    }
    return { out: Buffer.concat(out), err, status: err ? 1 : 0 };
  };
}

function listing(files, path) {
  const names = statSync(files.pathOf(path)).isDirectory() ? readdirSync(files.pathOf(path)) : [path];
  return names.map((name) => `${name}\n`).join('');
}

export const cat = onEachPath('cat', (files, path) => files.read(path));
export const ls = onEachPath('ls', listing, ['/']);
export const touch = onEachPath('touch', (files, path) => appendFileSync(files.pathOf(path), ''));
export const mkdir = onEachPath('mkdir', (files, path, flags) => {
  mkdirSync(files.pathOf(path), { recursive: flags.includes('p') });
});
export const rm = onEachPath('rm', (files, path, flags) => {
  if (files.pathOf(path) === files.pathOf('/')) throw Object.assign(new Error(path), { code: 'EROFS' });
  rmSync(files.pathOf(path), { force: flags.includes('f'), recursive: /r/i.test(flags) });
});
