// The tables below the timeline: of devices, transfers and kernels.
import { byId, make, swatch } from "./dom.js";
import { CAUSES, summary } from "./model.js";
import { colourOfKernel } from "./palette.js";
import { searchFor } from "./search.js";
import {
  formatBytes,
  formatCount,
  formatPlace,
  formatRate,
  formatSeconds,
  formatShare,
} from "./units.js";

/** @import { Content } from "./dom.js" */
/** @import { Device, Kernel, Traffic } from "./model.js" */

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [colour]
 * @property {(item: Item) => Content | Content[]} cell
 * @property {(item: Item) => number} [rank] makes the table sortable by this column
 */

const MAX_TABLE_ROWS = 500;

/** @param {{ colour: string, share: number }[]} parts */
function bar(parts) {
  const pieces = parts.map(({ colour, share }) => {
    const piece = make("span", {});
    Object.assign(piece.style, { width: `${100 * share}%`, background: `var(--${colour})` });
    return piece;
  });
  return make("div", { className: "bar", ariaHidden: "true" }, ...pieces);
}

/**
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 * @param {string} otherwise what is said if there are no items
 */
function showTable(id, items, columns, otherwise) {
  const body = make("tbody", {});
  /** @param {Item} item */
  const rowFor = (item) =>
    make("tr", {}, ...columns.map(({ cell }) => make("td", {}, ...[cell(item)].flat())));
  /** @param {Item[]} list */
  const fill = (list) => body.replaceChildren(...list.slice(0, MAX_TABLE_ROWS).map(rowFor));

  const heads = columns.map(({ title, colour, rank }) => {
    const head = make("th", { scope: "col" }, colour ? swatch(colour) : "");
    if (rank) {
      const onclick = () => {
        const sign = head.ariaSort === "descending" ? 1 : -1;
        heads.forEach((other) => (other.ariaSort = null));
        head.ariaSort = sign > 0 ? "ascending" : "descending";
        fill([...items].sort((a, b) => sign * (rank(a) - rank(b))));
      };
      head.append(make("button", { type: "button", onclick }, title));
    } else {
      head.append(title);
    }
    return head;
  });
  fill(items);
  const note =
    items.length > MAX_TABLE_ROWS
      ? `The first ${MAX_TABLE_ROWS} of ${formatCount(items.length)}.`
      : "";
  byId(id).append(
    make(
      "table",
      { hidden: items.length === 0 },
      make("thead", {}, make("tr", {}, ...heads)),
      body,
    ),
    make("p", { className: "note" }, items.length === 0 ? otherwise : note),
  );
}

/** @type {(seconds: number, whole: number) => Content[]} */
const timeAndShare = (seconds, whole) => [
  formatShare(seconds, whole),
  " ",
  make("small", {}, formatSeconds(seconds)),
];

function showIdleTime() {
  /** @type {{ title: string, colour: string, time: (device: Device) => number }[]} */
  const states = [
    { title: "Busy", colour: "busy", time: (device) => device.busy_seconds },
    ...CAUSES.map(({ key, label }) => ({
      title: label,
      colour: key,
      time: (/** @type {Device} */ device) => device.idle_seconds[key],
    })),
  ];
  /** @type {Column<Device>[]} */
  const columns = [
    {
      title: "Device",
      cell: (device) => [
        formatPlace(summary.devices.indexOf(device) + 1),
        " ",
        make("small", { title: device.name }, device.name),
      ],
    },
    {
      title: "",
      cell: (device) =>
        bar(states.map(({ colour, time }) => ({ colour, share: time(device) / summary.seconds }))),
    },
    ...states.map(({ title, colour, time }) => ({
      title,
      colour,
      cell: (/** @type {Device} */ device) => timeAndShare(time(device), summary.seconds),
    })),
  ];
  showTable("idle", summary.devices, columns, "The trace has no devices.");
}

function showTransfers() {
  /** @param {number | "host"} end */
  const nameOf = (end) => formatPlace(end === "host" ? 0 : end + 1);
  const most = Math.max(...summary.transfers.map(({ bytes }) => bytes));
  /** @type {Column<Traffic>[]} */
  const columns = [
    { title: "Contents went", cell: ({ from, to }) => `${nameOf(from)} → ${nameOf(to)}` },
    {
      title: "",
      cell: ({ to, bytes }) =>
        bar([{ colour: to === "host" ? "download" : "transfer", share: bytes / most }]),
    },
    { title: "Bytes", cell: ({ bytes }) => formatBytes(bytes), rank: ({ bytes }) => bytes },
    { title: "Copies", cell: ({ count }) => formatCount(count), rank: ({ count }) => count },
    { title: "Rate", cell: ({ bytes, seconds }) => formatRate(bytes, seconds) },
  ];
  const inPlace = summary.devices.every((device) => device.zero_copy);
  const otherwise = `Nothing was moved${inPlace ? ": the devices work in the host's memory" : ""}.`;
  showTable("transfers", summary.transfers, columns, otherwise);
}

function showKernels() {
  const total = summary.kernels.reduce((sum, { seconds }) => sum + seconds, 0);
  /** @type {(title: string, rank: (kernel: Kernel) => number) => Column<Kernel>} */
  const timeColumn = (title, rank) => ({
    title,
    rank,
    cell: (kernel) => formatSeconds(rank(kernel)),
  });
  /** @type {Column<Kernel>[]} */
  const columns = [
    {
      title: "Kernel",
      cell: ({ name }) =>
        make(
          "button",
          { type: "button", title: "Find in the timeline", onclick: () => searchFor(name) },
          name,
        ),
    },
    {
      title: "",
      cell: ({ name, seconds }) => bar([{ colour: colourOfKernel(name), share: seconds / total }]),
    },
    {
      title: "Total",
      cell: ({ seconds }) => timeAndShare(seconds, total),
      rank: ({ seconds }) => seconds,
    },
    {
      title: "Launches",
      cell: ({ launches }) => formatCount(launches),
      rank: ({ launches }) => launches,
    },
    timeColumn("Mean", (kernel) => kernel.seconds / kernel.launches),
    timeColumn("Predicted", (kernel) => kernel.predicted_seconds / kernel.launches),
    timeColumn("Shortest", (kernel) => kernel.min_seconds),
    timeColumn("Longest", (kernel) => kernel.max_seconds),
    timeColumn("On critical path", (kernel) => kernel.critical_path_seconds),
  ];
  showTable("kernels", summary.kernels, columns, "No kernel was launched.");
}

export function showTables() {
  showIdleTime();
  showTransfers();
  showKernels();
}
