// What a step on a device costs beyond the device's own time: the hub, MCP and the adb server.
import { ANY_APP, PhoneAgent } from '../e2e/support/android.mjs';
import { Home, indexIn } from '../e2e/support/harness.mjs';
import { startAdb, startPhone } from '../e2e/support/phone.mjs';

const ROUNDS = 100;
const adb = await startAdb();
const phone = await startPhone(adb);
const home = new Home(adb.env);

/** @param {string} name @param {(round: number) => Promise<unknown>} step */
async function measure(name, step) {
  const own = [];
  for (let round = 0; round < ROUNDS; round++) {
    const [began, busy] = [performance.now(), phone.busyMs];
    await step(round);
    own.push(performance.now() - began - (phone.busyMs - busy));
  }
  const [median, high] = [0.5, 0.95].map((share) => own.sort((a, b) => a - b)[share * ROUNDS].toFixed(1));
  console.log(`${name}: median ${median} ms, 95th percentile ${high} ms`);
}

try {
  const agent = new PhoneAgent(await home.connect(ANY_APP));
  const index = indexIn(await agent.launch('settings'), 'Bluetooth');
  await measure('read', () => agent.read());
  await measure('tap, with its effect', () => agent.call('android_tap', { index }));
  await measure('a goal of one step', (round) =>
    agent.call('android_act_toward_goal', { goal: `turn ${round % 2 ? 'off' : 'on'} Bluetooth` }),
  );
  const body = indexIn(await agent.launch('notes'), 'Body');
  await measure('fill, read back', (round) => agent.call('android_type', { index: body, text: `Note ${round}` }));
  await measure('screenshot', () => agent.call('android_screenshot'));
} finally {
  await home.remove();
  await phone.stop();
  adb.stop();
}
