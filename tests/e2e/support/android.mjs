// Tabclaw behind the MCP client, with a simulated device that is reset before each test.
import { after, beforeEach } from 'node:test';
import { Agent, Home, indexIn, startSite } from './harness.mjs';
import { startAdb, startPhone } from './phone.mjs';

export const ANY_APP = ['--tools', 'android', '--allow', 'app:*'];

/** An agent's verbs for a screen. */
export class PhoneAgent extends Agent {
  read(args) {
    return this.call('android_read_screen', args);
  }

  launch(app) {
    return this.call('android_open', { app });
  }

  tap(text, args) {
    return this.call('android_tap', { text, ...args });
  }

  async type(name, text, args) {
    return this.call('android_type', { index: indexIn(await this.read(), name), text, ...args });
  }
}

export function usePhone(flags = ANY_APP, options = {}) {
  const agent = new PhoneAgent();
  let started;
  const start = async () => {
    agent.adb = await startAdb();
    agent.phone = await startPhone(agent.adb, options);
    agent.home = new Home(agent.adb.env);
    agent.site = await startSite(agent.home.scratch);
    agent.client = await agent.home.connect(flags);
    return { ...agent.phone.options };
  };
  beforeEach(async () => {
    const usual = await (started ??= start());
    for (const name of Object.keys(agent.phone.options)) delete agent.phone.options[name];
    Object.assign(agent.phone.options, usual);
    await agent.phone.reset();
  });
  after(async () => {
    agent.site?.close();
    await agent.home?.remove();
    await agent.phone?.stop();
    agent.adb?.stop();
  });
  return agent;
}

/** Takes the shop to its checkout, with a mug in the cart. */
export async function toCheckout(agent) {
  agent.phone.state.shop.cart.push('Blue mug');
  await agent.launch('shop');
  await agent.tap('Cart');
  return agent.tap('Checkout');
}
