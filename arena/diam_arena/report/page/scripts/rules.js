// As much of the rules as showing a game needs. The referee has judged the moves, so none is checked here.

const CELLS = "abcdefgh";
const HEIGHT = 4;
const PIECES = 4;
const COLOURS = { O: "orange", R: "red", M: "maroon", B: "black" };
const SEAT_COLOURS = { 2: ["OR", "MB"], 3: ["OR", "M", "B"], 4: ["O", "R", "M", "B"] };
const SEAT_TEAMS = { 2: [0, 1], 3: [0, 1, 1], 4: [0, 0, 1, 1] };
const TURN_ORDER = { 2: [0, 1, 0, 1], 3: [0, 1, 0, 2], 4: [0, 2, 1, 3] };
const FORFEITS = {
  timeout: "ran out of time",
  illegal_move: "played an illegal move",
  protocol_error: "broke the protocol",
  crash: "crashed",
  memory: "used too much memory",
  no_start: "did not start",
};

const seatAt = (players, ply) => TURN_ORDER[players][ply % 4];
const reasonName = (reason) => reason.replaceAll("_", " ");

/** The distinct names on a team. */
function sideOf(seats, team) {
  return [...new Set(seats.filter((_, seat) => SEAT_TEAMS[seats.length][seat] === team))];
}

/**
 * The state before the first move and after each one. A piece is its colour and a serial number, such as
 * "O2", so that it can be followed from frame to frame. `from` and `to` are [cell, pieces below].
 */
function framesOf(moves) {
  const frames = [{ stacks: [...CELLS].map(() => []), reserve: { O: PIECES, R: PIECES, M: PIECES, B: PIECES }, moved: [] }];
  for (const move of moves) {
    const frame = { stacks: frames.at(-1).stacks.map((stack) => [...stack]), reserve: { ...frames.at(-1).reserve }, moved: [] };
    frames.push(frame);
    if (move === "pass") continue;
    if (move[1] === "@") {
      frame.moved = [move[0] + frame.reserve[move[0]]--];
    } else {
      frame.from = [CELLS.indexOf(move[0]), move[1] - 1];
      frame.moved = frame.stacks[frame.from[0]].splice(frame.from[1]);
    }
    const target = CELLS.indexOf(move[2]);
    frame.to = [target, frame.stacks[target].length];
    frame.stacks[target].push(...frame.moved);
    frame.diam = highestDiam(frame.stacks, target);
  }
  return frames;
}

function highestDiam(stacks, cell) {
  const [near, far] = [stacks[cell], stacks[(cell + 4) % 8]];
  for (let below = Math.min(near.length, far.length) - 1; below > 0; below--) {
    if (near[below][0] === far[below][0]) return { cell: cell % 4, below, pieces: [near[below], far[below]] };
  }
  return null;
}

function diamInWords({ cell, below, pieces }) {
  return `${COLOURS[pieces[0][0]]} on level ${below + 1} of ${CELLS[cell]} and ${CELLS[cell + 4]}`;
}

function moveInWords(move, frame) {
  if (move === "pass") return "had no legal move";
  if (move[1] === "@") return `placed ${COLOURS[move[0]]} on ${move[2]}`;
  return `shifted ${count(frame.moved.length, "piece")} from ${move[0]} to ${move[2]}`;
}
