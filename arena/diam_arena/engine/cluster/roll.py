"""Keeps the roll of a cluster's workers: readies each as it joins, and shares out the cores.

At the start, an unfit worker is an error. One that joins later is named and given no work, since it should
not end a night's games.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from diam_arena.engine.cluster.background import Background
from diam_arena.engine.cluster.link import SAME_INSTALL, Line, Link
from diam_arena.engine.cluster.remote import RemoteLost, RemoteSession, WorkerInfo, WorkerSettings, edition
from diam_arena.errors import ArenaError, MachineError
from diam_arena.game.records import BotKey
from diam_arena.text import count

Error = TypeVar("Error", bound=ArenaError)

_ROLL_CALL_SECONDS = 0.25


@dataclass(eq=False)
class Member:
    address: str
    threads: int
    line: Line
    name: str
    info: WorkerInfo | None = None
    """Set once it is fit to play."""
    refusal: MachineError | None = None
    cores: list[int] = field(default_factory=list)
    batches: int = 0
    other_work: int = 0
    """The builds and jobs that it has in hand."""
    built: set[BotKey] = field(default_factory=set)
    unbuilt: dict[BotKey, ArenaError] = field(default_factory=dict)
    """Why it cannot have a bot."""
    warm: dict[int, frozenset[BotKey]] = field(default_factory=dict)
    """By core, as last heard."""
    shipping: asyncio.Lock = field(default_factory=asyncio.Lock)

    def says(self, error: Error) -> Error:
        return type(error)(f"Worker {self.name}: {error}")


class Roll:
    """`jobs` caps the cores. `on_cores` is told of each member when it gets its first."""

    def __init__(
        self,
        link: Link,
        background: Background,
        terms: WorkerSettings,
        jobs: int | None,
        notify: Callable[[str], None],
    ) -> None:
        self.members: dict[str, Member] = {}
        self.cores = 0
        self.on_cores: Callable[[Member], None] = lambda _: None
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
        await self._background.until(lambda: all(member.info for member in self.members.values()))
        self._has_started = True
        self._allot_cores()
        if self.members:
            self._notify(f"Playing on {count(self.cores, 'core')} of {count(len(self.members), 'worker')}.")

    def working(self) -> list[Member]:
        """The members that have cores. Raises MachineError if there are workers, and all are unfit."""
        members = self.members.values()
        if members and len(refusals := [each.refusal for each in members if each.refusal]) == len(members):
            raise refusals[0].with_traceback(None)
        return [member for member in members if member.cores]

    def say_if_empty(self) -> None:
        if not self.members and not self._has_said_empty:
            self._has_said_empty = True
            self._notify(
                f"Waiting for a worker. Start one with: dask worker {self._link.address} --host ITS-ADDRESS"
            )

    def drop(self, *members: Member) -> None:
        """Strike off workers that have gone. Raises MachineError if it is the scheduler that has."""
        self._link.check()
        gone = [each for each in members if self.members.get(each.address) is each]
        for member in gone:
            del self.members[member.address]
            member.line.drop()
            if member.info and not self._background.failure:
                self._notify(f"Worker {member.name} is gone. Any games that it had are played again.")
        if gone:
            self._allot_cores()

    def _let_go(self) -> None:
        for member in self.members.values():
            member.line.drop()

    async def _watch(self) -> None:
        while not self._background.failure:
            await asyncio.sleep(_ROLL_CALL_SECONDS)
            await self._call()

    async def _call(self) -> None:
        present = await self._link.workers()
        self.drop(*(member for address, member in self.members.items() if address not in present))
        for address, threads in present.items():
            if address not in self.members and not self._background.failure:
                self.members[address] = Member(address, threads, Line(self._link, address), address)
                self._has_said_empty = False
                self._background.spawn(self._enlist(self.members[address]))

    async def _enlist(self, member: Member) -> None:
        try:
            if (theirs := await member.line.edition()) != self._edition:
                raise MachineError(f"It has {theirs}, but this machine has {self._edition}. {SAME_INSTALL}")
            info = await member.line.open(self._terms)
            member.name = info.name
            await member.line.call(RemoteSession.set_up)
        except RemoteLost:
            self.drop(member)
            return
        except MachineError as error:
            member.refusal = member.says(error)
            member.line.drop()
            if not self._has_started:
                raise member.refusal from None
            if any(not each.refusal for each in self.members.values()):
                self._notify(f"{member.refusal} It is given no games.")
        else:
            member.info = info
        self._allot_cores()
        if self._has_started and member.info:
            self._notify(f"Worker {member.name} joins with {count(len(member.cores), 'core')}.")

    def _allot_cores(self) -> None:
        """A core for each thread, and no core twice: a game that shared one would cheat its bots of time."""
        fit = [(member, member.info) for member in self.members.values() if member.info]
        taken = {(info.machine, core) for member, info in fit for core in member.cores}
        idle = [member for member, _ in fit if not member.cores]
        # In turns, so that workers that share a machine share its cores, and --jobs spreads over machines.
        for turn in range(max((member.threads for member, _ in fit), default=0) if self._has_started else 0):
            for member, info in fit:
                if len(member.cores) == turn < member.threads and len(taken) != self._jobs:
                    member.cores += [core for core in info.cores if (info.machine, core) not in taken][:1]
                    taken.update((info.machine, core) for core in member.cores[turn:])
        self.cores = len(taken)
        for member in idle:
            if member.cores:
                self.on_cores(member)
        self._background.wake()
