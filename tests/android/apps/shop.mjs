// A shop: search, cart, sign-in, checkout, a deep link and a WebView.
import { VIEW } from '../intents.mjs';
import { alert, button, column, field, icon, label, list, page, row, view } from '../ui/views.mjs';

const PRICES = {
  'Blue mug': 12,
  'Red mug': 12,
  'Travel mug': 18,
  'Green tea': 6,
  'Tea & "biscuits" <tin>': 9,
  Kettle: 35,
};
const ITEMS = Object.keys(PRICES);

const money = (amount) => `$${amount.toFixed(2)}`;
const totalOf = (cart) => money(cart.reduce((sum, name) => sum + (PRICES[name] ?? 0), 0));

function itemRow(name, action, onClick) {
  const texts = column({}, label(name, { id: 'name' }), label(money(PRICES[name] ?? 0), { id: 'price', h: 51 }));
  return row({ id: 'item', h: 220, onClick }, texts, action);
}

function main({ state, go, hideKeyboard }) {
  const search = () => {
    state.searches.push(state.query);
    hideKeyboard();
  };
  const query = state.searches.at(-1);
  const found =
    query === undefined ? [] : ITEMS.filter((name) => name.toLowerCase().includes(query.trim().toLowerCase()));
  const result = (name) => {
    const add = button('Add', () => state.cart.push(name), { id: 'add', w: 231 });
    return itemRow(name, add, () => go('.ItemActivity', { data: `shop://item/${ITEMS.indexOf(name) + 1}` }));
  };
  return page(
    { title: 'Shop', actions: [icon('Cart', () => go('.CartActivity'), { id: 'cart' })] },
    row({}, field(state, 'query', { id: 'search', hint: 'Search products', onEnter: search })),
    row(
      {},
      label(`${state.cart.length} in cart`, { id: 'cart_count' }),
      state.user && label(`Signed in as ${state.user}`, { id: 'user' }),
    ),
    query !== undefined && row({}, label(found.length ? `${found.length} results` : 'No results', { id: 'status' })),
    list('results', found.map(result)),
    row(
      { id: 'bottom_bar' },
      button('Sign in', () => go('.SignInActivity'), { id: 'sign_in' }),
      button('Help', () => go('.HelpActivity'), { id: 'help' }),
    ),
  );
}

function item({ state, args, finish }) {
  const name = ITEMS[/^shop:\/\/item\/(\d+)/.exec(args.data)?.[1] - 1];
  const add = button('Add to cart', () => state.cart.push(name), { id: 'add', w: 340 });
  return page(
    { title: 'Item', up: finish },
    name ? itemRow(name, add) : row({}, label('No such item', { id: 'status' })),
  );
}

function cart({ state, go, finish }) {
  const line = (name, at) =>
    itemRow(
      name,
      button('Remove', () => state.cart.splice(at, 1), { id: 'remove', w: 260 }),
    );
  return page(
    { title: 'Cart', up: finish },
    row({}, label(state.cart.length ? `Total ${totalOf(state.cart)}` : 'Your cart is empty', { id: 'total' })),
    list('lines', state.cart.map(line)),
    row(
      {},
      button('Checkout', () => go('.CheckoutActivity'), { id: 'checkout', disabled: !state.cart.length }),
    ),
  );
}

function checkout({ state, args, show, finish }) {
  const total = totalOf(state.cart);
  const pay = () => {
    state.payments.push(total);
    state.cart = [];
    args.paid = total;
  };
  const frame = { title: 'Checkout', up: finish };
  if (args.paid) return page(frame, row({}, label(`Thank you. You paid ${args.paid}.`, { id: 'status' })));
  const confirm = alert('Confirm payment', `Charge ${total} to your card?`, 'Confirm', pay);
  return page(
    frame,
    row({}, label('Card ending in 4242', { id: 'card' })),
    row(
      {},
      button('Apply coupon', () => {}, { id: 'coupon', disabled: true }),
    ),
    row(
      {},
      button(`Pay ${total}`, () => show(confirm), { id: 'pay' }),
    ),
  );
}

function signIn({ state, args, finish }) {
  const submit = () => {
    args.incomplete = !state.email || !state.password;
    if (args.incomplete) return;
    state.signIns.push({ email: state.email, password: state.password });
    state.user = state.email;
    finish();
  };
  const remember = { id: 'remember', text: 'Remember me', h: 126, checked: state.remember };
  return page(
    { title: 'Account', up: finish },
    column(
      { pad: [42] },
      field(state, 'email', { id: 'email', hint: 'Email' }),
      field(state, 'password', { id: 'password', hint: 'Password', password: true, onEnter: submit }),
      view('CheckBox', { ...remember, onClick: () => (state.remember = !state.remember) }),
      button('Sign in', submit, { id: 'submit' }),
      args.incomplete && label('Enter your email and password', { id: 'error' }),
    ),
  );
}

const help = ({ finish }) =>
  page({ title: 'Help', up: finish }, view('android.webkit.WebView', { id: 'web', grow: true }));

export const shop = {
  key: 'shop',
  package: 'com.example.shop',
  label: 'Shop',
  main: '.MainActivity',
  state: () => ({
    query: '',
    searches: [],
    cart: [],
    payments: [],
    email: '',
    password: '',
    remember: false,
    signIns: [],
    user: '',
    helpUrl: 'data:text/html,<title>Help</title><h1>Help</h1><p>Returns are free for 30 days.</p>',
    webViewStarted: false,
  }),
  screens: {
    '.MainActivity': main,
    '.ItemActivity': item,
    '.CartActivity': cart,
    '.CheckoutActivity': checkout,
    '.SignInActivity': signIn,
    '.HelpActivity': help,
  },
  filters: [{ actions: [VIEW], schemes: ['shop'], name: '.ItemActivity' }],
  // The debugging socket appears with the first WebView, and lasts as long as the process.
  onCreate: (state, name) => (state.webViewStarted ||= name === '.HelpActivity'),
  onStop: (state) => (state.webViewStarted = false),
};
