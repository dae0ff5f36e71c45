"""What the solver found in each game. Reading it needs no solver."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any
from zlib import crc32

from diam_arena.results.store.database import Store


@dataclass(frozen=True)
class MarkedMove:
    """A move that matters. Each line and each count of plies starts with a move at `ply`."""

    ply: int
    line: tuple[str, ...]
    """The move that was played, then best play up to the diam if it loses."""
    better_line: tuple[str, ...] = ()
    """A better move, then best play up to the diam if it wins."""
    loses_in: int | None = None
    """The distance to the loss, for a blunder: a move that loses by force, with no loss known before."""
    missed_win_in: int | None = None
    """The distance to a forced win that was there, if none is known after the move."""
    lost_in: int | None = None
    """The distance to the loss, if every move loses and the one to blame came before the search saw it."""

    @property
    def move(self) -> str:
        return self.line[0]

    @property
    def better(self) -> str | None:
        return self.better_line[0] if self.better_line else None

    @property
    def blunder(self) -> bool:
        return self.loses_in is not None


@dataclass(frozen=True)
class GameAnalysis:
    depth: int
    marks: tuple[MarkedMove, ...]
    moves: tuple[int, ...]
    """How many moves each seat chose."""
    chances: tuple[int, ...]
    """At how many of its moves each seat had a forced win."""

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "GameAnalysis":
        marks = tuple(
            MarkedMove(**mark | {"line": tuple(mark["line"]), "better_line": tuple(mark["better_line"])})
            for mark in data["marks"]
        )
        return cls(data["depth"], marks, tuple(data["moves"]), tuple(data["chances"]))


def add_analyses(store: Store, analyses: Mapping[str, GameAnalysis]) -> None:
    """Store analyses by game id, beside those of other depths."""
    rows = ((game_id, each.depth, json.dumps(asdict(each))) for game_id, each in analyses.items())
    with store.writing() as connection:
        connection.executemany(
            "INSERT OR REPLACE INTO analyses VALUES (?, ?, ?, ?)",
            ((game_id, depth, text, crc32(text.encode())) for game_id, depth, text in rows),
        )


def _select(store: Store, clauses: str, *values: object) -> Iterator[tuple[str, GameAnalysis]]:
    for game_id, text, crc in store.query(f"SELECT id, CAST(analysis AS BLOB), crc FROM {clauses}", *values):
        # A damaged one counts as missing, and so is made again.
        if crc32(text) == crc:
            yield game_id, GameAnalysis.from_data(json.loads(text))


def scheduled_analyses(store: Store, depth: int) -> Iterator[tuple[str, GameAnalysis]]:
    """The latest run's games that have been searched to just `depth`, by id and in schedule order."""
    clauses = "schedules CROSS JOIN analyses USING (id) WHERE run = ? AND depth = ? ORDER BY position"
    return _select(store, clauses, store.run_number, depth)


def analysis_of(store: Store, game_id: str) -> GameAnalysis | None:
    """The deepest analysis of a game."""
    return dict(_select(store, "analyses WHERE id = ? ORDER BY depth", game_id)).get(game_id)
