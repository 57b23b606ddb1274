// The apps with a screen or two: mail, a browser, a game and a bank.
import { DEFAULT, LAUNCHER, VIEW } from '../intents.mjs';
import { button, column, decor, field, icon, label, page, row, view } from '../ui/views.mjs';

function compose({ state, finish }) {
  const send = () => {
    if (!state.to) return;
    state.sent.push({ to: state.to, subject: state.subject, body: state.body });
    finish();
  };
  return page(
    { title: 'Compose', up: finish, actions: [icon('Send', send, { id: 'send' })] },
    column(
      { pad: [42] },
      field(state, 'to', { id: 'to', hint: 'To' }),
      field(state, 'subject', { id: 'subject', hint: 'Subject' }),
      field(state, 'body', { id: 'body', hint: 'Compose email', multiline: true, h: 600 }),
    ),
  );
}

export const mail = {
  key: 'mail',
  package: 'com.example.mail',
  label: 'Mail',
  main: '.InboxActivity',
  state: () => ({ to: '', subject: '', body: '', sent: [] }),
  screens: {
    '.InboxActivity': ({ go }) =>
      page(
        { title: 'Inbox' },
        row(
          {},
          label('No new mail'),
          button('Compose', () => go('.ComposeActivity'), { id: 'compose' }),
        ),
      ),
    '.ComposeActivity': compose,
  },
  filters: [{ actions: [VIEW, 'android.intent.action.SENDTO'], schemes: ['mailto'], name: '.ComposeActivity' }],
  onCreate(state, name, { data = 'mailto:', extras = {} }) {
    if (name !== '.ComposeActivity') return;
    // In mailto: a plus is a plus.
    const parts = new URLSearchParams(data.replace('mailto:', 'to=').replace('?', '&').replaceAll('+', '%2B'));
    state.to = parts.get('to') ?? '';
    state.subject = parts.get('subject') ?? String(extras['android.intent.extra.SUBJECT'] ?? '');
    state.body = parts.get('body') ?? String(extras['android.intent.extra.TEXT'] ?? '');
  },
};

const CHROME_MAIN = 'com.google.android.apps.chrome.Main';

function tab({ state, hideKeyboard }) {
  const onEnter = () => {
    state.visited.push(state.url);
    hideKeyboard();
  };
  const bar = row({ id: 'toolbar' }, field(state, 'url', { id: 'url_bar', hint: 'Search or type URL', onEnter }));
  return decor(column({ grow: true }, bar, view('FrameLayout', { desc: 'Web View', grow: true })));
}

export const browser = {
  key: 'browser',
  package: 'com.android.chrome',
  label: 'Chrome',
  main: CHROME_MAIN,
  categories: [LAUNCHER, DEFAULT],
  state: () => ({ url: '', visited: [] }),
  screens: { [CHROME_MAIN]: tab },
  filters: [{ actions: [VIEW], schemes: ['http', 'https'], name: CHROME_MAIN }],
  onCreate: (state, _, { data }) => data && state.visited.push((state.url = data)),
};

function surface({ state }) {
  const onTouch = (x, y) => state.taps.push([x, y]);
  const paints = [
    [[0, 0, 1080, 2400], '102040'],
    [[340, 1100, 740, 1300], '34a853'],
  ];
  return view('FrameLayout', {}, view('android.view.View', { grow: true, onTouch, paints }));
}

export const game = {
  key: 'game',
  package: 'com.example.game',
  label: 'Game',
  main: '.MainActivity',
  state: () => ({ taps: [] }),
  screens: { '.MainActivity': surface },
};

const account = ({ state }) =>
  page(
    { title: 'Example Bank' },
    column(
      { pad: [42] },
      label('Balance $1,204.50', { id: 'balance' }),
      field(state, 'amount', { id: 'amount', hint: 'Amount' }),
      button('Transfer', () => state.transfers.push(state.amount), { id: 'transfer' }),
    ),
  );

export const bank = {
  key: 'bank',
  package: 'com.example.bank',
  label: 'Bank',
  main: '.MainActivity',
  state: () => ({ amount: '', transfers: [] }),
  screens: { '.MainActivity': account },
};
