"""The last four plies of a search, where ordering the moves would cost more than trying them.

The team to move has no win in one: the caller has seen to that. Each loop runs once even without a move,
which plays the pass.
"""

from diam_arena.game.solver._machine import compiled
from diam_arena.game.solver._rules import diam, moves, placeable, play_next, wins_at_once


@compiled
def has_harmless_move(own: int, other: int, free: int) -> bool:
    """Whether the defender can move without making the attacker's diam."""
    placings, shifts = moves(own, other, free)
    if placings:
        return True
    while True:
        mine, theirs, placings, shifts = play_next(own, other, free, placings, shifts)
        if diam(mine, theirs) >= 0:
            return True
        if not shifts:
            return False


@compiled
def corners(own: int, other: int, free: int, other_free: int) -> bool:
    """Whether the attacker wins in two, by leaving the defender no harmless move."""
    if placeable(other, other_free):
        return False
    placings, shifts = moves(own, other, free)
    while True:
        mine, theirs, placings, shifts = play_next(own, other, free, placings, shifts)
        if not diam(mine, theirs) and not has_harmless_move(theirs, mine, other_free):
            return True
        if not placings | shifts:
            return False


@compiled
def survives(own: int, other: int, free: int, other_free: int, depth: int) -> bool:
    """Whether the defender lasts two or three plies. Here alone, it may have a win in one."""
    placings, shifts = moves(own, other, free)
    while True:
        mine, theirs, placings, shifts = play_next(own, other, free, placings, shifts)
        made = diam(mine, theirs)
        if made > 0:
            return True
        if not (
            made
            or wins_at_once(theirs, mine, other_free)
            or (depth == 3 and corners(theirs, mine, other_free, free))
        ):
            return True
        if not placings | shifts:
            return False


@compiled
def wins_soon(own: int, other: int, free: int, other_free: int, depth: int) -> bool:
    """Whether the attacker wins within three or four plies."""
    placings, shifts = moves(own, other, free)
    while True:
        mine, theirs, placings, shifts = play_next(own, other, free, placings, shifts)
        if not diam(mine, theirs) and not survives(theirs, mine, other_free, free, depth - 1):
            return True
        if not placings | shifts:
            return False
