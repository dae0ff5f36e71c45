"""The first player's share of the points between equal bots, for docs/reference/performance.md.

Run `python -m tests.benchmarks.book_balance`. The bots are untimed, so every run plays the same games.
"""

import statistics
import sys

from tabulate import tabulate

from diam_arena.bots.functions import builtin_bot
from diam_arena.game.book import load_book
from diam_protocol import play_game


def share(points):
    return f"{statistics.mean(points):.1%} ± {196 * statistics.stdev(points) / len(points) ** 0.5:.1f}"


def main():
    rows = []
    for players, plies, size in ((2, 6, 2000), (3, 6, 2000), (4, 6, 2000), (2, 10, 500)):
        bot = builtin_bot(f"master:{plies}")
        first, to_move = [], []
        for opening in load_book("standard", players)[:size]:
            winner = play_game(bot, bot, opening=opening, players=players).outcome().winner
            first.append(0.5 if winner is None else 1 - winner)
            to_move.append(1 - first[-1] if len(opening) % 2 else first[-1])
        rows.append([players, plies, size, f"{first.count(0.5) / size:.1%}", share(first), share(to_move)])
        print(*rows[-1], file=sys.stderr)
    headers = ["Players", "Plies", "Games", "Draws", "Team 0's share", "Share of the team to move"]
    print(tabulate(rows, headers, tablefmt="github"))


if __name__ == "__main__":
    main()
