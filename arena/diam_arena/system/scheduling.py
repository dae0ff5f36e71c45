"""Who waits for a core, and who gives way. Linux counts waits by thread; elsewhere idle cores give a hint."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from diam_arena.system import LINUX_FACILITIES, proc


def _times(path: str) -> tuple[float, float] | None:
    fields = proc.read(path).split()
    return (int(fields[0]) / 1e9, int(fields[1]) / 1e9) if len(fields) == 3 else None


# A kernel that keeps no such count lacks the file, or fills it with zeros.
COUNTS_WAITS = LINUX_FACILITIES and any(map(int, proc.read("/proc/thread-self/schedstat").split()))


def thread_times(thread: int) -> tuple[float, float] | None:
    """Return the seconds that `thread` has run, and has waited for a core.

    A wait is counted only once it ends.
    """
    return _times(f"/proc/{thread}/schedstat")


def own_wait() -> float:
    """The seconds that this thread has waited for a core, or 0 if that is not known."""
    times = _times("/proc/thread-self/schedstat") if COUNTS_WAITS else None
    return times[1] if times else 0.0


def own_threads() -> set[int]:
    return set(proc.numbers_in("/proc/self/task")) if COUNTS_WAITS else set()


def wants_a_core(thread: int) -> bool:
    return proc.stat(f"/proc/{thread}/task/{thread}")[:1] == [b"R"]


def gives_way(thread: int) -> bool:
    """Whether `thread` has lowered the priority that it inherited from this process."""
    if sys.platform == "linux":
        try:
            return (
                os.getpriority(os.PRIO_PROCESS, thread) > os.getpriority(os.PRIO_PROCESS, 0)
                or os.sched_getscheduler(thread) != os.sched_getscheduler(0)
                or int(proc.read(f"/proc/{thread}/autogroup").rpartition(b" ")[2] or 0) > 0
            )
        except (OSError, ValueError):
            pass
    return False


def idle_seconds() -> float:
    """How long the cores that this process may use have had nothing to do, in sum."""
    import psutil

    cores = psutil.cpu_times(percpu=True)
    if sys.platform == "linux":
        usable = os.sched_getaffinity(0)
        return sum(core.idle + core.iowait for index, core in enumerate(cores) if index in usable)
    return sum(core.idle for core in cores)


def share_of_core(seconds: float) -> float:
    """The part of a core that this thread gets when it computes for that long."""
    began, used = time.perf_counter(), time.thread_time()
    while (elapsed := time.perf_counter() - began) < seconds:
        pass
    return (time.thread_time() - used) / elapsed


def give_way() -> None:
    """Take the lowest priority. Call it in a detached process, before any thread starts."""
    import psutil

    with suppress(psutil.Error, OSError):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
        else:
            psutil.Process().nice(19)
    if sys.platform == "linux":
        # Each session gets an equal share of a core, however nice its processes, unless it is told this.
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text("19")
