"""The cache of built bots, and of what their builds have downloaded.

A process leases each entry that it uses, until it releases the entry or ends. Pruning passes over leased
entries. Both happen under one brief lock, so neither can overtake the other.
"""

import hashlib
import os
import shutil
import stat
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from diam_arena.system.file_trees import remove, size_of, walk
from diam_arena.system.folders import LockHeldError, locked

KEPT_SECONDS = 30 * 86400
KEPT_BYTES = 5 << 30


class Room(NamedTuple):
    """The bytes that builds may have on a server, whose disk other work needs too."""

    build: int
    """The most that one build may hold, with its libraries."""
    cache: int
    """The most that is kept of builds and libraries that are not in use."""
    keep_free: int
    """The free space at which a build is stopped."""

    def prune(self, root: Path) -> None:
        """Prune the cache at `root`. On a small disk, what is idle takes less than is left free."""
        with suppress(OSError):
            prune(root, min(self.cache, shutil.disk_usage(root).free - 2 * self.keep_free))


class _Leases:
    """One process's leases in one cache: a locked folder, with a file for each entry."""

    def __init__(self, root: Path) -> None:
        self.counts: Counter[str] = Counter()
        self._root = root
        self._folder = root / "leases" / f"{os.getpid()}-{os.urandom(4).hex()}"
        self._lock = ExitStack()

    def take(self, name: str) -> None:
        with locked(self._root / "lock", wait=True):
            # The first lease, or the first since somebody emptied the cache.
            if not self.counts or not self._folder.is_dir():
                self._lock.close()
                _leased(self._root)
                self._folder.mkdir(parents=True, exist_ok=True)
                self._lock.enter_context(locked(self._folder / "lock", wait=True))
                for held in self.counts:
                    (self._folder / held).touch()
            (self._folder / name).touch()
        self.counts[name] += 1

    def give_back(self, name: str) -> None:
        self.counts -= Counter([name])
        with suppress(OSError):
            if name not in self.counts:
                (self._folder / name).unlink(missing_ok=True)
        if not self.counts:
            self._lock.close()


_leases: dict[tuple[int, Path], _Leases] = {}
_changing_leases = threading.Lock()


def release(folder: Path) -> None:
    """Give back one lease on the entry with this `folder`, such as a Program's. Any other is passed over.

    Each `Builder.prepare` and each CacheEntry takes one, and the entry can be pruned once all are back.
    """
    place = folder.parent
    with _changing_leases:
        if leases := _leases.get((os.getpid(), place.parent.parent)):
            leases.give_back(place.name)


class CacheEntry:
    """A folder in the cache at `root`, leased to this process. Its methods raise OSError."""

    def __init__(self, root: Path, name: str) -> None:
        self.place = root / "bots" / name
        self.folder = self.place / "files"
        self._stamp = self.place / "stamp"
        with _changing_leases:
            _leases.setdefault((os.getpid(), root), _Leases(root)).take(name)
        self._is_leased = True

    @classmethod
    def scratch(cls, root: Path) -> "CacheEntry":
        """A new entry for brief use. If a kill leaves it behind, it is pruned like any other."""
        return cls(root, f"scratch-{os.urandom(8).hex()}")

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
        if self._is_leased:
            self._is_leased = False
            release(self.folder)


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
        # A starter's libraries go last, since many bots need them and they take minutes to make.
        idle = [
            (
                place.name.startswith("libraries-") and "-named-" not in place.name,
                place.stat().st_mtime,
                place,
            )
            for place in root.glob("bots/*")
            if place.name not in in_use
        ]
        (root / "trash").mkdir(exist_ok=True)
        for _, used, place in sorted(idle, reverse=True):
            kept_bytes -= _weight(place)
            if kept_bytes < 0 or time.time() - used > KEPT_SECONDS:
                # Moved first, so that an entry is never found half removed.
                place.rename(root / "trash" / os.urandom(8).hex())
    for place in root.glob("trash/*"):
        with suppress(OSError):
            remove(place)


def evict(root: Path, kept: Collection[str]) -> None:
    """Remove all that may hold a bot's code, but for the builds of the `kept` digests. Raises OSError.

    Fetched libraries stay. So does an entry that another run is using, which has those files from elsewhere.
    """
    with locked(root / "lock", wait=True):
        in_use, spared = _leased(root), {*kept, "libraries"}
        (root / "trash").mkdir(exist_ok=True)
        for place in list(root.glob("bots/*")):
            if place.name not in in_use and place.name.partition("-")[0] not in spared:
                place.rename(root / "trash" / os.urandom(8).hex())
    for place in list(root.glob("trash/*")):
        remove(place)


def weight_of(root: Path) -> int:
    """Return the bytes of all that the cache at `root` holds."""
    return sum(map(_weight, root.glob("bots/*")))


def _weight(place: Path) -> int:
    try:
        return int((place / "size").read_bytes())
    except (OSError, ValueError):
        return size_of(place)
