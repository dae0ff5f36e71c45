"""Opening books: reading them, and choosing a league's openings."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.files import read_text
from diam_protocol import Game, IllegalMoveError, NotationError

Opening = tuple[str, ...]

SHIPPED = ("standard", "deep")
NO_BOOK = "none"
MOST_OPENINGS = 100_000
MOST_BYTES = 8 << 20


def is_named(book: str) -> bool:
    """Whether `book` is a name, not a path."""
    return book.strip().lower() in (*SHIPPED, NO_BOOK)


def load_book(book: str, players: int) -> list[Opening]:
    """The distinct openings of a shipped book, a file, or `none`. Raises InputError."""
    name = book.strip().lower()
    if name == NO_BOOK:
        return [()]
    if name in SHIPPED:
        # Tests vouch for these, and replaying them would delay every league's first game.
        text = (files(__name__) / "books" / f"{name}-{players}.txt").read_text("utf-8")
        return [tuple(line.split()) for line in text.splitlines() if line and not line.startswith("#")]
    path = Path(book).expanduser()
    if not path.exists():
        names = f"{', '.join(SHIPPED)} or {NO_BOOK}"
        raise InputError(f'Unknown book "{book}": there is no such file.', f"Give a file, {names}.")
    return list(dict.fromkeys(parse_book(read_text(path, MOST_BYTES), players, book).values()))


def parse_book(text: str, players: int, where: str) -> dict[int, Opening]:
    """The openings by line number. Raises InputError, which names the bad line."""
    lines = {
        number: moves
        for number, line in enumerate(text.split("\n"), 1)
        if (moves := re.findall(r"[^\s,;\ufeff]+", line.partition("#")[0]))
    }
    if not lines:
        raise InputError(f"{where} holds no opening.", 'Write one on each line, like "O@a M@b R@c B@c".')
    if len(lines) > MOST_OPENINGS:
        raise InputError(f"{where} is past the limit of {MOST_OPENINGS:,} openings.", "Use a part of it.")
    openings = {}
    for number, moves in lines.items():
        try:
            game = Game(moves, players=players)
        except (NotationError, IllegalMoveError) as error:
            raise InputError(f"{where}, line {number}, with {players} players: {error}.") from None
        if outcome := game.outcome():
            raise InputError(
                f"{where}, line {number}: the game is already over ({outcome.reason}).", "Shorten it."
            )
        openings[number] = game.moves
    return openings


def choose_openings(book: Sequence[Opening], count: int, seed: int) -> list[tuple[Opening, int]]:
    """Choose `count` openings, each with its repeat number.

    Asking for more keeps the earlier ones the same.
    """
    order = sorted(
        book, key=lambda moves: blake2b(f"{seed}|{' '.join(moves)}".encode(), digest_size=8).digest()
    )
    return [(order[index % len(order)], index // len(order)) for index in range(count)]
