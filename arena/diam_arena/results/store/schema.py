"""The store's tables.

`schedules` has each run's games in order: it says which of the stored games make that run's tables.
`seats` is an index, with a row for each entrant of each game. A game's `run` is the one that played it,
and `first_try` is the id of the game that it plays again.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from zlib import crc32

from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord
from diam_arena.results.store.connection import STORE_NAME, damaged

FORMAT = 2
_APPLICATION_ID = int.from_bytes(b"Diam")

TABLES = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE IF NOT EXISTS runs (number INTEGER PRIMARY KEY, run TEXT NOT NULL)",
    """CREATE TABLE IF NOT EXISTS games (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL, crc INTEGER NOT NULL,
        run INTEGER NOT NULL DEFAULT 0, first_try TEXT
    )""",
    "CREATE INDEX retries ON games (first_try) WHERE first_try IS NOT NULL",
    """CREATE TABLE schedules (
        run INTEGER NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL, PRIMARY KEY (run, position)
    ) WITHOUT ROWID""",
    """CREATE TABLE seats (
        name TEXT NOT NULL, version TEXT NOT NULL, game INTEGER NOT NULL,
        team INTEGER NOT NULL, score REAL NOT NULL, reason TEXT NOT NULL, fault TEXT,
        PRIMARY KEY (name, version, game)
    ) WITHOUT ROWID""",
    "CREATE INDEX seats_by_game ON seats (game)",
    "CREATE INDEX seats_at_fault ON seats (fault) WHERE fault IS NOT NULL",
    "CREATE TABLE pairings (key TEXT PRIMARY KEY, data TEXT NOT NULL)",
    """CREATE TABLE IF NOT EXISTS analyses (
        id TEXT NOT NULL, depth INTEGER NOT NULL, analysis TEXT NOT NULL, crc INTEGER NOT NULL,
        PRIMARY KEY (id, depth)
    ) WITHOUT ROWID""",
    "CREATE TABLE IF NOT EXISTS checks (key TEXT PRIMARY KEY, report TEXT NOT NULL) WITHOUT ROWID",
)
"""The statements that make an empty store, or add to an old one the tables that it lacks."""


def format_of(connection: sqlite3.Connection, folder: Path) -> int:
    """The format version, or 0 for an empty database. Raises InputError."""
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return 0
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise InputError(
            f"{folder / STORE_NAME} has format {version}, from a newer Diam Arena; this one reads up to "
            f"format {FORMAT}. Nothing was changed.",
            "Upgrade, or choose another --out.",
        )
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID or version < 1:
        raise damaged(folder, "it is some other program's database")
    return version


def is_sound(line: object, crc: int) -> bool:
    """Whether a stored game matches its checksum."""
    return isinstance(line, str) and crc32(line.encode()) == crc


def index_seats(connection: sqlite3.Connection, games: Iterable[tuple[int, GameRecord]]) -> None:
    """Add games to the index, each given after its number."""
    rows = (row for number, record in games for row in _seat_rows(number, record))
    connection.executemany("INSERT OR IGNORE INTO seats VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def _seat_rows(number: int, record: GameRecord) -> Iterator[tuple[object, ...]]:
    faults = {record.seats[fault.seat]: fault.reason for fault in record.faults}
    for seat, name in enumerate(record.seats):
        if record.seats.index(name) == seat:
            version, team = record.versions[seat] if record.versions else "", record.teams[seat]
            yield name, version, number, team, record.scores[team], record.reason, faults.get(name)
