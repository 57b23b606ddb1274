// Intents: reading one from arguments, printing it, and finding who takes it.
export const [MAIN, VIEW] = ['android.intent.action.MAIN', 'android.intent.action.VIEW'];
export const [LAUNCHER, DEFAULT] = ['android.intent.category.LAUNCHER', 'android.intent.category.DEFAULT'];
export const BROWSABLE = 'android.intent.category.BROWSABLE';

/** A Java exception in a program. */
export class Thrown extends Error {
  constructor(type, message) {
    super(`java.lang.${type}: ${message}`);
  }
}

export const illegal = (message) => new Thrown('IllegalArgumentException', message);

function componentOf(text) {
  const [, owner, name] = /^([^/]*)\/(.+)$/s.exec(text) ?? [];
  if (!name) throw illegal(`Bad component name: ${text}`);
  return { package: owner, name: name.startsWith(`${owner}.`) ? name.slice(owner.length) : name };
}

function integer(text) {
  if (!/^[+-]?\d+$/.test(text) || Math.abs(text) > 2 ** 31)
    throw new Thrown('NumberFormatException', `For input string: "${text}"`);
  return Number(text);
}

function boolean(text) {
  if (!/^(true|t|false|f|-?\d+)$/i.test(text)) throw illegal(`Invalid boolean value: ${text}`);
  return /^t/i.test(text) || Boolean(Number(text));
}

/** `switches` are the caller's own options, which take no value. */
export function parseIntent(args, switches = []) {
  const intent = { categories: [], extras: {} };
  const rest = [...args];
  while (rest[0]?.startsWith('-')) {
    const option = rest.shift();
    const next = () => {
      if (!rest.length) throw illegal(`Argument expected after "${args.at(-1)}"`);
      return rest.shift();
    };
    if (option === '--') break;
    else if (option === '-a') intent.action = next();
    else if (option === '-c') intent.categories.push(next());
    else if (option === '-d') intent.data = next();
    else if (option === '-t') intent.type = next();
    else if (option === '-p') intent.package = next();
    else if (option === '-n') intent.component = componentOf(next());
    else if (option === '-e' || option === '--es') intent.extras[next()] = next();
    else if (option === '--ei') intent.extras[next()] = integer(next());
    else if (option === '--ez') intent.extras[next()] = boolean(next());
    else if (option === '-f' || option === '--user') next();
    else if (!switches.includes(option) && !option.startsWith('--activity-'))
      throw illegal(`Unknown option: ${option}`);
  }
  const [last] = rest;
  if (last?.includes(':')) {
    intent.data ??= last;
    intent.action ??= VIEW;
  } else if (last !== undefined) {
    if (last.includes('/')) intent.component ??= componentOf(last);
    else intent.package ??= last;
    intent.action ??= MAIN;
    if (!intent.categories.length) intent.categories.push(LAUNCHER);
  }
  if (Object.keys(intent).length === 2 && !intent.categories.length) throw illegal('No intent supplied');
  return intent;
}

/** Android prints an address with its private parts hidden. */
function safeData(data) {
  const [, scheme, rest] = /^(tel|sms|smsto|mailto):(.*)$/s.exec(data) ?? [];
  return scheme ? `${scheme}:${rest.replace(/[^-@.]/g, 'x')}` : data.replace(/^(https?:\/\/[^/?#]*).*/s, '$1/...');
}

export function describe({ action, categories, data, type, package: owner, component, extras }, flags) {
  const parts = [
    action && `act=${action}`,
    categories.length && `cat=[${categories}]`,
    data && `dat=${safeData(data)}`,
    type && `typ=${type}`,
    flags && `flg=${flags}`,
    owner && `pkg=${owner}`,
    component && `cmp=${component.package}/${component.name}`,
    Object.keys(extras).length && '(has extras)',
  ];
  return `Intent { ${parts.filter(Boolean).join(' ')} }`;
}

export function filtersOf(app) {
  const categories = app.categories ?? [LAUNCHER];
  const others = (app.filters ?? []).map((filter) => ({ categories: [DEFAULT, BROWSABLE], ...filter }));
  return [{ actions: [MAIN], categories, name: app.main }, ...others];
}

/** The activities that take `intent`, as `{ app, name, categories, schemes }`. */
export function resolve(apps, intent) {
  if (intent.component) {
    const { package: owner, name } = intent.component;
    const app = apps.find((app) => app.package === owner && Object.hasOwn(app.screens, name));
    return app ? [{ app, name, categories: [] }] : [];
  }
  const takes = ({ actions, categories, schemes }) =>
    (intent.action ? actions.includes(intent.action) : intent.data || intent.package) &&
    intent.categories.every((category) => categories.includes(category)) &&
    !intent.type &&
    (schemes ? schemes.some((scheme) => intent.data?.startsWith(`${scheme}:`)) : !intent.data);
  return apps
    .filter((app) => !intent.package || app.package === intent.package)
    .flatMap((app) =>
      filtersOf(app)
        .filter(takes)
        .map((filter) => ({ app, ...filter })),
    );
}
