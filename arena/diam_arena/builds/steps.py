"""One build, from a fresh copy to a verdict. It is imported only when there is something to build."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from diam_arena.bots.requirements import FILE as REQUIREMENTS_FILE
from diam_arena.bots.source import Source, expand
from diam_arena.builds import requirements
from diam_arena.builds.blame import machines_fault, not_found, says_disk_is_full
from diam_arena.builds.mirrors import read_mirrors
from diam_arena.builds.program import BuildFailure
from diam_arena.builds.runnable import why_unrunnable
from diam_arena.builds.shell import Bounds, BuildShell
from diam_arena.builds.toolchains import KNOWN, MissingToolchainError, advice_for, commands_for, toolchain_of
from diam_arena.errors import MachineError
from diam_arena.system.commands import Access, access_to, find_command, is_system, worth_showing
from diam_arena.system.file_trees import remove, size_of
from diam_arena.system.processes import shell_command
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import Sandbox
from diam_arena.text import one_line

_SHOWN_LINES = 30
_NEARLY_FULL = 32 << 20
_TRIAL = Bounds(120_000, 4 << 30, 1 << 30)


@dataclass
class BuildSteps:
    """What the builds of one run share."""

    sandbox: Sandbox | None
    notify: Callable[[str], None]
    bounds: Bounds
    offline: bool
    _working: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._mirrors = read_mirrors(passwords=not self.offline)
        self._must_warn = bool(self.sandbox and self._mirrors.passwords)

    def build(self, source: Source, folder: Path, home: Path, log: Path) -> BuildFailure | None:
        """Build the copy in `folder`, and write the output to `log`. Raises MachineError or OSError."""
        recipe = source.recipe
        self.notify(f"Building {source.name}.")
        if self._must_warn and source.origin:
            self._must_warn = False
            self.notify(
                "Builds can read the password in your proxy or mirror settings. --offline withholds it."
            )
        # What has piled up over many edits must not count against this one.
        if size_of(home) > self.bounds.disk // 2:
            remove(home)
        named = commands_for(source, [*recipe.build[:1], *recipe.needs])
        access = self._access(source, named, folder)
        shown = access.visible if self.sandbox else None
        if recipe.build and (why := why_unrunnable(recipe.build, "build", folder, shown)):
            return BuildFailure(why)
        shell = self._shell(folder, home, access, self.bounds)
        shell.confinement = source.confinement
        if self.sandbox and (trial := shell.run(["true"])).problem and "bwrap: " in trial.output:
            raise MachineError(
                f"The sandbox failed: {one_line(trial.output)}. Mend that, and run this again."
            )
        steps: dict[str, tuple[str, ...]] = {}
        if recipe.requirements:
            command = (sys.executable, "-Pm", requirements.__name__, shell.home_inside)
            steps[f"pip install -r {REQUIREMENTS_FILE}"] = command
        if recipe.build:
            steps[one_line(shell_command(recipe.build), 150)] = expand(recipe.build)
        output = ""
        for title, step in steps.items():
            problem, said = shell.run(step)
            output += f"$ {title}\n{said}"
            if problem:
                self._check_disk(source, shell, said)
            log.write_text(output, "utf-8")
            if problem:
                self._check_machine(source, named, said, log)
                what = f"failed to build: {title} {problem}.{self._hint(named, said)}"
                self.notify(f"{source.name} {what}{_shown(said, log)}")
                return BuildFailure(what + _excerpt(said), output)
        return None

    def _access(self, source: Source, named: Iterable[str], folder: Path) -> Access:
        # A Makefile or a script may call any toolchain.
        access = access_to([*named, *commands_for(source, KNOWN)] if source.origin else named)
        pip = requirements.find_pip() if source.recipe.requirements else None
        return Access(
            access.env | requirements.environment(folder if pip else None, sandboxed=bool(self.sandbox)),
            (*python_paths(), *access.visible, *worth_showing([pip] if pip else [])),
        )

    def _shell(self, folder: Path, home: Path, access: Access, bounds: Bounds) -> BuildShell:
        shell = BuildShell(self.sandbox, folder, home, access, self._mirrors, bounds, self.offline)
        try:
            shell.furnish()
        except OSError:
            remove(home)
            shell.furnish()
        return shell

    def _check_disk(self, source: Source, shell: BuildShell, output: str) -> None:
        free = shell.free_space()
        # A tool that ran out of room has often removed its half-written files by now.
        if free < _NEARLY_FULL or (
            says_disk_is_full(output) and (free < self.bounds.disk or "quota" in output)
        ):
            raise MissingToolchainError(
                f"The disk that holds {shell.folder} filled up while {source.name} was built. "
                "Free some space, or set DIAM_ARENA_CACHE to a folder on another disk."
            )

    def _check_machine(self, source: Source, named: Iterable[str], output: str, log: Path) -> None:
        self.try_out(source, named)
        if fault := machines_fault(source, output, offline=self.offline):
            raise MissingToolchainError(f"{fault} The build's output is in {log}.")

    def _hint(self, named: list[str], output: str) -> str:
        for name in not_found(output) if self.sandbox else ():
            if name not in named and (path := find_command(name)) and not is_system(path):
                return f' For the sandbox to show {name}, add needs = ["{name}"] to bot.toml.'
        return ""

    def try_out(self, source: Source, commands: Iterable[str]) -> None:
        """Raises MissingToolchainError for a toolchain that fails even with nothing of the bot's near."""
        for name in commands:
            toolchain = toolchain_of(name)
            if name in self._working or not toolchain or not toolchain.trial:
                continue
            with tempfile.TemporaryDirectory(prefix="diam-trial-", ignore_cleanup_errors=True) as scratch:
                folder = Path(scratch, "empty")
                folder.mkdir()
                access = access_to(commands_for(source, [name]))
                shell = self._shell(folder, Path(scratch, "home"), access, _TRIAL)
                problem, said = shell.run([name, toolchain.trial])
            if problem:
                raise MissingToolchainError(
                    f"{source.name} needs {toolchain.title}, but {find_command(name)} does not work"
                    f"{' in the sandbox' if self.sandbox else ''}: `{name} {toolchain.trial}` {problem} "
                    f"({one_line(said, 400) or 'it said nothing'}). {advice_for(name)}"
                )
            self._working.add(name)


def _from_first_error(output: str) -> list[str]:
    """A compiler's first error is the one to read."""
    lines = [line[:300] for line in output.strip().split("\n")]
    first = next((at for at, line in enumerate(lines) if re.search(r"\b(error[:\[\] ]|ERROR\b)", line)), None)
    return lines if first is None else lines[first:]


def _shown(output: str, log: Path) -> str:
    lines = [line[:300] for line in output.strip().split("\n")]
    if len(lines) > _SHOWN_LINES:
        rest = _from_first_error(output)
        lines = rest[:_SHOWN_LINES] if rest != lines else [*lines[:15], "...", *lines[-15:]]
    return "".join(f"\n    {line}" for line in lines) + f"\nIts output is in {log}" if output.strip() else ""


def _excerpt(output: str) -> str:
    """Short enough to leave a detail within its 1,000 bytes."""
    text = "\n".join(_from_first_error(output))
    if len(text) > 650:
        text = f"{text[:400]}\n...\n{text[-245:]}"
    return f" It said:\n{text}" if text else ""
