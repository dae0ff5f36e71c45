"""What every dry run says: how many games are left, and how long they can take. Nothing is changed."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.source import Source
from diam_arena.engine.retries import GameTries
from diam_arena.game.records import GameSpec
from diam_arena.results.store import Store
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


def jobs_for(settings: Settings) -> int:
    """How many games are played at once. How many cores a cluster will have is not known."""
    return settings.jobs or (1 if settings.cluster else len(usable_cores()))


@dataclass
class Workload:
    """A count of the games that are stored, and of those that are left."""

    stored: int = 0
    left: int = 0
    games_of: Counter[str] = field(default_factory=Counter)
    """How many games each entrant has left."""
    total: float = 0.0
    """The most seconds that the games left can take, one after another."""
    longest: float = 0.0
    """The most seconds that one game that is left can take."""
    unstarted: Counter[str] = field(default_factory=Counter)
    """How many of the stored games each entrant lost in a run in which it never started."""

    def add(self, spec: GameSpec, tries: GameTries | None) -> None:
        """Count a game as stored or as left to play, as a run with these `tries` would."""
        if tries and not tries.is_to_play(spec.id):
            self.stored += 1
            self.unstarted.update(tries.unstarted_in(spec.id))
            return
        bound = longest_game(spec)
        self.left += 1
        self.games_of.update(set(spec.seats))
        self.total += bound
        self.longest = max(self.longest, bound)

    def add_games(self, specs: Iterable[GameSpec], folder: Path, again: Collection[str] = ()) -> None:
        """Count graded games that `folder` may hold. One is left to play until it has every try that is due.

        Those of the entrants `again` are left to play even so.
        """
        with Store.open_if_there(folder) as store:
            tries = GameTries(store) if store else None
            for spec in specs:
                is_done = tries and tries.is_graded(spec) and not any(name in again for name in spec.seats)
                self.add(spec, tries if is_done else None)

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
