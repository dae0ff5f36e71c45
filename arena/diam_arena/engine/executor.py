"""What builds bots and plays games, as its callers see it: the same for local cores and for a cluster."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from diam_arena.bots.builds.program import Program
from diam_arena.bots.source import Source
from diam_arena.engine.helper import JobTimeout, WorkerLost
from diam_arena.errors import ArenaError, InputError, MachineError
from diam_arena.game.records import BotKey, GameSpec, Played
from diam_arena.system.sandbox import Sandbox

__all__ = [
    "Cores",
    "Executor",
    "Job",
    "JobTimeout",
    "Stoppable",
    "StoppedError",
    "WorkerLost",
    "WorkerStatus",
]

T = TypeVar("T")

Job = Callable[[Program, Sandbox | None, Path], T]
"""Work that is given a bot, the sandbox and a workspace. It must be picklable, and safe to run twice."""


class StoppedError(MachineError):
    """Work was ended by `stop`. It says nothing about the bot or the machine, and can be done again."""


class Stoppable(Future[T]):
    """The future of work that can be ended while it runs, which a plain future's `cancel` cannot do."""

    def __init__(self, on_stop: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self.on_stop = on_stop
        # The callable refers to the work, which may be large.
        self.add_done_callback(lambda _: setattr(self, "on_stop", lambda: None))


def stop(future: Future[Any]) -> None:
    """End an executor's work, and kill its processes, without waiting.

    The future then fails with StoppedError, unless the work was done first. A build ends for all who wait
    for it.
    """
    if isinstance(future, Stoppable):
        future.on_stop()


class WorkerStatus(NamedTuple):
    name: str
    cores: int
    busy: int
    """How many of the cores have a batch, a build or a job."""
    trouble: str = ""
    """Why the worker is given no work, if it is unfit."""


class Cores(Protocol):
    """All that a Runner needs of an executor."""

    def slots(self) -> int:
        """Return how many batches it can play at once, just now."""

    def submit(self, games: Sequence[GameSpec]) -> Future[list[Played]]:
        """Play the first of `games`, and maybe more, in order. May fail with WorkerLost or ArenaError."""


class Executor(Cores, Protocol):
    """Builds bots and runs work, for any thread. Work waits its turn for a core, on nobody's clock.

    Each future that it returns can be given to `stop`.
    """

    @property
    def lost(self) -> BaseException | None:
        """Why all its work fails from now on, if it does. The cure is to close it and open another."""

    def enter(self, source: Source) -> Future[Program]:
        """Build a bot wherever games are played, after which games may name its key.

        A build that fails gives a Program with a `failure`. A cluster's Program has no paths. Entering a
        bot again costs nothing. May fail with MachineError, or its kind MissingToolchainError.
        """

    def run(
        self,
        source: Source,
        job: Job[T],
        limit: float | None = None,
        on_note: Callable[[Any], None] | None = None,
    ) -> Future[T]:
        """Run `job` in a process of its own, alone on a core. The bot is entered first, if need be.

        `limit` is in seconds from the job's start. `on_note` is given what the job passes to `helper.say`.
        May fail with JobTimeout, or with another ArenaError. Cancelling withdraws a job that still waits.
        """

    def forget(self, key: BotKey) -> None:
        """Drop a bot's program, warm processes and place in the cache, after the work that it has."""

    def workers(self) -> list[WorkerStatus]:
        """List the machines at work. It asks none of them, so it is quick."""

    def close(self) -> None:
        """Stop at once, and leave nothing running. Unfinished work fails. It may be called again."""


def bots_of(games: Sequence[GameSpec]) -> set[BotKey]:
    return {spec.bot(seat) for spec in games for seat in range(len(spec.seats))}


def not_entered(key: BotKey) -> MachineError:
    return MachineError(f"A game names {key[0]} (version {key[1]}), which has not been entered.")


def local_only() -> InputError:
    return InputError("An attached bot plays on this machine only.", "Drop --cluster, or enter its files.")


def failed(error: ArenaError) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_exception(error)
    return future


def stopped() -> StoppedError:
    return StoppedError("The work was stopped.")


def closed() -> MachineError:
    return MachineError("The workers have been stopped.")
