package bot;

import java.util.List;

/** Your bot. Each game gets a new Strategy, so fields that you add last for one game. */
final class Strategy {
  /** Returns one of {@code turn.legalMoves()}: a win in one if there is one, else any. */
  String choose(Turn turn) {
    List<String> moves = turn.legalMoves();
    for (String move : moves) {
      if (turn.position().play(move).winner() == turn.team()) {
        return move;
      }
    }
    return moves.get(turn.random().nextInt(moves.size()));
  }
}
