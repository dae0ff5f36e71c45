// The view of one bot: its faults, its results, and what it used of its limits.

import { histogram, meter, scoreTable } from "../components/charts.js";
import { ATTACHED, chip } from "../components/commentary.js";
import { el, patch } from "../components/dom.js";
import { badgeOf, card, heading, nameOf, scroller, tiles } from "../components/parts.js";
import { intervalOf, isRated } from "../components/ratings.js";
import { SEAT_COLOURS } from "../components/rules.js";
import { count, number, percent, scoreInWords, shareOf, span, sum, whole } from "../components/words.js";
import { faultsCard } from "./faults.js";
import { gameRow, matchingRows } from "./games.js";
import { link } from "./league.js";

/** @import {Bot, League, View} from "./league.js" */

const LOSSES = 10;
/** @type {Record<string, string | undefined>} */
const ISOLATION = {
  sandbox: "It ran in the sandbox.",
  process: "It ran without the sandbox.",
  attached: ATTACHED.title,
};

/** @param {League} league @param {Bot} bot */
function timesCard({ limits: shared, per_decade: perDecade }, { times, limits: own }) {
  const limits = own ?? shared;
  /** @type {([string, string] | false)[]} */
  const allowed = [
    limits.move_ms !== null && ["Limit", span(limits.move_ms)],
    limits.clock_ms !== null && ["Game clock", `${span(limits.clock_ms)} + ${span(limits.increment_ms)}`],
  ];
  if (!times) return card("Move times", tiles(allowed), el("p.empty", {}, "It has made no move."));

  // Bin n starts at 10 ** (n / perDecade) ms. The chart spans whole decades, and takes in the limit.
  const limit = limits.move_ms ?? limits.clock_ms;
  const low = Math.floor(times.first / perDecade);
  const high = Math.max(
    Math.ceil((times.first + times.bins.length) / perDecade),
    limit ? Math.floor(Math.log10(limit)) + 1 : low,
  );
  const at = (/** @type {number} */ decade) => (decade - low) / (high - low);
  const bars = Array.from({ length: (high - low) * perDecade }, (_, index) => {
    const bin = low * perDecade + index;
    const value = times.bins[bin - times.first] ?? 0;
    return {
      value,
      title: `${span(10 ** (bin / perDecade))} to ${span(10 ** ((bin + 1) / perDecade))}: ${count(value, "move")}`,
    };
  });
  const ticks = Array.from({ length: high - low + 1 }, (_, index) => ({
    at: at(low + index),
    label: span(10 ** (low + index)),
  }));
  return card(
    "Move times",
    tiles([
      ["Moves", number(sum(times.bins))],
      ["Mean", span(times.mean)],
      ["Slowest", span(times.slowest)],
      ...allowed,
    ]),
    histogram(
      "Moves by their time",
      bars,
      ticks.filter((_, index) => index % Math.ceil(ticks.length / 5) === 0),
      limit ? { at: at(Math.log10(limit)), label: limits.move_ms === null ? "clock" : "limit" } : null,
    ),
    el("p.quiet", {}, "The scale is logarithmic. A move that ran out of time is among the faults, not here."),
  );
}

/** @param {League} league @param {Bot} bot */
function memoryCard({ limits: shared }, { memory_mb: peak, limits: own }) {
  const limit = ((own ?? shared).memory_bytes ?? 0) / 2 ** 20;
  const size = (/** @type {number} */ mb) => `${number(mb < 10 ? +mb.toFixed(1) : Math.round(mb))} MB`;
  return card(
    "Memory",
    tiles([
      ["Peak seen", peak === null ? "not measured" : size(peak)],
      ["Limit", limit ? size(limit) : "none"],
    ]),
    peak !== null && limit > 0 && meter(peak / limit, peak > 0.9 * limit ? "bad" : ""),
  );
}

/** @param {Bot} bot */
function analysisCard({ analysis }) {
  if (!analysis) return null;
  const { games, moves, blunders, chances, missed_wins: missed, scope } = analysis;
  /** @param {number} part @param {number} all @param {string} noun */
  const outOf = (part, all, noun) => [number(part), el("small.quiet", {}, ` in ${count(all, noun)}`)];
  return card(
    "Analysis",
    tiles([
      ["Blunders", outOf(blunders, moves, "move")],
      ["Wins let go", outOf(missed, chances, "won position")],
    ]),
    el("p.quiet", {}, `From ${count(games, "game")}. A blunder loses by force where another move holds. ${scope}`),
  );
}

/** @param {League} league @param {Bot} bot */
function lossesCard(league, { name, losses }) {
  const filter = { of: name, result: "losses" };
  const games = matchingRows(league, filter)
    .rows.map(league.listed)
    .filter(({ id, kind }) => league.replays.has(id) && !kind.atFault.includes(name));
  return (
    games.length > 0 &&
    card(
      "Lost games",
      el(
        "div.games",
        { "data-hold": true },
        games.slice(0, LOSSES).map((game) => gameRow(league, game)),
      ),
      losses > Math.min(games.length, LOSSES) &&
        el("p", {}, el("a", { href: link("games", filter) }, `All ${count(losses, "loss", "losses")}`)),
    )
  );
}

/** @param {League} league @param {Bot} bot */
function resultCards(league, { name, against, seats }) {
  const opponents = against.map(([row, wins, draws, losses]) => {
    const key = league.bots[row].name;
    return { key, label: nameOf(key, link("games", { of: name, against: key })), score: { wins, draws, losses } };
  });
  const bySeat = seats.map((score) => ({
    key: `${score.seat}`,
    score,
    label: [`Seat ${score.seat} `, el("span.chips", {}, [...SEAT_COLOURS[league.players][score.seat]].map(chip))],
  }));
  return [
    card("Results by opponent", scroller("tall", "Results by opponent", scoreTable("Opponent", opponents))),
    card("Results by seat", scoreTable("Seat", bySeat)),
  ];
}

/** @param {League} league @param {Bot} bot */
function botPage(league, bot) {
  const rated = isRated(bot) ? bot : null;
  const hasDetails = !league.entrant || league.entrant === bot.name;
  return [
    heading(
      [nameOf(bot.name), " ", bot.isolation.includes("attached") && badgeOf(ATTACHED)],
      [
        bot.members.length > 0 && `A team of ${bot.members.join(" and ")}. `,
        `${scoreInWords(bot)}. `,
        bot.note && `${bot.note}. `,
        bot.isolation.map((kind) => `${ISOLATION[kind] ?? ""} `),
        el("a", { href: link("games", { of: bot.name }) }, hasDetails ? "See its games" : "See your games with it"),
      ],
      tiles([
        ["Rank", `${bot.rank} of ${league.bots.length}`],
        ["Points", number(bot.points)],
        bot.games > 0 && ["Score", percent(shareOf(bot))],
        rated && ["Elo", whole(rated.elo)],
        rated && ["95% interval", intervalOf(rated)],
      ]),
    ),
    hasDetails && [
      faultsCard(league, bot),
      el(
        "div.columns",
        {},
        el("div.column", {}, resultCards(league, bot), analysisCard(bot)),
        el("div.column", {}, timesCard(league, bot), memoryCard(league, bot)),
      ),
      lossesCard(league, bot),
    ],
  ];
}

/** @param {League} first @param {string} name @returns {View} */
export function botView(first, name) {
  const node = el("div.column");
  /** @param {League} league */
  function update(league) {
    const bot = league.byName.get(name);
    patch(node, bot ? botPage(league, bot) : heading("No such bot", `This league has no bot named “${name}”.`));
  }
  return { node, title: first.byName.has(name) ? name : "No such bot", update };
}
