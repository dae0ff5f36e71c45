"""Where caches and sockets live, what kind of disk a folder is on, and locks."""

import errno
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from diam_arena.errors import MachineError
from diam_arena.system import LINUX_FACILITIES

# An ipc path holds 107 bytes, and a worker adds about 45 to this.
_SHORT_PATH = 55
_NETWORK = re.compile(r"nfs\d?|cifs|smb.*|afpfs|webdav|9p|afs|ceph|lustre|gpfs|beegfs|vboxsf|fuse\..*")


def cache_folder() -> Path:
    """A writable folder that lasts between runs. DIAM_ARENA_CACHE names another. Raises MachineError."""
    return _choose_cache(_wanted_cache())[0]


def cache_note() -> str | None:
    """What to tell the user if the cache is not where they would look for it."""
    return _choose_cache(_wanted_cache())[1]


def _wanted_cache() -> Path:
    if named := os.environ.get("DIAM_ARENA_CACHE"):
        return Path(os.path.expanduser(named))
    # platformdirs heeds these only on some systems, and in some of its versions.
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    if not base:
        import platformdirs

        with suppress(RuntimeError, OSError):
            base = platformdirs.user_cache_dir()
    return Path(os.path.expanduser(base or "~/.cache"), "diam-arena")


@cache
def _choose_cache(wanted: Path) -> tuple[Path, str | None]:
    # A user with no home is left with "~", which must not become a folder here.
    if wanted.parts[:1] != ("~",) and _is_usable(wanted):
        return wanted.absolute(), None
    user = ""
    if sys.platform != "win32":
        user = f"-{os.getuid()}"
    spare = Path(tempfile.gettempdir(), f"diam-arena-cache{user}")
    # Anyone can make a folder of that name first, and what it holds will be run.
    if not _is_usable(spare) or (sys.platform != "win32" and spare.lstat().st_uid != os.getuid()):
        raise MachineError(
            f"Cannot write to {wanted} or {spare}.", "Set DIAM_ARENA_CACHE to a writable folder."
        )
    return spare, f"Note: {wanted} is not writable, so the cache is in {spare}."


def _is_usable(folder: Path) -> bool:
    probe = folder / f".probe-{os.urandom(6).hex()}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def is_noexec(folder: Path) -> bool:
    return sys.platform == "linux" and bool(os.statvfs(folder).f_flag & os.ST_NOEXEC)


def takes_bytes(folder: Path, size: int) -> bool:
    """Whether that much can be written in `folder`. A quota shows in no count of free space."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            for _ in range(size >> 20):
                file.write(os.urandom(1 << 20))
    except OSError as error:
        return error.errno not in (errno.ENOSPC, errno.EDQUOT)
    return True


def temporary_root() -> Path:
    """The temporary folder, or a shorter one if sockets would not fit under it."""
    usual = tempfile.gettempdir()
    return Path("/tmp" if LINUX_FACILITIES and len(os.fsencode(usual)) > _SHORT_PATH else usual)


class LockHeldError(Exception):
    """Another process or thread holds the lock."""


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[None]:
    """Hold a lock that the system frees if this process dies. Raises LockHeldError or OSError."""
    import filelock

    lock = filelock.FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=wait, poll_interval=0.01)
    except filelock.Timeout:
        raise LockHeldError(path) from None
    try:
        yield
    finally:
        lock.release()


def is_on_network(folder: Path) -> bool:
    """Whether other machines may share `folder`, so that memory mapped from it cannot be trusted."""
    real = Path(os.path.realpath(folder))
    if real.drive.startswith("\\\\"):
        return True
    holders = [(len(place), kind) for place, kind in _mounts() if real.is_relative_to(place)]
    # Of two mounts in one place, the later is the one in use.
    return bool(holders and _NETWORK.fullmatch(max(reversed(holders), key=lambda each: each[0])[1]))


def _mounts() -> list[tuple[str, str]]:
    """List each mount point with its kind of file system."""
    import psutil

    with suppress(OSError):
        # Windows marks a network drive only in its options.
        return [
            (each.mountpoint, "smb" if "remote" in each.opts.split(",") else each.fstype)
            for each in psutil.disk_partitions(all=True)
        ]
    return []
