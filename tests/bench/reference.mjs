// Chrome's own account of a page, read over the DevTools port of the browser that Tabclaw drives.
import { once } from 'node:events';

/** Chrome's internal roles that have no ARIA name, and the words that may stand for each. */
const INTERNAL_ROLES = {
  DisclosureTriangle: ['button', 'summary'],
  DisclosureTriangleGrouped: ['button', 'summary'],
  ColorWell: ['color', 'textbox'],
  Date: ['date', 'textbox'],
  DateTime: ['datetime', 'textbox'],
  InputTime: ['time', 'textbox'],
};
const ARIA_CONTROLS = `button link checkbox radio switch textbox searchbox combobox listbox option slider spinbutton tab
  menuitem menuitemcheckbox menuitemradio treeitem`.split(/\s+/);

const rolesFor = (role) => (ARIA_CONTROLS.includes(role) ? [role] : INTERNAL_ROLES[role]);

async function ask(socket, method, params) {
  socket.send(JSON.stringify({ id: 1, method, params }));
  const [{ data }] = await once(socket, 'message');
  const { result, error } = JSON.parse(data);
  if (error) throw new Error(`${method}: ${error.message}`);
  return result;
}

/** The number of nodes (elements and text that is not blank), and the controls that have a box on the page. */
export async function reference(port, url) {
  const targets = await (await fetch(`http://127.0.0.1:${port}/json`)).json();
  const socket = new WebSocket(targets.find((target) => target.url === url).webSocketDebuggerUrl);
  await once(socket, 'open');
  const { documents, strings } = await ask(socket, 'DOMSnapshot.captureSnapshot', { computedStyles: [] });
  const tree = await ask(socket, 'Accessibility.getFullAXTree');
  socket.close();

  const { nodes, layout, scrollOffsetX, scrollOffsetY } = documents[0];
  const boxes = new Map();
  layout.nodeIndex.forEach((node, at) => {
    const [x, y, width, height] = layout.bounds[at];
    if (width <= 1 || height <= 1 || x + width <= 0 || y + height <= 0) return;
    const rect = { x: x - scrollOffsetX, y: y - scrollOffsetY, width, height };
    boxes.set(nodes.backendNodeId[node], { tag: strings[nodes.nodeName[node]].toLowerCase(), rect });
  });

  const controls = tree.nodes
    .filter((node) => !node.ignored && rolesFor(node.role?.value) && boxes.has(node.backendDOMNodeId))
    .map((node) => ({ roles: rolesFor(node.role.value), name: node.name?.value ?? '', ...boxes.get(node.backendDOMNodeId) }));
  const pseudo = new Set(nodes.pseudoType?.index);
  const counts = (type, at) => (type === 1 && !pseudo.has(at)) || (type === 3 && strings[nodes.nodeValue[at]]?.trim());
  return { nodeCount: nodes.nodeType.filter(counts).length, controls };
}
