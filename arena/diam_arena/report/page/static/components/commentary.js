// What the viewer says beside the board: the sides, the last move, the result and the list of moves.

import { el } from "./dom.js";
import { faultNote } from "./fault.js";
import { badgeOf, button, command, nameOf, wrappable } from "./parts.js";
import { COLOURS, moveInWords, pairInWords, SEAT_COLOURS, SEAT_TEAMS, seatAt } from "./rules.js";
import { span } from "./words.js";

/** @import {Fault} from "./fault.js" */
/** @import {Frame} from "./rules.js" */
/**
 * @typedef {{label: string, moves: string[]}} Variation
 * @typedef {{ply: number, text: string, decisive: boolean, lines: Variation[]}} Mark
 * @typedef {object} Replay One game, as `replay_data` in viewer.py writes it.
 * @property {string} id
 * @property {string[]} seats
 * @property {string[]} [team_names] Of fixed teams, by side.
 * @property {number[]} attached
 * @property {number} opening
 * @property {string[]} moves
 * @property {(number | null)[]} times
 * @property {number | null} winner
 * @property {string} reason
 * @property {string} result In words.
 * @property {number | null} losing_ply The ply to ask the loser about.
 * @property {Fault[]} faults
 * @property {Mark[]} marks
 * @property {string | null} analysis How far the solver looked.
 * @property {(string | null)[]} [infos] By ply.
 * @property {(string | null)[]} [debug] By seat.
 * @property {boolean} [debug_by_moves] Those commands name no stored game, and take `--moves` in place of `--ply`.
 */

/** @type {import("./parts.js").Badge} */
export const ATTACHED = {
  text: "attached",
  tone: "warn",
  title: "Started by hand: neither sandboxed nor suspended while others think.",
};

/** @param {string} colour */
export const chip = (colour) => el(`span.chip.colour-${colour}`, { title: COLOURS[colour] }, colour);

/** @param {Pick<Replay, "seats">} game @param {number} ply */
const moverAt = ({ seats }, ply) => seats[seatAt(seats.length, ply)];

/**
 * A card for each side, which holds its seats. `toMove` is a seat and `winner` a team, or null for none.
 * @param {{seats: string[], attached?: number[], team_names?: string[]}} game @param {Frame} frame @param {number | null} toMove @param {number | null} winner
 */
export function sideCards({ seats, attached, team_names: names }, frame, toMove, winner) {
  const teams = SEAT_TEAMS[seats.length];
  /** @param {string} name @param {number} seat */
  const seatRow = (name, seat) =>
    el(
      "div.seat",
      { "data-seat": seat, "aria-current": seat === toMove && "true" },
      el("div.seat-name", {}, nameOf(name), attached?.includes(seat) && [" ", badgeOf(ATTACHED)]),
      el(
        "div.reserve",
        {},
        [...SEAT_COLOURS[seats.length][seat]].map((colour) => el("b", {}, chip(colour), frame.reserve[colour])),
        el("span.quiet", {}, "left"),
        el("span.seat-number.quiet", {}, `seat ${seat}`),
      ),
    );
  return [0, 1].map((team) => {
    const state = team === winner ? "won" : toMove !== null && teams[toMove] === team ? "to move" : "";
    const title = seats.length > 2 ? `Team ${team}` : ["First player", "Second player"][team];
    return el(
      "div.team",
      { "data-state": state },
      el("div.team-state", {}, names ? nameOf(names[team]) : title, el("strong", {}, state)),
      seats.map((name, seat) => teams[seat] === team && seatRow(name, seat)),
    );
  });
}

/** @param {Replay} game @param {number} ply */
function moveNote(game, ply) {
  const time = game.times[ply];
  return ply < game.opening ? "opening" : time === null ? "" : span(time);
}

/** The move at `ply`, which led to `frame`. It is the solver's if `imagined`. @param {Replay} game @param {string} move @param {number} ply @param {Frame} frame */
export function moveCaption(game, move, ply, frame, imagined = false) {
  const mover = nameOf(moverAt(game, ply));
  const who = imagined ? ["The solver, in place of ", mover, ","] : mover;
  const note = !imagined && (ply < game.opening ? "from the opening book" : moveNote(game, ply));
  return [
    el("code.move-name", {}, move),
    el(
      "span",
      {},
      el("span.quiet", {}, `Ply ${ply} · `),
      who,
      ` ${moveInWords(move, frame)}`,
      note && el("span.quiet", {}, ` · ${note}`),
      frame.pair && !frame.diam && el("span.quiet", {}, " · a pair on level 1 is no diam"),
    ),
  ];
}

/** @param {Replay} game @param {Frame} frame @param {boolean} brief */
export function resultNote(game, { diam }, brief) {
  return el(
    "div.note.result",
    { class: game.faults.length > 0 && "bad" },
    el("p", {}, el("b", {}, wrappable(game.result), "."), diam && ` The diam is ${pairInWords(diam)}.`),
    !brief && game.faults.map(faultNote),
  );
}

/** The command that asks the seat on move at `ply` for that move again, if the page may give one. @param {Replay} game @param {number | null} ply */
export function debugOffer(game, ply) {
  if (ply === null || ply < game.opening || game.moves[ply] === "pass") return null;
  const start = game.debug?.[seatAt(game.seats.length, ply)];
  return (
    start &&
    el(
      "div.debug",
      {},
      el("p.quiet", {}, "Ask ", nameOf(moverAt(game, ply)), ` for ply ${ply} again. It may take as long as it needs:`),
      command(
        game.debug_by_moves ? `${start} --moves "${game.moves.slice(0, ply).join(" ")}"` : `${start} --ply ${ply}`,
      ),
    )
  );
}

/** @param {Replay} game @param {Mark} mark */
export function markWords(game, { ply, text, decisive }) {
  return [
    decisive && el("b", {}, "The move that lost the game. "),
    `Ply ${ply}, `,
    nameOf(moverAt(game, ply)),
    `: ${text}`,
  ];
}

/** One button for each move, with a bar for its time. @param {Replay} game @param {(ply: number, event: MouseEvent) => void} choose */
export function moveButtons(game, choose) {
  const slowest = Math.max(...game.times.map(Number), 1e-6);
  const flags = new Map(game.marks.map((mark) => [mark.ply, mark.decisive ? "??" : "?"]));
  return game.moves.map((move, ply) =>
    button(
      [
        el("span.quiet", {}, ply),
        el("code", {}, move),
        el("b.flag", {}, flags.get(ply)),
        el("span.quiet", {}, moveNote(game, ply)),
      ],
      (event) => choose(ply, event),
      {
        tabindex: -1,
        class: ply < game.opening ? "move book" : "move",
        style: { "--time": `${(100 * Number(game.times[ply])) / slowest}%` },
      },
    ),
  );
}
