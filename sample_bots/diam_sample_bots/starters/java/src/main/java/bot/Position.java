package bot;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The rules of Diam. A position never changes, and can be a key in a map. It has no past, so it
 * knows nothing of draws by repetition or by the move limit.
 *
 * <p>Moves are strings: "O@c" places an orange piece on cell c, and "c2d" shifts level 2 of cell c,
 * with all above it, onto cell d.
 */
final class Position {
  /** What {@link #winner} returns while no team has a diam. */
  static final int NOBODY = -1;

  /** The only move of a seat that can neither place nor shift. */
  static final String PASS = "pass";

  private static final int CELLS = 8;
  private static final int HEIGHT = 4;
  private static final int PIECES_PER_COLOUR = 4;
  private static final String COLOURS = "BMOR";

  // Both by [players - 2][ply % 4].
  private static final int[][] SEATS = {{0, 1, 0, 1}, {0, 1, 0, 2}, {0, 2, 1, 3}};
  private static final String[][] PLACES = {
    {"OR", "BM", "OR", "BM"}, {"OR", "M", "OR", "B"}, {"O", "M", "R", "B"}
  };

  // Each cell's neighbours in alphabetical order, so that moves come out sorted.
  private static final int[][] NEIGHBOURS = {
    {1, 7}, {0, 2}, {1, 3}, {2, 4}, {3, 5}, {4, 6}, {5, 7}, {0, 6}
  };

  // Every move is spelt once, here, rather than at each node of a search.
  private static final String[][] PLACINGS = new String[COLOURS.length()][CELLS];
  private static final String[][][] SHIFTS = new String[CELLS][HEIGHT][CELLS];

  static {
    for (int cell = 0; cell < CELLS; cell++) {
      char name = (char) ('a' + cell);
      for (int colour = 0; colour < COLOURS.length(); colour++) {
        PLACINGS[colour][cell] = new String(new char[] {COLOURS.charAt(colour), '@', name});
      }
      for (int below = 0; below < HEIGHT; below++) {
        for (int target : NEIGHBOURS[cell]) {
          char[] spelling = {name, (char) ('1' + below), (char) ('a' + target)};
          SHIFTS[cell][below][target] = new String(spelling);
        }
      }
    }
  }

  private final String[] stacks;
  private final int[] reserves;
  private final int players;
  private final int ply;
  private final int winner;

  private Position(String[] stacks, int[] reserves, int players, int ply) {
    this.stacks = stacks;
    this.reserves = reserves;
    this.players = players;
    this.ply = ply;
    this.winner = findWinner(stacks);
  }

  /** The position with these eight stacks, each bottom first and "" if empty. */
  static Position of(List<String> board, int players, int ply) {
    int[] reserves = new int[COLOURS.length()];
    Arrays.fill(reserves, PIECES_PER_COLOUR);
    for (char colour : String.join("", board).toCharArray()) {
      reserves[COLOURS.indexOf(colour)]--;
    }
    return new Position(board.toArray(new String[0]), reserves, players, ply);
  }

  /** Reads the board, the players and the ply, as in "OM/-/R/-/-/-/B/- 2 4". */
  static Position parse(String text) {
    String[] words = text.split(" ");
    List<String> board = List.of(words[0].replace("-", "").split("/", -1));
    return of(board, Integer.parseInt(words[1]), Integer.parseInt(words[2]));
  }

  /** The team that owns a colour: 0 for O and R, 1 for M and B. */
  static int teamOf(char colour) {
    return colour == 'O' || colour == 'R' ? 0 : 1;
  }

  /** The stacks of cells a to h, each bottom first. Cell i faces cell i + 4. */
  List<String> board() {
    return List.of(stacks);
  }

  /** How many pieces of a colour are still to be placed. */
  int reserve(char colour) {
    return reserves[COLOURS.indexOf(colour)];
  }

  int players() {
    return players;
  }

  /** How many moves have been played. */
  int ply() {
    return ply;
  }

  /** The seat to move. */
  int seat() {
    return SEATS[players - 2][ply % 4];
  }

