"""An entrant's own pages: uploading, and following a version."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.report.debug_command import debug_command
from diam_arena.site import access, repeats, views
from diam_arena.site.competitions.rules import languages_of
from diam_arena.site.courses.pages import course_context, score_context
from diam_arena.site.ladder.pages import entrant_summary
from diam_arena.site.ladder.tables import standings, with_ratings
from diam_arena.site.limits import site_limits, upload_too_large
from diam_arena.site.people.entrants import map_texts, with_names
from diam_arena.site.rounds.rules import next_round
from diam_arena.site.runner.models import live_runner
from diam_arena.site.storage.deleting import may_delete
from diam_arena.site.uploads import rules
from diam_arena.site.uploads.models import Version
from diam_arena.text import printable


@require_safe
@views.in_competition
def mine(request: HttpRequest, visit: access.Visit) -> HttpResponse:
    access.signed_in(visit.account)
    context = {
        "languages": languages_of(visit.competition),
        "address": views.site_address(request),
        "most_bytes": site_limits().upload_size,
        "too_large": upload_too_large(),
        "round": next_round(visit.competition),
        **course_context(visit),
    }
    if entrant := visit.entrant:
        context |= entrant_summary(request, visit, entrant) | {
            "has_old": may_delete(visit, entrant) and entrant.versions.old().exists(),
            "rivals": [row for row in standings(visit.competition) if row.entrant_id != entrant.id],
        }
    return views.competition_page(request, visit, "uploads/mine.html", **context)


@require_POST
@views.in_competition
def upload(request: HttpRequest, visit: access.Visit) -> HttpResponse:
    access.signed_in(visit.account)
    version = rules.upload(visit, *views.sent_file(request))
    address = reverse("version", args=[visit.slug, version.id])
    is_script = request.headers.get("Accept") == "application/json"
    return JsonResponse({"page": address}, status=202) if is_script else redirect(address)


@require_safe
@views.in_competition
def version(request: HttpRequest, visit: access.Visit, number: int) -> HttpResponse:
    found = access.private_version(visit, number)
    steps = map_texts(found.steps, lambda text: printable(with_names(visit.competition, text)))
    # A grade's needs take too long to work out for a page that reloads itself.
    is_needed = (found.status == Version.Status.ACTIVE and not found.is_trial) or found.entries.exists()
    failure = next((step["failure"] for step in steps if step.get("failure")), None)
    return views.competition_page(
        request,
        visit,
        "uploads/version.html",
        version=found,
        entrant=found.entrant,
        rating=with_ratings(found.entrant, [found])[0].rating,
        standing=next((row for row in standings(visit.competition) if row.version == found.id), None),
        detail=with_names(visit.competition, found.detail),
        steps=steps,
        failure=failure,
        again=failure
        and failure["turn"]
        and debug_command("mybot", visit.competition.rules, **failure["turn"]),
        playing=found.entrant.versions.playing().first(),
        is_set_aside=not Version.objects.filter(id=found.id).in_good_standing().exists(),
        runner=live_runner(),
        is_own=visit.owns(found.entrant.key),
        may_delete=bool(found.sha256) and not is_needed and may_delete(visit, found.entrant),
        # Whoever joins a team must not learn who has left it.
        names_uploader=visit.is_staff or found.entrant.members.filter(account=found.uploaded_by).exists(),
        **score_context(visit, found),
    )


def _to_change(request: HttpRequest, visit: access.Visit, number: int) -> Version:
    found = access.private_version(visit, number)
    repeats.about(request, "versions", found.entrant.key)
    return found


@require_POST
@views.in_competition
def go_back(request: HttpRequest, visit: access.Visit, number: int) -> HttpResponse:
    found = _to_change(request, visit, number)
    visit.require_own(found.entrant)
    rules.go_back_to(found, visit)
    if state := found.entrant.standstill:
        text = f"Version {found.number} is chosen. It does not play while your entrant is {state}."
        return views.done(request, text, "mine")
    return views.done(request, f"Version {found.number} plays again, with the games that it had.", "mine")


@require_POST
@views.in_competition
def cancel(request: HttpRequest, visit: access.Visit, number: int) -> HttpResponse:
    rules.cancel(visit, found := _to_change(request, visit, number))
    views.confirm(request, "Cancel its check?", rules.losses_of_cancelling(visit), "Cancel the check")
    return views.done(request, f"The check of version {found.number} is cancelled.", "version", number)


@require_POST
@views.in_competition
def check(request: HttpRequest, visit: access.Visit, number: int) -> HttpResponse:
    rules.check_after_all(visit, found := _to_change(request, visit, number))
    repeats.limit_subject(request, site_limits().uploads_an_hour, "changes to uploads")
    return views.done(request, f"Version {found.number} will be checked.", "version", number)


COMPETITION = [
    path("mine", mine, name="mine"),
    path("mine/upload", upload, name="upload"),
    path("versions/<int:number>", version, name="version"),
    path("versions/<int:number>/play", go_back, name="go_back"),
    path("versions/<int:number>/cancel", cancel, name="cancel_upload"),
    path("versions/<int:number>/check", check, name="check_upload"),
]
