"""The one iterator behind every league, match and grading: a schedule in, stored records out."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from diam_arena.errors import MachineError
from diam_arena.execution.executor import Executor, WorkerLost
from diam_arena.referee.records import GameRecord, GameSpec, Played
from diam_arena.store import Store
from diam_arena.store.logs import LogWriter

_LARGEST_BATCH = 512
_MOST_LOSSES = 3


class _Backlog:
    """Deals games out in batches that follow how quickly they are played, and takes back the unplayed."""

    def __init__(self, games: Iterator[GameSpec]) -> None:
        self._games = games
        self._queue: deque[GameSpec] = deque()
        self._size = 1

    def deal(self, slots: int) -> list[GameSpec]:
        self._queue.extend(islice(self._games, max(0, self._size * slots - len(self._queue))))
        # Near the end the batches shrink, so that no worker idles while another has games in hand.
        size = min(self._size, -(-len(self._queue) // slots))
        return [self._queue.popleft() for _ in range(size)]

    def settle(self, batch: list[GameSpec], played: int) -> None:
        self._queue.extendleft(reversed(batch[played:]))
        self._size = max(1, min(2 * played, _LARGEST_BATCH))

    def is_empty(self) -> bool:
        self._queue.extend(islice(self._games, 0 if self._queue else 1))
        return not self._queue


def play_missing(
    schedule: Iterable[GameSpec], store: Store, executor: Executor, notify: Callable[[str], None]
) -> Iterator[GameRecord]:
    """Play the games that `store` lacks, and yield each once it is stored, in no fixed order.

    Raises MachineError. A caller that stops early must close the executor.
    """
    backlog = _Backlog(spec for spec in schedule if not store.has(spec.id))
    running: dict[Future[list[Played]], list[GameSpec]] = {}
    losses: Counter[str] = Counter()
    logs = LogWriter(store.folder)
    finished: list[Played] = []
    failure: BaseException | None = None
    while True:
        # Workers get their next batch before the last is stored, so that they never wait for the disk.
        while not failure and len(running) < (slots := executor.slots()) and (batch := backlog.deal(slots)):
            running[executor.submit(batch)] = batch
        if finished:
            for record, texts, trace, stalls in finished:
                logs.write(record, texts, trace)
                if stalls:
                    notify(f"The machine stalled in game {record.id}, so it was played again.")
            store.add(played.record for played in finished)
            yield from (played.record for played in finished)
            finished = []
        if failure:
            raise failure
        if not running and backlog.is_empty():
            return
        # The timeout lets new workers be noticed, and Ctrl-C through on Windows.
        for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            error = future.exception()
            results = [] if error else future.result()
            finished += results
            backlog.settle(batch, len(results))
            if isinstance(error, WorkerLost):
                losses[batch[0].id] += 1
                if losses[batch[0].id] < _MOST_LOSSES:
                    notify(f"Some games are played again, because {error}.")
                    continue
                error = MachineError(
                    f"Game {batch[0].id} lost its worker {_MOST_LOSSES} times: {error}. "
                    "Check the machine's memory, and run the same command again."
                )
            failure = failure or error
