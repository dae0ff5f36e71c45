"""Joining, what a team does with its entrant, and the organisers' list of people."""

import csv
import io

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, views
from diam_arena.site.access import Visit
from diam_arena.site.accounts.sign_in import INVITED
from diam_arena.site.ladder.tables import standings
from diam_arena.site.people import entrants, rules
from diam_arena.site.people.roster_file import read_roster
from diam_arena.text import count, csv_cell


@views.form_page
def join(request: HttpRequest, code: str) -> HttpResponse:
    me = views.account_of(request)
    invitation = rules.invitation_for(me, code)
    competition = (
        invitation.entrant.competition if invitation.entrant else invitation.community.competitions.last()
    )
    if request.method == "POST":
        rules.accept(access.signed_in(me), code)
        joined = invitation.entrant.name if invitation.entrant else competition.title
        return views.done(request, f"You have joined {joined}.", "mine", competition.slug)
    if me is None and invitation.entrant is None:
        request.session[INVITED] = code
    own = access.Visit(me, competition).entrant
    return render(request, "people/join.html", {"invitation": invitation, "own": own})


@require_POST
@views.in_competition
def rename(request: HttpRequest, visit: access.Visit) -> HttpResponse:
    entrant = entrants.name_entrant(visit, request.POST.get("name", ""))
    return views.done(request, f"Your entrant is now called {entrant.name}.", "mine")


@require_POST
@views.in_competition
def withdraw(request: HttpRequest, visit: access.Visit) -> HttpResponse:
    withdrawn = "back" not in request.POST
    entrants.set_withdrawn(visit.own_entrant(), withdrawn)
    text = (
        "Your entrant has left the table. Its games are kept." if withdrawn else "Your entrant plays again."
    )
    return views.done(request, text, "mine")


@require_POST
@views.in_competition
def leave(request: HttpRequest, visit: access.Visit) -> HttpResponse:
    rules.leave_entrant(visit)
    return views.done(request, "You have left that entrant. Your next upload starts a new one.", "mine")


@require_safe
@views.in_competition
@views.for_organisers
def people(request: HttpRequest, visit: Visit) -> HttpResponse:
    everyone = visit.community.members.present()
    rows = everyone.select_related("account").order_by("roster_name", "account__username", "id")
    if word := views.searched(request):
        fields = ("account__username", "places__entrant__name", "roster_id", "roster_name", "roster_email")
        rows = rows.filter(
            Q(*(Q(**{f"{field}__icontains": word}) for field in fields), _connector=Q.OR)
        ).distinct()
    page = views.paged(request, rows)
    for member in page:
        member.entrant = member.entrant_in(visit.competition)
    return views.competition_page(
        request,
        visit,
        "people/people.html",
        page=page,
        playing={row.entrant_id for row in standings(visit.competition)},
        unclaimed=everyone.filter(account=None).count(),
        address=views.site_address(request),
    )


@require_POST
@views.in_competition
@views.for_organisers
def roster(request: HttpRequest, visit: Visit) -> HttpResponse:
    found = read_roster(*views.sent_file(request))
    if found.skipped:
        rows = "; ".join(found.skipped[:3])
        messages.warning(request, f"Left out {count(len(found.skipped), 'row')} that named nobody: {rows}")
    for note in found.notes:
        messages.warning(request, note)
    text = rules.add_roster(views.organiser_of(request), visit.competition, found)
    return views.done(request, text, "people")


@require_safe
@views.in_competition
@views.for_organisers
def roster_links(request: HttpRequest, visit: Visit) -> HttpResponse:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["id", "name", "email", "account", "entrant", "link"])
    for row in visit.community.members.present().select_related("account").order_by("id"):
        link = "" if row.account else views.site_address(request) + reverse("join", args=[row.invitation])
        entrant = row.entrant_in(visit.competition)
        known = (row.account.username if row.account else "", entrant.name if entrant else "")
        writer.writerow(map(csv_cell, (row.roster_id, row.roster_name, row.roster_email, *known, link)))
    return views.download(f"{visit.slug}-people.csv", text.getvalue().encode("utf-8-sig"))


@require_POST
@views.in_competition
@views.for_organisers
def renew_invitation(request: HttpRequest, visit: Visit) -> HttpResponse:
    rules.renew_invitation(views.organiser_of(request), visit.competition)
    return views.done(request, "The old link no longer works. Those who joined by it stay.", "people")


@require_POST
@views.in_competition
@views.for_organisers
def remove_member(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    rules.remove_member(views.organiser_of(request), visit.competition, number)
    return views.done(request, "They are no longer a member.", "people")


@require_POST
@views.in_competition
@views.for_organisers
def disqualify(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    entrant = entrants.entrant_numbered(visit.competition, number)
    if "back" in request.POST:
        entrants.reinstate(views.organiser_of(request), entrant)
    else:
        entrants.disqualify(views.organiser_of(request), entrant, request.POST.get("reason", ""))
    text = f"{entrant.name} is {'disqualified' if entrant.disqualified_for else 'reinstated'}."
    return views.done(request, text, "entrant", number)


SITE = [
    path("join/<slug:code>", join, name="join"),
]
COMPETITION = [
    path("mine/rename", rename, name="rename"),
    path("mine/withdraw", withdraw, name="withdraw"),
    path("mine/leave", leave, name="leave"),
    path("manage/people", people, name="people"),
    path("manage/people.csv", roster_links, name="roster_links"),
    path("manage/people/<int:number>/remove", remove_member, name="remove_member"),
    path("manage/roster", roster, name="roster"),
    path("manage/invitation", renew_invitation, name="renew_invitation"),
    path("manage/entrants/<int:number>/disqualify", disqualify, name="disqualify"),
]
