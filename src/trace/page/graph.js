// Draws the folded task graph from left to right. A node leads to its events in the timeline.
import { byId, make } from "./dom.js";
import { foldTasks } from "./fold.js";
import { events } from "./model.js";
import { colourOf } from "./palette.js";
import { showEvents } from "./search.js";
import { formatCount, formatTime } from "./units.js";
import { view } from "./view.js";

/** @import { GraphEdge, GraphNode } from "./fold.js" */
/** @typedef {{ x: number, y: number }} Point */

/** In pixels. The margin has room for the arcs of loops and of edges that pass other nodes. */
const BOX = { width: 150, height: 46, across: 226, down: 92, margin: 44 };

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  element.append(...children);
  return element;
}

/** @type {(text: string, most: number) => string} */
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/**
 * Each node goes one column past those that it follows. An edge to an earlier node closes a loop.
 * @param {GraphNode[]} nodes
 * @param {GraphEdge[]} edges
 * @returns {Point[]} their top left corners
 */
function layOutNodes(nodes, edges) {
  const columns = nodes.map(() => 0);
  for (const { from, to } of [...edges].sort((a, b) => a.to - b.to)) {
    columns[to] = from < to ? Math.max(columns[to], columns[from] + 1) : columns[to];
  }
  return columns.map((column, at) => ({
    x: 2 + column * BOX.across,
    y: BOX.margin + columns.slice(0, at).filter((other) => other === column).length * BOX.down,
  }));
}

/**
 * The four points of an edge's curve: beside, over or, for a loop, under the nodes.
 * @param {Point} from
 * @param {Point} to
 * @param {boolean} isLoop
 */
function curveOf(from, to, isLoop) {
  const { width, height, across, margin } = BOX;
  if (!isLoop && to.x - from.x === across) {
    const [x0, y0, y1] = [from.x + width, from.y + height / 2, to.y + height / 2];
    return [
      [x0, y0],
      [x0 + 36, y0],
      [to.x - 36, y1],
      [to.x, y1],
    ];
  }
  const reach = Math.min(26 + (4 * Math.abs(to.x - from.x)) / across, margin - 4);
  const [side, bend] = isLoop ? [height, reach] : [0, -reach];
  const [x0, x1] = [from.x + width * 0.7, to.x + width * 0.3];
  return [
    [x0, from.y + side],
    [x0, from.y + side + bend],
    [x1, to.y + side + bend],
    [x1, to.y + side],
  ];
}

/**
 * @param {GraphEdge} edge
 * @param {GraphNode[]} nodes
 * @param {Point[]} corners
 */
function drawEdge({ from, to, data, isCritical }, nodes, corners) {
  const isLoop = to <= from;
  const [start, ...rest] = curveOf(corners[from], corners[to], isLoop);
  const [x, y] = [0, 1].map(
    (axis) => (start[axis] + 3 * rest[0][axis] + 3 * rest[1][axis] + rest[2][axis]) / 8,
  );
  const names = [...data].sort().join(", ");
  return shape(
    "g",
    { class: `edge${isLoop ? " loop" : ""}${isCritical ? " critical" : ""}` },
    shape("title", {}, `${nodes[from].name} → ${nodes[to].name}${names && `: ${names}`}`),
    shape("path", { d: `M${start} C${rest.join(" ")}` }),
    shape("text", { x, y: y + (isLoop ? 13 : -5) }, shorten(names, 11)),
  );
}

/**
 * @param {GraphNode} node
 * @param {Point} corner
 * @param {() => void} open
 */
function drawNode({ name, first, count, time, isCritical, isFused }, { x, y }, open) {
  const figure = `${count > 1 ? `${formatCount(count)} times, ` : ""}${formatTime(time)}`;
  const group = shape(
    "g",
    {
      class: `node${isCritical ? " critical" : ""}${isFused ? " fused" : ""}`,
      transform: `translate(${x} ${y})`,
      role: "button",
      tabindex: 0,
      "aria-label": `${name}, ${isFused ? "fused, " : ""}${figure}`,
    },
    shape("title", {}, name),
    ...(isFused
      ? [shape("rect", { x: 4, y: -4, width: BOX.width, height: BOX.height, rx: 8 })]
      : []),
    shape("rect", { width: BOX.width, height: BOX.height, rx: 8 }),
    shape("circle", { cx: 14, cy: 16, r: 5, fill: `var(--${colourOf(first)})` }),
    shape("text", { x: 25, y: 20, class: "name" }, shorten(name, 15)),
    shape("text", { x: 9, y: 37 }, figure),
  );
  group.onclick = open;
  group.onkeydown = ({ key }) => key === "Enter" && open();
  return group;
}

export function showGraph() {
  const { nodes, nodeOfKind, edges, byKernel, leftOut } = foldTasks();
  if (nodes.length === 0) {
    return;
  }
  const corners = layOutNodes(nodes, edges);
  const groups = nodes.map((node, at) =>
    drawNode(node, corners[at], () =>
      showEvents(node.name, (event) => nodeOfKind[events.kind[event]] === at),
    ),
  );
  const width = Math.max(...corners.map(({ x }) => x)) + BOX.width + 6;
  const height = Math.max(...corners.map(({ y }) => y)) + BOX.height + BOX.margin + 4;
  const picture = shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}` },
    ...edges.map((edge) => drawEdge(edge, nodes, corners)),
    ...groups,
  );
  Object.assign(picture.style, { maxWidth: `${width}px`, minWidth: `${0.75 * width}px` });
  const remarks = [
    byKernel ? "Tasks of one kernel are one box." : "",
    nodes.some(({ isFused }) => isFused)
      ? "A stack of boxes is several tasks, fused into one launch."
      : "",
    leftOut > 0 ? `The ${formatCount(leftOut)} with the least time are left out.` : "",
  ];
  byId("graph").append(picture, make("p", { className: "note" }, remarks.join(" ")));
  byId("graph").closest("section")?.removeAttribute("hidden");
  view.addEventListener("select", () =>
    groups.forEach((group, at) =>
      group.classList.toggle("selected", nodeOfKind[events.kind[view.selected]] === at),
    ),
  );
}
