// The first view: who leads, the format's own picture, the standings, the crosstable, and a game to watch.

import { meter, scoreTable } from "../components/charts.js";
import { ATTACHED } from "../components/commentary.js";
import { crosstable } from "../components/crosstable.js";
import { el, patch } from "../components/dom.js";
import { card, heading, scroller, tiles, wrappable } from "../components/parts.js";
import { standings } from "../components/standings.js";
import { number } from "../components/words.js";
import { feature, newestGames } from "./feature.js";
import { formatCards, leadCards } from "./formats.js";
import { gameRow } from "./games.js";
import { botAddress, botLink, link } from "./league.js";

/** @import {Bot, League, View} from "./league.js" */

const FEW_TIES = 3;
const SHORT_NAME = 16;

/** @param {Bot} bot */
const isAttached = (bot) => bot.isolation.includes("attached");

/** @param {League} league @returns {import("../components/standings.js").Standings} */
function standingsOf({ bots, format, entrant }) {
  const grouped = bots.some((bot) => (bot.group ?? 0) > 1);
  /** @param {Bot} bot */
  const badges = (bot) => [
    ...(isAttached(bot) ? [ATTACHED] : []),
    ...(grouped && bot.group ? [{ text: `group ${bot.group}`, title: "Ratings compare only within a group" }] : []),
  ];
  /** @param {Bot} bot */
  const note = (bot) => [bot.members.join(" + "), bot.note].filter(Boolean).join(" · ");
  return {
    columns: format.columns,
    rows: bots.map((bot) => ({
      ...bot,
      href: botAddress(bot.name),
      badges: badges(bot),
      note: note(bot),
      own: bot.name === entrant,
    })),
  };
}

/** @param {League} league */
function crosstableOf({ bots }) {
  return {
    rows: bots.map(({ name, against }) => ({ name, against, href: botAddress(name) })),
    games: "#games&of={of}&against={against}",
  };
}

/** @param {League} league */
function summary(league) {
  const { bots, games, scheduled, finished, forfeits, headline } = league;
  return [
    heading(
      wrappable(headline[0]),
      wrappable(headline[1]),
      tiles([
        [bots.some((bot) => bot.members.length) ? "Teams" : "Bots", number(bots.length)],
        [
          "Games",
          [
            number(games),
            !finished &&
              scheduled > games &&
              el("span.quiet", {}, ` / ${league.format.name === "knockout" ? "at most " : ""}${number(scheduled)}`),
          ],
        ],
        ["Players", league.players],
        [
          "Forfeits",
          forfeits && !league.entrant
            ? el("a", { href: link("games", { reason: "forfeit" }) }, number(forfeits))
            : number(forfeits),
        ],
      ]),
    ),
    !finished && meter(games / Math.max(scheduled, 1), "progress"),
    league.live &&
      games > 0 &&
      el(
        "nav.latest",
        { "aria-label": "Latest results", "data-hold": true },
        newestGames(league).map((game) => gameRow(league, game)),
      ),
    leadCards(league),
  ];
}

/** @param {League} league */
function standingsNotes({ format, notes }) {
  const ties = format.ties.map((tie) => el("p", {}, wrappable(tie)));
  return [
    el(
      "p.quiet",
      {},
      `${format.ranking} A win is 1 point and a draw ½.`,
      format.columns.includes("buchholz") && " Buchholz adds up the points of a bot's opponents.",
      format.columns.includes("sonneborn_berger") &&
        " SB, or Sonneborn-Berger, adds up each opponent's points times the points taken from it.",
      format.columns.includes("elo") && " The chart marks each Elo rating within its 95% interval.",
    ),
    ties.length > FEW_TIES
      ? el("details.ties", {}, el("summary", {}, `What broke each of the ${number(ties.length)} ties`), ties)
      : el("div.ties", {}, ties),
    notes.map((note) => el("p.note", {}, wrappable(note))),
  ];
}

/** @param {League} league */
function partnershipsCard({ partnerships }) {
  const rows = partnerships.map((score) => ({
    key: score.names.join(" "),
    score,
    label: score.names.map((name, index) => [index > 0 && " + ", botLink(name)]),
  }));
  return rows.length > 0 && card("Partnerships", scroller("tall", "Partnerships", scoreTable("Side", rows)));
}

/** Its frame stays in place, so a live update never disturbs the reader. @param {League} first @returns {View} */
export function overview(first) {
  const [top, table, notes, own, heat] = [
    el("div.column"),
    el("div"),
    el("div.stack.small"),
    el("div.column"),
    el("div"),
  ];
  const game = feature(first);
  const ranking = standings(table, standingsOf(first));
  const hasCrosstable =
    !first.entrant && !first.format.match && first.format.name !== "knockout" && first.format.challengers.length !== 1;
  const meetings = hasCrosstable ? crosstable(heat, crosstableOf(first)) : null;
  const crosstableCard =
    meetings &&
    card(
      "Crosstable",
      heat,
      el("p.quiet", {}, "Each row's share of the points against each column. Choose a cell to see its games."),
    );
  const wide = first.bots.length > 8;
  // Long names, or a Swiss's columns, need the whole width, and then the game comes last, unless it is live.
  const beside =
    first.live || (first.format.name !== "swiss" && first.bots.every((bot) => bot.name.length <= SHORT_NAME));
  const node = el(
    "div.column",
    {},
    top,
    el(
      "div.overview",
      {},
      el("div.column", {}, card("Standings", table, notes), !wide && crosstableCard),
      beside && game.node,
    ),
    own,
    wide && crosstableCard,
    !beside && game.node,
  );
  /** @type {League | undefined} */
  let drawn;

  /** @param {League} league */
  function update(league) {
    patch(top, summary(league));
    game.update(league);
    if (league === drawn) return;
    drawn = league;
    patch(notes, standingsNotes(league));
    patch(own, formatCards(league), partnershipsCard(league));
    if (league === first) return;
    ranking.update(standingsOf(league));
    meetings?.update(crosstableOf(league));
  }

  return { node, title: "", update };
}
