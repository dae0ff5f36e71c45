"""The staff's pages of people. A course and a competition have the same ones, each at its own address."""

import csv
import io
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, repeats, views
from diam_arena.site.access import CourseVisit, Visit
from diam_arena.site.competitions.models import Competition
from diam_arena.site.grades.merging import left_behind
from diam_arena.site.people import entrants, listing, members, roster, rules, teams
from diam_arena.site.people.models import Member, Role
from diam_arena.site.people.roster_file import Person, read_roster
from diam_arena.site.receipts import digest
from diam_arena.site.refusals import Conflict, Refusal
from diam_arena.site.rounds.rules import losses_of_changing_field
from diam_arena.text import csv_cell

AnyVisit = Visit | CourseVisit


def _route(visit: AnyVisit, name: str) -> str:
    return f"course_{name}" if isinstance(visit, CourseVisit) else name


def _page(request: HttpRequest, visit: AnyVisit, template: str, **context: Any) -> HttpResponse:
    if isinstance(visit, CourseVisit):
        context |= {"base": "courses/course_base.html", "course": visit.course}
    else:
        context |= {"base": "site/competition.html", "competition": visit.competition}
    routes = {name: _route(visit, name) for _, _, name in _ROUTES}
    return render(
        request, template, {"visit": visit, "at": routes, "address": views.site_address(request)} | context
    )


def _competitions(visit: AnyVisit) -> list[Competition]:
    return list(access.visible_competitions(visit.account).filter(community=visit.community).order_by("id"))


def _shown_competition(request: HttpRequest, visit: AnyVisit) -> Competition | None:
    """Return the competition whose entrants are listed: in a course, the chosen or the latest open one."""
    if isinstance(visit, Visit):
        return visit.competition
    wanted = request.GET.get("assignment")
    return max(
        _competitions(visit), key=lambda each: (each.slug == wanted, each.is_open, each.id), default=None
    )


def _person_in(request: HttpRequest) -> Person:
    return Person(*(request.POST.get(name, "") for name in Person._fields))


def _row_digest(member: Member) -> str:
    return digest(*roster.person_of(member), member.alias)


def _set_dropped(request: HttpRequest, visit: AnyVisit, member: Member, is_dropped: bool) -> None:
    losses = members.set_dropped(visit, member, is_dropped)
    views.confirm(request, f"Bring {member.name} back?", losses, "Bring them back")


def _done(request: HttpRequest, visit: AnyVisit, member: Member, text: str) -> HttpResponse:
    """Say what was done on the person's page, or at home if the visitor has just given up their own role."""
    if access.CommunityVisit(visit.account, visit.community).is_staff:
        return views.done(request, text, _route(visit, "person"), member.id)
    messages.success(request, text)
    return redirect("home")


@require_safe
@views.for_staff
def people(request: HttpRequest, visit: AnyVisit) -> HttpResponse:
    shown, word = _shown_competition(request, visit), views.searched(request)
    found = [each for each in listing.everyone(visit.community, shown) if not word or each.is_found_by(word)]
    groups = {name: list(filter(fits, found)) for name, fits in listing.FILTERS.items()}
    chosen = request.GET.get("show", "")
    if chosen not in groups:
        # A search is for one person, who may have been dropped.
        chosen = "dropped" if word and found and not groups["all"] else "all"
    return _page(
        request,
        visit,
        "people/people.html",
        page=views.paged(request, groups[chosen]),
        counts={name: len(group) for name, group in groups.items()},
        chosen=chosen,
        shown=shown,
        assignments=_competitions(visit) if isinstance(visit, CourseVisit) else [],
        roles=Role.values,
    )


@require_safe
@views.for_teachers
def roster_links(request: HttpRequest, visit: AnyVisit) -> HttpResponse:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["id", "name", "email", "account", "entrant", "link"])
    everyone = listing.everyone(visit.community, _shown_competition(request, visit))
    for row, entrant, _ in sorted(filter(listing.FILTERS["all"], everyone), key=lambda each: each.member.id):
        link = "" if row.account else views.site_address(request) + reverse("join", args=[row.invitation])
        known = (row.account.username if row.account else "", entrant.name if entrant else "")
        writer.writerow(map(csv_cell, (*roster.person_of(row), *known, link)))
    return views.download(f"{visit.slug}-people.csv", text.getvalue().encode("utf-8-sig"))


