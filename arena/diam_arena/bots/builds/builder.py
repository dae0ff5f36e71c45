"""Turns a Source into a Program: a copy in the cache, built once for each content."""

import hashlib
import os
import platform
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from diam_arena.bots.builds import packages
from diam_arena.bots.builds.cache import CacheEntry, Room, prune
from diam_arena.bots.builds.program import BuildFailure, Program
from diam_arena.bots.builds.runnable import unrunnable
from diam_arena.bots.builds.toolchains import (
    KNOWN,
    MissingToolchainError,
    commands_for,
    is_header,
    is_missing,
    lacking,
    toolchain_of,
)
from diam_arena.bots.contents import copy_files
from diam_arena.bots.manifest import REQUIREMENTS_FILE
from diam_arena.bots.source import ATTACHED, PYTHON, Source, expand
from diam_arena.errors import MachineError, missing_extra
from diam_arena.game import solver
from diam_arena.system.commands import Access, access_to, find_command, is_bare, launchable
from diam_arena.system.file_trees import walk
from diam_arena.system.folders import cache_folder, is_noexec
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import Sandbox
from diam_arena.system.shortages import shortage

if TYPE_CHECKING:
    from diam_arena.bots.builds.steps import BuildSteps

__all__ = ["Builder", "MissingToolchainError"]

_NATIVE_LIBRARY = re.compile(r"\.(node|so[.\d]*)$")


@dataclass
class Builder:
    """Builds the bots of one run, or finds them in the cache."""

    sandbox: Sandbox | None
    notify: Callable[[str], None]
    limit_ms: int | None = 600_000
    offline: bool = False
    sealed: bool = False
    """Whether builds get their libraries from the arena and have no network. This needs the sandbox."""
    memory_bytes: int = 4 << 30
    disk_bytes: int = 4 << 30
    room: Room | None = None
    """A server's bounds on disk, which take the place of `disk_bytes` and the cache's own."""
    _failures: dict[Path, BuildFailure] = field(default_factory=dict, init=False)
    _has_copied: bool = field(default=False, init=False)
    _must_prune: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.sealed = self.sealed and bool(self.sandbox)

    def require(self, source: Source) -> None:
        """Raise MissingToolchainError if the machine lacks what `source` needs.

        It is quick, so call it for all entrants before any long build.
        """
        if source.recipe.transport != ATTACHED:
            self._require(_as_allowed(source), headers=True)

    def _require(self, source: Source, *, headers: bool) -> None:
        recipe = source.recipe
        if recipe.uses_solver and not solver.available():
            error = missing_extra("solver", f"The bot {source.name}")
            raise MissingToolchainError(error.cause, error.cure)
        # An unknown command is more likely a slip of the author's, unless it is declared as a need.
        wanted = [name for name in _commands(source) if toolchain_of(name) or name in recipe.needs]
        wanted += filter(is_header, recipe.needs if headers else ())
        if missing := list(filter(is_missing, wanted)):
            raise lacking(source, missing)
        if recipe.requirements and headers and not packages.find_pip():
            raise MissingToolchainError(
                f"{source.name} has a {REQUIREMENTS_FILE}, but {sys.executable} has no pip.",
                "Install pip into the arena's environment.",
            )

    def prepare(self, source: Source) -> Program:
        """Build `source` unless the cache has it, and return it as a Program.

        Raises MachineError, or its kind MissingToolchainError if other bots may still be built.

        A failed build gives a Program with a `failure`. It is not cached, so the next run tries again. The
        Program's folder stays in the cache until `cache.release` is given it, or this process ends.
        """
        if source.recipe.transport == ATTACHED:
            return _attached_program(source)
        source = _as_allowed(source)
        self._require(source, headers=False)
        try:
            folder, failure = self._built(source)
            _require_runnable_disk(source, folder)
        except OSError as error:
            cause = f"Cannot build {source.name} in {cache_folder()}."
            if lack := shortage(error, writes=[cache_folder()]):
                raise MachineError(cause, lack) from None
            cure = "Mend that, or set DIAM_ARENA_CACHE to another folder."
            raise MachineError(f"{cause} {error}.", cure) from None
        access, command = _access_to_run(source), expand(source.recipe.run)
        env = packages.environment(folder, sandboxed=bool(self.sandbox))
        visible = (*python_paths(), *access.visible)
        failure = failure or unrunnable(source, "run", folder, visible if self.sandbox else None)
        program = Program(
            name=source.name,
            folder=folder,
            command=(launchable(command[0], folder), *command[1:], *source.args),
            version=source.version,
            transport=source.recipe.transport,
            env=access.env | (env if source.recipe.requirements else {}) | dict(source.env),
            visible=visible,
            failure=failure.detail if failure else None,
            imports=packages.imported_by(source, folder),
            neighbours=source.neighbours,
            build_log=failure.output if failure else "",
            diagnosis=failure.diagnosis if failure else None,
        )
        if source.confinement and not program.failure:
            from diam_arena.bots.builds.confinement import confine

            return confine(program, source.confinement)
        return program

    def _built(self, source: Source) -> tuple[Path, BuildFailure | None]:
        leased: list[CacheEntry] = []

        def lease(name: str) -> CacheEntry:
            leased.append(CacheEntry(cache_folder(), name))
            return leased[-1]

        try:
            entry, failure = self._find_or_build(source, lease)
            leased.remove(entry)
            return entry.folder, failure
        finally:
            for other in leased:
                other.release()
            if self._must_prune:
                self._must_prune = False
                (self.room.prune if self.room else prune)(cache_folder())

    def _find_or_build(
        self, source: Source, lease: Callable[[str], CacheEntry]
    ) -> tuple[CacheEntry, BuildFailure | None]:
        """Return the cache's entry for `source`, and the failure if its build failed.

        A build is shared by all bots of that content only if it began with an empty home.

        Otherwise a bot could spoil its own downloads, take on a rival's files, and so alter the rival.
        """
        key = self._key(source)
        owner = _hash(source.origin or source.name, *self._conditions(source))
        shared = lease(key)
        if shared.is_ready():
            return shared, None
        if not source.recipe.is_built:
            self._try_out(source)
            with shared.locked(lambda: None):
                if not shared.is_ready():
                    shared.clear()
                    copy_files(source, shared.folder)
                    shared.finish()
            # Copies are small and many, so only a run's first is worth a look at the whole cache.
            self._must_prune, self._has_copied = not self._has_copied, True
            return shared, None
        private = lease(f"{key}-{owner}")
        if private.is_ready() or private.place in self._failures:
            return private, self._failures.get(private.place)
        self.require(source)
        self._try_out(source)
        home = lease(f"home-{owner}")
        self._must_prune = True

        def on_wait() -> None:
            self.notify(f"Waiting for another run's build of {source.name}.")

        with home.locked(on_wait):
            entry = private if home.folder.exists() and not shared.is_ready() else shared
            with entry.locked(on_wait):
                failure = None if entry.is_ready() else self._build(source, entry, home)
        if failure:
            self._failures[private.place] = failure
        return entry, failure

    def _build(self, source: Source, entry: CacheEntry, home: CacheEntry) -> BuildFailure | None:
        entry.clear()
        is_finished = False
        try:
            if failure := self._steps.build(source, entry.folder, home.folder, entry.place / "build.log"):
                return failure
            entry.finish()
            is_finished = True
            return None
        finally:
            with suppress(OSError):
                if not is_finished:
                    entry.clear()
                # A server builds each upload once, so nothing in its home would be used again.
                if self.room:
                    home.clear()
                home.weigh()

    def _key(self, source: Source) -> str:
        """Name the cache's entry for `source`.

        What was built with one toolchain or Python may not run with the next.
        """
        recipe = source.recipe
        facts: list[object] = []
        if recipe.is_built:
            programs = filter(None, map(find_command, _commands(source)))
            facts = [platform.machine(), *((path.resolve(), path.stat().st_mtime) for path in programs)]
        if recipe.requirements or PYTHON in recipe.build:
            facts.append(sys.version)
        if recipe.uses_solver:
            facts.append(solver.build_key())
        return f"{source.digest}-{_hash(*self._conditions(source), *facts)}"

    def _conditions(self, source: Source) -> tuple[object, ...]:
        """List what a build of `source` could reach.

        Nothing that it made or left is used under other conditions.
        """
        return bool(self.sandbox), self.sealed, source.confinement, source.libraries

    @cached_property
    def _steps(self) -> "BuildSteps":
        from diam_arena.bots.builds.shell import Bounds
        from diam_arena.bots.builds.steps import BuildSteps

        bounds = Bounds(self.limit_ms, self.memory_bytes, self.disk_bytes)
        if self.room:
            bounds = bounds._replace(disk=self.room.build, keep_free=self.room.keep_free)
        return BuildSteps(self.sandbox, self.notify, bounds, self.offline, self.sealed)

    def _try_out(self, source: Source) -> None:
        for name in commands_for(source, source.recipe.run[:1]):
            self._steps.trials.version(source, name)


