"""Turns a Source into a Program: a copy in the cache, built once for each content."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diam_arena import solver
from diam_arena.bots.contents import digest_of
from diam_arena.bots.log import Log, with_log_end
from diam_arena.bots.program import PYTHON, Program, Source
from diam_arena.errors import MachineError, missing_extra
from diam_arena.system import pipes
from diam_arena.system.folders import cache_folder, locked
from diam_arena.system.machine import clean_environment
from diam_arena.system.processes import describe_exit, launch
from diam_arena.system.python import python_paths
from diam_arena.system.sandbox import SCRATCH, Sandbox
from diam_arena.text import span


class MissingToolchainError(MachineError):
    """The machine lacks something that a bot needs, which is not the bot's fault."""


@dataclass(frozen=True)
class Builder:
    sandbox: Sandbox | None
    notify: Callable[[str], None]
    limit_ms: int | None = 600_000
    offline: bool = False

    def prepare(self, source: Source) -> Program:
        """Raises MachineError, or its kind MissingToolchainError. A failed build gives a `failure`."""
        key = f"{source.digest}-{'sandbox' if self.sandbox else 'plain'}"
        if source.recipe.uses_solver:
            if not solver.available():
                raise MissingToolchainError(str(missing_extra("solver", f"The bot {source.name}")))
            key += f"-{solver.build_key()}"
        home = cache_folder() / "bots" / key
        folder, stamp = home / "bot", home / "stamp"
        failure = None
        try:
            home.mkdir(parents=True, exist_ok=True)
            with locked(home / "lock", wait=True):
                if not stamp.exists() or stamp.read_text() != _state(folder):
                    stamp.unlink(missing_ok=True)
                    _copy(source, folder)
                    failure = self._build(source, folder) if source.recipe.build else None
                    if not failure:
                        stamp.write_text(_state(folder))
        except OSError as error:
            raise MachineError(f"Cannot copy {source.name} to {home}: {error}. Free some space.") from None
        return Program(
            name=source.name,
            folder=folder,
            command=_expand(source.recipe.run),
            transport=source.recipe.transport,
            visible=python_paths(),
            failure=failure or _why_unrunnable(source.recipe.run[0], folder),
            neighbours=source.neighbours,
        )

    def _build(self, source: Source, folder: Path) -> str | None:
        self.notify(f"Building {source.name}.")
        command = _expand(source.recipe.build)
        if problem := _why_unrunnable(source.recipe.build[0], folder):
            return problem
        reading, writing = pipes.pipe_from_bot()
        log = Log(reading)
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": writing, "stderr": writing}
        if self.sandbox:
            env = clean_environment(SCRATCH)
            tree = self.sandbox.launch(
                command, env, folder=folder, visible=python_paths(), building=True, **streams
            )
        else:
            tree = launch(command, dict(os.environ), cwd=folder, **streams)
        os.close(writing)
        deadline = time.monotonic() + (self.limit_ms or float("inf")) / 1000
        try:
            while (status := tree.exit_status()) is None and time.monotonic() < deadline:
                log.drain(20)
        finally:
            tree.kill()
            output = log.text()
            log.close()
        if status == 0:
            return None
        how = (
            f"took more than {span((self.limit_ms or 0) / 1000)}" if status is None else describe_exit(status)
        )
        return with_log_end(f"failed to build: {' '.join(source.recipe.build)} {how}.", output)


def _expand(command: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word.replace(PYTHON, sys.executable) for word in command)


def _copy(source: Source, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name in source.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source.folder / name, folder / name, follow_symlinks=False)
    if digest_of(folder, source.files, source.recipe) != source.digest:
        raise MachineError(f"The files of {source.name} changed as they were copied. Run this again.")


def _state(folder: Path) -> str:
    """Shows whether a copy has been written to, as a bot without a sandbox can."""
    stats = ((str(path), path.lstat()) for path in sorted(folder.rglob("*")))
    return hashlib.sha256(json.dumps([(n, s.st_size, s.st_mtime_ns) for n, s in stats]).encode()).hexdigest()


def _why_unrunnable(word: str, folder: Path) -> str | None:
    if PYTHON in word:
        return None
    if os.path.basename(word) == word:
        if shutil.which(word):
            return None
        hint = f'write "./{word}"' if (folder / word).exists() else "check its spelling in bot.toml"
        return f'cannot start: there is no command "{word}"; {hint}.'
    if not (folder / word).is_file():
        return f'cannot start: its program "{word}" is missing. Check run and build in bot.toml.'
    if not os.access(folder / word, os.X_OK):
        return f'cannot start: its program "{word}" is not executable. Run: chmod +x {word}'
    return None
