"""Keeps a bot still between its turns, and counts the CPU time that it takes all the same.

A timer can send a stopped process SIGCONT, and nothing short of a cgroup prevents it.
"""

from diam_arena.system.process_tree import CpuTime, ProcessTree

_TO_STOP = 0.001
_TO_STOP_A_THREAD = 0.000_04
# A long system call runs on after a stop, but a program's own code cannot.
_MOST_OWN_CODE = 0.1


class Suspension:
    def __init__(self, tree: ProcessTree) -> None:
        self.holds = False
        self.debt = 0.0
        """CPU time that the bot has taken while suspended. Its reader may reset it."""
        self.was_killed = False
        """Whether the bot was killed for waking itself again and again."""
        self._tree = tree
        self._times: dict[int, CpuTime] = {}
        self._allowance = 0.0
        self._own_code = 0.0

    def hold(self) -> None:
        """Suspend the bot, or see that it is still suspended."""
        if self.holds:
            self._check()
            return
        self.holds = True
        self._tree.suspend()
        self._times = self._tree.cpu_times()
        self._allowance = _TO_STOP + self._tree.cpu_step + _TO_STOP_A_THREAD * len(self._tree.threads())

    def release(self) -> None:
        if self.holds:
            self._check()
            self.holds = False
            if not self.was_killed:
                self._tree.resume()

    def _check(self) -> None:
        before, self._times = self._times, self._tree.cpu_times()
        if self._times == before or self.was_killed:
            return
        self._tree.suspend()
        self._times = self._tree.cpu_times()
        cpu, own_code = (
            sum(
                max(0.0, times[kind] - before.get(pid, (0.0, 0.0))[kind])
                for pid, times in self._times.items()
            )
            for kind in (0, 1)
        )
        self._allowance -= cpu
        if self._allowance < 0:
            self.debt -= self._allowance
            self._own_code += min(own_code, -self._allowance)
            self._allowance = 0.0
        if self._own_code > _MOST_OWN_CODE:
            self.was_killed = True
            self._tree.kill()
