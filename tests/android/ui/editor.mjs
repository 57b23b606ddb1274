// The text field that has focus, with its cursor and selection. Every character is one cell wide.
import { flatten } from './layout.mjs';

const [CELL, LINE, INSET] = [28, 60, 24];

export const fieldsOf = (root) => flatten(root).filter((view) => view.field);

export class Editor {
  /** The editor of the focused field, if there is one. */
  static of(system) {
    const view = fieldsOf(system.window()).find(({ field }) => field.key === system.front.focus?.key);
    return view && new Editor(view, system.front.focus);
  }

  static focus(system, view) {
    const end = view.field.holder[view.field.key].length;
    system.front.focus = { key: view.field.key, cursor: end, anchor: end };
    return new Editor(view, system.front.focus);
  }

  constructor(view, focus) {
    this.view = view;
    this.field = view.field;
    this.focus = focus;
    // The app may have shortened the text.
    focus.cursor = Math.min(focus.cursor, this.text.length);
    focus.anchor = Math.min(focus.anchor, this.text.length);
  }

  get text() {
    return this.field.holder[this.field.key];
  }

  get range() {
    return [this.focus.anchor, this.focus.cursor].sort((a, b) => a - b);
  }

  get selected() {
    return this.text.slice(...this.range);
  }

  /** Start and end of each line as drawn. */
  get lines() {
    if (!this.field.multiline) return [[0, this.text.length]];
    const columns = Math.floor((this.view.box[2] - this.view.box[0] - 2 * INSET) / CELL);
    const lines = [];
    let start = 0;
    for (const paragraph of this.text.split('\n')) {
      const end = start + paragraph.length;
      for (; end - start > columns; start += columns) lines.push([start, start + columns - 1]);
      lines.push([start, end]);
      start = end + 1;
    }
    return lines;
  }

  get line() {
    return this.lines.findLast(([start]) => start <= this.focus.cursor);
  }

  /** The offset one character before (-1) or after (1) the cursor. */
  beside(direction) {
    const { cursor } = this.focus;
    const wide = this.text.codePointAt(direction < 0 ? cursor - 2 : cursor) > 0xffff;
    return Math.max(0, Math.min(cursor + direction * (wide ? 2 : 1), this.text.length));
  }

  moveTo(offset, extend) {
    this.focus.cursor = this.text.codePointAt(offset - 1) > 0xffff ? offset - 1 : offset;
    if (!extend) this.focus.anchor = this.focus.cursor;
  }

  moveToPoint(x, y) {
    const { lines } = this;
    const [left, top] = this.view.box;
    const [start, end] = lines[Math.max(0, Math.min(Math.floor((y - top - INSET) / LINE), lines.length - 1))];
    this.moveTo(Math.min(start + Math.max(0, Math.round((x - left - INSET) / CELL)), end));
  }

  selectAll() {
    this.moveTo(0);
    this.moveTo(this.text.length, true);
  }

  /** Replaces the selection. What exceeds the field's length is dropped without a word. */
  insert(text) {
    const [start, end] = this.range;
    const room = Math.max(0, (this.field.maxLength ?? Infinity) - this.text.length + end - start);
    const kept = (this.field.multiline ? text : text.replaceAll('\n', ' '))
      .slice(0, room)
      .replace(/[\ud800-\udbff]$/, '');
    this.field.holder[this.field.key] = this.text.slice(0, start) + kept + this.text.slice(end);
    this.moveTo(start + kept.length);
  }

  erase(direction) {
    if (!this.selected) this.moveTo(this.beside(direction), true);
    this.insert('');
  }
}
