// Stretches of time in order, with look-ups whose cost follows the pixels and not the stretches.

/**
 * The position of the first value that is greater than `limit`, or the length.
 * @param {number[]} sorted
 * @param {number} limit
 * @param {number} low and `high` bound the answer
 */
export function firstAbove(sorted, limit, low = 0, high = sorted.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > limit) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

export class Series {
  /** @type {number[]} */
  starts = [];
  /** @type {number[]} */
  ends = [];
  /** @type {number[]} the event of each stretch */
  events = [];
  /** @type {number[]} the summed length of the stretches before each, and of all */
  sums = [0];
  /** The last answer of `after`. */
  #cursor = 0;

  /**
   * Stretches come by their start. Whatever would overlap an earlier one is cut off.
   * @param {number} start
   * @param {number} end
   */
  add(start, end, event = -1) {
    const count = this.events.length;
    const from = count > 0 ? Math.max(start, this.ends[count - 1]) : start;
    const to = Math.max(from, end);
    this.starts.push(from);
    this.ends.push(to);
    this.events.push(event);
    this.sums.push(this.sums[count] + to - from);
  }

  /**
   * The position of the first stretch that ends after `time`. Drawing asks from left to right, so
   * the search spreads out from the last answer.
   * @param {number} time
   */
  after(time) {
    const { ends } = this;
    let low = this.#cursor;
    let high = low;
    for (let step = 1; low > 0 && ends[low - 1] > time; step *= 4) {
      high = low;
      low = Math.max(low - step, 0);
    }
    for (let step = 1; high < ends.length && ends[high] <= time; step *= 4) {
      low = high;
      high = Math.min(high + step, ends.length);
    }
    return (this.#cursor = firstAbove(ends, time, low, high));
  }

  /**
   * How much of the time before `time` the stretches cover.
   * @param {number} time
   */
  covered(time) {
    const next = this.after(time);
    const begun = next < this.starts.length ? Math.max(time - this.starts[next], 0) : 0;
    return this.sums[next] + begun;
  }

  /**
   * The event at `time`, or else the closest one within `reach`, or else -1.
   * @param {number} time
   */
  nearest(time, reach = Infinity) {
    const next = this.after(time);
    const ahead = next < this.starts.length ? this.starts[next] - time : Infinity;
    const behind = next > 0 ? time - this.ends[next - 1] : Infinity;
    const found = this.events[ahead <= behind ? next : next - 1];
    return Math.min(ahead, behind) <= reach ? (found ?? -1) : -1;
  }
}
