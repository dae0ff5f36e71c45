"""Brings what release 1 stored up to today's format, in one step. No other code knows the old one.

Release 1 wrote format 1. It kept only its latest run's schedule, and its games held neither versions nor
limits. Release 2 changed such a store's tables to format 2, but left its runs and games as they were.
All that is missing is worked out from the runs' entrants and settings, and every game keeps its id.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import combinations, permutations, product
from pathlib import Path
from zlib import crc32

from diam_arena.game.book import Opening, choose_openings, is_named, load_book
from diam_arena.game.ids import game_id, seats_key, second_try_id, start_key
from diam_arena.game.records import GameRecord
from diam_arena.results.store import schema
from diam_arena.results.store.runs import RosterRow, Run
from diam_arena.settings import Limits
from diam_protocol._for_arena import SEAT_TEAMS

_TO_FORMAT_2 = (
    "ALTER TABLE games ADD COLUMN run INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE games ADD COLUMN first_try TEXT",
    *schema.TABLES,
    "INSERT INTO schedules SELECT (SELECT max(number) FROM runs), position, id FROM schedule",
    "DROP TABLE schedule",
)
# A quote inside a text is escaped, so these can only find the fields, which release 1 did not write.
_OLD_RUNS = """SELECT number, run FROM runs WHERE NOT instr(run, '"length":')"""
_OLD_GAMES = """SELECT number FROM games WHERE NOT instr(record, '"played_at":')"""
_RUNG_LIMITS = Limits(move_ms=None, start_ms=120_000, memory_bytes=None)
"""A graded rung's limits in release 1, whatever they have become since."""

_Guess = tuple[bytes, int, list[str], list[Limits]]
"""A key of the seats, a league's seed, and the versions and limits behind that key."""


def is_old(connection: sqlite3.Connection, version: int) -> bool:
    """Whether a store of that format needs `upgrade`. If any run is old, the first is."""
    return version == 1 or bool(connection.execute(f"{_OLD_RUNS} AND number = 1").fetchall())


def upgrade(connection: sqlite3.Connection, version: int) -> None:
    """Upgrade a store of that format. Call it in a transaction, so that a kill leaves the old one whole."""
    for statement in _TO_FORMAT_2 if version == 1 else ():
        connection.execute(statement)
    runs = [_upgrade_run(connection, *row) for row in connection.execute(_OLD_RUNS).fetchall()]
    _upgrade_games(connection, runs[::-1])


def _upgrade_run(connection: sqlite3.Connection, number: int, text: str) -> Run:
    data = json.loads(text)
    data["roster"] = [asdict(RosterRow(row["name"], row["digest"], row["bot"])) for row in data["roster"]]
    run = Run.from_json(json.dumps(data), number)
    count = "SELECT count(*) FROM schedules WHERE run = ?"
    if not connection.execute(count, (number,)).fetchone()[0]:
        rows = ((number, *row) for row in enumerate(_schedule_of(run, _book_of(connection, run)), 1))
        connection.executemany("INSERT INTO schedules VALUES (?, ?, ?)", rows)
    data["length"] = connection.execute(count, (number,)).fetchone()[0] or None
    if runner := _runner_of(run):
        data["state"] = {"format": "gauntlet", "gauntlet": [runner.name]}
    connection.execute("UPDATE runs SET run = ? WHERE number = ?", (json.dumps(data), number))
    return run


def _runner_of(run: Run) -> RosterRow | None:
    """The entrant that ran the gauntlet, if the word that was typed fits just one."""
    typed = set(run.settings.gauntlet or ())
    fitting = [row for row in run.roster if typed & {row.name, row.bot, Path(row.bot).name}]
    return fitting[0] if len(fitting) == 1 else None


