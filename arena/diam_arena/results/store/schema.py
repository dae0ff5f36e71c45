"""The store's tables. A new store is made in format 1 and then migrated, so there is one way to each format.

`schedules` has each run's games in order: it says which of the stored games make that run's tables.
`seats` is an index, with a row for each entrant of each game. A game's `run` is the one that played it,
and `first_try` is the id of the game that it plays again.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord
from diam_arena.results.store.connection import STORE_NAME, damaged

FORMAT = 2
_APPLICATION_ID = int.from_bytes(b"Diam")

FORMAT_1 = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    "CREATE TABLE runs (number INTEGER PRIMARY KEY, run TEXT NOT NULL)",
    """CREATE TABLE games (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL, crc INTEGER NOT NULL
    )""",
    "CREATE TABLE schedule (position INTEGER PRIMARY KEY, id TEXT NOT NULL)",
)
SEATS = """seats (
    name TEXT NOT NULL, version TEXT NOT NULL, game INTEGER NOT NULL,
    team INTEGER NOT NULL, score REAL NOT NULL, reason TEXT NOT NULL, fault TEXT,
    PRIMARY KEY (name, version, game)
) WITHOUT ROWID"""
SCHEDULES = """schedules (
    run INTEGER NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL, PRIMARY KEY (run, position)
) WITHOUT ROWID"""
ANALYSES = """CREATE TABLE IF NOT EXISTS analyses (
    id TEXT NOT NULL, depth INTEGER NOT NULL, analysis TEXT NOT NULL, crc INTEGER NOT NULL,
    PRIMARY KEY (id, depth)
) WITHOUT ROWID"""
_LATEST_SCHEDULE = "SELECT (SELECT max(number) FROM runs) AS run, position, id FROM main.schedule"

TO_FORMAT_2 = (
    "ALTER TABLE games ADD COLUMN run INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE games ADD COLUMN first_try TEXT",
    "CREATE INDEX retries ON games (first_try) WHERE first_try IS NOT NULL",
    f"CREATE TABLE {SCHEDULES}",
    f"INSERT INTO schedules {_LATEST_SCHEDULE}",
    "DROP TABLE schedule",
    f"CREATE TABLE {SEATS}",
    "CREATE INDEX seats_by_game ON seats (game)",
    "CREATE INDEX seats_at_fault ON seats (fault) WHERE fault IS NOT NULL",
    "CREATE TABLE pairings (key TEXT PRIMARY KEY, data TEXT NOT NULL)",
    ANALYSES,
    "CREATE TABLE IF NOT EXISTS checks (key TEXT PRIMARY KEY, report TEXT NOT NULL) WITHOUT ROWID",
    "PRAGMA user_version = 2",
)
AS_FORMAT_2 = (
    "CREATE TEMP VIEW games AS SELECT *, 0 AS run, NULL AS first_try FROM main.games",
    f"CREATE TEMP VIEW schedules AS {_LATEST_SCHEDULE}",
)
"""Lets one connection read format 1 with format 2's queries, and changes nothing on the disk."""


def follow_migration(connection: sqlite3.Connection) -> bool:
    """Undo `AS_FORMAT_2` if another program has migrated the store since. Returns whether it has."""
    views = connection.execute("SELECT name FROM sqlite_temp_master WHERE type = 'view'").fetchall()
    if not views or connection.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
        return False
    for (name,) in views:
        connection.execute(f"DROP VIEW temp.{name}")
    return True


def format_of(connection: sqlite3.Connection, folder: Path) -> int:
    """The format version, or 0 for an empty database. Raises InputError."""
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return 0
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise InputError(
            f"{folder / STORE_NAME} has format {version}, from a newer Diam Arena; this one reads up to "
            f"format {FORMAT}. Nothing was changed. Upgrade, or choose another --out."
        )
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID or version < 1:
        raise damaged(folder, "it is some other program's database")
    return version


def index_seats(connection: sqlite3.Connection, games: Iterable[tuple[int, GameRecord]]) -> None:
    """Each game comes after its number."""
    rows = (row for number, record in games for row in _seat_rows(number, record))
    connection.executemany("INSERT INTO seats VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def _seat_rows(number: int, record: GameRecord) -> Iterator[tuple[object, ...]]:
    faults = {record.seats[fault.seat]: fault.reason for fault in record.faults}
    for seat, name in enumerate(record.seats):
        if record.seats.index(name) == seat:
            version, team = record.versions[seat] if record.versions else "", record.teams[seat]
            yield name, version, number, team, record.scores[team], record.reason, faults.get(name)
