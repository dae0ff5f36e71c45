"""The SQLite store. A game counts once it is here, and no game or run is ever deleted."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from zlib import crc32

from diam_arena.errors import ArenaError, InputError, MachineError
from diam_arena.referee.records import GameRecord
from diam_arena.store.runs import Run
from diam_arena.system.folders import LockHeldError, locked

STORE_NAME = "league.sqlite"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"Diam")

# `schedule` is the latest run's games in order. It says which of the stored games make today's tables.
_CREATE = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE runs (number INTEGER PRIMARY KEY, run TEXT NOT NULL);
CREATE TABLE games (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL, crc INTEGER NOT NULL
);
CREATE TABLE schedule (position INTEGER PRIMARY KEY, id TEXT NOT NULL);
COMMIT;
"""
_SCHEDULED = "FROM schedule CROSS JOIN games USING (id)"


class Store:
    """Every method raises InputError for a store that is unfit, and MachineError for a failing disk."""

    def __init__(self, folder: Path, connection: sqlite3.Connection, resources: ExitStack) -> None:
        self.folder = folder
        self.connection = connection
        self._resources = resources

    @classmethod
    def open(cls, folder: Path) -> Self:
        """An existing store, for reading. A league may be writing to it meanwhile."""
        folder = folder.parent if folder.name == STORE_NAME else folder
        if not (folder / STORE_NAME).is_file():
            raise InputError(f"{folder} has no {STORE_NAME}. Give the --out folder of a league.")
        with ExitStack() as resources, _explained(folder):
            connection = _connect(folder, "rw", resources)
            if _format_of(connection, folder) == 0:
                raise _no_league(folder)
            return cls(folder, connection, resources.pop_all())

    @classmethod
    def open_to_write(cls, folder: Path) -> Self:
        """The store in `folder`, made if need be, which no other writer can then have."""
        with ExitStack() as resources, _explained(folder):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                resources.enter_context(locked(folder / ".lock", wait=False))
            except LockHeldError:
                raise InputError(
                    f"Another league is using {folder}. Wait for it to end, or choose another --out."
                ) from None
            except OSError as error:
                raise InputError(
                    f"Cannot write to {folder}: {error.strerror}. Choose another --out."
                ) from None
            connection = _connect(folder, "rwc", resources)
            is_new = _format_of(connection, folder) == 0
            if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise _damaged(folder, verdict)
            if not is_new:
                for _ in cls(folder, connection, resources)._checked("SELECT record, crc FROM games"):
                    pass
            # The write-ahead log lets readers in, and a commit survives a kill without waiting for the disk.
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            resources.callback(_fold_into_one_file, connection)
            if is_new:
                connection.executescript(_CREATE)
            return cls(folder, connection, resources.pop_all())

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. What is read inside it is one consistent view, whatever a league adds."""
        with _explained(self.folder), self.connection:
            self.connection.execute("BEGIN")
            yield self.connection

    def query(self, sql: str, *values: object) -> Iterator[Any]:
        with _explained(self.folder):
            # Not `yield from`, which would close the cursor after the store, and fail.
            for row in self.connection.execute(sql, values):  # noqa: UP028
                yield row

    def begin(self, run: Run, game_ids: Iterable[str]) -> None:
        """Record a run, whose games are from now on the ones in the tables."""
        with self.transaction() as connection:
            connection.execute("INSERT INTO runs (run) VALUES (?)", (run.to_json(),))
            connection.execute("DELETE FROM schedule")
            connection.executemany("INSERT INTO schedule (id) VALUES (?)", ((each,) for each in game_ids))

    def add(self, records: Iterable[GameRecord]) -> None:
        lines = ((record.id, record.to_json()) for record in records)
        with self.transaction() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO games (id, record, crc) VALUES (?, ?, ?)",
                ((game_id, line, crc32(line.encode())) for game_id, line in lines),
            )

    def runs(self) -> Iterator[Run]:
        """The latest first."""
        for (text,) in self.query("SELECT run FROM runs ORDER BY number DESC"):
            try:
                yield Run.from_json(text)
            except (ValueError, KeyError, TypeError):
                raise _damaged(self.folder, "a run's settings cannot be read") from None

    def run(self) -> Run:
        """The latest run."""
        run = next(self.runs(), None)
        if run is None:
            raise _no_league(self.folder)
        return run

    def progress(self) -> tuple[int, int]:
        """How many of the latest run's games are stored, and how many it has."""
        ((stored, total),) = self.query(f"SELECT (SELECT count(*) {_SCHEDULED}), count(*) FROM schedule")
        return stored, total

    def has(self, game_id: str) -> bool:
        return bool(list(self.query("SELECT 1 FROM games WHERE id = ?", game_id)))

    def lines(self) -> Iterator[str]:
        """The latest run's stored games as JSON, in schedule order."""
        return self._checked(f"SELECT record, crc {_SCHEDULED} ORDER BY position")

    def games(self) -> Iterator[GameRecord]:
        """The latest run's stored games, in schedule order."""
        return map(GameRecord.from_json, self.lines())

    def get(self, game_id: str) -> GameRecord | None:
        lines = list(self._checked("SELECT record, crc FROM games WHERE id = ?", game_id))
        return GameRecord.from_json(lines[0]) if lines else None

    def find(self, prefix: str) -> GameRecord:
        """The one stored game, of any run, whose id starts with `prefix`."""
        prefix = prefix.strip().lower().encode("ascii", "replace").decode()
        sql = "SELECT record, crc FROM games WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2"
        lines = list(self._checked(sql, prefix))
        if len(lines) == 1:
            return GameRecord.from_json(lines[0])
        if lines:
            raise InputError(f'Several games have ids that start with "{prefix}". Give more of the id.')
        raise InputError(f'No game in {self.folder} has an id that starts with "{prefix}". See games.jsonl.')

    def _checked(self, sql: str, *values: object) -> Iterator[str]:
        for line, crc in self.query(sql, *values):
            if not isinstance(line, str) or crc32(line.encode()) != crc:
                raise _damaged(self.folder, "a game does not match its checksum")
            yield line

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _connect(folder: Path, mode: str, resources: ExitStack) -> sqlite3.Connection:
    address = f"{(folder / STORE_NAME).absolute().as_uri()}?mode={mode}"
    connection = sqlite3.connect(address, uri=True, isolation_level=None, timeout=60)
    resources.callback(connection.close)
    return connection


