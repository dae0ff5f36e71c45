"""Starts and stops the process that serves the public report while a league plays.

It is a process of its own, at the lowest priority, and only reads the store. So the league never
waits for a viewer, however slow.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from diam_arena.errors import MachineError
from diam_arena.settings import Settings
from diam_arena.system.children import Child
from diam_arena.system.machine import usable_cores

LOOPBACK = "127.0.0.1"
_LAST_UPDATE_SECONDS = 20


@dataclass(frozen=True)
class LivePage:
    address: str
    _server: Child

    def serve_on(self) -> None:
        """Say that the league has ended, and serve its last tables until Ctrl+C. Raises MachineError."""
        with suppress(KeyboardInterrupt):
            self._server.send(b"ended\n")
            # Windows delivers Ctrl+C only between waits.
            while not self._server.ends_within(1):
                pass
            raise MachineError(
                "The live page's server has stopped.", "The results are safe: open report.html."
            )


def sparing_a_core(settings: Settings) -> Settings:
    """Unless `jobs` was given, leave one core to the browser, whose priority is not ours to lower."""
    if settings.cluster:
        return settings
    return replace(settings, jobs=settings.jobs or max(1, len(usable_cores()) - 1))


@contextmanager
def serving(folder: Path, host: str = LOOPBACK, port: int = 0) -> Iterator[LivePage]:
    """Serve the league that has begun in `folder`. Port 0 is any free one. Raises MachineError.

    On leaving, pages that are open get the final tables before the server goes.
    """
    module = "diam_arena.report.live_server"
    command = [sys.executable, "-P", "-m", module, str(folder.absolute()), host, str(port)]
    with Child(command, grace=_LAST_UPDATE_SECONDS, detached=True) as server:
        answer = server.stdout.readline().decode(errors="replace").strip()
        if not answer.startswith("http://"):
            why = answer or "its server stopped. Run without --live."
            raise MachineError(f"Cannot serve the live page: {why}")
        yield LivePage(answer, server)
