// Fills the page in: its heading, findings, totals, legend and memory charts, and then the rest.
import { drawMemory } from "./charts.js";
import { byId, freshContext, make, swatch } from "./dom.js";
import { CAUSES, events, memories, runLength, summary, trace } from "./model.js";
import { KERNEL_COLOURS, colourOfKernel, startTheme } from "./palette.js";
import { startSearch } from "./search.js";
import { showTables } from "./tables.js";
import { startTimeline } from "./timeline.js";
import { formatBytes, formatCount, formatPlace, formatSeconds, formatShare } from "./units.js";
import { view } from "./view.js";

/** @import { Device } from "./model.js" */

function showHeading() {
  document.title = `${trace.name} · clweave report`;
  byId("name").textContent = trace.name;
  byId("simulated").hidden = !summary.simulated;
  byId("cut-short").hidden = summary.complete;
  byId("footer").textContent = `${formatCount(events.count)} events · clweave ${trace.version}`;
}

/** The first sentence of a finding is the fact, and any other is advice. */
function showFindings() {
  for (const finding of summary.findings) {
    const split = finding.indexOf(". ") + 1 || finding.length;
    const fact = make("strong", {}, finding.slice(0, split));
    byId("findings").append(make("li", {}, fact, finding.slice(split)));
  }
}

function showTotals() {
  const { devices, seconds, critical_path_seconds: critical } = summary;
  /** @param {(device: Device) => number} figure */
  const sum = (figure) => devices.reduce((total, device) => total + figure(device), 0);
  const busy = sum((device) => device.busy_seconds);
  const totals = [
    ["Run time", formatSeconds(seconds), ""],
    ["Critical path", formatSeconds(critical), formatShare(critical, seconds)],
    [
      "Devices busy",
      formatShare(busy, seconds * devices.length),
      `${formatCount(sum((device) => device.launches))} launches`,
    ],
    ["Moved", formatBytes(sum((device) => device.bytes_in + device.bytes_out)), ""],
  ];
  for (const [label, value, aside] of totals) {
    const figure = make("dd", {}, value, " ", make("small", {}, aside));
    byId("totals").append(make("div", {}, make("dt", {}, label), figure));
  }
}

function showLegend() {
  /** @type {(colour: string, label: string) => HTMLElement} */
  const entry = (colour, label) => make("li", { className: "clipped" }, swatch(colour), label);
  const kernels = summary.kernels.slice(0, KERNEL_COLOURS);
  const busy = entry("busy", "Busy");
  busy.style.marginLeft = "auto";
  byId("legend").append(
    ...kernels.map(({ name }) => entry(colourOfKernel(name), name)),
    entry("transfer", "Upload"),
    entry("download", "Download"),
    entry("host", "Host task"),
    entry("other", "Other"),
    busy,
    ...CAUSES.map(({ key, label }) => entry(key, label)),
  );
}

/**
 * The charts share one scale. Returns what draws them.
 * @returns {() => void}
 */
function showMemory() {
  const ceiling = Math.max(...memories.map(({ peak }) => peak));
  const painters = [...memories.entries()]
    .filter(([, { peak }]) => peak > 0)
    .map(([place, memory]) => {
      const device = summary.devices[place - 1];
      const facts = [
        `peak ${formatBytes(memory.peak)}`,
        device && `budget ${formatBytes(device.budget_bytes)}`,
        device?.evicted_bytes && `evicted ${formatBytes(device.evicted_bytes)}`,
      ];
      const note = make("span", { className: "note" }, facts.filter(Boolean).join(" · "));
      const canvas = make("canvas", { role: "img", ariaLabel: "Bytes allocated during the run" });
      const caption = make("figcaption", {}, formatPlace(place), " ", note);
      byId("memory").append(make("figure", {}, caption, canvas));
      return () => {
        const area = { start: 0, span: runLength, width: canvas.clientWidth, top: 6 };
        const context = freshContext(canvas);
        drawMemory({ ...area, context, height: canvas.clientHeight - area.top }, memory, ceiling);
      };
    });
  if (painters.length === 0) {
    byId("memory").append(make("p", { className: "note" }, "Nothing was allocated."));
  }
  return () => painters.forEach((paint) => paint());
}

showHeading();
showFindings();
showTotals();
showLegend();
showTables();
startTimeline();
startSearch();
const paintMemory = showMemory();
new ResizeObserver(paintMemory).observe(byId("memory"));
startTheme(() => {
  paintMemory();
  view.changed();
});
