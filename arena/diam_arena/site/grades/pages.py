"""The staff's pages for a whole class: the list, marks, similar code, the release, files and appeals."""

import statistics
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db.models import Count, Max
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, include, path
from django.views.decorators.http import require_POST, require_safe

from diam_arena.course.ledger.rows import common_causes
from diam_arena.site import repeats, views
from diam_arena.site.access import CourseVisit, Visit
from diam_arena.site.accounts.names import folded
from diam_arena.site.courses.course_pages import course_page
from diam_arena.site.courses.hand_ins import hand_ins
from diam_arena.site.courses.models import Coursework
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.grades import (
    appeals,
    decisions,
    downloads,
    following,  # noqa: F401 (It has the receivers.)
    marking,
    own_pages,
    releasing,
    rules,
    student_pages,
)
from diam_arena.site.grades.listing import FILTERS, GradeList, likenesses_in
from diam_arena.site.refusals import Conflict, Missing, TooLarge, required
from diam_arena.text import count

_MOST_PROBLEMS = 10
_LARGEST_SHEET = 2 << 20


def for_graders(view: Callable[..., HttpResponseBase]) -> views.View:
    """Refuse a view to all but staff, and give it the visit and the assignment in place of the slug."""

    @wraps(view)
    def opened(request: HttpRequest, visit: Visit, **parts: Any) -> HttpResponseBase:
        return view(request, visit, required_coursework(visit.competition), **parts)

    return views.in_competition(views.for_staff(opened))


