"""Which games are played, in what order, and under which ids. All of it repeats exactly."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import combinations, permutations
from math import comb
from typing import NamedTuple

from diam_arena.book import NO_BOOK, Opening, choose_openings, load_book
from diam_arena.errors import InputError
from diam_arena.referee.records import GameSpec
from diam_arena.settings import Limits, Settings
from diam_arena.text import count
from diam_protocol._board import DEFAULT_MAX_PLIES, SEAT_TEAMS
from diam_protocol._offline import seat_seed

MOST_GAMES = 10_000_000


class Contender(NamedTuple):
    name: str
    digest: str
    limits: Limits


Seating = tuple[Contender, ...]
Pairing = list[Seating]
"""The seatings from which the same entrants play each opening."""


class Start(NamedTuple):
    """An opening as all entrants meet it."""

    opening: Opening
    repeat: int
    seeds: tuple[int, ...]
    key: bytes


def starts_for(settings: Settings, notify: Callable[[str], None]) -> list[Start]:
    """The openings that `settings` ask for. Raises InputError."""
    book = load_book(settings.book, settings.players)
    if settings.openings > len(book) and settings.book.strip().lower() != NO_BOOK:
        notify(
            f"The book has {count(len(book), 'opening')}, fewer than the {settings.openings:,} asked for, "
            "so they are reused with new seeds."
        )
    chosen = choose_openings(book, settings.openings, settings.seed)
    if (longest := max(len(opening) for opening, _ in chosen)) >= settings.max_plies:
        raise InputError(
            f"An opening has {longest} plies, which leaves no move. Raise --max-plies above that."
        )
    rules = "" if settings.max_plies == DEFAULT_MAX_PLIES else f"max_plies={settings.max_plies}"
    return [
        Start(
            opening,
            repeat,
            tuple(seat_seed(settings.seed, opening, repeat, seat) for seat in range(settings.players)),
            f"|{' '.join(opening)}|{repeat}|{settings.seed}|{rules}".encode(),
        )
        for opening, repeat in chosen
    ]


def both_sides(one: Contender, other: Contender, players: int) -> Pairing:
    """Each entrant fills every seat of its side."""
    return [tuple(sides[team] for team in SEAT_TEAMS[players]) for sides in ((one, other), (other, one))]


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


def games_of(pairing: Pairing, starts: Sequence[Start], max_plies: int) -> Iterator[GameSpec]:
    """Each opening from each seating, with the games of one opening side by side."""
    seatings = [
        (
            tuple(seat.name for seat in seating),
            tuple(seat.limits for seat in seating),
            json.dumps([(seat.name, seat.digest, seat.limits.fingerprint()) for seat in seating]).encode(),
        )
        for seating in pairing
    ]
    for opening, repeat, seeds, key in starts:
        for names, limits, seats_key in seatings:
            game_id = blake2b(seats_key + key, digest_size=8).hexdigest()
            yield GameSpec(game_id, names, opening, repeat, seeds, limits, max_plies)


@dataclass(frozen=True)
class RoundRobin:
    """Every group of entrants plays every start. It can be gone through more than once."""

    contenders: Sequence[Contender]
    starts: Sequence[Start]
    settings: Settings
    gauntlet: str | None = None
    """If given, only the games of the entrant with this name."""

    def __post_init__(self) -> None:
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


def longest_game(spec: GameSpec) -> float:
    """An upper bound in seconds, which is infinite if a seat is untimed."""
    plies = spec.max_plies - len(spec.opening)
    total = 0.0
    for seat, limits in enumerate(spec.limits):
        teams = SEAT_TEAMS[len(spec.seats)]
        moves = -(-plies // (2 * teams.count(teams[seat])))
        by_move = moves * (limits.move_ms or float("inf"))
        by_clock = (limits.clock_ms or float("inf")) + moves * limits.increment_ms
        # The allowance covers the hello and two oks, and an old process may use it up first.
        total += min(by_move, by_clock) + 4 * (limits.start_ms or float("inf"))
    return total / 1000
