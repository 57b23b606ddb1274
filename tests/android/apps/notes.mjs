// Notes, as Jetpack Compose shows itself: no ids, plain views, and labels on children.
import { decor, field, label, view } from '../ui/views.mjs';

const box = (props, ...children) => view('android.view.View', props, ...children);
const textButton = (text, onClick) =>
  box({ onClick, h: 126, across: true }, label(text), view('Button', { w: 1, h: 126 }));
const host = (...children) =>
  view('androidx.compose.ui.platform.ComposeView', { grow: true }, box({ grow: true, pad: [42] }, ...children));

const askToDelete = (state, note) => (dismiss) => {
  const remove = () => {
    state.saved = state.saved.filter((other) => other !== note);
    dismiss();
  };
  const buttons = box({ across: true }, textButton('Cancel', dismiss), textButton('Delete', remove));
  return view(
    'FrameLayout',
    { at: [120, 1020, 960, 1380] },
    host(label('Delete note?', { h: 110 }), label(note.title), buttons),
  );
};

function main({ state, show, hideKeyboard }) {
  const input = (key, hint, props) => field(state, key, { hint, compose: true, ...props }, label(hint, { h: 42 }));
  const save = () => {
    if (state.title || state.body) state.saved.push({ title: state.title, body: state.body });
    state.title = state.body = '';
    hideKeyboard();
  };
  const entry = (note) => {
    const actions = { onClick: () => Object.assign(state, note), onLongClick: () => show(askToDelete(state, note)) };
    return box({ h: 180, ...actions }, label(note.title), label(note.body));
  };
  return decor(
    host(
      label('Notes', { h: 168 }),
      input('title', 'Title', { maxLength: 20, onEnter: hideKeyboard }),
      input('body', 'Body', { multiline: true, h: 420 }),
      textButton('Save', save),
      box({ grow: true, scrolls: 'saved', recycles: true }, state.saved.map(entry)),
    ),
  );
}

export const notes = {
  key: 'notes',
  package: 'com.example.notes',
  label: 'Notes',
  main: '.MainActivity',
  state: () => ({
    title: '',
    body: '',
    saved: [
      { title: 'Groceries', body: 'Milk, eggs' },
      { title: 'Ideas', body: 'Paint the fence' },
    ],
  }),
  screens: { '.MainActivity': main },
};
