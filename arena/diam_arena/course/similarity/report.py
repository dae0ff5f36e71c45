"""similarity.csv, and the page that shows each pair side by side."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from diam_arena.course.feedback.pages import write_page
from diam_arena.course.similarity.authors import Author
from diam_arena.course.similarity.comparing import LEAST_SHARE, Comparison
from diam_arena.files import write_csv

SIMILARITY_TABLE = "similarity.csv"
SIMILARITY_PAGE = "similarity.html"
MOST_SHOWN = 100
_MOST_LINES = 400
_CONTEXT = 2


class ExcerptLine(NamedTuple):
    number: int
    text: str
    is_shared: bool
    follows_gap: bool


def write_similarity(comparison: Comparison, folder: Path, title: str) -> None:
    """Write similarity.csv and similarity.html. Raises MachineError."""
    pairs = comparison.pairs
    rows = [(pair.student.id, pair.other.id, round(pair.share, 2)) for pair in pairs]
    write_csv(folder / SIMILARITY_TABLE, [("id", "other", "share"), *rows])
    write_page(
        folder / SIMILARITY_PAGE,
        f"{title}: similar code",
        SIMILARITY_PAGE,
        heading=title,
        pairs=pairs[:MOST_SHOWN],
        total=len(pairs),
        least=LEAST_SHARE,
        unread=comparison.unread,
        excerpts=lambda author, other: list(excerpts(comparison, author, other)),
    )


def excerpts(
    comparison: Comparison, author: Author, other: Author
) -> Iterator[tuple[str, list[ExcerptLine], int]]:
    """Yield each file's name, its shared lines among their neighbours, and how many more did not fit."""
    room = _MOST_LINES
    for name, shared in sorted(
        comparison.shared_lines(author, other).items(), key=lambda file: -len(file[1])
    ):
        texts = author.files[name].text.rstrip().split("\n")
        near = {at + step for at in shared for step in range(-_CONTEXT, _CONTEXT + 1)} & {*range(len(texts))}
        shown = sorted(near)[:room]
        room -= len(shown)
        lines = [
            ExcerptLine(at + 1, texts[at][:200], at in shared, at > 0 and at - 1 not in near) for at in shown
        ]
        yield name, lines, len(near) - len(shown)
