"""Everyone plays everyone, or in a gauntlet one entrant plays all the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from math import comb

from diam_arena.errors import InputError
from diam_arena.execution.tournament import Tournament
from diam_arena.referee.records import GameSpec
from diam_arena.settings import Settings
from diam_arena.tournaments.games import Contender, Pairing, Start, both_sides, games_of

MOST_GAMES = 10_000_000


def _partnerships(group: Sequence[Contender]) -> Pairing:
    """Each of the group sits in each seat equally often, and meets each other one equally as partner."""
    if len(group) == 3:
        return list(permutations(group))
    # Sorted, so that the games do not depend on the order of the entrants.
    first, *rest = sorted(group, key=lambda each: each.name)
    splits = [(first, *rest[index:], *rest[:index]) for index in range(3)]
    return [
        order for a, b, c, d in splits for order in ((a, b, c, d), (c, d, a, b), (b, a, d, c), (d, c, b, a))
    ]


def _in_rounds(contenders: Sequence[Contender]) -> Iterator[tuple[Contender, ...]]:
    """Every pair, in rounds where each plays once, so that an unfinished league's table is level."""
    ring: list[Contender | None] = [*contenders, *[None] * (len(contenders) % 2)]
    for _ in range(len(ring) - 1):
        for one, other in zip(ring[: len(ring) // 2], reversed(ring), strict=False):
            if one and other:
                yield one, other
        ring.insert(1, ring.pop())


@dataclass
class RoundRobin(Tournament):
    """Every group of entrants plays every start. It can be gone through more than once."""

    contenders: Sequence[Contender]
    starts: Sequence[Start]
    settings: Settings
    gauntlet: str | None = None
    """If given, only the games of the entrant with this name."""

    needs_results = False

    def __post_init__(self) -> None:
        self._has_begun = False
        if self._mixed and self.settings.players == 2:
            raise InputError("With 2 players nobody has a partner. Add --players 3 or 4, or drop --partners.")
        if len(self.contenders) < self._group_size:
            league = (
                f"A league of mixed partners with {self._group_size} players" if self._mixed else "A league"
            )
            raise InputError(
                f"{league} needs at least {self._group_size} entrants, and has {len(self.contenders)}. "
                "Add a bot, such as the built-in greedy."
            )
        if self.gauntlet and all(each.name != self.gauntlet for each in self.contenders):
            raise InputError(f"{self.gauntlet} cannot run the gauntlet, because it was left out.")
        if len(self) > MOST_GAMES:
            raise InputError(
                f"That makes {len(self):,} games, past the limit of {MOST_GAMES:,}. "
                "Lower --openings, or enter fewer bots."
            )

    @property
    def length(self) -> int:
        return len(self)

    def next_games(self) -> Iterable[GameSpec]:
        has_begun, self._has_begun = self._has_begun, True
        return () if has_begun else self

    @property
    def _mixed(self) -> bool:
        return self.settings.partners == "mixed"

    @property
    def _group_size(self) -> int:
        return self.settings.players if self._mixed else 2

    def __len__(self) -> int:
        fixed = self.gauntlet is not None
        groups = comb(len(self.contenders) - fixed, self._group_size - fixed)
        return groups * len(self._pairing(self.contenders[: self._group_size])) * len(self.starts)

    def _pairing(self, group: Sequence[Contender]) -> Pairing:
        return _partnerships(group) if self._mixed else both_sides(group[0], group[1], self.settings.players)

    def __iter__(self) -> Iterator[GameSpec]:
        fixed = [each for each in self.contenders if each.name == self.gauntlet]
        others = [each for each in self.contenders if each.name != self.gauntlet]
        size = self._group_size - len(fixed)
        for group in _in_rounds(others) if size == 2 else combinations(others, size):
            yield from games_of(self._pairing([*fixed, *group]), self.starts, self.settings.max_plies)
