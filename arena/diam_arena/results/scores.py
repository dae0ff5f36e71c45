"""Each version's results in a store that is still growing, for a ladder that never ends."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from diam_arena.game.records import BotKey
from diam_arena.results.ratings.running import RunningRatings
from diam_arena.results.store import Store
from diam_arena.results.store.outcomes import (
    first_number,
    last_number,
    outcomes,
    outcomes_by_version,
    replaced_numbers,
)

_AT_ONCE = 20_000
_Side = tuple[BotKey, float, str | None]
"""One side of a game: its bot, its score, and its fault."""


@dataclass(slots=True)
class Counts:
    games: int = 0
    wins: int = 0
    draws: int = 0
    forfeits: int = 0


def label_of(bot: BotKey) -> str:
    """A version's name in `ratings`."""
    return " ".join(bot)


class RunningScores:
    """The counts and the ratings of a growing store.

    All comes from the store, a game at a time, so a restart arrives at the same figures. Each side must be
    one entrant. After games have been played again, make a new one.
    """

    def __init__(self, store: Store, runs: Collection[int], left_out: Collection[str] = ()) -> None:
        """Count what `runs` played, the latest of which goes on, but no game of those `left_out`."""
        self.counts: defaultdict[BotKey, Counts] = defaultdict(Counts)
        self.ratings = RunningRatings()
        self.games = 0
        self._store, self._left_out = store, frozenset(left_out)
        self._next = last_number(store) + 1
        self._catching_up = self._catch_up(runs, self._next)

    def follow(self) -> bool:
        """Count further games, for a small part of a second. Returns whether it has counted them all."""
        if next(self._catching_up, False):
            return False
        end = last_number(self._store) + 1
        for _, sides in list(outcomes(self._store, range(self._next, end))):
            if len(sides) == 2:
                one, other = ((side[:2], side.score, side.fault) for side in sides)
                self._add(one, other)
        self._next = end
        return True

    def _catch_up(self, runs: Collection[int], end: int) -> Iterator[bool]:
        """Count the games that were there at first, with a pause now and then."""
        store, read = self._store, 0
        is_counted = bytearray(end)
        for run in runs:
            first, last = (min(first_number(store, each), end) for each in (run, run + 1))
            is_counted[first:last] = b"\1" * (last - first)
        for number in filter(end.__gt__, replaced_numbers(store)):
            is_counted[number] = False
        # By game: the side that was read first. Equal ones are shared, so it takes 8 bytes a game.
        firsts: list[_Side | None] = [None] * end
        for bot, games in outcomes_by_version(store, end):
            shared: dict[_Side, _Side] = {}
            for number, score, fault in games:
                if is_counted[number]:
                    side = bot, score, fault
                    if other := firsts[number]:
                        self._add(other, side)
                    else:
                        firsts[number] = shared.setdefault(side, side)
            if (read := read + len(games)) > _AT_ONCE:
                read = 0
                yield True

    def _add(self, one: _Side, other: _Side) -> None:
        if one[0][0] in self._left_out or other[0][0] in self._left_out:
            return
        self.games += 1
        for bot, score, fault in (one, other):
            counts = self.counts[bot]
            counts.games += 1
            counts.wins += score == 1
            counts.draws += score == 0.5
            counts.forfeits += fault is not None
        # If neither side started, the game says nothing of their strength.
        if one[1] or other[1]:
            self.ratings.add([label_of(one[0])], [label_of(other[0])], one[1])
