"""What the store remembers of each run of a command."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from diam_arena.settings import Settings
from diam_arena.version import __version__


@dataclass(frozen=True)
class Entrant:
    name: str
    digest: str
    bot: str
    """The built-in name or the path that it was entered by."""


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Run:
    kind: str
    """The command: league, match or grade."""
    settings: Settings
    roster: tuple[Entrant, ...]
    skipped: dict[str, str] = field(default_factory=dict)
    """Entrants left out, with the reason."""
    started: str = field(default_factory=_now)
    version: str = __version__

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.roster]

    def to_json(self) -> str:
        roster = [asdict(entrant) for entrant in self.roster]
        return json.dumps(vars(self) | {"settings": self.settings.written(), "roster": roster})

    @classmethod
    def from_json(cls, text: str) -> "Run":
        data = json.loads(text)
        roster = tuple(Entrant(**entrant) for entrant in data["roster"])
        return cls(**data | {"settings": Settings.parse(data["settings"], "the store"), "roster": roster})
