"""The cache of built bots, and of what their builds have downloaded.

A process leases each entry that it uses until it ends, however long its league lasts. Pruning passes over
leased entries. Both happen under one brief lock, so neither can overtake the other.
"""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from diam_arena.system.file_trees import remove, size_of, walk
from diam_arena.system.folders import LockHeldError, locked

KEPT_SECONDS = 30 * 86400
KEPT_BYTES = 5 << 30

_leases: dict[Path, Path] = {}
_held = ExitStack()


class CacheEntry:
    """A folder in the cache at `root`, leased to this process. Its methods raise OSError."""

    def __init__(self, root: Path, name: str) -> None:
        self.place = root / "bots" / name
        self.folder = self.place / "files"
        self._stamp = self.place / "stamp"
        with locked(root / "lock", wait=True):
            self._lease = _own_lease(root) / name
            self._lease.touch()

    def is_ready(self) -> bool:
        """Whether it was finished, and has not been written to since, as a bot without a sandbox can."""
        with suppress(FileNotFoundError):
            if self._stamp.read_bytes() == self._state():
                os.utime(self.place)
                return True
        return False

    def _state(self) -> bytes:
        # Not a folder's own size and time, which Windows brings up to date only later.
        files = sorted(
            (path,) if stat.S_ISDIR(status.st_mode) else (path, status.st_size, status.st_mtime_ns)
            for path, status in walk(self.folder)
        )
        return hashlib.sha256(ascii(files).encode()).hexdigest().encode()

    @contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        self.place.mkdir(parents=True, exist_ok=True)
        with ExitStack() as lock:
            try:
                lock.enter_context(locked(self.place / "lock", wait=False))
            except LockHeldError:
                on_wait()
                lock.enter_context(locked(self.place / "lock", wait=True))
            yield

    def clear(self) -> None:
        self._stamp.unlink(missing_ok=True)
        (self.place / "size").unlink(missing_ok=True)
        remove(self.folder)

    def finish(self) -> None:
        self._stamp.write_bytes(self._state())
        self.weigh()

    def weigh(self) -> None:
        """Note its size, which spares pruning the walk, and that it was used now."""
        (self.place / "size").write_text(str(size_of(self.folder)))
        os.utime(self.place)

    def release(self) -> None:
        self._lease.unlink(missing_ok=True)


def _own_lease(root: Path) -> Path:
    if root not in _leases or not _leases[root].is_dir():
        _leased(root)
        lease = root / "leases" / f"{os.getpid()}-{os.urandom(4).hex()}"
        lease.mkdir(parents=True)
        _held.enter_context(locked(lease / "lock", wait=True))
        _leases[root] = lease
    return _leases[root]


def _leased(root: Path) -> set[str]:
    """The entries in use. The leases of processes that have ended are removed."""
    names: set[str] = set()
    for lease in root.glob("leases/*"):
        try:
            with locked(lease / "lock", wait=False):
                pass
            remove(lease)
        except LockHeldError:
            names.update(os.listdir(lease))
        except OSError:
            continue
    return names


def prune(root: Path, kept_bytes: int = KEPT_BYTES) -> None:
    """Of the entries that nobody is using, keep the latest, within KEPT_SECONDS and `kept_bytes`."""
    with suppress(OSError), locked(root / "lock", wait=True):
        in_use = _leased(root)
        idle = [(place.stat().st_mtime, place) for place in root.glob("bots/*") if place.name not in in_use]
        (root / "trash").mkdir(exist_ok=True)
        for used, place in sorted(idle, reverse=True):
            kept_bytes -= _weight(place)
            if kept_bytes < 0 or time.time() - used > KEPT_SECONDS:
                # Moved first, so that an entry is never found half removed.
                place.rename(root / "trash" / os.urandom(8).hex())
    for place in root.glob("trash/*"):
        with suppress(OSError):
            remove(place)


def _weight(place: Path) -> int:
    try:
        return int((place / "size").read_bytes())
    except (OSError, ValueError):
        return size_of(place)
