"""From entrants and openings to games, each with an id that hashes all that affects its play."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from diam_arena.book import NO_BOOK, Opening, choose_openings, load_book
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.referee.ids import game_id, seats_key, start_key
from diam_arena.referee.records import GameSpec
from diam_arena.settings import Limits, Settings
from diam_arena.text import count
from diam_protocol._for_arena import SEAT_TEAMS, seat_seed


class Contender(NamedTuple):
    name: str
    version: str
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
    return [
        Start(
            opening,
            repeat,
            tuple(seat_seed(settings.seed, opening, repeat, seat) for seat in range(settings.players)),
            start_key(opening, repeat, settings.seed, settings.max_plies),
        )
        for opening, repeat in chosen
    ]


def both_sides(one: Contender, other: Contender, players: int) -> Pairing:
    """Each entrant fills every seat of its side."""
    return [tuple(sides[team] for team in SEAT_TEAMS[players]) for sides in ((one, other), (other, one))]


def games_of(pairing: Pairing, starts: Sequence[Start], max_plies: int, round: int = 0) -> Iterator[GameSpec]:
    """Each opening from each seating, with the games of one opening side by side."""
    seatings = [
        (
            tuple(seat.name for seat in seating),
            tuple(seat.version for seat in seating),
            tuple(seat.limits for seat in seating),
            seats_key(seating),
        )
        for seating in pairing
    ]
    for opening, repeat, seeds, key in starts:
        for names, versions, limits, seats in seatings:
            yield GameSpec(
                game_id(seats, key), names, opening, repeat, seeds, limits, max_plies, versions, round
            )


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


def contenders_of(sources: Iterable[Source], settings: Settings) -> list[Contender]:
    return [Contender(each.name, each.version, settings.limits(each.own_limits)) for each in sources]
