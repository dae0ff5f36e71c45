"""The organisers' pages for one competition."""

import csv
import io
from contextlib import nullcontext

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.execution.retries import REASONS
from diam_arena.site.models import Competition
from diam_arena.site.services import access, entrants, matches, members
from diam_arena.site.services.access import Visit
from diam_arena.site.services.assignments import carry_assignment_over
from diam_arena.site.services.competitions import save_competition
from diam_arena.site.services.new_season import carry_people_over
from diam_arena.site.services.refusals import Refusal
from diam_arena.site.services.roster_file import read_roster
from diam_arena.site.services.standings import standings
from diam_arena.site.web.forms import CompetitionForm
from diam_arena.site.web.views import (
    competition_page,
    done,
    download,
    for_organisers,
    form_page,
    in_competition,
    organiser_of,
    paged,
    searched,
    site_address,
)
from diam_arena.text import count, csv_cell


def _is_saved(request: HttpRequest, form: CompetitionForm) -> bool:
    if not form.is_valid():
        return False
    changes = form.changes()
    save_competition(organiser_of(request), form.filled(), form.cleaned_data["house_bots"], changes)
    return True


@form_page
@for_organisers
def new_competition(request: HttpRequest) -> HttpResponse:
    old = (
        access.visit(organiser_of(request), request.GET["after"]).competition
        if "after" in request.GET
        else None
    )
    form = CompetitionForm(Competition(follows=old), request.POST or None, like=old)
    with transaction.atomic() if form.is_bound else nullcontext():
        if _is_saved(request, form):
            text = "The competition is made. Now bring people in."
            if old and "people" in request.POST:
                carry_people_over(organiser_of(request), old, form.competition)
                text = "The new season is made, with the old one's people. They each need to upload a bot."
            if old:
                text += f" {carry_assignment_over(old, form.competition)}"
            return done(request, text, "people", form.competition.slug)
    return render(request, "site/new_competition.html", {"form": form, "old": old})


@form_page
@in_competition
@for_organisers
def settings(request: HttpRequest, visit: Visit) -> HttpResponse:
    form = CompetitionForm(visit.competition, request.POST or None)
    if _is_saved(request, form):
        return done(request, "The settings are saved.", "settings", visit.competition.slug)
    return competition_page(request, visit, "settings", form=form)


@require_safe
@in_competition
@for_organisers
def people(request: HttpRequest, visit: Visit) -> HttpResponse:
    everyone = visit.competition.members
    rows = everyone.select_related("account", "entrant").order_by("roster_name", "account__username", "id")
    if word := searched(request):
        fields = ("account__username", "entrant__name", "roster_id", "roster_name", "roster_email")
        rows = rows.filter(Q(*(Q(**{f"{field}__icontains": word}) for field in fields), _connector=Q.OR))
    return competition_page(
        request,
        visit,
        "people",
        page=paged(request, rows),
        playing={row.entrant_id for row in standings(visit.competition)},
        unclaimed=everyone.filter(account=None).count(),
        address=site_address(request),
    )


@require_POST
@in_competition
@for_organisers
def roster(request: HttpRequest, visit: Visit) -> HttpResponse:
    if (file := request.FILES.get("file")) is None:
        raise Refusal("Choose a file first.")
    found = read_roster(file.name or "", file.read())
    if found.skipped:
        rows = "; ".join(found.skipped[:3])
        messages.warning(request, f"Left out {count(len(found.skipped), 'row')} that named nobody: {rows}")
    text = members.add_roster(organiser_of(request), visit.competition, found)
    return done(request, text, "people", visit.competition.slug)


@require_safe
@in_competition
@for_organisers
def roster_links(request: HttpRequest, visit: Visit) -> HttpResponse:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["id", "name", "email", "account", "entrant", "link"])
    for row in visit.competition.members.select_related("account", "entrant").order_by("id"):
        link = "" if row.account else site_address(request) + reverse("join", args=[row.invitation])
        known = (row.account.username if row.account else "", row.entrant.name if row.entrant else "")
        writer.writerow(map(csv_cell, (row.roster_id, row.roster_name, row.roster_email, *known, link)))
    return download(f"{visit.competition.slug}-people.csv", text.getvalue().encode("utf-8-sig"))


@require_POST
@in_competition
@for_organisers
def renew_invitation(request: HttpRequest, visit: Visit) -> HttpResponse:
    members.renew_invitation(organiser_of(request), visit.competition)
    return done(
        request,
        "The old link no longer works. Those who joined by it stay.",
        "people",
        visit.competition.slug,
    )


@require_POST
@in_competition
@for_organisers
def remove_member(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    members.remove_member(organiser_of(request), visit.competition, number)
    return done(request, "They are no longer a member.", "people", visit.competition.slug)


@require_POST
@in_competition
@for_organisers
def disqualify(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    entrant = entrants.entrant_numbered(visit.competition, number)
    if "back" in request.POST:
        entrants.reinstate(organiser_of(request), entrant)
    else:
        entrants.disqualify(organiser_of(request), entrant, request.POST.get("reason", ""))
    text = f"{entrant.name} is {'disqualified' if entrant.disqualified_for else 'reinstated'}."
    return done(request, text, "entrant", visit.competition.slug, number)


@form_page
@in_competition
@for_organisers
def retries(request: HttpRequest, visit: Visit) -> HttpResponse:
    competition = visit.competition
    if request.method == "POST":
        matches.ask_for_retry(visit, request.POST.get("kind", ""), request.POST.get("what", ""))
        return done(request, "The runner will play those games again.", "retries", competition.slug)
    page = paged(request, competition.retries.order_by("-id"), 20)
    rows = [
        (
            each,
            *(
                entrants.with_names(competition, text)
                for text in (each.word.replace(":", " ", 1), each.outcome)
            ),
        )
        for each in page
    ]
    return competition_page(
        request, visit, "retries", page=page, rows=rows, reasons=REASONS, rivals=standings(competition)
    )
