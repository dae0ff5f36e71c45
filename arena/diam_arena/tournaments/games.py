"""Makes games from entrants and openings, each with an id that hashes all that affects its play."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.game.book import NO_BOOK, Opening, choose_openings, load_book
from diam_arena.game.ids import game_id, seats_key, start_key
from diam_arena.game.records import GameSpec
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


class GameStart(NamedTuple):
    """An opening as all entrants meet it."""

    opening: Opening
    repeat: int
    seeds: tuple[int, ...]
    key: bytes
    secret: int | None
    """What each entrant's own seeds are drawn from, if they may not share `seeds`."""


def starts_for(settings: Settings, notify: Callable[[str], None]) -> list[GameStart]:
    """Choose the openings that `settings` ask for. Raises InputError."""
    book = load_book(settings.book, settings.players)
    note_reuse(len(book), settings.openings, settings, notify)
    chosen = choose_openings(book, settings.openings, settings.seed)
    check_room_to_move((opening for opening, _ in chosen), settings)
    return [game_start(opening, repeat, settings.seed, settings) for opening, repeat in chosen]


def game_start(opening: Opening, repeat: int, seed: int, settings: Settings) -> GameStart:
    seeds = tuple(seat_seed(seed, opening, repeat, seat) for seat in range(settings.players))
    # A process that plays an opening from both sides would know its rival's seed from the game before.
    secret = seed if settings.contest and not settings.fresh_process else None
    return GameStart(opening, repeat, seeds, start_key(opening, repeat, seed, settings.max_plies), secret)


def note_reuse(openings: int, wanted: int, settings: Settings, notify: Callable[[str], None]) -> None:
    if wanted > openings and settings.book.strip().lower() != NO_BOOK:
        notify(
            f"The book has {count(openings, 'opening')}, fewer than the {wanted:,} asked for, "
            "so they are reused with new seeds."
        )


def check_room_to_move(openings: Iterable[Opening], settings: Settings) -> None:
    if (longest := max(map(len, openings))) >= settings.max_plies:
        raise InputError(
            f"An opening has {longest} plies, which leaves no move.", "Raise --max-plies above that."
        )


def both_sides(one: Contender, other: Contender, players: int) -> Pairing:
    """Seat two entrants both ways round, each in every seat of its side."""
    return [tuple(sides[team] for team in SEAT_TEAMS[players]) for sides in ((one, other), (other, one))]


class Seated(NamedTuple):
    """A seating, as each of its games needs it."""

    names: tuple[str, ...]
    versions: tuple[str, ...]
    limits: tuple[Limits, ...]
    key: bytes
    is_second: bool
    """Whether this repeats a seating, as when two who are in no team play as many games as two teams."""


def seated(pairing: Pairing) -> list[Seated]:
    seatings: list[Seated] = []
    for seating in pairing:
        names, versions, limits = zip(*seating, strict=True)
        is_second = any(each.names == names for each in seatings)
        key = seats_key(seating) + (b"|second" if is_second else b"")
        seatings.append(Seated(names, versions, limits, key, is_second))
    return seatings


def games_from(
    seatings: Sequence[Seated], start: GameStart, max_plies: int, round: int = 0
) -> Iterator[GameSpec]:
    opening, repeat, seeds, key, secret = start
    for names, versions, limits, seats, is_second in seatings:
        if secret is None:
            own = (*seeds[1:], seeds[0]) if is_second else seeds
        else:
            places = enumerate(names, len(names) if is_second else 0)
            own = tuple([seat_seed(secret, (*opening, name), repeat, place) for place, name in places])
        yield GameSpec(game_id(seats, key), names, opening, repeat, own, limits, max_plies, versions, round)


def games_of(
    pairing: Pairing, starts: Sequence[GameStart], max_plies: int, round: int = 0
) -> Iterator[GameSpec]:
    """Yield each opening from each seating, with the games of one opening side by side."""
    seatings = seated(pairing)
    for start in starts:
        yield from games_from(seatings, start, max_plies, round)


def longest_game(spec: GameSpec) -> float:
    """Return the most seconds that a game can take, which is infinite if a seat is untimed."""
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
