"""Runs work on an upload's files in a process that can be killed, on the machine that has the files."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from diam_arena.engine.executor import Stoppable, stopped
from diam_arena.engine.helper import Helper, WorkerLost
from diam_arena.errors import MachineError
from diam_arena.system.machine import usable_cores

T = TypeVar("T")
_LONGEST = 120
_QUICK = 2.0
_AT_WORK = "runner's work"
_spare: list[Helper] = []
"""A helper that is kept, since starting one costs far more than unpacking an ordinary upload."""
_lock = threading.Lock()


def start(work: Callable[[], T]) -> Future[T]:
    """Begin `work`, which must be picklable. It may fail with JobTimeout or another ArenaError."""
    with _lock:
        spare = _spare.pop() if _spare else None
    if spare and spare.lost:
        spare.close()
    helper = spare if spare and not spare.lost else Helper(usable_cores()[0])
    is_stopped = threading.Event()

    def abort() -> None:
        with _lock:
            is_stopped.set()
            if not is_over.is_set():
                helper.abort()

    def call() -> T:
        began, is_kept = time.monotonic(), False
        try:
            result = helper.call(work, limit=_LONGEST)
            with _lock:
                is_over.set()
                # One that worked for long may have grown large.
                if is_kept := not _spare and time.monotonic() < began + _QUICK:
                    _spare.append(helper)
            return result
        except WorkerLost as error:
            cut = MachineError(f"Its unpacking was cut short: {error}.")
            raise (stopped() if is_stopped.is_set() else cut) from None
        finally:
            if not is_kept:
                helper.close()

    is_over = threading.Event()
    return in_thread(call, Stoppable(abort))


def in_thread(work: Callable[[], T], future: Future[T]) -> Future[T]:
    """Settle `future` with what `work` gives, in a thread that does not keep the process from ending."""

    def carry_out() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=carry_out, name=_AT_WORK, daemon=True).start()
    return future


def is_any_at_work() -> bool:
    """Whether any work of `in_thread` has yet to end, as that of a job which was stopped may."""
    return any(each.name == _AT_WORK for each in threading.enumerate())
