"""Runs a build's commands, within bounds, with what fetching needs and nothing else of the user's."""

import math
import os
import re
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from diam_arena.bots.builds.mirrors import Mirrors, account
from diam_arena.bots.builds.packages import LISTING, pip_command
from diam_arena.bots.builds.program import Program
from diam_arena.bots.builds.toolchains import is_header
from diam_arena.bots.contents import copy_files
from diam_arena.bots.manifest import REQUIREMENTS_FILE, wanted_in
from diam_arena.bots.source import Confinement, Source, expand
from diam_arena.errors import FullDiskError, MachineError
from diam_arena.system.capacity import memory_kills
from diam_arena.system.commands import Access, launchable
from diam_arena.system.file_trees import make_way, remove, size_of, size_of_deleted, walk
from diam_arena.system.folders import cache_folder, takes_bytes
from diam_arena.system.launching import UnrunnableError, start
from diam_arena.system.machine import clean_environment, usable_cores
from diam_arena.system.process_tree import MARK, ProcessTree
from diam_arena.system.processes import describe_exit, shell_command
from diam_arena.system.sandbox import BOT_FOLDER, MOST_THREADS, Sandbox
from diam_arena.system.shortages import shortage
from diam_arena.text import one_line, span

HOME = "/build-home"
# A compiler for each core of a large machine would pass the limits on memory and threads.
_MOST_JOBS = 8
_LOOK_EVERY = 0.01
_MEASURE_EVERY = 0.1
_STAND_INS = ".stand-ins"
# As the log spells them out. Maven writes some even when it is told not to.
_COLOUR = re.compile(r"\\x1b\[[\d;]*[mK]")
_FULL = 8 << 20
# A tool that runs out of room removes its files at once, so the last free space may never be seen.
_NEARLY_FULL = 128 << 20
# When a server runs short, a build that has taken more than any starter's does is itself the cause.
_FAIR_DISK = 100 << 20
_FAIR_MEMORY = 768 << 20
_FULL_DISK = re.compile(
    r"no space left on device|disk quota exceeded|not enough space on the disk|ENOSPC", re.I
)
_OFFLINE = {
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "MAVEN_ARGS": "--offline",
    "NPM_CONFIG_OFFLINE": "true",
    "PIP_NO_INDEX": "1",
}


class Bounds(NamedTuple):
    """The most time, memory and disk that a build may take."""

    ms: int | None
    memory: int
    disk: int
    keep_free: int = 0
    """On a server, the free space at which a build is stopped. Elsewhere it is 0."""


Bound = Literal["time", "memory", "disk", "processes", "free disk", "free memory"]


class CommandResult(NamedTuple):
    """How one command of a build ended."""

    problem: str | None
    """What went wrong, in words that complete a sentence that starts with the command, or None."""
    output: str
    bound: Bound | None = None
    """The limit that the command passed, if any."""
    least_free: Mapping[Path, int] = {}
    """The fewest free bytes that were seen in each of the shell's `places` while the command ran."""
    saw_memory_kill: bool = False
    """Whether the system killed some process for want of memory while the command ran."""

    @property
    def took_too_much(self) -> bool:
        """Whether the command itself used up disk or memory, so that no shortage is the machine's."""
        return self.bound in ("disk", "free disk", "free memory")


class Attempt(NamedTuple):
    """One try at a build: the title and result of its last command, and the output of them all."""

    title: str
    result: CommandResult
    output: str