  /** The team to move. */
  int team() {
    return ply % 2;
  }

  /** The team that owns the highest diam, or {@link #NOBODY}. */
  int winner() {
    return winner;
  }

  /** A new, sorted list: empty once a team has won, and only "pass" for a seat that is stuck. */
  List<String> legalMoves() {
    List<String> moves = new ArrayList<>(32);
    if (winner != NOBODY) {
      return moves;
    }
    for (int colour = 0; colour < COLOURS.length(); colour++) {
      if (canPlace(COLOURS.charAt(colour))) {
        for (int cell = 0; cell < CELLS; cell++) {
          if (stacks[cell].length() < HEIGHT) {
            moves.add(PLACINGS[colour][cell]);
          }
        }
      }
    }
    for (int source = 0; source < CELLS; source++) {
      for (int below = 0; below < stacks[source].length(); below++) {
        for (int target : NEIGHBOURS[source]) {
          if (canShift(source, below, target)) {
            moves.add(SHIFTS[source][below][target]);
          }
        }
      }
    }
    if (moves.isEmpty()) {
      moves.add(PASS);
    }
    return moves;
  }

  /**
   * The position after a move.
   *
   * @throws IllegalArgumentException if the move is not one of {@link #legalMoves}
   */
  Position play(String move) {
    if (move.equals(PASS) && legalMoves().contains(PASS)) {
      return new Position(stacks, reserves, players, ply + 1);
    }
    if (winner != NOBODY || move.length() != 3 || !isCell(move.charAt(2) - 'a')) {
      throw illegal(move);
    }
    int target = move.charAt(2) - 'a';
    String[] after = stacks.clone();
    int[] left = reserves;
    if (move.charAt(1) == '@') {
      char colour = move.charAt(0);
      if (!canPlace(colour) || stacks[target].length() == HEIGHT) {
        throw illegal(move);
      }
      after[target] = stacks[target].concat(String.valueOf(colour));
      left = reserves.clone();
      left[COLOURS.indexOf(colour)]--;
    } else {
      int source = move.charAt(0) - 'a';
      int below = move.charAt(1) - '1';
      if (!isCell(source) || !canShift(source, below, target)) {
        throw illegal(move);
      }
      after[source] = stacks[source].substring(0, below);
      after[target] = stacks[target].concat(stacks[source].substring(below));
    }
    return new Position(after, left, players, ply + 1);
  }

  private boolean canPlace(char colour) {
    return PLACES[players - 2][ply % 4].indexOf(colour) >= 0 && reserve(colour) > 0;
  }

  private boolean canShift(int source, int below, int target) {
    String stack = stacks[source];
    return below >= 0
        && below < stack.length()
        && SHIFTS[source][below][target] != null
        && teamOf(stack.charAt(below)) == team()
        && stacks[target].length() + stack.length() - below <= HEIGHT;
  }

  private IllegalArgumentException illegal(String move) {
    return new IllegalArgumentException(
        move + " is illegal in " + this + ". Legal moves: " + legalMoves());
  }

  private static boolean isCell(int cell) {
    return cell >= 0 && cell < CELLS;
  }

  private static int findWinner(String[] stacks) {
    int winner = NOBODY;
    int highest = 0; // A pair on the bottom level is no diam.
    for (int cell = 0; cell < CELLS / 2; cell++) {
      String near = stacks[cell];
      String far = stacks[cell + CELLS / 2];
      for (int index = Math.min(near.length(), far.length()) - 1; index > highest; index--) {
        if (near.charAt(index) == far.charAt(index)) {
          winner = teamOf(near.charAt(index));
          highest = index;
        }
      }
    }
    return winner;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Position that
        && players == that.players
        && ply == that.ply
        && Arrays.equals(stacks, that.stacks);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(stacks) + ply;
  }

  /** The text that {@link #parse} reads. */
  @Override
  public String toString() {
    List<String> cells = Arrays.stream(stacks).map(s -> s.isEmpty() ? "-" : s).toList();
    return String.join("/", cells) + " " + players + " " + ply;
  }
}
