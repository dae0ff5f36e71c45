// The list of games, with its filters.

import { el, patch } from "../components/dom.js";
import { badgeOf, heading, icon, nameOf, select, wrappable } from "../components/parts.js";
import { sideOf } from "../components/rules.js";
import { clamp, count, halves, number, reasonName, sum } from "../components/words.js";
import { gameAddress, link, sentenceOf } from "./league.js";

/** @import {Kind, League, Listed, View} from "./league.js" */
/** @typedef {Record<string, string>} Filter By FILTERS. */

const PAGE = 50;
const FILTERS = ["of", "against", "result", "reason", "fault", "round"];
const OWN_RESULTS = [
  ["wins", "Won"],
  ["draws", "Drawn"],
  ["losses", "Lost"],
];
const FIRST_RESULTS = [
  ["wins", "First side won"],
  ["draws", "Drawn"],
  ["losses", "First side lost"],
];

/** @param {number} score */
const resultOf = (score) => (score === 1 ? "wins" : score === 0 ? "losses" : "draws");

/** @param {Kind} kind */
export const scoreLine = ({ scores }) => scores.map(halves).join(" – ");

/** @param {URLSearchParams} query @returns {Filter} */
export const filterOf = (query) => Object.fromEntries(FILTERS.map((key) => [key, query.get(key) ?? ""]));

/** `result` is seen from the side of the bot `of`, or else from the first side. @param {Kind} kind @param {Filter} filter */
function matches({ seats, scores, reason, atFault }, filter) {
  if (filter.fault && !atFault.includes(filter.fault)) return false;
  if (filter.reason && reason !== filter.reason && !(filter.reason === "forfeit" && atFault.length)) return false;
  if (!filter.of && !filter.against && !filter.result) return true;
  return [0, 1].some(
    (team) =>
      (filter.of ? sideOf(seats, team).includes(filter.of) : team === 0) &&
      (!filter.against || (filter.of ? sideOf(seats, 1 - team) : seats).includes(filter.against)) &&
      (!filter.result || resultOf(scores[team]) === filter.result),
  );
}

/** The matching rows of the list, and how many games match, listed or not. @param {League} league @param {Filter} filter */
export function matchingRows(league, filter) {
  const kinds = new Set(league.kinds.filter((kind) => matches(kind, filter)));
  const round = league.format.rounds.find(({ title }) => title === filter.round);
  const ids = round && new Set(round.meetings.flatMap(({ played = [] }) => played));
  const rows = [...league.ids.keys()].filter(
    (row) => kinds.has(league.kinds[league.list.kinds[row]]) && (!ids || ids.has(league.ids[row])),
  );
  return { rows, total: ids ? rows.length : sum([...kinds].map((kind) => kind.games)) };
}

/** @param {League} league @param {Listed} game */
export function gameRow(league, { id, kind, plies }) {
  const replay = league.replays.get(id);
  /** @param {number} team */
  const side = (team) =>
    el(
      "span.party",
      { class: kind.scores[team] === 1 && "winner" },
      sideOf(kind.seats, team).map((name, index) => [index > 0 && " + ", nameOf(name)]),
    );
  return el(
    "a.game",
    { href: gameAddress(id), "data-key": id },
    el("span.pairing", {}, side(0), el("span.score", {}, scoreLine(kind)), side(1)),
    el(
      "span.ending",
      {},
      kind.atFault.length
        ? el("span.badge.bad.blame", {}, wrappable(sentenceOf(kind, "why")))
        : badgeOf({ text: reasonName(kind.reason) }),
      replay?.upset && badgeOf({ text: "upset", tone: "warn", title: "Won by the side rated lower" }),
    ),
    el("span.length.quiet", {}, count(plies, "ply", "plies")),
    el("code.quiet", {}, id.slice(0, 8)),
    el("span.watch", { title: replay ? "Watch the replay" : "The replay is not in this page" }, replay && icon("play")),
  );
}

