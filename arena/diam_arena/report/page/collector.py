"""Gathers what the page says of the games, in one pass, without keeping them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from diam_arena.game.records import Fault, GameRecord
from diam_arena.report.outcome import Ending
from diam_arena.report.page.figures import MoveTimes
from diam_arena.report.page.listing import GameKind, Listing
from diam_arena.settings import Limits

_CAUSES = 50
_EXAMPLES = 200


@dataclass(slots=True)
class Cause:
    games: int = 0
    examples: list[tuple[str, int]] = field(default_factory=list)
    """The first forfeits, each as its game's id and its seat."""


@dataclass(slots=True)
class Conduct:
    """How one bot behaved."""

    memory_mb: float | None = None
    limits: Limits | None = None
    isolation: set[str] = field(default_factory=set)
    causes: dict[tuple[str, str], Cause] = field(default_factory=dict)
    """The bot's faults, by reason and headline.

    A bot may word every fault anew, so the later ones share an empty headline.
    """

    def add_fault(self, game: str, fault: Fault) -> None:
        key = fault.reason, fault.headline
        if key not in self.causes and len(self.causes) >= _CAUSES:
            key = fault.reason, ""
        cause = self.causes.setdefault(key, Cause())
        cause.games += 1
        if len(cause.examples) < _EXAMPLES:
            cause.examples.append((game, fault.seat))


class Collector:
    """What the page says of the games that have been added.

    `names` must hold everyone who plays. The bots of one of `teams` count as that team.
    """

    def __init__(self, names: Iterable[str], teams: Mapping[str, Sequence[str]] | None = None) -> None:
        team_of = {bot: team for team, bots in (teams or {}).items() for bot in bots}
        row_of = {name: team_of.get(name, name) for name in names}
        self.rows = {row: number for number, row in enumerate(dict.fromkeys(row_of.values()))}
        """The number of each row of the tables, which is a bot or a team."""
        self._numbers = {name: self.rows[row] for name, row in row_of.items()}
        self.conduct = [Conduct() for _ in self.rows]
        self.times = MoveTimes(len(self.rows))
        self.listing = Listing()
        self.lengths = Counter[int]()

    def kind_of(self, record: GameRecord) -> GameKind:
        return GameKind(tuple([self._numbers[name] for name in record.seats]), Ending.of(record))

    def add(self, record: GameRecord) -> None:
        kind = self.kind_of(record)
        seated = kind.seated
        self.listing.add(record.id, kind, len(record.moves))
        self.times.add(record, seated)
        self.lengths[len(record.moves)] += 1
        for bot, peak in zip(seated, record.memory_mb, strict=False):
            conduct = self.conduct[bot]
            if peak is not None and peak > (conduct.memory_mb or 0):
                conduct.memory_mb = peak
        for bot, isolation in zip(seated, record.isolation, strict=False):
            self.conduct[bot].isolation.add(isolation)
        for bot, limits in zip(seated, record.limits or (), strict=False):
            self.conduct[bot].limits = limits
        # As in the standings, a bot that fills two seats forfeits one game, not two.
        for bot, fault in {seated[fault.seat]: fault for fault in reversed(record.faults)}.items():
            self.conduct[bot].add_fault(record.id, fault)
