// Which colour stands for what, and the theme. A colour is the name of a style variable.
import { byId } from "./dom.js";
import { events, kinds, summary } from "./model.js";

export const KERNEL_COLOURS = 6;

const kernelRanks = new Map(summary.kernels.map((kernel, rank) => [kernel.name, rank]));

/** @param {string} name */
export const colourOfKernel = (name) => `kernel-${(kernelRanks.get(name) ?? 0) % KERNEL_COLOURS}`;

/** @param {(typeof kinds)[number]} kind */
function colourOfKind({ category, name, kernel, failure }) {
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

const kindColours = kinds.map(colourOfKind);

/** @param {number} event */
export const colourOf = (event) => kindColours[events.kind[event]];

/** @type {Map<string, { text: string, channels: number[] }>} in the present theme */
const inks = new Map();

/** @param {string} colour whose variable has the form #rrggbb */
function lookUp(colour) {
  let found = inks.get(colour);
  if (!found) {
    const text = getComputedStyle(document.body).getPropertyValue(`--${colour}`).trim();
    found = { text, channels: [1, 3, 5].map((at) => parseInt(text.slice(at, at + 2), 16)) };
    inks.set(colour, found);
  }
  return found;
}

/** @param {string} colour */
export const ink = (colour) => lookUp(colour).text;

/** @param {string} colour */
export const inkChannels = (colour) => lookUp(colour).channels;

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
