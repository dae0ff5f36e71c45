"""Starts a program, and treats it and all that it starts as one thing. This is the portable path."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from diam_arena.system import LINUX_FACILITIES

if TYPE_CHECKING:
    import psutil

MARK = "DIAM_TOKEN"
"""Children inherit this variable, which finds them again after they have left their parent."""

# Its own session keeps a process from the terminal's Ctrl-C, and gives it its own share of the core.
if sys.platform == "win32":
    DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    DETACHED: dict[str, Any] = {"start_new_session": True}


class Usage(NamedTuple):
    cpu_seconds: float
    resident: int
    """Summed over the processes, so shared pages count more than once."""
    peak: int
    """The most that any one process is known to have held."""
    processes: int


def launch(command: Sequence[str], env: Mapping[str, str], **popen: Any) -> "ProcessTree":
    """Start `command`; the other arguments are Popen's. Raises OSError."""
    process = subprocess.Popen(command, env=env, **DETACHED, **popen)
    if sys.platform == "linux" and LINUX_FACILITIES:
        from diam_arena.system.linux import LinuxTree

        return LinuxTree(process, env.get(MARK, ""))
    return ProcessTree(process, env.get(MARK, ""))


class ProcessTree:
    def __init__(self, root: "subprocess.Popen[bytes]", mark: str) -> None:
        self.root = root
        self._mark = mark
        self._known: set[psutil.Process] = set()

    def exit_status(self) -> int | None:
        return self.root.poll()

    def _members(self) -> "set[psutil.Process]":
        import psutil

        if not self._known and self.root.poll() is None:
            with suppress(psutil.Error):
                self._known.add(psutil.Process(self.root.pid))
        found: set[psutil.Process] = set()
        for process in sorted(self._known, key=lambda process: process.pid != self.root.pid):
            if process not in found:
                with suppress(psutil.Error):
                    found.update([process, *process.children(recursive=True)])
        self._known = found
        return found

    def suspend(self) -> None:
        _each(self._known or self._members(), lambda process: process.suspend())

    def resume(self) -> None:
        _each(self._known, lambda process: process.resume())

    def usage(self) -> Usage:
        members = self._members()
        cpu = _each(members, lambda process: sum(process.cpu_times()[:4]))
        sizes = _each(members, lambda process: process.memory_info().rss)
        return Usage(sum(cpu), sum(sizes), max(sizes, default=0), len(members))

    def unshared_memory(self) -> int:
        """Resident bytes with shared pages counted once. It is slow, so it only confirms a verdict."""
        full = _each(self._known, lambda process: process.memory_full_info())
        if all(hasattr(info, "pss") for info in full):
            return sum(getattr(info, "pss", 0) for info in full)
        return int(sum(info.uss for info in full) + max(info.rss - info.uss for info in full))

    def kill(self) -> None:
        """End every process, at once."""
        members = self._members()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.root.pid, signal.SIGKILL)
        _each(members, lambda process: process.kill())
        self.root.kill()
        self.root.wait()
        if self._mark:
            kill_marked(self._mark)


def _each(processes: "Iterable[psutil.Process]", action: "Callable[[psutil.Process], Any]") -> list[Any]:
    """The results for those processes that are still there."""
    import psutil

    results = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            results.append(action(process))
    return results


def kill_marked(prefix: str) -> None:
    """End every process whose mark starts with `prefix`, wherever it is in the process tree."""
    import psutil

    def kill_if_marked(process: psutil.Process) -> None:
        if process.environ().get(MARK, "").startswith(prefix):
            process.kill()

    _each(psutil.process_iter(), kill_if_marked)


def kill_descendants(prefix: str) -> None:
    """End all that this process has started. `prefix` begins the marks that it handed out."""
    if sys.platform == "linux" and LINUX_FACILITIES:
        from diam_arena.system.linux import kill_children

        kill_children()
    else:
        import psutil

        _each(psutil.Process().children(recursive=True), lambda process: process.kill())
        kill_marked(prefix)


def describe_exit(status: int) -> str:
    """Completes "the program ...". A shell or the sandbox reports signal n as status 128 + n."""
    if sys.platform == "win32":
        names = {0xC0000005: "an access violation", 0xC00000FD: "a stack overflow", 0xC0000409: "an abort"}
        if status in names:
            return f"was ended by {names[status]} (status {status:#x})"
    else:
        with suppress(ValueError):
            number = signal.Signals(-status if status < 0 else status - 128)
            return f"was killed by {number.name} ({signal.strsignal(number)})"
    return f"exited with status {status}"


def shell_command(words: Iterable[str]) -> str:
    """`words` as a line that the user can paste into this system's shell."""
    return subprocess.list2cmdline(list(words)) if sys.platform == "win32" else shlex.join(words)