def _require_runnable_disk(source: Source, folder: Path) -> None:
    """Raise MachineError if the cache's disk forbids running this bot.

    An interpreter can read a script from any disk, but no program or native library runs from some.
    """
    if is_noexec(cache_folder()):
        program = source.recipe.run[0]
        is_own = not is_bare(program) and not os.path.isabs(program)
        if is_own or any(_NATIVE_LIBRARY.search(path) for path, _ in walk(folder)):
            raise MachineError(
                f"The machine cannot run {source.name}.", shortage(runs=[cache_folder()]) or ""
            )


def _as_allowed(source: Source) -> Source:
    """Return `source` as its confinement lets it be built.

    A bot that is kept to a list gets the packages on it, not those that it asks for.
    """
    if source.is_kept_to_a_list:
        return replace(source, recipe=replace(source.recipe, requirements=False))
    return source


def _commands(source: Source) -> list[str]:
    recipe = source.recipe
    return commands_for(source, [*recipe.build[:1], *recipe.run[:1], *recipe.needs])


def _access_to_run(source: Source) -> Access:
    names = _commands(source)
    if not names and PYTHON in source.recipe.run[0]:
        return Access({}, ())
    # A shell script may call any toolchain.
    if {"sh", "bash", "env"} & set(commands_for(source, source.recipe.run[:1])):
        names += commands_for(source, KNOWN)
    return access_to(names)


def _hash(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _attached_program(source: Source) -> Program:
    """Make the Program of an attached bot, which has a token in place of a build.

    Its token stays the same from run to run, so that it can be saved in an IDE's run configuration.
    """
    path = cache_folder() / "attach-secret"
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        path.write_bytes(os.urandom(32))
    token = hashlib.blake2b(source.name.encode(), key=path.read_bytes(), digest_size=12).hexdigest()
    return Program(
        source.name, source.folder, source.recipe.run, ATTACHED, source.version, env={"DIAM_TOKEN": token}
    )
