/**
 * Your bot: a win in one if there is one, else any move.
 *
 * @param {import("./turn.js").Turn} turn
 * @returns {string} one of `turn.legalMoves`
 */
export function choose(turn) {
  const { position, legalMoves, team, random } = turn;
  const win = legalMoves.find((move) => position.play(move).winner === team);
  return win ?? legalMoves[Math.floor(random() * legalMoves.length)];
}
