// Makes some events stand out: those that a search finds, or those of the critical path.
import { byId } from "./dom.js";
import { isCritical, mentions, seriesByTrack } from "./model.js";
import { firstAbove } from "./series.js";
import { formatCount } from "./units.js";
import { view } from "./view.js";

const field = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {number[]} in order */
let matches = [];

function showCount() {
  const position = firstAbove(matches, view.selected);
  const total = formatCount(matches.length);
  const text =
    matches[position - 1] === view.selected
      ? `${formatCount(position)} of ${total}`
      : `${total} ${matches.length === 1 ? "match" : "matches"}`;
  byId("matches").textContent = field.value ? text : "";
}

function highlight() {
  const onlyCritical = byId("critical").ariaPressed === "true";
  const isFound = mentions(field.value);
  /** @param {number} event */
  const isChosen = (event) => isFound(event) && (!onlyCritical || isCritical[event] === 1);

  view.highlighted = field.value || onlyCritical ? seriesByTrack(isChosen) : undefined;
  matches = (view.highlighted ?? []).flatMap((series) => series.events).sort((a, b) => a - b);
  byId("previous-match").toggleAttribute("disabled", matches.length === 0);
  byId("next-match").toggleAttribute("disabled", matches.length === 0);
  showCount();
  view.changed();
}

/** @param {boolean} backwards */
function visitMatch(backwards) {
  const position = backwards
    ? firstAbove(matches, view.selected - 1) - 1
    : firstAbove(matches, view.selected);
  view.visit(matches.at(position % matches.length));
}

/** @param {string} text */
export function searchFor(text) {
  field.value = text;
  field.focus();
  highlight();
}

export function startSearch() {
  field.oninput = highlight;
  field.onkeydown = ({ key, shiftKey }) => {
    if (key === "Enter") {
      visitMatch(shiftKey);
    }
  };
  byId("previous-match").onclick = () => visitMatch(true);
  byId("next-match").onclick = () => visitMatch(false);
  byId("critical").onclick = () => {
    byId("critical").ariaPressed = String(byId("critical").ariaPressed !== "true");
    highlight();
  };
  view.addEventListener("select", showCount);
  document.onkeydown = (press) => {
    if (press.key === "/" && press.target !== field) {
      press.preventDefault();
      field.focus();
      field.select();
    }
  };
}
