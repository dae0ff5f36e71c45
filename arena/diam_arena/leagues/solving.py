"""The solver and the books, for a program."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from queue import Empty, LifoQueue

from diam_arena.errors import InputError
from diam_arena.game import solver
from diam_arena.game.book import load_book
from diam_arena.results.analysis.position import position_data
from diam_arena.settings import Settings, whole
from diam_protocol import NotationError, Position

_idle: LifoQueue[solver.Solver] = LifoQueue()


@dataclass(frozen=True)
class MoveValue:
    move: str
    winner: int | None
    plies: int | None


@dataclass(frozen=True)
class Solution:
    """The fields of `analyse --json`. `winner` and `plies` are None if no diam is forced in `depth`."""

    position: str
    depth: int
    winner: int | None
    plies: int | None
    best_move: str | None
    line: list[str]
    moves: list[MoveValue]


def solve(position: str | Position, *, depth: int = solver.DEPTH) -> Solution:
    """Search every line of up to `depth` plies, without the draw rules.

    Raises InputError for a bad position or depth, and MachineError without the [solver] extra.
    """
    try:
        start = position if isinstance(position, Position) else Position.parse(str(position))
    except NotationError as error:
        raise InputError(f"solve: {error}.") from None
    try:
        depth = whole(1, solver.MOST_DEPTH)(depth)
    except ValueError as error:
        raise InputError(f"solve: depth = {depth!r}: {error}") from None
    with _a_solver() as engine:
        data = position_data(engine, start, depth)
    data["moves"] = [MoveValue(**each) for each in data["moves"]]
    return Solution(**data)


@contextmanager
def _a_solver() -> Iterator[solver.Solver]:
    """Lend a solver.

    One is kept between calls, since a new table costs more than most searches. Each thread gets its own.
    """
    try:
        engine = _idle.get_nowait()
    except Empty:
        solver.require("solve()")
        engine = solver.Solver()
    try:
        yield engine
    finally:
        if _idle.empty():
            _idle.put(engine)


def openings(book: str | os.PathLike[str] = "standard", *, players: int = 2) -> list[list[str]]:
    """The openings of a shipped book or of a file, each as its moves. Raises InputError."""
    settings = Settings.parse({"book": os.fspath(book), "players": players}, "openings")
    return [list(opening) for opening in load_book(settings.book, settings.players)]
