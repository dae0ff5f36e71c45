"""Times one request, and takes off the time that the machine kept from the bot.

Only time in which none of the bot's threads ran can be taken off. So a bot never gets more CPU time than
its limit, whatever it does to look as if it were kept waiting.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from diam_arena.system.machine import ORDINARY_DELAY

# Smaller delays of the referee are not worth playing a game again for.
_SHARE_OF_LIMIT = 0.1
_ALWAYS_A_STALL = 0.1
_GAPS_KEPT = 1024


class Reading(NamedTuple):
    """What a bot has done since it was last measured."""

    cpu: float
    threads: Sequence[tuple[float, float]] = ()
    """How long each thread has run, and has waited for a core."""


@dataclass(slots=True)
class _Gap:
    """Time between two readings in which the bot did not run, and which is still charged to it."""

    ended: float
    seconds: float


class Stopwatch:
    """The account of one request, whose times are all in seconds since it was sent."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.tolerance = max(ORDINARY_DELAY, min(limit * _SHARE_OF_LIMIT, _ALWAYS_A_STALL))
        self.elapsed = 0.0
        """When the referee last stopped listening."""
        self.cpu = 0.0
        self.waited = 0.0
        """The time that is not charged because others had the core."""
        self.stalled = 0.0
        """The time that is not charged because the machine stood still."""
        self.read_at = 0.0
        self._gaps: deque[_Gap] = deque(maxlen=_GAPS_KEPT)

    @property
    def excused(self) -> float:
        return self.waited + self.stalled

    @property
    def charged(self) -> float:
        return self.elapsed - self.excused

    def read(self, now: float, reading: Reading, stall: float = 0.0, stall_began: float = 0.0) -> None:
        """Take in a reading. `stall` is how long the referee was just away, with a core free for it."""
        since, self.read_at = self.read_at, now
        self.cpu += reading.cpu
        if (unused := now - since - reading.cpu) > 0:
            self._gaps.append(_Gap(now, unused))
        if stall > self.tolerance and self._unexcused(stall, stall_began) > self.tolerance:
            self.stalled += self._take(stall, stall_began)
        # Waiting that the bot's other threads explain is its own.
        waits = [waited - max(0.0, reading.cpu - ran) for ran, waited in reading.threads]
        if waits := [wait for wait in waits if wait > 0]:
            # A wait shows only when it ends, so it may have begun before the last reading.
            self.excuse_wait(sum(waits), since - max(waits))

    def excuse_wait(self, seconds: float, since: float) -> None:
        """Take off as much of `seconds` as the bot has gone without running after `since`."""
        self.waited += self._take(seconds, since)

    def _gaps_after(self, since: float) -> list[_Gap]:
        return list(takewhile(lambda gap: gap.ended > since, reversed(self._gaps)))[::-1]

    def _unexcused(self, most: float, since: float) -> float:
        unused = self.read_at - self.cpu - self.excused
        return max(0.0, min(most, unused, sum(gap.seconds for gap in self._gaps_after(since))))

    def _take(self, most: float, since: float) -> float:
        taken = left = self._unexcused(most, since)
        # The oldest first, which leaves the newest for a wait that has not ended yet.
        for gap in self._gaps_after(since):
            part = min(left, gap.seconds)
            gap.seconds -= part
            left -= part
        return taken
