"""Bots' files on their way to a worker, which keeps them in its cache under the hash of their contents."""

import os
import stat
import tarfile
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from diam_arena.bots.contents import digest_of
from diam_arena.bots.source import Source
from diam_arena.builds.cache import CacheEntry
from diam_arena.errors import MachineError
from diam_arena.system.folders import cache_folder

PIECE_BYTES = 4 << 20
_NO_PATH: Any = None


class PackedBot(NamedTuple):
    source: Source
    """Without its paths, which mean nothing on another machine and may not even unpickle there."""
    built_in: bool
    start: int
    end: int
    """Its archive lies between these offsets of the Outbox."""


class Outbox:
    """The bots as they were when the league began, so that an edit cannot reach a worker that joins later."""

    def __init__(self, sources: Iterable[Source]) -> None:
        """Raises OSError."""
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self.bots = [self._pack(source) for source in sources]

    def _pack(self, source: Source) -> PackedBot:
        start = self._file.tell()
        with tarfile.open(fileobj=self._file, mode="w|") as archive:
            for name in source.files:
                _add(archive, source.folder, name)
        placeless = replace(source, origin=None, folder=_NO_PATH)
        return PackedBot(placeless, source.origin is None, start, self._file.tell())

    def piece(self, bot: PackedBot, offset: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(min(PIECE_BYTES, bot.end - offset))

    def close(self) -> None:
        self._file.close()


def _add(archive: tarfile.TarFile, folder: Path, name: str) -> None:
    """Add a file or a link, with no more about it than a digest holds."""
    status = (folder / name).lstat()
    member = tarfile.TarInfo(name)
    member.mode = 0o755 if status.st_mode & stat.S_IXUSR else 0o644
    if stat.S_ISLNK(status.st_mode):
        member.type, member.linkname = tarfile.SYMTYPE, os.readlink(folder / name)
        archive.addfile(member)
    else:
        member.size = status.st_size
        with (folder / name).open("rb") as file:
            archive.addfile(member, file)


class Inbox:
    """The worker's side. Its methods raise MachineError or OSError."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115

    def lacking(self, bots: Iterable[PackedBot]) -> list[PackedBot]:
        distinct = {bot.source.digest: bot for bot in bots}
        return [bot for bot in distinct.values() if not _entry(bot).is_ready()]

    def take(self, bot: PackedBot, offset: int, piece: bytes) -> None:
        self._file.seek(offset - bot.start)
        self._file.write(piece)
        if offset + len(piece) == bot.end:
            self._file.seek(0)
            self._unpack(bot.source, _entry(bot))
            self._file.truncate(0)

    def _unpack(self, source: Source, entry: CacheEntry) -> None:
        with entry.locked(lambda: None):
            # Workers on one machine share the cache.
            if entry.is_ready():
                return
            entry.clear()
            entry.folder.mkdir()
            with tarfile.open(fileobj=self._file, mode="r|") as archive:
                # `_add` made every member. Its links may point anywhere, but no member lies behind one.
                archive.extraction_filter = lambda member, _: member
                archive.extractall(entry.folder)
            if digest_of(entry.folder, source.files, source.recipe) != source.digest:
                raise MachineError(f"The files of {source.name} changed as they were sent. Run this again.")
            entry.finish()

    def source(self, bot: PackedBot) -> Source:
        folder = _entry(bot).folder
        return replace(bot.source, folder=folder, origin=None if bot.built_in else folder)


def _entry(bot: PackedBot) -> CacheEntry:
    return CacheEntry(cache_folder(), f"shipped-{bot.source.digest}")
