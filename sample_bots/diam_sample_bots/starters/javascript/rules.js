// The rules of Diam. Moves are strings: "O@c" places an orange piece on cell c,
// and "c2d" shifts level 2 of cell c, with all above it, onto cell d.

/** The only move of a seat that can neither place nor shift. */
export const PASS = "pass";

const CELLS = [..."abcdefgh"];
const HEIGHT = 4;
const PIECES_PER_COLOUR = 4;

// Both by [players][ply % 4].
const SEATS = { 2: [0, 1, 0, 1], 3: [0, 1, 0, 2], 4: [0, 2, 1, 3] };
const PLACES = {
  2: ["OR", "BM", "OR", "BM"],
  3: ["OR", "M", "OR", "B"],
  4: ["O", "M", "R", "B"],
};

// Every move is spelt once, here, in sorted order, and not at each node of a
// search. PLACINGS is by [colour], and SHIFTS by [cell][pieces left behind].
const PLACINGS = Object.fromEntries(
  [..."ORMB"].map((colour) => [
    colour,
    CELLS.map((to, target) => ({ name: `${colour}@${to}`, colour, target })),
  ]),
);
const SHIFTS = CELLS.map((from, source) =>
  Array.from({ length: HEIGHT }, (_, below) =>
    [(source + 1) % 8, (source + 7) % 8].sort().map((target) => {
      const name = `${from}${below + 1}${CELLS[target]}`;
      return { name, source, below, target };
    }),
  ),
);
const MOVES = new Map(
  [Object.values(PLACINGS), SHIFTS].flat(3).map((move) => [move.name, move]),
);

/** The team that owns a colour: 0 for O and R, 1 for M and B. */
export function teamOf(colour) {
  return colour === "O" || colour === "R" ? 0 : 1;
}

/**
 * A position. `play` makes a new one and leaves this one as it was. It has no
 * past, so it knows nothing of draws by repetition or by the move limit.
 */
export class Position {
  constructor(board, players, ply) {
    /** @type {readonly string[]} Cells a to h, bottom first. i faces i + 4. */
    this.board = board;
    /** @type {number} */
    this.players = players;
    /** @type {number} How many moves have been played. */
    this.ply = ply;
    /** @type {?number} The team with the highest diam, or null. 0 is falsy! */
    this.winner = findWinner(board);
  }

  /** Reads the board, the players and the ply: "OM/-/R/-/-/-/B/- 2 4". */
  static parse(text) {
    const [board, players, ply] = text.split(" ");
    const stacks = board.replaceAll("-", "").split("/");
    return new Position(stacks, Number(players), Number(ply));
  }

  /** The seat to move. */
  get seat() {
    return SEATS[this.players][this.ply % 4];
  }

  /** The team to move. */
  get team() {
    return this.ply % 2;
  }

  /** How many pieces of a colour are still to be placed. */
  reserve(colour) {
    let left = PIECES_PER_COLOUR;
    for (const stack of this.board) {
      for (let index = 0; index < stack.length; index++) {
        if (stack[index] === colour) left--;
      }
    }
    return left;
  }

  /** Sorted: none once a team has won, and only "pass" for a stuck seat. */
  legalMoves() {
    if (this.winner !== null) return [];
    const moves = [];
    for (const colour of PLACES[this.players][this.ply % 4]) {
      if (this.reserve(colour) === 0) continue;
      for (const { name, target } of PLACINGS[colour]) {
        if (this.board[target].length < HEIGHT) moves.push(name);
      }
    }
    for (let source = 0; source < CELLS.length; source++) {
      for (let below = 0; below < this.board[source].length; below++) {
        for (const shift of SHIFTS[source][below]) {
          if (this.#canShift(shift)) moves.push(shift.name);
        }
      }
    }
    return moves.length > 0 ? moves : [PASS];
  }

  /** The position after a move. Throws a RangeError if the move is illegal. */
  play(name) {
    const move = this.winner === null ? MOVES.get(name) : undefined;
    const board = this.board.slice();
    if (move?.colour && this.#canPlace(move)) {
      board[move.target] += move.colour;
    } else if (move && !move.colour && this.#canShift(move)) {
      board[move.target] += board[move.source].slice(move.below);
      board[move.source] = board[move.source].slice(0, move.below);
    } else if (name !== PASS || this.legalMoves()[0] !== PASS) {
      const legal = this.legalMoves().join(" ") || "none";
      throw new RangeError(
        `${name} is illegal in ${this}. Legal moves: ${legal}`,
      );
    }
    return new Position(board, this.players, this.ply + 1);
  }

  /** The text that `parse` reads. It serves as a key in a Map. */
  toString() {
    const board = this.board.map((stack) => stack || "-").join("/");
    return `${board} ${this.players} ${this.ply}`;
  }

  #canPlace({ colour, target }) {
    return (
      PLACES[this.players][this.ply % 4].includes(colour) &&
      this.board[target].length < HEIGHT &&
      this.reserve(colour) > 0
    );
  }

  #canShift({ source, below, target }) {
    const stack = this.board[source];
    return (
      below < stack.length &&
      teamOf(stack[below]) === this.team &&
      this.board[target].length + stack.length - below <= HEIGHT
    );
  }
}

function findWinner(board) {
  let winner = null;
  let highest = 0; // A pair on the bottom level is no diam.
  for (let cell = 0; cell < 4; cell++) {
    const near = board[cell];
    const far = board[cell + 4];
    const top = Math.min(near.length, far.length) - 1;
    for (let index = top; index > highest; index--) {
      if (near[index] === far[index]) {
        winner = teamOf(near[index]);
        highest = index;
      }
    }
  }
  return winner;
}
