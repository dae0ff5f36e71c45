"""Reads the files that say how a bot is built and started: bot.toml, and a Python bot's requirements.txt."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from diam_arena.bots.contents import Shown
from diam_arena.bots.source import PYTHON, Recipe, first_bytes
from diam_arena.config import parse_toml, read_table
from diam_arena.errors import InputError
from diam_arena.files import CONFIG_BYTES, decode
from diam_arena.settings import one_of
from diam_arena.text import for_system

# These names reach a compiler and a search of the PATH, outside the sandbox.
_NEED = re.compile(r"\w[\w.+-]*|(\w[\w.+-]*/)+\w[\w.+-]*\.h(pp)?")
REQUIREMENTS_FILE = "requirements.txt"
# `pip freeze` lists the arena. A bot has it already, and a package of that name would be a stranger's.
_NOT_TO_INSTALL = re.compile(r"\s*+(#.*|diam[-_.](arena|protocol)(?![\w.-]).*|.*#egg=diam.arena.*)?", re.I)


def _name(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > 100:
        raise ValueError('expected a text of up to 100 characters, like name = "ann".')
    return value


def _words(value: object, expected: str, most: int = 200, longest: int = 10_000) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(word, str) for word in value):
        raise ValueError(f"expected a list of {expected}.")
    if len(value) > most or any(len(word) > longest for word in value):
        raise ValueError(f"expected at most {most} words, of up to {longest:,} characters each.")
    return tuple(map(for_system, value))


def _run(value: object) -> tuple[str, ...]:
    return _words(value or None, 'words, like run = ["{python}", "bot.py"]')


def _build(value: object) -> tuple[str, ...]:
    return _words(value, 'words, like build = ["make"]')


def _needs(value: object) -> tuple[str, ...]:
    expected = 'commands or headers, like needs = ["cc", "zmq.h"]'
    needs = _words(value, expected, most=50, longest=100)
    if not all(map(_NEED.fullmatch, needs)):
        raise ValueError(f"expected a list of {expected}.")
    return needs


@dataclass(frozen=True)
class _Manifest:
    run: Annotated[tuple[str, ...], _run]
    name: Annotated[str | None, _name] = None
    build: Annotated[tuple[str, ...], _build] = ()
    transport: Annotated[Literal["ipc", "tcp", "stdio"], one_of("ipc", "tcp", "stdio")] = "ipc"
    needs: Annotated[tuple[str, ...], _needs] = ()


def read_manifest(path: Path, shown: Shown = str) -> tuple[str | None, Recipe]:
    """Return the bot's name, if it gives one, and its recipe. Raises InputError or OSError."""
    where = shown(path)
    if path.stat().st_size > CONFIG_BYTES:
        raise InputError(
            f"{where} is larger than the limit of {CONFIG_BYTES >> 20} MB.", "Is it the right file?"
        )
    text = re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
    return parse_manifest(parse_toml(text, where), where)


def parse_manifest(table: dict[str, Any], where: str) -> tuple[str | None, Recipe]:
    manifest = read_table(_Manifest, table, where)
    return manifest.name, Recipe(manifest.run, manifest.build, manifest.transport, manifest.needs)


def wants_requirements(folder: Path, recipe: Recipe) -> bool:
    """Whether the arena installs this bot's requirements.txt.

    A build that names it installs it in its own way. Raises OSError.
    """
    if PYTHON not in recipe.run or REQUIREMENTS_FILE in " ".join(recipe.build):
        return False
    return bool(wanted_in(folder))


def wanted_in(folder: Path) -> str:
    """Return the lines of the requirements.txt in `folder` that ask for something. Raises OSError."""
    text = decode(first_bytes(folder / REQUIREMENTS_FILE, CONFIG_BYTES))
    return "".join(f"{line}\n" for line in asking_lines(text))


def asking_lines(text: str) -> list[str]:
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    return [line for line in lines if not _NOT_TO_INSTALL.fullmatch(line)]
