"""Finds code that is alike, whatever its names and layout. It is evidence for a person, and no verdict."""

from diam_arena.course.similarity.authors import Author, earlier_classes, student
from diam_arena.course.similarity.comparing import Comparison, Pair
from diam_arena.course.similarity.report import SIMILARITY_PAGE, SIMILARITY_TABLE, write_similarity

__all__ = [
    "SIMILARITY_PAGE",
    "SIMILARITY_TABLE",
    "Author",
    "Comparison",
    "Pair",
    "earlier_classes",
    "student",
    "write_similarity",
]
