"""What a worker runs to find the losing moves of some games."""

from collections.abc import Sequence

from diam_arena.game import solver
from diam_arena.game.records import GameRecord
from diam_arena.results.analysis.review import LOSS_DEPTH, review_game
from diam_arena.results.store.analyses import GameAnalysis


def review(records: Sequence[GameRecord], *_: object) -> dict[str, GameAnalysis]:
    searcher = solver.Solver(16 << 20)
    return {record.id: review_game(searcher, record, LOSS_DEPTH) for record in records}
