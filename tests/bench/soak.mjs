// Many clients in one browser while faults strike at random. The fixture server, not Tabclaw, says what was done.
// Usage: node tests/bench/soak.mjs [--calls 10000] [--clients 8] [--seed 1] [--every 200] [--idle 60] [--seconds 3600]
//   [--faults discardTab,killHub]
// A fault comes `every` so many calls on average. The run ends early after `seconds`, and then fails.
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { indexIn, tabIn, textOf } from '../e2e/support/harness.mjs';
import { processesOf, Rig, textOrNothing } from '../e2e/support/rig.mjs';

const DEFAULTS = { calls: 10_000, clients: 8, seed: 1, every: 200, idle: 60, seconds: 3600 };
const options = Object.fromEntries([...Object.keys(DEFAULTS), 'faults'].map((name) => [name, { type: 'string' }]));
const { values } = parseArgs({ options });
const asked = Object.fromEntries(Object.entries(DEFAULTS).map(([name, usual]) => [name, Number(values[name] ?? usual)]));
/** Past the deadline of every call that is made here. */
const HUNG_MS = 90_000;
const MOST_MB = 38;
const MOST_IDLE_PERCENT = 0.1;

/** Whole numbers below `limit`, the same for the same seed. */
function dice(seed) {
  let state = Math.imul(seed + 1, 2654435761) >>> 0;
  return (limit) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
}

const count = (tally, key) => tally.set(key, (tally.get(key) ?? 0) + 1);
const rig = await Rig.start();
/** What the server saw, as "desk word"; and the words that replies said were sent, or that were tried at all. */
const [seen, claimed, tried] = [new Map(), new Set(), new Set()];
const [errors, struck] = [new Map(), new Map()];
const totals = { calls: 0, hung: 0, misrouted: 0, longestMs: 0, longestRunOfErrors: 0 };

rig.site.routes.set('/act', async (request, response) => {
  count(seen, (await request.toArray()).join(''));
  response.end();
});

// The request is synchronous, so that an action which a reply reports has reached the server before any fault can.
const deskPage = (desk) => `<h1>desk-${desk}</h1><label>Word <input id=word></label>
  <button id=send onclick="act(word.value)">Send</button><p id=said></p><script>
  function act(text) {
    const request = new XMLHttpRequest();
    request.open('POST', '/act', false);
    request.send('${desk} ' + text);
    return (said.textContent = 'desk-${desk} sent ' + text);
  }
  function spin() { for (;;); }</script>`;

class Client {
  errorsInARow = 0;

  constructor(desk, agent) {
    Object.assign(this, { desk, agent, roll: dice(asked.seed * 1000 + desk), url: rig.site.add(deskPage(desk)) });
  }

  /** The reply's text, or nothing after an error. A reply must hold `proof`, and no other client's mark. */
  async call(name, args, proof) {
    onCall(++totals.calls);
    const began = performance.now();
    const result = await this.agent.result(name, args, { timeout: HUNG_MS }).catch(() => void totals.hung++);
    totals.longestMs = Math.max(totals.longestMs, performance.now() - began);
    const text = result ? textOf(result) : 'no reply';
    const isDone = result && !result.isError;
    const isForeign = [...text.matchAll(/desk-(\d+)/g)].some(([, desk]) => Number(desk) !== this.desk);
    if (isForeign || (isDone && !text.includes(proof))) {
      totals.misrouted++;
      console.log(`client ${this.desk} wanted ${proof} from ${name}, and got: ${text}`);
    }
    this.errorsInARow = isDone ? 0 : this.errorsInARow + 1;
    totals.longestRunOfErrors = Math.max(totals.longestRunOfErrors, this.errorsInARow);
    if (isDone) return text;
    count(errors, (text.match(/failed: (.*)/)?.[1] ?? text).split(/\. |\n/)[0].replace(/\d+/g, 'N').slice(0, 110));
  }

  async act(name, args, word, proof = word) {
    tried.add(`${this.desk} ${word}`);
    const text = await this.call(name, args, proof);
    if (text) claimed.add(`${this.desk} ${word}`);
    return text;
  }

  async step(word) {
    const kind = this.roll(20);
    if (kind >= 12) return this.call('chrome_read_dom', {}, `desk-${this.desk}`);
    if (kind >= 6) return this.act('chrome_javascript', { code: `act('${word}')` }, word);
    if (kind >= 3) {
      const actions = [{ type: 'fill', selector: '#word', text: word }, { type: 'click', selector: '#send' }];
      return this.act('chrome_batch_actions', { actions }, word);
    }
    const page = await this.call('chrome_read_dom', {}, `desk-${this.desk}`);
    const filled = page && (await this.call('chrome_fill_index', { index: indexIn(page, 'Word'), text: word }, word));
    return filled && this.act('chrome_interact_index', { index: indexIn(page, 'Send') }, word);
  }

  /** After an error it loads its page again, as an agent might. It never repeats an action. */
  async run() {
    for (let round = 0, isReady = false; totals.calls < asked.calls && process.uptime() < asked.seconds; round++) {
      if (isReady && this.roll(200)) {
        isReady = await this.step(`w${round}.`);
      } else {
        isReady = await this.call('chrome_navigate', { url: this.url }, this.url);
        if (isReady) this.tab = tabIn(isReady);
      }
    }
  }
}

