"""Whose files and programs are, and keeping other users out. Windows has no such modes, and is left alone."""

import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

from diam_arena.errors import MachineError
from diam_arena.system.sandbox import most_threads

_OTHERS = 0o077


def make_private(path: Path) -> None:
    """Take all rights to a file, or to a folder and what it holds, from everyone but the owner.

    A link inside is not followed, and a private folder inside is not entered. Raises OSError.
    """
    if sys.platform != "win32":
        for child in list(path.iterdir()) if path.is_dir() else ():
            # Another user's file cannot be changed, but the folder around it hides it.
            with suppress(PermissionError, FileNotFoundError):
                if not child.is_symlink() and child.stat().st_mode & _OTHERS:
                    make_private(child)
        if (mode := stat.S_IMODE(path.stat().st_mode)) & _OTHERS:
            path.chmod(mode & ~_OTHERS)


def other_owner(path: Path) -> str | None:
    """The name of the user who owns `path`, unless this process runs as that user. Raises OSError."""
    if sys.platform != "win32" and (owner := path.stat().st_uid) != os.geteuid():
        with suppress(KeyError):
            return path.owner()
        return f"#{owner}"
    return None


def as_user(user: int) -> tuple[str, ...]:
    """The words that make a command run under this user and group id, for good. Raises MachineError."""
    limiter, switcher = (shutil.which(name, path=os.defpath) for name in ("prlimit", "setpriv"))
    if sys.platform != "linux" or os.geteuid() != 0 or not limiter or not switcher:
        raise MachineError("Running a bot as another user needs Linux, root and util-linux's setpriv.")
    return (
        *(limiter, f"--nproc={most_threads()}", "--"),
        *(switcher, f"--reuid={user}", f"--regid={user}", "--clear-groups", "--no-new-privs", "--"),
    )


def hand_over(folder: Path, user: int, top: Path) -> None:
    """Give `folder` to the user, with a way to it from `top` that shows nothing else. Raises OSError."""
    if sys.platform != "win32":
        # Once it is the user's, a link could be slipped in under the walk.
        if folder.lstat().st_uid != user:
            for parent, folders, files in os.walk(folder, topdown=False):
                for name in (*folders, *files):
                    os.lchown(os.path.join(parent, name), user, user)
            os.lchown(folder, user, user)
        for above in folder.parents:
            if above.is_relative_to(top) and above.lstat().st_uid != user:
                above.chmod(above.stat().st_mode | stat.S_IXOTH)
