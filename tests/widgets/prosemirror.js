import { baseKeymap } from 'prosemirror-commands';
import { history } from 'prosemirror-history';
import { keymap } from 'prosemirror-keymap';
import { schema } from 'prosemirror-schema-basic';
import { EditorState } from 'prosemirror-state';
import { EditorView } from 'prosemirror-view';

const paragraph = (text) => schema.node('paragraph', null, schema.text(text));
const doc = schema.node('doc', null, [paragraph('Old opening'), paragraph('Old ending')]);
const view = new EditorView(document.getElementById('app'), {
  state: EditorState.create({ doc, plugins: [history(), keymap(baseKeymap)] }),
  attributes: { 'aria-label': 'Story', style: 'white-space: pre-wrap; border: 1px solid' },
});

document.getElementById('save').onclick = () => report(view.state.doc.textBetween(0, view.state.doc.content.size, '\n', '\n'));
