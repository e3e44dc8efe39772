// The tables below the timeline. Their names and their longest times lead to events.
import { byId, link, make, swatch } from "./dom.js";
import { kindOf, summary, trace } from "./model.js";
import { colourOfStage, colourOfTask } from "./palette.js";
import { reveal, searchFor, showEvents } from "./search.js";
import { OUTCOMES, STAGES, WAITS } from "./summary.js";
import { bar, figures, showTable } from "./table.js";
import {
  formatBytes,
  formatCount,
  formatPlace,
  formatRate,
  formatSeconds,
  formatShare,
} from "./units.js";

/** @import { Column } from "./table.js" */
/** @import { Data, Item, Launches, Traffic, Wait } from "./summary.js" */

function showIdleTime() {
  summary.devices.forEach((device, position) => {
    const states = [["busy", device.busy_seconds], ...Object.entries(device.wait_seconds)]
      .map(([colour, seconds]) => ({ colour: String(colour), seconds: Number(seconds) }))
      .filter(({ seconds }) => seconds > 0);
    const entries = states.map(({ colour, seconds }) =>
      make(
        "li",
        {},
        swatch(colour),
        make("span", {}, WAITS[colour] ?? "Busy"),
        ` ${formatSeconds(seconds)} `,
        make("small", {}, formatShare(seconds, summary.seconds)),
      ),
    );
    const name = make("small", {}, device.name);
    byId("idle").append(
      make(
        "figure",
        {},
        make("figcaption", {}, formatPlace(position + 1), " ", name),
        bar(states.map(({ colour, seconds }) => ({ colour, share: seconds / summary.seconds }))),
        make("ul", { className: "shares" }, ...entries),
      ),
    );
  });
}

function showWaits() {
  const waits = summary.longest_waits.map((wait, at) => ({
    ...wait,
    event: trace.eventOfWait[at],
  }));
  /** @type {Column<Wait & { event: number }>[]} */
  const columns = [
    {
      title: "Waited for",
      cell: ({ cause, text, event }) => [swatch(cause), link(text, () => reveal(event))],
    },
    figures("Time", ({ seconds }) => seconds, formatSeconds),
    figures("From", (wait) => wait.start_seconds, formatSeconds),
    { title: "Device", cell: ({ device }) => String(device) },
  ];
  showTable("waits", waits, columns, "No single wait took a hundredth of the run.");
}

const usedStages = Object.keys(STAGES).filter((stage) => summary.stages[stage] > 0);

function showStages() {
  const most = Math.max(...Object.values(summary.stages));
  /** @type {Column<string>[]} */
  const columns = [
    {
      title: "Stage",
      cell: (stage) =>
        link(STAGES[stage], () =>
          showEvents(STAGES[stage], (event) => kindOf(event).stage === stage),
        ),
    },
    {
      title: "",
      cell: (stage) => bar([{ colour: colourOfStage(stage), share: summary.stages[stage] / most }]),
    },
    figures("Time", (stage) => summary.stages[stage], formatSeconds),
  ];
  showTable("stages", usedStages, columns);
}

function showItems() {
  const items = summary.items.map((item, at) => ({ ...item, event: trace.eventOfItem[at] }));
  const stages = usedStages.filter((stage) => items.some((item) => item.stages[stage] > 0));
  /** @typedef {(typeof items)[number]} Entry */

  /** Stages may overlap, so they share the time in which anything ran. @param {Item} item */
  const barOf = (item) => {
    const sum = stages.reduce((total, stage) => total + item.stages[stage], 0);
    const scale = (item.seconds - item.waiting_seconds) / sum / items[0].seconds;
    return bar([
      ...stages.map((stage) => ({
        colour: colourOfStage(stage),
        share: item.stages[stage] * scale || 0,
      })),
      { colour: "no_work", share: item.waiting_seconds / items[0].seconds },
    ]);
  };
  /** @type {Column<Entry>[]} */
  const columns = [
    {
      title: "Item",
      rank: ({ outcome }) => Object.keys(OUTCOMES).indexOf(outcome),
      cell: ({ name, outcome, event }) => [
        link(name, () => searchFor(name, event)),
        make("small", { className: "failure" }, OUTCOMES[outcome]),
      ],
    },
    { title: "", cell: barOf },
    figures("Time", ({ seconds }) => seconds, formatSeconds),
    ...stages.map((stage) => ({
      ...figures(STAGES[stage], (/** @type {Entry} */ item) => item.stages[stage], formatSeconds),
      colour: colourOfStage(stage),
    })),
    { ...figures("Waiting", (item) => item.waiting_seconds, formatSeconds), colour: "no_work" },
  ];
  showTable("items", items, columns);
}

/** @typedef {Launches & { longest: number, colour: string, find: () => void }} LaunchRow */

/** @typedef {Launches & { find: () => void }} TaskRow */

/** @type {Column<TaskRow>["cell"]} */
const nameOfRow = ({ name, kernel, find }) => [
  link(name, find),
  make("small", {}, kernel && kernel !== name ? kernel : ""),
];

/**
 * @param {string} id
 * @param {string} title
 * @param {LaunchRow[]} list
 * @param {string} otherwise
 */
