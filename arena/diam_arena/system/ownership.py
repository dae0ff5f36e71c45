"""Whose files are, and keeping other users out of them. Windows has no such modes, so it is left alone."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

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
