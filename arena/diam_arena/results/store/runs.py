"""What the store remembers of each run of a command."""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from diam_arena.bots.attached import ATTACHED
from diam_arena.bots.entrant import typed
from diam_arena.bots.source import Source
from diam_arena.settings import Settings
from diam_arena.version import __version__


@dataclass(frozen=True)
class RosterRow:
    """An entrant as it was in one run."""

    name: str
    version: str
    bot: str
    """The built-in name, the path or the commit that it was entered by."""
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
    kind: str
    """The command: league, match or grade."""
    settings: Settings
    roster: tuple[RosterRow, ...]
    skipped: dict[str, str] = field(default_factory=dict)
    """Entrants left out, with the reason."""
    started: str = field(default_factory=_now)
    version: str = __version__
    retry: tuple[str, ...] = ()
    """What --retry was given."""
    length: int | None = None
    """The number of games in its tournament, if that is known."""
    finished: bool = False
    state: dict[str, Any] = field(default_factory=dict)
    """What its tournament's tables need besides the games."""
    number: int = 0
    """From 1, once it is stored."""

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.roster]

    @property
    def teams(self) -> dict[str, list[str]]:
        """For each fixed team, the names of its two entrants, which play in no other."""
        return dict(self.state.get("teams", {}))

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
        return cls(**data, number=number)
