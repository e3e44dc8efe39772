// The rows of the timeline, from top to bottom, and their labels.
import { byId, make } from "./dom.js";
import { criticalPath, kindOf, memories, seriesByLane, summary, trace, words } from "./model.js";
import { formatPlace } from "./units.js";

/** @import { Series } from "./series.js" */

/**
 * @typedef {object} Row
 * @property {keyof typeof ROW_HEIGHTS} kind
 * @property {string} label
 * @property {number} place
 * @property {number} top
 * @property {number} height
 * @property {number} [lane]
 * @property {Series} [series] the events on it
 */

export const RULER_HEIGHT = 26;
const ROW_HEIGHTS = { path: 30, place: 42, track: 24, memory: 38 };

/** @type {Row[]} */
export const rows = [];

/** @type {Row[]} by lane */
const laneRows = [];

/** @param {number} event */
export const rowOf = (event) => laneRows[kindOf(event).lane];

function bottom() {
  const last = rows.at(-1);
  return last ? last.top + last.height : RULER_HEIGHT;
}

/** @param {Omit<Row, "top" | "height">} fields */
function addRow(fields) {
  const isHost = fields.kind === "place" && fields.place === 0; // which has no strip
  const row = { ...fields, top: bottom(), height: ROW_HEIGHTS[isHost ? "track" : fields.kind] };
  rows.push(row);
  return row;
}

/**
 * @param {number} place
 * @param {Series[]} series of each lane
 */
function addPlace(place, series) {
  const { tracks } = trace;
  /** @param {number} lane */
  const trackOf = (lane) => lane % tracks.count;
  const own = [...series.keys()]
    .filter((lane) => tracks.place[trackOf(lane)] === place && series[lane].events.length > 0)
    .sort((a, b) => tracks.order[trackOf(a)] - tracks.order[trackOf(b)] || b - a);
  if (place > 0 || own.length > 0) {
    addRow({ kind: "place", label: formatPlace(place), place });
  }
  for (const lane of own) {
    const name = words[tracks.name[trackOf(lane)]];
    const label = lane < tracks.count ? name : name.replace("thread", "items");
    laneRows[lane] = addRow({ kind: "track", label, place, lane, series: series[lane] });
  }
  if (memories[place].peak > 0) {
    addRow({ kind: "memory", label: place > 0 ? "memory" : "allocated", place });
  }
}

export function layOutRows() {
  const series = seriesByLane(() => true);
  addRow({ kind: "path", label: "Critical path", place: 0, series: criticalPath });
  summary.devices.forEach((_, device) => addPlace(device + 1, series));
  addPlace(0, series);

  byId("labels").style.paddingTop = `${RULER_HEIGHT}px`;
  byId("scroller").style.setProperty("--rows-height", `${bottom() + 6}px`);
  for (const { kind, label, place, height } of rows) {
    const name = kind === "place" && place > 0 ? summary.devices[place - 1].name : "";
    const element = make("div", { className: kind }, label);
    if (name) {
      element.append(" ", make("small", {}, name));
    }
    element.style.height = `${height}px`;
    byId("labels").append(element);
  }
}
