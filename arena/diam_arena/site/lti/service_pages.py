"""A teacher's forms that fetch the roster from the platform, and send grades to it again."""

from datetime import timedelta

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_POST

from diam_arena.site import repeats, views
from diam_arena.site.access import CourseVisit, Visit
from diam_arena.site.competitions.models import Community
from diam_arena.site.courses.course_pages import course_page
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.lti import memberships, scores
from diam_arena.site.lti.matching import Comparison
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.people import roster
from diam_arena.site.people.staff_pages import answers_in
from diam_arena.site.refusals import Conflict, Missing, required

_LIST_LASTS = timedelta(hours=4)


def _link_of(community: Community) -> CourseLink:
    if link := CourseLink.objects.filter(course__community=community).first():
        return link
    raise Conflict("This course is not linked to a platform.", "Open the site from your course there first.")


def _salt(link: CourseLink) -> str:
    return repr((__name__, link.id, link.issuer, link.context_id))


@repeats.slow
@require_POST
@views.in_course
@views.for_teachers
def fetch_roster(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    link = _link_of(visit.community)
    listed = memberships.fetch(link)
    found = Comparison(link, listed)
    return course_page(
        request,
        visit,
        "lti/changes.html",
        base="courses/course_base.html",
        at={"apply_roster": "apply_members", "people": "course_people"},
        found=found,
        changes=found.changes,
        sealed=signing.dumps([found.changes.fingerprint, listed], salt=_salt(link), compress=True),
    )


@require_POST
@views.in_course
@views.for_teachers
@repeats.safe_by_state
def apply_members(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    link = _link_of(visit.community)
    try:
        shown, listed = signing.loads(request.POST.get("list", ""), salt=_salt(link), max_age=_LIST_LASTS)
    except signing.BadSignature:
        raise Conflict("That list of changes is too old to apply.", "Fetch the roster again.") from None
    found = Comparison(link, [memberships.Listed(*each) for each in listed])
    said = found.apply(visit.account, answers_in(request, roster.unless_stale(found.changes, shown)))
    return views.done(request, " ".join(said), "course_people")


@require_POST
@views.in_competition
@views.for_teachers
@repeats.safe_by_state
def send_again(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework, member = required_coursework(visit.competition), None
    if key := request.POST.get("member"):
        member = required(visit.community.members.students(), Missing("student"), key=key)
    scores.send_again(visit.require_teacher(), _link_of(visit.community), coursework, member)
    if member:
        return views.done(request, "The site will send this grade again.", "student_grade", member.id)
    return views.done(request, "The site will send the grades that have not arrived.", "grades")


SITE = [
    path("courses/<slug:slug>/platform/roster", fetch_roster, name="fetch_roster"),
    path("courses/<slug:slug>/platform/roster/apply", apply_members, name="apply_members"),
    path("c/<slug:slug>/manage/grades/send", send_again, name="send_grades"),
]
