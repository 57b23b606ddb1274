// A person's own browser, without a window. `--load-extension` stands in for "Load unpacked".
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CHROME, CHROME_ARGS } from '../../yardstick/products.mjs';
import { BIN, end, Home, startSite, until } from './harness.mjs';

/** A home and a fixture server for one test, with the means to run any binary and to start browsers. */
export async function personFor(test, env) {
  const home = new Home(env);
  const site = await startSite(home.scratch);
  const browsers = [];
  const person = {
    home,
    site,
    bin: BIN,
    extension: join(home.env.TABCLAW_HOME, 'extension'),

    /** Runs `person.bin` to its end, and gives `{ code, stdout, output }`. */
    run: (...args) =>
      new Promise((done) => {
        execFile(person.bin, args, { env: home.env, cwd: home.scratch, timeout: 90_000 }, (error, stdout, stderr) =>
          done({ code: error?.code ?? 0, stdout, output: stdout + stderr }),
        );
      }),

    /** The output of a command that must succeed. */
    async must(...args) {
      const { code, stdout, output } = await person.run(...args);
      assert.equal(code, 0, output);
      return stdout;
    },

    /** Starts the browser whose user data is in `folder`, and gives the way to quit it. */
    startBrowser(folder, { url = 'about:blank', extension = person.extension } = {}) {
      // With Developer mode off, Chrome disables an unpacked extension that reloads.
      const preferences = join(home.scratch, folder, 'Default/Preferences');
      mkdirSync(dirname(preferences), { recursive: true });
      if (!existsSync(preferences)) writeFileSync(preferences, JSON.stringify({ extensions: { ui: { developer_mode: true } } }));
      const flags = ['--headless', `--user-data-dir=${join(home.scratch, folder)}`, `--load-extension=${extension}`];
      const options = { env: { PATH: process.env.PATH, HOME: home.scratch }, stdio: 'ignore' };
      const browser = spawn(CHROME, [...CHROME_ARGS, '--no-first-run', ...flags, url], options);
      const quit = () => end(browser, 'SIGINT');
      browsers.push(quit);
      return quit;
    },

    /** Waits until so many personal profiles are connected, and gives their names. */
    connected(count) {
      const names = async () => {
        const { profiles } = JSON.parse(await person.must('profiles', '--json'));
        const found = profiles.filter(({ kind, connected }) => kind === 'personal' && connected).map(({ name }) => name);
        return found.length === count && found;
      };
      return until(`${count} connected profiles`, names, 60_000);
    },
  };
  test.after(async () => {
    await Promise.all(browsers.map((quit) => quit()));
    site.close();
    await home.remove();
  });
  return person;
}
