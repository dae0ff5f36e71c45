// All of a bot's forfeits, grouped by their cause.

import { el } from "../components/dom.js";
import { cureOf, logEnd } from "../components/fault.js";
import { badgeOf, card, printed, wrappable } from "../components/parts.js";
import { count, number, reasonName } from "../components/words.js";
import { gameAddress, link } from "./league.js";

/** @import {Bot, Cause, Forfeit, League} from "./league.js" */

/** @param {Forfeit} forfeit @param {number} index */
function forfeitEntry({ game, ply, seat, rivals, log, file }, index) {
  return el(
    "li",
    { "data-key": game },
    el(
      "p",
      {},
      el("a", { href: gameAddress(game, ply) }, "Game ", el("code", {}, game.slice(0, 8))),
      el("span.quiet", {}, ` at ply ${ply}, in seat ${seat} against `, wrappable(rivals.join(" + "))),
    ),
    (log || file) &&
      el(
        "details",
        { open: index === 0 },
        el("summary.quiet", {}, "What it printed"),
        log && logEnd(log),
        file && el("p.quiet", {}, "The whole log is in ", el("code", {}, wrappable(file))),
      ),
  );
}

/** @param {Bot} bot @param {Cause} cause */
function causeEntry(bot, cause) {
  const { reason, words, headline, games, forfeits } = cause;
  const [first, ...others] = forfeits.map(forfeitEntry);
  return el(
    "section.cause",
    { "data-key": `${reason} ${headline}` },
    headline ? printed(headline, "headline") : el("h3", {}, `It ${words}`),
    el("p", {}, badgeOf({ text: reasonName(reason), tone: "bad" }), ` in ${count(games, "game")}`),
    cureOf({ ...cause, seat: 0 }),
    first && el("ul", {}, first),
    others.length > 0 &&
      el("details.others", {}, el("summary", {}, count(others.length, "more game")), el("ul", {}, others)),
    games > forfeits.length &&
      el(
        "p.quiet",
        {},
        `${number(games - forfeits.length)} more are among `,
        el("a", { href: link("games", { fault: bot.name }) }, "its forfeits in the list of games"),
        ".",
      ),
  );
}

/** @param {League} league @param {Bot} bot */
export function faultsCard(league, bot) {
  if (!bot.causes.length) return null;
  const hidden = league.public || (league.entrant !== null && league.entrant !== bot.name);
  return card(
    "Faults",
    el(
      "p",
      {},
      "It forfeited ",
      el("a", { href: link("games", { fault: bot.name }) }, count(bot.forfeits, "game")),
      ".",
      hidden && " The causes and the logs are private to its author.",
    ),
    bot.causes.map((cause) => causeEntry(bot, cause)),
  );
}
