// The whole device: its TCP port, the services behind it, and the faults that a test can order.
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseCommand, serveCommand } from './adb/command.mjs';
import { Link } from './adb/link.mjs';
import { serveSync } from './adb/sync.mjs';
import { shop } from './apps/shop.mjs';
import { Files } from './files.mjs';
import { programsFor } from './programs/index.mjs';
import { DUMP_FAULTS } from './programs/screen.mjs';
import { startShell } from './shell.mjs';
import { System } from './system.mjs';
import { namingPackage, WebView } from './webview.mjs';

const CHROME_APP = 'com.android.chrome';

const DEFAULTS = { keyboard: true, hintAttribute: true, model: 'Simulated Phone' };
/** Linux starts no program with a longer argument. */
const MAX_LINE_BYTES = 128 * 1024 - 1;

export class Device {
  commands = [];
  busyMs = 0;
  #scratch = mkdtempSync(join(tmpdir(), 'tabclaw-phone-'));
  #webView = new WebView(join(this.#scratch, 'webview'));
  #links = new Set();
  #traps = [];
  #cable = 'out';
  #unplugging;
  #adb;
  #files;
  #system;
  #shell;
  #server;

  /** `adb.run(...args)` runs the adb client against the server that this device is for. */
  static async start(adb, options) {
    const device = new Device();
    await device.#boot(adb, options);
    return device;
  }

  async #boot(adb, options) {
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    this.options = { ...DEFAULTS, ...Object.fromEntries(given) };
    this.#adb = adb;
    this.folder = join(this.#scratch, 'root');
    this.#files = new Files(this.folder, { '/proc/net/unix': () => this.#unixSockets() });
    this.#files.reset();
    this.#system = new System(this.options, this.#files);
    const programs = programsFor(this.options);
    this.#shell = await startShell({
      bin: join(this.#scratch, 'bin'),
      cwd: this.folder,
      names: Object.keys(programs),
      run: (name, args, context) => programs[name](this.#system, args, context),
    });
    this.#server = createServer((socket) => this.#greet(socket));
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.serial = `127.0.0.1:${this.#server.address().port}`;
  }

  get app() {
    return this.#system.front.app.package;
  }

  get state() {
    return this.#system.state;
  }

  get events() {
    return this.#system.events;
  }

  pathOf(devicePath) {
    return this.#files.pathOf(devicePath);
  }

  open(name) {
    const app = this.#system.apps.find((app) => app.package === name);
    if (!app) throw new Error(`The device has no package ${name}.`);
    this.#system.launch(app);
  }

