"""Starts and stops the process that serves the public report while a league plays.

It is a process of its own, at the lowest priority, and only reads the store. So the league never
waits for a viewer, however slow.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from diam_arena.errors import MachineError
from diam_arena.settings import Settings
from diam_arena.system.machine import usable_cores
from diam_arena.system.process_tree import DETACHED

_LAST_UPDATE_SECONDS = 20


def sparing_a_core(settings: Settings) -> Settings:
    """Unless `jobs` was given, leave one core to the browser, whose priority is not ours to lower."""
    if settings.cluster:
        return settings
    return replace(settings, jobs=settings.jobs or max(1, len(usable_cores()) - 1))


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Serve the league that has begun in `folder`, and yield the address. Raises MachineError.

    On leaving, pages that are open get the final tables before the server goes.
    """
    command = [sys.executable, "-P", "-m", "diam_arena.report.live_server", str(folder.absolute())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **DETACHED) as server:
        assert server.stdin and server.stdout
        try:
            answer = server.stdout.readline().decode(errors="replace").strip()
            if not answer.startswith("http://"):
                raise MachineError(
                    f"Cannot serve the live page: {answer or 'it stopped'}. Run without --live."
                )
            try:
                yield answer
            finally:
                # The end of its input is the signal, so it also goes when this process is killed.
                server.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    server.wait(_LAST_UPDATE_SECONDS)
        finally:
            server.kill()
