"""What games say about strength: Elo ratings with intervals, and a sequential test for two bots."""

from diam_arena.results.ratings.evidence import Evidence, Rating, Ratings
from diam_arena.results.ratings.sprt import Sprt

__all__ = ["Evidence", "Rating", "Ratings", "Sprt"]
