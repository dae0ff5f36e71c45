"""What plays batches of games: the interface, and the workers on this machine."""

import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from diam_arena.builds.program import Program
from diam_arena.errors import ArenaError, MachineError
from diam_arena.referee.records import BotKey, GameSpec, Played
from diam_arena.system.folders import temporary_root
from diam_arena.system.machine import usable_cores
from diam_arena.system.process_tree import DETACHED
from diam_arena.system.processes import describe_exit, kill_marked
from diam_arena.system.sandbox import Sandbox


class WorkerLost(Exception):
    """A worker went away with its batch, which can be played again."""


class Executor(Protocol):
    def slots(self) -> int:
        """How many batches it can play at once, just now: at least one."""

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        """Play the first of `games`, and maybe more, in order. May fail with WorkerLost or ArenaError."""

    def close(self) -> None:
        """Stop at once, and leave nothing running. It may be called again."""


class Worker:
    """The coordinator's end of one worker process. One batch at a time: `send`, then `receive`."""

    def __init__(self, core: int) -> None:
        self.core = core
        self._workspace = temporary_root() / f"diam-{os.urandom(6).hex()}"
        self._has: set[BotKey] = set()
        self._busy = False
        command = [sys.executable, "-P", "-m", "diam_arena.execution.worker", str(self._workspace), str(core)]
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **DETACHED
            )
        except OSError as error:
            raise MachineError(
                f"Cannot start a worker: {error}. Close other programs, or lower --jobs."
            ) from None

    @property
    def lost(self) -> bool:
        return self._process.poll() is not None

    def set_up(self, sandbox: Sandbox | None, trace: bool) -> None:
        """Call it once, before the first batch."""
        self._write((sandbox, trace))

    def send(self, games: Sequence[GameSpec], programs: Mapping[BotKey, Program]) -> None:
        new = {spec.bot(seat) for spec in games for seat in range(len(spec.seats))} - self._has
        self._has |= new
        self._busy = True
        self._write((games, {bot: programs[bot] for bot in new}))

    def receive(self) -> list[Played]:
        """Raises WorkerLost, or the worker's own ArenaError."""
        assert self._process.stdout
        try:
            answer: list[Played] | ArenaError = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise WorkerLost(f"a worker {describe_exit(self._process.wait())}") from None
        self._busy = False
        if isinstance(answer, ArenaError):
            raise answer
        return answer

    def _write(self, order: object) -> None:
        assert self._process.stdin
        # If the worker has gone, `receive` says so.
        with suppress(OSError):
            self._process.stdin.write(pickle.dumps(order))
            self._process.stdin.flush()

    def stop(self) -> None:
        """An idle worker lets its bots quit first; a busy one drops everything."""
        assert self._process.stdin
        if self._has and not self._busy:
            self._write(None)
        else:
            with suppress(OSError):
                self._process.stdin.close()

    def close(self) -> None:
        """Wait for a worker that was told to `stop`, and clear up after one that could not."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(10)
        self._process.kill()
        if self._process.wait():
            kill_marked(self._workspace.name)
        shutil.rmtree(self._workspace, ignore_errors=True)
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()


class LocalExecutor:
    """A worker for each job, each on its own core. They load while `programs` is being filled."""

    def __init__(self, jobs: int, sandbox: Sandbox | None, trace: bool) -> None:
        self.programs: dict[BotKey, Program] = {}
        self._sandbox = sandbox
        self._trace = trace
        self._readers = ThreadPoolExecutor(jobs)
        cores = usable_cores()
        self._workers = [self._start(cores[job % len(cores)]) for job in range(jobs)]
        self._idle = self._workers[::-1]

    def _start(self, core: int) -> Worker:
        worker = Worker(core)
        worker.set_up(self._sandbox, self._trace)
        return worker

    def slots(self) -> int:
        return len(self._workers)

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        # The worker that finished last still has the processes that these games are likely to need.
        worker = self._idle.pop()
        if worker.lost:
            worker.close()
            index = self._workers.index(worker)
            worker = self._workers[index] = self._start(worker.core)
        worker.send(games, self.programs)
        return self._readers.submit(self._collect, worker)

    def _collect(self, worker: Worker) -> list[Played]:
        try:
            return worker.receive()
        finally:
            self._idle.append(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        for worker in self._workers:
            worker.close()
        self._workers.clear()
        self._readers.shutdown()
