"""A bot as its author gives it. It is plain data, and can be pickled."""

import sys
from dataclasses import dataclass
from pathlib import Path

PYTHON = "{python}"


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
    """Its build compiles the solver, and so holds for one install of it."""
    requirements: bool = False
    """Its requirements.txt is installed before the build."""

    @property
    def is_built(self) -> bool:
        return bool(self.build) or self.requirements


@dataclass(frozen=True)
class Confinement:
    """What a graded bot is kept to; see `confinement.py`."""

    packages: tuple[str, ...] = ()
    """The distributions that it may import, besides the SDK."""
    user: int | None = None
    """The user id that builds and runs it, where there can be no sandbox."""


@dataclass(frozen=True)
class Source:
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
    """For a lone file: the modules beside it, which its copy cannot import."""
    confinement: Confinement | None = None
