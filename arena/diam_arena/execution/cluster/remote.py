"""One league's place on one Dask worker: its files, its programs, and a worker process for each core.

It lasts as long as its lease, the key of the task that opened it. The scheduler forgets that key
when the coordinator lets go of it or disconnects, however it died, and so nothing outlives a league.
"""

import hashlib
import os
import pickle
import platform
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import distributed

from diam_arena.builds.program import Program
from diam_arena.errors import ArenaError, MachineError
from diam_arena.execution.cluster.builder import BuildService, Built, WorkerSettings
from diam_arena.execution.cluster.shipping import PackedBot
from diam_arena.execution.executor import Worker, WorkerLost
from diam_arena.referee.records import BotKey, GameSpec, Played
from diam_arena.system.folders import cache_folder
from diam_arena.system.machine import usable_cores
from diam_arena.system.process_tree import DETACHED
from diam_arena.system.processes import describe_exit
from diam_arena.system.sandbox import choose_sandbox
from diam_arena.text import one_line
from diam_arena.version import __version__

_sessions: dict[str, "RemoteSession"] = {}
_busy_cores: set[int] = set()
"""Shared by all remote sessions, so that two leagues on one worker take turns on a core."""
_change = threading.Condition()


class RemoteLost(Exception):
    """The Dask worker has gone, is going, or has restarted."""


class WorkerInfo(NamedTuple):
    name: str
    """For messages, and for each game's `host`."""
    machine: str
    """Equal for workers that share cores."""
    cores: list[int]


class BuildSummary(NamedTuple):
    failures: dict[str, str | None]
    """For each bot that has a Program here, its `failure`."""
    missing: dict[str, str]


@cache
def edition() -> str:
    """What must be equal wherever games are played. Every release answers under this name.

    Two installs from a repository can have one version number and different code, hence the hash.
    """
    code = hashlib.sha256()
    for package in ("diam_arena", "diam_protocol"):
        modules = Path(str(files(package))).rglob("*.py")
        for text in sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in modules):
            code.update(text)
    python = ".".join(platform.python_version_tuple()[:2])
    return f"Diam Arena {__version__} (code {code.hexdigest()[:8]}) on Python {python}"


def serve(lease: str, method: Callable[..., object], *arguments: object) -> bytes:
    """The body of every task. Its result or its error is pickled, so that Dask neither walks nor logs it."""
    answer: object
    try:
        if method is RemoteSession.open:
            _sessions[lease] = RemoteSession(lease)
        if lease not in _sessions:
            raise RemoteLost
        answer = method(_sessions[lease], *arguments)
    except (ArenaError, WorkerLost, RemoteLost) as error:
        answer = error
    except OSError as error:
        answer = MachineError(f"The machine failed: {error}. Mend that, and run the same command again.")
    except Exception:
        answer = MachineError(f"This is a bug in Diam Arena; please report it.\n{traceback.format_exc()}")
    # Whatever came of work that was cut short, it says nothing about the bots or the machine.
    return pickle.dumps(answer if lease in _sessions else RemoteLost())


