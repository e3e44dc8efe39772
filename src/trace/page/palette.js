// Which colour stands for what, and the theme. A colour is the name of a style variable.
import { byId } from "./dom.js";
import { kindOf, summary } from "./model.js";

export const KERNEL_COLOURS = 6;

const kernelRanks = new Map(summary.kernels.map((kernel, rank) => [kernel.name, rank]));

/** @param {string} name */
export const colourOfKernel = (name) => `kernel-${(kernelRanks.get(name) ?? 0) % KERNEL_COLOURS}`;

/** @param {number} event */
export function colourOf(event) {
  const { category, name, kernel, failure } = kindOf(event);
  if (failure) {
    return "critical";
  }
  switch (category) {
    case "kernel":
      return colourOfKernel(kernel || name);
    case "transfer":
      return name === "download" ? "download" : "transfer";
    case "host":
      return "host";
    default:
      return "other";
  }
}

/** @type {Map<string, string>} */
const inks = new Map();

/**
 * What a canvas takes for a colour in the present theme.
 * @param {string} colour
 */
export function ink(colour) {
  let value = inks.get(colour);
  if (value === undefined) {
    value = getComputedStyle(document.body).getPropertyValue(`--${colour}`);
    inks.set(colour, value);
  }
  return value;
}

/**
 * The theme follows the system's, and the button.
 * @param {() => void} repaint
 */
export function startTheme(repaint) {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  const apply = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light theme" : "Dark theme";
    inks.clear();
    repaint();
  };
  system.onchange = () => apply(system.matches);
  byId("theme").onclick = () => apply(root.dataset.theme !== "dark");
  apply(system.matches);
}
