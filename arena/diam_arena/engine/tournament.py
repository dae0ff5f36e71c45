"""What the runner needs from whatever decides who plays whom."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from diam_arena.game.records import GameRecord, GameSpec


class Tournament(ABC):
    """Says which games come next, given the results so far.

    Results come in no fixed order, stored ones among them. To resume to the same games, with any number of
    jobs, a tournament must let neither that order nor the timing of `next_games` change what it gives.
    """

    needs_results = True
    """Whether `add` is called. Without it, a resumed run need not read its stored games."""

    @property
    @abstractmethod
    def length(self) -> int:
        """The most games that it can come to have. Once it is over, exactly those that count."""

    @abstractmethod
    def next_games(self) -> Iterable[GameSpec]:
        """Return the new games that can be played now, which are none while it waits for a result.

        They are gone through several times, so that millions need not be held at once: a generator will
        not do. Each id is given only once. It is over when it gives none and has every result.
        """

    def add(self, spec: GameSpec, record: GameRecord) -> None:  # noqa: B027
        """Take the result of a game that it gave. If that was played again, `record` has another id."""

    @property
    def decided(self) -> bool:
        """Whether it is over without the results that it still lacks."""
        return False

    def voided(self) -> Iterable[str]:
        """Return the ids of its games that do not count, once it is over. They stay stored."""
        return ()

    def state(self) -> dict[str, Any]:
        """Return what its tables need besides the games, as JSON values. It is stored with the run."""
        return {}
