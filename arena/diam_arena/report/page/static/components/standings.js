// The sortable standings. The rating chart is their last column, so each interval lies beside its bot.

import { el, patch } from "./dom.js";
import { badgeOf, button, nameOf, scroller } from "./parts.js";
import { isRated, ratingAxis, ratingPlot, ratingScale } from "./ratings.js";
import { count, number, signed, whole } from "./words.js";

/** @import {Child} from "./dom.js" */
/**
 * A row also has a figure under the key of each column. `note` stands under the name: what broke a tie, say.
 * @typedef {{rank: number, name: string, href?: string, note?: string, badges?: import("./parts.js").Badge[], own?: boolean} & import("./ratings.js").Rating & Record<string, any>} Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} label
 * @property {string} [title]
 * @property {string} [kind] A narrow table drops the "extra" columns, and then the "detail" ones.
 * @property {boolean} [rising] It sorts upward at the first click.
 * @property {string} [sorts_by] Another key.
 * @property {(row: Row) => Child} [show]
 * @typedef {object} Standings
 * @property {Row[]} rows
 * @property {(string | Column)[]} [columns] After rank and name. By default, each of COLUMNS that the rows have.
 */

const TALL = 40;

/** @type {Column[]} */
const FIXED = [
  { key: "rank", label: "#", title: "Rank", rising: true, kind: "rank" },
  { key: "name", label: "Bot", rising: true, kind: "who", show: nameCell },
];

/** @type {Column[]} */
const COLUMNS = [
  { key: "movement", label: "±", title: "Places gained", show: movementCell },
  { key: "version", label: "Version", kind: "detail" },
  { key: "points", label: "Points", kind: "points" },
  { key: "games", label: "Games", kind: "detail" },
  { key: "wins", label: "W", title: "Wins", kind: "detail" },
  { key: "draws", label: "D", title: "Draws", kind: "detail" },
  { key: "losses", label: "L", title: "Losses", kind: "detail" },
  {
    key: "forfeits",
    label: "Forfeits",
    kind: "detail",
    show: (row) => el(row.forfeits ? "span.badge.bad" : "span.quiet", {}, number(row.forfeits)),
  },
  { key: "buchholz", label: "Buchholz", title: "The points of all its opponents", kind: "extra" },
  {
    key: "sonneborn_berger",
    label: "SB",
    title: "Sonneborn-Berger: each opponent's points, times the points taken from it",
    kind: "extra",
  },
  { key: "elo", label: "Elo", show: (row) => (isRated(row) ? whole(row.elo) : "–") },
];

/** @param {Row} row */
function movementCell({ movement }) {
  if (!movement) return el("span.quiet", {}, movement === 0 ? "–" : "new");
  return el(movement > 0 ? "span.gained" : "span.dropped", {}, signed(movement));
}

/** @param {Row} row */
function nameCell(row) {
  const record = "wins" in row ? `${row.wins}–${row.draws}–${row.losses}` : "games" in row && count(row.games, "game");
  return [
    nameOf(row.name, row.href),
    row.badges?.map((badge) => [" ", badgeOf(badge)]),
    el("small.record", {}, record, row.forfeits > 0 && [" ", el("span", {}, count(row.forfeits, "forfeit"))]),
    row.note && el("small.why", {}, row.note),
  ];
}

/** @param {Row} row @param {Column} column */
function cellOf(row, { key, show }) {
  return show ? show(row) : el("span", {}, typeof row[key] === "number" ? number(row[key]) : (row[key] ?? "–"));
}

/** Rows without the figure come last. @param {Row[]} rows @param {string} key @param {boolean} rising */
function sorted(rows, key, rising) {
  const lacks = (/** @type {Row} */ row) => Number(row[key] === null || row[key] === undefined);
  return rows.toSorted((a, b) => {
    if (lacks(a) || lacks(b)) return lacks(a) - lacks(b);
    const order = typeof a[key] === "string" ? a[key].localeCompare(b[key], "en", { numeric: true }) : a[key] - b[key];
    return rising ? order : -order;
  });
}

/** @param {Standings} data */
function columnsOf({ rows, columns }) {
  if (!columns) return [...FIXED, ...COLUMNS.filter(({ key }) => rows.some((row) => key in row))];
  return [
    ...FIXED,
    ...columns.flatMap((column) => (typeof column === "string" ? COLUMNS.filter(({ key }) => key === column) : column)),
  ];
}

/** @param {HTMLElement} element @param {Standings} data */
export function standings(element, data) {
  let order = { key: "rank", rising: true };

  /** @param {Column} column */
  function header({ key, label, title, kind = "figure", rising = false }) {
    const sort = () => {
      order = { key, rising: key === order.key ? !order.rising : rising };
      update(data);
    };
    const direction = key === order.key && (order.rising ? "ascending" : "descending");
    return el(`th.${kind}`, { scope: "col", "aria-sort": direction }, button(label, sort, { title }));
  }

  /** @param {Standings} next */
  function update(next) {
    data = next;
    const { rows } = data;
    const columns = columnsOf(data);
    const scale = columns.some(({ key }) => key === "elo") && ratingScale(rows);
    const hasLeader = rows.some((row) => row.rank > 1);
    const narrow = columns.filter(({ kind }) => kind !== "detail" && kind !== "extra").length - FIXED.length;
    patch(
      element,
      scroller(
        `standings rated${rows.length > TALL ? " tall" : ""}`,
        "Standings",
        el(
          "table",
          {
            class: columns.filter(({ kind }) => kind === "extra").length > 1 && "crowded",
            style: { "--figures": Math.max(narrow, 1) },
          },
          el("thead", {}, el("tr", {}, columns.map(header), scale && el("td.chart", {}, ratingAxis(scale)))),
          el(
            "tbody",
            {},
            sorted(rows, columns.find(({ key }) => key === order.key)?.sorts_by ?? order.key, order.rising).map((row) =>
              el(
                "tr",
                {
                  "data-key": row.name,
                  class: hasLeader && row.rank === 1 && "leader",
                  "aria-current": row.own && "true",
                },
                columns.map((column) => el(`td.${column.kind ?? "figure"}`, {}, cellOf(row, column))),
                scale && el("td.chart", {}, ratingPlot(row, scale)),
              ),
            ),
          ),
        ),
      ),
    );
  }

  update(data);
  return { update };
}
