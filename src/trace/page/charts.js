// Draws the figures that change over time: what devices were doing, and how full a memory was.
import { ColumnPicture } from "./columns.js";

import { ink } from "./palette.js";
import { firstAbove } from "./series.js";
import { WAITS } from "./summary.js";

/** @import { Memory } from "./model.js" */
/** @import { Series } from "./series.js" */

/**
 * Where a chart goes: `width` pixels from the left edge show `span` of time from `start`.
 * @typedef {{ context: CanvasRenderingContext2D } &
 *   Record<"start" | "span" | "width" | "top" | "height", number>} Area
 */

/**
 * Stacks, for each pixel, the shares of its time that were busy and idle for each cause.
 * @param {Area} area
 * @param {Series[][]} devices the idle series of each
 */
export function drawUsage(area, devices) {
  const picture = new ColumnPicture(area, area.height);
  const { width, height } = picture.image;
  const idle = new Float64Array(width);
  const levels = new Uint16Array(width);
  const colours = Object.keys(WAITS);
  for (let cause = colours.length - 1; cause >= 0; cause--) {
    const used = devices.map((causes) => causes[cause]).filter(({ starts }) => starts.length > 0);
    for (const series of used) {
      for (let x = 0, before = series.covered(picture.origin); x < width; x++) {
        const after = series.covered(picture.startOf(x + 1));
        idle[x] += (after - before) / picture.pixel / devices.length;
        before = after;
      }
    }
    idle.forEach((share, x) => {
      const level = Math.round(share * height);
      picture.fill(x, levels[x], level, colours[cause]);
      levels[x] = level;
    });
  }
  levels.forEach((level, x) => picture.fill(x, level, height, "busy"));
  picture.draw();
}

/** @type {(memory: Memory, time: number) => number} */
export const bytesAt = (memory, time) => memory.bytes[firstAbove(memory.times, time) - 1] ?? 0;

/**
 * A dashed line at the budget, and above it a mark in each pixel that has an eviction.
 * @param {Area} area
 * @param {Memory} memory
 */
function drawLimit(
  { context, start, span, width, top, height },
  { budget, ceiling, evictionTimes },
) {
  context.fillStyle = ink("text");
  for (let x = 0; budget > 0 && x < width; x += 7) {
    context.fillRect(x, Math.round(top + height * (1 - budget / ceiling)), 4, 1);
  }
  context.fillStyle = ink("eviction");
  for (let at = firstAbove(evictionTimes, start - 1); evictionTimes[at] <= start + span;) {
    const x = Math.floor(((evictionTimes[at] - start) / span) * width);
    context.fillRect(Math.min(x, width - 2), top - 7, 2, 6);
    at = Math.max(firstAbove(evictionTimes, start + ((x + 1) * span) / width), at + 1);
  }
}

/**
 * Each pixel shows the most that was allocated during it, so that no peak is lost.
 * @param {Area} area
 * @param {Memory} memory
 */
export function drawMemory(area, memory) {
  const { context, start, span, width, top, height } = area;
  const outline = new Path2D();
  let next = firstAbove(memory.times, start);
  for (let x = 0, level = NaN; x < width; x++) {
    let most = memory.bytes[next - 1] ?? 0;
    for (; memory.times[next] <= start + ((x + 1) * span) / width; next++) {
      most = Math.max(most, memory.bytes[next]);
    }
    const y = top + height * (1 - most / memory.ceiling);
    if (y !== level) {
      outline.lineTo(x, x > 0 ? level : y);
      outline.lineTo(x, y);
      level = y;
    }
    if (x + 1 >= width) {
      outline.lineTo(width, y);
    }
  }
  context.strokeStyle = context.fillStyle = ink("busy");
  context.lineWidth = 1.5;
  context.stroke(outline);
  outline.lineTo(width, top + height);
  outline.lineTo(0, top + height);
  context.globalAlpha = 0.22;
  context.fill(outline);
  context.globalAlpha = 1;
  drawLimit(area, memory);
}
