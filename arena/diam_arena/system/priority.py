"""Lets a process that is no part of any game give way to those that are."""

import sys
from contextlib import suppress
from pathlib import Path


def give_way() -> None:
    """Take the lowest priority. Call it in a detached process, before any thread starts."""
    import psutil

    with suppress(psutil.Error, OSError):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
        else:
            psutil.Process().nice(19)
    if sys.platform == "linux":
        # Each session gets an equal share of a core, however nice its processes, unless it is told this.
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text("19")
