"""Makes a process that is not the arena's own fit to host a bot, for a while."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from diam_arena.system import LINUX_FACILITIES
from diam_arena.system.machine import pin

_MOST_FILE_BYTES = 1 << 30
_PR_SET_CHILD_SUBREAPER, _PR_GET_CHILD_SUBREAPER = 36, 37


@contextmanager
def lent_to_bots(core: int) -> Iterator[None]:
    """As `pin` and `prepare_to_host_bots`, and then all is put back. Only the calling thread is pinned."""
    with ExitStack() as undo:
        if sys.platform == "win32":
            from diam_arena.system.windows import wake_promptly

            wake_promptly()
        else:
            import resource

            for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, _MOST_FILE_BYTES)):
                soft, hard = resource.getrlimit(kind)
                if soft == resource.RLIM_INFINITY or soft > most:
                    # A hard limit could never be raised again.
                    resource.setrlimit(kind, (most, hard))
                    undo.callback(resource.setrlimit, kind, (soft, hard))
        if sys.platform == "linux" and LINUX_FACILITIES:
            undo.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
            pin(core)
            undo.callback(_adopt_orphans, _adopt_orphans(1))
        yield


def _adopt_orphans(setting: int) -> int:
    """Returns the setting that it had."""
    import ctypes

    prctl, before = ctypes.CDLL(None).prctl, ctypes.c_int()
    prctl(_PR_GET_CHILD_SUBREAPER, ctypes.byref(before), 0, 0, 0)
    prctl(_PR_SET_CHILD_SUBREAPER, setting, 0, 0, 0)
    return before.value
