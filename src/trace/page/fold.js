// Folds the tasks of a trace into a small graph: all that share a name are one node, so that a loop
// is a cycle and a batch is one item's tasks.
import { criticalPath, events, isCritical, kindOf, kinds } from "./model.js";

/** @import { Kind } from "./model.js" */

/**
 * @typedef {object} GraphNode
 * @property {string} name
 * @property {number} first its first event
 * @property {number} count how often it ran, with all the parts of a task as one
 * @property {number} time
 * @property {boolean} isCritical
 * @property {boolean} isFused
 * @typedef {{ from: number, to: number, data: Set<string>, isCritical: boolean }} GraphEdge
 */

const MAX_NODES = 40;
const MAX_PASSED = 16;

/** @param {Kind} kind */
const isTask = ({ category }) => category === "kernel" || category === "host";

/**
 * The nodes in the order in which they first ran, and each kind's; -1 for none.
 * @param {(kind: Kind) => string} nameOf
 */
function gatherNodes(nameOf) {
  /** @type {Map<string, GraphNode & { seen: Set<number> }>} */
  const byName = new Map();
  const names = kinds.map((kind) => (isTask(kind) ? nameOf(kind) : undefined));
  for (let event = 0; event < events.count; event++) {
    const name = names[events.kind[event]];
    if (name === undefined) {
      continue;
    }
    const node = byName.get(name) ?? {
      name,
      first: event,
      count: 0,
      time: 0,
      isCritical: false,
      isFused: kindOf(event).members.length > 0,
      seen: new Set(),
    };
    byName.set(name, node);
    const task = events.taskId[event] ? events.run[event] * 2 ** 26 + events.taskId[event] : -event;
    node.count = node.seen.add(task).size;
    node.time += events.length[event];
    node.isCritical ||= isCritical[event] === 1;
  }
  const nodes = [...byName.values()]
    .sort((a, b) => b.time - a.time)
    .slice(0, MAX_NODES)
    .sort((a, b) => a.first - b.first);
  const positions = new Map(nodes.map(({ name }, at) => [name, at]));
  const nodeOfKind = names.map((name) => (name === undefined ? -1 : (positions.get(name) ?? -1)));
  return { nodes, nodeOfKind, leftOut: byName.size - nodes.length };
}

/**
 * The data that goes from one task to a later one. Undefined if the later only had to wait until
 * the earlier was done with some data, which says little about the program.
 * @param {Kind} from
 * @param {Kind} to
 */
function flowBetween(from, to) {
  const flow = from.writes.filter((name) => to.reads.includes(name));
  const shares = [...from.reads, ...from.writes].some(
    (name) => to.writes.includes(name) || to.reads.includes(name),
  );
  return flow.length > 0 || !shares ? flow : undefined;
}

/** @type {(a: number, b: number) => boolean} */
const isSameTask = (a, b) =>
  events.taskId[a] > 0 && events.taskId[a] === events.taskId[b] && events.run[a] === events.run[b];

/**
 * Calls `visit` with each task's event and those of the other tasks that it follows, also by way of
 * transfers and barriers.
 * @param {(event: number, source: number) => void} visit
 */
function walkDependencies(visit) {
  /** @type {(number[] | undefined)[]} what each event that is no task passes on */
  const passed = new Array(events.count);
  for (let event = 0, edge = 0; event < events.count; event++) {
    const isEnd = isTask(kindOf(event));
    /** @type {number[]} */
    const sources = [];
    for (let left = events.afterCount[event]; left > 0; left--) {
      const before = event - events.after[edge++];
      for (const source of passed[before] ?? [before]) {
        if (isEnd && !isSameTask(source, event)) {
          visit(event, source);
        } else if (!isEnd && sources.length < MAX_PASSED && !sources.includes(source)) {
          sources.push(source);
        }
      }
    }
    passed[event] = isEnd ? undefined : sources;
  }
}

/**
 * A task also follows older writers of its data, which a task in between has overwritten.
 * @param {GraphEdge} edge
 * @param {Map<number, GraphEdge>} edges
 */
function isOverwritten({ from, to, data, isCritical: isOnPath }, edges) {
  for (let between = from + 1; between < to && !isOnPath; between++) {
    const later = edges.has(from * MAX_NODES + between) && edges.get(between * MAX_NODES + to);
    if (later && [...data].every((name) => later.data.has(name))) {
      return true;
    }
  }
  return false;
}

/** @param {number[]} nodeOfKind */
function gatherEdges(nodeOfKind) {
  /** @type {Map<number, GraphEdge>} */
  const edges = new Map();
  /** @type {(from: number, to: number) => GraphEdge | undefined} between the nodes of two kinds */
  const edgeBetween = (fromKind, toKind) => {
    const [from, to] = [nodeOfKind[fromKind], nodeOfKind[toKind]];
    const key = from * MAX_NODES + to;
    if (from < 0 || to < 0) {
      return undefined;
    }
    return (
      edges.get(key) ?? edges.set(key, { from, to, data: new Set(), isCritical: false }).get(key)
    );
  };
  const judged = new Set();
  walkDependencies((event, source) => {
    const [from, to] = [events.kind[source], events.kind[event]];
    const flow = !judged.has(from * kinds.length + to) && flowBetween(kinds[from], kinds[to]);
    judged.add(from * kinds.length + to);
    const edge = flow && edgeBetween(from, to);
    if (edge) {
      flow.forEach((name) => edge.data.add(name));
    }
  });
  const path = criticalPath.events.filter((event) => isTask(kindOf(event)));
  path.slice(1).forEach((event, at) => {
    const edge =
      !isSameTask(path[at], event) && edgeBetween(events.kind[path[at]], events.kind[event]);
    if (edge) {
      edge.isCritical = true;
    }
  });
  return [...edges.values()].filter((edge) => !isOverwritten(edge, edges));
}

/** With too many names for a picture, tasks are folded by their kernels. */
export function foldTasks() {
  const named = gatherNodes(({ name }) => name);
  const folded = named.leftOut > 0 ? gatherNodes(({ name, kernel }) => kernel || name) : named;
  return { ...folded, byKernel: folded !== named, edges: gatherEdges(folded.nodeOfKind) };
}