class RemoteSession:
    """The coordinator calls the public methods in the order that they stand in."""

    def __init__(self, lease: str) -> None:
        self._lease = lease
        self._dask: Any = distributed.get_worker()
        command = [sys.executable, "-Pc", f"from {BuildService.__module__} import main; main()"]
        self._builder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **DETACHED)
        self._is_building = False
        self._programs: dict[BotKey, Program] | None = None
        self._workers: dict[int, Worker] = {}
        self._recent: dict[int, tuple[str, ...]] = {}

    def open(self, terms: WorkerSettings) -> WorkerInfo:
        threading.Thread(target=self._close_with_lease, daemon=True).start()
        self._terms = terms
        name = self._dask.port if self._dask.name == self._dask.address else self._dask.name
        self._name = one_line(f"{platform.node()}:{name}")
        machine = platform.node()
        with suppress(OSError):
            # Containers on one machine differ in their names, but not in this.
            machine = Path("/proc/sys/kernel/random/boot_id").read_text()
        return WorkerInfo(self._name, machine, sorted(usable_cores()))

    def set_up_sandbox(self) -> None:
        security = self._dask.security
        # Whoever holds a key of the cluster can run anything on it.
        keys = (security.tls_worker_key, security.tls_worker_cert, security.tls_client_key)
        hidden = [Path(path) for path in (*self._terms.hidden, *keys) if path and os.path.exists(path)]
        mode = "on" if self._terms.sandboxed else "off"
        self._sandbox = choose_sandbox(mode, [cache_folder(), *hidden], lambda _: None)

    def lacking(self, bots: Sequence[PackedBot]) -> list[PackedBot]:
        self._tell_builder(BuildService.lacking, bots)
        return list(self._hear_builder())

    def take(self, bot: PackedBot, offset: int, piece: bytes) -> None:
        self._tell_builder(BuildService.take, bot, offset, piece)
        self._hear_builder()

    def build(self, bots: Sequence[PackedBot]) -> str | BuildSummary:
        """Go on building as far as the next note for the user, or to the end."""
        if not self._is_building:
            self._is_building = True
            self._tell_builder(BuildService.build, bots, self._terms, self._sandbox)
        message: str | Built = self._hear_builder()
        if isinstance(message, str):
            return message
        self._programs = {program.key: program for program in message.programs.values()}
        return BuildSummary(
            {name: program.failure for name, program in message.programs.items()}, message.missing
        )

    def _tell_builder(self, *call: object) -> None:
        assert self._builder.stdin
        # If it has gone, `_hear_builder` says so.
        with suppress(OSError):
            self._builder.stdin.write(pickle.dumps(call))
            self._builder.stdin.flush()

    def _hear_builder(self) -> Any:
        assert self._builder.stdout
        try:
            message = pickle.load(self._builder.stdout)
        except (EOFError, pickle.UnpicklingError):
            how = describe_exit(self._builder.wait())
            raise MachineError(f"The process that builds bots {how}. See that worker's log.") from None
        if isinstance(message, Exception):
            raise message
        return message

    def play(self, cores: Sequence[int], games: Sequence[GameSpec]) -> list[Played]:
        """Play a batch on one of `cores`, as soon as one is free."""
        if self._programs is None:
            raise RemoteLost
        entrants = tuple(sorted(games[0].seats))
        with _change:
            _change.wait_for(lambda: not _busy_cores.issuperset(cores))
            self._check_lease()
            # The core that last had these entrants still has their processes.
            core = max(set(cores) - _busy_cores, key=lambda core: self._recent.get(core) == entrants)
            worker = self._worker_on(core)
            worker.send(games, self._programs)
            _busy_cores.add(core)
        try:
            results = worker.receive()
            self._recent[core] = tuple(sorted(results[-1].record.seats))
        except WorkerLost:
            worker.close()
            raise
        finally:
            with _change:
                _busy_cores.remove(core)
                _change.notify_all()
        for played in results:
            played.record.host = self._name
        return results

    def _worker_on(self, core: int) -> Worker:
        if core in self._workers and self._workers[core].lost:
            self._workers.pop(core).close()
        if core not in self._workers:
            self._workers[core] = Worker(core)
            self._workers[core].set_up(self._sandbox, self._terms.trace)
        return self._workers[core]

    def _check_lease(self) -> None:
        if self._lease not in _sessions:
            raise RemoteLost

    def _close_with_lease(self) -> None:
        dask = self._dask
        while self._lease in dask.state.tasks and dask.status.name not in ("closing", "closed", "failed"):
            time.sleep(0.1)
        with _change:
            del _sessions[self._lease]
            for worker in self._workers.values():
                with suppress(ValueError):  # `play` has closed it.
                    worker.stop()
        for worker in self._workers.values():
            worker.close()
        assert self._builder.stdin
        with suppress(OSError):
            self._builder.stdin.close()
        self._builder.wait()
