"""The staff's page of one student's grade, and what they decide there."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.course.feedback.student import PAGE
from diam_arena.site import repeats, views
from diam_arena.site.access import Visit
from diam_arena.site.accounts.models import Account
from diam_arena.site.courses.hand_ins import hand_in_of
from diam_arena.site.courses.models import Coursework
from diam_arena.site.courses.pages import feedback_response
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.grades import appeals, decisions, forms, marking, rules
from diam_arena.site.grades.listing import line_of
from diam_arena.site.grades.models import Override
from diam_arena.site.grades.own_pages import feedback_files
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Missing, required


class Case(NamedTuple):
    """A member of staff at one student's grade."""

    visit: Visit
    by: Account
    coursework: Coursework
    member: Member

    def done(self, request: HttpRequest, text: str) -> HttpResponse:
        return views.done(request, text, "student_grade", self.member.id)


def about_a_student(view: Callable[..., HttpResponseBase]) -> views.View:
    """Refuse a view to all but staff, and give it a Case in place of the slug and the student's number."""

    @wraps(view)
    def opened(request: HttpRequest, visit: Visit, number: int, **parts: Any) -> HttpResponseBase:
        by, coursework = visit.require_staff(), required_coursework(visit.competition)
        member = required(visit.community.members.students(), Missing("student"), id=number)
        return view(request, Case(visit, by, coursework, member), **parts)

    return views.in_competition(opened)


@require_safe
@about_a_student
def student(request: HttpRequest, case: Case) -> HttpResponse:
    coursework = case.coursework
    line = line_of(coursework, hand_in_of(coursework, case.member))
    grade = line.grade
    marks = {each.item: each for each in grade.marks.select_related("by")} if grade.id else {}
    return views.competition_page(
        request,
        case.visit,
        "grades/student.html",
        line=line,
        grading=line.grading,
        member=case.member,
        marks=[
            (item, marks.get(item.name), marking.text_of(marks.get(item.name)))
            for item in coursework.assignment.marked
        ],
        history=grade.events.select_related("by").order_by("-id") if grade.id else (),
        appeals=grade.appeals.select_related("answered_by").order_by("id") if grade.id else (),
        uploads=[*decisions.uploads_of(coursework, case.member).items()][:20],
        changes=forms.CHANGES,
        longest=appeals.LONGEST,
    )


def _draft_feedback(case: Case, which: str) -> dict[str, bytes]:
    grade = rules.grade_of(case.coursework, case.member)
    if not (outcome := grade.released if which == "released" else grade.draft):
        raise Missing("feedback yet", "It comes with their grade.")
    return feedback_files(outcome, with_games=True)


@require_safe
@about_a_student
def feedback(request: HttpRequest, case: Case) -> HttpResponse:
    page = _draft_feedback(case, request.GET.get("of", ""))[PAGE].decode()
    return feedback_response(page, reverse("student_grade", args=[case.visit.slug, case.member.id]))


@require_safe
@about_a_student
def feedback_zip(request: HttpRequest, case: Case) -> HttpResponse:
    files = _draft_feedback(case, request.GET.get("of", ""))
    return views.download(f"{case.visit.slug}-feedback.zip", views.zipped("feedback", files))


def _effect(case: Case) -> str:
    """Say when a decision that has just been made takes effect."""
    grade, snapshot = rules.grade_of(case.coursework, case.member), rules.grading_of(case.coursework).snapshot
    if snapshot and case.member.key in snapshot.students:
        if not grade.released:
            return "The draft follows in a moment."
        if grade.released.snapshot_id != snapshot.id:
            return "The draft follows in a moment. The student sees it once a teacher releases their regrade."
        return (
            "The student's released grade follows in a moment. If the total is then above "
            f"{snapshot.most_points:g}, or no program is found, it waits for a teacher to release it."
        )
    return "It counts from the next grading."


@require_POST
@about_a_student
def add_override(request: HttpRequest, case: Case) -> HttpResponse:
    repeats.about(request, "decision", case.visit.slug, case.member.key)
    written = forms.override_in(request.POST)
    decisions.add_override(case.by, case.coursework, case.member, written, has_seen_all=True)
    return case.done(request, f"The override is saved. {_effect(case)}")


@require_POST
@about_a_student
def withdraw_override(request: HttpRequest, case: Case, override: int) -> HttpResponse:
    repeats.about(request, "decision", case.visit.slug, case.member.key)
    own = Override.objects.filter(grade__coursework=case.coursework, grade__member=case.member)
    decisions.withdraw_override(case.by, required(own, Missing("override"), id=override))
    return case.done(request, f"The override is withdrawn. {_effect(case)}")


@require_POST
@repeats.safe_by_state
@about_a_student
def save_marks(request: HttpRequest, case: Case) -> HttpResponse:
    form, hand_in = request.POST, hand_in_of(case.coursework, case.member)
    item = marking.item_named(case.coursework, form.get("item", ""))
    entry = marking.Entry(hand_in, form.get("points", ""), form.get("comment", ""), form.get("was", ""))
    marked = marking.save_marks(case.by, case.coursework, item, [entry])
    for problem in marked.problems:
        messages.error(request, f"Not saved. {problem}")
    return case.done(request, f"The mark is saved. {_effect(case)}" if marked.changed else "No mark changed.")


@require_POST
@about_a_student
def play_again(request: HttpRequest, case: Case) -> HttpResponse:
    repeats.about(request, "decision", case.visit.slug, case.member.key)
    decisions.play_again(case.by, case.coursework, case.member)
    views.confirm(
        request,
        f"Play the games of {case.member.name} again?",
        ["The new check and games count, for their team too, even if they earn less."],
        "Play them again",
    )
    return case.done(request, "Their bot will be checked and play its games again. The new games count.")


@require_POST
@repeats.safe_by_state
@about_a_student
def look(request: HttpRequest, case: Case) -> HttpResponse:
    """Mark the reasons that the page showed as looked at. One that has come up since stays open."""
    line = line_of(case.coursework, hand_in_of(case.coursework, case.member))
    if "again" in request.POST:
        decisions.mark_looked_at(case.by, case.coursework, case.member, [])
        return case.done(request, "They need a look again.")
    if shown := [each for each in line.looks if each in request.POST.getlist("reason")]:
        decisions.mark_looked_at(case.by, case.coursework, case.member, shown)
    return case.done(request, "Marked as looked at.")


@require_POST
@about_a_student
def answer(request: HttpRequest, case: Case, appeal: int) -> HttpResponse:
    repeats.about(request, "appeal", appeal)
    with appeals.giving_back(request.POST.get("answer", "")) as text:
        appeals.answer(case.by, case.coursework, case.member, appeal, text)
    return case.done(request, "The student can now read your answer.")


STUDENT = [
    path("", student, name="student_grade"),
    path("feedback", feedback, name="student_feedback"),
    path("feedback.zip", feedback_zip, name="student_feedback_zip"),
    path("overrides", add_override, name="override"),
    path("overrides/<int:override>/withdraw", withdraw_override, name="withdraw_override"),
    path("mark", save_marks, name="mark"),
    path("play-again", play_again, name="play_again"),
    path("look", look, name="look"),
    path("appeals/<int:appeal>", answer, name="answer_appeal"),
]
