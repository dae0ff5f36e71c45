"""Finds rivals for a new version, which may be far weaker or stronger than the one before it.

Each rival is the one nearest to a rating that is drawn from those that the version's results still allow. So
the first lie all over the table, and the later ones close in from both sides. It needs no fit, which in a
large field may be seconds behind.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from random import Random

from diam_arena.game.records import BotKey
from diam_arena.results.ratings.scale import ELO_PER_LOGIT
from diam_arena.tournaments.needs import Rated

_STEPS = 40
_MARGIN = 200
"""How far past each end of the table a rating may be drawn, in Elo."""
_REMATCH = 80
"""How much further off a rival seems once the version has met it, in Elo. This spreads the meetings."""


class Placing:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._results: defaultdict[BotKey, list[tuple[float, float]]] = defaultdict(list)
        """The rival's rating and the version's score, in each game of each new version."""
        self._met: defaultdict[BotKey, set[str]] = defaultdict(set)

    def keep(self, new: Collection[BotKey]) -> None:
        """Forget all versions but those that are still `new`."""
        for kept in (self._results, self._met):
            for bot in kept.keys() - new:
                del kept[bot]

    def add(self, new: Rated, rival: Rated, score: float) -> None:
        if rival.is_placed:
            self._results[new.key].append((rival.rating, score))

    def rival_for(self, new: Rated, rivals: Sequence[Rated]) -> Rated:
        """Choose one of `rivals`, which are placed."""
        low = min(each.rating for each in rivals) - _MARGIN
        high = max(each.rating for each in rivals) + _MARGIN
        ratings = [low + (high - low) * step / _STEPS for step in range(_STEPS + 1)]
        fits = [_log_likelihood(rating, self._results[new.key]) for rating in ratings]
        best = max(fits)
        [aim] = self._random.choices(ratings, [math.exp(fit - best) for fit in fits])
        met = self._met[new.key]
        rival = min(
            rivals, key=lambda each: (abs(each.rating - aim) + _REMATCH * (each.name in met), each.name)
        )
        met.add(rival.name)
        return rival


def _log_likelihood(rating: float, results: Sequence[tuple[float, float]]) -> float:
    gaps = (((rating - rival) / ELO_PER_LOGIT, score) for rival, score in results)
    return sum(score * gap - math.log1p(math.exp(gap)) for gap, score in gaps)
