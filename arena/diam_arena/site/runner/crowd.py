"""Notices that visitors keep the web process busy, so that games can leave it a core."""

import time
from collections.abc import Callable

_LOOK_EVERY = 0.25
_BUSY = 0.2
"""The part of a core that counts as busy. It is low, since bots leave the web process less than it wants."""
_MEMORY = 5.0


class Crowd:
    def __init__(self, cpu_seconds: Callable[[], float], clock: Callable[[], float] = time.monotonic) -> None:
        """Watch `cpu_seconds`, which tells how long the web process has computed so far."""
        self._cpu_seconds, self._clock = cpu_seconds, clock
        self._looked_at, self._used = clock(), cpu_seconds()
        self._was_busy, self._here_until = False, 0.0

    def is_here(self) -> bool:
        """Whether two looks in a row found it busy lately. So one sign-in or one large page is no crowd."""
        now = self._clock()
        if now >= self._looked_at + _LOOK_EVERY:
            used = self._cpu_seconds()
            is_busy = used - self._used > _BUSY * (now - self._looked_at)
            if is_busy and self._was_busy:
                self._here_until = now + _MEMORY
            self._looked_at, self._used, self._was_busy = now, used, is_busy
        return now < self._here_until
