// The panel that describes the selected event, and leads on to its dependencies.
import { byId, make, swatch } from "./dom.js";
import { events, isBarrier, isCritical, kindOf, starts } from "./model.js";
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
  const kind = kindOf(event);
  const length = events.length[event];
  const isLaunch = kind.category === "kernel";
  const isTransfer = kind.category === "transfer";
  const first = events.taskId[event];
  const others = kind.members.length - 1;
  const taskNumber = others > 0 ? `, tasks ${first} to ${first + others}` : `, task ${first}`;
  return [
    ["Duration", formatTime(length)],
    ["Predicted", isLaunch && formatTime(events.predicted[event])],
    ["Why here", kind.reason],
    ["Start", formatMoment(starts[event], (length || 1000) / 100)],
    ["Queued for", events.queued[event] && formatTime(events.queued[event])],
    ["Kernel", kind.kernel],
    ["Part", kind.parts > 1 && `${kind.part + 1} of ${kind.parts}`],
    ["Sliced", kind.isSlice && "to fit the device's memory"],
    ["Not split", kind.unsplit && `${kind.unsplit}${kind.data && ` (${kind.data})`}`],
    ["Not fused", kind.unfused],
    ["Reads", kind.reads.join(", ")],
    ["Writes", kind.writes.join(", ")],
    ["Data", !isLaunch && kind.data],
    [isLaunch ? "Work-items" : "Box", kind.box],
    [
      isLaunch || kind.category === "host" ? "Touches" : "Size",
      kind.bytes && formatBytes(kind.bytes),
    ],
    ["Rate", (isTransfer || isLaunch) && kind.bytes && formatRate(kind.bytes, length / 1e9)],
    ["Source", isTransfer && kind.name === "upload" && formatPlace(kind.source)],
    ["Purpose", kind.eviction && "to make room"],
    ["For task", kind.task],
    ["Run", events.run[event] && `${events.run[event]}${first ? taskNumber : ""}`],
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
      make("span", {}, kindOf(event).title),
      make(
        "small",
        {},
        `${formatPlace(kindOf(event).place)} · ${formatTime(events.length[event])}`,
      ),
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

/** The tasks of a fused launch, under their own numbers. @param {number} event */
function membersOf(event) {
  const items = kindOf(event).members.map(({ name, kernel }) =>
    make("li", {}, name, " ", make("small", {}, kernel === name ? "" : kernel)),
  );
  return make(
    "div",
    { role: "group", ariaLabel: "Fused tasks", hidden: items.length === 0 },
    make("h4", {}, "Fused tasks"),
    make("ol", { start: events.taskId[event] || 1 }, ...items),
  );
}

/** @param {number} item its event */
const eventsOfItem = (item) =>
  events.item.flatMap((own, event) =>
    own === item + 1 && event !== item && !isBarrier(event) ? [event] : [],
  );

export function showDetails() {
  const event = view.selected;
  byId("help").hidden = event >= 0;
  if (event < 0) {
    byId("details").replaceChildren();
    return;
  }
  const { category, place, title, failure, isItem } = kindOf(event);
  const item = events.item[event] - 1;
  const where = [category, formatPlace(place), rowOf(event).label];
  const facts = factsOf(event).flatMap(([label, value]) =>
    value ? [make("dt", {}, label), make("dd", {}, String(value))] : [],
  );
  byId("details").replaceChildren(
    make("h3", {}, swatch(colourOf(event)), title),
    make("p", { className: "note" }, where.join(" · ")),
    make("p", { className: "on-path" }, isCritical[event] ? "On the critical path" : ""),
    make("p", { className: "failure" }, failure && `Failed: ${failure}`),
    make("dl", {}, ...facts),
    membersOf(event),
    isItem ? linksTo("Its work", eventsOfItem(event)) : linksTo("Item", item < 0 ? [] : [item]),
    linksTo("Waited for", view.before),
    linksTo("Needed by", view.after),
  );
}
