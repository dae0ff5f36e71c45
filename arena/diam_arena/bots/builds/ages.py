"""Whether a toolchain is older than a bot's own files ask for."""

import re
from typing import NamedTuple

from diam_arena.bots.builds.toolchains import how_to_update, is_missing
from diam_arena.bots.builds.trials import Trials
from diam_arena.bots.source import Source


class _VersionNeed(NamedTuple):
    refusal: str
    """A pattern for what a toolchain says when it is too old."""
    manifests: tuple[str, ...]
    asked: str
    """A pattern for the least version, in those files or in the build's command."""


_VERSION = r"(\d{1,4}(?:\.\d{1,4}){0,2})"
_VERSION_NEEDS = {
    "cargo": _VersionNeed(
        r"requires rustc \d|feature `edition\d+` is required|failed to parse the `edition` key",
        ("Cargo.toml",),
        rf'^(?:rust-version|edition) ?= ?"{_VERSION}',
    ),
    "go": _VersionNeed(
        r"requires go >= |module requires Go \d|toolchain not available|invalid go version",
        ("go.mod",),
        rf"^(?:go |toolchain go){_VERSION}",
    ),
    "javac": _VersionNeed(
        r"release version \d+ not supported|invalid (target|source) release: \d|invalid flag: --release",
        ("pom.xml", "build.gradle", "build.gradle.kts", "Makefile"),
        rf"(?:(?:release|source|target|java\.version)[> =]|VERSION_|Version\.of\(){_VERSION}",
    ),
    "node": _VersionNeed(
        r"EBADENGINE|SyntaxError|notsup", ("package.json",), rf'"node": ?"(?:>=|\^) ?{_VERSION}'
    ),
}
_RUST_EDITIONS = {"2015": "1.0", "2018": "1.31", "2021": "1.56", "2024": "1.85"}


def too_old(source: Source, trials: Trials, output: str | None = None) -> tuple[str, str] | None:
    """Find a toolchain that is too old for `source`, among those that complain in `output` if it is given.

    Returns words that complete a sentence about the bot, and the cure.
    """
    for name, need in _VERSION_NEEDS.items():
        if is_missing(name) or (output is not None and not re.search(need.refusal, output)):
            continue
        texts = [source.first_text(manifest) for manifest in need.manifests]
        texts += [" ".join(source.recipe.build)] if name == "javac" else []
        asked = re.findall(need.asked, "\n".join(texts), re.MULTILINE)
        wanted = max((_RUST_EDITIONS.get(each, each) for each in asked), key=_numbers, default="")
        if wanted and (found := trials.version(source, name)) and _numbers(found) < _numbers(wanted):
            return f"needs {name} {wanted} or later, but this machine has {found}.", how_to_update(name)
    return None


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
