"""One seat's time."""

import math

from diam_arena.settings import Limits
from diam_protocol._for_arena import LARGEST_INT


class Clock:
    """One seat's clock.

    `limit` (seconds) and `time_ms` are the most for the next move; `fields` go into its turn.
    """

    __slots__ = ("_left_ms", "_limits", "fields", "limit", "time_ms")

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._left_ms = math.inf if limits.clock_ms is None else float(limits.clock_ms)
        self.fields: dict[str, int] = {}
        self._update()

    def charge(self, seconds: float) -> None:
        """Take a move's time off the game clock, and add the increment."""
        self._left_ms += self._limits.increment_ms - seconds * 1000
        self._update()

    def _update(self) -> None:
        most_ms = min(self._limits.move_ms or math.inf, self._left_ms)
        self.limit = most_ms / 1000
        self.time_ms = int(min(most_ms, LARGEST_INT))
        if self._limits.clock_ms is not None:
            self.fields = {
                "clock_ms": int(min(self._left_ms, LARGEST_INT)),
                "increment_ms": self._limits.increment_ms,
            }
