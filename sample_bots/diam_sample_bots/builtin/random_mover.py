"""Plays any legal move. The file is not called random.py, which would hide Python's own module."""

from diam_protocol import Turn, run


def choose(turn: Turn) -> str:
    return turn.random.choice(turn.legal_moves)


if __name__ == "__main__":
    run(choose, name="random")
