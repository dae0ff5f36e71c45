"""A process tree read from /proc, which is many times cheaper than psutil's scan of the machine."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from diam_arena.system.process_tree import MARK, ProcessTree, Usage

assert sys.platform == "linux"

_PAGE = os.sysconf("SC_PAGESIZE")
_TICKS = os.sysconf("SC_CLK_TCK")
# Fields of /proc/PID/stat, counted from the one after the name.
_GROUP, _SESSION, _REAPED_USER, _REAPED_SYSTEM, _RESIDENT = 2, 3, 13, 14, 21


def _read(path: str) -> bytes:
    """The file's contents, or nothing if its process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def _stat(pid: int) -> list[bytes]:
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _kilobytes(path: str, label: bytes) -> int:
    rest = _read(path).partition(b"\n" + label)[2]
    return int(rest.split(None, 1)[0]) * 1024 if rest else 0


def _children(pid: int) -> list[int]:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    return [
        int(child) for thread in threads for child in _read(f"/proc/{pid}/task/{thread}/children").split()
    ]


def _signal(pid: int, number: int) -> None:
    with suppress(OSError):
        os.kill(pid, number)


def _reap(pid: int) -> None:
    with suppress(ChildProcessError):
        os.waitpid(pid, 0)


class LinuxTree(ProcessTree):
    def __init__(self, root: "subprocess.Popen[bytes]", mark: str) -> None:
        super().__init__(root, mark)
        self._pids = [root.pid]
        self._strays: list[int] = []
        self._newest_pid = b""

    def _refresh(self, *, force: bool = False) -> None:
        # Nothing can have joined the tree unless the machine has made a process since the last look.
        newest = _read("/proc/loadavg").rpartition(b" ")[2]
        if newest == self._newest_pid and not force:
            return
        self._newest_pid = newest
        self._pids = [pid for pid in _children(os.getpid()) if self._owns(pid)]
        for pid in self._pids:
            self._pids.extend(_children(pid))
        stats = ((pid, _stat(pid)) for pid in self._pids)
        self._strays = [pid for pid, stat in stats if stat and int(stat[_GROUP]) != self.root.pid]

    def _owns(self, child: int) -> bool:
        """Whether a child of the arena is the root, or an orphan of this tree that the arena adopted."""
        if child in self._pids or ((stat := _stat(child)) and int(stat[_SESSION]) == self.root.pid):
            return True
        return bool(self._mark) and f"{MARK}={self._mark}\0".encode() in _read(f"/proc/{child}/environ")

    def _signal_all(self, number: int) -> None:
        _signal(-self.root.pid, number)
        for pid in self._strays:
            _signal(pid, number)

    def suspend(self) -> None:
        _signal(-self.root.pid, signal.SIGSTOP)
        self._refresh()
        if self._strays:
            self._signal_all(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_all(signal.SIGCONT)

    def usage(self) -> Usage:
        self._refresh()
        cpu, resident, peak, alive = 0.0, 0, 0, 0
        for pid in self._pids:
            if stat := _stat(pid):
                with suppress(OSError):
                    # The process's CPU clock, which is exact where /proc counts in hundredths.
                    cpu += time.clock_gettime(~pid << 3 | 2)
                cpu += (int(stat[_REAPED_USER]) + int(stat[_REAPED_SYSTEM])) / _TICKS
                resident += int(stat[_RESIDENT]) * _PAGE
                peak = max(peak, _kilobytes(f"/proc/{pid}/status", b"VmHWM:"))
                alive += stat[0] != b"Z"
        return Usage(cpu, resident, peak, alive)

    def unshared_memory(self) -> int:
        # A process can hide its shares, and is then charged for all that it holds.
        return sum(
            _kilobytes(f"/proc/{pid}/smaps_rollup", b"Pss:") or _kilobytes(f"/proc/{pid}/status", b"VmRSS:")
            for pid in self._pids
        )

    def kill(self) -> None:
        self._refresh(force=True)
        self._signal_all(signal.SIGKILL)
        self.root.wait()
        # Each death hands its children to the arena, including any made since the last look.
        while orphans := [pid for pid in _children(os.getpid()) if self._owns(pid)]:
            for pid in orphans:
                _signal(pid, signal.SIGKILL)
                _reap(pid)


def kill_children() -> None:
    """End every descendant of a process that adopts orphans."""
    while children := _children(os.getpid()):
        for pid in children:
            _signal(-pid, signal.SIGKILL)
            _signal(pid, signal.SIGKILL)
        for pid in children:
            _reap(pid)
