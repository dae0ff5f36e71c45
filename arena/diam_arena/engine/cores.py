"""Deals work out to this machine's cores, one piece to a core at a time.

All the pools of one process take turns, so that two executors never put two games on one core.
"""

import queue
import threading
from collections import Counter, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from collections.abc import Set as AbstractSet
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from diam_arena.engine.executor import Stoppable, closed, stopped
from diam_arena.engine.helper import Helper, WorkerLost, as_arena_error
from diam_arena.engine.worker import Terms, Worker
from diam_arena.game.records import BotKey
from diam_arena.system.machine import usable_cores

_lock = threading.RLock()
_pools: list["Pool"] = []
"""The open pools, with the one that has waited longest for a core first."""
_taken: set[tuple[int, int]] = set()


def warmth(wanted: AbstractSet[BotKey], warm: AbstractSet[BotKey]) -> int:
    """Count the wanted bots that a core has warm. Work goes to the free core with the most."""
    return len(wanted & warm)


def least_used_cores(number: int) -> list[int]:
    """Choose cores for a new pool, which avoid other pools' if they can, and seldom repeat."""
    with _lock:
        used = Counter(slot.core for pool in _pools for slot in pool.slots)
    cores = sorted(usable_cores(), key=used.__getitem__)
    return [cores[index % len(cores)] for index in range(number)]


@dataclass(eq=False)
class Task:
    work: Callable[["Slot"], Any]
    future: Stoppable[Any] = field(default_factory=Stoppable)
    wanted: AbstractSet[BotKey] = frozenset()
    """The bots that the task would like its slot to have warm."""
    slot: "Slot | None" = None
    """The only slot that will do, if there is one."""
    exclusive: Hashable = None
    """A key whose tasks run one after another, and in one slot if they can."""
    helper: Helper | None = None
    """The helper that the task has last used."""
    is_stopped: bool = False


class Slot:
    """A pool's place on a core, with the helpers that it has there and the thread that waits on them."""

    def __init__(self, core: int, nth: int, start_worker: Callable[[int], Worker]) -> None:
        """Make a slot on `core`. `nth` tells apart the slots that were asked to share one."""
        self.core = core
        self.place = core, nth
        self.task: Task | None = None
        self.worker: Worker | None = None
        self.last_exclusive: Hashable = None
        self.tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._start_worker = start_worker
        self._own_helper: Helper | None = None
        self._is_closed = False

    @property
    def warm(self) -> frozenset[BotKey]:
        return self.worker.warm if self.worker else frozenset()

    def live_worker(self) -> Worker:
        """Return the slot's worker, which is started if there is none or the last was lost."""
        self.drop_lost_worker()
        with _lock:
            task = self._live_task()
            self.worker = self.worker or self._start_worker(self.core)
            task.helper = self.worker.helper
            return self.worker

    def _live_task(self) -> Task:
        assert self.task
        if self._is_closed or self.task.is_stopped:
            raise closed()
        return self.task

    def drop_lost_worker(self) -> None:
        if (worker := self.worker) and worker.helper.lost:
            worker.helper.close()
            self.worker = None

    def new_helper(self) -> Helper:
        """Start a helper for the current task alone, which must close it."""
        with _lock:
            task = self._live_task()
            task.helper = self._own_helper = Helper(self.core)
            return self._own_helper

    def stop(self) -> list[Helper]:
        """Tell its helpers to end, and return them. Only an idle one lets its bots quit first."""
        self._is_closed = True
        helpers = list(filter(None, [self.worker.helper if self.worker else None, self._own_helper]))
        for helper in helpers:
            if self.place in _taken:
                helper.abort()
            else:
                helper.finish()
        return helpers


