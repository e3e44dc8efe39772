// Makes some events stand out: those that a search finds or a link leads to, or the critical path.
import { byId } from "./dom.js";
import { events, isCritical, kinds, seriesByLane, trace } from "./model.js";
import { firstAbove } from "./series.js";
import { formatCount } from "./units.js";
import { view } from "./view.js";

/** @import { Kind } from "./model.js" */

const field = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {((event: number) => boolean) | undefined} what a link chose, in place of a search */
let linked;

/** @type {number[]} in order */
let matches = [];

/** What an event can be found by, in lower case. @param {Kind} kind */
function termsOf(kind) {
  const evicts = kind.category === "eviction" || kind.eviction;
  const states = [
    ...(evicts ? ["evict", "evicted", "eviction"] : []),
    kind.failure && "failed",
    kind.parts > 1 && "split",
    kind.isSlice && "sliced",
    kind.members.length > 0 && "fused",
    kind.unsplit === trace.unsplit.tiled && "tiled",
  ];
  return [
    kind.title,
    kind.name,
    kind.kernel,
    ...kind.members.flatMap(({ name, kernel }) => [name, kernel]),
    kind.task,
    kind.data,
    ...kind.reads,
    ...kind.writes,
    ...states,
  ].flatMap((term) => (term ? [term.toLowerCase()] : []));
}

/** @type {string[][] | undefined} of each kind, made for the first search */
let terms;

/**
 * A text that is a whole name finds just that, so "u" does not find every upload. Any other finds
 * the names that contain it. An item's name finds all of its events.
 * @param {string} text
 * @returns {(event: number) => boolean}
 */
function mentions(text) {
  const wanted = text.toLowerCase();
  terms ??= kinds.map(termsOf);
  let found = terms.map((own) => own.includes(wanted));
  if (!found.includes(true)) {
    found = terms.map((own) => own.some((term) => term.includes(wanted)));
  }
  const isNamedItem = kinds.map(
    (kind, at) => found[at] && kind.name.toLowerCase().includes(wanted),
  );
  return (event) => found[events.kind[event]] || isNamedItem[events.kind[events.item[event] - 1]];
}

function showCount() {
  const position = firstAbove(matches, view.selected);
  const total = formatCount(matches.length);
  const text =
    matches[position - 1] === view.selected
      ? `${formatCount(position)} of ${total}`
      : `${total} ${matches.length === 1 ? "match" : "matches"}`;
  byId("matches").textContent = field.value || linked ? text : "";
}

function highlight() {
  const onlyCritical = byId("critical").ariaPressed === "true";
  const isFound = linked ?? (field.value ? mentions(field.value) : undefined);
  /** @param {number} event */
  const isChosen = (event) =>
    (!isFound || isFound(event)) && (!onlyCritical || isCritical[event] === 1);

  view.highlighted = isFound || onlyCritical ? seriesByLane(isChosen) : undefined;
  matches = (view.highlighted ?? []).flatMap((series) => series.events).sort((a, b) => a - b);
  byId("linked").hidden = !linked;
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

function unlink() {
  linked = undefined;
  highlight();
}

/**
 * Brings the timeline into sight, and zooms to the event if one is given.
 * @param {number} [event]
 */
export function reveal(event) {
  if (event === undefined) {
    view.showAll();
  } else {
    view.centre(event);
  }
  view.select(event ?? -1);
  byId("timeline").scrollIntoView({ block: "start" });
  byId("plot").focus({ preventScroll: true });
}

/**
 * @param {string} text
 * @param {number} [lead]
 */
export function searchFor(text, lead) {
  field.value = text;
  unlink();
  reveal(lead);
}

/**
 * @param {string} label
 * @param {(event: number) => boolean} isChosen
 * @param {number} [lead]
 */
export function showEvents(label, isChosen, lead) {
  field.value = "";
  linked = isChosen;
  byId("linked-label").textContent = label;
  highlight();
  reveal(lead);
}

export function startSearch() {
  field.oninput = byId("linked").onclick = unlink;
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
  document.addEventListener("keydown", (press) => {
    if (press.key === "/" && press.target !== field) {
      press.preventDefault();
      field.focus();
      field.select();
    }
  });
}
