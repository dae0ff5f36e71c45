// The show, of the league's rounds or of the games that a filter chooses.

import { el, patch } from "../components/dom.js";
import { heading } from "../components/parts.js";
import { sideOf } from "../components/rules.js";
import { show } from "../components/show.js";
import { count } from "../components/words.js";
import { filterOf, matchingRows } from "./games.js";
import { link } from "./league.js";

/** @import {Meeting, Round} from "../components/bracket.js" */
/** @import {Filter} from "./games.js" */
/** @import {League, View} from "./league.js" */

/** The chosen games that have a replay, as one round with a meeting for each pair of sides. @param {League} league @param {Filter} filter @returns {Round} */
function roundOfGames(league, filter) {
  /** @type {Map<string, Required<Pick<Meeting, "sides" | "games">>>} */
  const meetings = new Map();
  for (const { id, kind } of matchingRows(league, filter).rows.map(league.listed)) {
    if (!league.replays.has(id)) continue;
    const names = [0, 1].map((team) => sideOf(kind.seats, team).sort().join(" + "));
    const key = JSON.stringify(names.toSorted());
    /** @type {Required<Pick<Meeting, "sides" | "games">>} */
    const meeting = meetings.get(key) ?? { sides: names.map((name) => ({ name })), games: [] };
    meeting.games.push({ id, points: meeting.sides[0]?.name === names[0] ? kind.scores : kind.scores.toReversed() });
    meetings.set(key, meeting);
  }
  return { title: "Games", meetings: [...meetings.values()] };
}

/** @param {League} league @returns {Round[]} */
function roundsWithGames({ format, ids, listed }) {
  const rows = new Map(format.rounds.length ? ids.map((id, row) => [id, row]) : []);
  /** @param {Meeting} meeting */
  const gamesOf = ({ played = [], sides }) =>
    played.flatMap((id) => {
      const row = rows.get(id);
      if (row === undefined) return [];
      const { seats, scores } = listed(row).kind;
      return [{ id, points: seats[0] === sides[0]?.name ? scores : scores.toReversed() }];
    });
  return format.rounds.map((round) => ({
    ...round,
    meetings: round.meetings.map((meeting) => ({ ...meeting, games: gamesOf(meeting) })),
  }));
}

/** @param {League} league @param {Filter} filter @returns {import("../components/show.js").Programme} */
function programmeOf(league, filter) {
  const { name } = league.format;
  const rounds = roundsWithGames(league);
  const chosen = Object.keys(filter).filter((key) => filter[key]);
  const common = { title: league.title, replays: [...league.replays.values()], open: league.live === "playing" };
  if (!rounds.length || chosen.some((key) => key !== "round"))
    return { ...common, rounds: [roundOfGames(league, filter)] };
  if (filter.round) return { ...common, rounds: rounds.filter(({ title }) => title === filter.round) };
  return { ...common, rounds, knockout: name === "knockout", finale: league.finished ? league.headline[0] : undefined };
}

/** Before a show of rounds: where to begin. It names no entrant, so it gives nothing away. @param {League} league */
function menu({ format }) {
  /** @param {Round} round @param {number} index */
  function entry({ title }, index) {
    const after = format.rounds
      .slice(0, index)
      .flatMap(({ meetings }) => meetings.flatMap(({ played = [] }) => played))
      .at(-1);
    return el(
      "li",
      {},
      el("a", { href: link("show", { after: after ?? "start" }) }, `From ${title}`),
      el("span.quiet", {}, ` · ${count(format.rounds[index].meetings.filter(({ bye }) => !bye).length, "meeting")} · `),
      el("a", { href: link("show", { round: title }) }, "this round alone"),
    );
  }
  return [
    heading(
      "The show",
      "It plays game after game, and reveals no result before its game has ended. Earlier rounds count as seen.",
    ),
    el(
      "section.card",
      {},
      el("ul.show-menu", {}, format.rounds.map(entry)),
      el("p", {}, el("a", { href: "#standings" }, "Back to the standings")),
    ),
  ];
}

/** @param {League} first @param {URLSearchParams} query @param {AbortSignal} signal Aborts when the view goes. @returns {View} */
export function showView(first, query, signal) {
  const node = el("div.column");
  if (query.size === 1 && first.format.rounds.length > 1)
    return { node, title: "The show", update: (league) => patch(node, menu(league)) };
  const filter = filterOf(query);
  const playing = show(node, programmeOf(first, filter), {
    after: query.get("after") ?? undefined,
    exit: "#standings",
    // So that a reload in the middle of the final goes on from there.
    onSeen: (after) => history.replaceState(history.state, "", link("show", { ...filter, after })),
  });
  addEventListener("keydown", playing.press, { signal });
  return { node, title: "The show", update: (league) => playing.update(programmeOf(league, filter)) };
}
