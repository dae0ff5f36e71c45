"""Whether a competition takes a bot, by its languages, libraries and tools. It needs no Django."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from diam_arena.bots.builds.libraries import untouched_starter, wanted_by
from diam_arena.bots.builds.library_rules import ANY, EXAMPLES, LibraryRule, kept_to
from diam_arena.bots.builds.manifests import ManifestError
from diam_arena.bots.builds.toolchains import KNOWN, MissingToolchainError, commands_for
from diam_arena.bots.source import PYTHON, Source
from diam_arena.bots.starters import LANGUAGES
from diam_arena.site.runner.worker import NoBotError
from diam_arena.text import one_line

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


def admit(source: Source, languages: Collection[str], libraries: LibraryRule) -> Source:
    """Return a bot as it is to be built, or raise NoBotError. Empty `languages` allow any."""
    _require_languages(source, languages)
    source = kept_to(source, libraries)
    try:
        wanted_by(source, strictly=False)
    except ManifestError as error:
        raise NoBotError(
            f"This bot {error}.",
            "Name only the libraries that the Rules page allows. Copy the source of any other into your bot.",
        ) from None
    return source


def as_passed(source: Source, libraries: LibraryRule) -> Source:
    """Return a bot that has passed as it is to be built again. A later, stricter rule does not stop it."""
    try:
        return admit(source, (), libraries)
    except NoBotError:
        return kept_to(source, dict.fromkeys(EXAMPLES, ANY))


def unoffered(error: MissingToolchainError, languages: Collection[str]) -> NoBotError | None:
    """Return the rejection of a bot that needs what no starter in `languages` does, or else None."""
    offered = {KNOWN["sh"]}
    for starter in map(untouched_starter, languages or LANGUAGES):
        recipe = starter.recipe
        names = [*commands_for(starter, [*recipe.build[:1], *recipe.run[:1], *recipe.needs]), *recipe.needs]
        offered.update(filter(None, map(KNOWN.get, names)))
    if not (names := [name for name in error.missing if KNOWN.get(name) not in offered]):
        return None
    return NoBotError(
        f"This bot needs {one_line(', '.join(names), 300)}, which the server does not have.",
        "Use only the tools that a starter uses, or ask an organiser to install it, and upload again.",
    )


def languages_used(source: Source) -> set[str]:
    """Return the languages of what builds and runs a bot: keys of LANGUAGES, and the titles of others."""
    recipe = source.recipe
    found = set()
    if recipe.build:
        suffixes = {PurePosixPath(name).suffix.lower() for name in source.files}
        found = {_COMPILED[suffix] for suffix in suffixes & _COMPILED.keys()}
    commands = ["python"] if PYTHON in recipe.run[0] else commands_for(source, recipe.run[:1])
    names = (re.sub(r"[\d.]*(\.exe)?$", "", command) for command in commands)
    found |= {_INTERPRETERS[name] for name in names if name in _INTERPRETERS}
    return found or {_OTHER}


def _require_languages(source: Source, allowed: Collection[str]) -> None:
    """Raise NoBotError if a bot uses a language that is not `allowed`. Empty allows any."""
    if allowed and (others := languages_used(source) - set(allowed)):
        raise NoBotError(
            f"This bot uses {_listed(others)}, but the competition allows only {_listed(allowed)}.",
            "Begin from one of the starters on its page, and send the source rather than a built program.",
        )


def _listed(languages: Collection[str]) -> str:
    return ", ".join(sorted(_TITLES.get(each, each) for each in languages))
