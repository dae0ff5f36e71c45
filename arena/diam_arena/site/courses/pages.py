"""An assignment's pages for its students: the handout, feedback, and what is handed in."""

import re
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path, reverse
from django.utils import timezone
from django.utils.html import format_html
from django.views.decorators.http import require_POST, require_safe

from diam_arena.course.kit import HANDOUT, KIT
from diam_arena.site import access, repeats, views
from diam_arena.site.access import Visit
from diam_arena.site.courses import course_pages, hand_ins, picks, scores, staff_pages
from diam_arena.site.courses.kit import kit_files
from diam_arena.site.courses.models import coursework_of, score_of
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.refusals import Missing
from diam_arena.site.uploads.models import Version

_BOARD = re.compile(r"!\[(.*)\]\(board\.svg\)")
_MAIN = re.compile(r"<main[^>]*>")
# The page's own policy, in its head, allows only its one script. The sandbox gives it an origin of its own,
# so that even that script has neither the site's cookies nor its pages.
_FEEDBACK_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def feedback_response(page: str, back: str) -> HttpResponse:
    """Serve a feedback page with a link back, which the stored page lacks since it also travels alone."""
    link = format_html('<nav><a href="{}">← Back to the site</a></nav>', back)
    linked = _MAIN.sub(lambda tag: tag[0] + link, page, count=1)
    return HttpResponse(linked, headers={"Content-Security-Policy": _FEEDBACK_POLICY})


def course_context(visit: Visit) -> dict[str, Any]:
    """Return the visitor's own dates in an assignment, and what they hand in."""
    if not (coursework := coursework_of(visit.competition)):
        return {}
    member = visit.member
    return {
        "course": coursework,
        "hand_in": member and hand_ins.hand_in_of(coursework, member),
        **coursework.dates_for(member),
        "is_past_deadline": bool(coursework.late_by(timezone.now(), member)),
    }


def score_context(visit: Visit, version: Version) -> dict[str, Any]:
    """Return an upload's score, and what it would cost. Staff see that for the student who uploaded it."""
    if version.entrant.is_house_bot or not (context := course_context(visit)):
        return {}
    if not visit.owns(version.entrant.key):
        uploader = visit.community.members.filter(account=version.uploaded_by_id or 0).first()
        context["hand_in"] = uploader and hand_ins.hand_in_of(context["course"], uploader)
    hand_in = context["hand_in"]
    return context | {"score": score_of(version), "cost": hand_in and hand_in.cost_of(version)}


@require_safe
@views.in_competition
def assignment(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework = required_coursework(visit.competition)
    # The page has the title, and Markdown here shows neither images nor the closing comment.
    handout = kit_files(coursework.text)[HANDOUT].decode().lstrip().partition("\n")[2].rpartition("<!--")[0]
    board = [*_BOARD.finditer(handout)][-1]
    return views.competition_page(
        request,
        visit,
        "courses/assignment.html",
        **course_context(visit),
        handout=(handout[: board.start()], board[1], handout[board.end() :]),
        address=views.site_address(request),
    )


@require_safe
@views.in_competition
def kit(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework = required_coursework(visit.competition)
    return views.download(f"{visit.slug}-kit.zip", views.zipped(KIT, kit_files(coursework.text)))


@require_safe
@views.in_competition
def kit_file(request: HttpRequest, visit: Visit, name: str) -> HttpResponse:
    """Serve one file of the kit, so that the handout's links work."""
    if (data := kit_files(required_coursework(visit.competition).text).get(name)) is None:
        raise Missing("file in the kit", "Download the whole kit under Assignment.")
    return HttpResponse(data, "image/svg+xml" if name.endswith(".svg") else "text/plain; charset=utf-8")


@require_safe
@views.in_competition
def feedback(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    page = scores.feedback_page(visit, access.private_version(visit, number))
    return feedback_response(page, reverse("version", args=[visit.slug, number]))


@require_safe
@views.in_competition
def feedback_files(request: HttpRequest, visit: Visit, number: int) -> FileResponse:
    file = scores.open_feedback(visit, version := access.private_version(visit, number))
    return FileResponse(file, as_attachment=True, filename=f"feedback-v{version.number}.zip")


@views.form_page
@views.in_competition
def hand_in(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    """Show what handing in a version would change and cost, and then do it."""
    coursework, version = required_coursework(visit.competition), access.private_version(visit, number)
    visit.require_own(version.entrant)
    if request.method == "POST":
        repeats.about(request, "hand-in", version.entrant.key)
        picks.choose(visit, coursework, version)
        return views.done(request, f"v{version.number} is handed in, whatever you upload later.", "mine")
    context = score_context(visit, version)
    context |= {"version": version, "costs": [context["cost"]]}
    return views.competition_page(request, visit, "courses/hand_in.html", **context)


@require_POST
@views.in_competition
def undo_choice(request: HttpRequest, visit: Visit) -> HttpResponse:
    required_coursework(visit.competition)
    repeats.about(request, "hand-in", visit.own_entrant().key)
    picks.undo_choice(visit)
    return views.done(request, "Your choice is undone. See below what is handed in now.", "mine")


SITE = course_pages.SITE
COMPETITION = [
    path("assignment/", assignment, name="assignment"),
    path("assignment/<path:name>", kit_file, name="kit_file"),
    path("kit.zip", kit, name="kit"),
    path("versions/<int:number>/feedback", feedback, name="feedback"),
    path("versions/<int:number>/feedback.zip", feedback_files, name="feedback_files"),
    path("versions/<int:number>/hand-in", hand_in, name="hand_in"),
    path("mine/undo-choice", undo_choice, name="undo_choice"),
    *staff_pages.COMPETITION,
]
