"""The API's list of competitions."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from ninja import Router, Schema
from ninja.pagination import paginate

from diam_arena.site import access
from diam_arena.site.api import answers, caller
from diam_arena.site.competitions.models import Competition
from diam_arena.site.people.models import Member

router = Router()


class CompetitionOut(Schema):
    slug: str
    title: str
    description: str
    rules: dict[str, Any]
    languages: list[str]
    libraries: dict[str, str | list[str]]
    opens_at: datetime | None
    closes_at: datetime | None
    is_member: bool


@router.get("/competitions", response=answers(list[CompetitionOut]))
@paginate
def list_competitions(request: HttpRequest) -> QuerySet[Competition]:
    """The competitions that you may see."""
    account = caller(request)
    own = (
        Member.objects.present()
        .filter(community=OuterRef("community"), account=account)
        .exclude(account=None)
    )
    return access.visible_competitions(account).annotate(is_member=Exists(own)).order_by("id")
