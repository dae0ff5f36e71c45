"""A bot as its author gives it, and as the arena runs it. Both are plain data, and can be pickled."""

from dataclasses import dataclass, field
from pathlib import Path

PYTHON = "{python}"


@dataclass(frozen=True)
class Recipe:
    """How to build and run a bot: the checked contents of a bot.toml."""

    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    transport: str = "ipc"
    needs: tuple[str, ...] = ()
    uses_solver: bool = False
    """Its build compiles the solver, and so holds for one install of it."""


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


@dataclass(frozen=True)
class Program:
    name: str
    folder: Path
    """The built copy."""
    command: tuple[str, ...]
    transport: str = "ipc"
    env: dict[str, str] = field(default_factory=dict)
    visible: tuple[Path, ...] = ()
    """What the sandbox must show besides the system: Python, and any toolchain."""
    failure: str | None = None
    """Why it cannot start at all; completes a sentence that starts with its name."""
    neighbours: tuple[str, ...] = ()
