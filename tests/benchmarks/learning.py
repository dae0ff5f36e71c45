"""Steps a second of the PettingZoo environment beside that library's Connect Four, with random moves."""

import random
import sys
from statistics import median
from time import process_time

import numpy as np
from pettingzoo.classic.connect_four import connect_four
from tabulate import tabulate

from diam_arena.learning import env

STEPS, RUNS, TARGET = 10_000, 5, 3


def steps_a_second(table):
    """The loop of PettingZoo's own benchmark, on CPU time."""
    chance, started = random.Random(1), process_time()
    table.reset(seed=1)
    for _ in range(STEPS):
        seen, *_ = table.last()
        table.step(chance.choice(np.flatnonzero(seen["action_mask"]).tolist()))
        if all(table.terminations.values()):
            table.reset()
    return STEPS / (process_time() - started)


def main():
    tables = {"Connect Four": connect_four.env()} | {f"Diam, {n} players": env(n) for n in (2, 3, 4)}
    runs = [[steps_a_second(table) for table in tables.values()] for _ in range(RUNS)]
    rates = [median(each) for each in zip(*runs, strict=True)]
    rows = [
        (name, f"{rate:,.0f}", f"{rate / rates[0]:.1f}") for name, rate in zip(tables, rates, strict=True)
    ]
    print(tabulate(rows, ["Environment", "Steps a second", "Ratio"], tablefmt="github"))
    if min(rates[1:]) < TARGET * rates[0]:
        sys.exit(f"The target is {TARGET} times Connect Four.")


if __name__ == "__main__":
    main()
