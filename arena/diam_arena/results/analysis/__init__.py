"""Where games were lost: the solver's view of each move that a bot played."""

from diam_arena.results.analysis.review import review_game

__all__ = ["review_game"]