class Pool:
    """One executor's slots and the tasks that wait for them. Any thread may call it."""

    def __init__(self, terms: Terms) -> None:
        self.slots: list[Slot] = []
        self._terms = terms
        self._waiting: deque[Task] = deque()
        self._threads: list[threading.Thread] = []
        self._is_closed = False
        self._closing = threading.Lock()
        with _lock:
            _pools.insert(0, self)

    def grow(self, cores: Sequence[int]) -> None:
        """Have a slot for each of `cores`, which begin with those that it has. Raises MachineError."""
        with _lock:
            for core in () if self._is_closed else cores[len(self.slots) :]:
                slot = Slot(core, sum(each.core == core for each in self.slots), self._start_worker)
                thread = threading.Thread(target=self._serve, args=(slot,), daemon=True)
                try:
                    thread.start()
                except RuntimeError as error:
                    raise as_arena_error(error) from None
                self.slots.append(slot)
                self._threads.append(thread)
                _deal()

    def _start_worker(self, core: int) -> Worker:
        return Worker(core, self._terms, sum(len(pool.slots) for pool in _pools))

    def add(self, task: Task, *, urgent: bool = False) -> Future[Any]:
        with _lock:
            if not (self._is_closed or task.is_stopped):
                task.future.on_stop = partial(self.stop, task)
                self._waiting.insert(0 if urgent else len(self._waiting), task)
                _deal()
                return task.future
        _give_up([task])
        return task.future

    def stop(self, task: Task) -> None:
        """Make a task fail with StoppedError, whether it runs, waits or is still to be added."""
        with _lock:
            task.is_stopped = True
            if task.helper and any(slot.task is task for slot in self.slots):
                task.helper.abort()
            if task not in self._waiting:
                return
            self._waiting.remove(task)
        _give_up([task])

    def start_one(self) -> bool:
        """Start the first waiting task that has a free slot, if any does."""
        free = [slot for slot in self.slots if slot.place not in _taken] if self._waiting else []
        if not free:
            return False
        running = {slot.task.exclusive for slot in self.slots if slot.task} - {None}
        for task in self._waiting:
            if task.exclusive not in running and (slot := _best_slot(task, free)):
                self._waiting.remove(task)
                _taken.add(slot.place)
                slot.task = task
                slot.tasks.put(task)
                return True
        return False

    def _serve(self, slot: Slot) -> None:
        while task := slot.tasks.get():
            self._carry_out(task, slot)
            del task  # It may hold a batch's results, for as long as this waits.

    def _carry_out(self, task: Task, slot: Slot) -> None:
        result, error = None, None
        if is_wanted := task.future.set_running_or_notify_cancel():
            try:
                result = task.work(slot)
            except Exception as failure:
                error = failure if isinstance(failure, WorkerLost) else as_arena_error(failure)
                # Its bots must not run beside the next task.
                slot.drop_lost_worker()
        # The core is freed first, so that whoever waits for the result finds it free, and warm.
        with _lock:
            slot.task, slot.last_exclusive = None, task.exclusive
            _taken.remove(slot.place)
            _deal()
        if error:
            task.future.set_exception(
                closed() if self._is_closed else stopped() if task.is_stopped else error
            )
        elif is_wanted:
            task.future.set_result(result)

    def close(self) -> None:
        with self._closing:
            with _lock:
                if self._is_closed:
                    return
                self._is_closed = True
                _pools.remove(self)
                waiting, self._waiting = self._waiting, deque()
                helpers = [helper for slot in self.slots for helper in slot.stop()]
            _give_up(waiting)
            for helper in helpers:
                helper.wait()
            for slot, thread in zip(self.slots, self._threads, strict=True):
                slot.tasks.put(None)
                thread.join()
                if slot.worker:
                    slot.worker.helper.close()


def _best_slot(task: Task, free: Collection[Slot]) -> Slot | None:
    if task.slot:
        return task.slot if task.slot in free else None
    if task.exclusive:
        return max(free, key=lambda slot: slot.last_exclusive == task.exclusive)
    return max(free, key=lambda slot: warmth(task.wanted, slot.warm))


def _deal() -> None:
    while pool := next((pool for pool in _pools if pool.start_one()), None):
        _pools.remove(pool)
        _pools.append(pool)


def _give_up(tasks: Iterable[Task]) -> None:
    for task in tasks:
        if task.future.set_running_or_notify_cancel():
            task.future.set_exception(stopped() if task.is_stopped else closed())
