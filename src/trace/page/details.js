// The panel that describes the selected event, and leads on to its dependencies.
import { byId, make, swatch } from "./dom.js";
import { events, isCritical, placeOf, starts, textOf, titleOf } from "./model.js";
import { colourOf } from "./palette.js";
import { rowOf } from "./rows.js";
import {
  formatBytes,
  formatCount,
  formatMoment,
  formatPlace,
  formatRate,
  formatTime,
} from "./units.js";
import { view } from "./view.js";

const MAX_LISTED = 50;

/**
 * Labels and values; an empty value does not apply to the event.
 * @param {number} event
 * @returns {[string, string | number | false][]}
 */
function factsOf(event) {
  const length = events.length[event];
  const bytes = events.bytes[event];
  const isLaunch = textOf(event, "category") === "kernel";
  const isTransfer = textOf(event, "category") === "transfer";
  const isUpload = isTransfer && textOf(event, "name") === "upload";
  return [
    ["Duration", formatTime(length)],
    ["Predicted", isLaunch && formatTime(events.predicted[event])],
    ["Why here", textOf(event, "reason")],
    ["Start", formatMoment(starts[event], (length || 1000) / 100)],
    ["Queued for", events.queued[event] && formatTime(events.queued[event])],
    ["Kernel", textOf(event, "kernel")],
    ["Part", events.parts[event] > 1 && `${events.part[event] + 1} of ${events.parts[event]}`],
    ["Data", textOf(event, "data")],
    [isLaunch ? "Work-items" : "Box", textOf(event, "box")],
    ["Size", bytes && formatBytes(bytes)],
    ["Rate", isTransfer && formatRate(bytes, length / 1e9)],
    ["Source", isUpload && formatPlace(events.source[event])],
    ["Purpose", events.eviction[event] && "to make room"],
    ["For task", textOf(event, "task")],
    [
      "Run",
      events.run[event] &&
        `${events.run[event]}${events.taskId[event] ? `, task ${events.taskId[event]}` : ""}`,
    ],
  ];
}

/**
 * @param {string} title
 * @param {number[]} list
 */
function linksTo(title, list) {
  const buttons = list.slice(0, MAX_LISTED).map((event) => {
    const onclick = () => {
      view.visit(event);
      byId("plot").focus({ preventScroll: true });
    };
    return make(
      "button",
      { type: "button", onclick },
      swatch(colourOf(event)),
      make("span", { className: "clipped" }, titleOf(event)),
      make("small", {}, `${formatPlace(placeOf(event))} · ${formatTime(events.length[event])}`),
    );
  });
  const more = list.length - buttons.length;
  const group = make("div", { role: "group", ariaLabel: title, hidden: list.length === 0 });
  group.append(make("h4", {}, title), ...buttons);
  if (more > 0) {
    group.append(make("p", { className: "note" }, `and ${formatCount(more)} more`));
  }
  return group;
}

export function showDetails() {
  const event = view.selected;
  byId("help").hidden = event >= 0;
  if (event < 0) {
    byId("details").replaceChildren();
    return;
  }
  const where = [textOf(event, "category"), formatPlace(placeOf(event)), rowOf(event).label];
  const facts = factsOf(event).flatMap(([label, value]) =>
    value ? [make("dt", {}, label), make("dd", {}, String(value))] : [],
  );
  const failure = textOf(event, "failure");
  byId("details").replaceChildren(
    make("h3", {}, swatch(colourOf(event)), titleOf(event)),
    make("p", { className: "note" }, where.join(" · ")),
    make("p", { className: "on-path" }, isCritical[event] ? "On the critical path" : ""),
    make("p", { className: "failure" }, failure && `Failed: ${failure}`),
    make("dl", {}, ...facts),
    linksTo("Waited for", view.before),
    linksTo("Needed by", view.after),
  );
}
