"""A whole site as one zip, which can be made while it runs. Neither direction needs Django."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from diam_arena.errors import InputError, MachineError
from diam_arena.results.store import STORE_NAME
from diam_arena.results.store.connection import address_of
from diam_arena.site.folder import FEEDBACK_ZIP, LADDER, SiteFolder, in_turn, sole_use
from diam_arena.system.file_trees import remove
from diam_arena.system.folders import LockHeldError, locked
from diam_arena.system.ownership import make_private, other_owner

_MARK = b"Diam Arena site backup, format 1"
_SCRATCH, _DRAFT, _IN_USE = ".backup-", "draft.zip", "in-use.lock"


def back_up(folder: SiteFolder, file: Path) -> None:
    """Save a site in `file`, which is written whole or not at all. Raises ArenaError.

    Ladders come first, then the database, then the rest: so the database knows every rated game's entrants,
    and every file that it knows is there, as are the games of every round that it calls finished.
    """
    if not folder.database.is_file():
        raise InputError(
            f"{folder.path} holds no site.", "Give the folder that `diam-arena serve` was given."
        )
    if file.exists() and not _is_backup(file):
        raise InputError(f"{file} is there already, and is no backup.", "Choose another name.")
    if any(file.resolve().is_relative_to(each.resolve()) for each in (folder.uploads, folder.competitions)):
        raise InputError(f"{file} would be among the files that it saves.", f"Put it in {folder.backups}.")
    try:
        for place in {file.parent, folder.backups}:
            _clear_leftovers(place)
        with (
            tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=file.parent) as scratch,
            locked(Path(scratch, _IN_USE), wait=True),
            # No upload is removed meanwhile, since the saved database may still name it.
            locked(folder.lock("backup"), wait=True),
        ):
            if owner := other_owner(folder.database):
                with suppress(OSError, LookupError):
                    shutil.chown(folder.lock("backup"), owner)
            draft = Path(scratch, _DRAFT)
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as raw:
                with zipfile.ZipFile(
                    raw, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
                ) as archive:
                    archive.comment = _MARK
                    for path in _files_of(folder):
                        _add(archive, path, path.relative_to(folder.path).as_posix(), Path(scratch))
                raw.flush()
                os.fsync(raw.fileno())
            draft.replace(file)
    except (OSError, sqlite3.Error) as error:
        raise MachineError(
            f"Cannot write the backup {file}: {getattr(error, 'strerror', error)}.",
            "Check that its folder exists, and has room for the site twice over.",
        ) from None


def _clear_leftovers(place: Path) -> None:
    """Remove what killed backups left. One that is running took its lock before it began its draft."""
    for draft in place.glob(f"{_SCRATCH}*/{_DRAFT}"):
        with suppress(LockHeldError, OSError):
            if not draft.parent.is_symlink():
                with locked(draft.with_name(_IN_USE), wait=False):
                    draft.unlink()
                remove(draft.parent)


def _files_of(folder: SiteFolder) -> Iterator[Path]:
    """Yield the files to save. Unpacked uploads and the files of `report` can be made again."""
    yield from _games_in(folder.competitions.glob(f"*/{LADDER}/{STORE_NAME}"))
    yield from (folder.database, folder.secret_key, folder.lti_key, folder.settings)
    others = folder.competitions.glob(f"*/*/{STORE_NAME}")
    yield from _games_in(each for each in others if each.parent.name != LADDER)
    yield from folder.uploads.glob("[!.]*")
    yield from folder.competitions.glob(f"*/*/{FEEDBACK_ZIP}")
    yield from (each for each in folder.competitions.glob("*/snapshots/**/*") if each.is_file())
    yield from folder.competitions.glob("*/gradebook/.gradebook-exports.json")


def _games_in(stores: Iterable[Path]) -> Iterator[Path]:
    for store in sorted(stores):
        yield store
        yield from store.parent.glob("logs/*/*.log")


def _add(archive: zipfile.ZipFile, path: Path, name: str, scratch: Path) -> None:
    if path.suffix == ".sqlite":
        copy = scratch / "copy.sqlite"
        address = f"{address_of(path.absolute())}?mode=rw"
        with (
            closing(sqlite3.connect(address, uri=True, timeout=60)) as live,
            closing(sqlite3.connect(copy)) as to,
        ):
            live.backup(to)
        archive.write(copy, name)
        copy.unlink()
    else:
        # Old logs are deleted as new ones come.
        with suppress(FileNotFoundError):
            archive.write(path, name)


def _is_backup(file: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return archive.comment == _MARK
    return False


def restore(folder: SiteFolder, file: Path) -> Path | None:
    """Put a backup in `folder`, and return where any site that was there has gone. Raises ArenaError."""
    if not file.is_file():
        raise InputError(f"{file} does not exist.", "Give a file that `diam-arena admin DIR backup` wrote.")
    if not _is_backup(file):
        raise InputError(
            f"{file} is not a site's backup, or is only a part of one.",
            "Give a file that `diam-arena admin DIR backup` wrote.",
        )
    with in_turn(folder), sole_use(folder), locked(folder.lock("runner"), wait=True):
        draft = folder.restoring.with_suffix(".draft")
        try:
            _unpack(file, draft)
            remove(folder.restoring)
            draft.rename(folder.restoring)
        finally:
            remove(draft)
        replaced = _set_aside(folder)
        for path in list(folder.restoring.iterdir()):
            path.rename(folder.path / path.name)
        folder.restoring.rmdir()
        return replaced


def _unpack(file: Path, into: Path) -> None:
    remove(into)
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(each.file_size for each in archive.infolist())
            if size > shutil.disk_usage(into.parent).free:
                raise MachineError(
                    f"The backup needs {(size >> 20) + 1:,} MB in {into.parent}.", "Free some space."
                )
            archive.extractall(into)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file} is damaged: {error}. Nothing was changed.", "Use another backup.") from None
    _note_restoring(SiteFolder(into).database)
    make_private(into)


def _note_restoring(database: Path) -> None:
    """Log the restore, and number later receipts above any that a page which is still open has seen."""
    now = datetime.now(UTC)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("DELETE FROM sqlite_sequence WHERE name = 'site_receipt'")
        connection.execute(
            "INSERT INTO sqlite_sequence VALUES ('site_receipt', ?)", [int(now.timestamp() * 1000)]
        )
        line = f"{now:%Y-%m-%d %H:%M:%S}", "restored the site from a backup"
        connection.execute("INSERT INTO site_organiseraction (at, text) VALUES (?, ?)", line)


def _set_aside(folder: SiteFolder) -> Path | None:
    keys = [folder.secret_key, folder.lti_key]
    own = [*keys, folder.settings, folder.uploads, folder.competitions, folder.unpacked(0).parent]
    old = [path for path in (*folder.path.glob(f"{folder.database.name}*"), *own) if path.exists()]
    if not old:
        return None
    place = folder.backups / f"replaced-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    place.mkdir(parents=True)
    for path in old:
        path.rename(place / path.name)
    return place
