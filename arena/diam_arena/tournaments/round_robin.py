"""Everyone plays everyone, or in a gauntlet some entrants play all the others."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import comb
from random import Random
from typing import Any

from diam_arena.engine.tournament import Tournament
from diam_arena.errors import InputError
from diam_arena.game.records import GameSpec
from diam_arena.settings import Settings
from diam_arena.tournaments.field import Field, Teams, check_length
from diam_arena.tournaments.games import Contender, GameStart, games_from, games_of, seated

Group = tuple[str, ...]


class RoundRobin(Tournament):
    """Every group of entrants plays every start. It can be gone through more than once.

    The order keeps the entrants' numbers of games close, so that an unfinished league's table is level.
    """

    needs_results = False

    def __init__(
        self,
        contenders: Sequence[Contender],
        starts: Sequence[GameStart],
        settings: Settings,
        gauntlet: str | Sequence[str] | None = None,
        teams: Teams | None = None,
    ) -> None:
        """Plan the games, or with a `gauntlet` only those of the named entrants. Raises InputError."""
        self.contenders, self.starts, self.settings = contenders, starts, settings
        self._field = Field(contenders, settings, teams)
        self._runners = [gauntlet] if isinstance(gauntlet, str) else list(dict.fromkeys(gauntlet or ()))
        self._has_begun = False
        for name in self._runners:
            if name not in self._field.names:
                raise InputError(f"{name} cannot run the gauntlet, because it was left out.")
        check_length(len(self), "Lower --openings, enter fewer bots, or use --format ladder.")

    @property
    def length(self) -> int:
        return len(self)

    def next_games(self) -> Iterable[GameSpec]:
        has_begun, self._has_begun = self._has_begun, True
        return () if has_begun else self

    def state(self) -> dict[str, Any]:
        gauntlet = {"format": "gauntlet", "gauntlet": self._runners} if self._runners else {}
        return self._field.state() | gauntlet

    def __len__(self) -> int:
        entrants, size = len(self._field.names), self._field.group_size
        groups = comb(entrants, size) - (comb(entrants - len(self._runners), size) if self._runners else 0)
        return groups * self._field.games_per_opening * len(self.starts)

    def __iter__(self) -> Iterator[GameSpec]:
        field, max_plies = self._field, self.settings.max_plies
        for groups in self._rounds():
            if field.group_size == 2:
                for group in groups:
                    yield from games_of(field.pairing(group), self.starts, max_plies)
                continue
            # A group has many games, so all the groups of a round play one opening before the next.
            seatings = [seated(field.pairing(group)) for group in groups]
            for start in self.starts:
                for each in seatings:
                    yield from games_from(each, start, max_plies)

    def _rounds(self) -> Iterator[list[Group]]:
        names, size = self._field.names, self._field.group_size
        if not self._runners:
            yield from _level_rounds(names, size)
        for at, runner in enumerate(self._runners):
            others = [name for name in names if name not in self._runners[: at + 1]]
            for groups in _level_rounds(others, size - 1):
                yield [(runner, *group) for group in groups]


def _level_rounds(names: Sequence[str], size: int) -> Iterator[list[Group]]:
    """Yield every group of `size`, in rounds that give each entrant the same share."""
    if size == 1:
        yield [(name,) for name in names]
    elif size == 2:
        ring: list[str | None] = [*names, None] if len(names) % 2 else [*names]
        for _ in range(len(ring) - 1):
            facing = zip(ring[: len(ring) // 2], reversed(ring), strict=False)
            yield [(one, other) for one, other in facing if one and other]
            ring.insert(1, ring.pop())
    else:
        for places in _rotations(len(names), size):
            yield [tuple(names[place] for place in group) for group in _spread_out(places)]


def _rotations(entrants: int, size: int) -> Iterator[list[tuple[int, ...]]]:
    """Yield rounds, each of which is one shape of group at every point of a ring of the entrants."""

    def turned(shape: tuple[int, ...], by: int) -> tuple[int, ...]:
        return tuple(sorted((place + by) % entrants for place in shape))

    shapes = [(0, *rest) for rest in combinations(range(1, entrants), size - 1)]
    shapes = [shape for shape in shapes if all(shape <= turned(shape, -place) for place in shape)]
    # Or else neighbours in the list of entrants would meet first.
    Random(0).shuffle(shapes)
    for shape in shapes:
        yield list(dict.fromkeys(turned(shape, by) for by in range(entrants)))


def _spread_out(groups: list[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
    """Order the groups in sweeps, in each of which nobody plays twice."""
    while groups:
        busy: set[int] = set()
        later = []
        for group in groups:
            if busy.isdisjoint(group):
                busy.update(group)
                yield group
            else:
                later.append(group)
        groups = later
