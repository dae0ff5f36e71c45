"""One executor's place on one Dask worker: the bots' files, and a local executor that builds and plays them.

It lasts as long as its lease, the key of the task that opened it. The scheduler forgets that key
when the coordinator lets go of it or disconnects, however it died, and so nothing outlives it.
"""

import hashlib
import os
import pickle
import platform
import queue
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import distributed

from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import Source
from diam_arena.engine.cluster.shipping import Inbox, PackedBot, without_paths
from diam_arena.engine.executor import Job, WorkerLost, stop
from diam_arena.engine.helper import Note, as_arena_error
from diam_arena.engine.local import LocalExecutor
from diam_arena.engine.worker import Terms
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.system.folders import cache_folder
from diam_arena.system.machine import usable_cores
from diam_arena.system.sandbox import choose_sandbox
from diam_arena.text import one_line
from diam_arena.version import __version__

T = TypeVar("T")

_sessions: dict[str, "RemoteSession"] = {}
_opening_or_closing = threading.Lock()


class RemoteLost(Exception):
    """The Dask worker has gone, is going, or has restarted."""


class WorkerInfo(NamedTuple):
    name: str
    """The worker's name in messages, and in each game's `host`."""
    machine: str
    """A text that is equal for workers that share cores."""
    cores: list[int]


class WorkerSettings(NamedTuple):
    """What the coordinator's settings mean for a worker."""

    sandboxed: bool
    hidden: tuple[str, ...]
    """The coordinator's private paths, in case this machine has them too."""
    terms: Terms
    """The terms of the worker's games. They have no sandbox, since each worker finds its own."""


@cache
def edition() -> str:
    """Name the code, which must be equal wherever games are played. Every release answers under this name.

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
    """Run a task, and pickle its result or its error, so that Dask neither walks nor logs it."""
    answer: object
    try:
        if method is RemoteSession.open:
            _sessions[lease] = RemoteSession(lease)
        if lease not in _sessions:
            raise RemoteLost
        answer = method(_sessions[lease], *arguments)
    except (WorkerLost, RemoteLost) as error:
        answer = error
    except Exception as error:
        answer = as_arena_error(error)
    # Whatever came of work that was cut short, it says nothing about the bots or the machine.
    return pickle.dumps(answer if lease in _sessions else RemoteLost())


class RemoteSession:
    """One executor's part of a worker. `open` and `set_up` come first, and `cores` only ever grow."""

    def __init__(self, lease: str) -> None:
        self._lease = lease
        self._dask: Any = distributed.get_worker()
        self._inbox = Inbox()
        self._executor: LocalExecutor | None = None
        self._sources: dict[BotKey, Source] = {}
        self._warm: dict[int, frozenset[BotKey]] = {}
        """The warm bots of each core, as the coordinator was last told."""
        self._news: queue.SimpleQueue[tuple[int, object]] = queue.SimpleQueue()
        self._under_way: dict[Hashable, Future[Any]] = {}

    def open(self, settings: WorkerSettings) -> WorkerInfo:
        threading.Thread(target=self._close_with_lease, daemon=True).start()
        self._settings = settings
        name = self._dask.port if self._dask.name == self._dask.address else self._dask.name
        self._name = one_line(f"{platform.node()}:{name}")
        machine = platform.node()
        with suppress(OSError):
            # Containers on one machine differ in their names, but not in this.
            machine = Path("/proc/sys/kernel/random/boot_id").read_text()
        return WorkerInfo(self._name, machine, sorted(usable_cores()))

    def set_up(self) -> None:
        security, settings = self._dask.security, self._settings
        # Whoever holds a key of the cluster can run anything on it.
        keys = (security.tls_worker_key, security.tls_worker_cert, security.tls_client_key)
        hidden = [Path(path) for path in (*settings.hidden, *keys) if path and os.path.exists(path)]
        sandbox = choose_sandbox("on" if settings.sandboxed else "off", [cache_folder(), *hidden], _ignore)
        with _opening_or_closing:
            if self._lease in _sessions:
                self._executor = LocalExecutor(settings.terms._replace(sandbox=sandbox), _ignore)

    def _on(self, cores: Sequence[int]) -> LocalExecutor:
        if not self._executor:
            raise RemoteLost
        self._executor.pool.grow(cores)
        return self._executor

    def _named(self, name: Hashable, future: Future[T]) -> Future[T]:
        self._under_way[name] = future
        future.add_done_callback(lambda _: self._under_way.pop(name, None))
        return future

    def stop(self, name: Hashable) -> None:
        """Stop the build of the bot with this key, or the job or the batch of this name, if it is here."""
        if future := self._under_way.get(name):
            stop(future)

    def lacks(self, bot: PackedBot) -> bool:
        return self._inbox.lacks(bot)

    def take(self, bot: PackedBot, offset: int, piece: bytes) -> None:
        self._inbox.take(bot, offset, piece)

    def begin(self, ticket: int, method: Callable[..., Future[Any]], arguments: Sequence[object]) -> None:
        """Start `enter` or `run`, whose notes and outcome come as `news` under `ticket`."""
        future = method(self, lambda note: self._news.put((ticket, Note(note))), *arguments)
        future.add_done_callback(lambda _: self._news.put((ticket, future.exception() or future.result())))

    def news(self) -> list[tuple[int, object]]:
        # So that this wait leaves a thread for each core's batches.
        distributed.secede()  # type: ignore[no-untyped-call, unused-ignore]
        events = [self._news.get()]
        while not self._news.empty():
            events.append(self._news.get())
        return [
            (ticket, without_paths(each) if isinstance(each, Program) else each) for ticket, each in events
        ]

    def enter(self, on_note: Callable[[Any], None], cores: Sequence[int], bot: PackedBot) -> Future[Program]:
        source = self._sources[bot.source.key] = self._inbox.source(bot)
        building = self._on(cores).enter(source, on_note)
        building.add_done_callback(lambda _: self._inbox.release(source.key))
        return self._named(source.key, building)

    def run(
        self,
        on_note: Callable[[Any], None],
        cores: Sequence[int],
        name: str,
        key: BotKey,
        job: Job[Any],
        limit: float | None,
    ) -> Future[Any]:
        return self._named(name, self._on(cores).run(self._sources[key], job, limit, on_note))

    def forget(self, key: BotKey) -> None:
        self._sources.pop(key, None)
        self._inbox.release(key)
        self._on([]).forget(key)

    def play(
        self, cores: Sequence[int], name: str, games: Sequence[GameSpec]
    ) -> tuple[list[Played], dict[int, frozenset[BotKey]]]:
        """Play a batch, and return with it the warm bots of each core where they have changed."""
        executor = self._on(cores)
        results = self._named(name, executor.submit(games)).result()
        for played in results:
            played.record.host = self._name
        warm = {
            slot.core: slot.warm for slot in executor.pool.slots if slot.warm != self._warm.get(slot.core)
        }
        self._warm.update(warm)
        return results, warm

    def _close_with_lease(self) -> None:
        dask = self._dask
        while self._lease in dask.state.tasks and dask.status.name not in ("closing", "closed", "failed"):
            time.sleep(0.1)
        with _opening_or_closing:
            del _sessions[self._lease]
        self._news.put((-1, None))
        if self._executor:
            self._executor.close()
        self._inbox.close()


def _ignore(_: str) -> None:
    pass
