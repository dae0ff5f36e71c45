"""Competitions and their tables."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from ninja import Router, Schema
from ninja.pagination import paginate

from diam_arena.site.models import Competition, Member
from diam_arena.site.services import access
from diam_arena.site.services.standings import Standing, standings
from diam_arena.site.web.api.callers import answers, caller

router = Router()


class CompetitionOut(Schema):
    slug: str
    title: str
    description: str
    rules: dict[str, Any]
    languages: list[str]
    opens_at: datetime | None
    closes_at: datetime | None
    is_member: bool


class StandingOut(Schema):
    rank: int
    entrant: str
    version: int
    games: int
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    is_unsure: bool
    is_house_bot: bool


@router.get("/competitions", response=answers(list[CompetitionOut]))
@paginate
def list_competitions(request: HttpRequest) -> QuerySet[Competition]:
    """The competitions that you may see."""
    account = caller(request)
    own = Member.objects.filter(competition=OuterRef("id"), account=account).exclude(account=None)
    return access.visible_competitions(account).annotate(is_member=Exists(own)).order_by("id")


@router.get("/competitions/{slug}/standings", response=answers(list[StandingOut]))
@paginate
def list_standings(request: HttpRequest, slug: str) -> list[Standing]:
    """The ladder's table. An unsure rating ranks by `elo_low`."""
    return standings(access.visit(caller(request), slug).competition)
