"""Runs a build's commands, within bounds, with what fetching needs and nothing else of the user's."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.source import Confinement
from diam_arena.builds.mirrors import Mirrors, account
from diam_arena.builds.program import Program
from diam_arena.errors import MachineError
from diam_arena.system.commands import Access, launchable
from diam_arena.system.file_trees import make_way, size_of, walk
from diam_arena.system.launching import UnrunnableError, start
from diam_arena.system.machine import clean_environment, usable_cores
from diam_arena.system.process_tree import MARK, ProcessTree
from diam_arena.system.processes import describe_exit
from diam_arena.system.sandbox import MOST_THREADS, Sandbox
from diam_arena.text import span

HOME = "/build-home"
# A compiler for each core of a large machine would pass the limits on memory and threads.
_MOST_JOBS = 8
_LOOK_EVERY = 0.1
# As the log spells them out. Maven writes some even when it is told not to.
_COLOUR = re.compile(r"\\x1b\[[\d;]*[mK]")
_OFFLINE = {
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "MAVEN_ARGS": "--offline",
    "NPM_CONFIG_OFFLINE": "true",
    "PIP_NO_INDEX": "1",
}


class Bounds(NamedTuple):
    ms: int | None
    memory: int
    disk: int


class CommandResult(NamedTuple):
    problem: str | None
    """Completes a sentence that starts with the command. None if it succeeded."""
    output: str


@dataclass
class BuildShell:
    """`home` is the bot's own, and lasts. Without a sandbox, a build has the user's environment as well."""

    sandbox: Sandbox | None
    folder: Path
    home: Path
    access: Access
    mirrors: Mirrors
    bounds: Bounds
    offline: bool
    confinement: Confinement | None = None
    _began: float = field(default_factory=time.monotonic)
    _next_weighing: float = 0.0

    @property
    def home_inside(self) -> str:
        return HOME if self.sandbox else str(self.home)

    def furnish(self) -> None:
        """Ready the home, which an earlier build may have left in any state. Raises OSError."""
        make_way(self.home, "tmp").mkdir()
        if self.sandbox:
            for name, text in self.mirrors.files.items():
                make_way(self.home, name).write_text(text, "utf-8", "replace")
            self.home.with_name("passwd").write_text(account(HOME))
        # Maven would remember for a day that a download failed.
        for path, _ in walk(self.home):
            if path.endswith(".lastUpdated") and os.path.isfile(path):
                os.unlink(path)

    def _job(self, command: Sequence[str]) -> Program:
        is_other_user = self.confinement and self.confinement.user is not None
        if self.sandbox or is_other_user:
            jobs = str(min(len(usable_cores()), _MOST_JOBS))
            env = clean_environment(HOME) | self.mirrors.env
            env |= {"TMPDIR": f"{HOME}/tmp", "CARGO_BUILD_JOBS": jobs, "GOMAXPROCS": jobs}
        else:
            env = dict(os.environ)
        if not is_other_user:
            # Cargo's compiled libraries then outlast an edit, and stay out of the built copy.
            env["CARGO_BUILD_BUILD_DIR"] = os.path.join(self.home_inside, "cargo-build")
        if self.offline:
            env |= _OFFLINE | {name: value for name, value in env.items() if value.startswith("file:")}
        env |= self.access.env | {"NO_COLOR": "1", MARK: f"build-{os.urandom(12).hex()}"}
        named = [path for path in self.mirrors.visible if not self._is_system_file(path)]
        words = (launchable(command[0], self.folder), *command[1:])
        job = Program("a build", self.folder, words, env=env, visible=(*self.access.visible, *named))
        if self.confinement:
            from diam_arena.builds.confinement import confine

            return confine(job, self.confinement)
        return job

    def _mounts(self) -> list[str]:
        mounts = [
            "--bind",
            str(self.home),
            HOME,
            "--ro-bind",
            str(self.home.with_name("passwd")),
            "/etc/passwd",
        ]
        # Mounted one by one, since a link such as resolv.conf may lead out of sight.
        for path in self.mirrors.system_files:
            mounts += ["--ro-bind-try", str(path), str(path)]
        return mounts

    def _is_system_file(self, path: Path) -> bool:
        return any(path.is_relative_to(shown) for shown in self.mirrors.system_files)

    def run(self, command: Sequence[str]) -> CommandResult:
        """All the commands of a shell share its time. Raises MachineError or OSError."""
        job = self._job(command)
        with ExitStack() as resources:
            resources.callback(self._unlock)
            try:
                running = start(
                    job,
                    self.sandbox,
                    resources,
                    mounts=self._mounts(),
                    building=True,
                    network=not self.offline,
                )
            except UnrunnableError as error:
                return CommandResult(f"could not be run ({error})", "")
            problem = self._problem(running.watch(lambda: self._excess(running.tree), _LOOK_EVERY))
            output = _COLOUR.sub("", running.log.text())
        for password in self.mirrors.passwords:
            output = output.replace(password, "****")
        return CommandResult(problem, output.replace(f"{self.folder}{os.sep}", ""))

    def _unlock(self) -> None:
        self.folder.chmod(0o755)
        self.home.chmod(0o700)

    def _excess(self, tree: ProcessTree) -> str | None:
        now = time.monotonic()
        if self.bounds.ms and now - self._began > self.bounds.ms / 1000:
            return f"took more than {span(self.bounds.ms / 1000)}, the limit set by --build-time"
        usage = tree.usage()
        if usage.resident > self.bounds.memory and tree.unshared_memory() > self.bounds.memory:
            return f"used more than {self.bounds.memory >> 20:,} MB of memory"
        if usage.processes > MOST_THREADS:
            return f"started more than {MOST_THREADS} processes"
        if now < self._next_weighing:
            return None
        problem = self._overflow()
        self._next_weighing = now + 20 * (time.monotonic() - now)
        return problem

    def _problem(self, end: int | str) -> str | None:
        if isinstance(end, str):
            return end
        # Nothing inside the sandbox can signal bubblewrap itself.
        if end < 0 and self.sandbox:
            raise MachineError(f"A build's sandbox {describe_exit(end)} from outside. Run this again.")
        return self._overflow() or (describe_exit(end) if end else None)

    def _overflow(self) -> str | None:
        if size_of(self.folder) + size_of(self.home) > self.bounds.disk:
            return f"wrote more than {self.bounds.disk >> 20:,} MB"
        return None

    def free_space(self) -> int:
        return shutil.disk_usage(self.folder).free
