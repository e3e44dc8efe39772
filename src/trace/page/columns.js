// A picture with one column for each pixel of the time axis. Filling its pixels and drawing it once
// is many times quicker than thousands of thin rectangles.
import { inkChannels } from "./palette.js";

/** @import { Area } from "./charts.js" */

const stamp = document.createElement("canvas");

export class ColumnPicture {
  /**
   * @param {Area} area
   * @param {number} lines how many pixels high it is, before it is stretched over the area
   */
  constructor(area, lines) {
    this.area = area;
    this.pixel = area.span / area.width;
    // Columns keep their times while the view pans, or they would flicker.
    this.origin = Math.floor(area.start / this.pixel) * this.pixel;
    this.image = new ImageData(Math.ceil(area.width), lines);
  }

  /** @param {number} column */
  startOf(column) {
    return this.origin + column * this.pixel;
  }

  /**
   * Colours the lines from `first` up to `past` of a column.
   * @param {number} column
   * @param {number} first
   * @param {number} past
   * @param {string} colour
   */
  fill(column, first, past, colour, opacity = 1) {
    if (first >= past) {
      return;
    }
    const channels = inkChannels(colour);
    const { data, width } = this.image;
    for (let line = first; line < past; line++) {
      const at = 4 * (line * width + Math.min(column, width - 1));
      data[at] = channels[0];
      data[at + 1] = channels[1];
      data[at + 2] = channels[2];
      data[at + 3] = 255 * opacity;
    }
  }

  draw() {
    const { context, top, height } = this.area;
    Object.assign(stamp, { width: this.image.width, height: this.image.height });
    stamp.getContext("2d")?.putImageData(this.image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(stamp, 0, top, stamp.width, height);
  }
}
