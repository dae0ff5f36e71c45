"""A course's own pages: its assignments, its settings, and making or copying it."""

from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, views
from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community
from diam_arena.site.courses import reading, rules, years
from diam_arena.site.courses.assignment_form import AssignmentForm, FileForm
from diam_arena.site.courses.forms import CopyForm, CourseForm
from diam_arena.site.courses.hand_ins import hand_in_of
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.courses.private_files import obstacles
from diam_arena.site.people.entrants import admit
from diam_arena.site.refusals import Missing, Refusal, required
from diam_arena.text import count


def course_page(request: HttpRequest, visit: CourseVisit, template: str, **context: Any) -> HttpResponse:
    return render(request, template, {"visit": visit, "course": visit.course, **context})


def courses_of(account: Account | None) -> list[Course]:
    """Return the courses that an account is in or can enter. The newest come first, and ended ones last."""
    courses: QuerySet[Course] = Course.objects.order_by("-id")
    if not (account and account.is_organiser):
        wanted = Q(community__admission=Community.Admission.OPEN)
        if account:
            wanted &= ~Q(community__in=account.memberships.values("community"))
            wanted |= Q(community__in=account.memberships.present().values("community"))
        courses = courses.filter(wanted)
    return sorted(courses, key=lambda each: each.has_ended)


@require_safe
@views.in_course
def home(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    course = visit.course
    listed = sorted(course.assignments(), key=lambda each: (each.deadline is None, each.deadline))
    if not visit.is_staff:
        shown = [each for each in listed if each.has_opened and (visit.member or each.competition.is_public)]
        return course_page(request, visit, "courses/own_list.html", rows=[_own(c, visit) for c in shown])
    students = visit.community.members.students()
    rows = [
        {
            "coursework": each,
            "uploaded": students.filter(
                id__in=each.competition.places.held().exclude(entrant__versions=None).values("member")
            ).count(),
            "obstacles": obstacles(each),
        }
        for each in listed
    ]
    removed = course.assignments(removed=True)
    return course_page(
        request, visit, "courses/staff_list.html", rows=rows, size=students.count(), removed=removed
    )


def _own(coursework: Coursework, visit: CourseVisit) -> dict[str, Any]:
    member = visit.member
    return {
        "coursework": coursework,
        **coursework.dates_for(member),
        "hand_in": member and hand_in_of(coursework, member),
    }


@views.form_page
@views.for_organisers
def new_course(request: HttpRequest) -> HttpResponse:
    form = CourseForm(Course(), request.POST or None)
    if form.is_valid():
        try:
            course = years.make_course(views.organiser_of(request), form.course())
        except Refusal as refusal:
            form.add_error("slug", str(refusal))
        else:
            text = "The course is made. Now add its people and its first assignment."
            return views.done(request, text, "course_home", course.slug)
    return render(request, "courses/new_course.html", {"form": form})


@views.form_page
@views.in_course
@views.for_teachers
def settings(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    form = CourseForm(visit.course, request.POST or None)
    if form.is_valid():
        years.change_course(visit.require_teacher(), course := form.course(), form.cleaned_data["admission"])
        text = "The settings are saved."
        if course.time_zone != visit.course.time_zone and course.assignments().exists():
            text += " Each date is still the same moment, so it now reads as another hour. Check them."
        return views.done(request, text, "course_settings")
    return course_page(request, visit, "courses/settings.html", form=form)


@views.form_page
@views.in_course
@views.for_teachers
def copy(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    form = CopyForm(visit.course, visit.member, request.POST or None)
    if form.is_valid():
        by, given = visit.require_teacher(), form.cleaned_data
        try:
            new = years.copy_course(
                by, visit.course, given["slug"], given["title"], form.days, given.get("staff", ())
            )
        except Refusal as refusal:
            form.add_error("slug", str(refusal))
        else:
            said = (
                f"The copy is made, with its dates moved by {count(form.days, 'day')}. Now add its students."
            )
            if at_once := sum(each.has_opened for each in new.assignments()):
                said += f" They will see {count(at_once, 'assignment')} as soon as they join."
            if any(each.assignment.notes for each in new.assignments()):
                said += " Dates in your notes are as you wrote them."
            messages.success(request, said)
            return redirect("course_home", new.slug)
    return course_page(request, visit, "courses/copy.html", form=form)


@views.form_page
@views.in_course
@views.for_teachers
def new_assignment(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    course, is_file = visit.course, "from_file" in request.POST
    form = AssignmentForm(course, None, None if is_file else request.POST or None)
    file_form = FileForm(course, request.POST, request.FILES) if is_file else FileForm(course)
    if (sent := file_form if is_file else form).is_valid():
        try:
            if is_file:
                text, not_kept = reading.from_file(*views.sent_file(request), course.zone)
                terms = rules.Terms(sent.cleaned_data["opens_at"])
            else:
                text, not_kept, terms = form.text, [], form.terms()
            made = rules.add_assignment(
                visit.require_teacher(), course, sent.cleaned_data["slug"], text, terms
            )
        except Refusal as refusal:
            sent.add_error(None, str(refusal))
        else:
            messages.success(request, " ".join(["The assignment is made.", *not_kept, *rules.state_of(made)]))
            return redirect("edit_assignment", made.competition.slug)
    return course_page(request, visit, "courses/new_assignment.html", form=form, file_form=file_form)


@require_POST
@views.in_course
@views.for_teachers
def bring_back(request: HttpRequest, visit: CourseVisit, name: str) -> HttpResponse:
    own = Coursework.objects.filter(competition__community=visit.community)
    coursework = required(own, Missing("assignment"), competition__slug=name)
    rules.set_removed(visit.require_teacher(), coursework, False)
    return views.done(request, f"{coursework.competition.title} is back, as it was.", "course_home")


@require_POST
@views.in_course
def join(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    """Join a course that admits anyone. Any other is hidden from those who are not in it."""
    admit(access.signed_in(visit.account), visit.community)
    return views.done(request, f"You are in {visit.course.title}.", "course_home")


SITE = [
    path("organise/new-course", new_course, name="new_course"),
    path("courses/<slug:slug>/", home, name="course_home"),
    path("courses/<slug:slug>/join", join, name="join_course"),
    path("courses/<slug:slug>/settings", settings, name="course_settings"),
    path("courses/<slug:slug>/copy", copy, name="copy_course"),
    path("courses/<slug:slug>/assignments/new", new_assignment, name="new_assignment"),
    path("courses/<slug:slug>/assignments/<slug:name>/back", bring_back, name="bring_back"),
]
