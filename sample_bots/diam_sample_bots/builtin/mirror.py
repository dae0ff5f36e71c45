"""Takes a win in one, else mirrors the board, else plays as greedy does.

No move from a mirrored board makes a diam, so from the empty board this never loses as the second of
two or four players. That is why leagues start from an opening book.
"""

import greedy

from diam_protocol import Turn, run


def choose(turn: Turn) -> str:
    after = {move: turn.position.play(move) for move in turn.legal_moves}
    wins = [move for move in after if after[move].winner == turn.team]
    mirrors = [move for move in after if after[move].is_mirrored()]
    if wins or mirrors:
        return turn.random.choice(wins or mirrors)
    return greedy.choose(turn)


if __name__ == "__main__":
    run(choose, name="mirror")
