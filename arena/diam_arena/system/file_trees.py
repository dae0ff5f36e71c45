"""Measures, copies, protects and removes folders that a bot has filled, in whatever state it left them."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

BLOCK = 4096
_WRITING = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path and status of all that can be read beneath `folder`. Links are not followed."""
    waiting = [str(folder)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(status.st_mode):
                        waiting.append(entry.path)
                    yield entry.path, status


def size_of(folder: Path) -> int:
    """Count the bytes in `folder`.

    A small file counts as a block, so that a limit also bounds their number.
    """
    return sum(_size(status) for _, status in walk(folder))


def _size(status: os.stat_result) -> int:
    # A program can reserve blocks beyond a file's end. Windows does not tell of them.
    blocks: int = getattr(status, "st_blocks", 0)
    return max(status.st_size, blocks * 512, BLOCK)


def size_of_deleted(processes: Iterable[int], beside: Path) -> int:
    """Count the bytes of deleted files that `processes` hold open on the disk of `beside`. It needs /proc."""
    disk, sizes = beside.stat().st_dev, {}
    for process in processes:
        with suppress(OSError):
            for handle in Path(f"/proc/{process}/fd").iterdir():
                with suppress(OSError):
                    if (status := handle.stat()).st_dev == disk and not status.st_nlink:
                        sizes[status.st_ino] = _size(status)
    return sum(sizes.values())


def remove(path: Path) -> None:
    """Remove a file, a link or a whole folder, if it is there. Raises OSError."""
    if not _is_folder(path):
        path.unlink(missing_ok=True)
        return
    with suppress(OSError, RecursionError):
        shutil.rmtree(path)
        return
    # Each inner folder is unlocked and moved up to the top, so no path grows long.
    path.chmod(0o700)
    waiting = [path]
    while waiting:
        folder = waiting.pop()
        for child in list(folder.iterdir()):
            if not child.is_symlink():
                child.chmod(0o700)
            if _is_folder(child):
                waiting.append(child.rename(path / os.urandom(8).hex()))
            else:
                child.unlink()
        if folder != path:
            folder.rmdir()
    path.rmdir()


def make_way(folder: Path, name: str) -> Path:
    """Return `folder`/`name`, made vacant and put under real folders, whatever links were left there.

    Raises OSError.
    """
    path = folder / name
    for parent in reversed(path.parents[: name.count("/") + 1]):
        _open_folder(parent)
    remove(path)
    return path


def fill_in(original: Path, copy: Path) -> None:
    """Copy what `copy` lacks, with its dates, whatever links were left there. Raises OSError."""
    _open_folder(copy)
    for path, status in walk(original):
        target = copy / os.path.relpath(path, original)
        if stat.S_ISDIR(status.st_mode):
            _open_folder(target)
        elif not _has_size(target, status.st_size):
            remove(target)
            shutil.copy2(path, target, follow_symlinks=False)


def take_out(original: Path, copy: Path) -> None:
    """Remove what `fill_in` put into `copy` and nothing has changed since. No link is followed."""
    for path, status in reversed(list(walk(copy))):
        with suppress(OSError):
            twin = os.lstat(original / os.path.relpath(path, copy))
            if stat.S_ISDIR(status.st_mode):
                os.rmdir(path)
            elif (status.st_size, status.st_mtime_ns) == (twin.st_size, twin.st_mtime_ns):
                os.unlink(path)


def _has_size(path: Path, size: int) -> bool:
    """Whether `path` has `size` bytes, which a copy that a kill or a full disk cut short has not."""
    return os.path.lexists(path) and path.lstat().st_size >= size


def _open_folder(path: Path) -> None:
    if not _is_folder(path):
        remove(path)
        path.mkdir()
    path.chmod(0o700)


def _is_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()


@contextmanager
def read_only(folder: Path) -> Iterator[None]:
    """Keep `folder` read-only for as long as this lasts, as the sandbox would.

    It stops a slip, not a program that means to write. Root is exempt, and on Windows so are new files.
    """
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
