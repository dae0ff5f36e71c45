"""The executor for a Dask cluster, which deals batches and jobs to the workers that have their bots."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from diam_arena.bots.builds.cache import Room
from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import ATTACHED, Source
from diam_arena.engine.cluster.background import Background, running
from diam_arena.engine.cluster.catalogue import Catalogue
from diam_arena.engine.cluster.link import Link, full_address
from diam_arena.engine.cluster.remote import RemoteLost, RemoteSession, WorkerSettings
from diam_arena.engine.cluster.roll import Node, Roll
from diam_arena.engine.cluster.shipping import Outbox, PackedBot
from diam_arena.engine.cores import warmth
from diam_arena.engine.executor import Job, Stoppable, WorkerLost, WorkerStatus, bots_of, failed, local_only
from diam_arena.engine.worker import Terms
from diam_arena.errors import ArenaError, MachineError
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.settings import Settings

T = TypeVar("T")

_TRIES = 3
"""How often lost work is tried. When a cluster shrinks, it can meet several workers that are about to go."""
_STOP_AGAIN_AFTER = 0.5


class ClusterExecutor:
    """An Executor, once it has been started. If the scheduler is lost, all work fails from then on."""

    def __init__(
        self,
        settings: Settings,
        notify: Callable[[str], None],
        private: Iterable[Path],
        room: Room | None = None,
    ) -> None:
        self._link = Link(full_address(settings.cluster or ""))
        # With `auto`, whether a bot was sandboxed would depend on which worker it happened to get.
        sandboxed = settings.sandbox != "off"
        hidden = tuple(str(path.absolute()) for path in private)
        # A build with the network could read a worker's proxy password, or reach an open scheduler.
        sealed = not settings.build_network
        terms = Terms(None, settings.build_time, settings.offline, sealed, settings.trace, room)
        self._builds_can_escape = sandboxed and not (sealed or settings.offline) and self._link.is_open_to_all
        self._notify = notify
        self._depth = 1
        self._outbox = Outbox()
        self._background = Background()
        self._roll = Roll(
            self._link, self._background, WorkerSettings(sandboxed, hidden, terms), settings.jobs, self._say
        )
        self._catalogue = Catalogue(self._roll, self._background, self._outbox, self._say)

    @property
    def lost(self) -> BaseException | None:
        return self._background.failure

    def start(self) -> None:
        """Connect, and ready the workers that are there. Raises ArenaError."""
        starting = self._background.run(self._start())
        # The timeout lets Ctrl-C through on Windows.
        while not wait([starting], 0.5).done:
            pass
        starting.result()

    def enter(self, source: Source) -> Future[Program]:
        async def work(packed: PackedBot) -> Program:
            async with self._catalogue.entered(packed) as program:
                return program

        try:
            return self._background.run(work(self._pack(source)), running(self._stoppable(source.key)))
        except ArenaError as error:
            return failed(error)

    def run(
        self,
        source: Source,
        job: Job[T],
        limit: float | None = None,
        on_note: Callable[[Any], None] | None = None,
    ) -> Future[T]:
        name = secrets.token_hex(8)
        future: Future[T] = self._stoppable(name, source.key)

        async def on(node: Node) -> T:
            if not future.running() and not future.set_running_or_notify_cancel():
                raise CancelledError
            node.other_work += 1
            try:
                result: T = await node.line.follow(
                    on_note, RemoteSession.run, node.cores, name, source.key, job, limit
                )
                return result
            finally:
                node.other_work -= 1

        async def work(packed: PackedBot) -> T:
            try:
                async with self._catalogue.entered(packed):
                    return await self._deal({source.key}, on)
            except WorkerLost as error:
                raise MachineError(f"The job on {source.name} could not be run: {error}.") from None

        try:
            return self._background.run(work(self._pack(source)), future)
        except ArenaError as error:
            return failed(error)

    def forget(self, key: BotKey) -> None:
        async def work() -> None:
            self._catalogue.forget(key)

        self._background.run(work())

    def slots(self) -> int:
        return max(1, self._roll.cores * self._depth)

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        name = secrets.token_hex(8)
        return self._background.run(self._play(name, games), running(self._stoppable(name)))

    def workers(self) -> list[WorkerStatus]:
        return [
            WorkerStatus(
                each.name,
                len(each.cores),
                min(len(each.cores), each.batches + each.other_work),
                str(each.refusal or ""),
            )
            for each in list(self._roll.nodes.values())
        ]

    def close(self) -> None:
        self._background.close(self._link.close)
        self._outbox.close()

    def _stoppable(self, *names: Hashable) -> Future[Any]:
        """Make the future of work that the workers know by these names."""

        async def tell(node: Node, name: Hashable) -> None:
            # A late worker's build of a bot that was accepted is not this work's to stop.
            if not self._catalogue.is_accepted(name):
                with suppress(RemoteLost, ArenaError):
                    await node.line.call(RemoteSession.stop, name)

        async def insist() -> None:
            # The work may still be on its way to a worker.
            while not future.done():
                await asyncio.gather(*(tell(node, name) for node in self._roll.working() for name in names))
                await asyncio.sleep(_STOP_AGAIN_AFTER)

        def on_stop() -> None:
            self._background.run(insist())

        future: Future[Any] = Stoppable(on_stop)
        return future

    def _say(self, note: str) -> None:
        if not self._background.failure:
            self._notify(note)

    async def _start(self) -> None:
        waiting = f"Waiting for the scheduler at {self._link.address}."
        slow = asyncio.get_running_loop().call_later(3, self._say, waiting)
        try:
            await self._link.connect()
        finally:
            slow.cancel()
        await self._roll.start()

    def _pack(self, source: Source) -> PackedBot:
        if source.recipe.transport == ATTACHED:
            raise local_only()
        if self._builds_can_escape and source.recipe.is_built and source.origin:
            self._builds_can_escape = False
            self._say(
                "Builds have the network, so one could leave the sandbox by way of the scheduler. "
                "Unless you trust the bots, use TLS or leave out --build-network."
            )
        return self._outbox.pack(source)

    async def _play(self, name: str, games: Sequence[GameSpec]) -> list[Played]:
        keys = bots_of(games)

        async def on(node: Node) -> list[Played]:
            batch = games
            if not self._catalogue.has(node, keys):
                batch = list(takewhile(lambda spec: self._catalogue.has(node, bots_of([spec])), games))
            node.batches += 1
            try:
                played, warm = await node.line.call(RemoteSession.play, node.cores, name, batch)
            finally:
                node.batches -= 1
            node.warm.update(warm)
            # When games are quick, a second batch waits at each core to hide the way there and back.
            self._depth = 2 if len(played) > 1 else 1
            return played

        with self._catalogue.using(keys):
            return await self._deal(bots_of(games[:1]), on)

    async def _deal(self, keys: set[BotKey], work: Callable[[Node], Awaitable[T]]) -> T:
        for _ in range(_TRIES):
            node = await self._background.until(lambda: self._choose(keys))
            try:
                return await work(node)
            except RemoteLost:
                if not self._background.failure:
                    self._roll.drop(node)
            except WorkerLost as error:
                raise WorkerLost(f"{error} on {node.name}") from None
            except ArenaError as error:
                raise node.says(error) from None
            finally:
                self._background.wake()
        raise WorkerLost(f"{_TRIES} workers in a row went away with them")

    def _choose(self, keys: set[BotKey]) -> Node | None:
        """Choose a worker that has these bots and room: one with a free core first, and then the warmest."""
        self._roll.say_if_empty()
        nodes = self._roll.working()
        self._catalogue.check(nodes, keys)

        def load(node: Node) -> float:
            return (node.batches + node.other_work * self._depth) / len(node.cores)

        def merit(node: Node) -> tuple[bool, int, float]:
            warmest = max((warmth(keys, warm) for warm in node.warm.values()), default=0)
            return load(node) < 1, warmest, -load(node)

        roomy = (each for each in nodes if load(each) < self._depth and self._catalogue.has(each, keys))
        return max(roomy, key=merit, default=None)
