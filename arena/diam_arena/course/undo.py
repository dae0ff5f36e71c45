"""Takes back what a command has put in a grading folder's class and memory.

A snapshot is made before anything changes. While it has the name `.undo` it is whole, and is the true state
of the folder: whichever command finds it puts it back. So a kill or a second Ctrl-C loses nothing.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from diam_arena.course.memory import COPIES, RECORD
from diam_arena.errors import InputError
from diam_arena.submissions import SUBMISSIONS
from diam_arena.submissions.folders import writing
from diam_arena.system.file_trees import remove
from diam_arena.system.folders import LockHeldError, locked

_NAMES = (RECORD, COPIES, SUBMISSIONS)
_SNAPSHOT = ".snapshot"
_UNDO = ".undo"
_ABSENT = ".absent"
"""The suffix of an empty file in a snapshot, which says that the folder had nothing of that name."""


@contextmanager
def snapshot(out: Path) -> Iterator[None]:
    """Keep a snapshot of `out` for the blocks below, and keep other gradings out. Raises ArenaError."""
    kept = out / _SNAPSHOT
    with _alone_in(out):
        try:
            with writing(kept):
                remove(kept)
                kept.mkdir()
                for name in _NAMES:
                    if (out / name).is_dir():
                        shutil.copytree(out / name, kept / name, symlinks=True, copy_function=_link)
                    elif (out / name).exists():
                        _link(out / name, kept / name)
                    else:
                        (kept / f"{name}{_ABSENT}").touch()
            yield
        finally:
            with writing(kept):
                remove(kept)


@contextmanager
def all_or_nothing(out: Path) -> Iterator[None]:
    """Go back to the snapshot unless the block reaches its end, even if the process is killed."""
    try:
        with writing(out):
            (out / _SNAPSHOT).rename(out / _UNDO)
            yield
            (out / _UNDO).rename(out / _SNAPSHOT)
    finally:
        _put_back(out)


@contextmanager
def undone_if_interrupted(out: Path) -> Iterator[None]:
    """Go back to the snapshot if Ctrl-C ends the block.

    That is how a teacher takes back a wrong download. The games stay stored, so the same command goes on.
    """
    try:
        yield
    except KeyboardInterrupt:
        with writing(out):
            (out / _SNAPSHOT).rename(out / _UNDO)
        _put_back(out)
        raise


def finish_undo(out: Path) -> None:
    """Finish going back to a snapshot, if an earlier command was stopped on the way. Raises ArenaError."""
    if os.path.isdir(out / _UNDO):
        with _alone_in(out):
            _put_back(out)


def _put_back(out: Path) -> None:
    """Move what is left in `.undo` to its place. This can be stopped at any point, and called again."""
    undo = out / _UNDO
    with writing(out):
        for name in _NAMES:
            if (undo / name).exists():
                remove(out / name)
                (undo / name).rename(out / name)
            elif (undo / f"{name}{_ABSENT}").exists():
                remove(out / name)
        remove(undo)


def _link(original: str | Path, copy: str | Path) -> None:
    """Give a file a second name. That is as good as a copy, since the arena replaces files and edits none."""
    try:
        os.link(original, copy)
    except OSError:
        # Memory sticks and some shared drives have no hard links.
        shutil.copy2(original, copy)


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            with writing(out):
                stack.enter_context(locked(out / ".grading.lock", wait=False))
        except LockHeldError:
            raise InputError(f"Another grading is using {out}.", "Wait for it to end.") from None
        yield
