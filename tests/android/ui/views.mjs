// The widgets that screens are built from. A view is plain data:
//   cls, id, text, desc, checked, disabled    what the dump shows
//   h, w, grow, across, pad, at, scrolls      layout; `scrolls` names the scroll position
//   onClick, onLongClick, field               behaviour
const RECYCLER = 'androidx.recyclerview.widget.RecyclerView';

export const view = (cls, props = {}, ...children) => ({
  cls: cls.includes('.') ? cls : `android.widget.${cls}`,
  children: children.flat().filter(Boolean),
  ...props,
});

export const column = (props, ...children) => view('LinearLayout', props, ...children);
export const row = (props, ...children) => view('LinearLayout', { across: true, pad: [42], ...props }, ...children);
export const label = (text, props) => view('TextView', { text, h: 71, ...props });
export const button = (text, onClick, props) => view('Button', { text, onClick, h: 126, ...props });
export const icon = (desc, onClick, props) => view('ImageButton', { desc, onClick, w: 126, h: 126, ...props });
export const list = (id, rows) => view(RECYCLER, { id, scrolls: id, grow: true, recycles: true }, rows);

/** A text field that edits `holder[key]`. */
export function field(holder, key, { hint, maxLength, multiline, password, compose, onEnter, ...props }, ...children) {
  const editing = { holder, key, hint, maxLength, multiline, password, compose, onEnter };
  return view('EditText', { h: 147, field: editing, ...props }, ...children);
}

/** The frames that the system wraps around every activity. They leave room for the status and navigation bars. */
export function decor(...children) {
  const content = view('FrameLayout', { id: 'android:id/content', grow: true }, ...children);
  return view('FrameLayout', {}, column({ grow: true, pad: [0, 128, 63] }, content));
}

/** An activity with a toolbar. `up` adds the arrow, and `actions` go on the right. */
export function page({ title, up, actions = [] }, ...children) {
  const bar = { id: 'toolbar', across: true, h: 168, pad: [21] };
  const toolbar = view('android.view.ViewGroup', bar, up && icon('Navigate up', up), label(title), actions);
  return decor(column({ grow: true }, toolbar, ...children));
}

/** An AlertDialog, for a screen's `show`. */
export const alert = (title, message, yes, onYes) => (dismiss) => {
  const accept = () => {
    dismiss();
    onYes();
  };
  const panel = column(
    { id: 'android:id/parentPanel', pad: [63, 42] },
    column({ id: 'android:id/topPanel' }, label(title, { id: 'android:id/alertTitle', h: 100 })),
    view('ScrollView', { id: 'android:id/scrollView' }, label(message, { id: 'android:id/message', h: 160 })),
    row(
      { id: 'android:id/buttonPanel', pad: [0] },
      button('Cancel', dismiss, { id: 'android:id/button2' }),
      button(yes, accept, { id: 'android:id/button1' }),
    ),
  );
  return view('FrameLayout', { at: [70, 970, 1010, 1430] }, view('FrameLayout', { id: 'android:id/content' }, panel));
};

/** A Spinner, whose choices open in a window of their own. */
export function spinner({ show }, holder, key, choices, props) {
  const popup = (dismiss) => {
    const choice = (text) => {
      const onItemClick = () => {
        holder[key] = text;
        dismiss();
      };
      return view('CheckedTextView', {
        id: 'android:id/text1',
        text,
        h: 126,
        checked: holder[key] === text,
        onItemClick,
      });
    };
    return view(
      'FrameLayout',
      { at: [520, 480, 1040, 480 + 126 * choices.length] },
      view('ListView', {}, choices.map(choice)),
    );
  };
  const shown = label(holder[key], { id: 'android:id/text1' });
  return view('Spinner', { h: 126, across: true, onClick: () => show(popup), ...props }, shown);
}
