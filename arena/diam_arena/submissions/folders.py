"""The one place that writes unpacked work: plain files, in a folder that holds nothing else."""

import errno
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.files import write_error
from diam_arena.submissions.junk import MARK, is_litter
from diam_arena.submissions.members import UnreadableError
from diam_arena.submissions.work import Name, portable
from diam_arena.system.file_trees import remove
from diam_arena.text import file_name, for_system

_MARK_TEXT = "Diam Arena unpacks submissions here, and undoes any change to them when it does so again.\n"


def check(into: Path) -> None:
    """Raise InputError if `into` holds other things than submissions."""
    with writing(into):
        if (into / MARK).exists() or not into.exists():
            return
        if not (into.is_dir() and all(is_litter(path.name) for path in into.iterdir())):
            raise InputError(
                f"The submissions would be unpacked into {into}, which holds other files.",
                "Move them, or choose another --out folder.",
            )


def claim(into: Path) -> None:
    """Make `into` a place where folders may be replaced. Raises InputError as `check` does."""
    check(into)
    with writing(into):
        if (into / MARK).exists():
            return
        into.mkdir(parents=True, exist_ok=True)
        (into / MARK).write_text(_MARK_TEXT, encoding="utf-8")


def folder_names(students: Mapping[str, str]) -> dict[str, str]:
    """Return a different folder's name for each id, even where letter case is ignored."""
    names = {}
    for key, student in students.items():
        label = student if student.endswith(key) else f"{student[:40]}_{key}"
        names[key] = portable(re.sub(r"[^\w-]+", "_", label).strip("_-") or "_")
    claims = Counter(name.casefold() for name in names.values())
    return {
        key: for_system(name if claims[name.casefold()] == 1 else file_name(key + " "))
        for key, name in names.items()
    }


def path_of(folder: Path, name: Name) -> Path:
    return folder.joinpath(*map(for_system, name.parts))


def read(folder: Path) -> dict[Name, bytes]:
    """Return what `write` put in `folder`. Raises MachineError."""
    with writing(folder):
        paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
        plain = (path for path in paths if path.is_file() and not path.is_symlink())
        return {Name(*path.relative_to(folder).parts): path.read_bytes() for path in plain}


def write(folder: Path, files: dict[Name, bytes]) -> None:
    """Make `folder` hold just `files`. If it does already, it is not touched.

    Raises UnreadableError for a name that this system refuses, and MachineError for other trouble.
    """
    draft = folder.with_name(f".{folder.name}.tmp")
    with writing(folder):
        if _holds(folder, files):
            return
        remove(draft)
        draft.mkdir(parents=True)
        try:
            for name, data in files.items():
                _write_file(path_of(draft, name), data)
            remove(folder)
            draft.rename(folder)
        finally:
            remove(draft)


def _write_file(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.EEXIST, errno.ENOENT):
            raise UnreadableError(f"{path.name} has a name or a path that this system refuses.") from None
        raise
    # The platforms and most zips lose the permission to run, so the content decides.
    if data.startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")):
        path.chmod(path.stat().st_mode | 0o111)


def _holds(folder: Path, files: dict[Name, bytes]) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        return False
    wanted = {path_of(folder, name): data for name, data in files.items()}
    found = 0
    for parent, folders, names in os.walk(folder):
        if any(Path(parent, name).is_symlink() for name in folders + names):
            return False
        for path in (Path(parent, name) for name in names):
            data = wanted.get(path)
            if data is None or path.stat().st_size != len(data) or path.read_bytes() != data:
                return False
            found += 1
    return found == len(files)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise write_error(path, error) from None
