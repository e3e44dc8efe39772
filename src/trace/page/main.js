// Fills the page in: its heading, findings, totals and legend, and then the rest.
import { showComparison } from "./comparison.js";
import { byId, link, make, swatch } from "./dom.js";
import { showGraph } from "./graph.js";
import { showMemory } from "./memory.js";
import { events, idleSeries, runLength, runningTotals, summary, trace } from "./model.js";
import { TASK_COLOURS, colourOfTask, kindColours, startTheme } from "./palette.js";
import { reveal, showEvents, startSearch } from "./search.js";
import { OUTCOMES, WAITS } from "./summary.js";
import { fitTables } from "./table.js";
import { showTables } from "./tables.js";
import { startTimeline } from "./timeline.js";
import { formatBytes, formatCount, formatSeconds, formatShare, formatTime } from "./units.js";
import { view } from "./view.js";

/** @import { Finding } from "./model.js" */
/** @import { Device } from "./summary.js" */

function showHeading() {
  const outcome = OUTCOMES[summary.outcome];
  document.title = `${outcome && `${outcome}: `}${trace.name} · clweave report`;
  byId("name").textContent = trace.name;
  byId("simulated").hidden = !summary.simulated;
  Object.assign(byId("outcome"), { hidden: !outcome, textContent: outcome });
  byId("footer").textContent = `${formatCount(events.count)} events · clweave ${trace.version}`;
}

/**
 * @param {Finding} finding
 * @param {string} label
 */
function linkToEvents({ lead: [lead], step }, label) {
  if (lead === undefined) {
    return "";
  }
  if (step.length <= 1) {
    return link("Show it", () => reveal(lead));
  }
  return link(`Show the ${formatCount(step.length)} events`, () => {
    const chosen = new Set(runningTotals(step));
    showEvents(label, (event) => chosen.has(event), lead);
  });
}

function showFindings() {
  for (const finding of trace.findings) {
    const { fact, advice, saving, isAlarm } = finding;
    const list = byId(isAlarm ? "alarms" : "findings");
    const label = isAlarm ? OUTCOMES[summary.outcome] : `Finding ${list.childElementCount + 1}`;
    const gain = make(
      "span",
      { className: "gain" },
      make("strong", {}, formatTime(saving)),
      " ",
      make("small", {}, `${formatShare(saving, runLength)} of the run`),
    );
    const text = make(
      "p",
      {},
      make("strong", {}, fact),
      ` ${advice} `,
      linkToEvents(finding, label),
    );
    list.append(make("li", {}, advice ? gain : "", text));
    list.hidden = false;
  }
  byId("gain-note").hidden = !trace.findings.some(({ advice }) => advice);
}

function showTotals() {
  const { devices, seconds, critical_path_seconds: critical } = summary;
  /** @param {(device: Device) => number} figure */
  const sum = (figure) => devices.reduce((total, device) => total + figure(device), 0);
  const busy = sum((device) => device.busy_seconds);
  const fused = sum((device) => device.fused_launches);
  const fusedAside = fused > 0 ? `, ${formatCount(fused)} fused` : "";
  const totals = [
    ["Run time", formatSeconds(seconds), ""],
    ["Critical path", formatSeconds(critical), `${formatShare(critical, seconds)} of the run`],
    [
      "Devices busy",
      formatShare(busy, seconds * devices.length),
      `${formatCount(sum((device) => device.launches))} launches${fusedAside}`,
    ],
    ["Moved", formatBytes(sum((device) => device.bytes_in + device.bytes_out)), ""],
  ];
  for (const [label, value, aside] of totals) {
    const figure = make("dd", {}, value, " ", make("small", {}, aside));
    byId("totals").append(make("div", {}, make("dt", {}, label), figure));
  }
}

/** Each colour has one entry. A device's strip takes the colour of what it waited for. */
function showLegend() {
  /** @type {Record<string, string>} */
  const labels = {
    ...Object.fromEntries(
      trace.tasks.slice(0, TASK_COLOURS).map(({ name }, row) => [colourOfTask(row), name]),
    ),
    "other-tasks": "Other tasks",
    busy: "Busy",
    ...WAITS,
    load: "Loads",
    save: "Saves",
    eviction: "Evictions",
    item: "Items",
    other: "Own spans",
    critical: "Failed",
  };
  const waited = Object.keys(WAITS).filter((_, wait) =>
    idleSeries.some((series) => series[wait].starts.length > 0),
  );
  const used = new Set(["busy", ...kindColours, ...waited]);
  byId("legend").append(
    ...Object.entries(labels).flatMap(([colour, label]) =>
      used.has(colour) ? [make("li", {}, swatch(colour), label)] : [],
    ),
  );
}

showHeading();
showFindings();
showTotals();
showLegend();
showComparison();
showTables();
startTimeline();
startSearch();
const paintMemory = showMemory();
fitTables();
startTheme(() => {
  paintMemory();
  view.changed();
});

// Folding a long trace takes a moment, which the first picture does not wait for.
requestAnimationFrame(() => setTimeout(showGraph));
