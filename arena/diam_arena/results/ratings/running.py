"""Ratings for a field too large, or refitted too often, for `Evidence`.

    ratings = RunningRatings()
    ratings.add(["ann/3"], ["bo/7"], points=1.5, games=2)     # as each game or pair of games ends
    fit = ratings.fit(anchor=("random", 0))                   # starts from the fit before
    elo, error = fit.of("ann/3")                              # for matchmaking
    fit.intervals(active_versions)                            # for a table

It keeps five sums for each pairing and no games, so its size and speed depend on the pairings alone. The
sums, and so the ratings, do not depend on the order of the games. A name is any text: rate versions, so that
an old one's games still place its opponents. Use it from one thread at a time. A `Fit` does not change, and
may be read from any.

The model is that of `Evidence`. Its prior also draws ratings a little towards the average, because pairing by
results stretches the scale: the lucky move up, and their luck is then taken for their opponents' strength.
It cannot see that games repeat move for move, so give each pair of games an opening of its own.
"""

from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING

from diam_arena.game.records import GameRecord
from diam_arena.results.ratings._threads import one_thread
from diam_arena.results.ratings.evidence import MANY_REPEATS, Ratings, fingerprints
from diam_arena.text import one_line

if TYPE_CHECKING:
    from diam_arena.results.ratings._sparse import Fit


class RunningRatings:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._pairings: dict[tuple[int, ...], int] = {}
        self._members = array("i")
        self._sums = array("d")
        self._last: Fit | None = None

    def add(self, one: Sequence[str], other: Sequence[str], points: float, games: int = 1) -> None:
        """The side `one`, of one or two names, took `points` of `games` from the side `other`.

        Add the games of one opening together where you can: the intervals then allow for their likeness.
        """
        numbers = self._numbers
        first = sorted([numbers.setdefault(name, len(numbers)) for name in one])
        second = sorted([numbers.setdefault(name, len(numbers)) for name in other])
        if first == second:
            return
        if first > second:
            first, second, points = second, first, games - points
        key = first[0], first[-1], second[0], second[-1]
        at = 5 * self._pairings.setdefault(key, len(self._pairings))
        if at == len(self._sums):
            self._members.extend(key)
            self._sums.extend((0, 0, 0, 0, 0))
        sums = self._sums
        sums[at] += games
        sums[at + 1] += points
        # From these comes the scatter of the scores about any expected score.
        sums[at + 2] += games * games
        sums[at + 3] += games * points
        sums[at + 4] += points * points

    @one_thread()
    def fit(self, anchor: tuple[str, float] | None = None, *, warm: bool = True) -> "Fit":
        """Fit the ratings, with `anchor` as for `Evidence.rate`.

        A `warm` fit is quicker, and the same to within 0.01 Elo.
        """
        # NumPy is imported only to fit.
        from diam_arena.results.ratings._sparse import Fit

        self._last = Fit(self._numbers, self._members, self._sums, anchor, self._last if warm else None)
        return self._last


class SparseEvidence:
    """A stand-in for `Evidence` in a ladder, and in a large field with few games each."""

    def __init__(self) -> None:
        self._ratings = RunningRatings()
        self._games = 0
        self._different: set[int] = set()

    def add(self, record: GameRecord) -> None:
        if any(record.scores):
            self._ratings.add(record.side(0), record.side(1), record.scores[0])
            self._games += 1
            self._different.add(hash((*record.seats, *fingerprints(record))))

    @one_thread()
    def rate(self, names: Sequence[str], anchor: tuple[str, float] | None = None) -> Ratings:
        rated, warnings = self._ratings.fit(anchor).intervals(names), []
        if (repeats := self._games - len(self._different)) > MANY_REPEATS * self._games:
            warnings.append(
                f"{repeats:,} of {self._games:,} games repeat another move for move, so the intervals are "
                "too narrow. Use a book with more openings."
            )
        if (groups := len({rating.group for rating in rated.values()})) > 1:
            warnings.append(
                f"No chain of games links these {groups} groups of bots, so ratings compare only within a "
                "group. More games will link them."
            )
        if anchor and anchor[0] not in rated:
            warnings.append(
                f"The anchor {one_line(anchor[0])} has no rated game, so the ratings average 0 instead."
            )
        return Ratings(rated, warnings)
