"""Puts a Position to the compiled search. Importing this loads Numba."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from diam_arena.game.solver._search import ATTACKS, FRAME, OTHER_FREE, OWN_FREE, SUCCEEDED, UNDECIDED, advance
from diam_arena.game.solver._table import new_table
from diam_protocol import Position
from diam_protocol._for_arena import COLOURS_TO_MOVE, TEAM_OF

# About a third of a millisecond.
_SLICE = 200


@cache
def _byte(stack: str, low: str) -> int:
    return sum(
        1 << level + (0 if piece == low else 4)
        for level, piece in enumerate(stack)
        if TEAM_OF[piece] == TEAM_OF[low]
    )


@lru_cache(maxsize=1024)
def pack(position: Position) -> tuple[int, int, int]:
    """The words of the team to move and of the other, and which of them are free."""
    turns = COLOURS_TO_MOVE[position.players]
    now, then = turns[position.ply % 4], turns[(position.ply + 1) % 4]
    own, other = (
        int.from_bytes([_byte(stack, colours[0]) for stack in position.board], "little", signed=True)
        for colours in (now, then)
    )
    return own, other, OWN_FREE * (len(now) - 1) | OTHER_FREE * (len(then) - 1)


class Engine:
    def __init__(self, memory: int, most_depth: int) -> None:
        self.table = new_table(memory)
        self._stack = np.zeros((most_depth + 1, FRAME), np.int64)

    def forces(self, position: Position, team: int, depth: int, late: Callable[[], bool]) -> bool | None:
        """Whether `team` forces a diam within `depth` plies, or None as soon as it is `late`.

        Nobody has won yet, and `depth` is from 1 to `most_depth`.
        """
        own, other, kind = pack(position)
        attacks = team == position.team
        self._stack[0, :4] = own, other, kind | ATTACKS * attacks, depth
        result, level = UNDECIDED, 0
        while result == UNDECIDED:
            if late():
                return None
            result, level = advance(self.table, self._stack, level, _SLICE)
        return (result == SUCCEEDED) == attacks
