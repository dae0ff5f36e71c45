// Meetings, round by round: as a knockout's bracket, or as a plain list for any other format.

import { el, patch } from "./dom.js";
import { nameOf, scroller, wrappable } from "./parts.js";
import { halves } from "./words.js";

/**
 * @typedef {{name: string, href?: string, seed?: number | null, points?: number | null}} Side
 * @typedef {object} Meeting
 * @property {(Side | null)[]} sides Two. Null is a side not known yet, or the empty one of a bye.
 * @property {number | null} [winner] 0 or 1, once it is decided.
 * @property {boolean} [bye]
 * @property {string} [note] What decided it, if the points did not.
 * @property {string} [href] Where its games are.
 * @property {boolean} [current] It is being played, or is next.
 * @property {string[]} [played] The ids of its games, which no component reads.
 * @property {{id: string, points: number[]}[]} [games] In order, each with what it gave the two sides. For the show.
 * @typedef {{title: string, meetings: Meeting[], aside?: boolean}} Round `aside` is the meeting for third place.
 * @typedef {{rounds: Round[]}} Bracket Meetings 2n and 2n + 1 of a round lead to meeting n of the next.
 */

/** @param {Meeting} meeting */
function meetingCard({ sides, winner, bye, note, href, current }) {
  /** @param {Side | null} side @param {number} index */
  function row(side, index) {
    if (!side) return el("div.entry.quiet", {}, el("span.name", {}, bye ? "bye" : "to be decided"));
    const points = typeof side.points === "number" && !bye && halves(side.points);
    const label = `${side.name} has ${points}: see the games`;
    return el(
      "div.entry",
      { class: winner === index ? "through" : winner === 1 - index && "out" },
      side.seed ? el("small.seed", { title: "Seed" }, side.seed) : null,
      nameOf(side.name, side.href),
      points &&
        (href
          ? el("a.points", { href, "aria-label": label, title: "See the games" }, points)
          : el("span.points", {}, points)),
    );
  }
  return el(
    "div.meeting",
    { "aria-current": current && "true" },
    sides.map(row),
    note && el("small.why", {}, wrappable(note)),
  );
}

/** @param {Round} round */
export const meetingList = ({ meetings }) => el("div.meetings", {}, meetings.map(meetingCard));

/** @param {Bracket} data */
export function bracketTree({ rounds }) {
  const tree = rounds.filter((round) => !round.aside);
  const asides = rounds
    .filter((round) => round.aside)
    .map(({ title, meetings }) => el("div.aside", {}, el("h3", {}, title), meetings.map(meetingCard)));
  return scroller(
    "bracket",
    "Bracket",
    el(
      "div.tree",
      {},
      tree.map(({ title, meetings }, index) =>
        el(
          "section.round",
          {},
          el("h3", {}, title),
          el(
            "div.berths",
            {},
            meetings.map((meeting) => el("div.berth", {}, meetingCard(meeting))),
          ),
          el("div", {}, index === tree.length - 1 && asides),
        ),
      ),
    ),
  );
}

/** @param {HTMLElement} element @param {Bracket} data */
export function bracket(element, data) {
  const update = (/** @type {Bracket} */ next) => patch(element, bracketTree(next));
  update(data);
  return { update };
}

/** Rounds that fold away, with the last one open. @param {Bracket} data */
export function roundList({ rounds }) {
  return rounds.map((round) =>
    el(
      "details.folded-round",
      { "data-key": round.title, open: round === rounds.at(-1) },
      el("summary", {}, round.title),
      meetingList(round),
    ),
  );
}

/** @param {HTMLElement} element @param {Bracket} data */
export function rounds(element, data) {
  const update = (/** @type {Bracket} */ next) => patch(element, roundList(next));
  update(data);
  return { update };
}
