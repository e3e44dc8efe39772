// Which colour stands for what, and the theme. A colour is the name of a style variable.
import { byId } from "./dom.js";
import { events, kinds } from "./model.js";

/** @import { Kind } from "./model.js" */

/** The tasks with the most time have a colour each, and the others share one. */
export const TASK_COLOURS = 12;

/** @param {number} row of the summary's tasks */
export const colourOfTask = (row) => (row < TASK_COLOURS ? `task-${row}` : "other-tasks");

/** @param {string} stage */
export const colourOfStage = (stage) => (stage === "kernel" ? "busy" : stage);

/** @param {Kind} kind */
function colourOfKind({ category, failure, isItem, taskRow, stage }) {
  if (failure) {
    return "critical";
  }
  if (taskRow >= 0) {
    return colourOfTask(taskRow);
  }
  return isItem ? "item" : category === "eviction" ? "eviction" : colourOfStage(stage ?? "");
}

export const kindColours = kinds.map(colourOfKind);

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