def show_changes(request: HttpRequest, visit: AnyVisit, listed: list[Person], **context: Any) -> HttpResponse:
    """Show what a list of people from any source would change, with a form that applies it."""
    changes = roster.compare(visit.community, listed)
    sealed = signing.dumps([changes.fingerprint, listed], salt=__name__, compress=True)
    return _page(request, visit, "people/changes.html", changes=changes, sealed=sealed, **context)


def answers_in(request: HttpRequest, changes: roster.Changes) -> roster.Answers:
    """Read what a teacher has ticked in a list of changes."""
    absent, other = {each.roster_id for each in changes.absent}, set(request.POST.getlist("other"))
    likely = set(changes.likely) - other if "same_all" in request.POST else set()
    return roster.Answers(
        same=likely | set(request.POST.getlist("same")),
        other=other,
        drop=absent if "drop_all" in request.POST else set(request.POST.getlist("drop")),
        leave_dropped=set(request.POST.getlist("leave_dropped")),
    )


@require_POST
@views.for_teachers
def compare_roster(request: HttpRequest, visit: AnyVisit) -> HttpResponse:
    file = read_roster(*views.sent_file(request))
    return show_changes(request, visit, file.people, file=file)


@require_POST
@views.for_teachers
@repeats.safe_by_state
def apply_roster(request: HttpRequest, visit: AnyVisit) -> HttpResponse:
    try:
        shown, listed = signing.loads(request.POST.get("list", ""), salt=__name__)
    except signing.BadSignature:
        raise Conflict("That list of changes cannot be read.", "Send the roster again.") from None
    changes = roster.unless_stale(roster.compare(visit.community, [Person(*each) for each in listed]), shown)
    answers = answers_in(request, changes)
    return views.done(
        request, " ".join(roster.apply(visit.account, changes, answers)), _route(visit, "people")
    )


@require_POST
@views.for_teachers
def renew_invitation(request: HttpRequest, visit: AnyVisit) -> HttpResponse:
    repeats.about(request, "invitation", visit.community.id)
    views.confirm(request, "Replace the link?", ["The old link will never work again."], "Replace it")
    rules.renew_invitation(visit)
    return views.done(
        request, "The old link no longer works. Those who joined by it stay.", _route(visit, "people")
    )


@require_POST
@views.for_teachers
@repeats.safe_by_state
def add_person(request: HttpRequest, visit: AnyVisit) -> HttpResponse:
    if name := request.POST.get("account", "").strip():
        member = members.add_account(visit, members.account_named(name))
    else:
        member = members.add_row(visit, _person_in(request))
    # Adding someone who is here already never takes a role away.
    role = request.POST.get("role", Role.STUDENT)
    if member.is_dropped or role not in Role.values[: Role.values.index(member.role)]:
        members.set_role(visit, member, role)
    _set_dropped(request, visit, member, False)
    return _done(request, visit, member, f"{member.name} is here, with the role of {member.role}.")


@require_safe
@views.for_staff
def person(request: HttpRequest, visit: AnyVisit, number: int) -> HttpResponse:
    member = members.member_numbered(visit.community, number)
    places = list(member.places.select_related("entrant"))
    entries = [
        (each, member.entrant_in(each), [place for place in places if place.competition_id == each.id])
        for each in _competitions(visit)
    ]
    is_last = members.is_last_teacher(member)
    return _page(
        request,
        visit,
        "people/person.html",
        member=member,
        entries=entries,
        is_last_teacher=is_last,
        row_digest=_row_digest(member),
        roles=Role.values,
    )


def _changes_person(change: Callable[[HttpRequest, AnyVisit, Member], tuple[Member, str]]) -> views.View:
    """Make a teacher's view of a function that changes one person. It asks before a teacher goes."""

    @require_POST
    @views.for_teachers
    def view(request: HttpRequest, visit: AnyVisit, number: int) -> HttpResponse:
        member = members.member_numbered(visit.community, number)
        repeats.about(request, "person", member.key)
        was_last, title = members.is_last_teacher(member), visit.community.home.title
        member, text = change(request, visit, member)
        losses = []
        if not access.CommunityVisit(visit.account, visit.community).is_teacher:
            losses.append(f"You will no longer be a teacher of {title}, and cannot undo that yourself.")
        elif was_last and not visit.community.members.teachers().exists():
            losses.append(f"{title} will have no teacher.")
        views.confirm(request, "Make this change?", losses, "Change it")
        return _done(request, visit, member, text)

    return view


@_changes_person
def correct_person(request: HttpRequest, visit: AnyVisit, member: Member) -> tuple[Member, str]:
    # A roster can change the row too, and is not about one person.
    if request.POST.get("was", _row_digest(member)) != _row_digest(member):
        raise Conflict(
            "This row was changed after your page was made, so nothing was saved.", "Look at it again."
        )
    members.correct(visit, member, _person_in(request))
    if visit.community.is_course:
        members.set_alias(visit, member, request.POST.get("alias", member.alias))
    return member, "The row is saved."


