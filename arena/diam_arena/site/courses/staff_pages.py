"""An assignment's pages for its staff: the class's hand-ins, extensions, and editing it."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, repeats, views
from diam_arena.site.access import Visit
from diam_arena.site.accounts.names import folded
from diam_arena.site.courses import export, extensions, private_files, reading, rules, scores, years
from diam_arena.site.courses.assignment_form import AssignmentForm
from diam_arena.site.courses.forms import ExtensionForm
from diam_arena.site.courses.hand_ins import hand_ins, uploads_in
from diam_arena.site.courses.models import Coursework, coursework_of
from diam_arena.site.courses.rules import required_coursework
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Refusal
from diam_arena.text import count

_MOST_FAULTS = 8


@views.form_page
@views.in_competition
@views.for_staff
def students(request: HttpRequest, visit: Visit) -> HttpResponse:
    if request.method == "POST":
        return _take_file(request, visit)
    if not (coursework := coursework_of(visit.competition)):
        return views.competition_page(request, visit, "courses/no_assignment.html")
    everyone, word = hand_ins(coursework), folded(views.searched(request))
    found = [
        each
        for each in sorted(everyone, key=lambda each: each.has_passed)
        if word in folded(f"{each.id} {each.name} {each.entrant.name if each.entrant else ''}")
    ]
    return views.competition_page(
        request,
        visit,
        "courses/students.html",
        course=coursework,
        deadline=coursework.deadline,
        page=views.paged(request, found),
        size=len(everyone),
        passed=sum(each.has_passed for each in everyone),
        uploaded=sum(bool(each.version) for each in everyone),
        doubted=sum(bool(each.doubts) for each in everyone),
        has_roster=any(each.has_roster for each in everyone),
        dropped=visit.competition.places.current().filter(member__is_dropped=True).count(),
        unscored=uploads_in(coursework).filter(score=None).count(),
        faults=scores.commonest_faults(coursework, everyone)[:_MOST_FAULTS],
        obstacles=private_files.obstacles(coursework),
        shuts_out=rules.shuts_out(coursework),
    )


def _take_file(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Replace the assignment with a file's. A competition that has none becomes a new course."""
    competition = visit.competition
    by = visit.require_teacher() if competition.is_course else access.organiser(visit.account)
    repeats.about(request, "settings", visit.slug)
    text, not_kept = reading.from_file(*views.sent_file(request), competition.zone)
    years.course_around(by, competition)
    return _change(request, visit, text, not_kept)


def _change(
    request: HttpRequest, visit: Visit, text: str, not_kept: Sequence[str] = (), **more: Any
) -> HttpResponse:
    """Change the assignment. If that reaches students' work, the teacher first reads what follows."""
    competition = visit.competition
    follows = rules.change_assignment(visit.require_teacher(), competition, text, **more)
    coursework = Coursework.objects.get(competition=competition)
    if coursework.grades.exists() or (
        uploads_in(coursework)
        .filter(uploaded_by__memberships__in=visit.community.members.students())
        .exists()
    ):
        views.confirm(request, "Change the assignment?", follows, "Change it")
    said = ["The assignment is set.", *follows, *not_kept, *rules.state_of(coursework)]
    return views.done(request, " ".join(said), "edit_assignment")


