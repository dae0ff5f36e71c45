"""Says whose rating is unsure on a ladder that never ends, and who would gain from more games."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from diam_arena.game.records import BotKey
from diam_arena.results.ratings.scale import ELO_PER_LOGIT
from diam_arena.tournaments.games import Contender

FIRST_GAMES = 20
"""How many games a version needs before it stops being new, and playing first."""
_SURE_ERROR = 50
_LEADERS = 3
# Each goal is a standard error in Elo, and the games that will do for one that always wins or always loses.
_GOAL = 25, 400
_LEADERS_GOAL = 12, 2000
_UNWATCHED_GOAL = _SURE_ERROR, 2 * FIRST_GAMES
_LEAST_WORTH = 0.1


def is_unsure(games: int, error: float) -> bool:
    return games < FIRST_GAMES or error > _SURE_ERROR


@dataclass(frozen=True, slots=True)
class Rated:
    """A version that plays. `error` is against its own opponents."""

    contender: Contender
    rating: float
    error: float
    games: int
    is_house_bot: bool = False
    is_placed: bool = True
    """Whether the version's games support its rating."""

    @property
    def is_new(self) -> bool:
        return self.games < FIRST_GAMES or not self.is_placed

    @property
    def name(self) -> str:
        return self.contender.name

    @property
    def key(self) -> BotKey:
        return self.contender[:2]


def wanting_games(field: Sequence[Rated]) -> dict[str, float]:
    """Return the names of those whose ratings have not reached their goals, each with what a game is worth.

    Leaders have a stricter goal, since luck may have put them there. A competition's close lowers no goal, or
    a lucky late upload would keep its luck. One that is far from all others learns little from a game, and
    costs a rival one, so it plays less often and stops sooner.
    """
    entrants = sorted((each for each in field if not each.is_house_bot), key=lambda each: -each.rating)
    leaders = {each.name for each in entrants[: max(_LEADERS, len(entrants) // 20)]}
    order = sorted(field, key=lambda each: each.rating)
    gaps = [math.inf, *(above.rating - below.rating for below, above in pairwise(order)), math.inf]
    wanting = {}
    for each, beside in zip(order, pairwise(gaps), strict=False):
        if not entrants:
            error, enough = _UNWATCHED_GOAL
        else:
            error, enough = _LEADERS_GOAL if each.name in leaders else _GOAL
        worth = 1.0 if each.is_new else max(_worth_of_a_game(min(beside)), _LEAST_WORTH)
        is_vague = each.error > error or not each.is_placed
        if each.games < FIRST_GAMES or (is_vague and each.games < enough * worth):
            wanting[each.name] = worth
    return wanting


def _worth_of_a_game(gap: float) -> float:
    """Return the weaker side's chance across a gap in Elo, as a share of its chance against an equal."""
    return 1 - math.tanh(gap / ELO_PER_LOGIT / 2)
