"""What the referee needs from whoever sits in a seat."""

from typing import Literal, Protocol

from diam_arena.game import cures
from diam_arena.game.records import Diagnosis, Fault
from diam_arena.text import one_line
from diam_protocol._for_arena import Message, cut

Reply = tuple[str | None, str | None, float]
"""The move (None to resign), its info, and the seconds that it took."""

# The sentence for these holds a time, a size or a move, which would set each such fault apart.
_USUAL = {
    "timeout": Diagnosis("ran out of time", cure=cures.SLOW_MOVE),
    "memory": Diagnosis("used more memory than its limit", cure=cures.MEMORY),
    "illegal_move": Diagnosis("played an illegal move", cure=cures.ILLEGAL_MOVE),
}
_AWAITED = {"hello": "said no valid hello", "start": 'did not answer "start" with "ok"'}


class Forfeit(Exception):
    """A fault by which a player loses the game. `what` completes a sentence that starts with its name."""

    def __init__(
        self, reason: str, what: str, diagnosis: Diagnosis | None = None, *, status: int | None = None
    ) -> None:
        super().__init__(what)
        self.reason = reason
        self.what = what
        self.diagnosis = diagnosis or _USUAL.get(reason) or Diagnosis(one_line(what.removesuffix(".")))
        self.status = status
        """The exit status, if the bot's process ended by itself."""
        self.seen = reason
        """What the arena saw. Unlike `reason`, it tells a crash at start-up from silence."""
        self.awaited = ""
        """What the bot owed at start-up: "hello", or "start" for the answer to that message."""

    def at_start(self, awaited: Literal["hello", "start"]) -> "Forfeit":
        """This forfeit as it counts for a process that had yet to send what was `awaited`."""
        forfeit = self.explained(self.diagnosis)
        forfeit.awaited = awaited
        if self.reason in ("timeout", "crash") or (self.reason == "protocol_error" and awaited == "hello"):
            forfeit.reason, forfeit.what = "no_start", f"{_AWAITED[awaited]}: it {self.what}"
        if self.reason == "timeout":
            cure = cures.SLOW_START if awaited == "hello" else cures.SLOW_NEW_GAME
            forfeit.diagnosis = Diagnosis("did not start in time", cure=cure)
        return forfeit

    def explained(self, diagnosis: Diagnosis) -> "Forfeit":
        """A copy with another diagnosis."""
        forfeit = Forfeit(self.reason, self.what, diagnosis, status=self.status)
        forfeit.seen, forfeit.awaited = self.seen, self.awaited
        return forfeit

    def summary(self, who: str) -> str:
        """Say who did what: the headline, and then what the arena saw, unless that says no more."""
        headline = self.diagnosis.headline
        if not headline or headline == self.what.removesuffix("."):
            return f"{who} {self.what}"
        return f"{who.removesuffix(',')}: {headline}\nIt {self.what}"

    def detail(self, who: str) -> str:
        """All that is known of this forfeit, as text."""
        cure, log = self.diagnosis.cure, self.diagnosis.log
        lines = (self.summary(who), cure and f"Likely cure: {cure}", log and f"Its log ends:\n{log}")
        return "\n".join(filter(None, lines))

    def as_fault(self, seat: int, who: str) -> Fault:
        return Fault(seat, self.reason, cut(self.detail(who)), self.diagnosis)


class Stall(Exception):
    """A reply that looks late because the referee or the machine stood still. The game must not count."""


class Player(Protocol):
    """Whoever sits in a seat. Each method takes a protocol message without its `id`."""

    def start(self, message: Message) -> None:
        """Get ready for a game. Raises Forfeit or Stall."""

    def move(self, message: Message, limit: float) -> Reply:
        """Answer a turn within `limit` seconds, which may be infinite. Raises Forfeit or Stall."""

    def end(self, message: Message) -> None:
        """Hear the result, which nothing can change any more. A `detail` means this seat forfeited."""
