"""Which files of a folder are the bot, their hash, and their copy."""

import hashlib
import json
import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from diam_arena.bots.source import Recipe, Source
from diam_arena.errors import InputError, MachineError

MOST_FILES = 20_000
MOST_BYTES = 1 << 30
MOST_DEPTH = 32

Shown = Callable[[Path], str]
"""A function that says what an error calls a path."""

_CLUTTER = re.compile(
    r"__pycache__|__MACOSX|\.(git|hg|svn|idea|vs|vscode|hypothesis|ipynb_checkpoints|cache|\w+_cache|DS_Store)"
    r"|(Thumbs\.db|desktop\.ini)|\._.*|\.#.*|#.*#|.*~|.*\.(pyc|sw[a-p]|bak|orig|iml)"
    r"|.*\.(html|prof)",  # Exported replays and profiles.
    re.DOTALL,
)
_BUILD_OUTPUT = (
    *("target", "node_modules", ".gradle", "zig-out", ".zig-cache"),
    *("dist-newstyle", ".stack-work", "_build", ".build"),
)
# Names that mean output only beside a certain kind of project.
_PROJECT_OUTPUT = {"build.gradle*": ("build",), "*.[cf]sproj": ("bin", "obj")}
# A virtual environment, CMake's output, and the results of a league that was run from the bot's own folder.
_FOREIGN_MARKERS = ("pyvenv.cfg", "CMakeCache.txt", "league.sqlite")
_COMPILED = (".o", ".obj", ".class", ".hi")
_NATIVE = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def list_files(folder: Path, *, built: bool, shown: Shown = str) -> tuple[str, ...]:
    """List a bot's files as sorted relative paths, without caches and editors' files.

    Raises InputError past the limits.
    """
    files: list[str] = []
    size = 0
    for entry in _walk(folder, _output_folders(folder) if built else (), 0, shown):
        files.append(Path(entry.path).relative_to(folder).as_posix())
        size += entry.stat(follow_symlinks=False).st_size
        if len(files) > MOST_FILES or size > MOST_BYTES:
            raise InputError(
                f"{shown(folder)} is past the limit for a bot, "
                f"{MOST_FILES:,} files and {MOST_BYTES >> 30} GB.",
                "Give the bot a folder of its own.",
            )
    return tuple(sorted(files))


def left_out_part(name: str) -> str | None:
    """The file or folder in the relative path `name` that no bot's copy holds, because of its name."""
    return next((part for part in name.split("/") if _CLUTTER.fullmatch(part)), None)


def left_out(folder: Path, files: Iterable[str]) -> list[str]:
    """The files that lie among a bot's `files`, and are not copied because of their names."""
    found = []
    for inside in sorted({PurePosixPath(name).parent for name in files}):
        with suppress(OSError), os.scandir(folder / inside) as entries:
            clutter = (entry for entry in islice(entries, MOST_FILES) if _CLUTTER.fullmatch(entry.name))
            found += [str(inside / entry.name) for entry in clutter if entry.is_file()]
    return sorted(found)


def _output_folders(folder: Path) -> tuple[str, ...]:
    own = (name for project, names in _PROJECT_OUTPUT.items() if any(folder.glob(project)) for name in names)
    return (*_BUILD_OUTPUT, *own)


def without_compiled(folder: Path, files: tuple[str, ...], recipe: Recipe) -> tuple[str, ...]:
    """Return `files` without what the author's own build leaves: the program, and its sources' objects."""
    program = PurePosixPath(recipe.run[0].removesuffix(".exe")).as_posix()
    # A ready-made program whose "build" only makes it executable is all that there is of its bot.
    made = "/" in recipe.run[0] and recipe.build[0] not in ("chmod", recipe.run[0])
    paths = [PurePosixPath(name) for name in files]
    sources = {path.stem for path in paths if path.suffix not in _COMPILED}

    def is_output(path: PurePosixPath) -> bool:
        if path.suffix in _COMPILED:
            return path.stem.partition("$")[0] in sources
        if made and str(path) in (program, f"{program}.exe") and not (folder / path).is_symlink():
            with (folder / path).open("rb") as file:
                return file.read(4).startswith(_NATIVE)
        return made and str(path).startswith((f"{program}.dSYM/", f"{program}.pdb"))

    return tuple(str(path) for path in paths if not is_output(path))


def _walk(folder: Path, skipped: tuple[str, ...], depth: int, shown: Shown) -> Iterator[os.DirEntry[str]]:
    if depth > MOST_DEPTH:
        raise InputError(f"{shown(folder)} is more than {MOST_DEPTH} folders deep in a bot.", "Flatten it.")
    with os.scandir(folder) as entries:
        for entry in entries:
            if _CLUTTER.fullmatch(entry.name) or entry.name in skipped:
                continue
            if entry.is_symlink() or entry.is_file():
                yield entry
            elif entry.is_dir() and not any(Path(entry.path, name).exists() for name in _FOREIGN_MARKERS):
                yield from _walk(Path(entry.path), (), depth + 1, shown)


def digest_of(folder: Path, files: Iterable[str], recipe: Recipe) -> str:
    """Hash a bot's files and its recipe.

    Game ids depend on this, so it never changes. A link counts by where it points, and is not followed.
    """
    whole = hashlib.sha256(json.dumps([recipe.run, recipe.build, recipe.transport]).encode())
    programs = _programs(recipe)
    for name in files:
        path = folder / name
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            contents = f"link {os.readlink(path)}"
        else:
            with path.open("rb") as file:
                contents = hashlib.file_digest(file, "sha256").hexdigest()
        # Making the program executable is a cure for no_start, so it must count as a change.
        runnable = name in programs and bool(mode & stat.S_IXUSR)
        whole.update(json.dumps([name, contents, runnable]).encode())
    return whole.hexdigest()[:32]


def _programs(recipe: Recipe) -> list[str]:
    return [PurePosixPath(word).as_posix() for word in (*recipe.run[:1], *recipe.build[:1]) if "/" in word]


def copy_files(source: Source, folder: Path) -> None:
    """Copy a bot to the new `folder`. Raises MachineError or OSError.

    Dates and modes are not in the digest, so the copy does not depend on them. Above all, a file that is
    put back from an older version must look new to a compiler's cache.
    """
    now, programs = time.time(), _programs(source.recipe)
    folder.mkdir(parents=True)
    for name in source.files:
        original, copy = source.folder / name, folder / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(original, copy, follow_symlinks=False)
        except FileNotFoundError:
            break
        if not copy.is_symlink():
            copy.chmod(0o644 if name in programs and not original.stat().st_mode & stat.S_IXUSR else 0o755)
            os.utime(copy, (now, now))
    else:
        if digest_of(folder, source.files, source.recipe) == source.digest:
            return
    raise MachineError(f"The files of {source.name} changed as they were copied.", "Run this again.")
