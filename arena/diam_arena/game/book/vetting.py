"""What makes an opening fit for a book."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from diam_arena.files import read_text
from diam_arena.game.book import MOST_BYTES, SHIPPED, Opening, parse_book
from diam_arena.game.solver import Solver, in_plies
from diam_protocol import Game, Position
from diam_protocol._for_arena import COLOURS_TO_MOVE, TEAM_COLOURS, Board, symmetries

LENGTHS = range(4, 9)


def numbered_openings(book: str, players: int) -> dict[int, Opening]:
    """A shipped book or a file, by line number and with its repeats. Raises InputError."""
    name = book.strip().lower()
    shipped = Path(__file__).with_name("books") / f"{name}-{players}.txt"
    path = shipped if name in SHIPPED else Path(book).expanduser()
    return parse_book(read_text(path, MOST_BYTES), players, book)


def flaw(solver: Solver, game: Game, depth: int) -> str | None:
    """Why the opening that `game` has played is unfit, or None."""
    position = game.position
    if game.outcome():
        return "the game is already over"
    if position.ply not in LENGTHS:
        return f"it has {in_plies(position.ply)}, and an opening has {LENGTHS[0]} to {LENGTHS[-1]}"
    if position.is_mirrored():
        return "the board is mirrored"
    for move in position.legal_moves():
        if position.play(move).is_mirrored():
            return f"{move} mirrors the board"
    value = solver.solve(position, depth)
    if value.plies is not None:
        line = " ".join(solver.best_line(position, depth))
        return f"team {value.winner} forces a diam in {in_plies(value.plies)}: {line}"
    return None


def least_form(board: Board, colour_orders: Iterable[str]) -> Board:
    """One board for all that the ring's symmetries give, with the colours numbered in any of the orders."""
    tables = [str.maketrans(order, "0123") for order in colour_orders]
    return min(form for table in tables for form in symmetries(tuple(s.translate(table) for s in board)))


def _identity(position: Position) -> tuple[int, int, Board]:
    """A key that is equal for positions that are the same game.

    Colours count only by who places them, and when.
    """
    now, then = (COLOURS_TO_MOVE[position.players][(position.ply + ahead) % 4] for ahead in (0, 1))

    def orders(placed: str, team: int) -> list[str]:
        both = TEAM_COLOURS[team]
        return [order for order in (both, both[::-1]) if order[0] in placed]

    pairs = product(orders(now, position.team), orders(then, 1 - position.team))
    return len(now), len(then), least_form(position.board, map("".join, pairs))


def vet(
    solver: Solver, openings: Iterable[tuple[int, Sequence[str]]], players: int, depth: int
) -> Iterator[tuple[int, str | None]]:
    """Yield each opening's line number with its flaw, or with None if it is fit."""
    first_line: dict[tuple[int, int, Board], int] = {}
    for number, moves in openings:
        game = Game(moves, players=players)
        first = first_line.setdefault(_identity(game.position), number)
        repeat = f"it is the position of line {first}, up to symmetry"
        yield number, flaw(solver, game, depth) if first == number else repeat