@views.form_page
@views.in_competition
@views.for_teachers
def edit(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework = required_coursework(visit.competition)
    form = AssignmentForm(coursework.course, coursework, request.POST or None)
    if form.is_valid():
        repeats.about(request, "settings", visit.slug)
        try:
            return _change(request, visit, form.text, terms=form.terms(), renamed=form.renamed())
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return views.competition_page(
        request,
        visit,
        "courses/edit_assignment.html",
        course=coursework,
        form=form,
        slots=private_files.slots(coursework),
        shuts_out=rules.shuts_out(coursework),
    )


@require_POST
@views.in_competition
@views.for_teachers
def private_file(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework, rung = required_coursework(visit.competition), request.POST.get("rung", "")
    slot = private_files.store(visit.require_teacher(), coursework, rung, *views.sent_file(request))
    return views.done(request, f"The {slot.title} is stored, and waits for its check.", "edit_assignment")


@require_POST
@views.in_competition
@views.for_teachers
def remove(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework = required_coursework(visit.competition)
    uploaded = sum(bool(each.version) for each in hand_ins(coursework))
    losses = [f"{count(uploaded, 'student')} will no longer see their uploads or any grade in it."]
    views.confirm(request, "Remove the assignment?", losses if uploaded else [], "Remove it")
    rules.set_removed(visit.require_teacher(), coursework, True)
    messages.success(request, "The assignment is removed. Nothing is deleted, so you can bring it back.")
    return redirect("course_home", coursework.course.slug)


@require_safe
@views.in_competition
@views.for_teachers
def submissions(request: HttpRequest, visit: Visit) -> FileResponse:
    file = export.class_zip(required_coursework(visit.competition))
    return FileResponse(file, as_attachment=True, filename=f"{visit.slug}-submissions.zip")


@views.form_page
@views.in_competition
@views.for_staff
def extensions_page(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework, by = required_coursework(visit.competition), visit.require_staff()
    form = ExtensionForm(coursework, request.POST or None, request.GET.get("student", ""))
    if form.is_valid():
        repeats.about(request, "extensions", visit.slug)
        members, given = form.members(), form.cleaned_data
        try:
            with transaction.atomic():
                extensions.give(by, coursework, members, given["until"], given["reason"])
                mates = extensions.share_with_teams(by, coursework, members) if given.get("teams") else []
        except Refusal as refusal:
            form.add_error("until", str(refusal))
        else:
            until = reading.on_clock(given["until"], visit.competition.zone)
            said = f"The extension to {until} holds for {_names([*members, *mates])}."
            return views.done(request, " ".join([said, *_now_late(coursework, members)]), "extensions")
    rows = [(each, coursework.extension_of(each.member)) for each in form.everyone.values()]
    return views.competition_page(
        request,
        visit,
        "courses/extensions.html",
        course=coursework,
        form=form,
        rows=[(each, own, coursework.closes_for(each.member)) for each, own in rows if own],
    )


@require_POST
@views.in_competition
@views.for_staff
def withdraw_extensions(request: HttpRequest, visit: Visit) -> HttpResponse:
    coursework, keys = required_coursework(visit.competition), request.POST.getlist("member")
    members = [each for each in visit.community.members.all() if each.key in keys]
    if not members:
        raise Refusal("Tick the extensions to withdraw first.")
    repeats.about(request, "extensions", visit.slug)
    extensions.withdraw(visit.require_staff(), coursework, members)
    late = _now_late(coursework, members)
    views.confirm(request, "Withdraw the extension?", late, "Withdraw it")
    said = f"The common deadline holds again for {_names(members)}."
    return views.done(request, " ".join([said, *late]), "extensions")


def _names(members: Sequence[Member]) -> str:
    return ", ".join(each.name for each in members) if len(members) <= 5 else count(len(members), "student")


def _now_late(coursework: Coursework, members: Sequence[Member]) -> list[str]:
    late = [each.member for each in hand_ins(coursework) if each.member in members and each.late_by]
    return [f"The work of {_names(late)} then counts as late."] if late else []


COMPETITION = [
    path("manage/course", students, name="course"),
    path("manage/course/remove", remove, name="remove_assignment"),
    path("manage/submissions.zip", submissions, name="submissions"),
    path("manage/assignment", edit, name="edit_assignment"),
    path("manage/assignment/private", private_file, name="private_file"),
    path("manage/extensions", extensions_page, name="extensions"),
    path("manage/extensions/withdraw", withdraw_extensions, name="withdraw_extensions"),
]
