"""A bot as the arena runs it. It is plain data, and can be pickled."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from diam_arena.game.records import BotKey, Diagnosis
from diam_arena.settings import Settings


def is_sealed(settings: Settings) -> bool:
    """Whether builds get their libraries from the arena, in place of the network.

    They do in a contest, and wherever fetching takes a password, which a build could read.
    """
    if settings.build_network or settings.contest:
        return not settings.build_network
    from diam_arena.bots.builds.mirrors import read_mirrors

    return bool(read_mirrors(passwords=True).passwords)


class BuildFailure(NamedTuple):
    """Why a bot cannot start at all."""

    detail: str
    """The reason, in words that complete a sentence that starts with the bot's name."""
    output: str = ""
    diagnosis: Diagnosis | None = None


@dataclass(frozen=True)
class Program:
    """A built bot: its folder, its command, and what it may see."""

    name: str
    folder: Path
    """The folder of the bot's built copy."""
    command: tuple[str, ...]
    transport: str = "ipc"
    version: str = ""
    env: dict[str, str] = field(default_factory=dict)
    visible: tuple[Path, ...] = ()
    """What the sandbox must show besides the system: Python, and any toolchain."""
    failure: str | None = None
    """Why the bot cannot start at all, in words that complete a sentence that starts with its name."""
    neighbours: tuple[str, ...] = ()
    hidden: tuple[Path, ...] = ()
    """What the sandbox must hide from this program alone."""
    build_log: str = ""
    """The output of a build that failed."""
    diagnosis: Diagnosis | None = None
    """The cause of the `failure`, if there is one."""
    imports: frozenset[str] = frozenset()
    """The packages that the bot imports from this machine's Python. Another machine may lack them."""

    @property
    def key(self) -> BotKey:
        return self.name, self.version
