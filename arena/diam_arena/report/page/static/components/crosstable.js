// The crosstable as a heat map. A large league shows one block of places at a time.

import { el, patch } from "./dom.js";
import { nameOf, scroller, select } from "./parts.js";
import { gamesIn, number, percent, pointsIn, scoreInWords, shareOf } from "./words.js";

/**
 * @typedef {object} Crosstable
 * @property {{name: string, href?: string, against: number[][]}[]} rows In the table's order. `against` has
 *   [the opponent's row, wins, draws, losses] for each opponent that the bot met.
 * @property {string} [games] The address of a cell's games, in which {of} and {against} stand for the names.
 */

const BLOCK = 20;
const ROOMY = 8;

/** @param {Crosstable} data @param {number} row @param {number} column */
function heatCell({ rows, games }, row, column) {
  const met = rows[row].against.find(([opponent]) => opponent === column);
  if (!met) return el(row === column ? "td.self" : "td.unplayed", { "data-key": rows[column].name });
  const score = { wins: met[1], draws: met[2], losses: met[3] };
  const [of, against, share] = [rows[row].name, rows[column].name, shareOf(score)];
  const label = `${of} against ${against}: ${scoreInWords(score)}`;
  const points = `${number(pointsIn(score))} / ${number(gamesIn(score))}`;
  const href = games?.replace("{of}", encodeURIComponent(of)).replace("{against}", encodeURIComponent(against));
  const style = {
    "--tone": `var(${share < 0.5 ? "--behind" : "--ahead"})`,
    "--heat": Math.abs(2 * share - 1).toFixed(2),
  };
  return el(
    "td",
    { "data-key": against },
    el(
      href ? "a.heat" : "span.heat",
      { href, role: !href && "img", title: label, "aria-label": `${percent(share)} ${points}, ${label}`, style },
      el("b", {}, percent(share).slice(0, -1), el("i", {}, "%")),
      " ",
      el("small", {}, points),
    ),
  );
}

/** @param {HTMLElement} element @param {Crosstable} data */
export function crosstable(element, data) {
  const firsts = { rows: 0, columns: 0 };

  /** @param {"rows" | "columns"} axis @param {string} label */
  function chooser(axis, label) {
    const { length } = data.rows;
    const options = Array.from({ length: Math.ceil(length / BLOCK) }, (_, block) => [
      `${block * BLOCK}`,
      `Places ${block * BLOCK + 1} to ${Math.min((block + 1) * BLOCK, length)}`,
    ]);
    return select(axis, label, options, `${firsts[axis]}`, (value) => {
      firsts[axis] = Number(value);
      update(data);
    });
  }

  /** @param {Crosstable} next */
  function update(next) {
    data = next;
    const [rows, columns] = [firsts.rows, firsts.columns].map((first) =>
      [...data.rows.keys()].slice(first, first + BLOCK),
    );
    /** @param {number} index @param {string} scope */
    const header = (index, scope) =>
      el("th", { scope, "data-key": data.rows[index].name }, nameOf(data.rows[index].name, data.rows[index].href));
    patch(
      element,
      data.rows.length > BLOCK && el("div.filters", {}, chooser("rows", "Rows"), chooser("columns", "Columns")),
      scroller(
        "crosstable",
        "Crosstable",
        el(
          "table",
          {
            class: data.rows.length > ROOMY && "dense",
            style: {
              "--columns": columns.length,
              "--longest": Math.max(8, ...rows.map((row) => data.rows[row].name.length)),
            },
          },
          el(
            "thead",
            {},
            el(
              "tr",
              {},
              el("td"),
              columns.map((column) => header(column, "col")),
            ),
          ),
          el(
            "tbody",
            {},
            rows.map((row) =>
              el(
                "tr",
                { "data-key": data.rows[row].name },
                header(row, "row"),
                columns.map((column) => heatCell(data, row, column)),
              ),
            ),
          ),
        ),
      ),
    );
  }

  element.classList.add("stack");
  update(data);
  return { update };
}
