"""The season's table, each round's page, a final's show, and what organisers do to them."""

from tempfile import TemporaryFile
from urllib.parse import urlencode

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.engine.retries import REASONS
from diam_arena.site import repeats, views
from diam_arena.site.access import Visit
from diam_arena.site.ladder import pages as ladder_pages
from diam_arena.site.ladder.tables import Links
from diam_arena.site.refusals import Missing, Refusal
from diam_arena.site.rounds import results, rules
from diam_arena.site.rounds.export import write_export
from diam_arena.site.rounds.forms import FinalForm, RoundForm
from diam_arena.site.rounds.models import Round
from diam_arena.site.rounds.results import (
    SeenRound,
    calendar_of,
    edition_of,
    playlist_of,
    programme_of,
    round_context,
    seen_round,
)
from diam_arena.site.rounds.rules import next_round
from diam_arena.site.rounds.tables import SEASON_RULE, champion_of, counted_rounds, season_data, season_table
from diam_arena.site.uploads.models import Version


@require_safe
@views.in_competition
def season(request: HttpRequest, visit: Visit) -> HttpResponse:
    competition = visit.competition
    page = views.paged(request, season_table(competition), 100)
    return views.competition_page(
        request,
        visit,
        "rounds/season.html",
        page=page,
        table=season_data(list(page), counted_rounds(competition), Links(visit)),
        rule=SEASON_RULE,
        champion=champion_of(competition),
        calendar=calendar_of(visit),
        unplayed=competition.rounds.unplayed() if visit.is_teacher else (),
        overtaken=competition.rounds.past_the_close(competition.closes_at) if visit.is_teacher else (),
        round=next_round(competition),
    )


