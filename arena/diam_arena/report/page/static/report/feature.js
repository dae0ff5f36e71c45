// The overview's game to watch. While the league plays, that is the newest, and then the newest again.

import { el, patch } from "../components/dom.js";
import { button } from "../components/parts.js";
import { viewer } from "../components/viewer.js";
import { sum } from "../components/words.js";
import { gameAddress } from "./league.js";

/** @import {Replay} from "../components/commentary.js" */
/** @import {League} from "./league.js" */

const RESULT_MS = 4000;
const NEWEST = 4;

/** @param {League} league */
export const newestGames = (league) =>
  league.ids.slice(-NEWEST).map((_, back) => league.listed(league.ids.length - 1 - back));

/** A won game between the best bots that have one. @param {League} league @returns {Replay | undefined} */
function topGame({ replays, byName }) {
  const cost = (/** @type {Replay} */ game) =>
    sum(game.seats.map((name) => byName.get(name)?.rank ?? 0)) + (game.reason === "diam" ? 0 : 1e6);
  return [...replays.values()].sort((a, b) => cost(a) - cost(b))[0];
}

/** @param {League} league */
export function feature(league) {
  const [header, holder] = [el("header"), el("div")];
  const node = el("section.card.feature", { hidden: true }, header, holder);
  const live = league.live === "playing";
  /** @type {Set<string>} */
  const shown = new Set();
  /** @type {ReturnType<typeof viewer> | undefined} */
  let replay;
  let gameId = "";
  let timer = 0;
  /** The game has rested at its end for long enough, and the next may begin. */
  let rested = true;

  function fresh() {
    const games = newestGames(league).flatMap(({ id }) => (shown.has(id) ? [] : (league.replays.get(id) ?? [])));
    return games.find((game) => game.reason === "diam") ?? games[0];
  }

  /** Only a game that stands at its end is replaced, however it got there. @param {number} _ @param {boolean} ended */
  function onPly(_, ended) {
    clearTimeout(timer);
    // A game stops when the reader goes to another view, and is not waited for.
    rested = !node.isConnected;
    if (ended && live)
      timer = setTimeout(() => {
        rested = true;
        update(league);
      }, RESULT_MS);
  }

  /** @param {Replay | undefined} game */
  function begin(game) {
    if (!game) return;
    gameId = game.id;
    for (const { id } of newestGames(league)) shown.add(id);
    const ply = live ? game.opening : game.moves.length;
    if (replay) replay.update(game, ply);
    else replay = viewer(holder, game, { brief: true, ply, onPly });
    if (live && ply < game.moves.length) replay.play();
    node.hidden = false;
    drawHeader();
  }

  function drawHeader() {
    patch(
      header,
      el("h2", {}, live ? "Just played" : league.entrant ? "One of your games" : "A game from the top"),
      live && button("Newer game", () => begin(fresh()), { "aria-disabled": `${!fresh()}` }),
      el("a", { href: gameAddress(gameId) }, "Open the replay"),
    );
  }

  /** @param {League} next */
  function update(next) {
    league = next;
    if (rested && node.isConnected) begin(live ? fresh() : topGame(league));
    drawHeader();
  }

  return { node, update };
}
