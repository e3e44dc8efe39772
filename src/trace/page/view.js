// What the timeline shows: its stretch of time, the selection and the highlight.
import { endOf, events, neighbours, runLength, starts } from "./model.js";

/** @import { Series } from "./series.js" */

const SHORTEST_SPAN = Math.min(100, runLength);

/** Sends "change" after any change, and "select" after one of the selection. */
class View extends EventTarget {
  start = 0;
  span = runLength;
  selected = -1;
  /** @type {number[]} what the selected event needed */
  before = [];
  /** @type {number[]} what needed it */
  after = [];
  /** @type {Series[] | undefined} for each lane, the events that stand out from the rest */
  highlighted;

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {number} start
   * @param {number} span
   */
  show(start, span) {
    this.span = Math.min(Math.max(span, SHORTEST_SPAN), runLength);
    this.start = Math.min(Math.max(start, 0), runLength - this.span);
    this.changed();
  }

  showAll() {
    this.show(0, runLength);
  }

  /** @param {number} widths of the view, to the right */
  pan(widths) {
    this.show(this.start + widths * this.span, this.span);
  }

  /**
   * @param {number} factor above 1 comes closer
   * @param {number} anchor the time that stays put: by default the selection, if that is in sight
   */
  zoom(factor, anchor = this.focus()) {
    const span = Math.max(this.span / factor, SHORTEST_SPAN);
    this.show(anchor - ((anchor - this.start) * span) / this.span, span);
  }

  /** The middle of the selected event if that is in sight, or else of the view. */
  focus() {
    const middle = this.selected < 0 ? -1 : (starts[this.selected] + endOf(this.selected)) / 2;
    const inSight = middle >= this.start && middle <= this.start + this.span;
    return inSight ? middle : this.start + this.span / 2;
  }

  /**
   * @param {number} event
   * @param {number} span
   */
  centre(event, span = Math.max(events.length[event] * 3, 1000)) {
    this.show((starts[event] + endOf(event) - span) / 2, span);
  }

  /** @param {number} event or -1 for none */
  select(event) {
    this.selected = event;
    this.before = event < 0 ? [] : neighbours(event, "before");
    this.after = event < 0 ? [] : neighbours(event, "after");
    this.dispatchEvent(new Event("select"));
    this.changed();
  }

  /**
   * Selects an event, if there is one, and brings it into sight.
   * @param {number | undefined} event
   */
  visit(event) {
    if (event === undefined || event < 0) {
      return;
    }
    if (endOf(event) <= this.start || starts[event] >= this.start + this.span) {
      this.centre(event, this.span);
    }
    this.select(event);
  }
}

export const view = new View();
