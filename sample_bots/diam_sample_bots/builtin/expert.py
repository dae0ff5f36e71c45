"""Searches six plies with alpha-beta."""

import search

from diam_protocol import run

if __name__ == "__main__":
    run(lambda turn: search.choose(turn, plies=6), name="expert")
