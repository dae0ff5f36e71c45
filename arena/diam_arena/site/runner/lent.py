"""The executor as one job has it: on as many cores as the queue allows just now, which may be none."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import Source
from diam_arena.engine.executor import Executor, Job, StoppedError, WorkerStatus, stop
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.site.runner import apart

T = TypeVar("T")


@dataclass(eq=False)
class _Piece:
    """One call of the executor, which is made again if it is stopped."""

    call: Callable[[], Future[Any]]
    result: Future[Any] = field(default_factory=Future)
    attempt: Future[Any] | None = None
    is_stopped: bool = False
    is_dropped: bool = False


class Lent:
    """An Executor whose work waits until it is allowed a core. Any thread may call it.

    Work that loses its core is killed, and begins again later. The borrower sees only a delay.
    """

    def __init__(self, executor: Executor, wake: Callable[[], None], process_group: str = "") -> None:
        """Lend `executor`. Games that are given a `process_group` share no bot's process with others."""
        self.cores = 0
        self.bots: set[BotKey] = set()
        """The bots that the borrower has entered."""
        self.heard_at = -math.inf
        """When a piece of work last ended or said something."""
        self.told: deque[Callable[[], None]] = deque(maxlen=1)
        self._executor, self._wake, self._process_group = executor, wake, process_group
        self._lock = threading.RLock()
        self._waiting: deque[_Piece] = deque()
        self._running: list[_Piece] = []
        self._is_recalled = False

    @property
    def busy(self) -> int:
        """How many cores its work has. Work that was stopped has its core until its processes are gone."""
        return len(self._running)

    @property
    def has_work(self) -> bool:
        return bool(self._running or self._waiting)

    def allow(self, cores: int, *, at_once: bool = True) -> None:
        """Set how many cores it may use. With `at_once`, the newest work beyond those is stopped."""
        with self._lock:
            self.cores = cores
            surplus = self._running[cores:] if at_once else []
        self._stop(surplus)
        self._start_some()

    def drop(self, results: Sequence[Future[Any]]) -> None:
        """End the work that has these futures, which then fail with CancelledError."""
        with self._lock:
            running = [each for each in self._running if each.result in results]
            waiting = [each for each in self._waiting if each.result in results]
            self._waiting = deque(each for each in self._waiting if each not in waiting)
            for piece in running:
                piece.is_dropped = True
        self._stop(running)
        for piece in waiting:
            piece.result.set_exception(CancelledError())

    def recall(self) -> None:
        """End all its work for good. The borrower's next request raises CancelledError."""
        with self._lock:
            self._is_recalled, self.cores = True, 0
            results = [each.result for each in (*self._running, *self._waiting)]
        self.drop(results)

    def _stop(self, pieces: Sequence[_Piece]) -> None:
        for piece in pieces:
            if not piece.is_stopped:
                piece.is_stopped = True
                if piece.attempt:
                    stop(piece.attempt)

    def _add(self, call: Callable[[], Future[T]], bot: BotKey | None = None) -> Future[T]:
        piece = _Piece(call)
        piece.result.set_running_or_notify_cancel()
        with self._lock:
            self._require_lent()
            self.bots = self.bots | {bot} if bot else self.bots
            self._waiting.append(piece)
        self._start_some()
        return piece.result

    def _start_some(self) -> None:
        while True:
            with self._lock:
                if not self._waiting or len(self._running) >= self.cores:
                    return
                self._running.append(piece := self._waiting.popleft())
                piece.attempt, piece.is_stopped = None, False
            try:
                attempt = piece.call()
            except Exception as error:
                attempt = Future()
                attempt.set_exception(error)
            piece.attempt = attempt
            if piece.is_stopped:
                stop(attempt)
            # Work that is done already is settled here, since a long row of such would overflow the stack.
            if attempt.done():
                self._settle(piece, attempt)
            else:
                attempt.add_done_callback(partial(self._go_on, piece))

    def _go_on(self, piece: _Piece, attempt: Future[Any]) -> None:
        self._settle(piece, attempt)
        self._start_some()

    def _settle(self, piece: _Piece, attempt: Future[Any]) -> None:
        error = attempt.exception()
        with self._lock:
            self._running.remove(piece)
            is_dropped = piece.is_dropped or self._is_recalled
            # A build that two jobs share may have been stopped by the other.
            if is_again := not is_dropped and error and (piece.is_stopped or isinstance(error, StoppedError)):
                self._waiting.appendleft(piece)
        if not is_again:
            self.heard_at = time.monotonic()
            if error := CancelledError() if is_dropped else error:
                piece.result.set_exception(error)
            else:
                piece.result.set_result(attempt.result())
        self._wake()

    def _require_lent(self) -> None:
        if self._is_recalled:
            raise CancelledError

    def tell(self, progress: Callable[[], None]) -> None:
        """Have the loop's thread call `progress`, unless something newer is told first."""
        self.told.append(progress)

    def apart(self, work: Callable[[], T]) -> T:
        """Unpack or read an upload in another process, since that may take much memory or time."""
        return self._add(partial(apart.start, work)).result()

    @property
    def lost(self) -> BaseException | None:
        return self._executor.lost

    def slots(self) -> int:
        self._require_lent()
        return max(1, self.cores)

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        if self._process_group:
            games = [replace(spec, process_group=self._process_group) for spec in games]
        return self._add(partial(self._executor.submit, games))

    def enter(self, source: Source) -> Future[Program]:
        return self._add(partial(self._executor.enter, source), source.key)

    def run(
        self,
        source: Source,
        job: Job[T],
        limit: float | None = None,
        on_note: Callable[[Any], None] | None = None,
    ) -> Future[T]:
        def hear(note: Any) -> None:
            self.heard_at = time.monotonic()
            if on_note:
                on_note(note)

        return self._add(partial(self._executor.run, source, job, limit, hear), source.key)

    def forget(self, key: BotKey) -> None:
        """Do nothing yet, since other work may have the same bot. It is forgotten when the job ends."""

    def workers(self) -> list[WorkerStatus]:
        return self._executor.workers()

    def close(self) -> None:
        """Leave the executor open, since it is the loop's."""
