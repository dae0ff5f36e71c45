// The view of one game.

import { el } from "../components/dom.js";
import { logEnd } from "../components/fault.js";
import { linkedViewer } from "../components/linked-viewer.js";
import { card, command, heading, wrappable } from "../components/parts.js";
import { sideOf } from "../components/rules.js";
import { count } from "../components/words.js";
import { scoreLine } from "./games.js";
import { botLink, link, sentenceOf } from "./league.js";

/** @import {League, View} from "./league.js" */

/** @param {League} league @param {string} id */
function exporter({ folder }, id) {
  return [
    el(
      "p",
      {},
      folder
        ? "This exports it as a page of its own, with the bots' logs:"
        : "Whoever has the league's results folder can export it:",
    ),
    command(`diam-arena replay ${folder ?? "DIR"} ${id} --html game.html`),
  ];
}

/** @param {League} league @param {string} prefix @param {number} found @returns {View} */
function missingGame(league, prefix, found) {
  const unlisted = !found && league.ids.length < league.games && /^[0-9a-f]+$/.test(prefix);
  const title = "No such game here";
  return {
    title,
    node: el(
      "div.column",
      {},
      heading(
        title,
        `${found ? "Several games in this page have" : "No game in this page has"} an id that starts with “${prefix}”.`,
      ),
      unlisted && card("It may be one of the games left out", exporter(league, prefix)),
    ),
  };
}

/** @param {League} league @param {string} prefix @param {AbortSignal} signal Aborts when the view goes. @returns {View} */
export function gameView(league, prefix, signal) {
  const rows = prefix ? league.ids.flatMap((id, row) => (id.startsWith(prefix) ? [row] : [])) : [];
  if (rows.length !== 1) return missingGame(league, prefix, rows.length);
  const { id, kind, plies } = league.listed(rows[0]);
  const sides = [0, 1].map((team) => sideOf(kind.seats, team));
  const [first, second] = sides.map((names) => names.map((name, index) => [index > 0 && " + ", botLink(name)]));
  const replay = league.replays.get(id);
  const holder = el("section.card");
  if (replay) linkedViewer(holder, replay, { signal });
  return {
    title: `${sides.map((names) => names.join(" + ")).join(" against ")}, game ${id.slice(0, 8)}`,
    node: el(
      "div.one-game",
      {},
      el("h1", {}, wrappable(replay?.result ?? sentenceOf(kind, "text"))),
      replay ? holder : card("This replay is not in the page", exporter(league, id)),
      el(
        "p.quiet",
        {},
        first,
        ` ${scoreLine(kind)} `,
        second,
        ` · ${count(plies, "ply", "plies")} · game `,
        el("code", {}, id),
        " · ",
        el("a", { href: link("games", { of: sides[0][0], against: sides[1][0] }) }, "their other games"),
      ),
      replay?.logs?.map(({ seat, text }) => card(`The end of your log in seat ${seat}`, logEnd(text))),
    ),
  };
}
