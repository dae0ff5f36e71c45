"""Draws the starts for the formats in which meetings do not all play the same openings."""

from collections.abc import Callable, Sequence
from hashlib import blake2b

from diam_arena.game.book import Opening, choose_openings, load_book
from diam_arena.game.records import GameSpec
from diam_arena.settings import Settings
from diam_arena.tournaments.field import digest_of
from diam_arena.tournaments.games import GameStart, check_room_to_move, game_start, note_reuse
from diam_protocol._for_arena import seat_seed


def draw_start(
    book: Sequence[Opening], settings: Settings, secret: str, label: str, number: int = 0
) -> GameStart:
    """Draw an opening and seeds for one pair of games, which only a holder of `secret` can foresee.

    `secret` may be of any length, and replaces `settings.seed`. The same `label` always draws the same start,
    so give each pair its own, such as a serial number. The `number`s of one label draw different openings
    until the book is used up.
    """
    key = blake2b(secret.encode()).digest()

    def drawn(*words: object) -> int:
        return int.from_bytes(blake2b(digest_of(label, *words).encode(), key=key, digest_size=16).digest())

    opening = book[(drawn("opening") + number) % len(book)]
    return game_start(opening, number // len(book), drawn("seed", number), settings)


def own_seeds(spec: GameSpec, secret: int) -> tuple[int, ...]:
    """Draw seeds that no other game has, even of the same entrant and opening."""
    seed = int(digest_of(secret, spec.seats, spec.round), 16)
    return tuple(seat_seed(seed, spec.opening, spec.repeat, seat) for seat in range(len(spec.seats)))


class Draws:
    """A format's own order of the book, so that a final does not repeat the games of the league before it."""

    def __init__(self, settings: Settings) -> None:
        """Put the book in order. Raises InputError."""
        self._settings = settings
        self._secret = digest_of(settings.format, settings.seed)
        book = load_book(settings.book, settings.players)
        check_room_to_move(book, settings)
        self._book = [opening for opening, _ in choose_openings(book, len(book), int(self._secret, 16))]
        self.digest = digest_of(self._book)

    def note_reuse(self, wanted: int, notify: Callable[[str], None]) -> None:
        note_reuse(len(self._book), wanted, self._settings, notify)

    def in_round(self, round: int, index: int) -> GameStart:
        """Return the start at `index` in the order. No game has the id of another round's."""
        repeat, at = divmod(index, len(self._book))
        return game_start(self._book[at], repeat, int(digest_of(self._secret, round), 16), self._settings)

    def for_meeting(self, names: Sequence[str], earlier_meetings: int) -> GameStart:
        return draw_start(self._book, self._settings, self._secret, digest_of(names), earlier_meetings)
