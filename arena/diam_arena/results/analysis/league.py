"""Analyses a league's games in parallel, and stores them as it goes.

The jobs are threads: the compiled search runs without the interpreter's lock.
"""

import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from queue import SimpleQueue

from diam_arena.game.records import GameRecord
from diam_arena.game.solver import Solver
from diam_arena.results.analysis.review import review_game
from diam_arena.results.store import Store
from diam_arena.results.store.analyses import GameAnalysis, add_analyses, scheduled_analyses

# The most work that a kill can lose, besides the games in hand.
_STORE_EVERY = 1.0


def unanalysed(store: Store, depth: int) -> list[str]:
    """The ids of the latest run's stored games that have not been searched to `depth`."""
    done = {game_id for game_id, _ in scheduled_analyses(store, depth)}
    return [record.id for record in store.games() if record.id not in done]


def analysed(store: Store, depth: int) -> Iterator[tuple[GameRecord, GameAnalysis]]:
    """The latest run's games that have been searched to `depth`, in schedule order."""
    for game_id, analysis in scheduled_analyses(store, depth):
        if record := store.get(game_id):
            yield record, analysis


def analyse_games(
    store: Store, ids: Sequence[str], solvers: Sequence[Solver], depth: int
) -> Generator[str, None, None]:
    """Yield each game's id as it is done, with a job for each solver, which this uses up.

    However it ends, closing included, the jobs stop at once and every finished game is stored.
    """
    idle: SimpleQueue[Solver] = SimpleQueue()
    for solver in solvers:
        idle.put(solver)

    def review(record: GameRecord) -> GameAnalysis:
        solver = idle.get()
        try:
            return review_game(solver, record, depth)
        finally:
            idle.put(solver)

    # An unwritable store should be found out before the work, not after it.
    add_analyses(store, {})
    records = filter(None, map(store.get, ids))
    running: dict[Future[GameAnalysis], str] = {}
    finished: dict[str, GameAnalysis] = {}
    stored_at = time.monotonic()
    with ThreadPoolExecutor(len(solvers)) as pool:
        try:
            while True:
                for record in islice(records, 4 * len(solvers) - len(running)):
                    running[pool.submit(review, record)] = record.id
                if not running:
                    return
                # Windows delivers Ctrl-C only when the wait ends.
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    game_id = running.pop(future)
                    finished[game_id] = future.result()
                    yield game_id
                if finished and time.monotonic() > stored_at + _STORE_EVERY:
                    add_analyses(store, finished)
                    finished, stored_at = {}, time.monotonic()
        finally:
            for solver in solvers:
                solver.deadline = 0
            add_analyses(store, finished)
