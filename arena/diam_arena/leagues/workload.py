"""What every dry run says: how many games are left, and how long they can take. Nothing is changed."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.source import Source
from diam_arena.game.records import GameSpec
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.settings import Settings
from diam_arena.system.machine import usable_cores
from diam_arena.text import count, span
from diam_arena.tournaments.games import longest_game


def missing_toolchain(source: Source, settings: Settings) -> str:
    """What this machine lacks to build and run the bot, or nothing."""
    try:
        Builder(None, lambda _: None, settings.build_time, settings.offline).require(source)
    except MissingToolchainError as error:
        return str(error)
    return ""


@contextmanager
def store_in(folder: Path) -> Iterator[Store | None]:
    """The folder's store, if it has one yet."""
    if (folder / STORE_NAME).exists():
        with Store.open(folder) as store:
            yield store
    else:
        yield None


def jobs_for(settings: Settings) -> int:
    """How many games are played at once. How many cores a cluster will have is not known."""
    return settings.jobs or (1 if settings.cluster else len(usable_cores()))


@dataclass
class Workload:
    """A count of the games that are stored, and of those that are left."""

    stored: int = 0
    left: int = 0
    games_of: Counter[str] = field(default_factory=Counter)
    """By entrant: its games that are left."""
    total: float = 0.0
    """The most seconds that the games left can take, one after another."""
    longest: float = 0.0
    """The most seconds that one of them can take."""

    def add(self, spec: GameSpec) -> None:
        """Count a game that is left to play."""
        bound = longest_game(spec)
        self.left += 1
        self.games_of.update(set(spec.seats))
        self.total += bound
        self.longest = max(self.longest, bound)

    def add_games(self, specs: Iterable[GameSpec], folder: Path, again: Collection[str] = ()) -> None:
        """Count games that `folder` may hold. Those of the entrants `again` are left to play even so."""
        with store_in(folder) as store:
            for spec in specs:
                if store and store.has(spec.id) and not any(name in again for name in spec.seats):
                    self.stored += 1
                else:
                    self.add(spec)

    def count_line(self, where: str = "") -> str:
        """Say how many games are stored and how many are left. `where` is like ` in results/club`."""
        games = count(self.stored + self.left, "game")
        return f"{games}: {self.stored:,} already stored{where}, {self.left:,} to play."

    def bound_line(self, settings: Settings, extra_seconds: float = 0.0) -> str:
        """Say how long the games left can take, with `extra_seconds` of other work."""
        if math.isinf(self.total):
            return "There is no bound on the time, because a time limit is off."
        jobs = jobs_for(settings)
        seconds = (self.total - self.longest) / jobs + self.longest + extra_seconds
        return (
            f"At most {span(seconds)} with {count(jobs, 'job')}, builds aside, if every game goes to the "
            "ply limit and every bot uses all its time. Expect far less."
        )
