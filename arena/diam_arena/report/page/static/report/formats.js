// The tables and pictures that only some formats have.

import { bracketTree, roundList } from "../components/bracket.js";
import { histogram } from "../components/charts.js";
import { el } from "../components/dom.js";
import { card, tiles } from "../components/parts.js";
import { intervalOf, isRated, ratingTable } from "../components/ratings.js";
import { count, halves, number, percent, scoreInWords, shareOf, signed } from "../components/words.js";
import { botAddress, link } from "./league.js";

/** @import {Round} from "../components/bracket.js" */
/** @import {Format, League} from "./league.js" */

/** The rounds, with links to the bots and the games. @param {League} league @returns {Round[]} */
function linkedRounds({ format, entrant, byName }) {
  return format.rounds.map((round) => ({
    ...round,
    meetings: round.meetings.map((meeting) => {
      const [of, against] = meeting.sides.map((side) => (side && byName.has(side.name) ? side.name : undefined));
      const listed = !entrant || entrant === of || entrant === against;
      return {
        ...meeting,
        sides: meeting.sides.map(
          (side) => side && { ...side, href: byName.has(side.name) ? botAddress(side.name) : undefined },
        ),
        href: listed ? link("games", { of, against, round: round.title }) : undefined,
      };
    }),
  }));
}

/** @param {NonNullable<Format["match"]>} match @param {string[]} names */
function matchCard({ lead, pairs, sprt }, [bot, rival]) {
  const rated = lead && isRated(lead) ? lead : null;
  const bars = pairs.map((value, index) => ({ value, title: `${count(value, "pair")} scoring ${halves(index / 2)}` }));
  return card(
    "The match",
    tiles([
      rated && ["Lead in Elo", signed(rated.elo)],
      rated && ["95% interval", intervalOf(rated, signed)],
      sprt && ["SPRT", `${number(sprt.elo0)} against ${number(sprt.elo1)} Elo`],
      sprt && [
        "Evidence (LLR)",
        [number(sprt.llr), el("small.quiet", {}, ` fails at −${number(sprt.bound)}, passes at ${number(sprt.bound)}`)],
      ],
    ]),
    el(
      "div.columns",
      {},
      rated &&
        ratingTable({ gaps: true, labels: ["Bot", "Lead"], rows: [{ ...rated, name: bot, note: `over ${rival}` }] }),
      el(
        "div.stack.small",
        {},
        histogram(
          "Pairs of games by their points",
          bars,
          pairs.map((value, index) => ({
            at: (index + 0.5) / pairs.length,
            label: `${halves(index / 2)} (${number(value)})`,
          })),
        ),
        el(
          "p.quiet",
          {},
          `A pair is one opening from both sides. These are the points that ${bot} took from each, with the number of pairs.`,
        ),
      ),
    ),
  );
}

/** @param {Format["challengers"][number]} challenger */
function gauntletCard({ name, rows }) {
  return card(
    `${name} against each opponent`,
    ratingTable({
      gaps: true,
      labels: ["Opponent", "Gap"],
      rows: rows.map((row) => ({
        ...row,
        href: link("games", { of: name, against: row.name }),
        note: `${percent(shareOf(row))}: ${scoreInWords(row)}`,
      })),
    }),
    el(
      "p.quiet",
      {},
      `The score is ${name}'s. The gap is how many Elo it stands above that opponent, within a 95% interval.`,
    ),
  );
}

/** What matters more than the standings. @param {League} league */
export function leadCards(league) {
  const { name, match, challengers, rounds } = league.format;
  return [
    match && league.games > 0 && matchCard(match, league.names),
    challengers.map(gauntletCard),
    name === "knockout" &&
      rounds.length > 0 &&
      card(
        "Bracket",
        bracketTree({ rounds: linkedRounds(league) }),
        el("p.quiet", {}, "The small number is the seed. Choose a score to see its games."),
      ),
  ];
}

/** @param {League} league */
export function formatCards(league) {
  const { name, rounds } = league.format;
  return name !== "knockout" && rounds.length > 0 && card("Rounds", roundList({ rounds: linkedRounds(league) }));
}
