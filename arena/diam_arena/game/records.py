"""What goes into a game and what comes out. All of it is plain data, and can be pickled."""

import json
from collections.abc import Container
from dataclasses import asdict, dataclass, field, fields
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from diam_arena.settings import Limits
from diam_protocol._for_arena import TURN_ORDER

FORFEITS = ("timeout", "illegal_move", "protocol_error", "crash", "memory", "no_start")

BotKey = tuple[str, str]
"""An entrant's name and version."""


def seat_at(players: int, ply: int) -> int:
    """Return the seat that is to move at `ply` in a game of that many players."""
    return TURN_ORDER[players][ply % 4]


@dataclass(slots=True)
class GameSpec:
    """A game to be played. `seats`, `seeds`, `limits` and `versions` go by seat."""

    id: str
    seats: tuple[str, ...]
    opening: tuple[str, ...]
    repeat: int
    seeds: tuple[int, ...]
    limits: tuple[Limits, ...]
    max_plies: int
    versions: tuple[str, ...] = ()
    round: int = 0
    """The game's round, from 1, in a format that has rounds. It is no part of the id."""
    process_group: str = ""
    """A group whose games share no bot's process with other groups' games. It is no part of the id."""

    def bot(self, seat: int) -> BotKey:
        return self.seats[seat], self.versions[seat] if self.versions else ""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Why a bot failed. Each part is empty if it is not known. All of it is private to the bot's owner."""

    cause: str = ""
    """What went wrong, like `KeyError: 25`."""
    place: str = ""
    """Where it went wrong in the bot's own code, like `bot.py line 9`."""
    cure: str = ""
    log: str = ""
    """The end of what the bot printed."""

    @property
    def headline(self) -> str:
        if not (self.cause and self.place):
            return self.cause
        # A compiler's place reads best as the compiler writes it.
        return f"{self.cause}, at {self.place}" if " line " in self.place else f"{self.place}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Fault:
    seat: int
    reason: str
    detail: str
    """The whole fault as text, whose first line says the most."""
    diagnosis: Diagnosis = Diagnosis()

    @property
    def headline(self) -> str:
        """Faults with one cause have the same."""
        return self.diagnosis.headline or self.detail.partition("\n")[0].removesuffix(" Its log ends:")


@dataclass(slots=True)
class GameRecord:
    """A finished game: one line of games.jsonl. docs/reference/results.md describes the fields."""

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
    """The peak resident memory that was seen, by seat."""
    isolation: list[str] = field(default_factory=list)
    """Each seat's isolation: "sandbox", "process" (suspended, not sandboxed) or "attached" (neither)."""
    hello_names: list[str | None] = field(default_factory=list)
    """What each seat's bot calls itself."""
    host: str = "local"
    round: int | None = None
    """The game's round. Like `played_at`, `versions` and `limits`, it is None where it is not known."""
    played_at: str | None = None
    versions: list[str] | None = None
    """The version of each seat's bot."""
    limits: list[Limits] | None = None
    """The limits that each seat played under."""
    waited_ms: list[float] = field(default_factory=list)
    """The time of each seat's moves that was not charged, because the machine kept it waiting."""

    def __reduce__(self) -> tuple[type["GameRecord"], tuple[Any, ...]]:
        """Pickle by position, which is quicker than the default for a class with slots."""
        return GameRecord, _values_of(self)

    def side(self, team: int) -> tuple[str, ...]:
        """The distinct entrants of a team, sorted."""
        return tuple(sorted({name for name, of in zip(self.seats, self.teams, strict=True) if of == team}))

    def seat_at(self, ply: int) -> int:
        """Return the seat that is to move at `ply`."""
        return seat_at(self.players, ply)

    def bot_at(self, ply: int) -> str:
        """The entrant that is to move at `ply`."""
        return self.seats[self.seat_at(ply)]

    def seats_of(self, names: Container[str]) -> list[int]:
        """The seats that those entrants fill."""
        return [seat for seat, name in enumerate(self.seats) if name in names]

    def faults_by_bot(self) -> dict[str, Fault]:
        """Each entrant's first fault. One that fills two seats forfeits one game, not two."""
        return {self.seats[fault.seat]: fault for fault in reversed(self.faults)}

    def seconds_by_bot(self) -> dict[str, float]:
        """The time that each entrant was charged for its moves."""
        seconds = dict.fromkeys(self.seats, 0.0)
        for ply, milliseconds in enumerate(self.times_ms):
            seconds[self.bot_at(ply)] += (milliseconds or 0) / 1000
        return seconds

    def seen_from(self, own: Container[int] = ()) -> "GameRecord":
        """The game as the owner of the seats `own` may see it. With no seat, it is the public game.

        Other seats lose their seeds, their `info` and all of a fault but its reason. The fields are named
        one by one, so that a field that records gain later is private until it is added here.
        """
        return GameRecord(
            id=self.id,
            players=self.players,
            seats=self.seats,
            teams=self.teams,
            seeds=[seed if seat in own else 0 for seat, seed in enumerate(self.seeds)],
            opening=self.opening,
            moves=self.moves,
            times_ms=self.times_ms,
            infos=[
                info if info and self.seat_at(ply) in own else None for ply, info in enumerate(self.infos)
            ],
            winner=self.winner,
            scores=self.scores,
            reason=self.reason,
            faults=[each if each.seat in own else Fault(each.seat, each.reason, "") for each in self.faults],
            max_plies=self.max_plies,
            isolation=self.isolation,
            played_at=self.played_at,
            limits=self.limits,
        )

    def to_json(self) -> str:
        return _ENCODER.encode({name: getattr(self, name) for name in _FIELDS})

    @classmethod
    def from_json(cls, line: str) -> "GameRecord":
        """Read what `to_json` wrote. Raises ValueError if the line is something else."""
        try:
            return cls.from_data(json.loads(line))
        except RecursionError as error:
            raise ValueError(f"not a game record: {error!r}") from None

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "GameRecord":
        """Read a line that has been parsed, as `from_json` does. The values' types are not checked."""
        try:
            record = cls(**{name: data[name] for name in _FIELDS if name in data})
            record.faults = [_fault_of(each) for each in data["faults"]]
            if record.limits:
                record.limits = [_limits_of(tuple(each.items())) for each in data["limits"]]
            return record
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"not a game record: {error!r}") from None


class Played(NamedTuple):
    """A record, and what came with it that the store does not keep."""

    record: GameRecord
    logs: list[str]
    """What each seat's bot printed."""
    trace: list[str]
    """The game's messages as JSON lines, if they were asked for."""
    stalls: int
    """How many tries of the game were thrown away."""


def _fault_of(data: dict[str, Any]) -> Fault:
    diagnosis = Diagnosis(**{name: data[name] for name in Diagnosis.__slots__ if name in data})
    return Fault(data["seat"], data["reason"], data["detail"], diagnosis)


# Nearly all games have the same limits, so each is converted once.
@lru_cache
def _limits_of(items: tuple[tuple[str, Any], ...]) -> Limits:
    return Limits(**{name: value for name, value in items if name in Limits.__slots__})


_limits_data = lru_cache(asdict)


def _as_data(value: Fault | Limits) -> dict[str, Any]:
    if isinstance(value, Limits):
        return _limits_data(value)
    diagnosis = asdict(value.diagnosis) if value.diagnosis != Diagnosis() else {}
    return {"seat": value.seat, "reason": value.reason, "detail": value.detail, **diagnosis}


_FIELDS = tuple(item.name for item in fields(GameRecord))
_values_of = attrgetter(*_FIELDS)
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_as_data, check_circular=False)