@require_safe
@views.in_competition
def round_page(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    seen = seen_round(visit, round)
    # An organiser's screen may be the projector's, so it too shows no more than everyone's, unless asked.
    if "all" not in request.GET:
        seen = seen.as_everyone()
    context, games = (
        round_context(seen, Links(visit)),
        reverse("round_games", args=[visit.slug, round]),
    )
    more = {"all": ""} if "all" in request.GET else {}
    for meeting in (meeting for stage in context["summary"]["rounds"] for meeting in stage["meetings"]):
        if all(sides := meeting["sides"]):
            names = {"entrant": sides[0]["name"], "opponent": sides[1]["name"]}
            meeting["href"] = f"{games}?{urlencode(names | more)}"
    entries = seen.round.entries.exclude(version__in=seen.round.passed_over).select_related(
        "entrant", "version"
    )
    return views.competition_page(
        request,
        visit,
        "rounds/round.html",
        is_hidden=seen.is_hidden,
        entries=entries.order_by("seed"),
        own=visit.entrant and entries.filter(entrant=visit.entrant).first(),
        own_late=visit.entrant
        and visit.entrant.versions.filter(uploaded_at__gt=seen.round.cut_off).order_by("id").first(),
        awaited=Version.objects.filter(id__in=seen.round.awaited).select_related("entrant"),
        reasons=REASONS,
        is_overtaken=seen.round in visit.competition.rounds.past_the_close(visit.competition.closes_at),
        **context,
    )


def _final(visit: Visit, number: int) -> SeenRound:
    if not (seen := seen_round(visit, number)).round.is_final:
        raise Missing("show", "Only a final has one.")
    return seen


@require_safe
@views.in_competition
def show(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    """Show a final. With `?lead` an organiser reveals each game at its end, and with `?rehearse` none."""
    seen = _final(visit, round)
    may_lead = visit.is_teacher and not seen.round.is_struck_out
    mode = next((each for each in ("lead", "rehearse") if each in request.GET and may_lead), "follow")
    programme = programme_of(seen.as_everyone() if mode == "follow" else seen)
    revealed = playlist_of(programme["rounds"])[: seen.round.revealed] if seen.round.is_hidden else []
    # A spectator who comes late begins with the latest game.
    after = (revealed[:-1] if mode == "follow" else revealed)[-1:]
    options = {"mode": mode, "after": after[0] if after else None, "programme": programme}
    return views.competition_page(request, visit, "rounds/show.html", round=seen.round, options=options)


@require_safe
@views.in_competition
def programme(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    """Send the show's programme to a spectator's page, or nothing if it has the present `edition`."""
    seen = _final(visit, round).as_everyone()
    if request.GET.get("edition") == edition_of(seen.round):
        return HttpResponse(status=204)
    return JsonResponse(programme_of(seen))


@views.form_page
@views.in_competition
@views.for_teachers
def plan(request: HttpRequest, visit: Visit) -> HttpResponse:
    competition, is_final = visit.competition, "final" in request.POST
    round_form = RoundForm(competition, None if is_final else request.POST or None)
    final_form = FinalForm(competition, request.POST if is_final else None)
    if (form := final_form if is_final else round_form).is_valid():
        repeats.about(request, "calendar", visit.slug)
        by, weekly = visit.require_teacher(), form.cleaned_data.get("weekly", False)
        try:
            made = rules.plan(by, form.instance, weekly=weekly)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            views.confirm(request, "Do you mean that cut-off?", rules.doubts_about(made), "Yes, plan it")
            return views.done(
                request, f"{'The final' if is_final else made.name} is planned.", "round", made.number
            )
    return views.competition_page(
        request, visit, "rounds/plan_rounds.html", round_form=round_form, final_form=final_form
    )


def _to_change(request: HttpRequest, visit: Visit, number: int) -> Round:
    repeats.about(request, "round", visit.slug, number)
    return rules.round_numbered(visit.competition, number)


@require_POST
@views.in_competition
@views.for_teachers
def cancel(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    found = _to_change(request, visit, round)
    verb = "Strike out" if found.finished_at else "Cancel"
    losses = rules.losses_of_cancelling(found)
    if found.finished_at and "unfinished" in request.POST:
        losses.append("It has finished since you opened the page, so its results would no longer count.")
    views.confirm(request, f"{verb} {found.name}?", losses, f"{verb} {found.name}")
    return views.done(request, rules.cancel(visit, round), "round", round)


@require_POST
@views.in_competition
@views.for_teachers
def count_again(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    found = _to_change(request, visit, round)
    doubts, text = rules.doubts_about_counting(found), rules.count_again(visit, round)
    views.confirm(request, f"Bring {found.name} back?", doubts, "Bring it back")
    return views.done(request, text, "round", round)


@require_POST
@views.in_competition
@views.for_teachers
def stop_retry(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    _to_change(request, visit, round)
    rules.stop_retry(visit, round)
    return views.done(request, "No more games are played again. The table stays as it was.", "round", round)


@require_POST
@views.in_competition
@views.for_teachers
def pass_over(request: HttpRequest, visit: Visit, round: int, version: int) -> HttpResponse:
    found = rules.round_numbered(visit.competition, round)
    rules.pass_over(visit, round, version)
    left = Version.objects.get(id=version)
    question = f"Go on without v{left.number}, of {left.entrant.name}?"
    views.confirm(request, question, rules.losses_of_passing_over(found, left), "Go on without it")
    return views.done(request, "It goes on without that version.", "round", round)


@require_POST
@views.in_competition
@views.for_teachers
def retry(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    _to_change(request, visit, round)
    rules.retry(visit, round, request.POST.get("kind", ""), request.POST.get("what", ""))
    return views.done(request, "The runner will play those games again.", "round", round)


@require_POST
@views.in_competition
@repeats.safe_by_state
def reveal(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    results.reveal(visit, round, request.POST.get("game"))
    if "game" in request.POST:
        return HttpResponse(status=204)
    losses = ["Everyone will see every result, and none can be hidden again."]
    views.confirm(request, "Reveal the whole final?", losses, "Reveal everything")
    return views.done(request, "Everyone can now see the whole final.", "round", round)


@require_safe
@views.in_competition
@views.for_teachers
def export(request: HttpRequest, visit: Visit) -> FileResponse:
    file = TemporaryFile(dir=settings.SITE_FOLDER.path)  # noqa: SIM115
    write_export(visit.competition, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{visit.slug}-pages.zip")


COMPETITION = [
    path("rounds", season, name="season"),
    path("rounds/<int:round>", round_page, name="round"),
    path("rounds/<int:round>/games", ladder_pages.games, name="round_games"),
    path("rounds/<int:round>/games/<slug:game_id>", ladder_pages.game, name="round_game"),
    path("rounds/<int:round>/games/<slug:game_id>/file", ladder_pages.game_file, name="round_game_file"),
    path("rounds/<int:round>/show", show, name="show"),
    path("rounds/<int:round>/programme", programme, name="programme"),
    path("rounds/<int:round>/cancel", cancel, name="cancel_round"),
    path("rounds/<int:round>/count", count_again, name="count_round"),
    path("rounds/<int:round>/without/<int:version>", pass_over, name="pass_over"),
    path("rounds/<int:round>/retry", retry, name="retry_round"),
    path("rounds/<int:round>/retry/stop", stop_retry, name="stop_retry"),
    path("rounds/<int:round>/reveal", reveal, name="reveal"),
    path("manage/rounds", plan, name="plan_rounds"),
    path("manage/pages.zip", export, name="export"),
]