const FAULTS = {
  stopWorker: () => rig.stopWorker(),
  reloadExtension: () => rig.reloadExtension(),
  killRelay: () => rig.killRelay(),
  killHub: () => rig.killHub(),
  killBrowser: () => rig.killBrowser().then(() => rig.startBrowser()),
  crashTab: (tab) => rig.crashTab(tab),
  discardTab: (tab) => rig.discardTab(tab),
  closeTab: (tab) => rig.closeTab(tab),
  endlessScript: async (tab) => rig.evaluate(await rig.targetOf(tab), 'setTimeout(spin, 20)'),
};

const faults = values.faults?.split(',') ?? Object.keys(FAULTS);
const roll = dice(asked.seed);
let nextFaultAt = 1 + roll(asked.every * 2);
let striking = Promise.resolve();

/** Which fault strikes whom, and after which call, follows from the seed. Faults take turns. */
function onCall(call) {
  if (call % Math.ceil(asked.calls / 20) === 0) console.log(`${String(call).padStart(6)} calls  ${memory().row}`);
  if (call !== nextFaultAt) return;
  nextFaultAt += 1 + roll(asked.every * 2);
  const [name, client] = [faults[roll(faults.length)], clients[roll(clients.length)]];
  const strike = () => FAULTS[name](client.tab).then(() => name, () => 'missed its target');
  striking = striking.then(strike).then((outcome) => count(struck, outcome));
}

const extensionProcesses = () => processesOf(rig.home).filter(({ args }) => args.join(' ').includes('--extension-process'));
const megabytes = (processes) =>
  processes.reduce((sum, { pid }) => sum + (textOrNothing(`/proc/${pid}/smaps_rollup`).match(/^Pss:\s+(\d+)/m)?.[1] ?? 0) / 1024, 0);
let peakMb = 0;

/** Proportional memory. */
function memory() {
  const own = rig.processes();
  const part = (role) => megabytes(own.filter(({ args }) => args[1].startsWith(role))).toFixed(1);
  const total = megabytes(own);
  peakMb = Math.max(peakMb, total);
  const parts = `hub ${part('hub')}, relay ${part('chrome-extension')}, bridges ${part('mcp')}`;
  return { row: `${total.toFixed(1)} MB (${parts}); Chrome's extension process ${megabytes(extensionProcesses()).toFixed(0)} MB` };
}

function cpuMs(processes) {
  const threads = processes.flatMap(({ pid }) => readdirSync(`/proc/${pid}/task`).map((task) => `/proc/${pid}/task/${task}`));
  return threads.reduce((sum, thread) => sum + textOrNothing(`${thread}/schedstat`).split(' ')[0] / 1e6, 0);
}

/** Percent of one core, for Tabclaw's processes and for Chrome's extension process, with every client connected. */
async function idleCpu() {
  const groups = [rig.processes(), extensionProcesses()];
  const before = groups.map(cpuMs);
  await sleep(asked.idle * 1000);
  return groups.map((group, at) => (cpuMs(group) - before[at]) / (asked.idle * 10));
}

const clients = [];
try {
  for (let desk = 0; desk < asked.clients; desk++) clients.push(new Client(desk, await rig.agent()));
  const began = performance.now();
  await Promise.all(clients.map((client) => client.run()));
  const seconds = (performance.now() - began) / 1000;
  await striking;
  const [idle, extensionIdle] = await idleCpu();
  console.log(`  idle        ${memory().row}`);

  const mustBeZero = {
    'hung calls': totals.hung,
    'actions lost without an error': [...claimed].filter((action) => !seen.has(action)).length,
    'actions repeated': [...seen.values()].filter((times) => times > 1).length,
    'actions that nobody asked for': [...seen.keys()].filter((action) => !tried.has(action)).length,
    'replies to the wrong client': totals.misrouted,
  };
  const list = (tally) => [...tally].sort((a, b) => b[1] - a[1]).map(([what, times]) => `\n${String(times).padStart(6)} ${what}`).join('');
  console.log(`\nfaults:${list(struck)}\nerrors:${list(errors)}\n`);
  console.log(`${totals.calls} calls from ${asked.clients} clients in ${seconds.toFixed(0)} s, seed ${asked.seed}`);
  console.log(`${tried.size} actions tried, ${claimed.size} reported done, ${seen.size} seen by the server`);
  console.log(`longest call ${(totals.longestMs / 1000).toFixed(1)} s; at most ${totals.longestRunOfErrors} errors in a row`);
  for (const [what, number] of Object.entries(mustBeZero)) console.log(`${what}: ${number}`);
  console.log(`peak memory ${peakMb.toFixed(1)} MB; idle CPU ${idle.toFixed(3)}%, extension process ${extensionIdle.toFixed(3)}%`);
  const hasFailed = totals.calls < asked.calls || Object.values(mustBeZero).some(Boolean);
  process.exitCode = Number(hasFailed || peakMb >= MOST_MB || idle >= MOST_IDLE_PERCENT);
} finally {
  await rig.remove();
}
