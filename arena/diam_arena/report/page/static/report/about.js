// The view of the league as a whole: how its games went, and the settings they were played under.

import { histogram, meter, roundNumbers, roundStep, scoreBar } from "../components/charts.js";
import { el, patch } from "../components/dom.js";
import { boardKey, fullRules, winningRule } from "../components/key.js";
import { card, heading, tiles } from "../components/parts.js";
import { count, gamesIn, number, percent, reasonName, shareOf, sum } from "../components/words.js";
import { link } from "./league.js";

/** @import {League, View} from "./league.js" */

/** @param {League} league */
function endingsCard({ endings, games: all }) {
  return card(
    "How games ended",
    el(
      "table.records",
      {},
      el(
        "tbody",
        {},
        endings.map(([reason, games, isForfeit]) =>
          el(
            "tr",
            { "data-key": reason },
            el("th", { scope: "row" }, el("a", { href: link("games", { reason }) }, reasonName(reason))),
            el("td.number", {}, number(games)),
            el("td.number.quiet", {}, games < all / 100 ? "<1%" : percent(games / all)),
            el("td.bar", {}, meter(games / all, isForfeit ? "bad" : "")),
          ),
        ),
      ),
    ),
  );
}

/** @param {NonNullable<League["lengths"]>} lengths */
function lengthsCard({ counts, shortest, median, longest }) {
  // An even width, or the bars would alternate with the side that moves last.
  const width = 2 * roundStep(counts.length / 2, 50);
  const bars = Array.from({ length: Math.ceil(counts.length / width) }, (_, bar) => {
    const value = sum(counts.slice(bar * width, (bar + 1) * width));
    return { value, title: `${bar * width} to ${(bar + 1) * width - 1} plies: ${count(value, "game")}` };
  });
  const range = bars.length * width;
  return card(
    "Game lengths",
    tiles([
      ["Shortest", number(shortest)],
      ["Median", number(median)],
      ["Longest", number(longest)],
    ]),
    histogram(
      "Games by their length",
      bars,
      roundNumbers(0, range, 8).map((plies) => ({ at: plies / range, label: `${plies}` })),
    ),
    el("p.quiet", {}, "In plies, with the opening."),
  );
}

/** @param {League} league */
function firstPlayerCard({ first_player: score }) {
  return (
    gamesIn(score) > 0 &&
    card(
      "The first player's share",
      tiles([
        ["Of the points", percent(shareOf(score))],
        ["Won", number(score.wins)],
        ["Drawn", number(score.draws)],
        ["Lost", number(score.losses)],
      ]),
      scoreBar(score),
    )
  );
}

/** @param {League} first @returns {View} */
export function aboutView(first) {
  const node = el("div.column");
  const title = `The ${first.format.name}`;
  /** @param {League} league */
  function update(league) {
    const settings = league.settings.map(([name, value]) =>
      el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, value)),
    );
    patch(
      node,
      heading(
        title,
        `${count(league.bots.length, "entrant")} and ${count(league.games, "game")} of ${league.players}-player Diam.`,
      ),
      el(
        "div.columns",
        {},
        el(
          "div.column",
          {},
          league.lengths && [endingsCard(league), lengthsCard(league.lengths)],
          card("The game", winningRule(), boardKey(), fullRules()),
        ),
        el(
          "div.column",
          {},
          firstPlayerCard(league),
          card("Settings", el("table.settings", {}, el("tbody", {}, settings))),
        ),
      ),
    );
  }
  return { node, title, update };
}
