// The types of what `clweave report --json` prints, and the words for its keys.

/**
 * @typedef {object} Device
 * @property {string} name
 * @property {boolean} zero_copy
 * @property {number} launches
 * @property {number} fused_launches
 * @property {number} busy_seconds
 * @property {Record<string, number>} wait_seconds
 * @property {number} bytes_in
 * @property {number} bytes_out
 * @property {number} evicted_bytes
 * @property {number} budget_bytes
 */

/**
 * @typedef {{ name: string, kernel?: string } & Record<"launches" | "seconds" | "min_seconds" |
 *   "max_seconds" | "predicted_seconds" | "critical_path_seconds" | "touched_bytes" | "tasks" |
 *   "split" | "sliced" | "fused", number> & Record<"unsplit" | "unfused", Record<string, number>>}
 *   Launches
 * @typedef {Record<"from" | "to", number | "host"> & Record<"bytes" | "count" | "seconds", number>}
 *   Traffic
 * @typedef {{ name: string } & Record<"bytes_in" | "bytes_out" | "seconds" | "evictions" |
 *   "evicted_bytes", number>} Data
 * @typedef {{ name: string, outcome: string, stages: Record<string, number> } &
 *   Record<"seconds" | "waiting_seconds", number>} Item
 * @typedef {Record<"cause" | "text", string> & Record<"device" | "start_seconds" | "seconds", number>}
 *   Wait
 * @typedef {Record<"kind" | "name", string> & Record<"seconds" | "against_seconds" | "count" |
 *   "against_count" | "bytes" | "against_bytes", number>} Change
 */

/**
 * @typedef {object} Summary
 * @property {boolean} complete
 * @property {boolean} simulated
 * @property {string} outcome
 * @property {number} seconds
 * @property {number} critical_path_seconds
 * @property {Device[]} devices
 * @property {Wait[]} longest_waits
 * @property {Launches[]} kernels
 * @property {Launches[]} tasks
 * @property {Traffic[]} transfers
 * @property {Data[]} data
 * @property {Record<string, number>} stages
 * @property {Item[]} items
 * @property {{ trace: string, outcome: string, seconds: number, changes: Change[] }} [against]
 */

/** @type {Record<string, string>} in the order of cwi_wait. A key is also a colour. */
export const WAITS = {
  upload: "Uploads",
  download: "Downloads",
  copy: "Copies",
  dependency: "Other devices",
  host_task: "Host tasks",
  build: "Builds",
  file: "Files",
  allocation: "Allocations",
  first_launch: "First launches",
  driver: "Driver",
  scheduler: "Scheduler",
  no_work: "No work",
};

/** @type {Record<string, string>} in the order of cwi_work_stage */
export const STAGES = {
  build: "Build",
  load: "Load",
  allocation: "Allocate",
  upload: "Upload",
  kernel: "Kernels",
  host_task: "Host tasks",
  copy: "Copy, fill",
  download: "Download",
  save: "Save",
  other: "Own spans",
};

/** @type {Record<string, string>} */
export const OUTCOMES = {
  done: "",
  cut_short: "Cut short",
  interrupted: "Interrupted",
  failed: "Failed",
};
