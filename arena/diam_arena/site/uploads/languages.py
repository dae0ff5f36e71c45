"""Which languages a bot is written in, going by what builds and runs it. A stray script does not count."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from diam_arena.bots.builds.toolchains import commands_for
from diam_arena.bots.source import PYTHON, Source
from diam_arena.site.competitions.rules import LANGUAGES
from diam_arena.site.runner.worker import NoBotError

_TITLES = LANGUAGES | {"ruby": "Ruby"}
_INTERPRETERS = {"python": "python", "pypy": "python", "node": "javascript", "ruby": "ruby", "java": "java"}
_COMPILED = {
    ".c": "c",
    ".java": "java",
    ".go": "go",
    ".rs": "rust",
    ".kt": "Kotlin",
    ".scala": "Scala",
    ".zig": "Zig",
    ".hs": "Haskell",
    ".cs": "C#",
    ".ml": "OCaml",
    ".swift": "Swift",
    **dict.fromkeys((".cpp", ".cc", ".cxx"), "cpp"),
}
_OTHER = "another language"


def languages_used(source: Source) -> set[str]:
    """Return a bot's languages: keys of STRATEGY_FILES, and the titles of others."""
    recipe = source.recipe
    found = set()
    if recipe.build:
        suffixes = {PurePosixPath(name).suffix.lower() for name in source.files}
        found = {_COMPILED[suffix] for suffix in suffixes & _COMPILED.keys()}
    commands = ["python"] if PYTHON in recipe.run[0] else commands_for(source, recipe.run[:1])
    names = (re.sub(r"[\d.]*(\.exe)?$", "", command) for command in commands)
    found |= {_INTERPRETERS[name] for name in names if name in _INTERPRETERS}
    return found or {_OTHER}


def require_languages(source: Source, allowed: Collection[str]) -> None:
    """Raise NoBotError if a bot uses a language that is not `allowed`. Empty allows any."""
    if allowed and (others := languages_used(source) - set(allowed)):
        raise NoBotError(
            f"This bot uses {_listed(others)}, but the competition allows only {_listed(allowed)}.",
            "Begin from one of the starters on its page, and send the source rather than a built program.",
        )


def _listed(languages: Collection[str]) -> str:
    return ", ".join(sorted(_TITLES.get(each, each) for each in languages))
