"""What a check finds. All of it is plain data, and can be pickled or written as JSON."""

from dataclasses import asdict, dataclass, fields
from textwrap import indent
from typing import Any, Literal

from diam_arena.game.records import Diagnosis
from diam_arena.text import printable


@dataclass(frozen=True)
class Asked:
    """A turn, in the terms that `debug` and `make_turn` take."""

    players: int
    moves: str
    seed: int


@dataclass(frozen=True)
class StepFailure:
    reason: str
    """A forfeit's reason, "resign", or "bad_input" for a bot that cannot even be read."""
    detail: str
    """The whole failure as text, whose first line holds the headline."""
    cure: str = ""
    sent: str | None = None
    """The last request, as JSON."""
    received: str | None = None
    """The bot's reply as JSON, if one came and could be decoded."""
    log: str = ""
    """The end of what the bot printed."""
    turn: Asked | None = None
    cause: str = ""
    place: str = ""
    """Where the failure arose in the bot's own code, if that is known. It and `cause` are as in Diagnosis."""

    @property
    def headline(self) -> str:
        return Diagnosis(self.cause, self.place).headline or self.detail.partition("\n")[0]

    def explain(self) -> str:
        """The whole failure as plain text, in which nothing from the bot can steer a terminal."""
        lines = [f"{self.reason}: {self.detail}"]
        if self.sent:
            lines.append(f"Sent:      {self.sent}")
        if self.sent or self.received:
            lines.append(f"Came back: {self.received or 'no message that could be read'}")
        if self.log:
            lines += ["The log ends:", indent(self.log, "  | ", lambda _: True)]
        if self.cure:
            lines.append(f"Likely cure: {self.cure}")
        return printable("\n".join(lines))


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    status: Literal["passed", "failed", "skipped"]
    note: str = ""
    failure: StepFailure | None = None


@dataclass(frozen=True)
class Report:
    """A check's steps and measures.

    Each measure is the worst that was seen, or None if none was. After a timeout it is the time waited.
    """

    steps: tuple[Step, ...]
    start_ms: float | None = None
    slowest_move_ms: float | None = None
    peak_memory_mb: float | None = None

    @property
    def failures(self) -> list[Step]:
        return [step for step in self.steps if step.failure]

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        steps = [asdict(step) for step in self.steps]
        for step, data in zip(self.steps, steps, strict=True):
            if step.failure:
                data["failure"]["headline"] = step.failure.headline
        return {"passed": self.passed, **asdict(self), "steps": steps}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Report":
        """Read what `to_dict` gave."""
        steps = []
        for step in data["steps"]:
            if failure := step["failure"]:
                known = {
                    each.name: failure[each.name] for each in fields(StepFailure) if each.name in failure
                }
                known["turn"] = failure["turn"] and Asked(**failure["turn"])
                failure = StepFailure(**known)
            steps.append(Step(**step | {"failure": failure}))
        return cls(tuple(steps), data["start_ms"], data["slowest_move_ms"], data["peak_memory_mb"])
