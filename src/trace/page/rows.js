// The rows of the timeline, from top to bottom, and their labels.
import { byId, make } from "./dom.js";
import { criticalPath, kindOf, memories, seriesByTrack, summary, trace, words } from "./model.js";
import { formatPlace } from "./units.js";

/** @import { Series } from "./series.js" */

/**
 * @typedef {object} Row
 * @property {keyof typeof ROW_HEIGHTS} kind
 * @property {string} label
 * @property {number} place
 * @property {number} top
 * @property {number} height
 * @property {number} [track]
 * @property {Series} [series] the events on it
 */

export const RULER_HEIGHT = 26;
const ROW_HEIGHTS = { path: 30, place: 36, track: 24, memory: 30 };

/** @type {Row[]} */
export const rows = [];

/** @type {Row[]} by track */
const trackRows = [];

/** @param {number} event */
export const rowOf = (event) => trackRows[kindOf(event).track];

function bottom() {
  const last = rows.at(-1);
  return last ? last.top + last.height : RULER_HEIGHT;
}

/** @param {Omit<Row, "top" | "height">} fields */
function addRow(fields) {
  const row = { ...fields, top: bottom(), height: ROW_HEIGHTS[fields.kind] };
  rows.push(row);
  return row;
}

/**
 * @param {number} place
 * @param {Series[]} series of each track
 */
function addPlace(place, series) {
  const { tracks } = trace;
  const own = [...series.keys()]
    .filter((track) => tracks.place[track] === place && series[track].events.length > 0)
    .sort((a, b) => tracks.order[a] - tracks.order[b]);
  if (place > 0 || own.length > 0) {
    addRow({ kind: "place", label: formatPlace(place), place });
  }
  for (const track of own) {
    const label = words[tracks.name[track]];
    trackRows[track] = addRow({ kind: "track", label, place, track, series: series[track] });
  }
  if (memories[place].peak > 0) {
    addRow({ kind: "memory", label: "bytes allocated", place });
  }
}

export function layOutRows() {
  const series = seriesByTrack(() => true);
  addRow({ kind: "path", label: "Critical path", place: 0, series: criticalPath });
  summary.devices.forEach((_, device) => addPlace(device + 1, series));
  addPlace(0, series);

  byId("labels").style.paddingTop = `${RULER_HEIGHT}px`;
  byId("scroller").style.setProperty("--rows-height", `${bottom() + 6}px`);
  for (const { kind, label, place, height } of rows) {
    const name = kind === "place" && place > 0 ? summary.devices[place - 1].name : "";
    const element = make("div", { className: `${kind} clipped`, title: name }, label);
    if (name) {
      element.append(make("small", { className: "clipped" }, name));
    }
    element.style.height = `${height}px`;
    byId("labels").append(element);
  }
}
