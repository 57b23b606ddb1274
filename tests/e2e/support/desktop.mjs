// A desktop of the test's own: an X server, a window manager, and programs started on it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { end } from './harness.mjs';

export class Desktop {
  programs = [];

  static async start() {
    const desktop = new Desktop();
    const server = desktop.spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1400x900x24', '-nolisten', 'tcp'], {}, 'pipe');
    await once(server, 'spawn');
    const [number] = await once(server.stdout, 'data');
    desktop.display = `:${String(number).trim()}`;
    await once(desktop.spawn('openbox', []), 'spawn');
    return desktop;
  }

  spawn(command, args, env = {}, stdout = 'ignore') {
    const options = { env: { PATH: process.env.PATH, DISPLAY: this.display, ...env }, stdio: ['ignore', stdout, 'ignore'] };
    const program = spawn(command, args, options);
    this.programs.push(program);
    return program;
  }

  xdotool(...args) {
    return execFileSync('xdotool', args, { stdio: 'pipe', env: { PATH: process.env.PATH, DISPLAY: this.display } }).toString().trim();
  }

  /** The title of the window with the focus. A browser window has its active tab's. */
  activeTitle() {
    try {
      return this.xdotool('getactivewindow', 'getwindowname');
    } catch {
      // Between one window and the next, none has it.
      return '';
    }
  }

  /** With PICTURES naming a folder, saves the screen or the focused window there, for the docs. It needs scrot. */
  picture(name, part = 'screen') {
    if (!name || !process.env.PICTURES) return;
    const args = ['--overwrite', '--delay', '1', ...(part === 'window' ? ['--focused'] : []), `${process.env.PICTURES}/${name}.png`];
    execFileSync('scrot', args, { env: { PATH: process.env.PATH, DISPLAY: this.display } });
  }

  async stop() {
    for (const program of this.programs.reverse()) await end(program);
  }
}
