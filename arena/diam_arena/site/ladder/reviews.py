"""The solver's view of a lost game, made when its loser first opens it.

The search runs in a helper process, one game at a time, so that it never holds up another page.
"""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import NamedTuple

from diam_arena.engine.helper import Helper, WorkerLost
from diam_arena.errors import ArenaError
from diam_arena.game import solver
from diam_arena.game.records import GameRecord
from diam_arena.results.analysis.review import LOSS_DEPTH, review_game
from diam_arena.results.store.analyses import GameAnalysis
from diam_arena.system.machine import usable_cores

_PATIENCE = 0.25
"""The seconds that a page waits for the solver. A machine's first search takes longer, since it compiles."""
_LONGEST_SEARCH = 10
_MOST_KEPT = 1000
_MOST_WAITING = 20


class Review(NamedTuple):
    analysis: GameAnalysis | None = None
    is_awaited: bool = False


@cache
def _solver() -> solver.Solver:
    return solver.Solver(16 << 20)


def _search(record: GameRecord) -> GameAnalysis | None:
    """Review a game, in the helper process."""
    _solver().deadline = time.perf_counter() + _LONGEST_SEARCH
    try:
        return review_game(_solver(), record, LOSS_DEPTH)
    except solver.OutOfTime:
        return None


class Reviews:
    def __init__(self) -> None:
        self._thread, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._helper: Helper | None = None
        self._kept: dict[str, Future[GameAnalysis | None]] = {}

    def of(self, record: GameRecord) -> Review:
        """Return a game's review, which has no analysis if the solver is not installed or has failed."""
        if not solver.available():
            return Review()
        with self._lock:
            if record.id not in self._kept:
                if sum(not each.done() for each in self._kept.values()) >= _MOST_WAITING:
                    return Review(is_awaited=True)
                if len(self._kept) >= _MOST_KEPT:
                    del self._kept[next(iter(self._kept))]
                self._kept[record.id] = self._thread.submit(self._ask_helper, record)
            search = self._kept[record.id]
        return Review(search.result()) if wait([search], _PATIENCE).done else Review(is_awaited=True)

    def _ask_helper(self, record: GameRecord) -> GameAnalysis | None:
        try:
            self._helper = self._helper or Helper(usable_cores()[0])
            return self._helper.call(_search, record)
        except (ArenaError, WorkerLost) as error:
            logging.getLogger("django").error("Game %s could not be analysed: %s", record.id, error)
            self.close()
            return None

    def close(self) -> None:
        """End the helper process. A later search starts another."""
        if helper := self._helper:
            self._helper = None
            helper.close()


REVIEWS = Reviews()
