"""Searches four plies with alpha-beta."""

import search

from diam_protocol import Turn, run


def choose(turn: Turn) -> str:
    return search.choose(turn, plies=4)


if __name__ == "__main__":
    run(choose, name="lookahead")
