// Draws the timeline and its overview. Only what is in sight is drawn, at most once a pixel.
import { drawMemory, drawUsage } from "./charts.js";
import { ColumnPicture } from "./columns.js";
import { byId, canvasById, freshContext } from "./dom.js";
import { endOf, idleSeries, isCritical, kindOf, memories, runLength, starts } from "./model.js";
import { colourOf, ink } from "./palette.js";
import { RULER_HEIGHT, rowOf, rows } from "./rows.js";
import { formatMoment } from "./units.js";
import { view } from "./view.js";

/** @import { Area } from "./charts.js" */
/** @import { Row } from "./rows.js" */
/** @import { Series } from "./series.js" */

const MAX_ARROWS = 60;

/** In pixels: the height of the critical path's mark, and the least width of a separate event. */
const CRITICAL_MARK = 2;
const NARROW = 3;

/** @type {(area: Area, time: number) => number} kept near the canvas, where floats are exact */
const xOf = ({ start, span, width }, time) =>
  Math.min(Math.max(((time - start) / span) * width, -2000), width + 2000);

/**
 * @param {Area} area
 * @param {string} text
 * @param {number} left
 * @param {number} right
 */
function drawLabel({ context, top, height, width }, text, left, right) {
  const x = Math.max(left, 0) + 5;
  const room = Math.min(right, width) - x - 3;
  let shown = text.slice(0, Math.max(room / 3, 0));
  const needed = context.measureText(shown).width;
  if (needed > room || shown !== text) {
    const fits = Math.floor(shown.length * Math.min(room / needed, 1)) - 2;
    shown = fits >= 3 ? `${shown.slice(0, fits)}…` : "";
  }
  context.fillStyle = ink("on-event");
  context.fillText(shown, x, top + height / 2, room);
}

/**
 * @param {Area} area
 * @param {number} event
 * @param {number} left
 * @param {number} width
 */
function drawBar({ context, top, height }, event, left, width) {
  context.fillStyle = ink(colourOf(event));
  context.fillRect(left, top, width, height);
  if (isCritical[event]) {
    context.fillStyle = ink("critical");
    context.fillRect(left, top + height - CRITICAL_MARK, width, CRITICAL_MARK);
  }
}

/**
 * @param {Area} area
 * @param {number} event
 * @param {number} left
 * @param {number} right
 */
function drawEvent(area, event, left, right) {
  const { context, top, height } = area;
  const width = right - left;
  if (width < 16) {
    drawBar(area, event, left, width - Math.min(width / 12, 1));
    return;
  }
  context.save();
  context.beginPath();
  context.roundRect(left, top, width - 1, height, 3);
  context.clip();
  drawBar(area, event, left, width);
  if (width > 28) {
    drawLabel(area, kindOf(event).title, left, right);
  }
  context.restore();
}

/**
 * Narrow events share columns of one pixel, each the stronger the more of its time they fill.
 * @param {Area} area
 * @param {Series} series
 * @param {number} opacity
 */
function drawSeries(area, series, opacity) {
  const picture = new ColumnPicture(area, area.height / CRITICAL_MARK);
  const { pixel, origin, image } = picture;
  const last = area.start + area.span;
  area.context.globalAlpha = opacity;
  for (let at = series.after(area.start - 1), column = 0; series.starts[at] <= last;) {
    const start = series.starts[at];
    const end = series.ends[at];
    if (end - start >= NARROW * pixel) {
      drawEvent(area, series.events[at++], xOf(area, start), xOf(area, end));
      continue;
    }
    column = Math.max(column, Math.floor((start - origin) / pixel));
    const from = picture.startOf(column);
    const before = series.covered(from);
    const event = series.nearest(from + pixel / 2);
    const strength = 0.7 + (0.3 * (series.covered(from + pixel) - before)) / pixel;
    picture.fill(column, 0, image.height, colourOf(event), strength);
    if (isCritical[event]) {
      picture.fill(column, image.height - 1, image.height, "critical");
    }
    at = series.after(from + pixel);
    column++;
  }
  picture.draw();
  area.context.globalAlpha = 1;
}

/** @type {(whole: Area, row: Row, margin?: number) => Area} */
const areaOf = (whole, row, margin = 3) => ({
  ...whole,
  top: row.top - whole.top + margin,
  height: row.height - 2 * margin,
});

/**
 * @param {Area} whole its top is how far the rows are scrolled
 * @param {Row} row
 */
function drawRow(whole, row) {
  const { context, width } = whole;
  if (row.kind === "place") {
    context.fillStyle = ink("band");
    context.fillRect(0, row.top - whole.top, width, row.height);
    context.fillStyle = ink("line");
    context.fillRect(0, row.top - whole.top, width, 1);
    if (row.place > 0) {
      drawUsage({ ...whole, top: row.top - whole.top + 23, height: 14 }, [
        idleSeries[row.place - 1],
      ]);
    }
  } else if (row.kind === "memory") {
    drawMemory(
      { ...whole, top: row.top - whole.top + 9, height: row.height - 12 },
      memories[row.place],
    );
  } else if (row.series) {
    const highlighted = row.lane === undefined ? undefined : view.highlighted?.[row.lane];
    const area = areaOf(whole, row, row.kind === "path" ? 6 : 3);
    drawSeries(area, row.series, highlighted ? 0.16 : 1);
    if (highlighted) {
      drawSeries(area, highlighted, 1);
    }
  }
}

