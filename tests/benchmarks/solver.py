"""The solver's figures in docs/reference/performance.md.

Run `python -m tests.benchmarks.solver`; it fails on a missed target.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import islice

from tabulate import tabulate

from diam_arena.game.book import load_book
from diam_arena.game.solver import Solver
from diam_protocol import Game, Position
from tests.game.solver.oracles import c_baseline

MOST_START_SECONDS = 1.5


def quiet_openings(solver, players, depth, number):
    positions = (Game(moves, players=players).position for moves in load_book("standard", players))
    quiet = (each for each in positions if each.ply == 6 and solver.solve(each, depth).winner is None)
    return list(islice(quiet, number))


def timed(solver, position, depth):
    solver.forget()
    began = time.process_time()
    return solver.solve(position, depth), time.process_time() - began


def start_seconds():
    command = [sys.executable, "-m", "diam_arena", "analyse", "--position=OM/-/R/-/-/-/B/- 2 4"]
    times = []
    for _ in range(5):
        began = sum(os.times()[2:4])
        subprocess.run(command, capture_output=True, check=True)
        times.append(sum(os.times()[2:4]) - began)
    return min(times)


def main():
    solver = Solver()
    cases = [
        ("Quiet 6-ply openings, 2 players", 11, quiet_openings(solver, 2, 11, 20), 100),
        ("Quiet 6-ply openings, 2 players", 13, quiet_openings(solver, 2, 13, 5), 800),
        ("Quiet 6-ply openings, 3 players", 13, quiet_openings(solver, 3, 13, 5), 800),
        ("Quiet 6-ply openings, 4 players", 13, quiet_openings(solver, 4, 13, 5), 800),
        ("Empty board, 2 players", 14, [Position()], 800),
    ]
    rows, misses = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, depth, positions, most_ms in cases:
            expected, theirs = zip(*c_baseline(folder, positions, depth), strict=True)
            values, ours = zip(*(timed(solver, position, depth) for position in positions), strict=True)
            means = [1000 * sum(seconds) / len(positions) for seconds in (theirs, ours)]
            rows.append([name, len(positions), depth, *means, means[0] / means[1]])
            if values != expected:
                misses.append(f"{name}, {depth} plies: the two searches disagree")
            if means[1] > min(means[0], most_ms):
                misses.append(f"{name}, {depth} plies: slower than the C baseline, or than {most_ms} ms")
    headers = ["Positions", "Count", "Plies", "C, ms", "Solver, ms", "Times faster"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".1f"))
    seconds = start_seconds()
    print(f"\nanalyse --position at 11 plies, warm cache, best of 5: {seconds:.2f} s of CPU")
    if seconds > MOST_START_SECONDS:
        misses.append(f"analyse took more than {MOST_START_SECONDS} s")
    for miss in misses:
        print(f"MISSED: {miss}")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
