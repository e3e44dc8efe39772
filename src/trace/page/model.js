// The trace that the page carries, as render/page.c wrote it. Times are in nanoseconds, an event
// is its position by start, and a place is the host (0) or a device (its position + 1).
import { byId } from "./dom.js";
import { Series } from "./series.js";
import { STAGES, WAITS } from "./summary.js";

/** @import { Launches, Summary } from "./summary.js" */

/**
 * @template {string} Name
 * @typedef {{ count: number } & Record<Name, number[]>} Columns
 */

/**
 * It has at most one lead, and `step` is the distance from each of its events to the next.
 * @typedef {{ fact: string, advice: string, saving: number, isAlarm: boolean, lead: number[],
 *   step: number[] }} Finding
 */

/**
 * @typedef {object} Stored
 * @property {string} name
 * @property {string} version
 * @property {Summary} summary
 * @property {string[]} words
 * @property {number[]} lists of words, each up to a 0
 * @property {Columns<"name" | "place" | "order">} tracks
 * @property {Columns<"kind" | "step" | "length" | "queued" | "predicted" | "run" | "taskId" |
 *   "item" | "afterCount" | "after"> & { kinds: number[][] }} events
 * @property {Columns<"step" | "place" | "bytes">} samples
 * @property {Columns<"step" | "length" | "wait">[]} gaps of each device
 * @property {number[]} critical
 * @property {Finding[]} findings
 * @property {Launches[]} kernels unlike in the summary, fused launches have rows of their own
 * @property {Launches[]} tasks likewise
 * @property {number[]} longestOfKernel these four give an event for each row of the tables
 * @property {number[]} longestOfTask
 * @property {number[]} eventOfItem
 * @property {number[]} eventOfWait
 * @property {Record<string, string>} unsplit the words for each reason, in the order of cwi_unsplit
 * @property {Record<string, string>} unfused the same for cwi_unfused
 */

/** @type {Stored} */
export const trace = JSON.parse(byId("trace").textContent);
export const { summary, events, words } = trace;
export const runLength = Math.max(Math.round(summary.seconds * 1e9), 1);

/** @param {number[]} steps */
export function runningTotals(steps) {
  const totals = new Float64Array(steps);
  for (let at = 1; at < totals.length; at++) {
    totals[at] += totals[at - 1];
  }
  return totals;
}

export const starts = runningTotals(events.step);

/** @param {number} event */
export const endOf = (event) => starts[event] + events.length[event];

/** @param {number} first */
const listAt = (first) =>
  trace.lists.slice(first, trace.lists.indexOf(0, first)).map((word) => words[word]);

const [stageKeys, unsplitKeys, unfusedKeys] = [STAGES, trace.unsplit, trace.unfused].map(
  Object.keys,
);

/** The host allocates on many threads at once, which would take a row each. */
const firstAllocations = new Map();
const lanes = trace.tracks.name.map((name, track) => {
  const place = trace.tracks.place[track];
  if (!words[name].startsWith("allocations")) {
    return track;
  }
  return firstAllocations.get(place) ?? firstAllocations.set(place, track).get(place);
});

/** What many events have in common. A lane is a track, or past those, the items of one. */
export const kinds = events.kinds.map((fields) => {
  const [category, name, kernel, reason, task, data, box, failure] = fields
    .slice(1, 9)
    .map((word) => words[word]);
  const [
    part,
    parts,
    bytes,
    source,
    eviction,
    reads,
    writes,
    unsplit,
    taskRow,
    isSlice,
    stage,
    isItem,
    unfused,
    fusedTasks,
    fusedKernels,
  ] = fields.slice(9);
  const track = fields[0];
  const isLaunch = category === "kernel";
  const title =
    category === "build" ? `build ${name}` : data && !isLaunch ? `${name} ${data}` : name;
  return {
    ...{ title, category, name, kernel, reason, task, data, box, failure },
    ...{ part, parts, bytes, source, eviction, isSlice, isItem },
    lane: isItem ? trace.tracks.count + track : /** @type {number} */ (lanes[track]),
    place: trace.tracks.place[track],
    reads: listAt(reads),
    writes: listAt(writes),
    unsplit: unsplit ? trace.unsplit[unsplitKeys[unsplit]] : "",
    unfused: unfused && !fusedTasks ? trace.unfused[unfusedKeys[unfused]] : "",
    members: listAt(fusedTasks).map((own, at) => ({
      name: own,
      kernel: words[trace.lists[fusedKernels + at]],
    })),
    taskRow: isLaunch ? taskRow : -1,
    stage: stageKeys.at(stage),
  };
});

