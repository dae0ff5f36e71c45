"""One build, from a fresh copy to a verdict. It is imported only when there is something to build."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from diam_arena.bots.builds import packages
from diam_arena.bots.builds.blame import Inquiry, not_found
from diam_arena.bots.builds.fetching import WHEELS
from diam_arena.bots.builds.libraries import Libraries
from diam_arena.bots.builds.manifests import ManifestError
from diam_arena.bots.builds.mirrors import read_mirrors
from diam_arena.bots.builds.program import BuildFailure
from diam_arena.bots.builds.registries import REGISTRIES, wanted_the_network
from diam_arena.bots.builds.runnable import unrunnable
from diam_arena.bots.builds.shell import HOME, Attempt, Bounds, BuildShell
from diam_arena.bots.builds.toolchains import KNOWN, commands_for
from diam_arena.bots.builds.trials import Trials
from diam_arena.bots.faults import diagnose_build
from diam_arena.bots.source import Source
from diam_arena.errors import OutOfMemoryError
from diam_arena.game import cures
from diam_arena.game.records import Diagnosis
from diam_arena.system.commands import Access, access_to, find_command, is_system
from diam_arena.system.file_trees import remove, size_of
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import Sandbox

_CURES = {
    "time": cures.SLOW_BUILD,
    "memory": cures.BUILD_MEMORY,
    "disk": cures.BUILD_DISK,
    "free disk": cures.BUILD_DISK,
    "free memory": cures.BUILD_MEMORY,
    "processes": cures.BUILD_PROCESSES,
}


@dataclass
class BuildSteps:
    """Takes each build of a run from a fresh copy to a verdict."""

    sandbox: Sandbox | None
    notify: Callable[[str], None]
    bounds: Bounds
    offline: bool
    sealed: bool

    def __post_init__(self) -> None:
        self._has_network = not (self.offline or self.sealed)
        self._mirrors = read_mirrors(passwords=self._has_network)
        self._must_warn = bool(self.sandbox and self._mirrors.passwords)
        self.trials = Trials(self.sandbox, self._has_network)

    def build(self, source: Source, folder: Path, home: Path, log: Path) -> BuildFailure | None:
        """Build a copy in `folder`, and write the output to `log`. Raises MachineError or OSError."""
        # What has piled up over many edits must not count against this one.
        if size_of(home) > self.bounds.disk // 2:
            remove(home)
        libraries = Libraries(source, self.trials, self.notify, self.offline, self.sealed, self.bounds)
        try:
            # Before the copy is made, whose files must look newer than the starter's to a compiler's cache.
            with libraries.lent_to(home):
                self._announce(source)
                return self._build(source, folder, home, log, libraries)
        except ManifestError as error:
            self.notify(f"{source.name} {error}.\nLikely cure: {cures.MEND_LIBRARIES}")
            return BuildFailure(f"{error}.", "", Diagnosis(str(error), cure=cures.MEND_LIBRARIES))

    def _build(
        self, source: Source, folder: Path, home: Path, log: Path, libraries: Libraries
    ) -> BuildFailure | None:
        recipe = source.recipe
        named = commands_for(source, [*recipe.build[:1], *recipe.needs])
        access = self._access(source, named, folder)
        offline = not self._has_network
        shell = BuildShell(
            self.sandbox, folder, home, access, self._mirrors, self.bounds, offline, source.confinement
        )
        for is_last in (False, True):
            shell = shell.anew()
            shell.begin(source)
            shown = access.visible if self.sandbox else None
            if recipe.build and (failure := unrunnable(source, "build", folder, shown)):
                return failure
            attempt = shell.build(source)
            # A full disk is for the inquiry to name.
            with suppress(OSError):
                log.write_text(attempt.output, "utf-8")
            if attempt.result.problem is None:
                return None
            # No experiment is needed, and none could be made on a disk that it has filled.
            if attempt.result.took_too_much:
                break
            if not is_last and (locks := self._locks_in_the_way(source, attempt.output)):
                self.notify(
                    f"Building {source.name} again without {locks[0]}, which names versions not at hand."
                )
                shell.left_out = locks
                continue
            inquiry = Inquiry(source, named, shell, attempt.result, self.trials, not libraries.may_fetch)
            inquiry.rule_out_the_machine(libraries.starter_error)
            if is_last or not inquiry.may_pass:
                break
            self.notify(f"Building {source.name} again, in case the trouble was the machine's.")
        if attempt.result.saw_memory_kill and not attempt.result.bound:
            raise OutOfMemoryError(
                f"The machine ran out of memory each time that {source.name} was built.",
                "Close other programs, or give it more.",
            )
        return self._failure(source, attempt, self._hint(named, attempt.output), folder, log)

    def _locks_in_the_way(self, source: Source, output: str) -> tuple[str, ...]:
        """List the bot's lock files that may have failed a build without the network.

        An author's lock file has the versions of the day it was made, seldom those that the arena has.
        """
        locked = (each for each in REGISTRIES.values() if not self._has_network and each.lock in source.files)
        return tuple(each.lock for each in locked if each.complaint(output, offline=True))

    def _announce(self, source: Source) -> None:
        self.notify(f"Building {source.name}.")
        if self._must_warn and source.origin:
            self._must_warn = False
            self.notify(
                "Builds can read the password in your proxy or mirror settings. "
                "To withhold it, leave out --build-network."
            )

    def _access(self, source: Source, named: Iterable[str], folder: Path) -> Access:
        # A Makefile or a script may call any toolchain.
        access = access_to([*named, *commands_for(source, KNOWN)] if source.origin else named)
        has_packages = source.recipe.requirements
        env = packages.environment(folder if has_packages else None, sandboxed=bool(self.sandbox))
        if self.sealed:
            env["PIP_FIND_LINKS"] = f"{HOME}/{WHEELS}"
        python = packages.pip_access().visible if has_packages else python_paths()
        return Access(access.env | env, (*python, *access.visible))

    def _hint(self, named: list[str], output: str) -> str:
        for name in not_found(output) if self.sandbox else ():
            if name not in named and (path := find_command(name)) and not is_system(path):
                return cures.LIST_IN_NEEDS.format(name)
        return cures.NO_BUILD_NETWORK if self.sealed and wanted_the_network(output) else ""

    def _failure(self, source: Source, attempt: Attempt, hint: str, folder: Path, log: Path) -> BuildFailure:
        what = f"failed to build: {attempt.title} {attempt.result.problem}"
        found, is_named = diagnose_build(attempt.output, source, folder, what)
        if bound := attempt.result.bound:
            found, is_named = Diagnosis(what, cure=_CURES[bound], log=found.log), False
        found = replace(found, cure=hint or found.cure)
        lines = [
            f"{source.name} failed to build: {found.headline}"
            if is_named
            else f"{source.name} {found.cause}.",
            *(f"    {line}" for line in found.log.split("\n")),
            found.cure and f"Likely cure: {found.cure}",
            f"Its output is in {log}",
        ]
        self.notify("\n".join(filter(str.strip, lines)))
        return BuildFailure(f"{what}.", attempt.output, found)
