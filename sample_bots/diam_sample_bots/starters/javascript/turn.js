import { Position } from "./rules.js";

/** One request for a move. */
export class Turn {
  #received = performance.now();

  constructor(request, game) {
    /** The board, with the rules for looking ahead. */
    this.position = new Position(request.board, request.players, request.ply);
    /** @type {string[]} Sorted, and never empty. */
    this.legalMoves = request.legal_moves;
    /** @type {string[]} Every move from the empty board. */
    this.history = request.history;
    /** @type {number} Your seat, from 0. */
    this.seat = request.seat;
    /** @type {number} Your team: 0 owns O and R, and 1 owns M and B. */
    this.team = request.team;
    /** @type {number} The game is drawn when this many moves have been played. */
    this.maxPlies = request.max_plies;
    /** @type {number} The most that this move may take. */
    this.timeMs = request.time_ms;
    /** @type {?number} What is left on the game clock, if there is one. */
    this.clockMs = request.clock_ms ?? null;
    /** @type {?number} What the game clock gains after each move. */
    this.incrementMs = request.increment_ms ?? null;
    /** @type {() => number} Like `Math.random`, but seeded, so your games repeat. */
    this.random = game.random;
    /** @type {object} Yours to fill. It lasts for one game. */
    this.memory = game.memory;
    /** @type {?string} Set it to keep a text with this move in the replay. */
    this.info = null;
  }

  /** Milliseconds until this move is late. Keep some for the reply to travel. */
  timeLeftMs() {
    return this.timeMs - (performance.now() - this.#received);
  }
}

/** What lasts from one turn of a game to the next. */
export function newGame(seed) {
  // Math.random takes no seed, so this scrambles a counter instead.
  let counter = seed;
  function random() {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
  return { random, memory: {} };
}
