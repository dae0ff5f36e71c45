"""Where caches and sockets live, and locks on them."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from diam_arena.errors import MachineError
from diam_arena.system import LINUX_FACILITIES
from diam_arena.text import printable

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

# An ipc path holds 107 bytes, and a worker adds about 45 to this.
_SHORT_PATH = 55


@cache
def cache_folder() -> Path:
    """A writable folder that lasts between runs. DIAM_ARENA_CACHE names another."""
    home = Path(os.path.expanduser("~"))
    if sys.platform == "win32":
        base, user = Path(os.environ.get("LOCALAPPDATA") or home), ""
    else:
        usual = home / ("Library/Caches" if sys.platform == "darwin" else ".cache")
        base, user = Path(os.environ.get("XDG_CACHE_HOME") or usual), f"-{os.getuid()}"
    wanted = Path(os.path.expanduser(os.environ.get("DIAM_ARENA_CACHE") or base / "diam-arena"))
    # A user with no home is left with "~", which must not become a folder here.
    if wanted.parts[:1] != ("~",) and _is_usable(wanted):
        return wanted.absolute()
    spare = Path(tempfile.gettempdir(), f"diam-arena-cache{user}")
    # Anyone can make a folder of that name first, and what it holds will be run.
    if not _is_usable(spare) or (sys.platform != "win32" and spare.lstat().st_uid != os.getuid()):
        raise MachineError(f"Cannot write to {wanted} or {spare}. Set DIAM_ARENA_CACHE to a writable folder.")
    print(printable(f"Note: {wanted} is not writable, so the cache is in {spare}."), file=sys.stderr)
    return spare


def _is_usable(folder: Path) -> bool:
    probe = folder / f".probe-{os.getpid()}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def temporary_root() -> Path:
    """The temporary folder, or a shorter one if sockets would not fit under it."""
    usual = tempfile.gettempdir()
    return Path("/tmp" if LINUX_FACILITIES and len(os.fsencode(usual)) > _SHORT_PATH else usual)


class LockHeldError(Exception):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[None]:
    """Hold a lock that the system frees if this process dies. Raises LockHeldError or OSError."""
    with path.open("ab") as file:
        while not _take(file.fileno(), wait):
            if not wait:
                raise LockHeldError(path)
            time.sleep(0.05)
        try:
            yield
        finally:
            # Windows takes its time over a lock that is only closed.
            if sys.platform == "win32":
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)


def _take(descriptor: int, wait: bool) -> bool:
    try:
        if sys.platform == "win32":
            # Its own waiting is deaf to Ctrl-C.
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except (BlockingIOError, PermissionError):
        return False
    return True
