"""Takes what is private to some entrants out of a results folder, for good."""

import json
import sqlite3
from collections.abc import Callable, Collection
from dataclasses import replace
from zlib import crc32

from diam_arena.errors import MachineError
from diam_arena.game.records import Fault, GameRecord
from diam_arena.results.store.connection import STORE_NAME, explained
from diam_arena.results.store.database import Store
from diam_arena.system.file_trees import remove
from diam_arena.text import file_name

_PAGE = 500


def blank_out(store: Store, names: Collection[str]) -> None:
    """Erase these entrants' logs, `info`, hello names and fault details. Their games and ids stay.

    It can be called again after a kill. Raises ArenaError or OSError.
    """
    sql = "SELECT DISTINCT game FROM seats WHERE name IN (SELECT value FROM json_each(?)) ORDER BY game"
    numbers = [number for (number,) in store.query(sql, json.dumps(list(names)))]
    for start in range(0, len(numbers), _PAGE):
        page = json.dumps(numbers[start : start + _PAGE])
        records = store.records("games WHERE number IN (SELECT value FROM json_each(?))", page)
        lines = {record.id: _blanked(record, names).to_json() for record in records}
        with store.writing() as connection:
            connection.executemany(
                "UPDATE games SET record = ?, crc = ? WHERE id = ?",
                ((line, crc32(line.encode()), game_id) for game_id, line in lines.items()),
            )
    for name in names:
        remove(store.folder / "logs" / file_name(name))
    if numbers:
        _compact(store)


def _blanked(record: GameRecord, names: Collection[str]) -> GameRecord:
    seats = record.seats_of(names)
    return replace(
        record,
        infos=[None if record.seat_at(ply) in seats else info for ply, info in enumerate(record.infos)],
        hello_names=[None if seat in seats else name for seat, name in enumerate(record.hello_names)],
        faults=[Fault(each.seat, each.reason, "") if each.seat in seats else each for each in record.faults],
    )


def keep_only_students(store: Store, rungs: Collection[str], is_kept: Callable[[str, str], bool]) -> None:
    """Delete from a grading's store the games, checks and logs of all but the students' bots that are kept.

    `is_kept` is given a bot's name and version. A bot is named after its student, so its games cannot stay.
    This is the one case in which a game is deleted. Raises ArenaError or OSError.
    """

    def is_students(name: str, version: str) -> bool:
        return name not in rungs and is_kept(name, version)

    seats = list(store.query("SELECT game, name, version FROM seats"))
    kept = {game for game, name, version in seats if is_students(name, version)}
    kept -= {game for game, name, version in seats if name not in rungs and not is_kept(name, version)}
    checks = [
        (key,) for (key,) in store.query("SELECT key FROM checks") if not is_students(*json.loads(key)[:2])
    ]
    bots = {(name, version) for game, name, version in seats if game in kept}
    runs = list(store.runs())
    with store.writing() as connection:
        gone = [(game,) for game in {game for game, *_ in seats} - kept]
        connection.executemany("DELETE FROM games WHERE number = ?", gone)
        connection.executemany("DELETE FROM seats WHERE game = ?", gone)
        connection.executemany("DELETE FROM checks WHERE key = ?", checks)
        for table in ("schedules", "analyses"):
            connection.execute(f"DELETE FROM {table} WHERE id NOT IN (SELECT id FROM games)")
        for run in runs:
            # A team's bot was entered by a path that bears the name of one of its students.
            roster = tuple(
                replace(row, bot=row.name) for row in run.roster if (row.name, row.version) in bots
            )
            text = replace(run, roster=roster, skipped={}, retry=(), state={}).to_json()
            connection.execute("UPDATE runs SET run = ? WHERE number = ?", (text, run.number))
    folders = {file_name(name) for name, _ in bots}
    ids = {game_id for (game_id,) in store.query("SELECT id FROM games")}
    for path in list(store.folder.glob("logs/*")):
        if path.name not in folders:
            remove(path)
    for path in list(store.folder.glob("logs/*/*")):
        if path.name.partition("-")[0] not in ids:
            remove(path)
    _compact(store)


def _compact(store: Store) -> None:
    with explained(store.folder):
        compact(store.connection, STORE_NAME)


def compact(connection: sqlite3.Connection, name: str) -> None:
    """Write a database afresh, so that neither its free pages nor its log hold anything that was deleted."""
    connection.execute("VACUUM")
    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise MachineError(f"Another program is reading {name}, so its log cannot be emptied.", "Close it.")
