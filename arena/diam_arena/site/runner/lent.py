"""The runner's executor, for work that waits on it in a thread of its own."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import Source
from diam_arena.engine.executor import Job, WorkerStatus
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.site.runner.bots import Bots, Share

T = TypeVar("T")


class Lent:
    """An Executor with one Share of the cores. Only the loop's thread calls `step` and `recall`."""

    def __init__(self, bots: Bots, process_group: str) -> None:
        self._executor, self._share = bots.executor, Share(bots, process_group, lambda: False)
        self._lock = threading.Lock()
        self._slots = self._share.slots()
        self._is_recalled = False

    def step(self) -> None:
        with self._lock:
            self._share.review()
            self._slots = self._share.slots()

    def recall(self) -> None:
        """Take the executor back, so that the borrower's next request for work raises CancelledError."""
        self._is_recalled = True
        self._share.close()

    def _require_lent(self) -> None:
        if self._is_recalled:
            raise CancelledError

    @property
    def lost(self) -> BaseException | None:
        return self._executor.lost

    def slots(self) -> int:
        self._require_lent()
        return self._slots

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        with self._lock:
            return self._share.submit(games)

    def enter(self, source: Source) -> Future[Program]:
        self._require_lent()
        return self._executor.enter(source)

    def run(
        self,
        source: Source,
        job: Job[T],
        limit: float | None = None,
        on_note: Callable[[Any], None] | None = None,
    ) -> Future[T]:
        self._require_lent()
        return self._executor.run(source, job, limit, on_note)

    def forget(self, key: BotKey) -> None:
        self._executor.forget(key)

    def workers(self) -> list[WorkerStatus]:
        return self._executor.workers()

    def close(self) -> None:
        """Leave the executor open, since it is the loop's."""
