"""What everyone who may see a competition sees: its table, its entrants and its rules."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from diam_arena.site.models import Competition, Entrant
from diam_arena.site.services import competitions, history
from diam_arena.site.services.access import Visit, visible_competitions
from diam_arena.site.services.changes import until_changed
from diam_arena.site.services.entrants import entrant_numbered
from diam_arena.site.services.games import games_of, ladder_games
from diam_arena.site.services.health import live_runner
from diam_arena.site.services.names import folded
from diam_arena.site.services.round_tables import champion_of
from diam_arena.site.services.rounds import next_round
from diam_arena.site.services.standings import standings
from diam_arena.site.web.pages.games import game_rows
from diam_arena.site.web.pages.home import WON_POSITION
from diam_arena.site.web.tables import Links, ladder_data
from diam_arena.site.web.views import (
    competition_page,
    download,
    in_competition,
    paged,
    searched,
    site_address,
)


@until_changed
def _latest_games(competition: Competition) -> tuple[int, str]:
    """How many there are, and the last few as anyone sees them. The runner's next write renews it."""
    anyone = Visit(None, competition)
    games = ladder_games(anyone)
    return len(games), render_to_string("site/parts/games.html", {"rows": game_rows(anyone, games[:8])})


@require_safe
@in_competition
def table(request: HttpRequest, visit: Visit) -> HttpResponse:
    everyone, word = standings(visit.competition), folded(searched(request))
    page = paged(request, [row for row in everyone if word in folded(row.entrant)] if word else everyone)
    rows = list(page)
    if (own := visit.entrant) and not word:
        rows += [row for row in everyone if row.key == own.key and row not in rows]
    games, latest = _latest_games(visit.competition)
    return competition_page(
        request,
        visit,
        "standings",
        page=page,
        rows=rows,
        table=ladder_data(rows, Links(visit)),
        entrants=len(everyone),
        games=games,
        latest=latest,
        round=next_round(visit.competition),
        champion=champion_of(visit.competition),
        sequels=visible_competitions(visit.account).filter(follows=visit.competition)
        if visit.competition.has_closed
        else (),
        runner=live_runner(),
    )


def entrant_summary(request: HttpRequest, visit: Visit, entrant: Entrant) -> dict[str, Any]:
    """What an entrant's own page shares with the one that everyone sees."""
    everyone, page = standings(visit.competition), paged(request, history.versions_of(visit, entrant), 10)
    standing = next((row for row in everyone if row.entrant_id == entrant.id), None)
    return {
        "entrant": entrant,
        "standing": standing,
        "entrants": len(everyone),
        "chart": {"series": [{"name": entrant.name, "points": history.chart_points(entrant, standing)}]},
        "page": page,
        "versions": history.with_ratings(entrant, list(page)),
        "latest": game_rows(visit, games_of(visit, entrant)[:8], entrant),
        "is_private": visit.sees_private(entrant.key),
        "is_own": visit.owns(entrant.key),
    }


@require_safe
@in_competition
def entrant(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    found = entrant_numbered(visit.competition, number)
    return competition_page(request, visit, "entrant", **entrant_summary(request, visit, found))


def _rules_context(request: HttpRequest, visit: Visit) -> dict[str, Any]:
    competition = visit.competition
    return {
        "terms": competitions.terms_of(competition),
        "languages": competitions.languages_of(competition),
        "address": site_address(request),
        "game_rules": render_to_string("site/diam.md", {"players": int(competition.rules.get("players", 2))}),
    }


@require_safe
@in_competition
def rules(request: HttpRequest, visit: Visit) -> HttpResponse:
    return competition_page(request, visit, "rules", board=WON_POSITION, **_rules_context(request, visit))


@require_safe
@in_competition
def rules_file(request: HttpRequest, visit: Visit) -> HttpResponse:
    context = {"competition": visit.competition, **_rules_context(request, visit)}
    return download(f"{visit.competition.slug}-rules.md", render_to_string("site/rules.md", context))


@require_safe
@in_competition
def starter(request: HttpRequest, visit: Visit, language: str) -> HttpResponse:
    return download(f"starter-{language}.zip", competitions.starter_zip(visit.competition, language))
