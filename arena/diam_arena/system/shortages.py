"""Finds out what the machine is short of, by trying to take some, and names the cure."""

import errno
import os
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from diam_arena.system.capacity import free_memory, most_open_files, most_tasks
from diam_arena.system.folders import is_noexec

_SPARE_FILES = 32
_SPARE_THREADS = 32
_SPARE_BYTES = 8 << 20
_SPARE_INODES = 16
_SPARE_MEMORY = 32 << 20
_FULL = (errno.ENOSPC, errno.EDQUOT)


def shortage(
    error: BaseException | None = None, *, writes: Iterable[Path] = (), runs: Iterable[Path] = ()
) -> str | None:
    """What the machine lacks and the cure, as whole sentences. None if it lacks nothing.

    `error` is what the arena itself just met, never a bot's output. Whatever it leaves open is tried, in
    a few milliseconds. `writes` are folders that must take new files, besides the temporary folder, and
    `runs` are folders whose programs must run. Call it before cleaning up, which may end the shortage.
    """
    number = getattr(error, "errno", None)
    if number in (errno.EMFILE, errno.ENFILE):
        return _no_files(number)
    if found := lack_of_room(_SPARE_FILES, _SPARE_THREADS):
        return found
    if number == errno.EAGAIN or (isinstance(error, RuntimeError) and "start new thread" in str(error)):
        return _no_processes()
    if number == errno.ENOMEM or isinstance(error, MemoryError) or free_memory() < _SPARE_MEMORY:
        return "The machine is out of memory. Close other programs, or lower --jobs."
    folders = [*writes, _temporary_folder()]
    if number in _FULL and isinstance(name := getattr(error, "filename", None), str):
        folders.insert(0, Path(name).parent)
    if found := next(filter(None, (*map(_cannot_write, folders), *map(_cannot_run, runs))), None):
        return found
    return _no_space(folders[0], number) if number in _FULL else None


def lack_of_room(files: int, threads: int) -> str | None:
    """Say what is short, and the cure, if this process cannot have that many more open files and threads."""
    done = threading.Event()
    with ExitStack() as taken:
        try:
            for _ in range(files):
                taken.callback(os.close, os.open(os.devnull, os.O_RDONLY))
            for _ in range(threads):
                thread = threading.Thread(target=done.wait, daemon=True)
                thread.start()
                taken.callback(thread.join)
        except OSError as error:
            return _no_files(error.errno)
        except RuntimeError:
            return _no_processes()
        finally:
            done.set()
    return None


def _no_files(number: int | None) -> str:
    if number == errno.ENFILE:
        return "The machine's table of open files is full. Close other programs, or raise fs.file-max."
    most = most_open_files()
    return (
        f"The limit of {most:,} open files is too low. "
        f"Raise it, as with: ulimit -n {max(4096, 2 * most)} (in a service, LimitNOFILE)."
    )


def _no_processes() -> str:
    most, in_group = most_tasks()
    if most is None:
        return "The machine can start no more processes or threads. Close other programs, or lower --jobs."
    cure = (
        "Raise the container's --pids-limit or the service's TasksMax"
        if in_group
        else f"Raise it, as with: ulimit -u {max(4096, 2 * most)}"
    )
    return f"The limit of {most:,} processes and threads is too low. {cure}. Or close other programs."


def _temporary_folder() -> Path:
    # Python quietly passes over a TMPDIR that is full, and raises if every other place is too.
    with suppress(OSError):
        return Path(tempfile.gettempdir())
    return Path(os.environ.get("TMPDIR") or "/tmp")


def _existing(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if os.path.isdir(each)), folder)


def _cannot_write(folder: Path) -> str | None:
    folder = _existing(folder)
    if sys.platform != "win32":
        with suppress(OSError):
            disk = os.statvfs(folder)
            # A file system that does not count inodes or blocks gives a total of 0.
            if disk.f_files and disk.f_favail < _SPARE_INODES:
                return (
                    f"The disk of {folder} has no free inodes, so it takes no new file, whatever space "
                    f"it has. Delete files there (df -i counts them){_or_move(folder)}."
                )
            if (
                disk.f_blocks
                and (disk.f_bavail if os.geteuid() else disk.f_bfree) * disk.f_frsize < _SPARE_BYTES
            ):
                return _no_space(folder, errno.ENOSPC)
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(1 << 16))
    except OSError as error:
        if error.errno in _FULL:
            return _no_space(folder, error.errno)
        return f"Nothing can be written in {folder}: {error.strerror}. Make it writable{_or_move(folder)}."
    return None


def _no_space(folder: Path, number: int | None) -> str:
    what = (
        f"Your disk quota for {folder} is used up"
        if number == errno.EDQUOT
        else f"The disk of {folder} is full"
    )
    return f"{what}. Free some space there{_or_move(folder)}."


def _or_move(folder: Path) -> str:
    cache = os.environ.get("DIAM_ARENA_CACHE")
    if (cache and folder.is_relative_to(cache)) or "diam-arena" in folder.parts:
        return ", or set DIAM_ARENA_CACHE to a folder on another disk"
    return ", or set TMPDIR to a folder on another disk" if folder.is_relative_to(_temporary_folder()) else ""


def _cannot_run(folder: Path) -> str | None:
    with suppress(OSError):
        if is_noexec(_existing(folder)):
            return (
                f"No program can run from {folder}, because its disk is mounted with noexec. "
                "Set DIAM_ARENA_CACHE to a folder on another disk."
            )
    return None
