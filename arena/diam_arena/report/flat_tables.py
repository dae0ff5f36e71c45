"""Games and moves as flat rows, for a terminal, a spreadsheet or pandas.

docs/reference/results.md has the columns.
"""

import csv
import json
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TextIO

from diam_arena.game.records import GameRecord
from diam_arena.text import csv_cell, one_line

SCORES = {"win": 1.0, "draw": 0.5, "loss": 0.0}
_RESULTS = {score: result for result, score in SCORES.items()}
_AND = " + "


class GameRow(NamedTuple):
    """A game from the side of one team."""

    id: str
    bot: str
    opponent: str
    team: int
    result: str
    score: float
    reason: str
    at_fault: str | None
    players: int
    round: int | None
    played_at: str | None
    version: str | None
    opponent_version: str | None
    opening: int
    plies: int
    moves: str
    replaced: bool


class MoveRow(NamedTuple):
    id: str
    ply: int
    seat: int
    team: int
    bot: str
    move: str
    from_book: bool
    time_ms: float | None
    info: str | None
    score: float


IN_A_TERMINAL = {
    GameRow: ("id", "bot", "opponent", "team", "result", "reason", "plies"),
    MoveRow: ("id", "ply", "bot", "move", "time_ms", "info"),
}


def game_row(
    record: GameRecord,
    bot: str | None,
    opponent: str | None,
    teams: Mapping[str, Sequence[str]] = {},
    replaced: Container[str] = (),
) -> GameRow:
    """A game's row from the side of `bot`, or else of whoever met `opponent`, or else of team 0.

    A side that is one of the fixed `teams` goes by that name. `replaced` are the ids of earlier tries.
    """
    team = int(bot in record.side(1) if bot else opponent in record.side(0))
    versions = dict(zip(record.seats, record.versions or (), strict=False))

    def name_of(side: int) -> str:
        bots = record.side(side)
        return next((name for name, members in teams.items() if bots[0] in members), _AND.join(bots))

    def version_of(side: int) -> str | None:
        return _AND.join(versions[name] for name in record.side(side)) if versions else None

    return GameRow(
        id=record.id,
        bot=name_of(team),
        opponent=name_of(1 - team),
        team=team,
        result=_RESULTS[record.scores[team]],
        score=float(record.scores[team]),
        reason=record.reason,
        at_fault=_AND.join(sorted({record.seats[fault.seat] for fault in record.faults})) or None,
        players=record.players,
        round=record.round,
        played_at=record.played_at,
        version=version_of(team),
        opponent_version=version_of(1 - team),
        opening=record.opening,
        plies=len(record.moves),
        moves=" ".join(record.moves),
        replaced=record.id in replaced,
    )


def move_rows(record: GameRecord) -> Iterator[MoveRow]:
    for ply, move in enumerate(record.moves):
        seat = record.seat_at(ply)
        yield MoveRow(
            id=record.id,
            ply=ply,
            seat=seat,
            team=ply % 2,
            bot=record.seats[seat],
            move=move,
            from_book=ply < record.opening,
            time_ms=record.times_ms[ply],
            info=record.infos[ply],
            score=float(record.scores[ply % 2]),
        )


def write_as_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(csv_cell, row) for row in rows)


def write_as_json(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """One list of objects, written as it goes, since there may be millions."""
    file.write("[")
    for at, row in enumerate(rows):
        file.write((",\n" if at else "\n") + json.dumps(dict(zip(columns, row, strict=True))))
    file.write("\n]\n")


def as_text(columns: Sequence[str], rows: Iterable[GameRow | MoveRow]) -> str:
    from tabulate import tabulate

    values = ([getattr(row, column) for column in columns] for row in rows)
    cells = [["" if value is None else one_line(str(value), 60) for value in row] for row in values]
    return tabulate(cells, columns, disable_numparse=True)