/** @typedef {(typeof kinds)[number]} Kind */

/** @param {number} event */
export const kindOf = (event) => kinds[events.kind[event]];

/**
 * A barrier only passes dependencies on, so the page looks through it.
 * @param {number} event
 */
export const isBarrier = (event) => kindOf(event).category === "barrier";

/**
 * The chosen events of each lane.
 * @param {(event: number) => boolean} isChosen
 */
export function seriesByLane(isChosen) {
  const series = Array.from({ length: 2 * trace.tracks.count }, () => new Series());
  for (let event = 0; event < events.count; event++) {
    if (isChosen(event) && !isBarrier(event)) {
      series[kindOf(event).lane].add(starts[event], endOf(event), event);
    }
  }
  return series;
}

export const criticalPath = new Series();
export const isCritical = new Uint8Array(events.count);
for (const event of trace.critical.filter((step) => !isBarrier(step))) {
  criticalPath.add(starts[event], endOf(event), event);
  isCritical[event] = 1;
}

/** For each device, when it was idle for each of WAITS. */
export const idleSeries = trace.gaps.map((gaps) => {
  const series = Object.keys(WAITS).map(() => new Series());
  runningTotals(gaps.step).forEach((start, gap) => {
    series[gaps.wait[gap]].add(start, start + gaps.length[gap]);
  });
  return series;
});

/** Of each place. The host has no budget, and a chart reaches up to the ceiling. */
export const memories = [0, ...summary.devices.map((device) => device.budget_bytes)].map(
  (budget) => ({
    times: /** @type {number[]} */ ([]),
    bytes: /** @type {number[]} */ ([]),
    peak: 0,
    budget,
    ceiling: budget,
    evictionTimes: /** @type {number[]} */ ([]),
    evicted: /** @type {Map<string, number>} */ (new Map()),
  }),
);

/** @typedef {(typeof memories)[number]} Memory */

runningTotals(trace.samples.step).forEach((time, sample) => {
  const memory = memories[trace.samples.place[sample]];
  memory.times.push(time);
  memory.bytes.push(trace.samples.bytes[sample]);
  memory.peak = Math.max(memory.peak, trace.samples.bytes[sample]);
  memory.ceiling = Math.max(memory.ceiling, memory.peak);
});
for (let event = 0; event < events.count; event++) {
  const { category, place, data, bytes } = kindOf(event);
  if (category === "eviction") {
    const { evictionTimes, evicted } = memories[place];
    evictionTimes.push(starts[event]);
    evicted.set(data, (evicted.get(data) ?? 0) + bytes);
  }
}

/** @type {Record<"before" | "after", number[][]> | undefined} made on the first selection */
let edges;

function linkEvents() {
  /** @type {NonNullable<typeof edges>} */
  const links = { before: new Array(events.count), after: new Array(events.count) };
  for (let event = 0, edge = 0; event < events.count; event++) {
    for (let left = events.afterCount[event]; left > 0; left--) {
      const producer = event - events.after[edge++];
      (links.before[event] ??= []).push(producer);
      (links.after[producer] ??= []).push(event);
    }
  }
  return links;
}

/**
 * The events that `event` needed, or that needed it, in order.
 * @param {number} event
 * @param {"before" | "after"} direction
 */
export function neighbours(event, direction) {
  const lists = (edges ??= linkEvents())[direction];
  const found = new Set(lists[event]);
  for (const other of found) {
    if (isBarrier(other)) {
      lists[other]?.forEach((further) => found.add(further));
    }
  }
  return [...found].filter((other) => !isBarrier(other)).sort((a, b) => a - b);
}
