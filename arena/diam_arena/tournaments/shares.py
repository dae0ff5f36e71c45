"""Counts the meetings and the time that each entrant has had of late, on a ladder that never ends.

All goes by an entrant's name and not its version, so that a new upload earns no new share.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from diam_arena.game.records import GameRecord

_SLOW_GAME = 1.0
"""The seconds that an entrant may use in a game before it counts as slow."""
_MEETINGS_EACH = 10
_FEWEST_KEPT = 200
_FREE_SECONDS = 10.0


@dataclass(slots=True)
class Use:
    """One meeting."""

    names: tuple[str, ...]
    """The entrants who meet. The meeting was chosen for the first, who is charged for all its time."""
    seconds: float = 0.0
    is_recent: bool = True


class Shares:
    def __init__(self, paces: Mapping[str, float]) -> None:
        """Begin with the `paces` that `slow` last gave."""
        self.meetings: Counter[str] = Counter()
        self.met: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._charged: defaultdict[str, float] = defaultdict(float)
        self._paces = dict(paces)
        self._recent: deque[Use] = deque()

    def pace(self, name: str) -> float | None:
        """Return an entrant's own seconds in a game, if they are known."""
        return self._paces.get(name)

    def is_slow(self, name: str) -> bool:
        return self._paces.get(name, 0) > _SLOW_GAME

    def slow(self) -> dict[str, float]:
        return {name: round(pace, 1) for name, pace in self._paces.items() if pace > _SLOW_GAME}

    def forget_pace(self, name: str) -> None:
        self._paces.pop(name, None)

    def begin(self, names: tuple[str, ...], entrants: int) -> Use:
        self._recent.append(use := Use(names))
        self._count(use, 1)
        while len(self._recent) > max(_FEWEST_KEPT, _MEETINGS_EACH * entrants):
            old = self._recent.popleft()
            old.is_recent = False
            self._count(old, -1)
            self._charged[old.names[0]] -= old.seconds
        return use

    def _count(self, use: Use, change: int) -> None:
        one, other = use.names
        for name, rival in ((one, other), (other, one)):
            self.meetings[name] += change
            self.met[name][rival] += change
            if not self.met[name][rival]:
                del self.met[name][rival]

    def charge(self, use: Use, record: GameRecord, playing: Collection[str]) -> None:
        """Count a game's time. `playing` are those whose version in it is still their latest."""
        for name, seconds in _seconds_of(record).items():
            if name in playing:
                # One slow game makes it slow at once, and it takes several to be quick again.
                self._paces[name] = max(seconds, (self._paces.get(name, 0) + seconds) / 2)
            if use.is_recent:
                use.seconds += seconds
                self._charged[use.names[0]] += seconds

    def in_turn(self, names: Iterable[str]) -> set[str]:
        """Return those who have not had much more time than another. The rest may only be opponents."""
        charged = {name: self._charged.get(name, 0.0) for name in names}
        most = _FREE_SECONDS + 2 * min(charged.values(), default=0)
        return {name for name, seconds in charged.items() if seconds <= most}


def _seconds_of(record: GameRecord) -> dict[str, float]:
    used = record.seconds_by_bot()
    # The wait for an answer that never came is in no move's time.
    for fault in record.faults:
        if record.limits and fault.reason in ("timeout", "no_start"):
            limits = record.limits[fault.seat]
            waited = limits.start_ms if fault.reason == "no_start" else limits.move_ms or limits.clock_ms
            used[record.seats[fault.seat]] += (waited or 0) / 1000
    return used
