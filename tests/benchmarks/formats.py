"""The formats and the running ratings at full size, among made-up bots."""

import random
import time
from contextlib import contextmanager
from statistics import fmean

from diam_arena.results.ratings.running import RunningRatings
from diam_arena.tournaments.matchmaking import Candidate, choose
from tests.results.ratings.simulation import expected
from tests.tournaments.simulation import accuracy, bots, by_strength, play_out, tables_of, tournament


@contextmanager
def timed(what):
    began = time.process_time()
    yield
    print(f"{what}: {time.process_time() - began:.2f} s of CPU", flush=True)


def ladder(simulations=10):
    found = []
    for seed in range(simulations):
        truth = bots(100, 2000, seed)
        event = tournament("ladder", truth, games=3960, seed=seed)
        found.append(accuracy(tables_of(event, play_out(event, by_strength(truth)), truth).standings, truth))
        error, coverage = map(fmean, zip(*found, strict=True))
        print(f"after {len(found)}: error in rank {error:.2f}, coverage {coverage:.1%}", flush=True)


def size():
    rng, ratings = random.Random(1), RunningRatings()
    truth = bots(5000, 2000)
    order = sorted(truth, key=truth.get)

    def play(pairs):
        for _ in range(pairs):
            at = rng.randrange(len(order))
            one, other = order[at], order[abs(at - 20 * rng.randint(1, 30))]
            chance = expected(truth[one] - truth[other])
            ratings.add([one], [other], (rng.random() < chance) + (rng.random() < chance), 2)

    play(500_000)
    with timed("first fit, 5,000 versions and 1,000,000 games"):
        ratings.fit()
    play(500)
    with timed("refit after 1,000 more"):
        fit = ratings.fit()
    with timed("intervals for 1,000"):
        fit.intervals(order[::5])
    with timed("choosing 500 meetings among 1,000"):
        choose([Candidate(name, *fit.of(name)) for name in order[::5]], 500, rng)
    truth = bots(1000, 2000)
    with timed("three rounds of a Swiss of 1,000"):
        play_out(tournament("swiss", truth, rounds=3), by_strength(truth))


if __name__ == "__main__":
    ladder()
    size()
