package bot;

import java.util.List;
import java.util.OptionalInt;
import java.util.random.RandomGenerator;

/**
 * One request for a move.
 *
 * @param position the board, with the rules for looking ahead
 * @param legalMoves sorted, and never empty
 * @param history every move from the empty board
 * @param seat your seat, from 0
 * @param team your team: 0 owns O and R, and 1 owns M and B
 * @param maxPlies the game is drawn when this many moves have been played
 * @param timeMs the most that this move may take
 * @param clockMs what is left on the game clock, if there is one
 * @param incrementMs what the game clock gains after each move, if there is one
 * @param random seeded by the arena for each game, so that your games repeat
 * @param info append to it to keep a text with this move in the replay
 * @param receivedNanos the value of {@code System.nanoTime()} when the request came
 */
record Turn(
    Position position,
    List<String> legalMoves,
    List<String> history,
    int seat,
    int team,
    int maxPlies,
    int timeMs,
    OptionalInt clockMs,
    OptionalInt incrementMs,
    RandomGenerator random,
    StringBuilder info,
    long receivedNanos) {

  /** Return this in place of a move to give up. */
  static final String RESIGN = "resign";

  /** Milliseconds until this move is late. Keep some in hand for the reply to travel. */
  long timeLeftMs() {
    return timeMs - (System.nanoTime() - receivedNanos) / 1_000_000;
  }
}
