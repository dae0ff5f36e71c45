"""Which files of a folder are the bot, and their hash."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from diam_arena.bots.program import Recipe
from diam_arena.errors import InputError

MOST_FILES = 20_000
MOST_BYTES = 1 << 30
MOST_DEPTH = 32

_CLUTTER = re.compile(
    r"__pycache__|__MACOSX|\.(git|hg|svn|idea|vs|vscode|hypothesis|ipynb_checkpoints|cache|\w+_cache|DS_Store)"
    r"|(Thumbs\.db|desktop\.ini)|\._.*|\.#.*|#.*#|.*~|.*\.(pyc|sw[a-p]|bak|orig|iml)",
    re.DOTALL,
)
_BUILD_OUTPUT = ("target", "node_modules")
# A virtual environment, and the results of a league that was run from the bot's own folder.
_FOREIGN_MARKERS = ("pyvenv.cfg", "league.sqlite")


def list_files(folder: Path, *, built: bool) -> tuple[str, ...]:
    """Sorted relative paths, without caches and editors' files. Raises InputError past the limits."""
    files: list[str] = []
    size = 0
    for entry in _walk(folder, _BUILD_OUTPUT if built else (), 0):
        files.append(Path(entry.path).relative_to(folder).as_posix())
        size += entry.stat(follow_symlinks=False).st_size
        if len(files) > MOST_FILES or size > MOST_BYTES:
            raise InputError(
                f"{folder} is past the limit for a bot, {MOST_FILES:,} files and {MOST_BYTES >> 30} GB. "
                "Give the bot a folder of its own."
            )
    return tuple(sorted(files))


def _walk(folder: Path, skipped: tuple[str, ...], depth: int) -> Iterator[os.DirEntry[str]]:
    if depth > MOST_DEPTH:
        raise InputError(f"{folder} is more than {MOST_DEPTH} folders deep in a bot. Flatten it.")
    with os.scandir(folder) as entries:
        for entry in entries:
            if _CLUTTER.fullmatch(entry.name) or entry.name in skipped:
                continue
            if entry.is_symlink() or entry.is_file():
                yield entry
            elif entry.is_dir() and not any(Path(entry.path, name).exists() for name in _FOREIGN_MARKERS):
                yield from _walk(Path(entry.path), (), depth + 1)


def digest_of(folder: Path, files: Iterable[str], recipe: Recipe) -> str:
    """Game ids depend on this, so it never changes. A link counts by where it points, and is not followed."""
    whole = hashlib.sha256(json.dumps([recipe.run, recipe.build, recipe.transport]).encode())
    for name in files:
        path = folder / name
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            contents = f"link {os.readlink(path)}"
        else:
            with path.open("rb") as file:
                contents = hashlib.file_digest(file, "sha256").hexdigest()
        # Making the program executable is a cure for no_start, so it must count as a change.
        runnable = f"./{name}" in (*recipe.run[:1], *recipe.build[:1]) and bool(mode & stat.S_IXUSR)
        whole.update(json.dumps([name, contents, runnable]).encode())
    return whole.hexdigest()[:32]