@_changes_person
def set_role(request: HttpRequest, visit: AnyVisit, member: Member) -> tuple[Member, str]:
    members.set_role(visit, member, request.POST.get("role", ""))
    return member, f"{member.name} now has the role of {member.role}."


@_changes_person
def move_person(request: HttpRequest, visit: AnyVisit, member: Member) -> tuple[Member, str]:
    name, work = request.POST.get("account", "").strip(), request.POST.get("work")
    if member.account and work not in ("row", "account"):
        raise Refusal("Say whether the work goes with the row, or stays with the old account.")
    account = members.account_named(name) if name else None
    if work == "account" and account != member.account:
        views.confirm(request, "Move the row without these?", left_behind(member), "Move it")
    member = members.move(visit, member, account, with_work=work != "account")
    text = (
        f"is with the account {member.account}" if member.account else "waits for whoever opens its new link"
    )
    return member, f"The row {text}."


@_changes_person
def renew_person_link(request: HttpRequest, visit: AnyVisit, member: Member) -> tuple[Member, str]:
    members.replace_link(visit, member)
    return member, "Their old link no longer works."


@_changes_person
def remove_member(request: HttpRequest, visit: AnyVisit, member: Member) -> tuple[Member, str]:
    _set_dropped(request, visit, member, "back" not in request.POST)
    back = f"is back, with the role of {member.role}"
    text = "is dropped. Nothing is lost, and you can bring them back" if member.is_dropped else back
    return member, f"{member.name} {text}."


@require_POST
@views.in_competition
@views.for_teachers
def mend_team(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    member, name = members.member_numbered(visit.community, number), request.POST.get("entrant", "")
    repeats.about(request, "person", member.key)
    now = teams.set_entrant(
        visit, member, None if "out" in request.POST else entrants.entrant_named(visit.competition, name)
    )
    text = f"is now in {now.name}" if now else "now has no entrant"
    return _done(request, visit, member, f"In {visit.competition.title}, {member.name} {text}.")


@require_POST
@views.in_competition
@views.for_teachers
def rename_entrant(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    entrant = entrants.entrant_numbered(visit.competition, number)
    entrants.rename_entrant(visit, entrant, request.POST.get("name", ""), is_fixed="fixed" in request.POST)
    return views.done(request, f"The entrant is now called {entrant.name}.", "entrant", number)


@require_POST
@views.in_competition
@views.for_teachers
def disqualify(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    entrant = entrants.entrant_numbered(visit.competition, number)
    if "back" in request.POST:
        entrants.reinstate(visit.require_teacher(), entrant)
    else:
        entrants.disqualify(visit.require_teacher(), entrant, request.POST.get("reason", ""))
    verb = "Disqualify" if entrant.disqualified_for else "Reinstate"
    views.confirm(request, f"{verb} {entrant.name}?", losses_of_changing_field(entrant), f"{verb} it")
    text = f"{entrant.name} is {'disqualified' if entrant.disqualified_for else 'reinstated'}."
    return views.done(request, text, "entrant", number)


_ROUTES: list[tuple[str, views.View, str]] = [
    ("people", people, "people"),
    ("people.csv", roster_links, "roster_links"),
    ("people/add", add_person, "add_person"),
    ("people/<int:number>", person, "person"),
    ("people/<int:number>/row", correct_person, "correct_person"),
    ("people/<int:number>/role", set_role, "set_role"),
    ("people/<int:number>/account", move_person, "move_person"),
    ("people/<int:number>/link", renew_person_link, "renew_person_link"),
    ("people/<int:number>/remove", remove_member, "remove_member"),
    ("roster", compare_roster, "roster"),
    ("roster/apply", apply_roster, "apply_roster"),
    ("invitation", renew_invitation, "renew_invitation"),
]
COURSE: list[URLPattern] = [
    path(end, views.in_course(view), name=f"course_{name}") for end, view, name in _ROUTES
]
COMPETITION = [
    *(path(f"manage/{end}", views.in_competition(view), name=name) for end, view, name in _ROUTES),
    path("manage/people/<int:number>/team", mend_team, name="mend_team"),
    path("manage/entrants/<int:number>/rename", rename_entrant, name="rename_entrant"),
    path("manage/entrants/<int:number>/disqualify", disqualify, name="disqualify"),
]
