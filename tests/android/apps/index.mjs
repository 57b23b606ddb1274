// The installed apps. An app has a `package`, a `key` into the state, and `screens` by activity name, of which `main`
// is the first. A screen is a function from the state to views.
import { DEFAULT } from '../intents.mjs';
import { decor, label, view } from '../ui/views.mjs';
import { chat } from './chat.mjs';
import { notes } from './notes.mjs';
import { settings } from './settings.mjs';
import { shop } from './shop.mjs';
import { bank, browser, game, mail } from './small.mjs';

const ON_HOME_SCREEN = [settings, shop, notes, chat, mail, browser, game, bank];

function home({ system }) {
  const icons = ON_HOME_SCREEN.map((app, place) => {
    const [x, y] = [36 + 252 * (place % 4), 300 + 320 * Math.floor(place / 4)];
    return label(app.label, { desc: app.label, at: [x, y, x + 252, y + 320], onClick: () => system.launch(app) });
  });
  const cells = view('android.view.ViewGroup', { grow: true }, icons);
  return decor(
    view('FrameLayout', { id: 'launcher', grow: true }, view('ScrollView', { id: 'workspace', grow: true }, cells)),
  );
}

export const launcher = {
  key: 'launcher',
  package: 'com.android.launcher3',
  main: '.Launcher',
  categories: ['android.intent.category.HOME', DEFAULT],
  screens: { '.Launcher': home },
};

export const APPS = [launcher, ...ON_HOME_SCREEN];