function showLaunches(id, title, list, otherwise) {
  /** @type {Column<LaunchRow>[]} */
  const columns = [
    { title, cell: nameOfRow },
    {
      title: "",
      cell: ({ colour, seconds }) => bar([{ colour, share: seconds / list[0].seconds }]),
    },
    figures("Total", ({ seconds }) => seconds, formatSeconds),
    figures("Launches", ({ launches }) => launches, formatCount),
    figures("Mean", (row) => row.seconds / row.launches, formatSeconds),
    figures("Predicted", (row) => row.predicted_seconds / row.launches, formatSeconds),
    figures("Shortest", (row) => row.min_seconds, formatSeconds),
    {
      title: "Longest",
      rank: (row) => row.max_seconds,
      cell: (row) => link(formatSeconds(row.max_seconds), () => reveal(row.longest)),
    },
    figures("Critical", (row) => row.critical_path_seconds, formatSeconds),
    figures(
      "Touches",
      (row) => row.touched_bytes / row.seconds || 0,
      (rate) => (rate ? formatRate(rate, 1) : "–"),
    ),
  ];
  showTable(id, list, columns, otherwise);
}

/**
 * @param {string} title
 * @param {"unsplit" | "unfused"} key
 * @returns {Column<TaskRow>}
 */
const reasons = (title, key) => ({
  title,
  isText: true,
  cell: (row) =>
    Object.entries(row[key])
      .map(([reason, count]) => `${trace[key][reason]} (${formatCount(count)})`)
      .join("; ") || "–",
});

/** @param {TaskRow[]} tasks */
function showSplitting(tasks) {
  /** @type {Column<TaskRow>[]} */
  const columns = [
    { title: "Task", cell: nameOfRow },
    figures("Times run", (row) => row.tasks, formatCount),
    figures("Split", (row) => row.split, formatCount),
    figures("Sliced to fit", (row) => row.sliced, formatCount),
    reasons("Not split, because", "unsplit"),
  ];
  const matters = summary.devices.length > 1 || tasks.some((row) => row.split + row.sliced > 0);
  showTable("splitting", matters ? tasks : [], columns);
}

/** A trace of an earlier release says nothing of it. @param {TaskRow[]} tasks */
function showFusion(tasks) {
  /** @type {Column<TaskRow>[]} */
  const columns = [
    { title: "Task", cell: nameOfRow },
    figures("Times run", (row) => row.tasks, formatCount),
    figures("Fused", (row) => row.fused, formatCount),
    reasons("Not fused, because", "unfused"),
  ];
  const known = tasks.filter((row) => row.unfused.unknown !== row.tasks);
  showTable("fusion", known, columns);
}

/** Each task under its own name, whatever it was fused with. */
function showOwnTasks() {
  const tasks = summary.tasks.map((row) => {
    /** @param {{ name: string, kernel: string }} task */
    const isOwn = ({ name, kernel }) => name === row.name && (kernel || name) === row.kernel;
    /** @param {number} event */
    const isChosen = (event) => {
      const kind = kindOf(event);
      return kind.category === "kernel" && (isOwn(kind) || kind.members.some(isOwn));
    };
    return { ...row, find: () => showEvents(row.name, isChosen) };
  });
  showSplitting(tasks);
  showFusion(tasks);
}

function showTasksAndKernels() {
  const tasks = trace.tasks.map((row, at) => ({
    ...row,
    longest: trace.longestOfTask[at],
    colour: colourOfTask(at),
    find: () => showEvents(row.name, (event) => kindOf(event).taskRow === at),
  }));
  const kernels = trace.kernels.map((row, at) => ({
    ...row,
    longest: trace.longestOfKernel[at],
    colour: "busy",
    find: () => searchFor(row.name),
  }));
  showLaunches("tasks", "Task", tasks, "No kernel was launched.");
  showLaunches("kernels", "Kernel", kernels.length < tasks.length ? kernels : [], "");
}

function showTransfers() {
  /** @param {number | "host"} end */
  const nameOf = (end) => formatPlace(end === "host" ? 0 : end + 1);
  /** @type {Column<Traffic>[]} */
  const columns = [
    { title: "Contents went", cell: ({ from, to }) => `${nameOf(from)} → ${nameOf(to)}` },
    figures("Bytes", ({ bytes }) => bytes, formatBytes),
    figures("Copies", ({ count }) => count, formatCount),
    figures("Time", ({ seconds }) => seconds, formatSeconds),
    { title: "Rate", cell: ({ bytes, seconds }) => formatRate(bytes, seconds) },
  ];
  const inPlace = summary.devices.every((device) => device.zero_copy);
  const otherwise = `Nothing was moved${inPlace ? ": the devices work in the host's memory" : ""}.`;
  showTable("transfers", summary.transfers, columns, otherwise);
}

function showData() {
  /** @type {Column<Data>[]} */
  const columns = [
    { title: "Data", cell: ({ name }) => link(name, () => searchFor(name)) },
    figures("Uploaded", (data) => data.bytes_in, formatBytes),
    figures("Downloaded", (data) => data.bytes_out, formatBytes),
    figures("Time", ({ seconds }) => seconds, formatSeconds),
  ];
  if (summary.data.some(({ evictions }) => evictions > 0)) {
    columns.push(
      figures("Evictions", ({ evictions }) => evictions, formatCount),
      figures("Evicted", (data) => data.evicted_bytes, formatBytes),
    );
  }
  showTable("data", summary.data, columns);
}

export function showTables() {
  showItems();
  showIdleTime();
  showWaits();
  showTasksAndKernels();
  showOwnTasks();
  showStages();
  showTransfers();
  showData();
}
