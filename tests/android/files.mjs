// The device's file system: a scratch folder that stands for `/`.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';

const REASONS = {
  ENOENT: 'No such file or directory',
  EISDIR: 'Is a directory',
  ERR_FS_EISDIR: 'Is a directory',
  ENOTDIR: 'Not a directory',
  EEXIST: 'File exists',
  EROFS: 'Read-only file system',
};

export const reason = (error) => REASONS[error.code] ?? 'Invalid argument';

const canonical = (path) =>
  posix.resolve('/', path).replace(/^\/storage\/(emulated\/0|self\/primary)(?=\/|$)/, '/sdcard');

export class Files {
  /** `generated` maps a device path to a function that gives its text. */
  constructor(folder, generated) {
    this.folder = folder;
    this.generated = generated;
    mkdirSync(folder);
  }

  reset() {
    for (const name of readdirSync(this.folder)) rmSync(join(this.folder, name), { recursive: true });
    for (const path of ['/sdcard/Download', '/data/local/tmp']) mkdirSync(this.pathOf(path), { recursive: true });
  }

  pathOf(path) {
    return join(this.folder, canonical(path));
  }

  isWritable(path) {
    return /^\/(sdcard|data\/local\/tmp)\//.test(canonical(path));
  }

  read(path) {
    const generate = this.generated[canonical(path)];
    return generate ? Buffer.from(generate()) : readFileSync(this.pathOf(path));
  }

  write(path, bytes) {
    if (!this.isWritable(path)) throw Object.assign(new Error(path), { code: 'EROFS' });
    writeFileSync(this.pathOf(path), bytes);
  }
}
