"""Keeps the roll of a cluster's workers, readies each as it joins, and deals batches to them.

All of it runs in one event loop, on a thread of its own. Until the league starts, an unfit worker is an
error. One that joins later is named and given no games, since it should not end a night's work.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from diam_arena.bots.source import Source
from diam_arena.builds.batch import Skip
from diam_arena.builds.builder import MissingToolchainError
from diam_arena.errors import ArenaError, MachineError
from diam_arena.execution.cluster.builder import WorkerSettings
from diam_arena.execution.cluster.link import SAME_INSTALL, Line, Link, full_address
from diam_arena.execution.cluster.remote import BuildSummary, RemoteLost, RemoteSession, WorkerInfo, edition
from diam_arena.execution.cluster.shipping import PIECE_BYTES, Outbox
from diam_arena.execution.executor import WorkerLost
from diam_arena.referee.records import GameSpec, Played
from diam_arena.text import count

T = TypeVar("T")

_ROLL_CALL_SECONDS = 0.25
_UPLOADS_AT_ONCE = 4
_TRIES = 3
"""When a cluster shrinks, one batch can meet several workers that are about to go."""


@dataclass(eq=False)
class _Member:
    address: str
    threads: int
    line: Line
    name: str
    info: WorkerInfo | None = None
    """Set once it is fit to play."""
    refusal: MachineError | None = None
    cores: list[int] = field(default_factory=list)
    batches: int = 0

    def says(self, trouble: object) -> str:
        return f"Worker {self.name}: {trouble}"


class ClusterExecutor:
    """`jobs` caps the games at once. `skip` is told of a bot whose toolchain a worker lacks."""

    def __init__(
        self,
        address: str,
        sources: Sequence[Source],
        terms: WorkerSettings,
        jobs: int | None,
        notify: Callable[[str], None],
        skip: Skip,
    ) -> None:
        self._link = Link(full_address(address))
        self._outbox = Outbox(sources)
        self._bots = self._outbox.bots
        self._edition = edition()
        self._terms = terms
        self._jobs = jobs
        self._notify = notify
        self._skip = skip
        self._members: dict[str, _Member] = {}
        self._first_builds: dict[str, tuple[str, str | None]] = {}
        self._notes: set[str] = set()
        self._cores = 0
        self._depth = 1
        self._started = False
        self._failure: BaseException | None = None
        self._changed = asyncio.Event()
        self._uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self) -> None:
        """Connect, and ready the workers that are there. Raises ArenaError."""
        starting = self._run(self._start())
        # The timeout lets Ctrl-C through on Windows.
        while not wait([starting], 0.5).done:
            pass
        starting.result()

    def slots(self) -> int:
        return max(1, self._cores * self._depth)

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        return self._run(self._play(games))

    def close(self) -> None:
        if self._thread.is_alive():
            wait([self._run(self._close())], 5)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._outbox.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Work in the background, whose failure stops the league."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.remove(task)
            if not task.cancelled() and (error := task.exception()):
                self._fail(error)

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(finished)

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        for member in self._members.values():
            member.line.drop()
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def _until(self, condition: Callable[[], T | None]) -> T:
        while not self._failure:
            if found := condition():
                return found
            await self._changed.wait()
        raise self._failure

    async def _close(self) -> None:
        self._notify = lambda _: None
        self._fail(MachineError("The league has stopped."))
        await self._link.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _start(self) -> None:
        slow = self._loop.call_later(3, self._notify, f"Waiting for the scheduler at {self._link.address}.")
        try:
            await self._link.connect()
        finally:
            slow.cancel()
        builds = any(each.source.recipe.is_built and not each.built_in for each in self._bots)
        if builds and self._terms.sandboxed and not self._terms.offline and self._link.is_open_to_all:
            self._notify(
                "Builds have the network, so one could leave the sandbox by way of the scheduler. "
                "Unless you trust the bots, use TLS or --offline."
            )
        await self._call_roll()
        self._spawn(self._watch())
        await self._until(self._can_start)
        self._started = True
        self._allot_cores()
        if self._members:
            self._notify(f"Playing on {count(self._cores, 'core')} of {count(len(self._members), 'worker')}.")

    def _can_start(self) -> bool:
        # Only a worker can tell which bots to skip. Otherwise the wait is left to the first game, if any.
        if self._terms.skip_unbuildable and not self._members:
            self._note_no_worker()
            return False
        return all(member.info for member in self._members.values())

    async def _watch(self) -> None:
        while not self._failure:
            await asyncio.sleep(_ROLL_CALL_SECONDS)
            await self._call_roll()

    async def _call_roll(self) -> None:
        present = await self._link.workers()
        self._drop([member for address, member in self._members.items() if address not in present])
        for address, threads in present.items():
            if address not in self._members:
                self._members[address] = _Member(address, threads, Line(self._link, address), address)
                self._spawn(self._enlist(self._members[address]))

    def _drop(self, members: list[_Member]) -> None:
        self._link.check()
        members = [each for each in members if self._members.get(each.address) is each]
        for member in members:
            del self._members[member.address]
            member.line.drop()
            if member.info and not self._failure:
                self._notify(f"Worker {member.name} is gone. Any games that it had are played again.")
        if members:
            self._allot_cores()

    async def _enlist(self, member: _Member) -> None:
        try:
            if (theirs := await member.line.edition()) != self._edition:
                raise MachineError(f"It has {theirs}, but this machine has {self._edition}. {SAME_INSTALL}")
            info = await member.line.open(self._terms)
            member.name = info.name
            await member.line.call(RemoteSession.set_up_sandbox)
            self._compare(member, await self._build(member.line))
        except RemoteLost:
            self._drop([member])
            return
        except MachineError as error:
            if self._failure:
                return
            member.refusal = MachineError(member.says(error))
            member.line.drop()
            if not self._started:
                raise member.refusal from None
            if any(not each.refusal for each in self._members.values()):
                self._notify(f"{member.refusal} It is given no games.")
        else:
            member.info = info
        self._allot_cores()
        if self._started and member.info:
            self._notify(f"Worker {member.name} joins with {count(len(member.cores), 'core')}.")

    async def _build(self, line: Line) -> BuildSummary:
        bots = self._bots
        for bot in await line.call(RemoteSession.lacking, bots):
            for offset in range(bot.start, bot.end, PIECE_BYTES):
                async with self._uploads:
                    await line.call(RemoteSession.take, bot, offset, self._outbox.piece(bot, offset))
        while isinstance(answer := await line.call(RemoteSession.build, bots), str):
            if answer not in self._notes:
                self._notes.add(answer)
                self._notify(answer)
        return answer

    def _compare(self, member: _Member, summary: BuildSummary) -> None:
        """A bot forfeits for its build only if that fails everywhere. Raises MachineError."""
        for name in [each.source.name for each in self._bots if each.source.name in summary.missing]:
            if not self._terms.skip_unbuildable:
                raise MachineError(
                    f"{summary.missing[name]} To go on without {name}, add --skip-unbuildable."
                )
            if self._started:
                raise MachineError(summary.missing[name])
            self._skip(name, MissingToolchainError(member.says(summary.missing[name])))
            self._bots = [each for each in self._bots if each.source.name != name]
        for name in (each.source.name for each in self._bots):
            mine = member.name, summary.failures[name]
            first = self._first_builds.setdefault(name, mine)
            if bool(first[1]) != bool(mine[1]):
                (good, _), (bad, failure) = (first, mine) if mine[1] else (mine, first)
                raise MachineError(
                    f"{name} is fit to play on {good} but not on {bad}, so the machines differ. "
                    f"Make them alike, or stop one of those workers. On {bad}, {name} {failure}"
                )

    def _allot_cores(self) -> None:
        """A core for each thread, and no core twice: a game that shared one would cheat its bots of time."""
        fit = [(member, member.info) for member in self._members.values() if member.info]
        taken = {(info.machine, core) for member, info in fit for core in member.cores}
        # In turns, so that workers that share a machine share its cores, and --jobs spreads over machines.
        for turn in range(max((member.threads for member, _ in fit), default=0) if self._started else 0):
            for member, info in fit:
                if len(member.cores) == turn < member.threads and len(taken) != self._jobs:
                    member.cores += [core for core in info.cores if (info.machine, core) not in taken][:1]
                    taken.update((info.machine, core) for core in member.cores[turn:])
        self._cores = len(taken)
        self._wake()

    def _freest(self) -> _Member | None:
        """The worker with the most room, if any has some. Raises MachineError if all are unfit."""
        members = self._members.values()
        if not members:
            self._note_no_worker()
        elif len(refusals := [each.refusal for each in members if each.refusal]) == len(members):
            raise refusals[0]
        roomy = (each for each in members if each.batches < len(each.cores) * self._depth)
        return min(roomy, key=lambda each: each.batches / len(each.cores), default=None)

    def _note_no_worker(self) -> None:
        note = f"Waiting for a worker. Start one with: dask worker {self._link.address}"
        if note not in self._notes:
            self._notes.add(note)
            self._notify(note)

    async def _play(self, games: Sequence[GameSpec]) -> list[Played]:
        for _ in range(_TRIES):
            member = await self._until(self._freest)
            member.batches += 1
            try:
                played = await member.line.call(RemoteSession.play, member.cores, games)
            except RemoteLost:
                self._drop([member])
            except WorkerLost as error:
                raise WorkerLost(f"{error} on {member.name}") from None
            except ArenaError as error:
                raise type(error)(member.says(error)) from None
            else:
                # When games are quick, a second batch waits at each core to hide the way there and back.
                self._depth = 2 if len(played) > 1 else 1
                return played
            finally:
                member.batches -= 1
                self._wake()
        raise WorkerLost(f"{_TRIES} workers in a row went away with them")
