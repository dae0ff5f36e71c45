"""Times one request, and tells a slow bot from a machine that stood still.

A stall is a late wake-up of the referee that the bot's own CPU time does not explain. The bot is given
that time back, so a bot that hangs always times out in the end, and a stall never causes a forfeit.
"""

from diam_arena.system.machine import ORDINARY_DELAY


class Stopwatch:
    def __init__(self, began: float, cpu_before: float, unmeasured: float) -> None:
        """The bot had used `cpu_before` seconds of CPU, as of `unmeasured` seconds of running ago."""
        self._began = self._woke = began
        self._cpu_before = cpu_before
        self._unmeasured = unmeasured
        self._overslept = 0.0
        self.elapsed = 0.0
        self.stalled = 0.0

    def woke(self, now: float, planned: float) -> bool:
        """Note a wake-up after a wait of at most `planned` seconds. Returns whether it was late."""
        late = now - self._woke - planned
        self._woke = now
        self.elapsed = now - self._began
        if late > ORDINARY_DELAY:
            self._overslept += late
        return late > ORDINARY_DELAY

    def account(self, cpu_now: float) -> None:
        """Weigh the late wake-ups so far against the bot's CPU time."""
        idle = self.elapsed + self._unmeasured - max(0.0, cpu_now - self._cpu_before)
        self.stalled = max(0.0, min(self._overslept, idle))

    @property
    def charged(self) -> float:
        return self.elapsed - self.stalled
