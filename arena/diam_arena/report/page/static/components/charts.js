// Small charts. They are HTML rather than SVG, so that their text keeps its size on any screen.

import { el } from "./dom.js";
import { number, percent, scoreInWords, shareOf } from "./words.js";

/** @import {Child} from "./dom.js" */
/** @import {Score} from "./words.js" */
/** @typedef {{at: number, label: string}} Tick `at` runs from 0 to 1. */

const OUTCOMES = /** @type {const} */ (["wins", "draws", "losses"]);

/** The attributes that put an element `share` of the way across its parent. @param {number} share */
export const across = (share) => ({ style: { left: `${100 * share}%` } });

/** @param {Score} score */
export function scoreBar(score) {
  return el(
    "div.score-bar",
    { role: "img", "aria-label": scoreInWords(score), title: scoreInWords(score) },
    OUTCOMES.map((part) => score[part] > 0 && el(`span.${part}`, { style: { "flex-grow": score[part] } })),
  );
}

/** @param {string} title @param {{key: string, label: Child, score: Score}[]} rows */
export function scoreTable(title, rows) {
  return el(
    "table.records",
    {},
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        el("th", {}, title),
        ["Won", "Drawn", "Lost", "Score"].map((name) => el("th.number", {}, name)),
        el("td.bar"),
      ),
    ),
    el(
      "tbody",
      {},
      rows.map(({ key, label, score }) =>
        el(
          "tr",
          { "data-key": key },
          el("th", { scope: "row" }, label),
          OUTCOMES.map((part) => el("td.number", {}, number(score[part]))),
          el("td.number", {}, percent(shareOf(score))),
          el("td.bar", {}, scoreBar(score)),
        ),
      ),
    ),
  );
}

/** @param {number} share */
export function meter(share, tone = "") {
  return el(`div.meter${tone && `.${tone}`}`, {}, el("span", { style: { width: `${100 * Math.min(share, 1)}%` } }));
}

/** The least of 1, 2, 5, 10, 20... that cuts `range` into at most `parts`. @param {number} range @param {number} parts */
export function roundStep(range, parts) {
  const power = 10 ** Math.floor(Math.log10(Math.max(range / parts, 1)));
  return power * ([1, 2, 5].find((factor) => range / (factor * power) <= parts) ?? 10);
}

/** The round numbers from `low` to `high`. @param {number} low @param {number} high @param {number} parts */
export function roundNumbers(low, high, parts) {
  const step = roundStep(high - low, parts);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** @param {string} label @param {{value: number, title: string}[]} bars @param {Tick[]} ticks @param {Tick | null} [limit] */
export function histogram(label, bars, ticks, limit) {
  const tallest = Math.max(...bars.map((bar) => bar.value));
  return el(
    "div.histogram",
    { role: "img", "aria-label": label },
    el(
      "div.bars",
      {},
      bars.map(({ value, title }) =>
        el("div", { title }, value > 0 && el("span", { style: { height: `${(100 * value) / tallest}%` } })),
      ),
      limit && el("b.limit", across(limit.at), el("span", {}, limit.label)),
    ),
    el(
      "div.ticks",
      {},
      ticks.map((tick) => el("span", across(tick.at), tick.label)),
    ),
  );
}
