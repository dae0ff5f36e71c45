"""One student's files, held in memory until they are in order. Only `folders` puts them on the disk."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from diam_arena.config import parse_toml
from diam_arena.errors import InputError
from diam_arena.files import decode
from diam_arena.submissions.records import Concern
from diam_arena.text import one_line

Name = PurePosixPath
TOP = Name()
BOT_FILES = ("bot.toml", "bot.py")
_SOURCE_SUFFIXES = {
    *(".py", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".java", ".js", ".mjs", ".cjs", ".ts"),
    *(".go", ".rs", ".rb", ".cs", ".kt", ".hs", ".ml", ".scala", ".swift", ".jl", ".lua", ".sh"),
}
_READING_MATTER = {".pdf", ".md", ".doc", ".docx", ".odt", ".html", ".png", ".jpg", ".jpeg", ".mp4"}
PROGRAM_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90")
_SOURCE_BYTES = 256 << 10
_MANIFEST_BYTES = 8 << 10
_MOST_SEARCHES = 1000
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
    spared: dict[Name, bytes] = field(default_factory=dict)
    """Libraries and the like that the bot runs from. No bot is looked for here."""
    renamed: dict[Name, Name] = field(default_factory=dict)
    """The new name of each file that the arena has renamed."""
    concerns: list[Concern] = field(default_factory=list)
    _searches: int = 0

    def move(self, old: Name, new: Name) -> None:
        self.files[new] = self.files.pop(old)

    def note_renaming(self, old: Name, new: Name) -> None:
        self.renamed[old] = new
        self.notes.append(f"Renamed {old} to {new.name}.")

    def is_free(self, name: Name) -> bool:
        """Whether a file can be added as `name`, even where letter case is ignored."""
        wanted = str(name).casefold()
        taken = (str(other).casefold() for other in self.files)
        return not any(
            f"{other}/".startswith(f"{wanted}/") or wanted.startswith(f"{other}/") for other in taken
        )

    def beneath(self, folder: Name) -> dict[Name, bytes]:
        """Return the files under `folder`, by their names within it."""
        depth = len(folder.parts)
        return {
            Name(*name.parts[depth:]): data
            for name, data in self.files.items()
            if name.parts[:depth] == folder.parts and name != folder
        }

    def mentions(self, word: str) -> bool:
        """Whether the code or its build files hold `word`.

        Each answer reads all the code, so work that raises thousands of questions is told "perhaps".
        """
        if self._searches > _MOST_SEARCHES:
            return True
        wanted = word.encode(errors="replace")
        code = [data for name, data in self.files.items() if is_code(name.name)]
        self._searches += 1 + (sum(min(len(data), _SOURCE_BYTES) for data in code) >> 22)
        return any(data.find(wanted, 0, _SOURCE_BYTES) >= 0 for data in code)

    def manifest(self, folder: Name) -> dict[str, Any]:
        """Return the bot.toml in `folder`.

        It is empty if there is none, or if it is wrong, which loading it will tell.
        """
        data = self.files.get(folder / "bot.toml", b"")
        return dict(_table(data)) if len(data) <= _MANIFEST_BYTES else {}


@lru_cache(16)
def _table(data: bytes) -> dict[str, Any]:
    try:
        table = parse_toml(decode(data).replace("\r\n", "\n"), "bot.toml")
    except InputError:
        return {}
    commands = [table.get(key, []) for key in ("run", "build")]
    is_sound = all(
        isinstance(each, list) and all(isinstance(word, str) for word in each) for each in commands
    )
    return table if is_sound else {}


def is_reading_matter(name: str) -> bool:
    return _suffix(name) in _READING_MATTER


def _suffix(name: str) -> str:
    return name[at:].lower() if (at := name.rfind(".")) > 0 else ""


def is_source(name: str) -> bool:
    return _suffix(name) in _SOURCE_SUFFIXES


def is_code(name: str) -> bool:
    return is_source(name) or name.lower() == "makefile" or name.lower().endswith(".toml")


def source_text(data: bytes) -> str:
    return decode(data[:_SOURCE_BYTES]).replace("\r", "\n")


def portable(part: str) -> str:
    """Return a file's name, changed only if some system would refuse it or read a path into it."""
    if len(part.encode(errors="replace")) > 150:
        part = part[:25] + "~" + part[-10:]
    part = _FORBIDDEN.sub("_", part)
    return "_" + part if _DEVICE.fullmatch(part.partition(".")[0].rstrip()) else part


def some(names: Iterable[object], most: int = 5) -> str:
    """List some of the names, like `a, b, c and 7 more`."""
    listed = [one_line(str(name), 80) for name in names]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
