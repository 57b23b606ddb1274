import { registerRichText } from '@lexical/rich-text';
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from 'lexical';

const element = Object.assign(document.getElementById('app'), { contentEditable: 'true', role: 'textbox', ariaLabel: 'Story' });
const editor = createEditor({ onError: (error) => report(`error ${error.message}`) });
editor.setRootElement(element);
registerRichText(editor);
editor.update(() => $getRoot().append(...['Old opening', 'Old ending'].map((text) => $createParagraphNode().append($createTextNode(text)))));

document.getElementById('save').onclick = () =>
  report(editor.read(() => $getRoot().getChildren().map((block) => block.getTextContent()).join('\n')));
