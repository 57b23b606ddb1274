// The device's end of one adb connection: the handshake, and streams with one unacknowledged write at a time.
import { randomBytes } from 'node:crypto';
import { Duplex } from 'node:stream';

const HEADER = 24;
const [TOKEN, SIGNATURE] = [1, 2];
const NOTHING = Buffer.alloc(0);

export class Link {
  #socket;
  #device;
  #streams = new Map();
  #lastId = 0;
  #online = false;
  #maxPayload = 4096;
  /** While set, the device neither hears nor says anything. */
  mute = false;

  /** `device` has `version`, `maxPayload`, `banner`, `trustsHost()` and `service(name)`, which gives a handler or nothing. */
  constructor(socket, device) {
    this.#socket = socket;
    this.#device = device;
    let held = NOTHING;
    socket.setNoDelay(true);
    socket.on('error', () => {});
    socket.on('close', () => this.#streams.forEach(({ stream }) => stream.destroy()));
    socket.on('data', (chunk) => {
      held = Buffer.concat([held, chunk]);
      while (held.length >= HEADER && held.length >= HEADER + held.readUInt32LE(12)) {
        const end = HEADER + held.readUInt32LE(12);
        const payload = held.subarray(HEADER, end);
        if (!this.mute)
          this.#receive(held.toString('latin1', 0, 4), held.readUInt32LE(4), held.readUInt32LE(8), payload);
        held = held.subarray(end);
      }
    });
  }

  /** Ends the handshake, as "Allow" on the device's prompt does. */
  accept() {
    this.#online = true;
    this.#send('CNXN', this.#device.version, this.#device.maxPayload, Buffer.from(this.#device.banner));
  }

  close() {
    this.#socket.destroy();
  }

  #send(command, first, second, payload = NOTHING) {
    if (this.mute || this.#socket.destroyed) return;
    const header = Buffer.alloc(HEADER);
    header.write(command, 'latin1');
    const checksum = payload.reduce((sum, byte) => sum + byte, 0);
    const words = [first, second, payload.length, checksum, ~header.readUInt32LE(0)];
    words.forEach((word, at) => header.writeUInt32LE(word >>> 0, 4 + 4 * at));
    this.#socket.write(Buffer.concat([header, payload]));
  }

  #receive(command, first, second, payload) {
    if (command === 'CNXN') {
      this.#maxPayload = Math.min(second, this.#device.maxPayload);
      this.#send('AUTH', TOKEN, 0, randomBytes(20));
    } else if (command === 'AUTH' && first === SIGNATURE) {
      if (this.#device.trustsHost()) this.accept();
      else this.#send('AUTH', TOKEN, 0, randomBytes(20));
    } else if (command === 'OPEN' && this.#online) {
      this.#open(first, payload.toString().replace(/\0+$/, ''));
    } else {
      this.#streams.get(second)?.[command]?.(payload);
    }
  }

  async #open(remote, name) {
    const serve = await this.#device.service(name);
    if (!serve) return this.#send('CLSE', 0, remote);
    const local = ++this.#lastId;
    let onAcknowledged;
    let owesOkay = false;
    const write = (bytes, done) => {
      if (!bytes.length) return done();
      onAcknowledged = () => write(bytes.subarray(this.#maxPayload), done);
      this.#send('WRTE', local, remote, bytes.subarray(0, this.#maxPayload));
    };
    const stream = new Duplex({
      read: () => {
        if (owesOkay) this.#send('OKAY', local, remote);
        owesOkay = false;
      },
      write: (bytes, _, done) => write(bytes, done),
      destroy: (_, done) => {
        if (this.#streams.delete(local)) this.#send('CLSE', local, remote);
        done();
      },
    });
    // adb has no half-close.
    stream.on('finish', () => stream.destroy());
    this.#streams.set(local, {
      stream,
      OKAY() {
        const next = onAcknowledged;
        onAcknowledged = undefined;
        next?.();
      },
      WRTE: (bytes) => {
        if (stream.push(bytes)) this.#send('OKAY', local, remote);
        else owesOkay = true;
      },
      CLSE: () => {
        this.#streams.delete(local);
        stream.destroy();
      },
    });
    this.#send('OKAY', local, remote);
    serve(stream);
    if (this.#socket.destroyed) stream.destroy();
  }
}
