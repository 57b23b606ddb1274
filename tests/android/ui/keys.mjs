// Key codes, and what each key does.
import { Editor, fieldsOf } from './editor.mjs';

const run = (names, first) => Object.fromEntries([...names].map((name, at) => [name, first + at]));

const CODES = {
  ...run(['HOME', 'BACK', 'CALL', 'ENDCALL'], 3),
  ...run('0123456789', 7),
  ...run(['DPAD_UP', 'DPAD_DOWN', 'DPAD_LEFT', 'DPAD_RIGHT', 'DPAD_CENTER', 'VOLUME_UP', 'VOLUME_DOWN'], 19),
  ...run(['POWER', 'CAMERA', 'CLEAR', ...'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'COMMA', 'PERIOD'], 26),
  ...run(['ALT_LEFT', 'ALT_RIGHT', 'SHIFT_LEFT', 'SHIFT_RIGHT', 'TAB', 'SPACE'], 57),
  ...run(['ENTER', 'DEL'], 66),
  ...run(['MENU', 'NOTIFICATION', 'SEARCH', 'MEDIA_PLAY_PAUSE'], 82),
  ...run(['PAGE_UP', 'PAGE_DOWN'], 92),
  ...run(['ESCAPE', 'FORWARD_DEL', 'CTRL_LEFT', 'CTRL_RIGHT'], 111),
  ...run(['META_LEFT', 'META_RIGHT'], 117),
  ...run(['MOVE_HOME', 'MOVE_END'], 122),
  APP_SWITCH: 187,
  ...run(['SLEEP', 'WAKEUP'], 223),
  ...run(['CUT', 'COPY', 'PASTE'], 277),
};
const LAST_OLD_CODE = 222;
const CHARACTERS = { SPACE: ' ', COMMA: ',', PERIOD: '.' };
const WITH_CTRL = { A: 'SELECT_ALL', C: 'COPY', V: 'PASTE', X: 'CUT' };

/** The name of a key given as `66`, `ENTER` or `KEYCODE_ENTER`. A number without a name here stays a number. */
export function keyName(word, old) {
  const code = /^\d+$/.test(word) ? Number(word) : CODES[word.replace(/^KEYCODE_/, '')];
  if (!(code > 0) || (old && code > LAST_OLD_CODE)) return 'UNKNOWN';
  return Object.keys(CODES).find((name) => CODES[name] === code) ?? `#${code}`;
}

function focusNext(system) {
  const fields = fieldsOf(system.window());
  const next = fields[(fields.findIndex(({ field }) => field.key === system.front.focus?.key) + 1) % fields.length];
  if (next) Editor.focus(system, next);
}

function edit(system, editor, key, { ctrl, shift }) {
  const { field } = editor;
  const shared = system.state.system;
  switch ((ctrl && WITH_CTRL[key]) || key) {
    case 'ENTER':
      if (field.multiline) return editor.insert('\n');
      return field.onEnter ? field.onEnter() : focusNext(system);
    case 'TAB':
      return field.compose && field.multiline ? editor.insert('\t') : focusNext(system);
    case 'DEL':
      return editor.erase(-1);
    case 'FORWARD_DEL':
      return editor.erase(1);
    case 'DPAD_LEFT':
      return editor.moveTo(editor.selected && !shift ? editor.range[0] : editor.beside(-1), shift);
    case 'DPAD_RIGHT':
      return editor.moveTo(editor.selected && !shift ? editor.range[1] : editor.beside(1), shift);
    case 'MOVE_HOME':
      return editor.moveTo(ctrl ? 0 : editor.line[0], shift);
    case 'MOVE_END':
      return editor.moveTo(ctrl ? editor.text.length : editor.line[1], shift);
    case 'SELECT_ALL':
      return editor.selectAll();
    case 'PASTE':
      return shared.clipboard && editor.insert(shared.clipboard);
    case 'COPY':
    case 'CUT':
      if (field.password || !editor.selected) return;
      shared.clipboard = editor.selected;
      return ['CUT', 'X'].includes(key) && editor.insert('');
    default: {
      const character = key.length === 1 ? (shift ? key : key.toLowerCase()) : CHARACTERS[key];
      return character && !ctrl && editor.insert(character);
    }
  }
}

export function press(system, key, modifiers = {}) {
  if (key === 'HOME') return system.home();
  if (key === 'BACK') return system.back();
  const editor = Editor.of(system);
  if (editor) edit(system, editor, key, modifiers);
  else if (key === 'TAB') focusNext(system);
}

/** Types key by key, so Enter and Tab may send the rest elsewhere. */
export function type(system, text) {
  for (const piece of text.split(/([\n\t])/).filter(Boolean)) {
    const key = { '\n': 'ENTER', '\t': 'TAB' }[piece];
    system.log(key ? `key ${key}` : `text ${piece}`);
    if (key) press(system, key);
    else Editor.of(system)?.insert(piece);
  }
}
