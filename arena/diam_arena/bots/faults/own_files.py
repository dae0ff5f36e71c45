"""What a diagnosis may ask about a bot's files. They are a stranger's, so each look is bounded."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from diam_arena.bots.builtin import SAMPLES
from diam_arena.bots.contents import MOST_DEPTH, MOST_FILES
from diam_arena.bots.source import first_bytes
from diam_arena.bots.starters import STRATEGY_FILES

_LIBRARIES = ("node_modules", "target", "vendor", "site-packages", "__pycache__")
_CODE = (".py", ".c", ".cc", ".cpp", ".h", ".hpp", ".go", ".rs", ".java", ".js", ".mjs", ".ts", ".rb", ".pl")
_MOST_READ = 1 << 18
_MOST_SEARCHED = 200


def spelt(name: str) -> str:
    """A file's name as the bot spells it, which is in UTF-8 whatever the arena's locale."""
    return os.fsencode(name).decode(errors="replace")


@dataclass
class OwnFiles:
    """A bot's files, as a diagnosis looks at them."""

    folder: Path
    command: tuple[str, ...] = ()
    """The command that was run in `folder`: the bot's or its build's."""
    neighbours: tuple[str, ...] = ()
    """The modules beside a bot that is a lone file, which its copy cannot import."""
    is_confined: bool = False
    """Whether an assignment or a league chooses the bot's packages."""

    @cached_property
    def names(self) -> list[str]:
        """The bot's files as relative paths with forward slashes, without fetched libraries."""
        return sorted(islice(self._walk(""), MOST_FILES))

    def _walk(self, inside: str) -> Iterator[str]:
        with suppress(OSError), os.scandir(self.folder / inside) as entries:
            for entry in islice(entries, MOST_FILES):
                if not entry.is_dir(follow_symlinks=False):
                    yield inside + entry.name
                elif entry.name not in _LIBRARIES and entry.name[0] != "." and inside.count("/") < MOST_DEPTH:
                    yield from self._walk(f"{inside}{entry.name}/")

    @cached_property
    def _by_path(self) -> dict[str, str]:
        # The JVM names a file without its folders.
        bare = {posixpath.basename(name): name for name in self.names if name.endswith((".java", ".kt"))}
        found = bare | {name: name for name in self.names}
        return found | {spelt(path): name for path, name in found.items() if not path.isascii()}

    def own(self, path: str) -> str | None:
        """The file of the bot that a tool means by `path`, if any."""
        return self._by_path.get(posixpath.normpath(path.replace("\\", "/")))

    def read(self, name: str) -> bytes:
        """The beginning of one of `names`. A link or a pipe reads as empty."""
        with suppress(OSError):
            return first_bytes(self.folder / name, _MOST_READ)
        return b""

    def mentions(self, *words: str) -> bool:
        """Whether the bot's code holds any of `words`."""
        wanted = [word.encode(errors="replace") for word in words]
        return any(word in code for code in self._code for word in wanted)

    @cached_property
    def _code(self) -> list[bytes]:
        code = (name for name in self.names if name.endswith(_CODE) or name in self.run)
        return [self.read(name) for name in islice(code, _MOST_SEARCHED)]

    @cached_property
    def run(self) -> list[str]:
        """The files that the command names."""
        return [name for word in self.command if (name := self.own(word))]

    def is_starters(self, name: str) -> bool:
        """Whether a file is just as a starter supplies it, which makes it that language's SDK."""
        if name in STRATEGY_FILES.values():
            return False
        supplied = (starter / name for starter in (SAMPLES / "starters").iterdir())
        return any(os.path.isfile(path) and path.read_bytes() == self.read(name) for path in supplied)

    def loose_links(self) -> list[str]:
        """The links that lead out of the bot, or to nothing."""
        inside = os.path.realpath(self.folder) + os.sep

        def is_loose(path: Path) -> bool:
            return not (os.path.realpath(path).startswith(inside) and os.path.exists(path))

        return [name for name in self.names if os.path.islink(path := self.folder / name) and is_loose(path)]
