"""The executor for one machine's cores. A cluster has one on each of its workers."""

import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from diam_arena.bots.builds.cache import CacheEntry
from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import ATTACHED, Source
from diam_arena.engine.cores import Pool, Slot, Task
from diam_arena.engine.executor import (
    Job,
    JobTimeout,
    Stoppable,
    WorkerLost,
    WorkerStatus,
    bots_of,
    failed,
    not_entered,
    stop,
)
from diam_arena.engine.worker import Terms
from diam_arena.errors import MachineError
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.text import span

T = TypeVar("T")

_TRIES = 3


@dataclass
class _Entered:
    program: Stoppable[Program] = field(default_factory=Stoppable)
    lease: CacheEntry | None = None
    """The hold on the bot's place in the cache. The worker that built it may be lost, so it is kept here."""
    has_failed: bool = False


class LocalExecutor:
    """An Executor with a worker process for each slot of its `pool`, started when it is first needed."""

    lost = None

    def __init__(self, terms: Terms, notify: Callable[[str], None]) -> None:
        self.pool = Pool(terms)
        self._sandbox = terms.sandbox
        self._notify = notify
        self._entered: dict[BotKey, _Entered] = {}
        self._lock = threading.Lock()

    def enter(self, source: Source, notify: Callable[[str], None] | None = None) -> Future[Program]:
        with self._lock:
            if known := self._entered.get(source.key):
                return known.program
            entered = self._entered[source.key] = _Entered()
        # Many may wait for it, so none may cancel it.
        entered.program.set_running_or_notify_cancel()

        def require(slot: Slot) -> None:
            slot.live_worker().require(source)
            self.pool.add(building)

        def build(slot: Slot) -> Program:
            program = slot.live_worker().build(source, notify or self._notify)
            if program.transport != ATTACHED:
                place = program.folder.parent
                entered.lease = CacheEntry(place.parent.parent, place.name)
            return program

        def settle(step: Future[Any]) -> None:
            if error := step.exception():
                with self._lock:
                    if entered.has_failed:
                        return
                    entered.has_failed = True
                    if self._entered.get(source.key) is entered:
                        del self._entered[source.key]
                entered.program.set_exception(error)
            elif step is building.future:
                entered.program.set_result(step.result())

        def stop_both() -> None:
            self.pool.stop(building)
            self.pool.stop(requiring)

        what = f"The build of {source.name}"
        requiring = Task(partial(_persisting, what, require))
        building = Task(partial(_persisting, what, build), exclusive=source.digest)
        entered.program.on_stop = stop_both
        building.future.add_done_callback(settle)
        # What the machine lacks is told before any long build, as far as can be.
        self.pool.add(requiring, urgent=True).add_done_callback(settle)
        return entered.program

    def run(
        self,
        source: Source,
        job: Job[T],
        limit: float | None = None,
        on_note: Callable[[Any], None] | None = None,
    ) -> Future[T]:
        program = self.enter(source)
        what = f"The job on {source.name}"

        def work(slot: Slot) -> T:
            with closing(slot.new_helper()) as helper:
                arguments = program.result(), self._sandbox, helper.workspace
                try:
                    return helper.call(job, *arguments, on_note=on_note, limit=limit)
                except JobTimeout:
                    raise JobTimeout(f"{what} was stopped after {span(limit or 0)}.") from None

        def start(_: object) -> None:
            if not (error := program.exception()):
                self.pool.add(task)
            elif task.future.set_running_or_notify_cancel():
                task.future.set_exception(error)

        def stop_both() -> None:
            self.pool.stop(task)
            stop(program)

        task = Task(partial(_persisting, what, work), Stoppable(stop_both))
        program.add_done_callback(start)
        return task.future

    def forget(self, key: BotKey) -> None:
        with self._lock:
            entered = self._entered.pop(key, None)
        if entered:
            entered.program.add_done_callback(lambda _: self._drop(key, entered))

    def _drop(self, key: BotKey, entered: _Entered) -> None:
        def drop(slot: Slot) -> None:
            if slot.worker and key in slot.worker.has:
                slot.worker.forget(key)

        def release(_: object) -> None:
            with self._lock:
                if entered.lease and all(each.done() for each in dropping):
                    entered.lease.release()

        # Each slot is asked, since work that still waits may yet take the bot to any.
        dropping = [self.pool.add(Task(drop, slot=slot)) for slot in self.pool.slots]
        for each in dropping:
            each.add_done_callback(release)

    def slots(self) -> int:
        return len(self.pool.slots)

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        programs = {}
        for key in bots_of(games):
            entered = self._entered.get(key)
            if not entered or not entered.program.done() or entered.program.exception():
                return failed(not_entered(key))
            programs[key] = entered.program.result()
        return self.pool.add(
            Task(lambda slot: slot.live_worker().play(games, programs), wanted=bots_of(games[:1]))
        )

    def workers(self) -> list[WorkerStatus]:
        slots = self.pool.slots
        return [WorkerStatus(platform.node(), len(slots), sum(slot.task is not None for slot in slots))]

    def close(self) -> None:
        self.pool.close()
        with self._lock:
            while self._entered:
                if lease := self._entered.popitem()[1].lease:
                    lease.release()


def _persisting(what: str, work: Callable[[Slot], T], slot: Slot) -> T:
    """Do a build or a job, again if its worker is lost. A lost batch goes back to the runner instead."""
    for _ in range(_TRIES):
        try:
            return work(slot)
        except WorkerLost as error:
            loss = error
    raise MachineError(f"{what} lost its worker {_TRIES} times: {loss}.", "Check the machine's memory.")
