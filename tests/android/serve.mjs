// Runs an adb server and one simulated device until Ctrl-C. Each argument turns an option on: `serve.mjs old clipboard`.
import { startAdb, startPhone } from '../e2e/support/phone.mjs';

const adb = await startAdb();
const phone = await startPhone(adb, Object.fromEntries(process.argv.slice(2).map((name) => [name, true])));
for (const [name, value] of Object.entries(adb.env)) console.log(`export ${name}=${value}`);
console.log(`# ${phone.serial}, with its files in ${phone.folder}`);

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    await phone.stop();
    await adb.stop();
  });
}
