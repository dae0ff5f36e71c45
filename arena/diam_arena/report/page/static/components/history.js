// Ratings over time: a line for each entrant, within the band of its interval.

import { across, roundNumbers } from "./charts.js";
import { el, patch, svg } from "./dom.js";
import { nameOf } from "./parts.js";
import { intervalOf } from "./ratings.js";
import { number, whole } from "./words.js";

/**
 * `at` is a time in ISO 8601, or a number such as a round. A point with a `label`, such as "v3", is marked.
 * @typedef {import("./ratings.js").Rated & {at: string | number, label?: string}} Point
 * @typedef {{name: string, href?: string, points: Point[]}} Series Its points are in order.
 * @typedef {{series: Series[], unit?: string}} History `unit` names a numbered `at`, such as "Round".
 */

const COLOURS = 6;
const LABEL_SHARE = 0.1;
const DAY_MS = 86_400_000;

/** @param {Point} point */
const timeOf = ({ at }) => (typeof at === "string" ? Date.parse(at) : at);

/** @param {number[]} values @returns {[number, number]} */
const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

/** @param {Point[]} points @param {string} unit */
function timeAxis(points, unit) {
  const [first, last] = extent(points.map(timeOf));
  const at = (/** @type {number} */ time) => (last > first ? (time - first) / (last - first) : 0.5);
  if (typeof points[0].at === "number") {
    return {
      at,
      ticks: roundNumbers(first, last, 4),
      write: (/** @type {number} */ value) => `${unit} ${number(value)}`.trim(),
    };
  }
  const day = /** @type {const} */ ({ day: "numeric", month: "short" });
  const hour = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  const isLong = last - first > 3 * DAY_MS;
  const { format } = new Intl.DateTimeFormat(undefined, isLong ? day : { ...day, ...hour });
  // A phone has room for only two labels with their hours.
  return { at, ticks: [...new Set([first, isLong ? (first + last) / 2 : first, last])], write: format };
}

/** @param {History} data */
function historyFigure({ series, unit = "" }) {
  const drawn = series.filter(({ points }) => points.length);
  const all = drawn.flatMap(({ points }) => points);
  if (!all.length) return el("p.empty", {}, "No ratings yet.");
  const time = timeAxis(all, unit);
  // The first intervals are huge, and would flatten the lines. So only the latest must fit.
  const [least, most] = extent(
    drawn.flatMap(({ points }) => [
      ...points.map((point) => point.elo),
      points[points.length - 1].elo_low,
      points[points.length - 1].elo_high,
    ]),
  );
  const margin = 10 + (most - least) / 10;
  const down = (/** @type {number} */ elo) => (100 * (most + margin - elo)) / (most - least + 2 * margin);
  /** @param {Point[]} points @param {"elo" | "elo_low" | "elo_high"} key */
  const path = (points, key) =>
    points.map((point) => `${(100 * time.at(timeOf(point))).toFixed(2)},${down(point[key]).toFixed(2)}`).join(" ");
  /** @param {Point} point */
  const words = (point) => `${whole(point.elo)} (${intervalOf(point)})`;
  /** Of two labels that would overprint, the later is written. @param {Point} point @param {Point | undefined} next */
  const hasRoom = (point, next) => !next?.label || time.at(timeOf(next)) - time.at(timeOf(point)) > LABEL_SHARE;
  /** @param {Point} point @param {Point | undefined} next @param {number} index */
  const dot = (point, next, index) =>
    el(
      `b.dot.series-${index % COLOURS}`,
      {
        title: `${point.label ?? ""} ${time.write(timeOf(point))}: ${words(point)}`.trim(),
        style: { ...across(time.at(timeOf(point))).style, top: `${down(point.elo)}%` },
      },
      point.label && hasRoom(point, next) && el("span", {}, point.label),
    );

  return el(
    "figure.history",
    {},
    el(
      "div.history-plot",
      { role: "img", "aria-label": "Ratings over time, with their 95% intervals" },
      roundNumbers(least - margin, most + margin, 6).map((elo) =>
        el("i", { style: { top: `${down(elo)}%` } }, el("span", {}, whole(elo))),
      ),
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        drawn.map(({ points }, index) =>
          svg(
            "g",
            { class: `series-${index % COLOURS}` },
            svg("polygon", { points: `${path(points, "elo_high")} ${path(points.toReversed(), "elo_low")}` }),
            svg("polyline", { points: path(points, "elo") }),
          ),
        ),
      ),
      drawn.map(({ points }, index) =>
        points
          .filter((point) => point.label || point === points.at(-1))
          .map((point, at, marked) => dot(point, marked[at + 1], index)),
      ),
      el(
        "div.ticks",
        {},
        time.ticks.map((tick) =>
          el(
            "span",
            { style: { ...across(time.at(tick)).style, translate: `${-100 * time.at(tick)}%` } },
            time.write(tick),
          ),
        ),
      ),
    ),
    el(
      "figcaption",
      {},
      drawn.map(({ name, href, points }, index) =>
        el(
          `span.series-${index % COLOURS}`,
          {},
          nameOf(name, href),
          " ",
          el("span.quiet", {}, words(points[points.length - 1])),
        ),
      ),
    ),
  );
}

/** @param {HTMLElement} element @param {History} data */
export function historyChart(element, data) {
  const update = (/** @type {History} */ next) => patch(element, historyFigure(next));
  update(data);
  return { update };
}
