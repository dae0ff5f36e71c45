"""Each version's results in a store that is still growing, for a ladder that never ends."""

from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass

from diam_arena.referee.records import BotKey
from diam_arena.results.ratings.running import RunningRatings
from diam_arena.store import Store
from diam_arena.store.outcomes import Side, first_number, last_number, outcomes, replaced_numbers

_AT_ONCE = 5000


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
    """All comes from the store, a game at a time, so a restart arrives at the same figures.

    Each side must be one entrant. After games have been played again, make a new one.
    """

    def __init__(self, store: Store, runs: Collection[int], left_out: Collection[str] = ()) -> None:
        """It counts what `runs` played, the latest of which goes on, but no game of those `left_out`."""
        self.counts: defaultdict[BotKey, Counts] = defaultdict(Counts)
        self.ratings = RunningRatings()
        self.games = 0
        self._left_out = frozenset(left_out)
        self._replaced = replaced_numbers(store)
        *earlier, latest = sorted(runs)
        self._unread = deque(range(first_number(store, run), first_number(store, run + 1)) for run in earlier)
        self._next = first_number(store, latest)

    def follow(self, store: Store) -> bool:
        """Count further games, for a small part of a second. Returns whether it has counted them all."""
        if (end := last_number(store) + 1) > self._next:
            self._unread.append(range(self._next, end))
            self._next = end
        if self._unread:
            numbers = self._unread.popleft()
            read = list(outcomes(store, numbers[:_AT_ONCE]))
            if rest := numbers[_AT_ONCE:]:
                self._unread.appendleft(rest)
            for number, sides in read:
                if number not in self._replaced and len(sides) == 2:
                    self._add(*sides)
        return not self._unread

    def _add(self, one: Side, other: Side) -> None:
        if one.name in self._left_out or other.name in self._left_out:
            return
        self.games += 1
        for side in (one, other):
            counts = self.counts[side[:2]]
            counts.games += 1
            counts.wins += side.score == 1
            counts.draws += side.score == 0.5
            counts.forfeits += side.fault is not None
        # If neither side started, the game says nothing of their strength.
        if one.score or other.score:
            self.ratings.add([label_of(one[:2])], [label_of(other[:2])], one.score)
