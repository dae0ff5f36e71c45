"""Process trees on Windows. Each is a job object, which no child can leave.

The system ends a job's processes when its handle closes, so no bot outlives its host, however that dies.
"""

import ctypes
import errno
import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ctypes import c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

import psutil

from diam_arena.system.process_tree import CpuTime, PortableTree, each

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p

_CREATE_SUSPENDED = 0x4
_MAY_JOIN_A_JOB = 0x101
_PROCESS_LIST, _EXTENDED_LIMITS = 3, 9
_DIE_ON_EXCEPTION, _KILL_ON_CLOSE = 0x400, 0x2000
_NO_ERROR_DIALOGS = 0x8003
_POWER_THROTTLING, _SPEED_AND_TIMERS = 4, 0x5
_TIME_TO_END = 10.0
# Why Windows may refuse a program, through no fault of the machine's.
_REFUSALS = {
    193: "it is not a Windows program",
    216: "it was built for another system or processor",
    225: "the virus scanner blocked it",
    740: "it asks for an administrator's rights",
    14001: "it needs a runtime library that is not installed",
}
_SCRIPT_LINE = "DIAM_SCRIPT_LINE"


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
        ("transfers", c_int64 * 6),
        ("memory", c_size_t * 4),
    )


class _ProcessList(ctypes.Structure):
    _fields_ = (("assigned", c_uint32), ("listed", c_uint32), ("pids", c_size_t * 1024))


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class _Job:
    def __init__(self) -> None:
        self._handle = c_void_p(_checked(_kernel.CreateJobObjectW(None, None)))
        _open_jobs.add(self)
        limits = _Limits(flags=_DIE_ON_EXCEPTION | _KILL_ON_CLOSE)
        size = ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), size))

    def admit(self, pid: int) -> None:
        process = c_void_p(_checked(_kernel.OpenProcess(_MAY_JOIN_A_JOB, False, pid)))
        try:
            _checked(_kernel.AssignProcessToJobObject(self._handle, process))
        finally:
            _kernel.CloseHandle(process)

    def pids(self) -> list[int]:
        """List the job's processes. A list that is cut short is still longer than any limit on processes."""
        found = _ProcessList()
        if self in _open_jobs:
            size = ctypes.sizeof(found)
            _kernel.QueryInformationJobObject(self._handle, _PROCESS_LIST, ctypes.byref(found), size, None)
        return list(found.pids[: found.listed])

    def end(self) -> None:
        """End the job, and wait for its processes to go: until then their files cannot be removed."""
        if self not in _open_jobs:
            return
        _kernel.TerminateJobObject(self._handle, 1)
        deadline = time.monotonic() + _TIME_TO_END
        while self.pids() and time.monotonic() < deadline:
            time.sleep(0.001)
        _open_jobs.discard(self)
        _kernel.CloseHandle(self._handle)


_open_jobs: set[_Job] = set()


def end_jobs() -> None:
    for job in list(_open_jobs):
        job.end()


class WindowsTree(PortableTree):
    def __init__(self, root: "subprocess.Popen[bytes]", job: _Job) -> None:
        super().__init__(root, "")
        self._job = job
        self._known: dict[int, psutil.Process] = {}
        # Suspensions nest, so each process is suspended at most once, and only those are resumed.
        self._suspended: set[psutil.Process] = set()

    def _members(self) -> list[psutil.Process]:
        known, self._known = self._known, {}
        for pid in self._job.pids():
            with suppress(psutil.Error, OSError):
                self._known[pid] = known.get(pid) or psutil.Process(pid)
        return list(self._known.values())

    def suspend(self) -> None:
        # Until it stops, any of them may start another.
        while running := set(self._members()) - self._suspended:
            self._suspended |= running
            each(running, psutil.Process.suspend)

    def resume(self) -> None:
        each(self._suspended, psutil.Process.resume)
        self._suspended.clear()

    def cpu_times(self) -> dict[int, CpuTime]:
        # No timer wakes a suspended process here, so there is nothing to watch for. Wine would also give
        # this process's own times in place of the bot's.
        return {}

    def kill(self) -> None:
        self._job.end()
        self.root.wait()


def start(command: Sequence[str], env: Mapping[str, str], **popen: Any) -> WindowsTree:
    """Start `command` in a job of its own.

    The program is in its job before its first instruction, so even a launcher's child is.
    """
    line: str | Sequence[str] = command
    if command[0].lower().endswith((".cmd", ".bat")):
        # cmd.exe expands a variable once, so a % in the line stays as it is.
        env = {**env, _SCRIPT_LINE: script_line(command)}
        line = f'"{os.environ["SYSTEMROOT"]}\\System32\\cmd.exe" /d /v:off /s /c "%{_SCRIPT_LINE}%"'
    # Children inherit this. A dialog about a crash or a missing library would pass for a timeout.
    _kernel.SetErrorMode(_NO_ERROR_DIALOGS)
    flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
    # It shares this process's console, which is cheap. If there is none, it must not open a window.
    if not _kernel.GetConsoleCP():
        flags |= subprocess.CREATE_NO_WINDOW
    job, root = _Job(), None
    try:
        root = subprocess.Popen(line, env=env, creationflags=flags, **popen)
        job.admit(root.pid)
        psutil.Process(root.pid).resume()
    except BaseException as error:
        job.end()
        if root:
            root.kill()
        if isinstance(error, OSError) and error.winerror in _REFUSALS:
            raise OSError(errno.ENOEXEC, _REFUSALS[error.winerror]) from None
        if isinstance(error, psutil.Error):
            raise OSError(errno.EPERM, "another program ended it, or keeps it from running") from None
        raise
    return WindowsTree(root, job)


def script_line(command: Sequence[str]) -> str:
    """Quote `command` for cmd.exe, which does not know \\" and outside quotes obeys & | < > ^.

    Raises OSError.
    """
    if any(re.search(r"[\r\n]", word) for word in command):
        raise OSError(errno.ENOEXEC, "a .cmd or .bat program cannot be given a line break")

    def quoted(word: str) -> str:
        return '"' + re.sub(r'(\\+)("|$)', r"\1\1\2", word).replace('"', '""') + '"'

    arguments = (word if re.fullmatch(r"[\w#$*+./:?@\\-]+", word) else quoted(word) for word in command[1:])
    return " ".join([quoted(os.path.normpath(command[0])), *arguments])


def wake_promptly() -> None:
    """Ask for timers of 1 ms, even without a window, and for a core at once when bots keep all busy."""
    ctypes.WinDLL("winmm").timeBeginPeriod(1)
    unthrottled = (c_uint32 * 3)(1, _SPEED_AND_TIMERS, 0)
    with suppress(AttributeError):
        _kernel.SetProcessInformation(
            c_void_p(-1), _POWER_THROTTLING, unthrottled, ctypes.sizeof(unthrottled)
        )
    with suppress(psutil.Error, OSError):
        # Children do not inherit this class. A user who lowered the priority keeps that choice.
        if psutil.Process().nice() == psutil.NORMAL_PRIORITY_CLASS:
            psutil.Process().nice(psutil.ABOVE_NORMAL_PRIORITY_CLASS)
