"""Starts a program, and treats it and all that it starts as one thing."""

import re
import shlex
import signal
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from diam_arena.system import LINUX_FACILITIES

if TYPE_CHECKING:
    import psutil

MARK = "DIAM_TOKEN"
"""Children inherit this variable, which finds them again after they have left their parent."""

# Its own session keeps a process from the terminal's Ctrl-C, and gives it its own share of the core.
# On Windows it takes a hidden console of its own, because Ctrl-Break reaches all that share one.
if sys.platform == "win32":
    DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    DETACHED: dict[str, Any] = {"start_new_session": True}

HOW_TO_BE_RUNNABLE = (
    "A program must be an .exe built for this system, or a .cmd file. Other scripts need an interpreter."
    if sys.platform == "win32"
    else "A script needs a first line like #!/bin/sh, without Windows line ends, "
    "and a binary must be built for this system."
)
_WINDOWS_ENDS = {
    0xC0000005: "an access violation",
    0xC000001D: "an instruction that this processor lacks",
    0xC0000094: "a division by zero",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL",
    0xC0000139: "a DLL of the wrong version",
    0xC000013A: "Ctrl-C or Ctrl-Break",
    0xC0000374: "a corrupt heap",
    0xC0000409: "an abort",
}


class Usage(NamedTuple):
    cpu_seconds: float
    resident: int
    """Summed over the processes, so shared pages count more than once."""
    peak: int
    """The most that any one process is known to have held."""
    processes: int


def launch(command: Sequence[str], env: Mapping[str, str], **popen: Any) -> "ProcessTree":
    """Start `command`, out of reach of Ctrl-C; the other arguments are Popen's. Raises OSError."""
    if sys.platform == "linux" and LINUX_FACILITIES:
        from diam_arena.system.linux import LinuxTree

        return LinuxTree(subprocess.Popen(command, env=env, **DETACHED, **popen), env.get(MARK, ""))
    if sys.platform == "win32":
        from diam_arena.system.windows import start
    else:
        from diam_arena.system.posix import start
    return start(command, env, **popen)


class ProcessTree(ABC):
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

    @abstractmethod
    def usage(self) -> Usage: ...

    @abstractmethod
    def unshared_memory(self) -> int:
        """Resident bytes with shared pages counted once. It is slow, so it only confirms a verdict."""


class PortableTree(ProcessTree):
    """A tree that psutil measures."""

    @abstractmethod
    def _members(self) -> "list[psutil.Process]": ...

    def usage(self) -> Usage:
        members = self._members()
        cpu = each(members, lambda process: sum(process.cpu_times()[:4]))
        memory = each(members, lambda process: process.memory_info())
        sizes = [info.rss for info in memory if info.rss]
        peak = max((getattr(info, "peak_wset", info.rss) for info in memory), default=0)
        return Usage(sum(cpu), sum(sizes), peak, len(sizes))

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
    """The results for those processes that are still there."""
    import psutil

    results = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            results.append(action(process))
    return results


def kill_marked(prefix: str) -> None:
    """End every process whose mark starts with `prefix`, wherever it is. This reads all the machine's."""
    # On Windows nothing leaves its job, and virus scanners object to a program that reads others' memory.
    if sys.platform != "win32":
        import psutil

        def kill_if_marked(process: psutil.Process) -> None:
            if process.environ().get(MARK, "").startswith(prefix):
                process.kill()

        each(psutil.process_iter(), kill_if_marked)


def kill_descendants(prefix: str) -> None:
    """End all that this process has launched. `prefix` begins the marks that it handed out."""
    if sys.platform == "win32":
        from diam_arena.system.windows import end_jobs

        end_jobs()
    elif sys.platform == "linux" and LINUX_FACILITIES:
        from diam_arena.system.linux import kill_children

        kill_children()
    else:
        import psutil

        each(psutil.Process().children(recursive=True), lambda process: process.kill())
        kill_marked(prefix)


def describe_exit(status: int) -> str:
    """Completes "the program ...". A shell or the sandbox reports signal n as status 128 + n."""
    if sys.platform == "win32":
        if status >= 1 << 31:
            cause = _WINDOWS_ENDS.get(status)
            return (
                f"was ended by {cause} (status {status:#x})" if cause else f"exited with status {status:#x}"
            )
    else:
        with suppress(ValueError):
            number = signal.Signals(-status if status < 0 else status - 128)
            return f"was killed by {number.name} ({signal.strsignal(number)})"
    return f"exited with status {status}"


def shell_command(words: Iterable[str]) -> str:
    """`words` as a line that the user can paste into this system's shell."""
    return " ".join(map(_windows_word, words)) if sys.platform == "win32" else shlex.join(words)


def _windows_word(word: str) -> str:
    """Quotes keep cmd.exe and PowerShell from obeying & ; ( and the like, though not % and $."""
    if re.fullmatch(r"[\w./\\:=+-][\w./\\:=+@#~-]*", word):
        return word
    # The space makes list2cmdline add the quotes, and treat backslashes to suit them.
    return '"' + subprocess.list2cmdline([f" {word}"])[2:]
