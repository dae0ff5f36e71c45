"""Reads and writes the hidden files in which a grading folder keeps what it knows."""

import json
from collections.abc import Callable, Hashable
from dataclasses import asdict
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from diam_arena.errors import InputError
from diam_arena.files import read_bytes, replacing

T = TypeVar("T")
MOST_BYTES = 1 << 28


def read_record(path: Path, shape: type[T], cure: str) -> T:
    """Return the file's contents as a `shape`. Raises InputError, with `cure` if it is damaged."""
    try:
        return cast("T", _validator(cast("Hashable", shape))(json.loads(read_bytes(path, MOST_BYTES))))
    except ValueError:
        raise InputError(f"{path} is damaged.", cure) from None


@cache
def _validator(shape: Any) -> Callable[[object], object]:
    # This loads late, since only a class's folder has records.
    from pydantic import TypeAdapter

    return TypeAdapter(shape).validate_python


def write_record(path: Path, value: object) -> None:
    """Write dataclasses and plain values to `path`, unless it holds them already. Raises MachineError."""
    # Unlike pydantic's writer, this takes a folder's name that the locale cannot spell.
    text = json.dumps(value, default=_plain)
    if not path.exists() or read_bytes(path, MOST_BYTES) != text.encode():
        with replacing(path) as file:
            file.write(text)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, datetime) else asdict(value)
