"""An event loop on a thread of its own, which neither needs nor disturbs one that its caller runs."""

import asyncio
import logging
import threading
import warnings
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from diam_arena.engine.executor import WorkerLost, closed
from diam_arena.engine.helper import as_arena_error

T = TypeVar("T")

_LIBRARIES = ("asyncio", "dask", "distributed", "tornado")


class _Hush:
    """Drops what Dask logs and warns of on one thread: the troubles that the arena reports in its own words.

    The caller's other threads are heard as before, even if they use Dask.
    """

    def __init__(self, thread: threading.Thread) -> None:
        self._thread = thread
        self._undo = ExitStack()
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] in _LIBRARIES:
                logging.getLogger(name).addFilter(self)
                self._undo.callback(logging.getLogger(name).removeFilter, self)
        # A rule's pattern may be anything that can `match`.
        rules: Any = warnings.filters
        rules.insert(0, rule := ("ignore", self, Warning, None, 0))
        self._undo.enter_context(suppress(ValueError))
        self._undo.callback(rules.remove, rule)

    def match(self, _: object) -> bool:
        return threading.current_thread() is self._thread

    def filter(self, record: logging.LogRecord) -> bool:
        return not self.match(record)

    def close(self) -> None:
        self._undo.close()


class Background:
    """An event loop on its own thread. `run` and `close` are for other threads, and the rest for it."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        """The error that has ended everything, which every wait then raises."""
        self.on_failure: Callable[[], None] = lambda: None
        self._changed = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closed = False
        self._lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._hush = _Hush(self._thread)
        self._thread.start()

    def _serve(self) -> None:
        self._loop.run_forever()
        for task in (tasks := asyncio.all_tasks(self._loop)):
            task.cancel()
        if tasks:
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=2))
        self._loop.run_until_complete(self._loop.shutdown_default_executor())
        self._loop.close()

    def run(self, work: Coroutine[Any, Any, T], future: Future[T] | None = None) -> Future[T]:
        """Settle `future` with the outcome of `work`, which must mark it as running, or a new one."""
        if not future:
            future = running(Future())
        with self._lock:
            if not self._is_closed:
                self._loop.call_soon_threadsafe(self.spawn, _settle(future, work))
                return future
        work.close()
        future.set_exception(closed())
        return future

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """Start work whose failure is that of everything."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.remove(task)
            if not task.cancelled() and (error := task.exception()):
                self.fail(error)

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(finished)
        return task

    def fail(self, error: BaseException) -> None:
        self.failure = self.failure or error
        self.on_failure()
        self.wake()

    def wake(self) -> None:
        """Have each `until` look again, in the order that they began."""
        self._changed.set()
        self._changed.clear()

    async def until(self, condition: Callable[[], T | None]) -> T:
        while not self.failure:
            if found := condition():
                return found
            await self._changed.wait()
        raise self.failure

    def close(self, last_work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
        self._loop.call_soon_threadsafe(self.fail, closed())
        wait([asyncio.run_coroutine_threadsafe(last_work(), self._loop)], 5)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._hush.close()


def running(future: Future[T]) -> Future[T]:
    future.set_running_or_notify_cancel()
    return future


async def _settle(future: Future[T], work: Coroutine[Any, Any, T]) -> None:
    with suppress(InvalidStateError):  # The caller has cancelled it.
        try:
            result = await work
        except asyncio.CancelledError:
            future.set_exception(closed())
        except Exception as error:
            future.set_exception(error if isinstance(error, WorkerLost) else as_arena_error(error))
        else:
            future.set_result(result)