@dataclass
class BuildShell:
    """The place in which a build's commands run, with one allowance of time for them all.

    `home` is the bot's own, and lasts. Without a sandbox, a build has the user's environment as well.
    """

    sandbox: Sandbox | None
    folder: Path
    home: Path
    access: Access
    mirrors: Mirrors
    bounds: Bounds
    offline: bool
    confinement: Confinement | None = None
    left_out: tuple[str, ...] = ()
    """Files of the bot that `begin` leaves out."""
    _began: float = field(default_factory=time.monotonic, init=False)
    _next_measuring: float = field(default=0.0, init=False)
    _next_weighing: float = field(default=0.0, init=False)
    _least_free: dict[Path, int] = field(default_factory=dict, init=False)
    _began_with: int = field(default=0, init=False)
    _most_held: int = field(default=0, init=False)
    _most_memory: int = field(default=0, init=False)
    _has_stand_ins: bool = field(default=False, init=False)

    def anew(self) -> "BuildShell":
        """The same shell with all of its time, and no stand-ins."""
        return replace(self)

    @property
    def places(self) -> list[Path]:
        """A folder on each disk that its commands must write to."""
        temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
        is_used = not self.sandbox and os.path.isdir(temporary)
        return [self.folder, *([Path(temporary)] if is_used else [])]

    @property
    def home_inside(self) -> str:
        return HOME if self.sandbox else str(self.home)

    def begin(self, source: Source) -> None:
        """Put a fresh copy of `source` in the folder, and ready the home. Raises MachineError or OSError."""
        remove(self.folder)
        copy_files(source, self.folder)
        for name in self.left_out:
            remove(self.folder / name)
        try:
            self.furnish()
        except OSError:
            remove(self.home)
            self.furnish()

    def calls_among(self, source: Source, names: Iterable[str]) -> list[str]:
        """Build `source` again, and return those of these commands or headers that its build uses."""
        again = self.anew()
        again.begin(source)
        signs = again._stand_in_for(names)
        output = again.build(source).output
        return [name for name, sign in signs.items() if sign in output]

    def _stand_in_for(self, names: Iterable[str]) -> dict[str, str]:
        """Make each of these commands or headers fail with a sign of its own, by which its use shows."""
        signs = {name: f"used-{os.urandom(8).hex()}" for name in names}
        folder = make_way(self.folder, _STAND_INS)
        folder.mkdir()
        for name, sign in signs.items():
            text = f"#error {sign}\n" if is_header(name) else f"#!/bin/sh\necho {sign} >&2\nexit 127\n"
            (folder / name).write_bytes(text.encode())
            (folder / name).chmod(0o755)
        self._has_stand_ins = True
        return signs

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

    def _job(self, command: Sequence[str], variables: Mapping[str, str]) -> Program:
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
        # Maven ends before Java's optimising compiler can repay what it costs.
        env["MAVEN_OPTS"] = f"-XX:TieredStopAtLevel=1 {env.get('MAVEN_OPTS', '')}".rstrip()
        if self.offline:
            env |= _OFFLINE | {name: value for name, value in env.items() if value.startswith("file:")}
        env |= {**self.access.env, **variables, "NO_COLOR": "1", MARK: f"build-{os.urandom(12).hex()}"}
        if self._has_stand_ins:
            stand_ins = os.path.join(BOT_FOLDER if self.sandbox else self.folder, _STAND_INS)
            for name in ("PATH", "CPATH"):
                env[name] = os.pathsep.join(filter(None, [stand_ins, env.get(name)]))
        named = [path for path in self.mirrors.visible if not self._is_system_file(path)]
        words = (launchable(command[0], self.folder), *command[1:])
        job = Program("a build", self.folder, words, env=env, visible=(*self.access.visible, *named))
        if self.confinement:
            from diam_arena.bots.builds.confinement import confine

            return confine(job, self.confinement)
        return job

    def _mounts(self) -> list[str]:
        passwd = str(self.home.with_name("passwd"))
        mounts = ["--bind", str(self.home), HOME, "--ro-bind", passwd, "/etc/passwd"]
        # Mounted one by one, since a link such as resolv.conf may lead out of sight.
        for path in self.mirrors.system_files:
            mounts += ["--ro-bind-try", str(path), str(path)]
        return mounts

    def _is_system_file(self, path: Path) -> bool:
        return any(path.is_relative_to(shown) for shown in self.mirrors.system_files)

    def build(self, source: Source) -> Attempt:
        """Install the requirements of `source` and run its build, in the copy that `begin` made."""
        recipe = source.recipe
        steps: dict[str, tuple[str, ...]] = {}
        if recipe.requirements:
            make_way(self.folder, LISTING).write_text(wanted_in(source.folder), "utf-8-sig")
            steps[f"pip install -r {REQUIREMENTS_FILE}"] = pip_command("install", self.home_inside)
        if recipe.build:
            steps[one_line(shell_command(recipe.build), 150)] = expand(recipe.build)
        output = ""
        for title, step in steps.items():
            result = self.run(step)
            output += f"$ {title}\n{result.output}"
            if result.problem:
                break
        return Attempt(title, result, output)

    def run(self, command: Sequence[str], **variables: str) -> CommandResult:
        """Run `command` in the time that this shell has left. Raises MachineError or OSError."""
        job, kills = self._job(command, variables), memory_kills()
        if self.bounds.keep_free and not self._began_with:
            self._began_with = self._weigh()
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
            end = running.watch(lambda: self._passed(running.tree), _LOOK_EVERY)
            output = _COLOUR.sub("", running.log.text())
        for password in self.mirrors.passwords:
            output = output.replace(password, "****")
        self._note_free_space()
        saw_memory_kill = memory_kills() > kills
        bound = self._bound_passed(end, saw_memory_kill)
        output = output.replace(f"{self.folder}{os.sep}", "")
        return CommandResult(self._problem(bound or end), output, bound, self._least_free, saw_memory_kill)

    def _bound_passed(self, end: int | Bound, saw_memory_kill: bool) -> Bound | None:
        """Name the bound that ended a command. Raises FullDiskError if others have used up the disk."""
        if not isinstance(end, int) and end != "free disk":
            return end
        if self._weigh() > self.bounds.disk:
            return "disk"
        if not self.bounds.keep_free:
            return None
        if self._is_crowding:
            return "free disk"
        if self._spare < 0:
            cause = f"The disk that holds {cache_folder()} has too little room for a build."
            raise FullDiskError(cause, "Free some space.")
        return "free memory" if end and saw_memory_kill and self._most_memory > _FAIR_MEMORY else None

    @property
    def _spare(self) -> float:
        """The fewest bytes that a server's disk has had to spare during the build."""
        return self._least_free.get(self.folder, math.inf) - self.bounds.keep_free

    @property
    def _is_crowding(self) -> bool:
        """Whether a build on a server has taken more than is fair, and more than it leaves."""
        return bool(self.bounds.keep_free) and self._most_held - self._began_with > max(
            _FAIR_DISK, self._spare
        )

    def rule_out_shortage(self, name: str, result: CommandResult) -> None:
        """Raise MachineError if a command for the bot `name` failed while the machine lacked something."""
        if result.took_too_much:
            return
        is_said = bool(_FULL_DISK.search(result.output))
        for place, free in result.least_free.items():
            if free < _FULL or (
                is_said and (free < _NEARLY_FULL or not takes_bytes(place, _NEARLY_FULL // 4))
            ):
                is_cache = place == self.folder
                raise FullDiskError(
                    f"The disk that holds {cache_folder() if is_cache else place} filled up while "
                    f"{name} was built.",
                    f"Free some space, or set "
                    f"{'DIAM_ARENA_CACHE' if is_cache else 'TMPDIR'} to a folder on another disk.",
                )
        if lack := shortage(writes=self.places, runs=[self.folder]):
            raise MachineError(f"The machine could not build {name}.", lack)

    def _unlock(self) -> None:
        self.folder.chmod(0o755)
        self.home.chmod(0o700)

    def _note_free_space(self) -> None:
        for place in self.places:
            with suppress(OSError):
                # A file system that does not count its space gives a total of 0.
                if (disk := shutil.disk_usage(place)).total:
                    self._least_free[place] = min(disk.free, self._least_free.get(place, disk.free))

    def _passed(self, tree: ProcessTree) -> Bound | None:
        self._note_free_space()
        if self._spare < 0 or self._is_crowding:
            self._weigh(tree)
            return "free disk"
        if (now := time.monotonic()) < self._next_measuring:
            return None
        self._next_measuring = now + _MEASURE_EVERY
        if self.bounds.ms and now - self._began > self.bounds.ms / 1000:
            return "time"
        usage = tree.usage()
        self._most_memory = max(self._most_memory, usage.resident)
        if usage.resident > self.bounds.memory and tree.unshared_memory() > self.bounds.memory:
            return "memory"
        if usage.processes > MOST_THREADS:
            return "processes"
        if now >= self._next_weighing:
            if self._weigh(tree) > self.bounds.disk:
                return "disk"
            self._next_weighing = now + 20 * (time.monotonic() - now)
        return None

    def _weigh(self, tree: ProcessTree | None = None) -> int:
        """Return the bytes that the build holds. On a server, the deleted files of its `tree` count."""
        held = size_of(self.folder) + size_of(self.home)
        if tree and self.bounds.keep_free:
            held += size_of_deleted(tree.threads(), self.folder)
        self._most_held = max(self._most_held, held)
        return held

    def _problem(self, end: int | Bound) -> str | None:
        if isinstance(end, str):
            return {
                "time": f"took more than {span((self.bounds.ms or 0) / 1000)}, the limit set by --build-time",
                "memory": f"used more than {self.bounds.memory >> 20:,} MB of memory",
                "disk": f"wrote more than {self.bounds.disk >> 20:,} MB",
                "free disk": f"wrote {self._most_held >> 20:,} MB, more than the server has room for",
                "free memory": f"used {self._most_memory >> 20:,} MB of memory, more than the server has",
                "processes": f"started more than {MOST_THREADS} processes",
            }[end]
        # Nothing inside the sandbox can signal bubblewrap itself.
        if end < 0 and self.sandbox:
            raise MachineError(f"A build's sandbox {describe_exit(end)} from outside.", "Run this again.")
        return describe_exit(end) if end else None
