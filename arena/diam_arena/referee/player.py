"""What the referee needs from whoever sits in a seat."""

from typing import Protocol

from diam_arena.referee.records import Diagnosis, Fault
from diam_protocol._for_arena import Message

Reply = tuple[str | None, str | None, float]
"""The move (None to resign), its info, and the seconds that it took."""


class Forfeit(Exception):
    """The player is at fault. `what` completes a sentence that starts with its name."""

    def __init__(self, reason: str, what: str, diagnosis: Diagnosis | None = None) -> None:
        super().__init__(what)
        self.reason = reason
        self.what = what
        self.diagnosis = diagnosis or Diagnosis()

    def as_fault(self, seat: int, who: str) -> Fault:
        return Fault(seat, self.reason, f"{who} {self.what}", self.diagnosis)


class Stall(Exception):
    """A reply looks late because the referee or the machine stood still. The game must not count."""


class Player(Protocol):
    """Each method takes a protocol message without its `id`."""

    def start(self, message: Message) -> None:
        """Get ready for a game. Raises Forfeit or Stall."""

    def move(self, message: Message, limit: float) -> Reply:
        """Answer a turn within `limit` seconds, which may be infinite. Raises Forfeit or Stall."""

    def end(self, message: Message) -> None:
        """Hear the result, which nothing can change any more. A `detail` means this seat forfeited."""
