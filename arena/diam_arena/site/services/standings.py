"""The ladder's table, from the ratings that the runner wrote."""

import math
from dataclasses import dataclass
from typing import Any

from django.db.models import F, FilteredRelation, Q

from diam_arena.site.models import Competition, Version
from diam_arena.site.services.changes import until_changed


@dataclass(frozen=True, slots=True)
class Standing:
    rank: int
    entrant: str
    entrant_id: int
    key: str
    is_house_bot: bool
    version: int
    games: int
    wins: int
    draws: int
    forfeits: int
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    is_unsure: bool

    @property
    def losses(self) -> int:
        return self.games - self.wins - self.draws


_COUNTS = ("games", "wins", "draws", "forfeits")
_RATING = ("elo", "elo_low", "elo_high")


@until_changed
def standings(competition: Competition) -> list[Standing]:
    """Each entrant that is playing, the best first. An unsure rating counts as its lower bound."""
    playing = Version.objects.filter(
        status=Version.Status.ACTIVE,
        entrant__competition=competition,
        entrant__is_withdrawn=False,
        entrant__disqualified_for="",
    )
    rating = FilteredRelation("entrant__ratings", condition=Q(entrant__ratings__digest=F("digest")))
    who = ("entrant__name", "entrant_id", "entrant__key", "entrant__is_house_bot", "id")
    figures = [f"rating__{name}" for name in (*_COUNTS, *_RATING, "is_unsure")]
    rows: Any = playing.annotate(rating=rating).values_list(*who, *figures)
    table: list[Standing] = []
    rank, above = 0, math.nan
    for place, row in enumerate(sorted(rows, key=lambda row: (-_merit(row), row[0].casefold())), 1):
        if (merit := _merit(row)) != above:
            rank, above = place, merit
        # A version that has not played has no rating yet.
        values: Any = (0, 0, 0, 0, None, None, None, True) if row[-1] is None else row[len(who) :]
        table.append(Standing(rank, *row[: len(who)], *values))
    return table


def _merit(row: tuple[Any, ...]) -> float:
    elo, elo_low, _, is_unsure = row[-4:]
    merit = elo_low if is_unsure else elo
    return -math.inf if merit is None else float(merit)
