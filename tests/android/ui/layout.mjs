// Gives each view its `box` and the part of it that shows, `seen`. Rectangles are [left, top, right, bottom].
export const [WIDTH, HEIGHT, KEYBOARD_TOP] = [1080, 2400, 1520];

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function heightOf(view) {
  const heights = view.children.map(heightOf);
  return view.h ?? (view.across ? Math.max(0, ...heights) : sum(heights));
}

function intersect(a, b) {
  const both = b && [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  return both && both[0] < both[2] && both[1] < both[3] ? both : undefined;
}

function rowBoxes(children, [left, top, right, bottom]) {
  const share = Math.floor(
    (right - left - sum(children.map(({ w }) => w ?? 0))) / children.filter(({ w }) => !w).length,
  );
  return children.map((child) => {
    const y = Math.round((top + bottom - heightOf(child)) / 2);
    return [left, y, (left += child.w ?? share), y + heightOf(child)];
  });
}

function columnBoxes(view, [left, top, right, bottom], scroll) {
  const spare = bottom - top - sum(view.children.map((child) => (child.grow ? 0 : heightOf(child))));
  if (view.scrolls) {
    view.range = Math.max(0, -spare);
    top -= scroll[view.scrolls] = Math.max(0, Math.min(scroll[view.scrolls] ?? 0, view.range));
  }
  return view.children.map((child) => [left, top, right, (top += child.grow ? Math.max(0, spare) : heightOf(child))]);
}

export function layOut(view, box, scroll, clip = [0, 0, WIDTH, HEIGHT]) {
  view.box = box;
  view.seen = intersect(box, clip);
  const [x = 0, top = 0, bottom = 0] = view.pad ?? [];
  const inner = [box[0] + x, box[1] + top, box[2] - x, box[3] - bottom];
  const boxes = view.across ? rowBoxes(view.children, inner) : columnBoxes(view, inner, scroll);
  view.children.forEach((child, at) => layOut(child, child.at ?? boxes[at], scroll, view.seen ?? null));
  return view;
}

export const flatten = (view) => [view, ...view.children.flatMap(flatten)];

/** The views under a point, innermost first. */
export function viewsAt(root, x, y) {
  const holds = ({ seen }) => seen && x >= seen[0] && x < seen[2] && y >= seen[1] && y < seen[3];
  return flatten(root).filter(holds).reverse();
}
