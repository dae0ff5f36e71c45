"""Keeps the roll of a cluster's workers: readies each as it joins, and shares out the cores.

At the start, an unfit worker is an error. One that joins later is named and given no work, since it should
not end a night's games.
"""

import asyncio
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import TypeVar

from diam_arena.engine.cluster.background import Background
from diam_arena.engine.cluster.link import SAME_INSTALL, Link, SessionLine
from diam_arena.engine.cluster.remote import RemoteLost, RemoteSession, WorkerInfo, WorkerSettings, edition
from diam_arena.errors import ArenaError, MachineError
from diam_arena.game.records import BotKey
from diam_arena.text import count

Error = TypeVar("Error", bound=ArenaError)

_ROLL_CALL_SECONDS = 0.25


@dataclass(eq=False)
class Node:
    address: str
    threads: int
    line: SessionLine
    name: str
    info: WorkerInfo | None = None
    """What the worker says of itself, once it is fit to play."""
    refusal: MachineError | None = None
    cores: list[int] = field(default_factory=list)
    batches: int = 0
    other_work: int = 0
    """The builds and jobs that the worker has in hand."""
    built: set[BotKey] = field(default_factory=set)
    unbuilt: dict[BotKey, ArenaError] = field(default_factory=dict)
    """The reason for each bot that the worker cannot have."""
    warm: dict[int, frozenset[BotKey]] = field(default_factory=dict)
    """The warm bots of each core, as last heard."""
    shipping: asyncio.Lock = field(default_factory=asyncio.Lock)

    def says(self, error: Error) -> Error:
        named = copy(error)
        named.cause = f"Worker {self.name}: {error.cause}"
        return named


class Roll:
    """A cluster's workers. `jobs` caps their cores, and `on_cores` is told when one gets its first."""

    def __init__(
        self,
        link: Link,
        background: Background,
        terms: WorkerSettings,
        jobs: int | None,
        notify: Callable[[str], None],
    ) -> None:
        self.nodes: dict[str, Node] = {}
        self.cores = 0
        self.on_cores: Callable[[Node], None] = lambda _: None
        self._link = link
        self._background = background
        self._terms = terms
        self._jobs = jobs
        self._notify = notify
        self._edition = edition()
        self._has_started = False
        self._has_said_empty = False
        background.on_failure = self._let_go

    async def start(self) -> None:
        """Ready the workers that are there, and from then on those that join. Raises MachineError."""
        await self._call()
        self._background.spawn(self._watch())
        await self._background.until(lambda: all(node.info for node in self.nodes.values()))
        self._has_started = True
        self._allot_cores()
        if self.nodes:
            self._notify(f"Playing on {count(self.cores, 'core')} of {count(len(self.nodes), 'worker')}.")

    def working(self) -> list[Node]:
        """Return the nodes that have cores. Raises MachineError if there are workers, and all are unfit."""
        nodes = self.nodes.values()
        if nodes and len(refusals := [each.refusal for each in nodes if each.refusal]) == len(nodes):
            raise refusals[0].with_traceback(None)
        return [node for node in nodes if node.cores]

    def say_if_empty(self) -> None:
        if not self.nodes and not self._has_said_empty:
            self._has_said_empty = True
            self._notify(
                f"Waiting for a worker. Start one with: dask worker {self._link.address} --host ITS-ADDRESS"
            )

    def drop(self, *nodes: Node) -> None:
        """Strike off workers that have gone. Raises MachineError if it is the scheduler that has."""
        self._link.check()
        gone = [each for each in nodes if self.nodes.get(each.address) is each]
        for node in gone:
            del self.nodes[node.address]
            node.line.drop()
            if node.info and not self._background.failure:
                self._notify(f"Worker {node.name} is gone. Any games that it had are played again.")
        if gone:
            self._allot_cores()

    def _let_go(self) -> None:
        for node in self.nodes.values():
            node.line.drop()

    async def _watch(self) -> None:
        while not self._background.failure:
            await asyncio.sleep(_ROLL_CALL_SECONDS)
            await self._call()

    async def _call(self) -> None:
        present = await self._link.workers()
        self.drop(*(node for address, node in self.nodes.items() if address not in present))
        for address, threads in present.items():
            if address not in self.nodes and not self._background.failure:
                self.nodes[address] = Node(address, threads, SessionLine(self._link, address), address)
                self._has_said_empty = False
                self._background.spawn(self._enlist(self.nodes[address]))

    async def _enlist(self, node: Node) -> None:
        try:
            if (theirs := await node.line.edition()) != self._edition:
                raise MachineError(
                    f"It has {theirs}, but this machine has {self._edition}.", f"{SAME_INSTALL}"
                )
            info = await node.line.open(self._terms)
            node.name = info.name
            await node.line.call(RemoteSession.set_up)
        except RemoteLost:
            self.drop(node)
            return
        except MachineError as error:
            node.refusal = node.says(error)
            node.line.drop()
            if not self._has_started:
                raise node.refusal from None
            if any(not each.refusal for each in self.nodes.values()):
                self._notify(f"{node.refusal} It is given no games.")
        else:
            node.info = info
        self._allot_cores()
        if self._has_started and node.info:
            self._notify(f"Worker {node.name} joins with {count(len(node.cores), 'core')}.")

    def _allot_cores(self) -> None:
        """Give each thread a core, and no core twice: sharing one would cheat a game's bots of time."""
        fit = [(node, node.info) for node in self.nodes.values() if node.info]
        taken = {(info.machine, core) for node, info in fit for core in node.cores}
        idle = [node for node, _ in fit if not node.cores]
        # In turns, so that workers that share a machine share its cores, and --jobs spreads over machines.
        for turn in range(max((node.threads for node, _ in fit), default=0) if self._has_started else 0):
            for node, info in fit:
                if len(node.cores) == turn < node.threads and len(taken) != self._jobs:
                    node.cores += [core for core in info.cores if (info.machine, core) not in taken][:1]
                    taken.update((info.machine, core) for core in node.cores[turn:])
        self.cores = len(taken)
        for node in idle:
            if node.cores:
                self.on_cores(node)
        self._background.wake()
