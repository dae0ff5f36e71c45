"""The process that takes in and builds a league's bots on a Dask worker.

A thread of Dask's could not be stopped in mid-build. This process ends, with all that it has started, when
its stdin closes; until then it keeps the bots from being pruned from the cache. Calls to the BuildService
come pickled on stdin. On stdout go any notes, as text, and then the result or the error.
"""

import _thread
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from diam_arena.builds.batch import build_all
from diam_arena.builds.builder import Builder, MissingToolchainError
from diam_arena.builds.program import Program
from diam_arena.errors import ArenaError
from diam_arena.execution.cluster.shipping import Inbox, PackedBot
from diam_arena.system.machine import prepare_to_host_bots
from diam_arena.system.pipes import take_stdin
from diam_arena.system.processes import kill_descendants
from diam_arena.system.sandbox import Sandbox


class WorkerSettings(NamedTuple):
    """What the league's settings mean for a worker."""

    sandboxed: bool
    hidden: tuple[str, ...]
    """The coordinator's private paths, in case this machine has them too."""
    build_time: int | None
    offline: bool
    skip_unbuildable: bool
    trace: bool


class Built(NamedTuple):
    programs: dict[str, Program]
    missing: dict[str, str]
    """By bot, what this machine lacks."""


class BuildService(Inbox):
    def build(self, bots: Sequence[PackedBot], terms: WorkerSettings, sandbox: Sandbox | None) -> Built:
        builder = Builder(sandbox, _say, terms.build_time, terms.offline)
        built = Built({}, {})

        def skip(name: str, error: MissingToolchainError) -> None:
            built.missing[name] = str(error)
            if not terms.skip_unbuildable:
                raise error

        with suppress(MissingToolchainError):
            built.programs.update(build_all(builder, [self.source(bot) for bot in bots], skip))
        return built


def _say(message: object) -> None:
    with suppress(BrokenPipeError):
        sys.stdout.buffer.write(pickle.dumps(message))
        sys.stdout.buffer.flush()


def _listen(source: BinaryIO, calls: "queue.SimpleQueue[Any]") -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(source))
    _thread.interrupt_main()
    calls.put(None)  # Wakes the main thread, so that it sees the interrupt.
    # The interrupt does not reach a wait for another process's build.
    time.sleep(5)
    _leave()


def _leave() -> None:
    kill_descendants(f"diam-builder-{os.getpid()}")
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    prepare_to_host_bots()
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    service = BuildService()
    with suppress(KeyboardInterrupt):
        threading.Thread(target=_listen, args=(take_stdin(), calls), daemon=True).start()
        while True:
            if call := calls.get():
                try:
                    _say(call[0](service, *call[1:]))
                except (ArenaError, OSError) as error:
                    _say(error)
    _leave()
