"""Opens league.sqlite, and turns SQLite's errors into the arena's."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from diam_arena.errors import ArenaError, InputError, MachineError
from diam_arena.system.folders import is_on_network

STORE_NAME = "league.sqlite"
_PATIENCE = 60


def address_of(path: PurePath) -> str:
    """The URI of an absolute path. SQLite wants a Windows share's server in the path, not as the host."""
    address = path.as_uri()
    return address if address.startswith("file:///") else address.replace("file://", "file:////", 1)


def connect(folder: Path, mode: str) -> sqlite3.Connection:
    address = f"{address_of((folder / STORE_NAME).absolute())}?mode={mode}"
    return sqlite3.connect(address, uri=True, isolation_level=None, timeout=_PATIENCE)


def choose_journal(connection: sqlite3.Connection, folder: Path) -> None:
    """Choose the write-ahead log where it is safe.

    It lets readers in, and a commit survives a kill without waiting for the disk. But it needs shared memory,
    which a network file system does not give.
    """
    journal, synchronous = ("DELETE", "FULL") if is_on_network(folder) else ("WAL", "NORMAL")
    connection.execute(f"PRAGMA synchronous = {synchronous}")
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute(f"PRAGMA journal_mode = {journal}")
            return
        except sqlite3.OperationalError as error:
            # For this statement SQLite does not wait for another writer, such as `analyse`.
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def fold_into_one_file(connection: sqlite3.Connection) -> None:
    """Leave the store as one file, which can be copied alone and read from a read-only folder.

    A reader may prevent it.
    """
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA busy_timeout = 0")
        connection.execute("PRAGMA journal_mode = DELETE")


def damaged(folder: Path, how: str) -> InputError:
    return InputError(
        f"{folder / STORE_NAME} is damaged: {how}. It has been left as it is.",
        "Restore it from a copy, or choose another --out.",
    )


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        raise _explain(folder, error) from None
    except UnicodeDecodeError:
        raise damaged(folder, "it holds bytes that are not text") from None


def _kind(error: sqlite3.DatabaseError) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_busy(error: sqlite3.DatabaseError) -> bool:
    return _kind(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)


def _explain(folder: Path, error: sqlite3.DatabaseError) -> ArenaError:
    kind, path = _kind(error), folder / STORE_NAME
    if kind in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return MachineError(
            f"Cannot write {path}: {error}. The games stored so far are safe.",
            "Free some space on that disk, and run the same command again.",
        )
    if is_busy(error):
        return MachineError(
            f"Another program has locked {path}.", "Close it, and run the same command again."
        )
    if kind in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return InputError(f"Cannot use {path}: {error}.", "Check its permissions and the disk's free space.")
    return damaged(folder, str(error))
