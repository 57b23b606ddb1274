// The active window as uiautomator writes it.
import { flatten } from './layout.mjs';

const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', "'": '&apos;' };

/** Android's serializer puts a value that holds `"` in single quotes, and numbers line breaks and emoji. */
function quote(value) {
  const text = String(value).replace(/(?![\t\n\r\x85])\p{Cc}/gu, '.');
  const mark = text.includes('"') ? "'" : '"';
  const escape = (found) => (found === "'" && mark === '"' ? found : (ENTITIES[found] ?? `&#${found.codePointAt(0)};`));
  return mark + text.replace(/[&<>'\t\n\r\u{10000}-\u{10ffff}]/gu, escape) + mark;
}

/** An empty EditText gives its hint as its text. A Compose field has no hint: its label is a child. */
function textOf({ field, text = '' }, old) {
  if (!field) return text;
  const value = field.holder[field.key];
  if (field.password && old) return '';
  if (!value) return field.compose ? '' : field.hint;
  return field.password ? '•'.repeat(value.length) : value;
}

const isClickable = (view) => Boolean(view.onClick || view.field);
const matters = (view) => isClickable(view) || view.text || view.desc || view.scrolls || view.checked !== undefined;

export function toXml(system, compressed) {
  const { app, focus } = system.front;
  const { old, hintAttribute } = system.options;
  const kept = (view) => (!compressed || matters(view) ? [view] : view.children.flatMap(kept));

  function node(view, index) {
    const { field, id = '', seen } = view;
    const labelled = flatten(view).some((inner) => textOf(inner, old) || inner.desc);
    const attributes = {
      ...(isClickable(view) && !view.disabled && !labelled && { NAF: true }),
      index,
      text: textOf(view, old),
      'resource-id': !id || id.includes(':') ? id : `${app.package}:id/${id}`,
      class: view.cls,
      package: app.package,
      'content-desc': view.desc ?? '',
      checkable: view.checked !== undefined,
      checked: Boolean(view.checked),
      clickable: isClickable(view),
      enabled: !view.disabled,
      focusable: isClickable(view) || Boolean(view.scrolls),
      focused: Boolean(field && field.key === focus?.key),
      scrollable: view.range > 0,
      'long-clickable': Boolean(view.onLongClick || field),
      password: Boolean(field?.password),
      selected: false,
      bounds: `[${seen[0]},${seen[1]}][${seen[2]},${seen[3]}]`,
      ...(!old && hintAttribute && { 'drawing-order': index + 1, hint: field && !field.compose ? field.hint : '' }),
    };
    const tag = `<node ${Object.entries(attributes)
      .map(([name, value]) => `${name}=${quote(value)}`)
      .join(' ')}`;
    // Rows that are off screen do not exist in a RecyclerView, so its first visible row has index 0.
    const children = view.children.filter((child) => child.seen || !view.recycles).flatMap(kept);
    const inside = children.map((child, at) => (child.seen ? node(child, at) : '')).join('');
    return inside ? `${tag}>${inside}</node>` : `${tag} />`;
  }

  const declaration = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>";
  return `${declaration}<hierarchy rotation="0">${node(system.window(), 0)}</hierarchy>`;
}
