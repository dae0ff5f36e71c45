"""The tabs at the top of a page."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from diam_arena.site.models.course import is_course
from diam_arena.site.services.access import Visit
from diam_arena.site.services.rounds import rounds_of
from diam_arena.site.web.views import account_of
from diam_arena.version import __version__


class Tab(NamedTuple):
    label: str
    routes: str
    """The names of the routes at which it is lit. It leads to the first."""
    is_shown: Callable[[Visit], bool] = lambda visit: True


TABS = {
    "competition": [
        Tab("Standings", "standings entrant"),
        Tab(
            "Rounds", "season round round_games round_game", lambda visit: bool(rounds_of(visit.competition))
        ),
        Tab("Games", "games game"),
        Tab("Assignment", "assignment", lambda visit: is_course(visit.competition)),
        Tab("Rules", "rules"),
        Tab("My bot", "mine version match match_game", lambda visit: visit.may_enter or not visit.account),
        Tab("Manage", "people plan_rounds course retries settings", lambda visit: visit.is_organiser),
    ],
    "manage": [
        Tab("People", "people"),
        Tab("Season", "plan_rounds"),
        Tab("Course", "course"),
        Tab("Retries", "retries"),
        Tab("Settings", "settings"),
    ],
    "organise": [
        Tab("Status", "status"),
        Tab("Accounts", "accounts reset_link"),
        Tab("Log", "action_log"),
        Tab("New competition", "new_competition"),
    ],
}


def tabs_for(request: HttpRequest, which: str, visit: Visit | None) -> list[tuple[str, str, bool]]:
    """The label and the address of each, and whether it is lit."""
    here = request.resolver_match.url_name if request.resolver_match else None
    parts = [visit.competition.slug] if visit else []
    return [
        (tab.label, reverse(tab.routes.split()[0], args=parts), here in tab.routes.split())
        for tab in TABS[which]
        if visit is None or tab.is_shown(visit)
    ]


def site_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "config": settings.SITE_CONFIG,
        "me": account_of(request),
        "arena_version": __version__,
        # A page that keeps itself up to date must not use up the messages that are meant for another tab.
        "is_refresh": "X-Refresh" in request.headers,
    }
