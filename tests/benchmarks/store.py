"""A store of a million games: opening it to add one, and finding games in it."""

import sys
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.results.store.search import GameFilter, count_games, find_games
from diam_arena.settings import Limits, Settings
from tests.report.made_up_league import made_up_game

NAMES = [f"bot{number}" for number in range(1000)]
MOST_SECONDS = 1.0


def games(numbers):
    pattern = made_up_game(0, ["a", "b"], limits=[Limits()] * 2)
    for number in numbers:
        seats = [NAMES[number % 1000], NAMES[(number + 1 + number // 1000 % 999) % 1000]]
        game_id = f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}"
        yield replace(pattern, id=game_id, seats=seats, versions=[name.ljust(32, "0") for name in seats])


def add_run(folder, numbers):
    run = Run("league", Settings(), tuple(RosterRow(name, name.ljust(32, "0"), name) for name in NAMES))
    with Store.open_to_write(folder) as store:
        store.save_run(run, (game.id for game in games(numbers)))
        records = games(numbers)
        while batch := list(islice(records, 20_000)):
            store.add(batch)


def timed(label, work):
    began = time.perf_counter()
    work()
    print(f"{label}: {(seconds := time.perf_counter() - began) * 1000:,.0f} ms")
    return seconds


def main(size):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        add_run(folder, range(size))
        print(f"{size:,} games take {(folder / 'league.sqlite').stat().st_size >> 20:,} MB")
        seconds = timed("Opening it, adding one game and closing it", lambda: add_run(folder, [size]))
        with Store.open(folder) as store:
            for wanted in (
                GameFilter(name="bot7"),
                GameFilter(version="bot7".ljust(32, "0")),
                GameFilter(run=2),
            ):
                whose = "an entrant" if wanted.name else "a version" if wanted.version else "a run"
                label = f"Reading the {count_games(store, wanted):,} games of {whose}"
                timed(label, lambda wanted=wanted: list(find_games(store, wanted)))
    return seconds < MOST_SECONDS


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000) else "That misses the target of 1 s.")
