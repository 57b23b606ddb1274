// What the programs act on: installed apps, their tasks of activities, and the window in front.
import { APPS, launcher } from './apps/index.mjs';
import { HEIGHT, KEYBOARD_TOP, layOut, WIDTH } from './ui/layout.mjs';

export const LATIN_IME = 'com.android.inputmethod.latin/.LatinIME';
export const ADB_IME = 'com.android.adbkeyboard/.AdbIME';

const notifications = () => [
  { package: 'com.example.bank', title: 'Example Bank', text: 'Your verification code is 482913. Do not share it.' },
  { package: 'com.example.chat', title: 'Sam', text: 'Lunch at noon (the usual place)?\nI can book.' },
  { package: 'com.example.shop', title: 'Order shipped', text: 'Your parcel arrives on Friday.' },
];

export class System {
  apps = APPS;
  events = [];
  state = {};

  constructor(options, files) {
    this.options = options;
    this.files = files;
    this.reset();
  }

  reset() {
    for (const app of APPS) this.state[app.key] = app.state?.() ?? {};
    this.state.system = { clipboard: '', ime: LATIN_IME, enabledImes: [LATIN_IME], notifications: notifications() };
    this.events.length = 0;
    this.dumpFaults = [];
    /** Each app's stack of activities; the last entry is in front. */
    this.tasks = new Map();
    this.running = new Set();
    this.launch(launcher);
  }

  log(event) {
    this.events.push(event);
  }

  get front() {
    return [...this.tasks.values()].at(-1).at(-1);
  }

  pidOf(name) {
    return this.running.has(name) ? 4100 + 37 * APPS.findIndex((app) => app.package === name) : undefined;
  }

  #raise(app) {
    const stack = this.tasks.get(app) ?? [];
    if (this.tasks.size && this.front.app !== app) this.keyboardUp = false;
    this.tasks.delete(app);
    this.tasks.set(app, stack);
    this.running.add(app.package);
    return stack;
  }

  /** As a tap on its icon: an app that is running comes back as it was left. */
  launch(app) {
    if (this.tasks.has(app)) this.#raise(app);
    else this.push(app, app.main);
  }

  push(app, name, args = {}) {
    this.#raise(app).push({ app, name, args, scroll: {} });
    this.keyboardUp = false;
    app.onCreate?.(this.state[app.key], name, args);
  }

  finish() {
    const { app } = this.front;
    if (app === launcher) return;
    this.keyboardUp = false;
    this.tasks.get(app).pop();
    if (!this.tasks.get(app).length) this.tasks.delete(app);
  }

  forceStop(app) {
    if (app === launcher) return;
    this.keyboardUp = false;
    this.tasks.delete(app);
    this.running.delete(app.package);
    app.onStop?.(this.state[app.key]);
  }

  home() {
    this.launch(launcher);
  }

  back() {
    if (this.keyboardShown) this.keyboardUp = false;
    else if (this.front.dialog) this.front.dialog = undefined;
    else this.finish();
  }

  /** ADBKeyBoard has no keys to show. */
  get keyboardShown() {
    return Boolean(this.keyboardUp && this.options.keyboard && this.state.system.ime === LATIN_IME);
  }

  /** The active window, laid out afresh from the state. A dialog is a window of its own. */
  window() {
    const activity = this.front;
    const context = {
      system: this,
      state: this.state[activity.app.key],
      args: activity.args,
      go: (name, args) => this.push(activity.app, name, args),
      finish: () => this.finish(),
      hideKeyboard: () => (this.keyboardUp = false),
      show: (dialog) => {
        this.keyboardUp = false;
        activity.dialog = dialog(() => (activity.dialog = undefined));
      },
    };
    const view = activity.dialog ?? activity.app.screens[activity.name](context);
    return layOut(view, view.at ?? [0, 0, WIDTH, this.keyboardShown ? KEYBOARD_TOP : HEIGHT], activity.scroll);
  }
}
