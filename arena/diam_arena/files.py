"""Reads files as people save them, and writes files whole or not at all."""

import csv
import errno
import os
import re
import sys
import time
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TextIO

from diam_arena.errors import FullDiskError, InputError, MachineError
from diam_arena.text import csv_cell, printable, suggest

CONFIG_BYTES = 1 << 20
_MOST_TOML_LEVELS = 16
_MOST_TOML_ITEMS = 50_000
_LONGEST_TOML_WORD = 1000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_held_files: ContextVar[list[Path] | None] = ContextVar("held_files", default=None)


def decode_and_name(data: bytes) -> tuple[str, str]:
    """Turn bytes into text as a browser does, and return it with Python's name for its encoding."""
    # These load late, since `--help` and the workers read no text.
    import chardetng_py
    import webencodings

    # The two libraries spell one encoding's name differently.
    label = chardetng_py.detect(data, allow_utf8=True).replace("cp874", "windows-874")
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


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), str(path))


def parse_toml(text: str, where: str) -> dict[str, Any]:
    """Raises InputError, which shows the line at fault and the likely cure."""
    _check_cost(text, where)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
        message = f"{where} is not valid TOML: {error}\n    {line.strip()[:200]}\n{_toml_cure(line)}"
        raise InputError(message) from None
    except RecursionError:
        raise InputError(f"{where} nests too deeply. Simplify it.") from None
    _check_values(table, where, 0)
    return table


# A comment or a string. None needs its closing quotes, so that no character is read twice.
_TOML_TEXT = re.compile(
    r"#.*"
    r'|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?"
)


def _check_cost(text: str, where: str) -> None:
    """tomllib takes memory by the square of a dotted key's length, and much for each table and digit."""
    bare = _TOML_TEXT.sub("", text)
    if sum(map(bare.count, ".,=[{")) > _MOST_TOML_ITEMS:
        raise InputError(f"{where} holds more than the limit of {_MOST_TOML_ITEMS:,} items. Simplify it.")
    for word in re.findall(r"[^\n,=\[\]{}]+", bare):
        if word.count(".") > _MOST_TOML_LEVELS:
            raise InputError(
                f"{where} has a key of {word.count('.') + 1:,} dotted parts, past the limit of "
                f"{_MOST_TOML_LEVELS} levels. Simplify it, or put it in quotes if it is text."
            )
        if len(word.strip()) > _LONGEST_TOML_WORD:
            raise InputError(
                f"{where} has a key or an enormous number past the limit of {_LONGEST_TOML_WORD:,} "
                "characters. Shorten it, or put it in quotes if it is text."
            )


_BACKSLASH_CURE = (
    "In double quotes a backslash starts an escape. Write the path with forward slashes, or in single quotes."
)


def _toml_cure(line: str) -> str:
    if "\\" in line:
        return _BACKSLASH_CURE
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return 'Replace the curly quotes with straight ones (").'
    return 'Write each setting once, as key = value, with text in quotes: "100ms", or ["node", "bot.js"].'


def _check_values(value: object, where: str, depth: int) -> None:
    if depth > _MOST_TOML_LEVELS:
        raise InputError(f"{where} nests deeper than the limit of {_MOST_TOML_LEVELS} levels. Simplify it.")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_values(item, where, depth + 1)
    # "bots\new" is valid TOML, but no longer the path that was meant.
    elif isinstance(value, str) and re.search(r"[\0\b\f\r]|^\S*\w[\t\n]\w\S*$", value):
        raise InputError(f"{where}: {value[:200]!r} holds a control character. {_BACKSLASH_CURE}")


def check_keys(table: Iterable[str], known: Iterable[str], where: str) -> None:
    """Raises InputError for the first unknown key, with the nearest known one."""
    choices = list(known)
    for key in table:
        if key not in choices:
            raise InputError(f'{where}: unknown key "{key[:100]}". {suggest(key, choices)}')


@contextmanager
def replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file that takes the place of `path` once it is complete. Raises MachineError.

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
    """The error for a `path` that could not be written. It is a FullDiskError if there was no room."""
    lead = f"Cannot write {path}: {error.strerror}."
    if error.errno in _NO_ROOM:
        return FullDiskError(f"{lead} Free some space, and run this again.")
    return MachineError(f"{lead} Check that it can be written there, and run this again.")


def _moved(draft: Path, path: Path) -> bool:
    """Windows replaces no file that is open. A virus scanner soon lets go of it, but Excel does not."""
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
        )
        + " Close it there, and run the same command again."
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
