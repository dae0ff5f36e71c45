"""Whether `master:8`, `master:10` and `master:12` are steps above `expert`.

The bots are untimed, so every run plays the same games.
"""

import statistics
import sys

from tabulate import tabulate

from diam_arena.bots.functions import builtin_bot
from diam_arena.game.book import choose_openings, load_book
from diam_protocol import play_game

# `expert` is by far the slowest of these, so it plays fewer games.
STEPS = [("master:8", "expert", 20), ("master:10", "master:8", 100), ("master:12", "master:10", 100)]


def points(first, second, opening):
    winner = play_game(first, second, opening=opening).outcome().winner
    return 0.5 if winner is None else 1 - winner


def main():
    rows, is_a_ladder = [], True
    for upper, lower, count in STEPS:
        high, low = builtin_bot(upper), builtin_bot(lower)
        pairs = [
            (points(high, low, opening) + 1 - points(low, high, opening)) / 2
            for opening, _ in choose_openings(load_book("standard", 2), count, seed=1)
        ]
        score, margin = statistics.mean(pairs), 1.96 * statistics.stdev(pairs) / count**0.5
        is_a_ladder &= score - margin > 0.5
        rows.append([upper, lower, 2 * count, f"{score:.1%} ± {100 * margin:.1f}"])
    print(tabulate(rows, ["Bot", "Against", "Games", "Score"], tablefmt="github"))
    if not is_a_ladder:
        sys.exit("A step is within its margin of an even score.")


if __name__ == "__main__":
    main()
