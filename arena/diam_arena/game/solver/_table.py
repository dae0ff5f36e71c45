"""The transposition table. It holds whole positions, not hashes, so a collision cannot spoil a proof.

An entry is two words: which team stands on each level, then the colours, the kind of node and what is
known. Four entries make a bucket, which is one cache line.
"""

import numpy as np
from numpy.typing import NDArray

from diam_arena.game.solver._machine import compiled, reverse_bytes, rotate, times
from diam_arena.game.solver._rules import LOW, merged, swapped

Words = NDArray[np.int64]

NEVER = 255
_KNOWLEDGE = (1 << 24) - 1
_BUCKET = 8
_SCATTER = 0x2545F4914F6CDD1D


def new_table(size: int) -> Words:
    """An empty table of at most `size` bytes."""
    words = np.zeros(size // 8, np.int64)
    start = -words.ctypes.data % 64 // 8
    return words[start : start + (len(words) // _BUCKET - 1) * _BUCKET]


@compiled
def _shape(own: int, other: int) -> int:
    return merged(own) | merged(other) << 4


@compiled
def canonical(own: int, other: int, own_free: int, other_free: int) -> tuple[int, int]:
    """The one board that stands for all its turns and reflections, and for a free team's swap of colours."""
    shape = _shape(own, other)
    reflected = reverse_bytes(shape)
    least = shape
    for turn in range(0, 64, 8):
        least = min(least, min(rotate(shape, turn), rotate(reflected, turn)))
    best_own = best_other = (1 << 63) - 1
    for _ in range(2):
        for turn in range(0, 64, 8):
            if rotate(shape, turn) == least:
                mine, theirs = rotate(own, turn), rotate(other, turn)
                mine = min(mine, swapped(mine)) if own_free else mine
                theirs = min(theirs, swapped(theirs)) if other_free else theirs
                if mine < best_own or (mine == best_own and theirs < best_other):
                    best_own, best_other = mine, theirs
        shape, own, other = reflected, reverse_bytes(own), reverse_bytes(other)
    return best_own, best_other


@compiled
def _locate(table: Words, own: int, other: int, kind: int) -> tuple[int, int, int]:
    """The start of a node's bucket, and the two words that name it."""
    shape = _shape(own, other)
    colours = (own | other) & LOW
    # The 8 tells the empty board from an empty entry.
    tag = (colours | colours << 36) >> 32 << 32 | (8 | kind) << 24
    mixed = times(shape, _SCATTER)
    mixed = times(rotate(mixed, 32) ^ tag >> 24, _SCATTER) >> 33 & 0x7FFFFFFF
    return (mixed * (len(table) // _BUCKET) >> 31) * _BUCKET, shape, tag


@compiled
def recall(table: Words, own: int, other: int, kind: int) -> tuple[int, int, int]:
    """The depth that the attacker is known to fail at, the depth it wins at, and the move that served."""
    start, shape, tag = _locate(table, own, other, kind)
    for slot in range(start, start + _BUCKET, 2):
        known = table[slot + 1]
        if table[slot] == shape and known & ~_KNOWLEDGE == tag:
            return known & 255, known >> 8 & 255, known >> 16 & 255
    return 0, NEVER, NEVER


@compiled
def remember(table: Words, own: int, other: int, kind: int, depth: int, won: bool, move: int) -> None:
    """Note whether the attacker wins within `depth`. In a full bucket the shallowest entry makes way."""
    start, shape, tag = _locate(table, own, other, kind)
    chosen, shallowest = start, NEVER
    fails_at, wins_at = 0, NEVER
    for slot in range(start, start + _BUCKET, 2):
        known = table[slot + 1]
        if table[slot] == shape and known & ~_KNOWLEDGE == tag:
            chosen, fails_at, wins_at = slot, known & 255, known >> 8 & 255
            break
        worth = max(known & 255, (known >> 8 & 255) % NEVER)
        if worth < shallowest:
            chosen, shallowest = slot, worth
    if won:
        wins_at = depth
    else:
        fails_at = depth
    table[chosen] = shape
    table[chosen + 1] = tag | move << 16 | wins_at << 8 | fails_at
