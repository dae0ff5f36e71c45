"""The rules on a packed board, for all cells at once.

A board is two 64-bit words: `own` for the team to move and `other`. A word has a byte for each cell, and
in it a nibble for each of the team's colours, with a bit for each level. So turning the ring rotates a
word, and reflecting it reverses the bytes.

A team is *free* if one seat places both its colours. Otherwise its seats take turns, and its nibbles are
swapped after each of its moves, so that the colour to place is always the low one. That makes one game of
all three player counts, with no seat or ply in it.

Moves are two masks. A bit of `placings` is the bit that the move sets in `own`. A bit of `shifts` is the
lowest piece that moves: in the low nibble to go clockwise, and in the high one to go back.
"""

from diam_arena.game.solver._machine import compiled, count_bits, lowest_bit, rotate, times

LOW = 0x0F0F0F0F0F0F0F0F
HIGH = ~LOW
# The lowest one, two and three levels of every nibble.
ONE = 0x1111111111111111
TWO = 0x3333333333333333
THREE = 0x7777777777777777


@compiled
def merged(word: int) -> int:
    """Both nibbles of each cell together, in the low one."""
    return (word | word >> 4) & LOW


@compiled
def doubled(low: int) -> int:
    return low | low << 4


@compiled
def swapped(word: int) -> int:
    return (word & LOW) << 4 | word >> 4 & LOW


@compiled
def _filled(word: int) -> int:
    """All of each nibble whose lowest bit is set."""
    return times(word & ONE, 15)


@compiled
def _tops(taken: int) -> int:
    """The lowest empty level of each cell, in both nibbles."""
    return doubled(taken + (ONE & LOW) & LOW)


@compiled
def placeable(own: int, free: int) -> int:
    """The nibbles of the colours that the seat to move can place."""
    low = LOW if count_bits(own & LOW) < 4 else 0
    return low | (HIGH if free & (count_bits(own & HIGH) < 4) else 0)


@compiled
def _shifts(own: int, taken: int) -> int:
    targets = rotate(taken, -8) | rotate(taken, 12)
    stacks = doubled(taken)
    too_tall = (
        stacks >> 3 & targets & ONE
        | stacks >> 2 & TWO & _filled(targets >> 1)
        | stacks >> 1 & THREE & _filled(targets >> 2)
        | stacks & _filled(targets >> 3)
    )
    return doubled(merged(own)) & ~too_tall


@compiled
def moves(own: int, other: int, free: int) -> tuple[int, int]:
    """The placings and the shifts. With neither, the seat passes."""
    taken = merged(own | other)
    return _tops(taken) & placeable(own, free), _shifts(own, taken)


@compiled
def _shift(own: int, other: int, move: int) -> tuple[int, int]:
    level = move & 3
    step = 8 - (move & 4) * 4
    lifted = (15 << level & 15) * 17 << (move & 56)
    height = count_bits(rotate(own | other, -(move & 56) - step) & 255)
    travel = step + height - level
    return own & ~lifted | rotate(own & lifted, travel), other & ~lifted | rotate(other & lifted, travel)


@compiled
def play_next(own: int, other: int, free: int, placings: int, shifts: int) -> tuple[int, int, int, int]:
    """Play one of the moves, or pass if there is none. Gives the board, then the moves that are left."""
    if placings:
        piece = 1 << lowest_bit(placings)
        own |= piece
        placings ^= piece
    elif shifts:
        move = lowest_bit(shifts)
        own, other = _shift(own, other, move)
        shifts ^= 1 << move
    return own if free else swapped(own), other, placings, shifts


@compiled
def diam(own: int, other: int) -> int:
    """Whose the highest diam is: positive for `own`, negative for `other`, and 0 if there is none."""
    return merged(own & rotate(own, 32) & ~ONE) - merged(other & rotate(other, 32) & ~ONE)


@compiled
def _any(word: int) -> int:
    """All of each nibble that has a bit set."""
    word |= word >> 2 & TWO
    return _filled(word | word >> 1)


@compiled
def wins_at_once(own: int, other: int, free: int) -> bool:
    """Whether the team to move can make its diam."""
    taken = merged(own | other)
    wanted = rotate(own, 32) & ~ONE & ~doubled(taken)
    if not wanted:
        return False
    tops = _tops(taken)
    if wanted & tops & placeable(own, free):
        return True
    # The piece that matches may ride up to three levels above the one that is shifted.
    first, second = _any(wanted & tops), _any(wanted & (tops & THREE) << 1)
    third, fourth = _any(wanted & (tops & TWO) << 2), _any(wanted & (tops & ONE) << 3)
    above1, above2, above3 = own >> 1 & THREE, own >> 2 & TWO, own >> 3 & ONE
    onward = (
        own & rotate(first, -8)
        | above1 & rotate(second, -8)
        | above2 & rotate(third, -8)
        | above3 & rotate(fourth, -8)
    )
    back = (
        own & rotate(first, 8)
        | above1 & rotate(second, 8)
        | above2 & rotate(third, 8)
        | above3 & rotate(fourth, 8)
    )
    shifts = (merged(onward) | merged(back) << 4) & _shifts(own, taken)
    # Each makes a diam, but may carry a higher one of the other team's with it.
    while shifts:
        move = lowest_bit(shifts)
        mine, theirs = _shift(own, other, move)
        if diam(mine, theirs) > 0:
            return True
        shifts ^= 1 << move
    return False
