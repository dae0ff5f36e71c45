"""Runs what is known to work, as a build would run but with nothing of any bot's near.

It also tells whether a toolchain is older than a bot's own files ask for.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from diam_arena.bots.builds.cache import CacheEntry
from diam_arena.bots.builds.fetching import Fetcher
from diam_arena.bots.builds.mirrors import read_mirrors
from diam_arena.bots.builds.registries import any_complaint
from diam_arena.bots.builds.shell import Bounds, BuildShell, CommandResult
from diam_arena.bots.builds.toolchains import (
    MissingToolchainError,
    advice_for,
    commands_for,
    how_to_update,
    is_missing,
    toolchain_of,
)
from diam_arena.bots.source import Source
from diam_arena.errors import MachineError
from diam_arena.system.commands import Access, access_to, find_command
from diam_arena.system.file_trees import make_way, remove
from diam_arena.system.folders import cache_folder
from diam_arena.system.sandbox import Sandbox
from diam_arena.system.shortages import shortage
from diam_arena.text import one_line

_BOUNDS = Bounds(120_000, 4 << 30, 1 << 30)
# What Maven and npm say from here on is about the arena's own command.
_ADVICE = r"-> \[Help|npm \S+ (?:notarget In most cases|A complete log)"
_C, _CPP = ("a.c", "int main(void) { return 0; }\n"), ("a.cpp", "int main() {}\n")
# By a toolchain's command: what compiles the least program, that program's file, and its text.
_LEAST_PROGRAMS = {
    **{name: ((name,), *_C) for name in ("cc", "gcc", "clang")},
    **{name: ((name,), *_CPP) for name in ("c++", "g++", "clang++")},
    "rustc": (("rustc",), "a.rs", "fn main() {}\n"),
    "go": (("go", "tool", "compile"), "a.go", "package main\nfunc main() {}\n"),
    "javac": (("javac",), "A.java", "class A {}\n"),
}


@dataclass
class Trials:
    """The experiments of one run. Its methods raise MachineError or OSError."""

    sandbox: Sandbox | None
    has_network: bool
    """Whether bots' builds have the network, and so the trials too."""
    _versions: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def shell(self, access: Access, bounds: Bounds, *, network: bool) -> Iterator[BuildShell]:
        """A shell for the arena's own commands, with an empty folder and home that are removed afterwards."""
        # In the cache, so that it meets the same disk as a build.
        entry = CacheEntry.scratch(cache_folder())
        try:
            entry.folder.mkdir(parents=True)
            home, mirrors = entry.place / "home", read_mirrors(passwords=network)
            shell = BuildShell(self.sandbox, entry.folder, home, access, mirrors, bounds, not network)
            shell.furnish()
            yield shell
        finally:
            with suppress(OSError):
                remove(entry.place)
            entry.release()

    def _run(self, command: Sequence[str], access: Access, files: Mapping[str, str]) -> CommandResult:
        with self.shell(access, _BOUNDS, network=self.has_network) as shell:
            for name, text in files.items():
                make_way(shell.folder, name).write_text(text, "utf-8")
            result = shell.run(command)
            if result.problem and (lack := shortage(writes=shell.places)):
                raise MachineError("The machine cannot run builds.", lack)
            return result

    def _require(self, source: Source, command: Sequence[str], files: Mapping[str, str]) -> str:
        name = command[0]
        result = self._run(command, access_to(commands_for(source, [name])), files)
        if result.problem:
            self.require_sandbox()
            title = toolchain.title if (toolchain := toolchain_of(name)) else name
            raise MissingToolchainError(
                f"{source.name} needs {title}, but {find_command(name)} does not work"
                f"{' in the sandbox' if self.sandbox else ''}: `{' '.join(command)}` {result.problem} "
                f"({one_line(result.output, 400) or 'it said nothing'}).",
                advice_for(name),
            )
        return result.output

    def require_sandbox(self) -> None:
        if self.sandbox and (result := self._run(["true"], Access({}, ()), {})).problem:
            said = one_line(result.output) or f"it {result.problem}"
            raise MachineError(f"The sandbox failed: {said}.", "Mend that, and run this again.")

    def version(self, source: Source, name: str) -> str:
        """What the command `name` says of its version, once in a run. Empty if there is no way to ask."""
        if name not in self._versions and (toolchain := toolchain_of(name)) and toolchain.trial:
            said = self._require(source, [name, toolchain.trial], {})
            # Java first repeats any options that the environment gives it.
            found = re.search(r"^(?!Picked up).*?(\d+(\.\d+)+|(?<=javac )\d+)", said, re.MULTILINE)
            self._versions[name] = found[1] if found else ""
        return self._versions.get(name, "")

    def require_working(self, source: Source, names: Iterable[str]) -> None:
        """Raise MissingToolchainError unless each of these commands starts, and each compiler compiles."""
        for name in names:
            if name in _LEAST_PROGRAMS:
                words, file, text = _LEAST_PROGRAMS[name]
                self._require(source, [*words, file], {file: text})
            else:
                self._versions.pop(name, None)
                self.version(source, name)

    def registry_trouble(self, source: Source, fetcher: Fetcher, bounds: Bounds | None = None) -> str | None:
        """Have `fetcher` get its known library now, and return why that fails, if it does."""
        with self.shell(fetcher.access(source), bounds or _BOUNDS, network=True) as shell:
            if not (result := fetcher.fetch([fetcher.known], shell)).problem:
                return None
            shell.rule_out_shortage(source.name, result)
        return why_not_fetched(result)


def why_not_fetched(result: CommandResult) -> str:
    """Say in one line why a fetch of the arena's failed."""
    if result.bound == "time":
        return "no answer came in time"
    cause = one_line(re.split(_ADVICE, result.output)[0], 400)
    return any_complaint(result.output) or cause or f"it {result.problem}"


class _VersionNeed(NamedTuple):
    refusal: str
    """A pattern for what a toolchain says when it is too old."""
    manifests: tuple[str, ...]
    asked: str
    """A pattern for the least version that is asked for, in `manifests` or in the build's command."""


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
