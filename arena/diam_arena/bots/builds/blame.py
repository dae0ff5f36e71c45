"""Tells by experiment whether a failed build is the machine's fault.

A bot can print anything, so its output only chooses which experiments to run. The verdict comes from what
the arena measures, and from what happens to programs that are known to work.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.builds.libraries import StarterFailure
from diam_arena.bots.builds.registries import PIP, REGISTRIES, Registry, any_complaint, complaint
from diam_arena.bots.builds.shell import BuildShell, CommandResult
from diam_arena.bots.builds.toolchains import (
    MissingToolchainError,
    how_to_update,
    is_missing,
    lacking,
    start_of,
    toolchain_of,
)
from diam_arena.bots.builds.trials import Trials
from diam_arena.bots.faults import diagnose_build
from diam_arena.bots.source import Source
from diam_arena.errors import MachineError, RegistryError
from diam_arena.system.folders import cache_folder
from diam_arena.system.shortages import shortage

_NOT_FOUND = re.compile(
    r"(?<![\w./+-])([\w.+-]+)(?:: (?:command )?not found|: No such file or directory|' file not found"
    r"|\": executable file not)|linker `(\w+)` not found",
    re.IGNORECASE,
)
_CHECK_THE_NETWORK = "Check the network, and the mirror and proxy settings."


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


def not_found(output: str) -> list[str]:
    """The commands and headers that a shell or a compiler says it could not find."""
    text = "\n".join(line[:1000] for line in output.split("\n"))
    return list(dict.fromkeys(one or other for one, other in _NOT_FOUND.findall(text)))[:20]


@dataclass
class Inquiry:
    """Into one failed command of a build, whose files are still in place."""

    source: Source
    named: list[str]
    """The commands that the bot's manifest names for its build."""
    shell: BuildShell
    result: CommandResult
    trials: Trials
    rebuild_calls: Callable[[list[str]], list[str]]
    """Builds again with stand-ins for these commands or headers, and gives those that the build used."""
    lacks_fetch: bool
    """Whether --offline kept the bot from libraries that it is allowed."""

    def rule_out_the_machine(self, starter: StarterFailure | None) -> None:
        """Raises MachineError, or MissingToolchainError if other bots may still be built."""
        self.shell.rule_out_shortage(self.source.name, self.result)
        self.trials.require_sandbox()
        self.trials.require_working(self.source, self.named)
        self._versions()
        # A starter that could not fetch says nothing about a bot that has its libraries already.
        if starter and (not _fetch_complaint(starter.result) or _fetch_complaint(self.result)):
            raise starter_error(self.source, starter, self.trials)
        for registry in REGISTRIES:
            if not self.shell.offline:
                self._online(registry)
            elif self.lacks_fetch:
                self._offline(registry)
        missing = [name for name in not_found(self.result.output) if toolchain_of(name) and is_missing(name)]
        if missing and (used := self.rebuild_calls(missing)):
            raise lacking(self.source, used)

    @property
    def may_pass(self) -> bool:
        """Whether the trouble may have been the machine's, and over before the experiments began."""
        said = any(complaint(each, self.result.output) for each in REGISTRIES if self._declares(each))
        return not self.result.bound and (self.result.saw_memory_kill or (said and not self.shell.offline))

    def _versions(self) -> None:
        for name, need in _VERSION_NEEDS.items():
            if re.search(need.refusal, self.result.output) and not is_missing(name):  # noqa: SIM102
                if gap := _version_gap(self.source, name, self.trials):
                    raise MissingToolchainError(f"{self.source.name} {gap}")
        # rustup obeys a file of the bot's, so the command that worked in an empty folder may fail in this.
        has_own_choice = {"rust-toolchain", "rust-toolchain.toml"} & set(self.source.files)
        if has_own_choice and "cargo" in self.named and self.shell.anew().run(["cargo", "-V"]).problem:
            raise MissingToolchainError(
                f"{self.source.name} needs the version of Rust that its rust-toolchain file names. "
                "In its folder, run: rustup toolchain install"
            )

    def _declares(self, registry: Registry) -> bool:
        return registry.manifest in self.source.files or not set(registry.tools).isdisjoint(self.named)

    def _uses(self, registry: Registry) -> bool:
        return self._declares(registry) or bool(self.rebuild_calls(list(registry.tools)))

    def _online(self, registry: Registry) -> None:
        # A registry that never answers leaves a build silent until its time is up.
        has_waited = self.result.bound == "time" and self._declares(registry)
        if has_waited or (complaint(registry, self.result.output) and self._uses(registry)):  # noqa: SIM102
            if said := self.trials.unreachable(self.source, registry):
                raise RegistryError(
                    f"{self.source.name} could not fetch what it needs, and the arena could not fetch "
                    f'a known package either: "{said}". {_CHECK_THE_NETWORK}'
                )

    def _offline(self, registry: Registry) -> None:
        said = complaint(registry, self.result.output, offline=True)
        if said and (self.source.recipe.requirements if registry is PIP else self._uses(registry)):
            raise MissingToolchainError(
                f"{self.source.name} could not fetch what it needs, because --offline leaves a build only "
                f'the starters\' libraries: "{said}". Build it once without --offline.'
            )


def starter_error(source: Source, failure: StarterFailure, trials: Trials) -> MachineError:
    """For a bot that was made from a starter which fails on this machine even when untouched."""
    starter, untouched, result, was_built = failure
    if lack := shortage(writes=[cache_folder()], runs=[cache_folder()]):
        return MachineError(f"The machine could not build {source.name}. {lack}")
    if said := _fetch_complaint(result):
        return RegistryError(
            f"{source.name} could not fetch what it needs, and the arena could not fetch the {starter.title} "
            f'starter\'s libraries either: "{said}". {_CHECK_THE_NETWORK}'
        )
    gaps = (_version_gap(untouched, name, trials) for name in _VERSION_NEEDS)
    cause = diagnose_build(result.output, untouched, Path(os.devnull), f"it {result.problem}").headline
    gap = next(filter(None, gaps), None)
    return MissingToolchainError(
        f"{source.name} was made from the {starter.title} starter, and on this machine even the untouched "
        f"starter does not {'start' if was_built else 'build'} ({cause}). "
        + (f"It {gap}" if gap else f"Install what {untouched.folder / 'README.md'} lists.")
    )


def _fetch_complaint(result: CommandResult) -> str | None:
    return any_complaint(result.output, offline=True)


def _version_gap(source: Source, name: str, trials: Trials) -> str | None:
    """Completes a sentence, if the bot's own files ask for a later `name` than the machine has."""
    need = _VERSION_NEEDS[name]
    texts = [start_of(source, manifest) for manifest in need.manifests]
    texts += [" ".join(source.recipe.build)] if name == "javac" else []
    asked = [
        _RUST_EDITIONS.get(each, each) for each in re.findall(need.asked, "\n".join(texts), re.MULTILINE)
    ]
    wanted = max(asked, key=_numbers, default="")
    if not wanted or not (found := trials.version(source, name)) or _numbers(found) >= _numbers(wanted):
        return None
    return f"needs {name} {wanted} or later, but this machine has {found}. {how_to_update(name)}"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
