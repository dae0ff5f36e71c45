"""Waits for jobs on an executor."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

from diam_arena.engine.executor import Executor

T = TypeVar("T")


def as_done(futures: Iterable[Future[T]], executor: Executor) -> Iterator[Future[T]]:
    """Yield each future once it is done. If the wait is cut short, the jobs that still wait are withdrawn."""
    waiting = set(futures)
    try:
        while waiting:
            # An executor that was lent and has been taken back raises here.
            executor.slots()
            # The timeout lets Ctrl-C through on Windows.
            done, waiting = wait(waiting, 0.5, FIRST_COMPLETED)
            yield from done
    finally:
        for future in waiting:
            future.cancel()
