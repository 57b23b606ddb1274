// Settings: a long list, switches in clickable rows, and sub-pages.
import { DEFAULT, LAUNCHER } from '../intents.mjs';
import { column, label, list, page, row, spinner, view } from '../ui/views.mjs';

/** Title, summary, and the action that opens the page. */
const SECTIONS = [
  ['Display', 'Dark theme, screen timeout', 'DISPLAY_SETTINGS'],
  ['Sound & vibration', 'Volume, haptics', 'SOUND_SETTINGS'],
  ['Apps', 'Recent apps, default apps', 'APPLICATION_SETTINGS'],
  ['Notifications', 'History, conversations', 'NOTIFICATION_SETTINGS'],
  ['Battery', '82%', 'BATTERY_SAVER_SETTINGS'],
  ['Storage', '41% used', 'INTERNAL_STORAGE_SETTINGS'],
  ['Wallpaper', 'Home, lock screen'],
  ['Accessibility', 'Display, interaction, audio', 'ACCESSIBILITY_SETTINGS'],
  ['Security', 'Screen lock, fingerprint', 'SECURITY_SETTINGS'],
  ['Privacy', 'Permissions, activity', 'PRIVACY_SETTINGS'],
  ['Location', 'On', 'LOCATION_SOURCE_SETTINGS'],
  ['Safety & emergency', 'Medical info, alerts'],
  ['Passwords & accounts', 'Autofill, synced accounts', 'SYNC_SETTINGS'],
  ['Digital wellbeing', 'Screen time, app timers'],
  ['Languages', 'English (United States)', 'LOCALE_SETTINGS'],
  ['Keyboard', 'On-screen keyboard', 'INPUT_METHOD_SETTINGS'],
  ['Gestures', 'Navigation mode'],
  ['Date & time', 'GMT+00:00', 'DATE_SETTINGS'],
  ['Backup', 'Off'],
  ['Multiple users', 'Signed in as Owner'],
  ['System update', 'Up to date'],
  ['Developer options', 'USB debugging', 'APPLICATION_DEVELOPMENT_SETTINGS'],
  ['Reset options', 'Network, apps, device'],
  ['About phone', 'Model, build number', 'DEVICE_INFO_SETTINGS'],
];
const SWITCHES = [
  ['Wi-Fi', 'wifi', 'WIFI_SETTINGS'],
  ['Bluetooth', 'bluetooth', 'BLUETOOTH_SETTINGS'],
  ['Airplane mode', 'airplane', 'AIRPLANE_MODE_SETTINGS'],
];
const TIMEOUTS = ['15 seconds', '30 seconds', '1 minute', '5 minutes'];

const activityOf = (title) =>
  `.Settings$${title.replace(/\W+(.)/g, (_, letter) => letter.toUpperCase())}SettingsActivity`;

function preference(title, summary, onClick, widget) {
  const texts = [
    label(title, { id: 'android:id/title' }),
    summary && label(summary, { id: 'android:id/summary', h: 51 }),
  ];
  const frame = widget && column({ id: 'android:id/widget_frame', w: widget.w }, widget);
  return row({ h: 206, onClick }, view('RelativeLayout', {}, texts), frame);
}

function toggle(state, title, key) {
  const widget = view('Switch', { id: 'android:id/switch_widget', checked: state[key], w: 137, h: 126 });
  return preference(title, undefined, () => (state[key] = !state[key]), widget);
}

function main({ state, go }) {
  const switches = SWITCHES.map(([title, key]) => toggle(state, title, key));
  const sections = SECTIONS.map(([title, summary]) => preference(title, summary, () => go(activityOf(title))));
  return page({ title: 'Settings' }, list('recycler_view', [...switches, ...sections]));
}

function rowsOf(context, title, detail) {
  const { state } = context;
  if (SWITCHES.some(([name]) => name === title)) return [toggle(state, title, detail)];
  if (title !== 'Display') return [preference(detail)];
  const timeout = spinner(context, state, 'timeout', TIMEOUTS, { id: 'spinner', w: 400 });
  return [toggle(state, 'Dark theme', 'darkTheme'), preference('Screen timeout', undefined, undefined, timeout)];
}

const PAGES = [...SWITCHES, ...SECTIONS];
const subPage = (title, detail) => (context) =>
  page({ title, up: context.finish }, list('recycler_view', rowsOf(context, title, detail)));
const filter = (action, name) => ({ actions: [`android.settings.${action}`], categories: [DEFAULT], name });

export const settings = {
  key: 'settings',
  package: 'com.android.settings',
  label: 'Settings',
  main: '.Settings',
  categories: [LAUNCHER, DEFAULT],
  state: () => ({ wifi: true, bluetooth: false, airplane: false, darkTheme: false, timeout: '30 seconds' }),
  screens: {
    '.Settings': main,
    ...Object.fromEntries(PAGES.map(([title, detail]) => [activityOf(title), subPage(title, detail)])),
  },
  filters: [
    filter('SETTINGS', '.Settings'),
    ...PAGES.filter(([, , action]) => action).map(([title, , action]) => filter(action, activityOf(title))),
  ],
};
