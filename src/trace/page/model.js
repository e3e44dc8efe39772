// The trace that the page carries, as render_page.c wrote it. Times are in nanoseconds, an event
// is its position by start, and a place is the host (0) or a device (its position + 1).
import { byId } from "./dom.js";
import { Series } from "./series.js";

/**
 * @typedef {"transfer" | "dependency" | "host" | "no_work"} Cause
 * @typedef {object} Device
 * @property {string} name
 * @property {boolean} zero_copy
 * @property {number} launches
 * @property {number} busy_seconds
 * @property {Record<Cause, number>} idle_seconds
 * @property {number} bytes_in
 * @property {number} bytes_out
 * @property {number} evicted_bytes
 * @property {number} budget_bytes
 */

/**
 * @typedef {{ name: string } & Record<"launches" | "seconds" | "min_seconds" | "max_seconds" |
 *   "predicted_seconds" | "critical_path_seconds", number>} Kernel
 * @typedef {Record<"from" | "to", number | "host"> & Record<"bytes" | "count" | "seconds", number>}
 *   Traffic
 */

/**
 * What `clweave report --json` prints.
 * @typedef {object} Summary
 * @property {boolean} complete
 * @property {boolean} simulated
 * @property {number} seconds
 * @property {number} critical_path_seconds
 * @property {string[]} findings
 * @property {Device[]} devices
 * @property {Kernel[]} kernels
 * @property {Traffic[]} transfers
 */

/**
 * @template {string} Name
 * @typedef {{ count: number } & Record<Name, number[]>} Columns
 */

/**
 * @typedef {object} Stored
 * @property {string} name
 * @property {string} version
 * @property {Summary} summary
 * @property {string[]} words
 * @property {Columns<"name" | "place" | "order">} tracks
 * @property {Columns<"kind" | "step" | "length" | "queued" | "predicted" | "run" | "taskId" |
 *   "afterCount" | "after"> & { kinds: number[][] }} events
 * @property {Columns<"step" | "place" | "bytes">} samples
 * @property {Columns<"step" | "length" | "cause">[]} gaps of each device
 * @property {number[]} critical
 */

/** @type {Stored} */
export const trace = JSON.parse(byId("trace").textContent);
export const { summary, events, words } = trace;
export const runLength = Math.max(Math.round(summary.seconds * 1e9), 1);

/** @type {{ key: Cause, label: string }[]} in the order of cwi_cause */
export const CAUSES = [
  { key: "transfer", label: "Waiting for a transfer" },
  { key: "dependency", label: "Waiting for a dependency" },
  { key: "host", label: "Waiting for the host" },
  { key: "no_work", label: "Out of work" },
];

/** @param {number[]} steps */
function runningTotals(steps) {
  let total = 0;
  return Float64Array.from(steps, (step) => (total += step));
}

export const starts = runningTotals(events.step);

/** @param {number} event */
export const endOf = (event) => starts[event] + events.length[event];

/** What many events have in common. */
export const kinds = events.kinds.map((fields) => {
  const [category, name, kernel, reason, task, data, box, failure] = fields
    .slice(1, 9)
    .map((word) => words[word]);
  const [part, parts, bytes, source, eviction] = fields.slice(9);
  const track = fields[0];
  const place = trace.tracks.place[track];
  const title = (category === "build" ? ["build", name] : data ? [name, data] : [name]).join(" ");
  return {
    track,
    place,
    title,
    category,
    name,
    kernel,
    reason,
    task,
    data,
    box,
    failure,
    part,
    parts,
    bytes,
    source,
    eviction,
  };
});

/** @param {number} event */
export const kindOf = (event) => kinds[events.kind[event]];

/**
 * Whether an event's name, kernel, task or data contains `text`, in any letter case.
 * @param {string} text
 * @returns {(event: number) => boolean}
 */
export function mentions(text) {
  const wanted = text.toLowerCase();
  const found = kinds.map(({ title, kernel, task }) =>
    [title, kernel, task].some((word) => word.toLowerCase().includes(wanted)),
  );
  return (event) => found[events.kind[event]];
}

/**
 * A barrier only passes dependencies on, so the page looks through it.
 * @param {number} event
 */
export const isBarrier = (event) => kindOf(event).category === "barrier";

/**
 * The chosen events of each track.
 * @param {(event: number) => boolean} isChosen
 */
export function seriesByTrack(isChosen) {
  const series = trace.tracks.name.map(() => new Series());
  for (let event = 0; event < events.count; event++) {
    if (isChosen(event) && !isBarrier(event)) {
      series[kindOf(event).track].add(starts[event], endOf(event), event);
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

/** For each device, when it was idle for each of the causes. */
export const idleSeries = trace.gaps.map((gaps) => {
  const series = CAUSES.map(() => new Series());
  runningTotals(gaps.step).forEach((start, gap) => {
    series[gaps.cause[gap]].add(start, start + gaps.length[gap]);
  });
  return series;
});

/** @typedef {{ times: number[], bytes: number[], peak: number }} Memory */

/** @type {Memory[]} of each place */
export const memories = [null, ...summary.devices].map(() => ({ times: [], bytes: [], peak: 0 }));
runningTotals(trace.samples.step).forEach((time, sample) => {
  const memory = memories[trace.samples.place[sample]];
  memory.times.push(time);
  memory.bytes.push(trace.samples.bytes[sample]);
  memory.peak = Math.max(memory.peak, trace.samples.bytes[sample]);
});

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
