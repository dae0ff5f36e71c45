"""Tells by experiment whether a failed build is the machine's fault.

A bot can print anything, so its output only chooses which experiments to run. The verdict comes from what
the arena measures, and from what happens to programs that are known to work.
"""

import re
from dataclasses import dataclass

from diam_arena.bots.builds.fetching import FETCHERS
from diam_arena.bots.builds.libraries import STARTERS, untouched_starter
from diam_arena.bots.builds.registries import CHECK_THE_NETWORK, REGISTRIES, Registry, any_complaint
from diam_arena.bots.builds.shell import BuildShell, CommandResult
from diam_arena.bots.builds.toolchains import MissingToolchainError, is_missing, lacking, toolchain_of
from diam_arena.bots.builds.trials import Trials, too_old
from diam_arena.bots.source import Source
from diam_arena.errors import MachineError, RegistryError

_NOT_FOUND = re.compile(
    r"(?<![\w./+-])([\w.+-]+)(?:: (?:command )?not found|: No such file or directory|' file not found"
    r"|\": executable file not)|linker `(\w+)` not found",
    re.IGNORECASE,
)


def not_found(output: str) -> list[str]:
    """The commands and headers that a shell or a compiler says it could not find."""
    text = "\n".join(line[:1000] for line in output.split("\n"))
    return list(dict.fromkeys(one or other for one, other in _NOT_FOUND.findall(text)))[:20]


@dataclass
class Inquiry:
    """The experiments on one failed command of a build, whose files are still in place."""

    source: Source
    named: list[str]
    """The commands that the bot's manifest names for its build."""
    shell: BuildShell
    result: CommandResult
    trials: Trials
    lacks_fetch: bool
    """Whether --offline kept the bot from libraries that it is allowed."""

    def rule_out_the_machine(self, starter_error: MachineError | None) -> None:
        """Raise MachineError if the fault is the machine's. `starter_error` is what the bot's starter met."""
        source, output = self.source, self.result.output
        self.shell.rule_out_shortage(source.name, self.result)
        self.trials.require_sandbox()
        self.trials.require_working(source, self.named)
        self._rule_out_versions()
        # A starter that could not fetch says nothing about a bot that has its libraries already.
        if starter_error and (
            not isinstance(starter_error, RegistryError) or any_complaint(output, offline=True)
        ):
            raise starter_error
        for language, registry in REGISTRIES.items():
            if not self.shell.offline:
                self._rule_out_outage(language, registry)
            elif self.lacks_fetch:
                self._rule_out_offline(language, registry)
        missing = [name for name in not_found(output) if toolchain_of(name) and is_missing(name)]
        if missing and (used := self.shell.calls_among(source, missing)):
            raise lacking(source, used)

    @property
    def may_pass(self) -> bool:
        """Whether the trouble may have been the machine's, and over before the experiments began."""
        said = any(each.complaint(self.result.output) for each in REGISTRIES.values() if self._declares(each))
        return not self.result.bound and (self.result.saw_memory_kill or (said and not self.shell.offline))

    def _rule_out_versions(self) -> None:
        if found := too_old(self.source, self.trials, self.result.output):
            need, cure = found
            starters = (
                too_old(untouched_starter(each), self.trials, self.result.output) for each in STARTERS
            )
            missing = [] if found in starters else [need.removeprefix("needs ").partition(",")[0]]
            raise MissingToolchainError(f"{self.source.name} {need}", cure, missing)
        # rustup obeys a file of the bot's, so the command that worked in an empty folder may fail in this.
        has_own_choice = {"rust-toolchain", "rust-toolchain.toml"} & set(self.source.files)
        if has_own_choice and "cargo" in self.named and self.shell.anew().run(["cargo", "-V"]).problem:
            raise MissingToolchainError(
                f"{self.source.name} needs the version of Rust that its rust-toolchain file names.",
                "In its folder, run: rustup toolchain install",
                ["the version of Rust that its rust-toolchain file names"],
            )

    def _rule_out_outage(self, language: str, registry: Registry) -> None:
        # A registry that never answers leaves a build silent until its time is up.
        has_waited = self.result.bound == "time" and self._declares(registry)
        if has_waited or (registry.complaint(self.result.output) and self._uses(registry)):
            # pip stands in for a tool with which the arena cannot fetch.
            fetchers = filter(None, map(FETCHERS.get, (language, "python")))
            fetcher = next((each for each in fetchers if each.is_installed), None)
            if fetcher and (said := self.trials.registry_trouble(self.source, fetcher)):
                raise RegistryError(
                    f"{self.source.name} could not fetch what it needs, and the arena could not fetch "
                    f'a known package either: "{said}".',
                    CHECK_THE_NETWORK,
                )

    def _rule_out_offline(self, language: str, registry: Registry) -> None:
        said = registry.complaint(self.result.output, offline=True)
        if said and (self.source.recipe.requirements if language == "python" else self._uses(registry)):
            raise MissingToolchainError(
                f"{self.source.name} could not fetch what it needs, because --offline leaves a build only "
                f'the starters\' libraries: "{said}".',
                "Build it once without --offline.",
            )

    def _declares(self, registry: Registry) -> bool:
        return registry.manifest in self.source.files or not set(registry.tools).isdisjoint(self.named)

    def _uses(self, registry: Registry) -> bool:
        return self._declares(registry) or bool(self.shell.calls_among(self.source, registry.tools))
