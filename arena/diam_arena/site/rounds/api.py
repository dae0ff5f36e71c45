"""The API's routes for rounds, finals and the season."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate

from diam_arena.site import repeats
from diam_arena.site.api import WITH_TOKEN, answers, visit_of
from diam_arena.site.ladder.api import GameOut, GamesQuery, ListedGames, SeatLog, shown_games
from diam_arena.site.questions import confirm
from diam_arena.site.rounds import rules
from diam_arena.site.rounds.models import Round
from diam_arena.site.rounds.results import SeenRound, seen_round
from diam_arena.site.rounds.tables import season_table

router = Router()


# A misspelt cut_off must not start the round at once.
class RoundIn(Schema, extra="forbid"):
    format: Literal["round-robin", "swiss", "knockout"]
    cut_off: datetime | None = None
    weekly: bool = False
    openings: int = Field(rules.OPENINGS, ge=1, le=rules.MOST_OPENINGS)


class RoundBrief(Schema):
    number: int
    name: str
    format: str
    cut_off: datetime
    status: str
    is_final: bool
    seed_hash: str


class RoundRowOut(Schema):
    rank: int
    entrant: str
    version: int
    version_number: int
    points: float
    movement: int | None


class RoundOut(RoundBrief):
    is_hidden: bool
    salt: str | None
    seed: str | None
    standings: list[RoundRowOut]


class SeasonRowOut(Schema):
    rank: int
    entrant: str
    points: float
    movement: int | None


def _shown(seen: SeenRound) -> dict[str, Any]:
    round = seen.round
    rows = [
        vars(row) | {"entrant": row.entrant.name, "points": row.figures["points"]} for row in seen.table()
    ]
    # As text, since JavaScript would round a number this large.
    salt, seed = (round.salt, str(round.seed)) if round.shows_seed else (None, None)
    brief = {name: getattr(round, name) for name in RoundBrief.model_fields}
    return brief | {"is_hidden": round.is_hidden, "salt": salt, "seed": seed, "standings": rows}


@router.get("/competitions/{slug}/rounds", response=answers(list[RoundBrief]))
@paginate
def list_rounds(request: HttpRequest, slug: str) -> list[Round]:
    """The rounds and finals, in the order of their cut-offs."""
    return rules.rounds_of(visit_of(request, slug).competition)


@router.post(
    "/competitions/{slug}/rounds", response=answers(RoundOut, 201), auth=WITH_TOKEN, url_name="list_rounds"
)
def plan_round(request: HttpRequest, slug: str, asked: RoundIn) -> Status[dict[str, Any]]:
    """Plan a round, as an organiser or a teacher.

    Send JSON with `format`, and optionally `cut_off` (now), `weekly` and `openings`.
    """
    visit = visit_of(request, slug)
    by, competition = visit.require_teacher(), visit.competition
    cut_off = asked.cut_off or timezone.now()
    if timezone.is_naive(cut_off):
        cut_off = cut_off.replace(tzinfo=competition.zone)
    round = Round(competition=competition, format=asked.format, openings=asked.openings, cut_off=cut_off)
    repeats.about(request, "calendar", slug)
    repeats.acts_on(request, lambda: rules.state_for_planning(competition, asked.cut_off))
    rules.plan(by, round, weekly=asked.weekly)
    confirm(request, "Plan it?", rules.early_doubts(round), "Plan it")
    return Status(201, _shown(SeenRound(visit, round)))


@router.get("/competitions/{slug}/rounds/{number}", response=answers(RoundOut))
def get_round(request: HttpRequest, slug: str, number: int) -> dict[str, Any]:
    """One round. Its `standings`, `salt` and `seed` come once it has finished, and a final is revealed."""
    return _shown(seen_round(visit_of(request, slug), number))


@router.get("/competitions/{slug}/rounds/{number}/games", response=answers(list[GameOut]), exclude_unset=True)
@paginate
def list_round_games(request: HttpRequest, slug: str, number: int, query: Query[GamesQuery]) -> ListedGames:
    """A round's games, the newest first. Of a final, those that have been revealed."""
    return ListedGames(seen_round(visit_of(request, slug), number).games(query.search), query)


@router.get("/competitions/{slug}/rounds/{number}/games/{id}", response=answers(GameOut), exclude_unset=True)
def get_round_game(request: HttpRequest, slug: str, number: int, id: str) -> dict[str, Any]:
    """One game of a round, as for a game of the ladder."""
    return shown_games([seen_round(visit_of(request, slug), number).game(id).game])[0]


@router.get("/competitions/{slug}/rounds/{number}/games/{id}/logs", response=answers(list[SeatLog]))
@paginate
def list_round_logs(request: HttpRequest, slug: str, number: int, id: str) -> list[dict[str, Any]]:
    """The logs of your own seats in a round's game, as for a game of the ladder."""
    visit = visit_of(request, slug)
    return seen_round(visit, number).game(id).private_parts(visit)


@router.get("/competitions/{slug}/season", response=answers(list[SeasonRowOut]))
@paginate
def list_season(request: HttpRequest, slug: str) -> list[dict[str, Any]]:
    """The season's table, which adds up the finished rounds."""
    rows = season_table(visit_of(request, slug).competition)
    return [vars(row) | {"entrant": row.entrant.name} for row in rows]
