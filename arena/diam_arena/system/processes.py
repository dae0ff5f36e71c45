"""Starts and ends processes, in the way of this system."""

import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from diam_arena.system import LINUX_FACILITIES
from diam_arena.system.process_tree import MARK, ProcessTree, each

HOW_TO_BE_RUNNABLE = (
    "A program must be an .exe built for this system, or a .cmd file. Other scripts need an interpreter."
    if sys.platform == "win32"
    else "A script needs a first line like #!/bin/sh, without Windows line ends, "
    "and a binary must be built for this system."
)
_ACCESS_VIOLATION = 0xC0000005
_ABORT = 0xC0000409
_WINDOWS_ENDS = {
    _ACCESS_VIOLATION: "an access violation",
    0xC000001D: "an instruction that this processor lacks",
    0xC0000094: "a division by zero",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL",
    0xC0000139: "a DLL of the wrong version",
    0xC000013A: "Ctrl-C or Ctrl-Break",
    0xC0000374: "a corrupt heap",
    _ABORT: "an abort",
}


def launch(command: Sequence[str], env: Mapping[str, str], **popen: Any) -> ProcessTree:
    """Start `command`, out of reach of Ctrl-C; the other arguments are Popen's. Raises OSError."""
    if sys.platform == "linux" and LINUX_FACILITIES:
        from diam_arena.system.linux import LinuxTree

        root = subprocess.Popen(command, env=env, start_new_session=True, **popen)
        return LinuxTree(root, env.get(MARK, ""))
    if sys.platform == "win32":
        from diam_arena.system.windows import start
    else:
        from diam_arena.system.posix import start
    return start(command, env, **popen)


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


def _signal_of(status: int) -> signal.Signals | None:
    """Return the signal behind an exit status. A shell or the sandbox reports signal n as status 128 + n."""
    if sys.platform != "win32":
        with suppress(ValueError):
            return signal.Signals(-status if status < 0 else status - 128)
    return None


def describe_exit(status: int) -> str:
    """Put an exit status into words that complete "the program ..."."""
    if number := _signal_of(status):
        return f"was killed by {number.name} ({signal.strsignal(number)})"
    if cause := _WINDOWS_ENDS.get(status):
        return f"was ended by {cause} (status {status:#x})"
    return f"exited with status {status:#x}" if status >= 1 << 31 else f"exited with status {status}"


def was_killed(status: int) -> bool:
    """Whether a program ended as it does when the kernel or another program ends it."""
    if sys.platform == "win32":
        return False
    return _signal_of(status) in (signal.SIGKILL, signal.SIGTERM)


def used_a_bad_address(status: int) -> bool:
    """Whether the system ended a program for touching memory that was not its own."""
    if sys.platform == "win32":
        return status == _ACCESS_VIOLATION
    return _signal_of(status) in (signal.SIGSEGV, signal.SIGBUS)


def ended_itself(status: int) -> bool:
    """Whether a program exited or aborted, as a runtime does once it has reported an error."""
    if status in _WINDOWS_ENDS:
        return status == _ABORT
    return _signal_of(status) in (None, signal.SIGABRT)


def shell_command(words: Iterable[str]) -> str:
    """Join `words` into a line that the user can paste into this system's shell."""
    return " ".join(map(_windows_word, words)) if sys.platform == "win32" else shlex.join(words)


def _windows_word(word: str) -> str:
    """Quote one word for Windows' shells.

    Quotes keep cmd.exe and PowerShell from obeying & ; ( and the like, though not % and $.
    """
    if re.fullmatch(r"[\w./\\:=+-][\w./\\:=+@#~-]*", word):
        return word
    # The space makes list2cmdline add the quotes, and treat backslashes to suit them.
    return '"' + subprocess.list2cmdline([f" {word}"])[2:]
