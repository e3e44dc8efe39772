// The charts of memory over time. A device's is scaled to its budget, and the host's to its peak.
import { drawMemory } from "./charts.js";
import { byId, freshContext, link, make, swatch } from "./dom.js";
import { memories, runLength } from "./model.js";
import { searchFor } from "./search.js";
import { formatBytes, formatPlace, formatTime } from "./units.js";

/** @import { Memory } from "./model.js" */

const MAX_EVICTED_NAMES = 6;

/** @param {Memory} memory */
function describePeak({ peak, budget }) {
  const percent = (100 * peak) / budget;
  const share = percent >= 9.95 ? percent.toFixed(0) : percent.toPrecision(2);
  return `peak ${formatBytes(peak)}${budget ? `, ${share}% of the budget` : ""}`;
}

/** @param {Memory} memory */
function describeEvictions({ evicted }) {
  const totals = [...evicted].sort((a, b) => b[1] - a[1]);
  const all = totals.reduce((sum, [, bytes]) => sum + bytes, 0);
  const named = totals
    .slice(0, MAX_EVICTED_NAMES)
    .map(([name, bytes]) => `${name} ${formatBytes(bytes)}`);
  return make(
    "p",
    { className: "note", hidden: totals.length === 0 },
    swatch("eviction"),
    link(`Evicted ${formatBytes(all)}`, () => searchFor("evicted")),
    `: ${named.join(", ")}${totals.length > named.length ? ", …" : ""}`,
  );
}

/**
 * @param {Memory} memory
 * @param {number} place
 * @returns {() => void} what draws it
 */
function addChart(memory, place) {
  /** @type {(className: string, ...labels: string[]) => HTMLElement} */
  const axis = (className, ...labels) =>
    make("div", { className }, ...labels.map((label) => make("span", {}, label)));
  const top = `${memory.budget === memory.ceiling ? "budget " : ""}${formatBytes(memory.ceiling)}`;
  const canvas = make("canvas", { role: "img", ariaLabel: "Bytes allocated during the run" });
  byId("memory").append(
    make(
      "figure",
      {},
      make("figcaption", {}, formatPlace(place), " ", make("small", {}, describePeak(memory))),
      make(
        "div",
        { className: "chart" },
        axis("bytes", top, "0"),
        canvas,
        axis("times", "0", formatTime(runLength)),
      ),
      describeEvictions(memory),
    ),
  );
  return () => {
    const area = { start: 0, span: runLength, width: canvas.clientWidth, top: 8 };
    drawMemory(
      { ...area, context: freshContext(canvas), height: canvas.clientHeight - area.top },
      memory,
    );
  };
}

/** @returns {() => void} what draws the charts again */
export function showMemory() {
  const painters = memories.flatMap((memory, place) =>
    memory.peak > 0 ? [addChart(memory, place)] : [],
  );
  if (painters.length === 0) {
    byId("memory").append(make("p", { className: "note" }, "Nothing was allocated."));
  }
  const paintAll = () => painters.forEach((paint) => paint());
  new ResizeObserver(paintAll).observe(byId("memory"));
  return paintAll;
}
