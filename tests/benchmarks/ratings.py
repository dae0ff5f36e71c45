"""The ratings' figures in docs/reference/performance.md.

Run `python -m tests.benchmarks.ratings`; it fails on a missed target.
"""

import random
import sys
import time

from tabulate import tabulate

from diam_arena.results.ratings import Evidence
from tests.results.ratings.simulation import coverage, play_league, sprt_errors

LEAGUES = [
    ("Close match", 2, 400, 30, {}),
    ("Short match", 2, 400, 5, {}),
    ("Close field", 6, 400, 20, {}),
    ("Close field, few games", 6, 400, 2, {}),
    ("Lopsided", 6, 2500, 20, {}),
    ("Lopsided, few games", 6, 2500, 3, {}),
    ("Lopsided, anchored", 6, 2500, 10, {"anchored": True}),
    ("Lopsided class", 30, 3000, 3, {}),
    ("One bot wins both games of a pair", 6, 600, 10, {"link": 1}),
    ("One seat tends to win both", 6, 600, 10, {"link": -0.8}),
    ("70% draws between equals", 6, 600, 10, {"draws": 0.7}),
    ("Every game played 5 times", 6, 600, 5, {"copies": 5}),
    ("An opening suits a bot against everyone", 8, 400, 20, {"suits": 0.5}),
    ("Mixed partnerships", 5, 800, 4, {"mixed": True}),
]
TESTS = [
    ("Independent games", 0, 50, {}),
    ("Independent games", 0, 100, {}),
    ("Independent games", 0, 400, {}),
    ("Independent games", 300, 500, {}),
    ("One bot wins both games of a pair", 0, 100, {"link": 1}),
    ("One seat tends to win both", 0, 100, {"link": -0.8}),
    ("70% draws between equals", 0, 100, {"draws": 0.7}),
]


def speed():
    rows = []
    for span in (800, 4000):
        rng, evidence = random.Random(1), Evidence()
        truth = {f"bot{index}": rng.uniform(0, span) for index in range(200)}
        games = list(play_league(rng, truth, 3))
        for record in games:
            record.moves += ["O@a"] * 25
        start = time.process_time()
        for record in games:
            evidence.add(record)
        added = time.process_time()
        evidence.rate(list(truth))
        rows.append((span, len(games), (added - start) / len(games) * 1e6, time.process_time() - added))
    show(rows, ["200 bots over (Elo)", "Games", "To add a game (µs)", "To rate (CPU s)"])
    return all(seconds < 10 for *_, seconds in rows)


def intervals():
    rows = []
    for name, bots, span, openings, style in LEAGUES:
        share, width = coverage(bots, span, openings, leagues=12_000 // bots, **style)
        rows.append((name, bots, span, openings, 100 * share, round(width)))
    show(rows, ["Case", "Bots", "Spread (Elo)", "Openings", "Covered (%)", "Median width (Elo)"])
    return all(93 <= row[4] <= 98.5 for row in rows)


def errors():
    rows = []
    for name, elo0, elo1, style in TESTS:
        passes, failures, pairs = sprt_errors(elo0, elo1, runs=5000, **style)
        rows.append((name, f"{elo0} {elo1}", 100 * passes, 100 * failures, round(pairs)))
    show(rows, ["Case", "`--sprt`", "False passes (%)", "False failures (%)", "Mean pairs"])
    # The 5% is asymptotic. A test that ends within a few dozen pairs can reach 6%, as the docs say.
    return all(max(row[2:4]) <= 6.5 for row in rows)


def show(rows, headers):
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".1f"), end="\n\n", flush=True)


if __name__ == "__main__":
    missed = [part.__name__ for part in (speed, intervals, errors) if not part()]
    sys.exit(f"Missed the target for: {', '.join(missed)}" if missed else 0)