  async showWeb(url) {
    this.state.shop.helpUrl = url;
    this.#system.launch(shop);
    if (this.#system.front.name !== '.HelpActivity') this.#system.push(shop, '.HelpActivity');
    await this.#webView.show(url);
  }

  /** All is done at once, but for plugging in a device that a fault took away. */
  async reset() {
    this.#system.reset();
    this.#files.reset();
    this.#webView.forgetPage();
    this.#traps = [];
    this.commands.length = 0;
    this.busyMs = 0;
    if (this.#cable === 'pulled' || this.#cable === 'offline') await this.plugIn();
  }

  failDumps(kind, count = 1) {
    if (!DUMP_FAULTS[kind]) throw new Error(`No dump fault ${kind}; there are ${Object.keys(DUMP_FAULTS).join(', ')}.`);
    this.#system.dumpFaults.push({ kind, count });
  }

  pullCableOn(pattern, { after = false } = {}) {
    this.#traps.push({ pattern, kind: after ? 'pull-after' : 'pull' });
  }

  hangOn(pattern) {
    this.#traps.push({ pattern, kind: 'hang' });
  }

  /** The server forgets the device, as it forgets one on USB. Merely closing the socket would have it dial again. */
  unplug() {
    this.#cable = 'pulled';
    for (const link of this.#links) link.mute = true;
    return (this.#unplugging = this.#adb.run('disconnect', this.serial));
  }

  async plugIn() {
    if (this.#cable === 'in') return;
    if (this.#cable === 'offline') this.unplug();
    if (this.#unplugging) {
      await this.#unplugging;
      await this.#untilListed(undefined);
    }
    this.#cable = 'in';
    await this.#adb.run('connect', this.serial);
    await this.#untilListed(this.options.unauthorised ? 'unauthorized' : 'device');
  }

  async goOffline() {
    this.#cable = 'offline';
    for (const link of this.#links) link.close();
    await this.#untilListed('offline');
  }

  async authorise() {
    this.options.unauthorised = false;
    for (const link of this.#links) link.accept();
    await this.#untilListed('device');
  }

  async stop() {
    if (this.#links.size) await this.unplug();
    for (const link of this.#links) link.close();
    this.#server.close();
    this.#shell.stop();
    await this.#webView.stop();
    // Chromium's helpers write for a moment after it has ended, and only this form looks into a folder again.
    await rm(this.#scratch, { recursive: true, force: true, maxRetries: 10 });
  }

  async #untilListed(wanted) {
    for (const deadline = Date.now() + 30_000; ;) {
      const { stdout } = await this.#adb.run('devices');
      if (stdout.split(`${this.serial}\t`)[1]?.split('\n')[0] === wanted) return;
      if (Date.now() > deadline) throw new Error(`adb never listed ${this.serial} as ${wanted ?? 'gone'}:\n${stdout}`);
    }
  }

  #greet(socket) {
    const { old, model } = this.options;
    const product = `ro.product.name=simulated;ro.product.model=${model};ro.product.device=simulated;`;
    const link = new Link(socket, {
      version: old ? 0x01000000 : 0x01000001,
      maxPayload: old ? 4096 : 1024 * 1024,
      banner: `device::${product}${old ? '' : 'features=shell_v2,cmd,fixed_push_mkdir'}`,
      trustsHost: () => !this.options.unauthorised,
      service: async (name) => {
        const opened = performance.now();
        const serve = await this.#service(name);
        return serve && ((stream) => serve(stream.on('close', () => (this.busyMs += performance.now() - opened))));
      },
    });
    link.mute = this.#cable === 'pulled' || this.#cable === 'offline';
    this.#links.add(link);
    socket.on('close', () => this.#links.delete(link));
  }

  async #service(name) {
    const command = parseCommand(name, this.options.old);
    const isSocket = this.#debugSockets().some((socket) => name === `localabstract:${socket}`);
    if (!command && name !== 'sync:' && !isSocket) return undefined;
    if (command && Buffer.byteLength(command.line) > MAX_LINE_BYTES) return undefined;
    if (command) this.commands.push(command.line);

    const trap = this.#springTrap(command?.line ?? name);
    if (trap === 'hang') return (stream) => stream.resume();
    if (trap === 'pull-after' && command) {
      return () => {
        const child = this.#shell.start(command).on('close', () => this.unplug());
        child.stdout.resume();
        child.stderr.resume();
      };
    }
    if (trap) return () => this.unplug();

    if (command) {
      return (stream) => {
        const child = this.#shell.start(command);
        stream.on('close', () => this.#shell.hangUp(child));
        serveCommand(stream, child, command);
      };
    }
    if (!isSocket) return (stream) => serveSync(stream, this.#files, (event) => this.#system.log(event));
    const socket = await this.#webView.connect(this.state.shop.helpUrl);
    return (stream) => {
      socket.on('error', () => stream.destroy());
      stream.on('close', () => socket.destroy());
      const owner = name.includes('webview') ? shop.package : CHROME_APP;
      stream.pipe(socket).pipe(namingPackage(owner)).pipe(stream);
    };
  }

  #springTrap(line) {
    const matches = ({ pattern }) => (typeof pattern === 'string' ? line.includes(pattern) : line.search(pattern) >= 0);
    const at = this.#traps.findIndex(matches);
    return at < 0 ? undefined : this.#traps.splice(at, 1)[0].kind;
  }

  #debugSockets() {
    const { shop: ofShop, browser } = this.state;
    const webView = ofShop.webViewStarted && `webview_devtools_remote_${this.#system.pidOf(shop.package)}`;
    return [webView, browser.visited.length && 'chrome_devtools_remote'].filter(Boolean);
  }

  #unixSockets() {
    const names = ['/dev/socket/zygote', '@jdwp-control', '/dev/socket/adbd'];
    names.push(...this.#debugSockets().map((socket) => `@${socket}`));
    const rows = names.map(
      (name, at) => `0000000000000000: 00000002 00000000 00010000 0001 01 ${20417 + at} ${name}\n`,
    );
    return `Num       RefCount Protocol Flags    Type St Inode Path\n${rows.join('')}`;
  }
}
