// The league's data, as content.py wrote it, made ready for the views. Every figure is counted there.

import { nameOf } from "../components/parts.js";

/** @import {Round} from "../components/bracket.js" */
/** @import {Replay} from "../components/commentary.js" */
/** @import {Fault} from "../components/fault.js" */
/** @import {Score} from "../components/words.js" */
/**
 * @typedef {{game: string, ply: number, seat: number, rivals: string[], log?: string, file?: string}} Forfeit
 * @typedef {Omit<Fault, "seat"> & {words: string, games: number, forfeits: Forfeit[]}} Cause
 * @typedef {object} Conduct
 * @property {number[][]} against
 * @property {(Score & {seat: number})[]} seats
 * @property {string[]} isolation
 * @property {string[]} members The bots of a team.
 * @property {number | null} group
 * @property {number | null} memory_mb
 * @property {{first: number, bins: number[], mean: number, slowest: number} | null} times
 * @property {Cause[]} causes
 * @property {Record<string, any> | null} analysis
 * @typedef {import("../components/standings.js").Row & Score & Conduct} Bot
 * @typedef {object} Data
 * @property {string} title
 * @property {[string, string]} headline
 * @property {boolean} public
 * @property {string | null} entrant Whose private page this is.
 * @property {"playing" | "ended" | null} live
 * @property {boolean} finished
 * @property {number} players
 * @property {number} games
 * @property {number} scheduled
 * @property {number} forfeits
 * @property {string | null} folder
 * @property {string[][]} settings
 * @property {{move_ms: number | null, clock_ms: number | null, increment_ms: number, memory_bytes: number | null}} limits
 * @property {string[]} notes
 * @property {string[]} names
 * @property {Bot[]} bots
 * @property {(Score & {names: string[]})[]} partnerships
 * @property {[string, number, boolean][]} endings
 * @property {Score} first_player
 * @property {{counts: number[], shortest: number, median: number, longest: number} | null} lengths
 * @property {number} per_decade
 * @property {Format} format
 * @property {Outcome[]} outcomes
 * @property {[number[], number, number][]} kinds The bots by seat, the outcome and the number of games.
 * @property {{ids: string, kinds: number[], plies: number[]}} list
 * @property {(Replay & {upset?: boolean, logs?: {seat: number, text: string}[]})[]} replays
 * @typedef {object} Format What only some tournaments have.
 * @property {string} name
 * @property {string} ranking How the table is ordered, in words.
 * @property {string[]} ties What broke each.
 * @property {(string | import("../components/standings.js").Column)[]} columns
 * @property {Round[]} rounds
 * @property {{name: string, rows: (Score & import("../components/ratings.js").Rating & {name: string})[]}[]} challengers
 * @property {{lead: import("../components/ratings.js").Rating | null, pairs: number[], verdict: string | null, sprt: Record<string, number> | null} | null} match
 * @typedef {{reason: string, scores: number[], at_fault: number[], why: string, text: string}} Outcome
 * @typedef {Outcome & {seats: string[], atFault: string[], games: number}} Kind All the games with the same bots in
 *   the same seats, and the same ending.
 * @typedef {{id: string, kind: Kind, plies: number}} Listed
 * @typedef {ReturnType<typeof readLeague>} League
 * @typedef {object} View
 * @property {HTMLElement} node
 * @property {string} title
 * @property {(league: League) => void} [update]
 */

/**
 * The address of a view, such as link("games", { of: "alice" }). Empty values are left out.
 * @param {string} view @param {Record<string, string | number | undefined>} [values]
 */
export function link(view, values = {}) {
  const given = Object.entries(values).flatMap(([key, value]) =>
    value === undefined || value === "" ? [] : [[key, `${value}`]],
  );
  return `#${[view, `${new URLSearchParams(given)}`].filter(Boolean).join("&")}`;
}

/** @param {string} name */
export const botAddress = (name) => link("", { bot: name });

/** @param {string} name */
export const botLink = (name) => nameOf(name, botAddress(name));

/** @param {string} id @param {number} [ply] */
export const gameAddress = (id, ply) => link("", { game: id, ply });

/** A sentence of a kind's outcome, with its bots' names put in. @param {Kind} kind @param {"why" | "text"} part */
export const sentenceOf = (kind, part) => kind[part].replace(/\{(\d)\}/g, (_, seat) => kind.seats[seat]);

/** @param {Data} data */
export function readLeague(data) {
  /** @type {Kind[]} */
  const kinds = data.kinds.map(([seated, number, games]) => {
    const seats = seated.map((bot) => data.names[bot]);
    const outcome = data.outcomes[number];
    return { ...outcome, seats, atFault: outcome.at_fault.map((seat) => seats[seat]), games };
  });
  const ids = data.list.ids ? data.list.ids.split(" ") : [];
  return {
    ...data,
    kinds,
    ids,
    byName: new Map(data.bots.map((bot) => [bot.name, bot])),
    replays: new Map(data.replays.map((game) => [game.id, game])),
    /** The game in a row of the list. @param {number} row @returns {Listed} */
    listed: (row) => ({ id: ids[row], kind: kinds[data.list.kinds[row]], plies: data.list.plies[row] }),
  };
}
