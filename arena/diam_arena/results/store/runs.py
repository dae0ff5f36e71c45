"""What the store remembers of each run of a command."""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from diam_arena.bots.entrant import typed
from diam_arena.bots.source import ATTACHED, Source
from diam_arena.settings import Settings
from diam_arena.version import __version__


@dataclass(frozen=True)
class RosterRow:
    """An entrant as it was in one run."""

    name: str
    version: str
    bot: str
    """The built-in name, the path or the commit that the bot was entered by."""
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    own_limits: dict[str, str] = field(default_factory=dict)
    commit: str | None = None

    @classmethod
    def of(cls, source: Source) -> "RosterRow":
        bot = str(source.pinned or source.origin or source.builtin or source.name)
        env, limits = dict(source.env), dict(source.own_limits)
        return cls(source.name, source.version, bot, source.args, env, limits, source.commit)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "RosterRow":
        return replace(cls(**data), args=tuple(data["args"]))

    @property
    def is_attached(self) -> bool:
        return self.version.partition("+")[0] == ATTACHED

    @property
    def typed(self) -> str:
        """The BOT argument that starts it again."""
        return typed(self.bot, self.name, self.args, self.env)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Run:
    """One run of a command: its settings, its entrants and how far it came."""

    kind: str
    """The command that made the run: league, match or grade."""
    settings: Settings
    roster: tuple[RosterRow, ...]
    skipped: dict[str, str] = field(default_factory=dict)
    """The entrants that were left out, each with the reason."""
    started: str = field(default_factory=_now)
    version: str = __version__
    retry: tuple[str, ...] = ()
    """What --retry was given."""
    length: int | None = None
    """The number of games in the run's tournament, if that is known."""
    finished: bool = False
    state: dict[str, Any] = field(default_factory=dict)
    """What the tournament's tables need besides the games."""
    knows_contests: bool = True
    """Whether the run was tested for being a contest. Releases 1 and 2 had no such test."""
    number: int = 0
    """The run's number, which counts from 1 once it is stored."""

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.roster]

    @property
    def teams(self) -> dict[str, list[str]]:
        """The names of each fixed team's two entrants, which play in no other."""
        return dict(self.state.get("teams", {}))

    @property
    def is_trial(self) -> bool:
        """Whether it is a league or a match that was found to be no contest, and so had no guards."""
        return self.kind in ("league", "match") and self.knows_contests and not self.settings.contest

    def to_json(self) -> str:
        data = vars(self) | {"settings": self.settings.written(), "roster": [*map(asdict, self.roster)]}
        del data["number"]
        return json.dumps(data)

    @classmethod
    def from_json(cls, text: str, number: int) -> "Run":
        data = json.loads(text)
        data["settings"] = Settings.parse(data["settings"], "the store")
        data["roster"] = tuple(map(RosterRow.from_data, data["roster"]))
        data["retry"] = tuple(data.get("retry", ()))
        data.setdefault("knows_contests", False)
        return cls(**data, number=number)
