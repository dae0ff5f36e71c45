"""Says whose rating is unsure on a ladder that never ends, and who would gain from more games."""

from collections.abc import Sequence
from dataclasses import dataclass

from diam_arena.game.records import BotKey
from diam_arena.tournaments.games import Contender

FIRST_GAMES = 20
"""How many games a version needs before it stops being new, and playing first."""
_SURE_ERROR = 50
_LEADERS = 3
# Each goal is a standard error in Elo, and the games that will do for one that always wins or always loses.
_GOAL = 25, 400
_LEADERS_GOAL = 12, 2000
_UNWATCHED_GOAL = _SURE_ERROR, 2 * FIRST_GAMES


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

    @property
    def name(self) -> str:
        return self.contender.name

    @property
    def key(self) -> BotKey:
        return self.contender[:2]


def wanting_games(field: Sequence[Rated], anchor: str | None) -> set[str]:
    """Return the names of those whose ratings have not reached their goals.

    Leaders have a stricter goal, since luck may have put them there. So has the anchor, on which every
    interval rests. A competition's close lowers no goal, or a lucky late upload would keep its luck.
    """
    entrants = sorted((each for each in field if not each.is_house_bot), key=lambda each: -each.rating)
    leaders = {anchor, *(each.name for each in entrants[: max(_LEADERS, len(entrants) // 20)])}

    def wants(each: Rated) -> bool:
        if not entrants:
            error, enough = _UNWATCHED_GOAL
        else:
            error, enough = _LEADERS_GOAL if each.name in leaders else _GOAL
        return each.games < FIRST_GAMES or (each.error > error and each.games < enough)

    return {each.name for each in field if wants(each)}