/** @param {League} league */
function capNote(league) {
  const games = sum(league.kinds.map((kind) => kind.games));
  if (league.replays.size === games) return null;
  const listed =
    league.ids.length < games ? `lists ${number(league.ids.length)} of the ${number(games)} games and ` : "";
  return el(
    "p.note",
    {},
    `To stay quick, this page ${listed}holds replays of ${number(league.replays.size)}${listed ? "" : ` of the ${number(games)} games`}: `,
    "forfeits and upsets first, then games between the strongest bots. The tables count every game. ",
    el("code", {}, "diam-arena replay"),
    " shows or exports any other.",
  );
}

/** @param {League} league @param {Filter} filter @param {(key: string, value: string) => void} choose */
function choosers(league, filter, choose) {
  const names = league.bots
    .map((bot) => bot.name)
    .sort()
    .map((name) => [name, name]);
  const reasons = league.endings.map(([reason]) => [reason, reasonName(reason)]).sort();
  const rounds = league.format.rounds.map(({ title }) => [title, title]);
  /** @param {string} key @param {string} label @param {string[][]} options */
  const chooser = (key, label, options) =>
    options.length > 0 && select(key, label, [["", "Any"], ...options], filter[key], (value) => choose(key, value));
  return el(
    "div.filters",
    {},
    chooser("of", "Bot", names),
    chooser("against", "Opponent", names),
    chooser("result", "Result", filter.of ? OWN_RESULTS : FIRST_RESULTS),
    chooser("reason", "Reason", league.forfeits ? [...reasons, ["forfeit", "any forfeit"]] : reasons),
    chooser(
      "fault",
      "Forfeited by",
      names.filter(([name]) => league.byName.get(name)?.forfeits),
    ),
    chooser("round", "Round", rounds),
  );
}

/** @param {Filter} filter */
function titleOf({ of, against, fault }) {
  if (of) return against ? `${of} against ${against}` : `${of}'s games`;
  return fault ? `${fault}'s forfeits` : "Games";
}

/** @param {League} league @param {URLSearchParams} query @returns {View} */
export function gamesView(league, query) {
  const node = el("div.column");
  const filter = filterOf(query);
  let wantedPage = Number.parseInt(query.get("page") ?? "", 10) || 1;

  /** @param {string} key @param {string} value */
  function choose(key, value) {
    filter[key] = value;
    wantedPage = 1;
    history.replaceState(history.state, "", link("games", filter));
    document.title = `${titleOf(filter)} · ${league.title}`;
    update(league);
  }

  /** @param {League} next */
  function update(next) {
    league = next;
    const { rows, total } = matchingRows(league, filter);
    const hasReplay = (/** @type {number} */ row) => league.replays.has(league.ids[row]);
    if (league.live) rows.reverse();
    const ordered = [...rows.filter(hasReplay), ...rows.filter((row) => !hasReplay(row))];
    const pages = Math.max(1, Math.ceil(rows.length / PAGE));
    const page = clamp(wantedPage, 1, pages);
    /** @param {string} label @param {number} to */
    const turn = (label, to) =>
      el("span", {}, to >= 1 && to <= pages && el("a", { href: link("games", { ...filter, page: to }) }, label));
    patch(
      node,
      heading(wrappable(titleOf(filter)), [
        `${count(total, "game")}${total < league.games ? ` of ${number(league.games)}` : ""}. The side on the left moved first. `,
        !league.entrant && rows.some(hasReplay) && el("a", { href: link("show", filter) }, "Play them as a show"),
      ]),
      el(
        "section.card",
        {},
        choosers(league, filter, choose),
        capNote(league),
        rows.length
          ? el(
              "div.games",
              { "data-hold": true },
              ordered.slice((page - 1) * PAGE, page * PAGE).map((row) => gameRow(league, league.listed(row))),
            )
          : el("p.empty", {}, "No game matches these filters."),
        pages > 1 &&
          el(
            "nav.pager",
            { "aria-label": "Pages" },
            turn("← Previous", page - 1),
            el("span.quiet", {}, `Page ${number(page)} of ${number(pages)}`),
            turn("Next →", page + 1),
          ),
      ),
    );
  }

  return { node, title: titleOf(filter), update };
}
