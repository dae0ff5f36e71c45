"""Stands in for the sandbox's read-only folder where there is no sandbox."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from diam_arena.system.file_trees import walk

_WRITING = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def read_only(folder: Path) -> Iterator[None]:
    """It stops a slip, not a program that means to write. Root is exempt, and on Windows so are new files."""
    try:
        _change_modes(folder, ~_WRITING, 0)
        yield
    finally:
        _change_modes(folder, ~0, stat.S_IWUSR)


def _change_modes(folder: Path, kept: int, added: int) -> None:
    for path in (str(folder), *(path for path, _ in walk(folder))):
        with suppress(OSError):
            if not stat.S_ISLNK(mode := os.lstat(path).st_mode):
                Path(path).chmod(stat.S_IMODE(mode) & kept | added)
