"""One student's files, held in memory until they are in order. Only `folders` puts them on the disk."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from diam_arena.files import decode
from diam_arena.text import one_line

Name = PurePosixPath
TOP = Name()
BOT_FILES = ("bot.toml", "bot.py")
_SOURCE_SUFFIXES = {
    *(".py", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".java", ".js", ".mjs", ".cjs", ".ts"),
    *(".go", ".rs", ".rb", ".cs", ".kt", ".hs", ".ml", ".scala", ".swift", ".jl", ".lua", ".sh"),
}
_SOURCE_BYTES = 256 << 10
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"|?*\\/\u2028-\u202e\u2066-\u2069\ud800-\udfff]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)


@dataclass
class Work:
    files: dict[Name, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """A sentence for each thing that may hold code but could not be unpacked."""
    uploads: set[Name] = field(default_factory=set)
    """The folders made from archives that were handed in side by side."""

    def move(self, old: Name, new: Name) -> None:
        self.files[new] = self.files.pop(old)

    def is_free(self, name: Name) -> bool:
        """Whether a file can be added as `name`, even where letter case is ignored."""
        wanted = str(name).casefold()
        taken = (str(other).casefold() for other in self.files)
        return not any(
            f"{other}/".startswith(f"{wanted}/") or wanted.startswith(f"{other}/") for other in taken
        )

    def beneath(self, folder: Name) -> dict[Name, bytes]:
        """The files under `folder`, by their names within it."""
        depth = len(folder.parts)
        return {
            Name(*name.parts[depth:]): data
            for name, data in self.files.items()
            if name.parts[:depth] == folder.parts and name != folder
        }

    def mentions(self, word: str) -> bool:
        """Whether the code or its build files hold `word`."""
        wanted = word.encode()
        return any(wanted in data[:_SOURCE_BYTES] for name, data in self.files.items() if is_code(name.name))


def is_source(name: str) -> bool:
    return Name(name).suffix.lower() in _SOURCE_SUFFIXES


def is_code(name: str) -> bool:
    return is_source(name) or name.lower() == "makefile" or name.lower().endswith(".toml")


def source_text(data: bytes) -> str:
    return decode(data[:_SOURCE_BYTES]).replace("\r", "\n")


def portable(part: str) -> str:
    """A file's or folder's name, changed only if some system would refuse it or read a path into it."""
    if len(part.encode(errors="replace")) > 150:
        part = part[:25] + "~" + part[-10:]
    part = _FORBIDDEN.sub("_", part)
    return "_" + part if _DEVICE.fullmatch(part.partition(".")[0].rstrip()) else part


def some(names: Iterable[object], most: int = 5) -> str:
    """`a, b, c and 7 more`."""
    listed = [one_line(str(name), 80) for name in names]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
