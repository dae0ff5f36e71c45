"""The SQLite store. A game counts once it is here, and no game or run is ever deleted."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from zlib import crc32

from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord
from diam_arena.results.store import schema
from diam_arena.results.store.connection import (
    STORE_NAME,
    choose_journal,
    connect,
    damaged,
    explained,
    fold_into_one_file,
)
from diam_arena.results.store.runs import Run
from diam_arena.results.store.upgrade import is_old, upgrade
from diam_arena.system.folders import LockHeldError, locked

SCHEDULED = "schedules CROSS JOIN games USING (id) WHERE schedules.run = ?1 AND games.run <= ?1"
"""The SQL for the games of run ?1, less those that only a later run played."""
_CHECKED_WHOLE = 32 << 20
"""The size up to which a store is checked before it is written to. Any game is checked when it is read."""
_PAGE = 500


class Store:
    """A results folder's store. It shows one run's games: the latest run's, unless it was opened at another.

    Every method raises InputError for a store that is unfit, and MachineError for a failing disk.
    """

    def __init__(self, folder: Path, connection: sqlite3.Connection, resources: ExitStack) -> None:
        self.folder = folder
        self.connection = connection
        self.is_copy = False
        self._resources = resources
        self._chosen: int | None = None

    @classmethod
    def open(cls, folder: Path, run: int | None = None) -> Self:
        """Open an existing store, and leave it as it is. A league may be writing to it meanwhile.

        An old store is read through an upgraded copy, to which nothing can be written.
        """
        folder = folder.parent if folder.name == STORE_NAME else folder
        if not (folder / STORE_NAME).is_file():
            raise InputError(f"{folder} has no {STORE_NAME}.", "Give the --out folder of a league.")
        with ExitStack() as resources, explained(folder):
            connection = resources.enter_context(closing(connect(folder, "rw")))
            if not (version := schema.format_of(connection, folder)):
                raise _no_league(folder)
            store = cls(folder, connection, resources)
            if is_old(connection, version):
                store._go_on_in_a_copy()
            if run is not None:
                store._show(run)
            store._resources = resources.pop_all()
            return store

    @classmethod
    @contextmanager
    def open_if_there(cls, folder: Path) -> Iterator["Store | None"]:
        """Open the store as `open` does, or give None if `folder` has none yet, or one not yet set up."""
        with ExitStack() as resources:
            store = None
            with suppress(NoLeagueError):
                if (folder / STORE_NAME).exists():
                    store = resources.enter_context(cls.open(folder))
            yield store

    @classmethod
    def open_to_write(cls, folder: Path) -> Self:
        """Open the store in `folder`, made or upgraded if need be. No other writer can then have it."""
        with ExitStack() as resources, explained(folder):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                resources.enter_context(locked(folder / ".lock", wait=False))
            except LockHeldError:
                raise InputError(
                    f"Another league is using {folder}.", "Wait for it to end, or choose another --out."
                ) from None
            except OSError as error:
                raise InputError(
                    f"Cannot write to {folder}: {error.strerror}.", "Choose another --out."
                ) from None
            connection = resources.enter_context(closing(connect(folder, "rwc")))
            store, version = cls(folder, connection, resources), schema.format_of(connection, folder)
            is_small = (folder / STORE_NAME).stat().st_size <= _CHECKED_WHOLE
            needs_upgrade = version > 0 and is_old(connection, version)
            if needs_upgrade or (version and is_small):
                store._check_whole()
            choose_journal(connection, folder)
            resources.callback(fold_into_one_file, connection)
            if needs_upgrade:
                store._upgrade()
            elif not version:
                with store.writing():
                    for statement in schema.TABLES:
                        connection.execute(statement)
            store._resources = resources.pop_all()
            return store

    def _check_whole(self) -> None:
        if (verdict := self.connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise damaged(self.folder, verdict)
        for line, crc in self.query("SELECT record, crc FROM games"):
            self._checked(line, crc)

    def _upgrade(self) -> None:
        with self.writing() as connection:
            try:
                upgrade(connection, schema.format_of(connection, self.folder))
            except (ValueError, KeyError, TypeError):
                raise damaged(self.folder, "a run's settings cannot be read") from None

    def _go_on_in_a_copy(self) -> None:
        # With no name, SQLite keeps it in memory or in a file of its own, and deletes that.
        copy = self._resources.enter_context(closing(sqlite3.connect("", isolation_level=None)))
        self.connection.backup(copy)
        self.connection.close()
        self.connection, self.is_copy = copy, True
        self._upgrade()
        copy.execute("PRAGMA query_only = ON")

    def _show(self, run: int) -> None:
        latest = self.run().number
        if not 1 <= run <= latest:
            raise InputError(f"{self.folder} has no run {run}.", f"Its runs are numbered from 1 to {latest}.")
        self._chosen = run
        if self.run().length is None and run < latest and not self.last_position(run):
            raise InputError(
                f"Run {run} has no record of which games are its own.",
                "Run its command again: the stored games are not played twice.",
            )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A block that reads one consistent view, whatever a league adds."""
        with explained(self.folder), self.connection:
            self.connection.execute("BEGIN")
            yield

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A block that is stored whole or not at all.

        It takes the lock first: SQLite does not wait for it once something was read.
        """
        with explained(self.folder), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield self.connection

    def query(self, sql: str, *values: object) -> Iterator[Any]:
        with explained(self.folder):
            # Not `yield from`, which would close the cursor after the store, and fail.
            for row in self.connection.execute(sql, values):  # noqa: UP028
                yield row

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = list(self.query(sql, *values))
        return rows[0][0] if rows else None

    def save_run(self, run: Run, added: Iterable[str] = (), voided: Iterable[str] = ()) -> Run:
        """Record a new run, or what has become of one. Its schedule gains and loses these ids."""
        with self.writing() as connection:
            number = run.number or self.value("SELECT coalesce(max(number), 0) + 1 FROM runs")
            connection.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", (number, run.to_json()))
            rows = ((number, *row) for row in enumerate(added, self.last_position(number) + 1))
            connection.executemany("INSERT INTO schedules VALUES (?, ?, ?)", rows)
            if void := list(voided):
                sql = "DELETE FROM schedules WHERE run = ? AND id IN (SELECT value FROM json_each(?))"
                connection.execute(sql, (number, json.dumps(void)))
        return replace(run, number=number)

    def last_position(self, run: int) -> int:
        return int(self.value("SELECT max(position) FROM schedules WHERE run = ?", run) or 0)

    def add(self, records: Iterable[GameRecord], first_tries: Mapping[str, str] | None = None) -> None:
        """Store games. `first_tries` maps the id of a game that is played again to that of its first try."""
        sql = "INSERT OR IGNORE INTO games (id, record, crc, run, first_try) VALUES (?, ?, ?, ?, ?)"
        lines = [(record, record.to_json()) for record in records]
        with self.writing() as connection:
            run, new = self.run_number, []
            for record, line in lines:
                first = first_tries.get(record.id) if first_tries else None
                cursor = connection.execute(sql, (record.id, line, crc32(line.encode()), run, first))
                if cursor.rowcount and cursor.lastrowid:
                    new.append((cursor.lastrowid, record))
            schema.index_seats(connection, new)

    def runs(self) -> Iterator[Run]:
        """Every run, the latest first."""
        return self._runs("ORDER BY number DESC")

    @property
    def run_number(self) -> int:
        """The number of the run that it shows, or 0 if there is none."""
        return self._chosen or int(self.value("SELECT max(number) FROM runs") or 0)

    @contextmanager
    def staying_at_this_run(self) -> Iterator[None]:
        """A block in which a run that another process begins is not seen."""
        chosen, self._chosen = self._chosen, self.run_number
        try:
            yield
        finally:
            self._chosen = chosen

    def run(self) -> Run:
        """The run that it shows."""
        for run in list(self._runs("WHERE number = ?", self.run_number)):
            return run
        raise _no_league(self.folder)

    def run_of(self, record: GameRecord) -> Run | None:
        """The latest run that has this game's entrants, in the versions that played it if that is known."""
        fitting = [run for run in self.runs() if set(record.seats) <= set(run.names)]
        played = set(zip(record.seats, record.versions or (), strict=False))
        exact = (run for run in fitting if played <= {(row.name, row.version) for row in run.roster})
        return next(exact, next(iter(fitting), None))

    def _runs(self, clause: str, *values: object) -> Iterator[Run]:
        for number, text in self.query(f"SELECT number, run FROM runs {clause}", *values):
            try:
                yield Run.from_json(text, number)
            except (ValueError, KeyError, TypeError):
                raise damaged(self.folder, "a run's settings cannot be read") from None

    def progress(self, number: int | None = None) -> tuple[int, int]:
        """How many games of the run, or of run `number`, are stored, and how many it may come to have."""
        number = number or self.run_number
        stored = self.value(f"SELECT count(*) FROM {SCHEDULED}", number)
        scheduled = self.value("SELECT count(*) FROM schedules WHERE run = ?", number)
        lengths = [run.length or 0 for run in self._runs("WHERE number = ?", number)]
        return stored, max([scheduled, *lengths])

    def stored_after(self, position: int) -> int:
        """How many of the run's games are stored, past that position of its schedule."""
        return int(
            self.value(f"SELECT count(*) FROM {SCHEDULED} AND position > ?2", self.run_number, position)
        )

    def stored_in_a_row(self) -> int:
        """How many of the run's games are stored before the first that is not."""
        gap = self.value(
            "SELECT position FROM schedules WHERE run = ?1 AND NOT EXISTS "
            "(SELECT 1 FROM games WHERE id = schedules.id AND run <= ?1) ORDER BY position LIMIT 1",
            self.run_number,
        )
        return self.stored_after(0) - (self.stored_after(gap) if gap else 0)

    def has(self, game_id: str) -> bool:
        return bool(self.value("SELECT 1 FROM games WHERE id = ?", game_id))

    def lines(self) -> Iterator[str]:
        """The run's stored games as JSON, in schedule order."""
        sql = f"SELECT position, record, crc FROM {SCHEDULED} AND position > ?2 ORDER BY position LIMIT ?3"
        run, position = self.run_number, 0
        # A page at a time, since a query that is left half read keeps a league from starting.
        while page := list(self.query(sql, run, position, _PAGE)):
            position = page[-1][0]
            yield from (self._checked(line, crc) for _, line, crc in page)

    def games(self) -> Iterator[GameRecord]:
        """The run's stored games, in schedule order."""
        return map(GameRecord.from_json, self.lines())

    def records(self, clauses: str, *values: object) -> Iterator[GameRecord]:
        """The games that `clauses`, which follow FROM, select."""
        rows = self.query(f"SELECT record, crc FROM {clauses}", *values)
        return (GameRecord.from_json(self._checked(*row)) for row in rows)

    def get(self, game_id: str) -> GameRecord | None:
        found = list(self.records("games WHERE id = ?", game_id))
        return found[0] if found else None

    def find(self, prefix: str) -> GameRecord:
        """The one stored game, of any run, whose id starts with `prefix`."""
        found = self.starting_with(prefix)
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f'Several games have ids that start with "{prefix}".', "Give more of the id.")
        raise InputError(
            f'No game in {self.folder} has an id that starts with "{prefix}".', "See games.jsonl."
        )

    def starting_with(self, prefix: str) -> list[GameRecord]:
        """At most two of the games whose ids start with `prefix`."""
        prefix = prefix.strip().lower().encode("ascii", "replace").decode()
        return list(self.records("games WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", prefix))

    def _checked(self, line: str, crc: int) -> str:
        if not schema.is_sound(line, crc):
            raise damaged(self.folder, "a game does not match its checksum")
        return line

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class NoLeagueError(InputError):
    """The store has been made, but holds no run yet."""


def _no_league(folder: Path) -> NoLeagueError:
    return NoLeagueError(f"No league has started in {folder} yet.", f"Run one with --out {folder}.")
