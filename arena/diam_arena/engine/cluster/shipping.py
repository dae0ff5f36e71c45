"""Bots' files on their way to a worker, which keeps them in its cache under the hash of their contents."""

import os
import stat
import tarfile
import tempfile
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from diam_arena.bots.builds.cache import CacheEntry
from diam_arena.bots.builds.program import Program
from diam_arena.bots.contents import digest_of
from diam_arena.bots.source import Source
from diam_arena.engine.executor import closed
from diam_arena.errors import MachineError
from diam_arena.game.records import BotKey
from diam_arena.system.folders import cache_folder

PIECE_BYTES = 4 << 20
_NO_PATH: Any = None


class PackedBot(NamedTuple):
    source: Source
    """The bot without its paths, which mean nothing on another machine and may not unpickle there."""
    built_in: bool
    size: int
    """The length of the bot's archive, in bytes."""


def without_paths(program: Program) -> Program:
    return replace(program, folder=_NO_PATH, visible=(), hidden=())


@dataclass
class _Archive:
    start: int
    size: int
    holders: int = 0


class Outbox:
    """The bots as they were when entered, so that an edit cannot reach a worker that joins later.

    They lie in one file with no name, which no kill can leave behind. Any thread may call it.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._archives: dict[str, _Archive] = {}
        """The archives by digest, in the order of their places."""
        self._lock = threading.Lock()

    def pack(self, source: Source) -> PackedBot:
        """Pack a bot's files, and hold them until `release`. Raises MachineError."""
        with self._lock:
            if self._file.closed:
                raise closed()
            try:
                archive = self._archives.get(source.digest) or self._append(source)
            except OSError as error:
                raise MachineError(
                    f"Cannot pack the files of {source.name} for the workers: {error}."
                ) from None
            archive.holders += 1
        return PackedBot(replace(source, origin=None, folder=_NO_PATH), source.origin is None, archive.size)

    def _append(self, source: Source) -> _Archive:
        self._close_gaps()
        start = self._file.seek(0, os.SEEK_END)
        with tarfile.open(fileobj=self._file, mode="w|") as archive:
            for name in source.files:
                _add(archive, source.folder, name)
        self._archives[source.digest] = _Archive(start, self._file.tell() - start)
        return self._archives[source.digest]

    def _close_gaps(self) -> None:
        """Compact the file once half of it is waste, so that it stays in proportion to the bots."""
        if self._file.seek(0, os.SEEK_END) <= 2 * sum(each.size for each in self._archives.values()):
            return
        end = 0
        for archive in self._archives.values():
            for offset in range(0, archive.size, PIECE_BYTES):
                piece = self._read(archive, offset)
                self._file.seek(end + offset)
                self._file.write(piece)
            archive.start, end = end, end + archive.size
        self._file.truncate(end)

    def _read(self, archive: _Archive, offset: int) -> bytes:
        self._file.seek(archive.start + offset)
        return self._file.read(min(PIECE_BYTES, archive.size - offset))

    def piece(self, bot: PackedBot, offset: int) -> bytes:
        with self._lock:
            return self._read(self._archives[bot.source.digest], offset)

    def release(self, bot: PackedBot) -> None:
        with self._lock:
            archive = self._archives[bot.source.digest]
            archive.holders -= 1
            if not archive.holders:
                del self._archives[bot.source.digest]

    def close(self) -> None:
        with self._lock:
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
    """The worker's side, which takes in one bot at a time. Its methods raise MachineError or OSError."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
        self._entries: dict[BotKey, CacheEntry] = {}

    def lacks(self, bot: PackedBot) -> bool:
        """Whether the bot's files must be sent. They are kept from pruning until `release`."""
        self.release(bot.source.key)
        entry = self._entries[bot.source.key] = CacheEntry(cache_folder(), f"shipped-{bot.source.digest}")
        return not entry.is_ready()

    def take(self, bot: PackedBot, offset: int, piece: bytes) -> None:
        self._file.seek(offset)
        self._file.write(piece)
        if offset + len(piece) == bot.size:
            self._file.seek(0)
            self._unpack(bot.source, self._entries[bot.source.key])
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
                raise MachineError(
                    f"The files of {source.name} changed as they were sent.", "Run this again."
                )
            entry.finish()

    def source(self, bot: PackedBot) -> Source:
        folder = self._entries[bot.source.key].folder
        return replace(bot.source, folder=folder, origin=None if bot.built_in else folder)

    def release(self, key: BotKey) -> None:
        if entry := self._entries.pop(key, None):
            entry.release()

    def close(self) -> None:
        self._file.close()
        for key in list(self._entries):
            self.release(key)
