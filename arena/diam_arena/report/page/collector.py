"""Gathers what the page says of the games, in one pass, without keeping them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from diam_arena.referee.records import Fault, GameRecord
from diam_arena.report.page.listing import Listing
from diam_arena.report.page.times import MoveTimes

FAULTS_OF_A_KIND = 3


@dataclass(slots=True)
class Conduct:
    """How one bot behaved."""

    memory_mb: float | None = None
    isolation: set[str] = field(default_factory=set)
    fault_counts: Counter[str] = field(default_factory=Counter)
    faults: list[tuple[str, Fault]] = field(default_factory=list)
    """The first few for each reason, each after its game's id."""


class Collector:
    """Bots are numbered in the order of `names`, which must hold everyone who plays."""

    def __init__(self, names: Iterable[str]) -> None:
        self.numbers = {name: number for number, name in enumerate(names)}
        self.conduct = [Conduct() for _ in self.numbers]
        self.times = MoveTimes(len(self.numbers))
        self.listing = Listing()
        self.lengths = Counter[int]()

    def add(self, record: GameRecord) -> None:
        seated = tuple([self.numbers[name] for name in record.seats])
        self.listing.add(record, seated)
        self.times.add(record, seated)
        self.lengths[len(record.moves)] += 1
        for bot, peak in zip(seated, record.memory_mb, strict=False):
            conduct = self.conduct[bot]
            if peak is not None and peak > (conduct.memory_mb or 0):
                conduct.memory_mb = peak
        for bot, isolation in zip(seated, record.isolation, strict=False):
            self.conduct[bot].isolation.add(isolation)
        # As in the standings, a bot that fills two seats forfeits one game, not two.
        for bot, fault in {seated[fault.seat]: fault for fault in reversed(record.faults)}.items():
            conduct = self.conduct[bot]
            conduct.fault_counts[fault.reason] += 1
            if conduct.fault_counts[fault.reason] <= FAULTS_OF_A_KIND:
                conduct.faults.append((record.id, fault))
