"""The organisers' side of a season."""

from tempfile import TemporaryFile

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site.services import finals, rounds
from diam_arena.site.services.access import Visit
from diam_arena.site.services.refusals import Refusal
from diam_arena.site.web.pages.export import write_export
from diam_arena.site.web.round_forms import FinalForm, RoundForm
from diam_arena.site.web.views import (
    competition_page,
    done,
    for_organisers,
    form_page,
    in_competition,
    organiser_of,
)


@form_page
@in_competition
@for_organisers
def plan(request: HttpRequest, visit: Visit) -> HttpResponse:
    competition, is_final = visit.competition, "final" in request.POST
    round_form = RoundForm(competition, None if is_final else request.POST or None)
    final_form = FinalForm(competition, request.POST if is_final else None)
    if (form := final_form if is_final else round_form).is_valid():
        try:
            made = rounds.plan(
                organiser_of(request), form.filled(), weekly=form.cleaned_data.get("weekly", False)
            )
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return done(
                request,
                f"{'The final' if is_final else made.name} is planned.",
                "round",
                competition.slug,
                made.number,
            )
    return competition_page(request, visit, "plan_rounds", round_form=round_form, final_form=final_form)


@require_POST
@in_competition
def cancel(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    return done(request, rounds.cancel(visit, round), "season", visit.competition.slug)


@require_POST
@in_competition
def count_again(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    rounds.count_again(visit, round)
    return done(request, "It counts again.", "season", visit.competition.slug)


@require_POST
@in_competition
def pass_over(request: HttpRequest, visit: Visit, round: int, version: int) -> HttpResponse:
    rounds.pass_over(visit, round, version)
    return done(request, "It goes on without that version.", "round", visit.competition.slug, round)


@require_POST
@in_competition
def retry(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    rounds.retry(visit, round, request.POST.get("kind", ""), request.POST.get("what", ""))
    return done(request, "The runner will play those games again.", "round", visit.competition.slug, round)


@require_POST
@in_competition
def reveal(request: HttpRequest, visit: Visit, round: int) -> HttpResponse:
    finals.reveal(visit, round, request.POST.get("game"))
    if "game" in request.POST:
        return HttpResponse(status=204)
    return done(request, "Everyone can now see the whole final.", "round", visit.competition.slug, round)


@require_safe
@in_competition
@for_organisers
def export(request: HttpRequest, visit: Visit) -> FileResponse:
    file = TemporaryFile(dir=settings.SITE_FOLDER.path)  # noqa: SIM115
    write_export(visit.competition, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{visit.competition.slug}-pages.zip")
