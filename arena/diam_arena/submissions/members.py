"""Lists a folder, a zip or a tar as one kind of thing. Nothing is extracted here, and no link is followed."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import struct
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Literal, cast

from diam_arena.errors import MachineError
from diam_arena.files import decode, decode_and_name

MAX_ENTRIES = 100_000
MAX_DEPTH = 24
_INDEX_BYTES = 24 << 20
_TAR_HEADER_BYTES = 16 << 10
_MADE_ON_UNIX = (3, 19)
_NOT_UNICODE = re.compile("[\udc80-\udcff]")
_ARCHIVE = re.compile(r"(\.tar(-\d+| ?\(\d+\))?\.(gz|bz2|xz)|\.(zip|tar|tgz|tbz2?|txz))$", re.IGNORECASE)
_COMPRESSORS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


class UnreadableError(Exception):
    """A file or an archive cannot be read. The text completes the sentence "The file ..."."""


@dataclass(frozen=True)
class PackedFile:
    parts: tuple[str, ...]
    """The parts of the file's path as the archive gives them, so perhaps with `..`."""
    kind: Literal["file", "folder", "link"]
    size: int = 0
    open: Callable[[], IO[bytes]] = io.BytesIO
    target: Callable[[], str] | None = None
    """Reads where a symbolic link points."""
    inside: Callable[[], list["PackedFile"]] | None = None
    """Lists a folder that was not entered."""

    def below(self, levels: int) -> "PackedFile":
        return replace(self, parts=self.parts[levels:])

    def read(self, limit: int) -> bytes:
        """Read up to `limit` bytes. Raises UnreadableError."""
        with _reading(), self.open() as file:
            return file.read(limit)


@dataclass
class Allowance:
    """The bytes that may yet be written to temporary files, and how much of archives' indexes is read."""

    total: int
    spent: int = 0
    index_bytes: int = 0


def archive_stem(name: str) -> str | None:
    """Return `name` without its suffix, if that is an archive's."""
    found = _ARCHIVE.search(name)
    return (name[: found.start()] or "archive") if found else None


def list_folder(root: Path, skip: Callable[[Path], bool]) -> list[PackedFile]:
    """List all that is beneath `root`. Folders that `skip` are listed but not entered."""
    members = []
    waiting: list[tuple[Path, tuple[str, ...]]] = [(root, ())]
    while waiting:
        folder, above = waiting.pop()
        try:
            entries = [(path, path.lstat()) for path in folder.iterdir()]
        except OSError as error:
            members.append(PackedFile((*above, "*"), "file", 0, partial(_refuse, _cannot_read(error))))
            continue
        for path, status in entries:
            parts = (*above, *split(path.name))
            is_junction = getattr(status, "st_reparse_tag", 0) == 0xA0000003
            if stat.S_ISREG(status.st_mode):
                members.append(file_member(path, parts))
            elif stat.S_ISDIR(status.st_mode) and not is_junction:
                if len(parts) <= 2 * MAX_DEPTH and not skip(path):
                    members.append(PackedFile(parts, "folder"))
                    waiting.append((path, parts))
                else:
                    members.append(
                        PackedFile(parts, "folder", inside=partial(list_folder, path, lambda _: False))
                    )
            else:
                members.append(PackedFile(parts, "link", target=partial(_link_target, path)))
    return sorted(members, key=lambda member: member.parts)


def _link_target(path: Path) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def file_member(path: Path, parts: tuple[str, ...]) -> PackedFile:
    return PackedFile(parts, "file", path.stat().st_size, lambda: path.open("rb"))


def list_archive(archive: PackedFile, allowance: Allowance, stack: ExitStack) -> list[PackedFile]:
    """List the members of a zip or a tar, told apart by content. They can be read until `stack` closes.

    Raises UnreadableError, or MachineError when the disk is full.
    """
    with _reading():
        file = stack.enter_context(archive.open())
        if not isinstance(getattr(file, "raw", None), io.FileIO):
            # Seeking in a compressed stream starts it again each time.
            file = _spool(file, allowance, stack)
        start = file.read(8)
        file.seek(0)
        for magic, decompress in _COMPRESSORS.items():
            if start.startswith(magic):
                return _bounded(_list_tar(_spool(decompress(file), allowance, stack)), allowance)
        if start.startswith((b"Rar!", b"7z\xbc\xaf")):
            raise UnreadableError("is a RAR or 7z archive under another name")
        return _bounded(_list_zip(file) if start.startswith(b"PK") else _list_tar(file), allowance)


def split(name: str) -> tuple[str, ...]:
    """Split a path from any system into its parts, without its root or drive."""
    if _NOT_UNICODE.search(name):
        name = decode(name.encode(errors="surrogateescape"))
    name = re.sub(r"^[A-Za-z]:[/\\]", "", unicodedata.normalize("NFC", name))
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (UnreadableError, MachineError):
        raise
    except PermissionError as error:
        raise UnreadableError(_cannot_read(error)) from None
    except Exception:  # On damaged input the archive modules raise a dozen unrelated types.
        raise UnreadableError("is damaged, cut short or not what its name says") from None


