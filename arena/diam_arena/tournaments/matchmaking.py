"""Chooses who should meet next, so that each game teaches the most about the ranking.

It keeps no state, and knows no budget, store or clock, so both ladders can use it.
Count meetings that are under way in `meetings` and `met`, or the same ones may be chosen again.

An entrant's claim to the next meeting falls as 1 / `meetings`, so a newcomer goes first and nobody starves.
Its error and its time each scale the claim. Where old entrants have thousands of meetings, count only
recent ones, or a newcomer will have every meeting until it has caught up.

Its opponent is a near neighbour by rating, blurred by their errors, whom it has seldom met and who has a
strong claim too.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from statistics import median

from diam_arena.results.ratings.scale import ELO_PER_LOGIT

_NEIGHBOURS = 16
"""How many opponents are considered on each side of a rating."""
_BLUR = 0.3
"""How far a rating is blurred, in standard errors."""
_MOST_FOR_ERROR = 1.3
_MOST_FOR_TIME = 4.0
_OPPONENTS_CLAIM = 4
_REMATCH = 0.6


@dataclass(frozen=True)
class Candidate:
    name: str
    rating: float
    """The rating in Elo. For a new version, its predecessor's is a good guess."""
    error: float
    """The rating's standard error: a few hundred for a newcomer."""
    meetings: int = 0
    """How often the entrant has been chosen."""
    met: Mapping[str, int] = field(default_factory=dict)
    """How often the entrant has met each other one, by name."""
    seconds: float = 0.0
    """The time that the entrant has used in its meetings.

    One slower than most gets fewer, down to a quarter.
    """
    worth: float = 1.0
    """What a game is worth to the entrant, which scales its claim."""


def choose(
    candidates: Sequence[Candidate],
    count: int,
    random: Random,
    size: int = 2,
    among: Iterable[str] | None = None,
    *,
    is_budgeted: bool = True,
) -> list[tuple[str, ...]]:
    """Choose `count` meetings of `size` names, the most useful first, each with one of any `among`.

    Without a budget to share out, an opponent is not chosen for having had few: that would send leaders to
    whoever is idle, however distant. With too few candidates there are none.
    The order of `candidates` does not matter.
    """
    if len(candidates) < size:
        return []
    chooser = _Chooser(sorted(candidates, key=lambda each: each.name), random, is_budgeted=is_budgeted)
    return chooser.meetings(count, size, None if among is None else set(among))


class _Chooser:
    def __init__(self, candidates: Sequence[Candidate], random: Random, *, is_budgeted: bool) -> None:
        self._all, self._random, self._is_budgeted = candidates, random, is_budgeted
        self._weights = _weights(candidates)
        self._meetings = [each.meetings for each in candidates]
        self._met_now: Counter[tuple[int, int]] = Counter()
        self._blurred: list[float] = []
        self._order: list[int] = []
        self._place: dict[int, int] = {}

    def meetings(self, count: int, size: int, among: set[str] | None) -> list[tuple[str, ...]]:
        due = [self._entry(at) for at, each in enumerate(self._all) if among is None or each.name in among]
        heapq.heapify(due)
        chosen: list[tuple[str, ...]] = []
        while due and len(chosen) < count:
            claim, _, first = due[0]
            if -claim == self._claim(first):
                if len(chosen) % (len(self._all) // size) == 0:
                    self._blur()
                chosen.append(tuple(self._all[at].name for at in self._group_for(first, size)))
            heapq.heapreplace(due, self._entry(first))
        return chosen

    def _claim(self, at: int) -> float:
        return self._weights[at] / (self._meetings[at] + 0.5)

    def _entry(self, at: int) -> tuple[float, float, int]:
        return -self._claim(at), self._random.random(), at

    def _blur(self) -> None:
        self._blurred = [self._random.gauss(each.rating, _BLUR * each.error) for each in self._all]
        self._order = sorted(range(len(self._all)), key=self._blurred.__getitem__)
        self._place = {at: place for place, at in enumerate(self._order)}

    def _group_for(self, first: int, size: int) -> list[int]:
        low = max(0, min(self._place[first] - _NEIGHBOURS, len(self._order) - 2 * _NEIGHBOURS - 1))
        near, group = self._order[low : low + 2 * _NEIGHBOURS + 1], [first]
        while len(group) < size:
            group.append(max((at for at in near if at not in group), key=lambda at: self._worth(group, at)))
        for at in group:
            self._meetings[at] += 1
            self._met_now.update((at, other) for other in group)
        return group

    def _worth(self, group: Sequence[int], at: int) -> float:
        """Return the logarithm of how much is gained if `at` joins `group`."""
        worth = (
            _OPPONENTS_CLAIM * math.log(self._claim(at)) if self._is_budgeted else math.log(self._weights[at])
        )
        for member in group:
            gap = abs(self._blurred[member] - self._blurred[at]) / ELO_PER_LOGIT
            met = self._all[member].met.get(self._all[at].name, 0) + self._met_now[member, at]
            # A game's information is p(1 - p), for the expected score p.
            worth -= gap + 2 * math.log1p(math.exp(-gap)) + _REMATCH * math.log1p(met)
        return worth


def _weights(candidates: Sequence[Candidate]) -> list[float]:
    """Return what scales each claim. Errors are compared as they would be after equal numbers of meetings."""
    doubts = [max(each.error, 1) * math.sqrt(each.meetings + 1) for each in candidates]
    paces = [each.seconds / max(each.meetings, 1) for each in candidates]
    usual_doubt, usual_pace = median(doubts), median([pace for pace in paces if pace] or [1])
    return [
        each.worth
        * min(max(doubt / usual_doubt, 1 / _MOST_FOR_ERROR), _MOST_FOR_ERROR)
        / min(max(pace / usual_pace, 1), _MOST_FOR_TIME)
        for each, doubt, pace in zip(candidates, doubts, paces, strict=True)
    ]
