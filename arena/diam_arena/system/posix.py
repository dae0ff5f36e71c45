"""Process trees on macOS, and wherever else there is neither /proc nor a job object."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psutil

from diam_arena.system.children import DEVNULL, Child
from diam_arena.system.process_tree import MARK, PortableTree, each

assert sys.platform != "win32"

# Its input ends when the arena does, however that dies.
_WATCHDOG = 'read _; kill -s KILL -- "-$0"'


class PosixTree(PortableTree):
    """The root's session, and whatever descends from it or bears its mark.

    Asking every process for its parent is slow, so each is asked once, and those older than the tree never.
    """

    def __init__(self, root: "subprocess.Popen[bytes]", mark: str, older: set[int]) -> None:
        super().__init__(root, mark)
        self._seen = older
        self._is_over = False
        self._known: dict[int, psutil.Process] = {}
        self._watchdog: Child | None = None

    def watch(self) -> None:
        """End the root's group if this process dies without ending it."""
        command = ["/bin/sh", "-c", _WATCHDOG, str(self.root.pid)]
        self._watchdog = Child(command, detached=True, env={}, stdout=DEVNULL, stderr=DEVNULL)

    def _members(self) -> list[psutil.Process]:
        pids = set(psutil.pids())
        new, self._seen = pids - self._seen, pids
        self._known = {pid: process for pid, process in self._known.items() if pid in pids}
        # Numbers wrap around, so a child's may come before its parent's.
        while joined := [pid for pid in sorted(new) if self._admit(pid)]:
            new.difference_update(joined)
        return list(self._known.values())

    def _admit(self, pid: int) -> bool:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (
                os.getsid(pid) == self.root.pid
                or process.ppid() in self._known
                or (self._mark and process.environ().get(MARK) == self._mark)
            ):
                self._known[pid] = process
        return pid in self._known

    def _signal_group(self, number: int) -> None:
        if not self._is_over:
            with suppress(OSError):
                os.killpg(self.root.pid, number)

    def _signal_strays(self, number: int) -> None:
        def send(process: psutil.Process) -> None:
            if os.getpgid(process.pid) != self.root.pid:
                process.send_signal(number)

        each(self._known.values(), send)

    def suspend(self) -> None:
        self._signal_group(signal.SIGSTOP)
        self._members()
        self._signal_strays(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_group(signal.SIGCONT)
        self._signal_strays(signal.SIGCONT)

    def kill(self) -> None:
        if self._is_over:
            return
        # Stopped first: a dead parent no longer shows whose its children are, and a live one may add more.
        stopped = None
        while stopped != self._known.keys():
            stopped = set(self._known)
            self.suspend()
        self._signal_group(signal.SIGKILL)
        self._signal_strays(signal.SIGKILL)
        self.root.wait()
        self._is_over = True
        if watchdog := self._watchdog:
            self._watchdog = None
            with watchdog:
                watchdog.kill()


def start(command: Sequence[str], env: Mapping[str, str], **popen: Any) -> PosixTree:
    older = set(psutil.pids())
    root = subprocess.Popen(command, env=env, start_new_session=True, **popen)
    tree = PosixTree(root, env.get(MARK, ""), older)
    try:
        tree.watch()
    except OSError:
        tree.kill()
        raise
    return tree
