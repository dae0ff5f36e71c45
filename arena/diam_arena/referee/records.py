"""What goes into a game and what comes out. All of it is plain data, and can be pickled."""

import json
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from diam_arena.settings import Limits

FORFEITS = ("timeout", "illegal_move", "protocol_error", "crash", "memory", "no_start")


@dataclass(slots=True)
class GameSpec:
    """A game to be played. `seats`, `seeds` and `limits` go by seat."""

    id: str
    seats: tuple[str, ...]
    opening: tuple[str, ...]
    repeat: int
    seeds: tuple[int, ...]
    limits: tuple[Limits, ...]
    max_plies: int


@dataclass(frozen=True, slots=True)
class Fault:
    seat: int
    reason: str
    detail: str


@dataclass(slots=True)
class GameRecord:
    """A finished game: one line of games.jsonl. docs/results.md describes the fields."""

    id: str
    players: int
    seats: list[str]
    teams: list[int]
    seeds: list[int]
    opening: int
    moves: list[str]
    times_ms: list[float | None]
    infos: list[str | None]
    winner: int | None
    scores: list[float]
    reason: str
    faults: list[Fault]
    repeat: int = 0
    max_plies: int = 200
    memory_mb: list[float | None] = field(default_factory=list)
    """By seat: the peak resident memory seen."""
    isolation: list[str] = field(default_factory=list)
    """By seat: "sandbox", "process" (suspended, not sandboxed) or "attached" (neither)."""
    hello_names: list[str | None] = field(default_factory=list)
    """By seat: what the bot calls itself."""
    host: str = "local"

    def side(self, team: int) -> tuple[str, ...]:
        """The distinct entrants of a team, sorted."""
        return tuple(sorted({name for name, of in zip(self.seats, self.teams, strict=True) if of == team}))

    def to_json(self) -> str:
        return _ENCODER.encode({name: getattr(self, name) for name in _FIELDS})

    @classmethod
    def from_json(cls, line: str) -> "GameRecord":
        """Read what `to_json` wrote. Raises ValueError if the line is something else."""
        try:
            data = json.loads(line)
            data["faults"] = [Fault(f["seat"], f["reason"], f["detail"]) for f in data["faults"]]
            return cls(**{name: data[name] for name in _FIELDS if name in data})
        except (KeyError, TypeError, RecursionError) as error:
            raise ValueError(f"not a game record: {error!r}") from None


class Played(NamedTuple):
    """A record, and what came with it that the store does not keep."""

    record: GameRecord
    logs: list[str]
    """By seat."""
    trace: list[str]
    """JSON lines, if asked for."""
    stalls: int
    """How many tries were thrown away."""


def _fault_fields(fault: Fault) -> dict[str, Any]:
    return {"seat": fault.seat, "reason": fault.reason, "detail": fault.detail}


_FIELDS = tuple(item.name for item in fields(GameRecord))
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_fault_fields, check_circular=False)
