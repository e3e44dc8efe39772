// Steers the timeline by pointer, keyboard and buttons.
import { bytesAt } from "./charts.js";
import { showDetails } from "./details.js";
import { byId } from "./dom.js";
import { criticalPath, events, idleSeries, kindOf, memories, runLength } from "./model.js";
import { paintOverview, paintTimeline } from "./paint.js";
import { RULER_HEIGHT, layOutRows, rowOf, rows } from "./rows.js";
import { firstAbove } from "./series.js";
import { WAITS } from "./summary.js";
import { formatBytes, formatMoment, formatPlace, formatShare, formatTime } from "./units.js";
import { view } from "./view.js";

/** @import { Series } from "./series.js" */

const plot = byId("plot");
const scroller = byId("scroller");
const tooltip = byId("tooltip");

/** In pixels: how far a click may miss an event, or move before it is a drag. */
const SLACK = 4;

// ---- Pointer ----

/** @param {MouseEvent} pointer */
function locate({ offsetX, offsetY }) {
  const pixel = view.span / plot.clientWidth;
  const time = view.start + offsetX * pixel;
  const y = offsetY + scroller.scrollTop;
  const row = offsetY < RULER_HEIGHT ? undefined : rows.find(({ top, height }) => y < top + height);
  return { pixel, time, row, event: row?.series?.nearest(time, SLACK * pixel) ?? -1 };
}

/** @param {ReturnType<typeof locate>} spot */
function describe({ pixel, time, row, event }) {
  if (event >= 0) {
    return `${kindOf(event).title.slice(0, 200)}\n${formatTime(events.length[event])}`;
  }
  if (row?.kind === "memory") {
    const memory = memories[row.place];
    const budget = memory.budget ? ` of ${formatBytes(memory.budget)}` : "";
    return `${formatPlace(row.place)}\n${formatBytes(bytesAt(memory, time))}${budget} allocated`;
  }
  if (row?.kind !== "place" || row.place === 0) {
    return "";
  }
  const idle = idleSeries[row.place - 1].map(
    (one) => one.covered(time + pixel) - one.covered(time),
  );
  const labels = ["Busy", ...Object.values(WAITS)];
  const lines = [idle.reduce((busy, part) => busy - part, pixel), ...idle].flatMap((part, at) =>
    part > pixel / 200 ? [`${labels[at]}: ${formatShare(part, pixel)}`] : [],
  );
  return [formatPlace(row.place), ...lines].join("\n");
}

/** @param {PointerEvent} pointer */
function hover(pointer) {
  const spot = locate(pointer);
  tooltip.textContent = describe(spot);
  tooltip.hidden = !tooltip.textContent;
  tooltip.style.left = `${Math.min(pointer.clientX + 14, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${Math.min(pointer.clientY + 16, innerHeight - tooltip.offsetHeight)}px`;
  plot.style.cursor = spot.event >= 0 ? "pointer" : "";
}

/** @param {WheelEvent} wheel */
function turnWheel(wheel) {
  const scale = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  if (wheel.shiftKey || Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) {
    view.pan(((wheel.deltaX || wheel.deltaY) * scale) / plot.clientWidth);
  } else if (wheel.deltaY > 0 && view.span === runLength && !wheel.ctrlKey) {
    return; // There is no more to zoom out, so the page scrolls.
  } else {
    view.zoom(Math.exp(-wheel.deltaY * scale * 0.003), locate(wheel).time);
  }
  wheel.preventDefault();
}

function followPointer() {
  /** @type {{ x: number, y: number, start: number, scrolled: number } | undefined} */
  let press;
  let dragged = false;
  plot.onpointerdown = ({ button, clientX, clientY, pointerId }) => {
    if (button === 0) {
      press = { x: clientX, y: clientY, start: view.start, scrolled: scroller.scrollTop };
      dragged = false;
      plot.setPointerCapture(pointerId);
    }
  };
  plot.onpointermove = (pointer) => {
    if (!press) {
      hover(pointer);
      return;
    }
    const [across, down] = [pointer.clientX - press.x, pointer.clientY - press.y];
    dragged ||= Math.hypot(across, down) > SLACK;
    if (dragged) {
      plot.style.cursor = "grabbing";
      scroller.scrollTop = press.scrolled - down;
      view.show(press.start - (across * view.span) / plot.clientWidth, view.span);
    }
  };
  plot.onpointerup = plot.onpointercancel = () => (press = undefined);
  plot.onpointerleave = () => (tooltip.hidden = true);
  plot.onclick = (pointer) => dragged || view.select(locate(pointer).event);
  plot.ondblclick = zoomToSelection;
  plot.addEventListener("wheel", turnWheel, { passive: false });
}

