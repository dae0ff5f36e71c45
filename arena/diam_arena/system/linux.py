"""A process tree read from /proc, which is many times cheaper than psutil's scan of the machine."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

# Before the imports of modules that are as empty as this one to a type checker on another system.
# ruff: noqa: E402
assert sys.platform == "linux"

from diam_arena.system import proc
from diam_arena.system.cgroups import ControlGroup, new_group
from diam_arena.system.process_tree import MARK, CpuTime, ProcessTree, Usage
from diam_arena.system.shared_memory import SharedMemory, private_folder

_PAGE = os.sysconf("SC_PAGESIZE")
_TICKS = os.sysconf("SC_CLK_TCK")
# Fields of /proc/PID/stat, counted from the one after the name.
_GROUP, _SESSION, _REAPED_USER, _REAPED_SYSTEM, _RESIDENT = 2, 3, 13, 14, 21
# A process's CPU clocks, of which the second is exact where /proc counts in hundredths.
_USER_CLOCK, _CPU_CLOCK = 1, 2

_roots: set[int] = set()
"""The first process of each live tree that was started here. Each tree must pass over the others cheaply."""


def _threads(pid: int) -> list[int]:
    return proc.numbers_in(f"/proc/{pid}/task")


def _children(pid: int, threads: list[int]) -> list[int]:
    lists = (proc.read(f"/proc/{pid}/task/{thread}/children") for thread in threads)
    return [int(child) for listed in lists for child in listed.split()]


def _clock(pid: int, kind: int) -> float:
    try:
        return time.clock_gettime(~pid << 3 | kind)
    except OSError:
        return 0.0


def _signal(pid: int, number: int) -> None:
    with suppress(OSError):
        os.kill(pid, number)


def _reap(pid: int) -> None:
    with suppress(ChildProcessError):
        os.waitpid(pid, 0)


class LinuxTree(ProcessTree):
    """A root process, its descendants, and the orphans of theirs that this process has adopted."""

    cpu_step = 0.004

    def __init__(self, root: "subprocess.Popen[bytes]", mark: str) -> None:
        super().__init__(root, mark)
        _roots.add(root.pid)
        self._pids = [root.pid]
        self._threads = [root.pid]
        self._strays: list[int] = []
        self._newest_pid = b""
        # An orphan goes to the main thread, and a sibling that the root makes to the one that started it.
        self._parents = list({os.getpid(), threading.get_native_id()})
        self._shared = SharedMemory()
        self._group: ControlGroup | None = None

    def _refresh(self, *, force: bool = False) -> None:
        # Nothing can have joined unless the machine has made a process or a thread since the last look.
        newest = proc.read("/proc/loadavg").rpartition(b" ")[2]
        if newest == self._newest_pid and not force:
            return
        self._newest_pid = newest
        root = [self.root.pid] if self.root.returncode is None else []
        self._pids = root + self._orphans()
        self._threads = []
        for pid in self._pids:
            threads = _threads(pid)
            self._threads += threads
            self._pids.extend(_children(pid, threads))
        self._strays = [pid for pid in self._pids if self._is_stray(pid)]

    def _is_stray(self, pid: int) -> bool:
        try:
            return os.getpgid(pid) != self.root.pid
        except OSError:
            return False

    def _orphans(self) -> list[int]:
        """This tree's processes that the arena has adopted."""
        return [pid for pid in _children(os.getpid(), self._parents) if pid not in _roots and self._owns(pid)]

    def _owns(self, child: int) -> bool:
        with suppress(OSError):
            if child in self._pids or os.getsid(child) == self.root.pid:
                return True
        return bool(self._mark) and f"{MARK}={self._mark}\0".encode() in proc.read(f"/proc/{child}/environ")

    def _signal_all(self, number: int) -> None:
        _signal(-self.root.pid, number)
        for pid in self._strays:
            _signal(pid, number)

    def confine(self, most_memory: int | None) -> None:
        if not (group := new_group(most_memory)):
            return
        self.suspend()
        admitted: set[int] = set()
        # A child that was being made as its parent stopped shows only afterwards.
        while outside := set(self._pids) - admitted:
            admitted |= outside
            if sum(map(group.admit, outside)):
                self._group = group
            self._refresh(force=True)
        self.resume()
        if not self._group:
            group.remove()

    def suspend(self) -> None:
        _signal(-self.root.pid, signal.SIGSTOP)
        if self._group:
            self._group.freeze(True)
        self._refresh()
        if self._strays:
            self._signal_all(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_all(signal.SIGCONT)
        if self._group:
            self._group.freeze(False)

    def threads(self) -> list[int]:
        return self._threads

    def cpu_times(self) -> dict[int, CpuTime]:
        return {pid: (_clock(pid, _CPU_CLOCK), _clock(pid, _USER_CLOCK)) for pid in self._pids}

    def usage(self) -> Usage:
        self._refresh()
        cpu, resident, peak, alive = 0.0, 0, 0, 0
        for pid in self._pids:
            if stat := proc.stat(f"/proc/{pid}"):
                cpu += (
                    _clock(pid, _CPU_CLOCK) + (int(stat[_REAPED_USER]) + int(stat[_REAPED_SYSTEM])) / _TICKS
                )
                resident += int(stat[_RESIDENT]) * _PAGE
                peak = max(peak, proc.size(proc.read(f"/proc/{pid}/status"), b"VmHWM:"))
                if stat[0] != b"Z":
                    alive += 1
        self._shared.refresh(self._pids)
        resident += max(self._shared.size, self._group.shared_memory() if self._group else 0)
        return Usage(cpu, resident, peak, alive, len(self._threads))

    def unshared_memory(self) -> int:
        held = mapped = 0
        for pid in self._pids:
            share = proc.size(proc.read(f"/proc/{pid}/smaps_rollup"), b"Pss:")
            # A process can hide its shares, and is then charged for all that it holds.
            held += share or proc.size(proc.read(f"/proc/{pid}/status"), b"VmRSS:")
            mapped += self._shared.mapped_by(pid)
        unmapped = self._shared.size - mapped
        if self._group and self._pids:
            # A sandbox's scratch folder is in memory too, but has an allowance of its own.
            unmapped = max(unmapped, self._group.shared_memory() - private_folder(self._pids[-1], "/tmp")[1])
        return held + max(0, unmapped)

    def ran_out_of_memory(self) -> bool:
        return bool(self._group and self._group.ran_out_of_memory())

    def kill(self) -> None:
        if self.root.pid not in _roots:
            return
        self._refresh(force=True)
        self._signal_all(signal.SIGKILL)
        if self._group:
            self._group.kill()
        self.root.wait()
        # Each death hands its children to the arena, including any made since the last look.
        while orphans := self._orphans():
            for pid in orphans:
                _signal(pid, signal.SIGKILL)
                _reap(pid)
        _roots.discard(self.root.pid)
        self._pids, self._threads, self._strays = [], [], []
        if self._group:
            self._group.remove()


def kill_children() -> None:
    """End every descendant of a process that adopts orphans."""
    while children := _children(os.getpid(), _threads(os.getpid())):
        for pid in children:
            _signal(-pid, signal.SIGKILL)
            _signal(pid, signal.SIGKILL)
        for pid in children:
            _reap(pid)
