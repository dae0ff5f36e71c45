"""The season's table, each round's page, and a final's show."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from diam_arena import solver
from diam_arena.execution.retries import REASONS
from diam_arena.site.models import Round, RoundEntry, Version
from diam_arena.site.services.access import Visit
from diam_arena.site.services.entrants import renamed
from diam_arena.site.services.finals import edition_of, programme_of
from diam_arena.site.services.refusals import Missing
from diam_arena.site.services.round_results import SeenRound, playlist_of, seen_round
from diam_arena.site.services.round_tables import SEASON_RULE, champion_of, counted_rounds, season_table
from diam_arena.site.services.rounds import next_round, rounds_of
from diam_arena.site.web.tables import Links, round_data, season_data
from diam_arena.site.web.views import competition_page, in_competition, paged


def calendar_of(visit: Visit) -> list[tuple[Round, list[str]]]:
    """Each round, with its winners if everyone may know them."""
    rounds = rounds_of(visit.competition)
    firsts = RoundEntry.objects.filter(round__competition=visit.competition, rank=1).order_by("seed")
    winners = list(firsts.values_list("round", "entrant__name"))
    return [
        (
            each,
            [
                name
                for at, name in winners
                if at == each.id and not each.is_hidden and each.status != Round.Status.CANCELLED
            ],
        )
        for each in rounds
    ]


@require_safe
@in_competition
def season(request: HttpRequest, visit: Visit) -> HttpResponse:
    competition = visit.competition
    page = paged(request, season_table(competition), 100)
    return competition_page(
        request,
        visit,
        "season",
        page=page,
        table=season_data(list(page), counted_rounds(competition), Links(visit)),
        rule=SEASON_RULE,
        champion=champion_of(competition),
        calendar=calendar_of(visit),
        round=next_round(competition),
    )


def round_context(seen: SeenRound, links: Links) -> dict[str, Any]:
    """What the site's page of a round shares with the exported one."""
    round, summary, rows = seen.round, seen.summary(), seen.table()
    return {
        "round": round,
        "summary": summary,
        "table": rows and round_data(rows, summary["columns"], links),
        "stages": {"rounds": summary["rounds"]},
        "retries": renamed(round.competition, [word.replace(":", " ", 1) for word in round.retries]),
        "is_retry_dropped": round.status != Round.Status.PLAYING and round.run <= len(round.retries),
        "passed_over": Version.objects.filter(id__in=round.passed_over).select_related("entrant"),
        "depth": solver.DEPTH,
    }


@require_safe
@in_competition
def round_page(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    seen = seen_round(visit, round)
    # An organiser's screen may be the projector's, so it too shows no more than everyone's, unless asked.
    if "all" not in request.GET:
        seen = seen.as_everyone()
    context, games = (
        round_context(seen, Links(visit)),
        reverse("round_games", args=[visit.competition.slug, round]),
    )
    for meeting in (meeting for stage in context["summary"]["rounds"] for meeting in stage["meetings"]):
        if all(sides := meeting["sides"]):
            meeting["href"] = (
                f"{games}?{urlencode({'entrant': sides[0]['name'], 'opponent': sides[1]['name']})}"
            )
    entries = seen.round.entries.exclude(version__in=seen.round.passed_over).select_related("entrant")
    return competition_page(
        request,
        visit,
        "round",
        is_hidden=seen.is_hidden,
        entries=entries.order_by("seed"),
        own=visit.entrant and entries.filter(entrant=visit.entrant).first(),
        own_late=visit.entrant
        and visit.entrant.versions.filter(uploaded_at__gt=seen.round.cut_off).order_by("id").first(),
        awaited=Version.objects.filter(id__in=seen.round.awaited).select_related("entrant"),
        reasons=REASONS,
        **context,
    )


def _final(visit: Visit, number: int) -> SeenRound:
    if not (seen := seen_round(visit, number)).round.is_final:
        raise Missing("show", "Only a final has one.")
    return seen


@require_safe
@in_competition
def show(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    """With `?lead` an organiser's show reveals each game at its end. With `?rehearse` it reveals none."""
    seen = _final(visit, round)
    mode = next(
        (each for each in ("lead", "rehearse") if each in request.GET and visit.is_organiser), "follow"
    )
    programme = programme_of(seen.as_everyone() if mode == "follow" else seen)
    revealed = playlist_of(programme["rounds"])[: seen.round.revealed] if seen.round.is_hidden else []
    # A spectator who comes late begins with the latest game.
    after = (revealed[:-1] if mode == "follow" else revealed)[-1:]
    options = {"mode": mode, "after": after[0] if after else None, "programme": programme}
    return competition_page(request, visit, "show", round=seen.round, options=options)


@require_safe
@in_competition
def programme(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    """For a spectator's page, which asks often. It is empty if that has the present `edition`."""
    seen = _final(visit, round).as_everyone()
    if request.GET.get("edition") == edition_of(seen.round):
        return HttpResponse(status=204)
    return JsonResponse(programme_of(seen))