def _book_of(connection: sqlite3.Connection, run: Run) -> list[Opening]:
    """The run's book. A user's own may have moved or changed since, so the stored games stand in for it."""
    if is_named(run.settings.book):
        return load_book(run.settings.book, run.settings.players)
    openings = set()
    for line, crc in connection.execute("SELECT record, crc FROM games"):
        if schema.is_sound(line, crc):
            record = replace(GameRecord.from_json(line), versions=None)
            if _completed(record, list(_guesses(record, [run]))).versions:
                openings.add(tuple(record.moves[: record.opening]))
    return sorted(openings)


def _schedule_of(run: Run, book: Sequence[Opening]) -> Iterator[str]:
    """The ids of a run's games. There are none where its entrants, settings and book cannot tell."""
    settings, runner = run.settings, _runner_of(run)
    if run.kind == "grade" or not book or (settings.gauntlet and not runner):
        return
    openings, limits = choose_openings(book, settings.openings, settings.seed), settings.limits()
    starts = [start_key(*opening, settings.seed, settings.max_plies) for opening in openings]
    for group in combinations(run.roster, settings.players if settings.partners == "mixed" else 2):
        if runner is None or runner in group:
            seatings = _seatings(group, settings.players)
            keys = [seats_key((row.name, row.version, limits) for row in seating) for seating in seatings]
            yield from (game_id(key, start) for start in starts for key in keys)


def _seatings(group: Sequence[RosterRow], players: int) -> Sequence[Sequence[RosterRow]]:
    """How release 1 seated a group for each opening, however later releases do."""
    if len(group) == 2:
        return [[sides[team] for team in SEAT_TEAMS[players]] for sides in (group, group[::-1])]
    if len(group) == 3:
        return list(permutations(group))
    first, *rest = sorted(group, key=lambda row: row.name)
    splits = [(first, *rest[at:], *rest[:at]) for at in range(3)]
    return [
        order for a, b, c, d in splits for order in ((a, b, c, d), (c, d, a, b), (b, a, d, c), (d, c, b, a))
    ]


def _upgrade_games(connection: sqlite3.Connection, runs: Sequence[Run]) -> None:
    guesses: dict[tuple[str, ...], list[_Guess]] = {}
    for (number,) in connection.execute(_OLD_GAMES).fetchall():
        line, crc = connection.execute("SELECT record, crc FROM games WHERE number = ?", (number,)).fetchone()
        # A damaged game stays as it is, and so is reported when it is read.
        if not schema.is_sound(line, crc):
            continue
        record = replace(GameRecord.from_json(line), round=0)
        if (seats := tuple(record.seats)) not in guesses:
            guesses[seats] = list({each[:2]: each for each in _guesses(record, runs)}.values())
        record = _completed(record, guesses[seats])
        line = record.to_json()
        sql = "UPDATE games SET record = ?, crc = ? WHERE number = ?"
        connection.execute(sql, (line, crc32(line.encode()), number))
        schema.index_seats(connection, [(number, record)])


def _guesses(record: GameRecord, runs: Sequence[Run]) -> Iterator[_Guess]:
    """Each way in which one of `runs` could have seated this game's entrants."""
    for run in runs:
        roster = {row.name: row.version for row in run.roster}
        if all(name in roster for name in record.seats):
            versions = [roster[name] for name in record.seats]
            choices = (
                [run.settings.limits(), _RUNG_LIMITS] if run.kind == "grade" else [run.settings.limits()]
            )
            for by_team in product(choices, repeat=2):
                limits = [by_team[team] for team in record.teams]
                key = seats_key(zip(record.seats, versions, limits, strict=True))
                yield key, run.settings.seed, versions, limits


def _completed(record: GameRecord, guesses: Sequence[_Guess]) -> GameRecord:
    """`record` with its versions and limits. Its id hashes both, so the right guess gives that id again."""
    for key, seed, versions, limits in guesses:
        first = game_id(key, start_key(record.moves[: record.opening], record.repeat, seed, record.max_plies))
        if record.id in (first, second_try_id(first)):
            return replace(record, versions=versions, limits=limits)
    return record
