package bot;

import java.io.BufferedReader;
import java.io.InputStreamReader;

/** For each position on stdin, prints its winner and where each legal move leads. */
final class Driver {
  public static void main(String[] args) {
    new BufferedReader(new InputStreamReader(System.in))
        .lines()
        .forEach(line -> System.out.println(describe(Position.parse(line))));
  }

  private static String describe(Position position) {
    StringBuilder line = new StringBuilder(winner(position));
    for (String move : position.legalMoves()) {
      Position after = position.play(move);
      line.append(" " + move + "=" + after.toString().split(" ")[0] + ":" + winner(after));
    }
    return line.toString();
  }

  private static String winner(Position position) {
    return position.winner() == Position.NOBODY ? "-" : String.valueOf(position.winner());
  }
}
