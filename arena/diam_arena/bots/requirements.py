"""Whether a Python bot's requirements.txt asks for anything."""

import re
from pathlib import Path

from diam_arena.bots.source import PYTHON, Recipe, first_bytes
from diam_arena.files import CONFIG_BYTES, decode

FILE = "requirements.txt"


# `pip freeze` lists the arena. A bot has it already, and a package of that name would be a stranger's.
_NOT_TO_INSTALL = re.compile(r"\s*+(#.*|diam[-_.](arena|protocol)(?![\w.-]).*|.*#egg=diam.arena.*)?", re.I)


def are_wanted(folder: Path, recipe: Recipe) -> bool:
    """Whether the arena installs this bot's requirements.txt.

    A build that names it installs it in its own way. Raises OSError.
    """
    if PYTHON not in recipe.run or FILE in " ".join(recipe.build):
        return False
    return bool(wanted_in(folder))


def wanted_in(folder: Path) -> str:
    """Return the lines of the requirements.txt in `folder` that ask for something. Raises OSError."""
    text = decode(first_bytes(folder / FILE, CONFIG_BYTES))
    return "".join(f"{line}\n" for line in asking_lines(text))


def asking_lines(text: str) -> list[str]:
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    return [line for line in lines if not _NOT_TO_INSTALL.fullmatch(line)]
