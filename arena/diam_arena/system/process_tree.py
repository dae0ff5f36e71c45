"""A program and all that it starts, as one thing to suspend, measure and end."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import psutil

MARK = "DIAM_TOKEN"
"""The variable that children inherit, which finds them again after they have left their parent."""


class Usage(NamedTuple):
    """What a tree of processes is using."""

    cpu_seconds: float
    resident: int
    """The resident memory, summed over the processes, so that shared pages count more than once.

    On Linux it includes shared pages that are not mapped.
    """
    peak: int
    """The most memory that any one process is known to have held."""
    processes: int
    threads: int
    """What counts against the user's limit on processes. Only on Linux is that each thread."""


CpuTime = tuple[float, float]
"""A process's seconds of CPU time, and the part of them spent in its own code."""


class ProcessTree(ABC):
    """A program and all that it has started."""

    cpu_step = 0.02
    """How far behind a reading of CPU time may be."""

    def __init__(self, root: "subprocess.Popen[bytes]", mark: str) -> None:
        self.root = root
        self._mark = mark

    def exit_status(self) -> int | None:
        return self.root.poll()

    @abstractmethod
    def suspend(self) -> None:
        """Stop every process. One `resume` undoes any number of calls."""

    @abstractmethod
    def resume(self) -> None: ...

    @abstractmethod
    def kill(self) -> None:
        """End every process, at once."""

    def confine(self, most_memory: int | None) -> None:  # noqa: B027
        """Put the tree in a cgroup of its own, if the arena has been given one to divide."""

    def ran_out_of_memory(self) -> bool:
        """Whether its cgroup's limit has killed it."""
        return False

    def threads(self) -> list[int]:
        """List the tree's threads as of the last `usage` or `suspend`, where the system tells."""
        return []

    @abstractmethod
    def cpu_times(self) -> dict[int, CpuTime]:
        """Return the CPU time of each process that the last `usage` or `suspend` found."""

    @abstractmethod
    def usage(self) -> Usage: ...

    @abstractmethod
    def unshared_memory(self) -> int:
        """Count the resident bytes, with shared pages counted once.

        It is slow, so it only confirms a verdict.
        """


class PortableTree(ProcessTree):
    """A tree that psutil measures."""

    _known: "dict[int, psutil.Process]"

    @abstractmethod
    def _members(self) -> "list[psutil.Process]": ...

    def cpu_times(self) -> dict[int, CpuTime]:
        times = each(self._known.values(), lambda process: (process.pid, process.cpu_times()))
        return {pid: (used.user + used.system, used.user) for pid, used in times}

    def usage(self) -> Usage:
        members = self._members()
        cpu = each(members, lambda process: sum(process.cpu_times()[:4]))
        memory = each(members, lambda process: process.memory_info())
        sizes = [info.rss for info in memory if info.rss]
        peak = max((getattr(info, "peak_wset", info.rss) for info in memory), default=0)
        return Usage(sum(cpu), sum(sizes), peak, len(sizes), len(sizes))

    def unshared_memory(self) -> int:
        shares = each(self._members(), _own_and_shared)
        return sum(own for own, _ in shares) + max((shared for _, shared in shares), default=0)


def _own_and_shared(process: "psutil.Process") -> tuple[int, int]:
    import psutil

    try:
        info = process.memory_full_info()
    except (psutil.AccessDenied, OSError):
        # macOS tells only root what is shared. Like any that hides it, the process is charged for all.
        return process.memory_info().rss, 0
    own = getattr(info, "pss", info.uss) or info.rss
    return own, 0 if hasattr(info, "pss") else info.rss - own


def each(processes: "Iterable[psutil.Process]", action: "Callable[[psutil.Process], Any]") -> list[Any]:
    """Apply `action` to each process, and return the results for those that are still there."""
    import psutil

    results = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            results.append(action(process))
    return results
