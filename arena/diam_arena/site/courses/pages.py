"""A course's pages: the assignment and the feedback for students, and the class for their teacher."""

import re
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from diam_arena.course.kit import HANDOUT, KIT
from diam_arena.site import access, views
from diam_arena.site.access import Visit
from diam_arena.site.accounts.names import folded
from diam_arena.site.courses import hand_ins, rules
from diam_arena.site.courses.models import coursework_of, score_of
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Missing
from diam_arena.site.uploads.models import Version

_BOARD = re.compile(r"!\[(.*)\]\(board\.svg\)")
_MOST_FAULTS = 8
# The page's own policy, in its head, allows only its one script. The sandbox gives it an origin of its own,
# so that even that script has neither the site's cookies nor its pages.
_FEEDBACK_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def course_context(visit: Visit, entrant: Entrant | None) -> dict[str, Any]:
    """Return what an entrant hands in, for its own pages."""
    if not (course := coursework_of(visit.competition)):
        return {}
    version = (
        hand_ins.counting(list(hand_ins.uploads_in(course).filter(entrant=entrant))) if entrant else None
    )
    return {
        "course": course,
        "handed_in": version,
        "handed_in_late": version and hand_ins.lateness(course, version),
        "is_past_deadline": course.is_past_deadline,
    }


def score_context(visit: Visit, version: Version) -> dict[str, Any]:
    if version.entrant.is_house_bot or not (course := coursework_of(visit.competition)):
        return {}
    return course_context(visit, version.entrant) | {
        "score": score_of(version),
        "late": hand_ins.lateness(course, version),
        "penalty": hand_ins.penalty(course, version),
    }


@require_safe
@views.in_competition
def assignment(request: HttpRequest, visit: Visit) -> HttpResponse:
    course = rules.required_course(visit.competition)
    # The page has the title, and Markdown here shows neither images nor the closing comment.
    handout = rules.kit_files(course)[HANDOUT].decode().lstrip().partition("\n")[2].rpartition("<!--")[0]
    board = [*_BOARD.finditer(handout)][-1]
    return views.competition_page(
        request,
        visit,
        "courses/assignment.html",
        course=course,
        handout=(handout[: board.start()], board[1], handout[board.end() :]),
        address=views.site_address(request),
    )


@require_safe
@views.in_competition
def kit(request: HttpRequest, visit: Visit) -> HttpResponse:
    course = rules.required_course(visit.competition)
    return views.download(f"{visit.slug}-kit.zip", views.zipped(KIT, rules.kit_files(course)))


@require_safe
@views.in_competition
def kit_file(request: HttpRequest, visit: Visit, name: str) -> HttpResponse:
    """Serve one file of the kit, so that the handout's links work."""
    if (data := rules.kit_files(rules.required_course(visit.competition)).get(name)) is None:
        raise Missing("file in the kit", "Download the whole kit under Assignment.")
    return HttpResponse(data, "image/svg+xml" if name.endswith(".svg") else "text/plain; charset=utf-8")


@require_safe
@views.in_competition
def feedback(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    page = hand_ins.feedback_page(visit, access.private_version(visit, number))
    return HttpResponse(page, headers={"Content-Security-Policy": _FEEDBACK_POLICY})


@require_safe
@views.in_competition
def feedback_files(request: HttpRequest, visit: Visit, number: int) -> FileResponse:
    file = hand_ins.open_feedback(visit, access.private_version(visit, number))
    return FileResponse(file, as_attachment=True, filename=f"feedback-v{number}.zip")


@views.form_page
@views.in_competition
@views.for_organisers
def manage(request: HttpRequest, visit: Visit) -> HttpResponse:
    competition = visit.competition
    if request.method == "POST":
        text = rules.set_assignment(views.organiser_of(request), competition, *views.sent_file(request))
        return views.done(request, text, "course")
    if not (course := coursework_of(competition)):
        return views.competition_page(request, visit, "courses/course.html")
    everyone, word = hand_ins.students(course), folded(views.searched(request))
    found = [
        each
        for each in everyone
        if word in folded(f"{each.id} {each.name} {each.entrant.name if each.entrant else ''}")
    ]
    return views.competition_page(
        request,
        visit,
        "courses/course.html",
        course=course,
        page=views.paged(request, found),
        size=len(everyone),
        passed=sum(each.has_passed for each in everyone),
        uploaded=sum(bool(each.version) for each in everyone),
        doubted=sum(bool(each.doubts) for each in everyone),
        has_roster=any(each.member.roster_id for each in everyone),
        unscored=hand_ins.uploads_in(course).filter(score=None).count(),
        faults=hand_ins.commonest_faults(course, everyone)[:_MOST_FAULTS],
        shuts_out=rules.shuts_out(course),
    )


@require_POST
@views.in_competition
@views.for_organisers
def remove(request: HttpRequest, visit: Visit) -> HttpResponse:
    rules.remove_assignment(views.organiser_of(request), visit.competition)
    return views.done(request, "This is no longer a course. The uploads and aliases stay.", "course")


@require_safe
@views.in_competition
@views.for_organisers
def submissions(request: HttpRequest, visit: Visit) -> FileResponse:
    file = hand_ins.class_zip(rules.required_course(visit.competition))
    return FileResponse(file, as_attachment=True, filename=f"{visit.slug}-submissions.zip")


COMPETITION = [
    path("assignment/", assignment, name="assignment"),
    path("assignment/<path:name>", kit_file, name="kit_file"),
    path("kit.zip", kit, name="kit"),
    path("versions/<int:number>/feedback", feedback, name="feedback"),
    path("versions/<int:number>/feedback.zip", feedback_files, name="feedback_files"),
    path("manage/course", manage, name="course"),
    path("manage/course/remove", remove, name="remove_assignment"),
    path("manage/submissions.zip", submissions, name="submissions"),
]
