"""Times one request, and tells a slow bot from a machine that stood still.

A stall is a late wake-up of the referee that the bot's own CPU time does not explain. The bot is given
that time back, so a bot that hangs always times out in the end, and a stall never causes a forfeit.
"""

from diam_arena.system.machine import ORDINARY_DELAY

# Smaller delays are the bot's to allow for. Otherwise one that always answers just past its limit would
# have its games played again for every flicker of the machine, until the league stopped.
_SHARE_OF_LIMIT = 0.1
_ALWAYS_A_STALL = 0.1


class Stopwatch:
    def __init__(self, began: float, limit: float, cpu_before: float = 0, unmeasured: float = 0) -> None:
        """The bot had used `cpu_before` seconds of CPU, as of `unmeasured` seconds of running ago."""
        self._began = self._woke = began
        self._tolerance = max(ORDINARY_DELAY, min(limit * _SHARE_OF_LIMIT, _ALWAYS_A_STALL))
        self._cpu = cpu_before
        self._accounted = -unmeasured
        self._overslept = 0.0
        self.elapsed = 0.0
        self.stalled = 0.0

    def woke(self, now: float, planned: float) -> bool:
        """Note a wake-up that was due within `planned` seconds. If it was late, call `account`."""
        late = now - self._woke - planned
        self._woke = now
        self.elapsed = now - self._began
        self._overslept = late if late > self._tolerance else 0.0
        return late > self._tolerance

    def account(self, cpu_now: float) -> None:
        """Weigh the last wake-up against the CPU time that the bot has used since the last call."""
        idle = self.elapsed - self._accounted - max(0.0, cpu_now - self._cpu)
        if (unexplained := min(self._overslept, idle)) > self._tolerance:
            self.stalled += unexplained
        self._cpu, self._accounted, self._overslept = cpu_now, self.elapsed, 0.0

    @property
    def charged(self) -> float:
        return self.elapsed - self.stalled
