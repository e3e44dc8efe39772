// This run beside the one that it is compared with. The tables come by their greatest changes.
import { byId, make } from "./dom.js";
import { summary, trace } from "./model.js";
import { OUTCOMES, STAGES, WAITS } from "./summary.js";
import { figures, showTable } from "./table.js";
import { formatBytes, formatCount, formatSeconds, formatShare } from "./units.js";

/** @import { Change } from "./summary.js" */
/** @import { Column } from "./table.js" */

/** @param {number} seconds */
function difference(seconds) {
  const [sign, className] = seconds > 0 ? ["+", "worse"] : seconds < 0 ? ["−", "better"] : ["", ""];
  return make("span", { className }, sign + formatSeconds(Math.abs(seconds)));
}

/** @type {(title: string) => Column<Change>[]} */
const counts = (title) => [
  figures(`${title} A`, (change) => change.count, formatCount),
  figures(`${title} B`, (change) => change.against_count, formatCount),
];

/** @type {Record<string, { title: string, names?: Record<string, string>, more: Column<Change>[] }>} */
const CHANGE_KINDS = {
  kernel: { title: "Kernel", more: counts("Launches") },
  transfer: {
    title: "Transfers",
    more: [
      figures("Bytes A", (change) => change.bytes, formatBytes),
      figures("Bytes B", (change) => change.against_bytes, formatBytes),
    ],
  },
  stage: { title: "Stage", names: STAGES, more: counts("Events") },
  wait: { title: "Mean wait of a device", names: WAITS, more: [] },
};

export function showComparison() {
  const { against } = summary;
  if (!against) {
    return;
  }
  /** @type {(letter: string, name: string, run: { seconds: number, outcome: string }) => Node} */
  const side = (letter, name, { seconds, outcome }) =>
    make(
      "p",
      {},
      `${letter} is ${name}: ${formatSeconds(seconds)} `,
      make("span", { className: "failure" }, OUTCOMES[outcome]),
    );
  const share = `A took ${formatShare(summary.seconds, against.seconds)} of the time of B: `;
  byId("comparison").hidden = false;
  byId("sides").append(
    side("A", trace.name, summary),
    side("B", against.trace, against),
    make("p", {}, make("strong", {}, share, difference(summary.seconds - against.seconds))),
  );
  const kindsInOrder = [...new Set(against.changes.map(({ kind }) => kind))];
  byId("changes").append(...kindsInOrder.map((kind) => make("div", { id: `${kind}-changes` })));
  for (const kind of kindsInOrder) {
    const { title, names, more } = CHANGE_KINDS[kind];
    /** @type {Column<Change>[]} */
    const columns = [
      { title, cell: ({ name }) => names?.[name] ?? name },
      {
        title: "Change",
        rank: (change) => change.seconds - change.against_seconds,
        cell: (change) => difference(change.seconds - change.against_seconds),
      },
      figures("A", ({ seconds }) => seconds, formatSeconds),
      figures("B", (change) => change.against_seconds, formatSeconds),
      ...more,
    ];
    showTable(
      `${kind}-changes`,
      against.changes.filter((change) => change.kind === kind),
      columns,
    );
  }
}
