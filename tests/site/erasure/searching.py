"""Finds words in every byte of a folder, inside zips too."""

import io
import sqlite3
import zipfile
from contextlib import closing

from diam_arena.system.file_trees import walk


def _parts(name, data):
    yield name, name.encode() + data
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.namelist():
                yield from _parts(f"{name}!{member}", archive.read(member))


def _columns(path, name):
    """Each table's cells. A long text is cut up among pages, and a blob may be a zip."""
    with closing(sqlite3.connect(path)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for row in database.execute(f'SELECT * FROM "{table}"').fetchall():
                for cell in row:
                    yield from _parts(
                        f"{name}:{table}", cell if isinstance(cell, bytes) else str(cell).encode()
                    )


def places_of(words, *folders):
    """The places that have any of these words in their name or their bytes, in whatever case."""
    found = set()
    for folder in folders:
        for path in (folder / each for each, _ in walk(folder)):
            name = path.relative_to(folder).as_posix()
            parts = list(_parts(name, _read(path) if path.is_file() else b""))
            parts += _columns(path, name) if path.suffix == ".sqlite" else ()
            found |= {place for place, data in parts if any(word.encode() in data.lower() for word in words)}
    return found


def _read(path):
    # Closing any handle on a database gives up this process's locks on it, so those handles stay open.
    if ".sqlite" not in path.name:
        return path.read_bytes()
    _HELD.append(file := path.open("rb"))
    return file.read()


_HELD = []
