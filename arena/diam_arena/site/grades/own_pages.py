"""A student's pages: their released grade, its feedback, and their appeals."""

import io
import zipfile

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.course.feedback.student import PAGE, PAGE_WITHOUT_GAMES
from diam_arena.site import views
from diam_arena.site.access import Visit
from diam_arena.site.courses.pages import feedback_response
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.grades import appeals, releasing, rules
from diam_arena.site.grades.models import Outcome
from diam_arena.site.refusals import Missing


def feedback_files(outcome: Outcome, *, with_games: bool) -> dict[str, bytes]:
    """Return the files of an outcome's feedback, by name."""
    with zipfile.ZipFile(io.BytesIO(outcome.feedback.archive)) as archive:
        if not with_games:
            return {PAGE: archive.read(PAGE_WITHOUT_GAMES)}
        return {name: archive.read(name) for name in archive.namelist() if name != PAGE_WITHOUT_GAMES}


def _own_feedback(visit: Visit) -> dict[str, bytes]:
    member, coursework = rules.student_of(visit), required_coursework(visit.competition)
    if not (outcome := rules.grade_of(coursework, member).released):
        raise Missing("feedback yet", "It comes when your teacher releases the grades.")
    grading = rules.grading_of(coursework)
    if with_games := not releasing.replays_wait_until(coursework, grading):
        releasing.note_replays_seen(coursework, grading)
    return feedback_files(outcome, with_games=with_games)


@require_safe
@views.in_competition
def grade(request: HttpRequest, visit: Visit) -> HttpResponse:
    member, coursework = rules.student_of(visit), required_coursework(visit.competition)
    own, grading = rules.grade_of(coursework, member), rules.grading_of(coursework)
    asked = list(own.appeals.select_related("answered_by").order_by("id")) if own.id else []
    deadline = coursework.deadline_for(member)
    return views.competition_page(
        request,
        visit,
        "grades/own.html",
        outcome=own.released,
        history=own.events.filter(is_for_student=True).order_by("-id") if own.released else (),
        appeals=asked,
        has_open_appeal=any(not each.answered_at for each in asked),
        is_being_changed=grading.is_working and own.decision > grading.applied,
        may_hand_in_until=deadline if releasing.is_ahead(deadline) else None,
        replays_wait=bool(releasing.replays_wait_until(coursework, grading)),
        longest=appeals.LONGEST,
    )


@require_safe
@views.in_competition
def feedback(request: HttpRequest, visit: Visit) -> HttpResponse:
    return feedback_response(_own_feedback(visit)[PAGE].decode(), reverse("grade", args=[visit.slug]))


@require_safe
@views.in_competition
def feedback_zip(request: HttpRequest, visit: Visit) -> HttpResponse:
    return views.download(f"{visit.slug}-feedback.zip", views.zipped("feedback", _own_feedback(visit)))


@require_POST
@views.in_competition
def appeal(request: HttpRequest, visit: Visit) -> HttpResponse:
    member, coursework = rules.student_of(visit), required_coursework(visit.competition)
    with appeals.giving_back(request.POST.get("question", "")) as question:
        appeals.ask(member, coursework, question)
    return views.done(request, "Your question is with the staff. Their answer will be on this page.", "grade")


@require_POST
@views.in_competition
def take_back(request: HttpRequest, visit: Visit) -> HttpResponse:
    appeals.take_back(rules.student_of(visit), required_coursework(visit.competition))
    return views.done(request, "You have taken your question back.", "grade")


COMPETITION = [
    path("grade", grade, name="grade"),
    path("grade/feedback", feedback, name="grade_feedback"),
    path("grade/feedback.zip", feedback_zip, name="grade_feedback_zip"),
    path("grade/appeal", appeal, name="appeal"),
    path("grade/appeal/take-back", take_back, name="take_back_appeal"),
]
