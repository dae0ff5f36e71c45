"""The tables as CSV files. docs/reference/results.md describes their columns."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path

from diam_arena.files import write_csv
from diam_arena.game.records import GameRecord
from diam_arena.results.tables import Scoreline, Standing, Tables

_SCORE = ("games", "wins", "draws", "losses", "points")

Row = Sequence[object]


def plain(value: object) -> object:
    """A number to two decimals, and 7 rather than 7.0. Anything else as it is."""
    if not isinstance(value, float):
        return value
    rounded = round(value, 2)
    return int(rounded) if rounded.is_integer() else rounded


def score_cells(score: Scoreline) -> list[object]:
    return [plain(getattr(score, column)) for column in _SCORE]


def cross_rows(tables: Tables) -> list[list[object]]:
    names, scores = [row.bot for row in tables.standings], tables.crosstable
    return [
        [bot, *(plain(scores[bot, rival].points) if (bot, rival) in scores else None for rival in names)]
        for bot in names
    ]


def forfeit_rows(record: GameRecord) -> Iterator[Row]:
    for bot, fault in sorted(record.faults_by_bot().items()):
        yield bot, fault.reason, record.id, fault.headline, fault.diagnosis.place, fault.diagnosis.cure


def write_spreadsheets(tables: Tables, forfeits: Sequence[Row], folder: Path) -> None:
    """Write the CSV files.

    `forfeits` are the `forfeit_rows` of every game. A file that would have no row is removed.
    """
    standings = [[*map(plain, astuple(row))] for row in tables.standings]
    write_csv(folder / "standings.csv", [[column.name for column in fields(Standing)], *standings])
    write_csv(
        folder / "crosstable.csv", [["bot", *(row.bot for row in tables.standings)], *cross_rows(tables)]
    )
    by_cause = sorted(forfeits, key=lambda row: (row[0], row[1], row[3]))
    write_csv(folder / "forfeits.csv", [("bot", "reason", "game", "headline", "place", "cure"), *by_cause])
    optional: dict[str, list[Row]] = {
        "partnerships.csv": [
            ("bot", "partner", *_SCORE),
            *([*side, *score_cells(score)] for side, score in tables.partnerships),
        ],
        "teams.csv": [("team", "bot", "partner"), *([team, *bots] for team, bots in tables.teams.items())],
        "gauntlet.csv": [("bot", "opponent", *_SCORE, "gap", "gap_low", "gap_high"), *_gauntlet(tables)],
        "rounds.csv": [
            ("round", "stage", "bot", "opponent", "points", "opponent_points", "games", "winner", "settled"),
            *_meetings(tables),
        ],
    }
    for name, rows in optional.items():
        if len(rows) > 1:
            write_csv(folder / name, rows)
        else:
            (folder / name).unlink(missing_ok=True)


def _gauntlet(tables: Tables) -> Iterator[Row]:
    for each in tables.gauntlet:
        gap = (each.gap.elo, each.gap.low, each.gap.high) if each.gap else (None, None, None)
        yield each.bot, each.opponent, *score_cells(each.score), *map(plain, gap)


def _meetings(tables: Tables) -> Iterator[Row]:
    for each in tables.rounds:
        for meeting in each.meetings:
            nobody = [None] if meeting.is_bye else []
            yield (
                *(each.number, "Third place" if meeting.for_third else each.name),
                *(*meeting.sides, *nobody, *map(plain, meeting.points), *nobody),
                *(len(meeting.games), meeting.winner, "bye" if meeting.is_bye else meeting.settled),
            )
