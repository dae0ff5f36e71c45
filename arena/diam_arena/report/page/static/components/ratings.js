// The rating chart: each estimate within its interval, on one scale.

import { across, roundNumbers } from "./charts.js";
import { el, patch } from "./dom.js";
import { nameOf } from "./parts.js";
import { clamp, signed, whole } from "./words.js";

/** @typedef {{elo?: number | null, elo_low?: number | null, elo_high?: number | null}} Rating */
/** @typedef {{elo: number, elo_low: number, elo_high: number, open_end?: "low" | "high" | null}} Rated */
/** @typedef {{ticks: number[], at: (elo: number) => number}} Scale */

/** @param {Rating} row @returns {row is Rated} */
export const isRated = (row) => typeof row.elo === "number";

/** An interval in words, without an end that the games have barely measured. @param {Rated} rating */
export function intervalOf({ elo_low, elo_high, open_end }, write = whole) {
  if (open_end === "high") return `at least ${write(elo_low)}`;
  if (open_end === "low") return `at most ${write(elo_high)}`;
  return `${write(elo_low)} to ${write(elo_high)}`;
}

/** @param {Rated} rating */
const widthOf = ({ elo_low, elo_high }) => elo_high - elo_low;

/** @param {number[]} values @param {number} share */
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))];

/**
 * A scale for the field. A bot far from all the others, as a broken one is, falls off it, and so does the far
 * end of a huge interval. `including` stays on it.
 * @param {Rating[]} rows @param {number[]} [including] @returns {Scale}
 */
export function ratingScale(rows, including = []) {
  const rated = rows.filter(isRated);
  if (!rated.length) return { ticks: [], at: () => 0 };
  const estimates = rated.map((row) => row.elo);
  const [lower, upper] = [0.25, 0.75].map((share) => quantile(estimates, share));
  const usual = quantile(rated.map(widthOf), 0.5);
  const reach = 1.5 * Math.max(upper - lower, usual);
  // A bot that never scored has only an upper bound, so its estimate says little.
  const isLost = (/** @type {Rated} */ row) => row.elo < lower && widthOf(row) > 3 * usual;
  const near = rated.filter((row) => row.elo >= lower - reach && row.elo <= upper + reach && !isLost(row));
  const low = Math.min(...near.map((row) => Math.max(row.elo_low, row.elo - 1.5 * usual)), ...including) - 10;
  const high = Math.max(...near.map((row) => Math.min(row.elo_high, row.elo + 1.5 * usual)), ...including) + 10;
  return { ticks: roundNumbers(low, high, 6), at: (elo) => (elo - low) / (high - low) };
}

/** @param {Scale} scale */
export const ratingAxis = ({ ticks, at }, write = whole) =>
  el(
    "div.plot.axis",
    { "aria-hidden": "true" },
    ticks.map((tick) =>
      el(ticks.length > 3 && tick % (2 * (ticks[1] - ticks[0])) ? "span.minor" : "span", across(at(tick)), write(tick)),
    ),
  );

/** @param {Rating} row @param {Scale} scale */
export function ratingPlot(row, { ticks, at }, write = whole) {
  const grid = ticks.map((tick) => el("i", { ...across(at(tick)), class: tick === 0 && "zero" }));
  if (!isRated(row)) return el("div.plot", {}, grid);
  const label = `${write(row.elo)}, with a 95% interval of ${intervalOf(row, write)}`;
  const [left, right] = [at(row.elo_low), 1 - at(row.elo_high)].map((share) => `${100 * clamp(share, 0, 1)}%`);
  const place = at(row.elo);
  return el(
    "div.plot",
    { role: "img", title: label, "aria-label": label },
    grid,
    el("span.interval", { style: { left, right } }),
    place < 0
      ? el("span.beyond.below", {}, "◂ off the scale")
      : place > 1
        ? el("span.beyond.above", {}, "off the scale ▸")
        : el("span.estimate", across(place)),
  );
}

/**
 * @typedef {object} RatingChart
 * @property {(Rating & {name: string, href?: string, note?: string})[]} rows
 * @property {boolean} [gaps] The figures are differences: they get a sign, and all are on the scale, with 0.
 * @property {[string, string]} [labels] The headings of the names and of the figures.
 */

/** @param {RatingChart} data */
export function ratingTable({ rows, gaps, labels = ["Bot", "Elo"] }) {
  const scale = ratingScale(rows, gaps ? [0, ...rows.map((row) => row.elo ?? 0)] : []);
  const write = gaps ? signed : whole;
  return el(
    "div.rated",
    { class: gaps && "gaps" },
    el(
      "table",
      {},
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          el("th.who", {}, labels[0]),
          el("th.number", {}, labels[1]),
          el("td.chart", {}, ratingAxis(scale, write)),
        ),
      ),
      el(
        "tbody",
        {},
        rows.map((row) =>
          el(
            "tr",
            { "data-key": row.name },
            el("th.who", { scope: "row" }, nameOf(row.name, row.href), row.note && el("small.why", {}, row.note)),
            el("td.number", {}, isRated(row) ? write(row.elo) : "–"),
            el("td.chart", {}, ratingPlot(row, scale, write)),
          ),
        ),
      ),
    ),
  );
}

/** @param {HTMLElement} element @param {RatingChart} data */
export function ratingChart(element, data) {
  const update = (/** @type {RatingChart} */ next) => patch(element, ratingTable(next));
  update(data);
  return { update };
}