/** A drag in the overview moves the view; while that shows everything, it marks what to show. */
function followOverview() {
  const overview = byId("overview");
  /** @param {PointerEvent} pointer */
  const timeAt = ({ offsetX }) => (offsetX / overview.clientWidth) * runLength;
  overview.onpointerdown = (press) => {
    const from = timeAt(press);
    const marking = view.span === runLength;
    overview.setPointerCapture(press.pointerId);
    overview.onpointermove = overview.onpointerup = (pointer) => {
      const time = timeAt(pointer);
      if (!marking) {
        view.show(time - view.span / 2, view.span);
      } else if (Math.abs(pointer.clientX - press.clientX) > SLACK) {
        view.show(Math.min(from, time), Math.abs(time - from));
      }
    };
  };
  overview.onlostpointercapture = () => (overview.onpointermove = overview.onpointerup = null);
}

// ---- Keyboard ----

function zoomToSelection() {
  if (view.selected >= 0) {
    view.centre(view.selected);
  }
}

/**
 * Selects the series' next or previous event; without a selection, its first in sight.
 * @param {Series | undefined} series
 * @param {1 | -1} direction
 */
function stepAlong(series, direction) {
  if (view.selected < 0) {
    view.visit(series?.nearest(view.start));
  } else if (direction > 0) {
    view.visit(series?.events[firstAbove(series.events, view.selected)]);
  } else {
    view.visit(series?.events[firstAbove(series.events, view.selected - 1) - 1]);
  }
}

/** @param {-1 | 0 | 1} direction */
function trackBeside(direction) {
  const tracks = rows.filter((row) => row.kind === "track");
  return tracks[view.selected < 0 ? 0 : tracks.indexOf(rowOf(view.selected)) + direction]?.series;
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  ArrowLeft: () => view.pan(-0.15),
  ArrowRight: () => view.pan(0.15),
  Home: () => view.show(0, view.span),
  End: () => view.show(runLength, view.span),
  "+": () => view.zoom(2),
  "=": () => view.zoom(2),
  "-": () => view.zoom(0.5),
  0: () => view.showAll(),
  ArrowUp: () => view.visit(trackBeside(-1)?.nearest(view.focus())),
  ArrowDown: () => view.visit(trackBeside(1)?.nearest(view.focus())),
  ",": () => stepAlong(trackBeside(0), -1),
  ".": () => stepAlong(trackBeside(0), 1),
  "[": () => stepAlong(criticalPath, -1),
  "]": () => stepAlong(criticalPath, 1),
  Enter: zoomToSelection,
  Escape: () => view.select(-1),
};

/** Away from the timeline, these scroll the page or press a button. */
const PAGE_KEYS = /^(Arrow|Home|End|Enter)/;

/** @param {KeyboardEvent} press */
function pressKey(press) {
  // Many keyboards need AltGr for brackets, which some systems report as Control with Alt.
  const isShortcut = (press.ctrlKey || press.metaKey) && !press.getModifierState("AltGraph");
  const isTaken =
    press.target instanceof HTMLInputElement ||
    (press.target !== plot && PAGE_KEYS.test(press.key));
  const action = isShortcut || isTaken ? undefined : KEYS[press.key];
  if (action) {
    press.preventDefault();
    action();
  }
}

// ---- Keeping up with the view ----

function scrollToSelection() {
  if (view.selected >= 0) {
    const { top, height } = rowOf(view.selected);
    const least = top + height - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), top - RULER_HEIGHT);
  }
}

let frameRequested = false;

function refresh() {
  const { start, span } = view;
  const [from, to] = [start, start + span].map((time) =>
    formatMoment(time, span / 200, start + span),
  );
  byId("range").textContent = `${from} to ${to}`;
  tooltip.hidden = true;
  if (!frameRequested) {
    frameRequested = true;
    requestAnimationFrame(() => {
      frameRequested = false;
      paintTimeline();
      paintOverview();
    });
  }
}

export function startTimeline() {
  layOutRows();
  followPointer();
  followOverview();
  document.addEventListener("keydown", pressKey);
  byId("zoom-in").onclick = () => view.zoom(2);
  byId("zoom-out").onclick = () => view.zoom(0.5);
  byId("fit").onclick = () => view.showAll();
  view.addEventListener("select", showDetails);
  view.addEventListener("select", scrollToSelection);
  view.addEventListener("change", refresh);
  scroller.onscroll = refresh;
  new ResizeObserver(refresh).observe(plot);
}