/**
 * From the end of one event to the start of another.
 * @param {Area} whole
 * @param {number} from
 * @param {number} to
 */
function drawArrow(whole, from, to) {
  const { context } = whole;
  const [y0, y1] = [rowOf(from), rowOf(to)].map((row) => row.top - whole.top + row.height / 2);
  const x1 = xOf(whole, starts[to]) + 3;
  const x0 = Math.max(xOf(whole, endOf(from)) - 4, xOf(whole, starts[from]));
  const bend = Math.min(Math.abs(y1 - y0) / 3 + (x1 - x0) / 3, 50);
  context.beginPath();
  context.moveTo(x0, y0);
  context.bezierCurveTo(x0 + bend, y0, x1 - 5 - bend, y1, x1 - 5, y1);
  context.stroke();
  context.beginPath();
  context.arc(x0, y0, 2, 0, 2 * Math.PI);
  context.moveTo(x1, y1);
  context.lineTo(x1 - 6, y1 - 3.5);
  context.lineTo(x1 - 6, y1 + 3.5);
  context.fill();
}

/** @param {Area} whole */
function drawSelection(whole) {
  const { context } = whole;
  const { top, height } = areaOf(whole, rowOf(view.selected), 2);
  const left = xOf(whole, starts[view.selected]);
  context.strokeStyle = context.fillStyle = ink("text");
  context.lineWidth = 2;
  context.beginPath();
  context.roundRect(left - 1, top, xOf(whole, endOf(view.selected)) - left + 2, height, 4);
  context.stroke();
  context.lineWidth = 1.25;
  view.before.slice(-MAX_ARROWS).forEach((event) => drawArrow(whole, event, view.selected));
  view.after.slice(0, MAX_ARROWS).forEach((event) => drawArrow(whole, view.selected, event));
}

/**
 * Round times, about 100 pixels apart.
 * @param {Area} whole
 */
function ticksOf({ start, span, width }) {
  const wanted = Math.max((span * (width < 500 ? 70 : 110)) / width, 1);
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= wanted) ?? 10);
  const first = Math.ceil(start / step) * step;
  return { step, times: Array.from({ length: span / step + 1 }, (_, at) => first + at * step) };
}

export function paintTimeline() {
  const canvas = canvasById("plot");
  const context = freshContext(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const { start, span } = view;
  const whole = { context, start, span, width, top: byId("scroller").scrollTop, height };
  if (width === 0) {
    return;
  }
  const ticks = ticksOf(whole);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  context.fillStyle = ink("line");
  ticks.times.forEach((time) => context.fillRect(Math.round(xOf(whole, time)), 0, 1, height));
  for (const row of rows) {
    if (row.top + row.height > whole.top && row.top < whole.top + height) {
      drawRow(whole, row);
    }
  }
  if (view.selected >= 0) {
    drawSelection(whole);
  }

  context.fillStyle = ink("card");
  context.fillRect(0, 0, width, RULER_HEIGHT);
  for (const time of ticks.times) {
    const x = Math.round(xOf(whole, time));
    context.fillStyle = ink("line");
    context.fillRect(x, 7, 1, RULER_HEIGHT - 7);
    context.fillStyle = ink("faint");
    const label = formatMoment(time, ticks.step, start + span);
    if (x + 5 + context.measureText(label).width <= width) {
      context.fillText(label, x + 5, RULER_HEIGHT / 2 + 1);
    }
  }
}

/** The whole run, of all devices together, which only a new size or theme changes. */
const backdrop = { key: "", canvas: document.createElement("canvas") };

export function paintOverview() {
  const canvas = canvasById("overview");
  const context = freshContext(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const key = `${width} ${ink("busy")}`;
  if (width === 0 || idleSeries.length === 0) {
    return;
  }
  if (backdrop.key !== key) {
    backdrop.key = key;
    Object.assign(backdrop.canvas, { width, height });
    const behind = /** @type {CanvasRenderingContext2D} */ (backdrop.canvas.getContext("2d"));
    const area = { context: behind, start: 0, span: runLength, width, top: 5, height: height - 10 };
    drawUsage(area, idleSeries);
  }
  context.drawImage(backdrop.canvas, 0, 0);

  const extent = Math.max((view.span / runLength) * width, 4);
  const left = Math.min((view.start / runLength) * width, width - extent);
  context.fillStyle = ink("card");
  context.globalAlpha = 0.68;
  context.fillRect(0, 0, left, height);
  context.fillRect(left + extent, 0, width, height);
  context.globalAlpha = 1;
  if (view.span < runLength) {
    context.strokeStyle = ink("text");
    context.lineWidth = 1.5;
    context.beginPath();
    context.roundRect(left + 0.75, 3, extent - 1.5, height - 6, 3);
    context.stroke();
  }
}