def _format_of(connection: sqlite3.Connection, folder: Path) -> int:
    """The format version, or 0 for an empty database."""
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return 0
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise InputError(
            f"{folder / STORE_NAME} has format {version}, from a newer Diam Arena; this one reads up to "
            f"format {FORMAT}. Nothing was changed. Upgrade, or choose another --out."
        )
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID or version < 1:
        raise _damaged(folder, "it is some other program's database")
    return version


def _fold_into_one_file(connection: sqlite3.Connection) -> None:
    """So that the store can be copied alone, and read from a read-only folder. A reader may prevent it."""
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA busy_timeout = 0")
        connection.execute("PRAGMA journal_mode = DELETE")


def _no_league(folder: Path) -> InputError:
    return InputError(f"No league has started in {folder} yet. Run one with --out {folder}.")


def _damaged(folder: Path, how: str) -> InputError:
    return InputError(
        f"{folder / STORE_NAME} is damaged: {how}. It has been left as it is. "
        "Restore it from a copy, or choose another --out."
    )


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        raise _explain(folder, error) from None
    except UnicodeDecodeError:
        raise _damaged(folder, "it holds bytes that are not text") from None


def _explain(folder: Path, error: sqlite3.DatabaseError) -> ArenaError:
    kind = getattr(error, "sqlite_errorcode", 0) & 0xFF
    path = folder / STORE_NAME
    if kind in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return MachineError(
            f"Cannot write {path}: {error}. The games stored so far are safe. "
            "Free some space on that disk, and run the same command again."
        )
    if kind in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return MachineError(f"Another program has locked {path}. Close it, and run the same command again.")
    if kind in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return InputError(f"Cannot use {path}: {error}. Check its permissions and the disk's free space.")
    return _damaged(folder, str(error))
