"""For a dry run: how much of a schedule is left, and how long that can take. Nothing is changed."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from diam_arena.game.records import GameSpec
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.settings import Settings
from diam_arena.system.machine import usable_cores
from diam_arena.tournaments.games import longest_game

NO_BOUND = "There is no bound on the time, because a time limit is off."


def unstored(games: Iterable[GameSpec], folder: Path) -> Iterator[GameSpec]:
    with ExitStack() as resources:
        store = resources.enter_context(Store.open(folder)) if (folder / STORE_NAME).exists() else None
        yield from (spec for spec in games if not (store and store.has(spec.id)))


def jobs_for(settings: Settings) -> int:
    # How many cores a cluster will have is not known.
    return settings.jobs or (1 if settings.cluster else len(usable_cores()))


@dataclass
class Workload:
    """Bounds in seconds, if every game goes to the ply limit and every bot uses all its time."""

    games: int = 0
    total: float = 0.0
    longest: float = 0.0

    @classmethod
    def of(cls, games: Iterable[GameSpec]) -> "Workload":
        work = cls()
        for bound in map(longest_game, games):
            work.games, work.total, work.longest = (
                work.games + 1,
                work.total + bound,
                max(work.longest, bound),
            )
        return work

    @property
    def is_bounded(self) -> bool:
        return not math.isinf(self.total)

    def seconds(self, jobs: int) -> float:
        return (self.total - self.longest) / jobs + self.longest
