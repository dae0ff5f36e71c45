"""Joining, and what a team does with its entrant."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import include, path
from django.views.decorators.http import require_POST

from diam_arena.site import access, repeats, views
from diam_arena.site.access import Visit
from diam_arena.site.accounts.sign_in import INVITED
from diam_arena.site.people import entrants, places, rules, staff_pages, teams


@views.form_page
@repeats.safe_by_state
def join(request: HttpRequest, code: str) -> HttpResponse:
    me = views.account_of(request)
    invitation = rules.invitation_for(me, code)
    entrant, home = invitation.entrant, invitation.community.home
    if request.method == "POST":
        rules.accept(access.signed_in(me), code)
        messages.success(request, f"You have joined {entrant.name if entrant else home.title}.")
        if entrant:
            return redirect("mine", entrant.competition.slug)
        return redirect("course_home" if invitation.community.is_course else "mine", home.slug)
    if me is None and entrant is None:
        request.session[INVITED] = code
    own = entrant and Visit(me, entrant.competition).entrant
    obstacle = ""
    if entrant and entrant != own:
        obstacle = teams.why_fixed(entrant, *entrant.members) or teams.why_full(entrant)
    return render(request, "people/join.html", {"invitation": invitation, "own": own, "obstacle": obstacle})


@require_POST
@views.in_competition
def rename(request: HttpRequest, visit: Visit) -> HttpResponse:
    entrant = entrants.name_entrant(visit, request.POST.get("name", ""))
    return views.done(request, f"Your entrant is now called {entrant.name}.", "mine")


@require_POST
@views.in_competition
def withdraw(request: HttpRequest, visit: Visit) -> HttpResponse:
    entrant = entrants.set_withdrawn(visit, "back" not in request.POST)
    if entrant.is_withdrawn:
        return views.done(request, "Your entrant has left the table. Its games are kept.", "mine")
    if entrant.versions.playing().exists():
        return views.done(request, "Your entrant plays again.", "mine")
    return views.done(request, "Your entrant is back. It will play once an upload passes its check.", "mine")


@require_POST
@views.in_competition
def leave(request: HttpRequest, visit: Visit) -> HttpResponse:
    own = teams.leave(visit)
    losses = ["You will no longer see what the others upload. To come back, you need the team's new link."]
    views.confirm(request, "Leave this team?", losses, "Leave")
    text = f"You have {own.name} back, with its uploads." if own else "Your next upload starts a new one."
    return views.done(request, f"You have left that entrant. {text}", "mine")


@require_POST
@views.in_competition
def remove_mate(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    name = teams.remove(visit, number).account or "that person"
    losses = ["They will no longer see what you upload. To come back, they need the team's new link."]
    views.confirm(request, f"Remove {name} from the team?", losses, "Remove")
    return views.done(request, f"You have removed {name}, and your link is new.", "mine")


@require_POST
@views.in_competition
def renew_team_link(request: HttpRequest, visit: Visit) -> HttpResponse:
    places.replace_link(visit.own_entrant())
    return views.done(request, "The old link no longer works. Those who joined by it stay.", "mine")


SITE = [
    path("join/<slug:code>", join, name="join"),
    path("courses/<slug:slug>/", include(staff_pages.COURSE)),
]
COMPETITION = [
    path("mine/rename", rename, name="rename"),
    path("mine/withdraw", withdraw, name="withdraw"),
    path("mine/leave", leave, name="leave"),
    path("mine/team/<int:number>/remove", remove_mate, name="remove_mate"),
    path("mine/team/link", renew_team_link, name="renew_team_link"),
    *staff_pages.COMPETITION,
]
