"""What the loop needs from each of the runner's duties."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from diam_arena.game.records import BotKey


class OutdatedError(Exception):
    """Raised by a duty that wants to be made anew at once. It is no trouble."""


class Duty(ABC):
    """One kind of the runner's work, which the loop steps.

    After any error it is closed, and made anew a little later. So all that must last is on the disk.
    """

    @abstractmethod
    def refresh(self) -> None:
        """Read the database. It is called first, after each change, and every few seconds.

        Here a duty offers the queue all the jobs that it wants done.
        """

    @abstractmethod
    def step(self) -> str:
        """Do what can be done without waiting. Returns what it is busy with, or nothing."""

    def bots_in_use(self) -> Iterable[BotKey]:
        """Name the bots that the duty needs outside its jobs. Any other bot is forgotten."""
        return ()

    def close(self) -> None:  # noqa: B027
        pass