@require_safe
@for_graders
def grades(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    everyone, word = GradeList(coursework), folded(views.searched(request))
    shown = FILTERS.get(request.GET.get("show", ""))
    lines = [
        line
        for line in everyone.lines
        if word in folded(f"{line.student.id} {line.student.name}") and (not shown or shown.holds(line))
    ]
    rows = [line.row for line in everyone.lines if line.grade.draft]
    points = [row.points for row in rows if row.points is not None]
    return views.competition_page(
        request,
        visit,
        "grades/grades.html",
        coursework=coursework,
        grades=everyone,
        grading=everyone.grading,
        status=rules.status_of(coursework, everyone.grading),
        obstacles=everyone.obstacles,
        changes=list(everyone.changes),
        is_outdated=any(everyone.changes) or everyone.counts["changed"],
        filters=[(name, each.label, everyone.counts[name]) for name, each in FILTERS.items()],
        page=views.paged(request, lines),
        with_points=len(points),
        mean=statistics.fmean(points) if points else None,
        median=statistics.median(points) if points else None,
        shared_causes=common_causes(rows),
        replays_wait_until=releasing.replays_wait_until(coursework, everyone.grading),
        hand_ins_end=releasing.hand_ins_end(coursework),
    )


@require_POST
@repeats.safe_by_state
@for_graders
def start(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    repeats.about(request, "grading", visit.slug)
    rules.start(visit.require_staff(), coursework)
    return views.done(request, "The grading has started. It goes on if you leave this page.", "grades")


@require_POST
@for_graders
def stop(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    repeats.about(request, "grading", visit.slug)
    rules.stop(visit.require_staff(), coursework)
    return views.done(request, "The grading is stopped. Its games are kept for the next one.", "grades")


def _stamp(coursework: Coursework) -> str:
    """Return a text that changes whenever the drafts that wait for a release do."""
    waiting = rules.unreleased(coursework).aggregate(size=Count("id"), newest=Max("draft"))
    return f"{waiting['size']} {waiting['newest']}"


@views.form_page
@for_graders
def release(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    """Say what is unsettled and what would change, and release the drafts if the teacher goes on."""
    by = visit.require_teacher()
    if request.method == "POST":
        repeats.about(request, "release", visit.slug)
        # The runner changes drafts too, and no receipt shows that.
        if request.POST.get("seen") != _stamp(coursework):
            raise Conflict(
                "The grades have changed since you opened this page, so nothing was released.",
                "Look them over, and try again.",
            )
        released = releasing.release(by, coursework)
        return views.done(request, f"You have released {count(released, 'grade')}.", "grades")
    seen, everyone = _stamp(coursework), GradeList(coursework)
    counts = everyone.counts
    return views.competition_page(
        request,
        visit,
        "grades/release.html",
        grading=everyone.grading,
        seen=seen,
        changes=list(everyone.changes),
        unsettled=[
            (name, each, counts[name]) for name, each in FILTERS.items() if each.warning and counts[name]
        ],
        waiting=[line for line in everyone.lines if line.would_be_released],
        replays_wait_until=releasing.replays_wait_until(coursework, everyone.grading),
        has_platform=hasattr(coursework.course, "link"),
        takes_uploads=not visit.competition.has_closed,
    )


@require_POST
@for_graders
def withdraw(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    repeats.about(request, "release", visit.slug)
    releasing.withdraw(visit.require_teacher(), coursework)
    losses = ["No student sees their grade or feedback until you release them again."]
    if hasattr(coursework.course, "link"):
        losses.append("The cells that the site filled in the platform's gradebook are emptied.")
    views.confirm(request, "Withdraw the release?", losses, "Withdraw it")
    return views.done(request, "The grades are drafts again, and no student sees theirs.", "grades")


@require_POST
@for_graders
def replays(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    is_wanted = "show" in request.POST
    releasing.show_replays_early(visit.require_teacher(), coursework, is_wanted=is_wanted)
    if is_wanted and releasing.hand_ins_end(coursework):
        losses = ["Students see the private openings while work can still be handed in on time."]
        views.confirm(request, "Show the replays now?", losses, "Show them")
    text = "Students can now see their replays." if is_wanted else "The replays are held back again."
    return views.done(request, text, "grades")


def _sent_sheet(request: HttpRequest) -> tuple[str, bytes]:
    name, data = views.sent_file(request)
    if len(data) > _LARGEST_SHEET:
        raise TooLarge(
            f"That file is larger than {_LARGEST_SHEET >> 20} MB.", "Delete the columns of other assignments."
        )
    return name, data


def _report(request: HttpRequest, marked: marking.Marked) -> HttpResponse:
    """Say what came of some marks, and lead back to the page of marks that they were sent from."""
    problems = marked.problems
    messages.success(request, f"{count(marked.changed, 'mark')} changed.")
    for problem in problems[:_MOST_PROBLEMS]:
        messages.error(request, f"Not saved. {problem}")
    if len(problems) > _MOST_PROBLEMS:
        messages.error(request, f"{len(problems) - _MOST_PROBLEMS:,} more were not saved.")
    return redirect(request.get_full_path())


@views.form_page
@repeats.safe_by_state
@for_graders
def marks(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    items, form = coursework.assignment.marked, request.POST
    if not items:
        return views.competition_page(request, visit, "grades/marks.html", coursework=coursework)
    by, item = visit.require_staff(), marking.item_named(coursework, request.GET.get("item", items[0].name))
    students = hand_ins(coursework)
    if "sheet" in form:
        name, data = _sent_sheet(request)
        return _report(
            request, marking.save_sheet(by, coursework, item, name, data, may_replace="replace" in form)
        )
    if request.method == "POST":
        entries = [
            marking.Entry(
                each, *(form.get(f"{field}-{each.member.id}", "") for field in ("points", "comment", "was"))
            )
            for each in students
            if f"was-{each.member.id}" in form
        ]
        return _report(request, marking.save_marks(by, coursework, item, entries))
    given, word = marking.marks_for(coursework, item), folded(views.searched(request))
    rows = [
        (each, given.get(each.member.id), marking.text_of(given.get(each.member.id)))
        for each in students
        if word in folded(f"{each.id} {each.name}")
    ]
    return views.competition_page(
        request,
        visit,
        "grades/marks.html",
        coursework=coursework,
        item=item,
        page=views.paged(request, rows),
        marked=sum(each.member.id in given for each in students),
        size=len(students),
        is_released=bool(rules.grading_of(coursework).released_at),
    )


@require_safe
@for_graders
def similar(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    page = views.paged(request, likenesses_in(coursework))
    return views.competition_page(
        request, visit, "grades/similar.html", page=page, grading=rules.grading_of(coursework)
    )


@views.form_page
@for_graders
def pair(request: HttpRequest, visit: Visit, coursework: Coursework, number: int) -> HttpResponse:
    missing = Missing("pair", "A newer grading may have replaced it. Look under Similar code.")
    likeness = required(likenesses_in(coursework), missing, id=number)
    if request.method == "POST":
        is_looked_at = "again" not in request.POST
        decisions.mark_likeness(visit.require_staff(), likeness, is_looked_at=is_looked_at)
        return views.done(
            request, "Marked as looked at." if is_looked_at else "It needs a look again.", "similar"
        )
    names = likeness.member.name, likeness.other_name
    sides = [(name, files) for name, files in zip(names, likeness.sides, strict=False) if files]
    return views.competition_page(request, visit, "grades/pair.html", likeness=likeness, sides=sides)


@require_safe
@for_graders
def table(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    visit.require_teacher()
    return views.download(f"{visit.slug}-grades.csv", downloads.grades_csv(coursework))


@require_safe
@for_graders
def export(request: HttpRequest, visit: Visit, coursework: Coursework) -> FileResponse:
    visit.require_teacher()
    return FileResponse(
        downloads.export_zip(coursework), as_attachment=True, filename=f"{visit.slug}-export.zip"
    )


@require_POST
@repeats.safe_by_state
@for_graders
def gradebook(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    by, form = visit.require_teacher(), request.POST
    name, data = _sent_sheet(request)
    downloads.fill_gradebook(
        by, coursework, name, data, form.get("column", ""), overwrite="overwrite" in form
    )
    return views.done(request, "The gradebook is filled in.", "filled_gradebook")


@require_safe
@for_graders
def filled_gradebook(request: HttpRequest, visit: Visit, coursework: Coursework) -> HttpResponse:
    visit.require_teacher()
    filled = downloads.filled_gradebook(coursework)
    if "download" in request.GET:
        return views.download(f"{visit.slug}-gradebook.csv", filled.content.encode())
    return views.competition_page(request, visit, "grades/gradebook.html", filled=filled)


@require_safe
@views.in_course
@views.for_staff
def course_appeals(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    found = appeals.appeals_in(visit.course).select_related(
        "grade__member__account", "grade__coursework__competition", "answered_by"
    )
    shows_answered = "answered" in request.GET
    shown = found.exclude(answered_at=None).reverse() if shows_answered else found.filter(answered_at=None)
    return course_page(
        request, visit, "grades/appeals.html", page=views.paged(request, shown), shows_answered=shows_answered
    )


_MANAGE: list[URLPattern | URLResolver] = [
    path("start", start, name="start_grades"),
    path("stop", stop, name="stop_grades"),
    path("release", release, name="release"),
    path("withdraw", withdraw, name="withdraw_release"),
    path("replays", replays, name="release_replays"),
    path("marks", marks, name="marks"),
    path("similar", similar, name="similar"),
    path("similar/<int:number>", pair, name="similar_pair"),
    path("grades.csv", table, name="grades_csv"),
    path("export.zip", export, name="grades_export"),
    path("gradebook", gradebook, name="gradebook"),
    path("gradebook/filled", filled_gradebook, name="filled_gradebook"),
    path("students/<int:number>/", include(student_pages.STUDENT)),
]
COMPETITION: list[URLPattern | URLResolver] = [
    *own_pages.COMPETITION,
    path("manage/grades", grades, name="grades"),
    path("manage/grades/", include(_MANAGE)),
]
SITE = [path("courses/<slug:slug>/appeals", course_appeals, name="appeals")]
