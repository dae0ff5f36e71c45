"""Lookup tables that make move generation a few subscripts.

Each fills on first use, because building them all would slow the start of every bot. Their rows are
sorted, and placings sort before shifts, so joining rows in cell order gives sorted moves.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import getitem
from typing import TypeVar

from diam_protocol._board import (
    CELLS,
    COLOURS,
    HEIGHT,
    PIECES,
    SEAT_COLOURS,
    TEAM_OF,
    TURN_ORDER,
    Board,
    diam_level,
)

Moves = tuple[str, ...]
K = TypeVar("K")
V = TypeVar("V")


class Lookup(dict[K, V]):
    """A dict that computes what it lacks."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> V:
        value = self[key] = self._compute(key)
        return value


# A "stock" packs all that placing depends on: a bit for each full cell, then 3 bits for each reserve.
RESERVE_UNIT = {colour: 1 << (8 + 3 * index) for index, colour in enumerate(COLOURS)}


def _stock_change(cell: int, stack: str) -> int:
    return ((len(stack) == HEIGHT) << cell) - sum(RESERVE_UNIT[piece] for piece in stack)


_FULL_STOCK = PIECES * sum(RESERVE_UNIT.values())
# [cell][stack]
_STOCK_CHANGES = [Lookup(partial(_stock_change, cell)) for cell in range(8)]


def stock_of(board: Board) -> int:
    return sum(map(getitem, _STOCK_CHANGES, board), _FULL_STOCK)


@cache
def _placings_onto(colours: str, full: int) -> Moves:
    return tuple(
        f"{colour}@{name}"
        for colour in sorted(colours)
        for cell, name in enumerate(CELLS)
        if not full >> cell & 1
    )


def _placings(colours: str, stock: int) -> Moves:
    return _placings_onto("".join(c for c in colours if stock & 7 * RESERVE_UNIT[c]), stock & 255)


@cache
def _shifts_of_shape(cell: int, owned: tuple[bool, ...]) -> list[list[Moves]]:
    before, after = (cell - 1) % 8, (cell + 1) % 8
    # Each move, whether it goes to the cell after, and the tallest stack that it fits on.
    moves = [
        (f"{CELLS[cell]}{below + 1}{CELLS[target]}", target == after, HEIGHT - len(owned) + below)
        for below, mine in enumerate(owned)
        for target in sorted([before, after])
        if mine
    ]

    def fitting(*heights: int) -> Moves:
        return tuple([move for move, side, tallest in moves if heights[side] <= tallest])

    heights = range(HEIGHT + 1)
    return [[fitting(left, right) for right in heights] for left in heights]


def _shifts(team: int, cell: int, stack: str) -> list[list[Moves]]:
    return _shifts_of_shape(cell, tuple(TEAM_OF[piece] == team for piece in stack))


def _winner(stack: str, facing: str) -> int | None:
    level = diam_level(stack, facing)
    return TEAM_OF[stack[level - 1]] if level else None


# [players][ply % 4]
COLOURS_TO_MOVE = {n: [SEAT_COLOURS[n][seat] for seat in order] for n, order in TURN_ORDER.items()}
_BY_COLOURS = {colours: Lookup(partial(_placings, colours)) for colours in ("OR", "MB", *COLOURS)}
# [players][ply % 4][stock]
PLACING_MOVES = {n: [_BY_COLOURS[colours] for colours in turns] for n, turns in COLOURS_TO_MOVE.items()}
# [team][cell][stack][height of the cell before][height of the cell after]
SHIFT_MOVES = [[Lookup(partial(_shifts, team, cell)) for cell in range(8)] for team in (0, 1)]
# [stack][facing stack]
WINNERS: Lookup[str, Lookup[str, int | None]] = Lookup(lambda stack: Lookup(partial(_winner, stack)))
# [stock >> 8]
RESERVES: Lookup[int, dict[str, int]] = Lookup(
    lambda counts: {colour: counts >> 3 * index & 7 for index, colour in enumerate(COLOURS)}
)
