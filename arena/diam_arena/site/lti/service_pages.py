"""A teacher's forms that fetch the roster from the platform, and send grades to it again."""

from datetime import timedelta

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import repeats, views
from diam_arena.site.access import CourseVisit, Visit
from diam_arena.site.courses.course_pages import course_page
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.lti import deliveries, memberships, persons
from diam_arena.site.lti.links import required_link
from diam_arena.site.lti.matching import Comparison
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.people.staff_pages import answers_in
from diam_arena.site.refusals import Conflict, Missing, required

_LIST_LASTS = timedelta(hours=4)


def _salt(link: CourseLink) -> str:
    return repr((__name__, link.id, link.issuer, link.context_id))


@repeats.slow
@views.form_page
@views.in_course
@views.for_teachers
def fetch_roster(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    if request.method != "POST":
        # A refusal of the list's own form leads back to this address.
        return redirect("course_people", visit.slug)
    link = required_link(visit.community)
    return _changes_page(request, visit, link, memberships.fetch(link), is_whole=True)


@require_safe
@views.in_course
@views.for_teachers
def find_rows(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    """Show the changes that would give a row to each person who has come without one."""
    link = required_link(visit.community)
    listed = [memberships.as_listed(each) for each in persons.waiting_in(link)]
    return _changes_page(request, visit, link, listed, is_whole=False)


def _changes_page(
    request: HttpRequest,
    visit: CourseVisit,
    link: CourseLink,
    listed: list[memberships.Listed],
    is_whole: bool,
) -> HttpResponse:
    found = Comparison(link, listed, is_whole=is_whole)
    return course_page(
        request,
        visit,
        "lti/changes.html",
        base="courses/course_base.html",
        at={"apply_roster": "apply_members", "people": "course_people"},
        found=found,
        changes=found.changes,
        sealed=signing.dumps([found.changes.fingerprint, listed, is_whole], salt=_salt(link), compress=True),
    )


@require_POST
@views.in_course
@views.for_teachers
@repeats.safe_by_state
def apply_members(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    link = required_link(visit.community)
    try:
        shown, listed, is_whole = signing.loads(
            request.POST.get("list", ""), salt=_salt(link), max_age=_LIST_LASTS
        )
    except signing.BadSignature:
        raise Conflict("That list of changes is too old to apply.", "Fetch the roster again.") from None
    found = Comparison(link, [memberships.Listed(*each) for each in listed], is_whole=is_whole)
    if found.changes.fingerprint != shown:
        raise Conflict("The roster has changed meanwhile, so nothing was applied.", "Fetch the roster again.")
    said = found.apply(visit.account, answers_in(request, found.changes))
    return views.done(request, " ".join(said), "course_people")


@require_POST
@views.in_competition
@views.for_teachers
@repeats.safe_by_state
def send_again(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework, member = required_coursework(visit.competition), None
    if key := request.POST.get("member"):
        member = required(visit.community.members.students(), Missing("student"), key=key)
    deliveries.send_again(visit.require_teacher(), required_link(visit.community), coursework, member)
    if member:
        return views.done(request, "The site will send this grade again.", "student_grade", member.id)
    return views.done(request, "The site will send the grades that have not arrived.", "grades")


SITE = [
    path("courses/<slug:slug>/platform/who", find_rows, name="find_rows"),
    path("courses/<slug:slug>/platform/roster", fetch_roster, name="fetch_roster"),
    path("courses/<slug:slug>/platform/roster/apply", apply_members, name="apply_members"),
    path("c/<slug:slug>/manage/grades/send", send_again, name="send_grades"),
]
