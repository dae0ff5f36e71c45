"""From games to weighted observations.

An observation is the mean score of the games that two sides played from one opening with one repeat number:
usually a pair. Where the sides played an opening several times, its observations share a weight equal to the
number of different games for each seating. So repeats add no weight, while an outcome that keeps recurring
still counts for its share of the score.
"""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True, slots=True)
class Group:
    """The evidence on a set of bots that chains of games link."""

    bots: list[int]
    members: Integers
    """A column for each pairing, with two places in `bots` for one side and then two for the other."""
    pairing: Integers
    """Each observation's pairing. `opening`, `score` and `weight` go by observation too."""
    opening: Integers
    """A number that is equal for observations that share the opening and its repeat, across pairings."""
    score: Floats
    """The first side's score, from 0 to 1."""
    weight: Floats
    games: int
    repeats: int

    def by_pairing(self, values: Floats | float) -> Floats:
        """The weighted sum of a value that each observation has."""
        return np.asarray(np.bincount(self.pairing, self.weight * values), dtype=float)


def tally(rows: "array[int]", places: Sequence[int]) -> list[Group]:
    """The groups in `Evidence`'s rows, largest first, in a form that the rows' order does not affect.

    `places` renumbers the bots. A game with a bot renumbered -1, or between equal sides, is left out.
    """
    table = np.frombuffer(rows, dtype=np.uintc).reshape(-1, 8).T
    # The narrowest type, since the copies made here are most of what a long league adds to the peak memory.
    seats = np.array(places, dtype=np.min_scalar_type(-2 - max(places, default=0)))[table[:4]]
    sides = np.concatenate([np.sort(seats[:2], axis=0), np.sort(seats[2:], axis=0)])
    kept = (seats >= 0).all(axis=0) & (sides[:2] != sides[2:]).any(axis=0)
    if not kept.any():
        return []
    swapped = np.where(sides[0] == sides[2], sides[1] > sides[3], sides[0] > sides[2])
    sides[:, swapped] = sides[:, swapped][[2, 3, 0, 1]]
    leader = leaders(sides[:, kept])[np.where(kept, sides[0], 0)]
    groups = []
    for bot in np.unique(leader[kept]):
        ours = kept & (leader == bot)
        opening, moves, repeat, halves = table[4:, ours]
        halves = np.where(swapped[ours], 2 - halves, halves)
        groups.append(_group(seats[:, ours], sides[:, ours], opening, moves, repeat, halves))
    return sorted(groups, key=lambda group: -len(group.bots))


def _group(
    seats: Integers, sides: Integers, opening: Integers, moves: Integers, repeat: Integers, halves: Integers
) -> Group:
    pairing, a_game_of_pairing = _classes(*sides)
    start = _classes(pairing, opening)[0]
    different = np.bincount(start[_classes(start, *seats, moves)[1]])
    variety = different / np.bincount(start[_classes(start, *seats)[1]])
    observation, a_game = _classes(start, repeat)
    played = np.bincount(start[a_game])
    members = sides[:, a_game_of_pairing]
    bots = np.unique(members)
    return Group(
        bots=bots.tolist(),
        members=np.searchsorted(bots, members),
        pairing=pairing[a_game],
        opening=_classes(opening[a_game], repeat[a_game])[0],
        score=np.bincount(observation, halves) / np.bincount(observation) / 2,
        weight=np.minimum(variety / played, 1)[start[a_game]],
        games=len(pairing),
        repeats=len(pairing) - int(different.sum()),
    )


def _classes(*columns: Integers) -> tuple[Integers, Integers]:
    """Number the different rows in sorted order. Returns each row's number, and a row for each number."""
    order = np.lexsort(columns[::-1])
    new = np.zeros(len(order), dtype=bool)
    for column in columns:
        values = column[order]
        new[1:] |= values[1:] != values[:-1]
    numbers = np.empty(len(order), dtype=np.int32)
    numbers[order] = np.cumsum(new, dtype=np.int32)
    new[0] = True
    return numbers, order[new]


def leaders(sides: Integers) -> Integers:
    """The lowest bot that a chain of games links each bot to."""
    leader = np.arange(sides.max() + 1, dtype=sides.dtype)
    while True:
        before = leader.copy()
        lowest = leader[sides].min(axis=0)
        for member in sides:
            np.minimum.at(leader, member, lowest)
        leader = leader[leader]
        if (leader == before).all():
            return leader
