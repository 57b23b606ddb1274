// Taps, long presses and swipes.
import { Editor } from './editor.mjs';
import { flatten, KEYBOARD_TOP, viewsAt } from './layout.mjs';

const TOUCH_SLOP = 21;
const LONG_PRESS_MS = 500;

/** How far a list coasts when let go at `speed` pixels a second, on Android's curve at 420 dpi. */
function flingDistance(speed) {
  const [friction, deceleration, slowest, fastest] = [2043, Math.log(0.78) / Math.log(0.9), 131, 21_000];
  if (speed < slowest) return 0;
  return friction * ((0.35 * Math.min(speed, fastest)) / friction) ** (deceleration / (deceleration - 1));
}

function nameOf(view) {
  const names = flatten(view).map(({ field, text, desc }) => field?.hint ?? text ?? desc);
  return names.find(Boolean) ?? view.id ?? view.cls;
}

function touch(system, x, y, long) {
  const log = (what) => system.log(`${long ? 'long-press' : 'tap'} ${what}`);
  if (system.keyboardShown && y >= KEYBOARD_TOP) return log('(keyboard)');
  const under = viewsAt(system.window(), x, y);
  if (!under.length && system.front.dialog) {
    system.front.dialog = undefined;
    return log('(outside the dialog)');
  }
  const target = under.find(
    (view) => view.onClick || view.onItemClick || view.onLongClick || view.onTouch || view.field,
  );
  if (!target) return log('(nothing)');
  if (target.disabled) return log(`${nameOf(target)} (disabled)`);
  log(nameOf(target));
  if (target.field) {
    Editor.focus(system, target).moveToPoint(x, y);
    system.keyboardUp = true;
  } else {
    // A view with no use for a long press takes it as a click.
    ((long && target.onLongClick) || target.onClick || target.onItemClick || target.onTouch)?.(x, y);
  }
}

export const tap = (system, x, y) => touch(system, x, y, false);

export function swipe(system, x, y, toX, toY, ms) {
  const [dx, dy] = [toX - x, toY - y];
  if (Math.hypot(dx, dy) <= TOUCH_SLOP) return touch(system, x, y, ms >= LONG_PRESS_MS);
  const vertical = Math.abs(dy) > Math.abs(dx);
  system.log(`swipe ${vertical ? (dy < 0 ? 'up' : 'down') : dx < 0 ? 'left' : 'right'}`);
  const list = viewsAt(system.window(), x, y).find((view) => view.range);
  if (!list || !vertical) return;
  const distance = Math.abs(dy) - TOUCH_SLOP + flingDistance((1000 * Math.abs(dy)) / ms);
  system.front.scroll[list.scrolls] -= Math.sign(dy) * Math.round(distance);
}
