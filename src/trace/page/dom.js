// Finds and makes elements. Text enters the page only as text nodes, so no name can become markup.

/** @typedef {Node | string} Content */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Content} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * A small square.
 * @param {string} colour the name of a style variable
 */
export function swatch(colour) {
  const square = make("i", { className: "swatch" });
  square.style.background = `var(--${colour})`;
  return square;
}

/**
 * Clears a canvas, and makes it as sharp as the screen. Its units are then CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
  }
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}

/**
 * Text that leads somewhere in the page.
 * @param {string} text
 * @param {() => void} onclick
 */
export const link = (text, onclick) =>
  make("button", { type: "button", className: "link", onclick }, text);
