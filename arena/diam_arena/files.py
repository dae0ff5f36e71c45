"""Reads files as people save them, and writes files whole or not at all."""

import csv
import errno
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

from diam_arena.errors import FullDiskError, InputError, MachineError
from diam_arena.text import csv_cell, printable

CONFIG_BYTES = 1 << 20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_held_files: ContextVar[list[Path] | None] = ContextVar("held_files", default=None)


def decode_and_name(data: bytes) -> tuple[str, str]:
    """Turn bytes into text as a browser does, and return it with Python's name for its encoding."""
    # These load late, since `--help` and the workers read no text.
    import chardetng_py
    import webencodings

    # The two libraries spell one encoding's name differently.
    label = chardetng_py.detect(data, allow_utf8=True).replace("cp874", "windows-874")
    # Short Polish text fits both of these, and spreadsheets write only the second.
    label = {"iso-8859-2": "windows-1250"}.get(label.lower(), label)
    text, encoding = webencodings.decode(data, label)
    return text, encoding.codec_info.name


def decode(data: bytes) -> str:
    """Turn bytes in any common encoding into text."""
    return decode_and_name(data)[0]


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a user's file of at most `limit` bytes. Raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MB.", "Is it the right file?")
    return data


def read_text(path: Path, limit: int = CONFIG_BYTES) -> str:
    """Read a user's text file, with every kind of line end as a newline. Raises InputError."""
    return decode(read_bytes(path, limit)).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open a file that takes the place of `path` once it is complete. Raises MachineError.

    Within `passing_held_files`, a `path` that another program holds open is left as it was, for now unsaid.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
        if not _moved(draft, path):
            if (held := _held_files.get()) is None:
                raise _still_open([path])
            held.append(path)
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_error(path: Path, error: OSError) -> MachineError:
    """Make the error for a `path` that could not be written. It is a FullDiskError if there was no room."""
    lead = f"Cannot write {path}: {error.strerror}."
    if error.errno in _NO_ROOM:
        return FullDiskError(lead, "Free some space, and run this again.")
    return MachineError(lead, "Check that it can be written there, and run this again.")


def _moved(draft: Path, path: Path) -> bool:
    """Move `draft` to `path`, and say whether that worked.

    Windows replaces no file that is open. A virus scanner soon lets go of it, but Excel does not.
    """
    for pause in (0, 0.05, 0.15, 0.5):
        time.sleep(pause)
        with suppress(PermissionError):
            draft.replace(path)
            return True
    return False


def _still_open(paths: Iterable[Path]) -> MachineError:
    return MachineError(
        "\n".join(
            f"{path} was NOT updated: another program, such as Excel, has it open, or it is read-only."
            for path in dict.fromkeys(paths)
        ),
        "Close it there, and run the same command again.",
    )


@contextmanager
def passing_held_files() -> Iterator[None]:
    """Let a command do all else that it can, and only then fail for the files that it could not replace."""
    held: list[Path] = []
    token = _held_files.set(held)
    try:
        yield
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code and held):
            if held:
                print(printable(str(_still_open(held))), file=sys.stderr)
            raise
    finally:
        _held_files.reset(token)
    if held:
        raise _still_open(held)


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write rows that open rightly in Excel, with no formula among them."""
    cells = [[csv_cell(value) for value in row] for row in rows]
    # Excel needs the mark to read accents; without accents it would only trouble other readers.
    plain = all(str(cell).isascii() for row in cells for cell in row)
    with replacing(path, "utf-8" if plain else "utf-8-sig") as file:
        csv.writer(file, lineterminator="\n").writerows(cells)
