// A table that sorts, grows on request, and stacks its cells where its columns do not fit.
import { byId, make, swatch } from "./dom.js";
import { formatCount } from "./units.js";

/** @import { Content } from "./dom.js" */

/**
 * @template Entry
 * @typedef {object} Column
 * @property {string} title empty for a bar
 * @property {string} [colour]
 * @property {boolean} [isText] it wraps, and is set to the left, as the first column is
 * @property {(entry: Entry) => Content | Content[]} cell
 * @property {(entry: Entry) => number} [rank] makes the table sortable by this column
 */

const FIRST_ROWS = 12;

/** @param {{ colour: string, share: number }[]} parts */
export function bar(parts) {
  const pieces = parts.map(({ colour, share }) => {
    const piece = make("span", {});
    Object.assign(piece.style, { width: `${100 * share}%`, background: `var(--${colour})` });
    return piece;
  });
  return make("div", { className: "bar", ariaHidden: "true" }, ...pieces);
}

/**
 * @template Entry
 * @param {string} title
 * @param {(entry: Entry) => number} rank
 * @param {(figure: number) => string} format
 * @returns {Column<Entry>}
 */
export const figures = (title, rank, format) => ({
  title,
  rank,
  cell: (entry) => format(rank(entry)),
});

/** @param {HTMLElement} holder */
function fit(holder) {
  holder.classList.remove("stacked");
  holder.classList.toggle("stacked", holder.scrollWidth > holder.clientWidth);
}

/**
 * @template Entry
 * @param {Column<Entry>[]} columns
 * @param {(compare: (a: Entry, b: Entry) => number) => void} sort
 */
function makeHeads(columns, sort) {
  const heads = columns.map(({ title, colour, rank, isText }) => {
    const className = isText ? "text" : "";
    const head = make("th", { scope: "col", className }, colour ? swatch(colour) : "");
    if (rank) {
      const onclick = () => {
        const sign = head.ariaSort === "descending" ? 1 : -1;
        heads.forEach((other) => (other.ariaSort = null));
        head.ariaSort = sign > 0 ? "ascending" : "descending";
        sort((a, b) => sign * (rank(a) - rank(b)));
      };
      head.append(make("button", { type: "button", onclick }, title));
    } else {
      head.append(title);
    }
    return head;
  });
  return heads;
}

/**
 * Fills the element with this id. Without entries, its card says `otherwise`, or else is hidden.
 * @template Entry
 * @param {string} id
 * @param {Entry[]} entries
 * @param {Column<Entry>[]} columns
 */
export function showTable(id, entries, columns, otherwise = "") {
  const holder = byId(id);
  if (entries.length === 0) {
    holder.append(make("p", { className: "note" }, otherwise));
    holder.closest("section")?.toggleAttribute("hidden", !otherwise);
    return;
  }
  const sorted = [...entries];
  const body = make("tbody", {});
  const more = make("button", { type: "button", className: "more" });
  let shown = FIRST_ROWS;

  /** @param {Entry} entry */
  const rowFor = (entry) =>
    columns.map(({ title, cell, isText }) => {
      const element = make("td", { className: isText ? "text" : "" }, ...[cell(entry)].flat());
      element.dataset.title = title;
      return element;
    });
  const fill = () => {
    body.replaceChildren(
      ...sorted.slice(0, shown).map((entry) => make("tr", {}, ...rowFor(entry))),
    );
    more.hidden = shown >= sorted.length;
    more.textContent = `Show more of the ${formatCount(sorted.length)}`;
    fit(holder);
  };
  more.onclick = () => {
    shown += Math.min(4 * shown, 1000);
    fill();
  };
  const heads = makeHeads(columns, (compare) => {
    sorted.sort(compare);
    fill();
  });
  holder.append(make("table", {}, make("thead", {}, make("tr", {}, ...heads)), body), more);
  fill();
  addEventListener("resize", () => fit(holder));
}

/** Call it once all cards are filled or hidden, as that settles their widths. */
export const fitTables = () => dispatchEvent(new Event("resize"));