def _cannot_read(error: OSError) -> str:
    return f"cannot be read ({error.strerror})"


def _refuse(reason: str) -> IO[bytes]:
    raise UnreadableError(reason)


def _spool(source: IO[bytes] | io.BufferedIOBase, allowance: Allowance, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(4 << 20))  # noqa: SIM115
    while chunk := source.read(1 << 20):
        allowance.spent += len(chunk)
        if allowance.spent > allowance.total:
            raise UnreadableError(f"unpacks to more than the limit of {allowance.total >> 20:,} MB")
        try:
            copy.write(chunk)
        except OSError as error:
            raise MachineError(
                f"Cannot write in {tempfile.gettempdir()}: {error.strerror}.", "Free some space there."
            ) from None
    copy.seek(0)
    return copy


class _Metered:
    """A file that gives out at most `left` bytes. zipfile and tarfile trust the sizes in headers."""

    def __init__(self, file: IO[bytes], left: float) -> None:
        self._file = file
        self.left = left
        self.seek, self.tell = file.seek, file.tell

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0 and self.left < float("inf"):
            size = 1 << 17  # Only a zip's last record is read this way, and it is shorter.
        if size > self.left:
            raise UnreadableError("has an index that is too large")
        data = self._file.read(size)
        self.left -= len(data)
        return data


def _bounded(members: Iterator[PackedFile], allowance: Allowance) -> list[PackedFile]:
    listed = []
    for entries, member in enumerate(members, 1):
        allowance.index_bytes += 40 + sum(len(part) + 10 for part in member.parts)
        if entries > MAX_ENTRIES:
            raise UnreadableError(f"lists more than the limit of {MAX_ENTRIES:,} files")
        if allowance.index_bytes > _INDEX_BYTES:
            raise UnreadableError("has an index that is too large")
        if member.parts:
            listed.append(member)
    return listed


def _list_tar(file: IO[bytes]) -> Iterator[PackedFile]:
    metered = _Metered(file, _TAR_HEADER_BYTES)
    archive = tarfile.TarFile(fileobj=cast("IO[bytes]", metered), encoding="utf-8")
    for info in archive:
        metered.left = _TAR_HEADER_BYTES
        # Global headers would pile up, and be copied to every later member.
        archive.pax_headers = info.pax_headers = {}
        if info.isreg() and info.size >= 0:
            opener = cast("Callable[[], IO[bytes]]", partial(archive.extractfile, info))
            yield PackedFile(split(info.name), "file", info.size, opener)
        else:
            target = partial(str, info.linkname) if info.issym() else None
            yield PackedFile(split(info.name), "folder" if info.isdir() else "link", target=target)
    metered.left = float("inf")


def _list_zip(file: IO[bytes]) -> Iterator[PackedFile]:
    metered = _Metered(file, _INDEX_BYTES)
    archive = zipfile.ZipFile(cast("IO[bytes]", metered))
    metered.left = float("inf")
    for info in archive.infolist():
        name = _zip_name(info)
        opener: Callable[[], IO[bytes]] = partial(archive.open, info)
        if info.flag_bits & 1:
            opener = partial(_refuse, "is locked with a password")
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile puts no bound on what one block of the other methods expands to.
            opener = partial(_refuse, "is compressed by another method than the usual one (deflate)")
        if name.endswith(("/", "\\")):
            yield PackedFile(split(name), "folder")
        elif stat.S_ISLNK(info.external_attr >> 16):
            yield PackedFile(split(name), "link", target=partial(_stored_target, opener))
        else:
            yield PackedFile(split(name), "file", info.file_size, opener)


def _stored_target(opener: Callable[[], IO[bytes]]) -> str:
    try:
        return decode(PackedFile((), "file", open=opener).read(1000))
    except UnreadableError:
        return ""


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Return a member's name, in the encoding that the zip states for it."""
    if info.flag_bits & 0x800:
        return info.orig_filename
    raw = info.orig_filename.encode("cp437")
    # Info-ZIP's Unicode Path field: a version, the old name's checksum, the name in UTF-8.
    extra = info.extra[:2000]
    while len(extra) >= 4:
        tag, size = struct.unpack_from("<HH", extra)
        if tag == 0x7075 and extra[4:9] == struct.pack("<BI", 1, zlib.crc32(raw)):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    # Linux and macOS store a name's own bytes, and so do many tools that say "made on DOS". Windows itself
    # uses DOS's code page. The Western one, 850, is unknown to `decode`, which takes it for other encodings.
    name, encoding = decode_and_name(raw)
    return name if encoding == "utf-8" or info.create_system in _MADE_ON_UNIX else raw.decode("cp850")
