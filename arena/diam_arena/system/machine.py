"""This process's cores, memory and environment."""

import math
import os
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from diam_arena.system import LINUX_FACILITIES, proc

if TYPE_CHECKING:
    import psutil

_PR_SET_CHILD_SUBREAPER, _PR_GET_CHILD_SUBREAPER = 36, 37
_MOST_FILE_BYTES = 1 << 30
_FILES_WANTED = 8192
# What a program needs to start at all, on one system or another.
_ESSENTIAL = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES", "PROGRAMDATA"),
    *("OS", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS"),
)
_WINDOWS_HOMES = ("USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP")

ORDINARY_DELAY = {"win32": 0.020, "darwin": 0.005}.get(sys.platform, 0.002)
"""How late a short wait may end, in seconds, on a machine that has not stalled.

On Windows, ZeroMQ times its waits by a clock that ticks every 15.6 ms. macOS delays timers to save power.
"""


def usable_cores() -> list[int]:
    """The cores that this process was given, within its container's quota."""
    if sys.platform != "linux":
        return list(range(os.cpu_count() or 1))
    cores = sorted(os.sched_getaffinity(0))
    with suppress(OSError, ValueError, IndexError):
        # Start from the core in use now, so that two small leagues seldom crowd onto the same one.
        now = cores.index(int(proc.stat("/proc/self")[36]))
        cores = cores[now:] + cores[:now]
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = cores[: max(1, math.floor(int(quota) / int(period)))]
    return cores


def pin(core: int, undo: ExitStack | None = None) -> None:
    """Keep this thread, and all that it starts, on one core: waking another costs more than a move."""
    if sys.platform == "linux" and LINUX_FACILITIES:
        if undo:
            undo.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        with suppress(OSError):
            os.sched_setaffinity(0, {core})


def prepare_to_host_bots(undo: ExitStack | None = None) -> None:
    """As far as the system allows: wake on time, adopt bots' orphans, forbid core dumps and huge files.

    With `undo`, closing that puts the process back as it was.
    """
    if sys.platform == "win32":
        from diam_arena.system.windows import wake_promptly

        wake_promptly()
    else:
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, _MOST_FILE_BYTES)):
            soft, hard = resource.getrlimit(kind)
            least = most if soft == resource.RLIM_INFINITY else min(soft, most)
            # A hard limit could never be raised again.
            resource.setrlimit(kind, (least, hard if undo else least))
            if undo:
                undo.callback(resource.setrlimit, kind, (soft, hard))
    if sys.platform == "linux" and LINUX_FACILITIES:
        adopted = _adopt_orphans(1)
        if undo:
            undo.callback(_adopt_orphans, adopted)
        else:
            # Each warm process takes some.
            allow_many_files()


def _adopt_orphans(setting: int) -> int:
    """Set whether this process adopts orphans, and return the setting that it had."""
    import ctypes

    prctl, before = ctypes.CDLL(None).prctl, ctypes.c_int()
    prctl(_PR_GET_CHILD_SUBREAPER, ctypes.byref(before), 0, 0, 0)
    prctl(_PR_SET_CHILD_SUBREAPER, setting, 0, 0, 0)
    return before.value


def allow_many_files() -> None:
    """Raise this process's limit on open files, as far as it may."""
    if sys.platform != "win32":
        import resource

        files, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(files, min(most, _FILES_WANTED)), most))


def own_memory() -> int:
    """This process's resident bytes."""
    if sys.platform == "linux" and LINUX_FACILITIES:
        return int(proc.read("/proc/self/statm").split()[1]) * os.sysconf("SC_PAGESIZE")
    return int(_process(os.getpid()).memory_info().rss)


@cache
def _process(pid: int) -> "psutil.Process":
    import psutil

    return psutil.Process(pid)


def release_memory() -> None:
    """Hand freed memory back, which glibc otherwise keeps: each flood would then add to the last."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


def clean_environment(home: str) -> dict[str, str]:
    """An environment with none of the user's secrets or settings, whose home is `home`."""
    homes = ("HOME", "TMPDIR", *(_WINDOWS_HOMES if sys.platform == "win32" else ()))
    return {
        **{name: os.environ[name] for name in _ESSENTIAL if name in os.environ},
        **dict.fromkeys(homes, home),
        "USER": "bot",
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    }
