"""Runs a program as another user, which is all the isolation that a container without namespaces has."""

import os
import shutil
import stat
import sys
from pathlib import Path

from diam_arena.errors import MachineError
from diam_arena.system.sandbox import most_threads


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
