"""A bot as its author gives it. It is plain data, and can be pickled."""

import hashlib
import json
import re
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.files import decode
from diam_arena.game.records import BotKey
from diam_arena.text import one_line

PYTHON = "{python}"
HEAP = "{heap_mb}"
"""The word in a bot's `run` that stands for its heap, for a runtime that would size that by the machine."""
# Outside its heap, a JVM or Node takes about this much, and more as the heap grows.
_RUNTIME_MB = 64
_SMALLEST_MB = 16
ATTACH_PREFIX = "attach:"
ATTACHED = "attached"
"""The transport of a bot that its author starts by hand. Its files are unseen, so it is its version too."""


def first_bytes(path: Path, limit: int) -> bytes:
    """Read at most `limit` bytes of a bot's file. A link or a pipe reads as empty. Raises OSError."""
    if not stat.S_ISREG(path.lstat().st_mode):
        return b""
    with path.open("rb") as file:
        return file.read(limit)


def expand(command: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word.replace(PYTHON, sys.executable) for word in command)


@dataclass(frozen=True)
class Recipe:
    """How to build and run a bot: the checked contents of a bot.toml."""

    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    transport: str = "ipc"
    needs: tuple[str, ...] = ()
    uses_solver: bool = False
    """Whether the build compiles the solver, and so holds for only one install of it."""
    requirements: bool = False
    """Whether the bot's requirements.txt is installed before the build."""

    @property
    def is_built(self) -> bool:
        return bool(self.build) or self.requirements


@dataclass(frozen=True)
class Confinement:
    """The packages and the user that somebody else's bot is kept to."""

    packages: tuple[str, ...] = ()
    """The distributions that the bot may import, besides the SDK."""
    user: int | None = None
    """The user id that builds and runs the bot, where there can be no sandbox."""
    all_but_arena: bool = False
    """Whether the bot may import every package but the arena, and so needs no list."""


@dataclass(frozen=True)
class Source:
    """A bot's files and recipe, with any arguments and limits of its own."""

    name: str
    origin: Path | None
    """The file or folder that the user named; None for a built-in bot."""
    folder: Path
    files: tuple[str, ...]
    """The files that count, relative to `folder`, with forward slashes."""
    recipe: Recipe
    digest: str
    """A hash of the files and the recipe."""
    neighbours: tuple[str, ...] = ()
    """The modules beside a bot that is a lone file, which its copy cannot import."""
    confinement: Confinement | None = None
    args: tuple[str, ...] = ()
    """The arguments that are added to the recipe's `run`. Like `env`, they are no part of the build."""
    env: tuple[tuple[str, str], ...] = ()
    """The bot's own environment variables, sorted by name."""
    own_limits: tuple[tuple[str, str], ...] = ()
    """The settings, as written, in which this entrant differs from its league."""
    builtin: str | None = None
    """What a built-in bot is entered by, whatever name it is given."""
    play_digest: str | None = None
    """What stands for a built-in bot's `digest` in its version. It changes only when the bot's play does."""
    commit: str | None = None
    """The commit's full hash, for a bot from git."""
    pinned: str | None = None
    """What to type for that very commit, for a bot from git."""
    libraries: Mapping[str, tuple[str, ...]] | None = field(default=None, hash=False)
    """The only libraries that the bot's manifest may name besides the starter's, by language.

    A language that is not listed is free.
    """

    @property
    def version(self) -> str:
        """A hash that names the bot's files, arguments and environment.

        Game ids depend on this, so it never changes.
        """
        version = self.play_digest or self.digest
        if self.args or self.env:
            version = hashlib.sha256(json.dumps([version, self.args, self.env]).encode()).hexdigest()[:32]
        # So that allowing another package plays its games again.
        return "+".join((version, *(self.confinement.packages if self.confinement else ())))

    @property
    def is_kept_to_a_list(self) -> bool:
        """Whether it may import only the SDK and the packages that its confinement lists."""
        return bool(self.confinement and not self.confinement.all_but_arena)

    @property
    def key(self) -> BotKey:
        return self.name, self.version

    def first_text(self, name: str) -> str:
        """Return the beginning of one of the bot's files, or nothing if it has no such plain file."""
        with suppress(OSError):
            if name in self.files:
                return decode(first_bytes(self.folder / name, 1 << 16))
        return ""


def with_heap(command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Return `command` with the heap that fits the DIAM_MEMORY_MB of `env`.

    With none, such a word is dropped.
    """
    limit = env.get("DIAM_MEMORY_MB", "")
    if not limit.isdecimal():
        return [word for at, word in enumerate(command) if HEAP not in word or not at]
    heap = max(_SMALLEST_MB, int(limit) * 7 // 8 - _RUNTIME_MB)
    return [word.replace(HEAP, str(heap)) for word in command]


def attached_source(argument: str) -> Source:
    """Read `attach:NAME` or `attach:NAME:PORT` into a Source. Raises InputError."""
    found = re.fullmatch(rf"{ATTACH_PREFIX}([^:]*[^:\s][^:]*)(?::([0-9]{{1,5}}))?", argument[:200])
    if not found or (found[2] and not 1024 <= int(found[2]) < 65535):
        raise InputError(
            f'"{argument}" is not an attached bot.',
            "Write attach:NAME, or attach:NAME:PORT with a port from 1024 to 65534.",
        )
    return Source(
        one_line(found[1]), None, Path(), (), Recipe((found[2] or "0",), transport=ATTACHED), ATTACHED
    )
