"""Leads a checked launch to its page, and on the way asks for an account, a course or an assignment."""

from typing import Any

from django.contrib import auth, messages
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from diam_arena.site import repeats, views
from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.courses import years
from diam_arena.site.courses.forms import CopyForm, CourseForm
from diam_arena.site.courses.models import Course
from diam_arena.site.lti import door_pages, links, persons
from diam_arena.site.lti.arrivals import Arrival, arrival_of
from diam_arena.site.lti.models import AccountLink, CourseLink
from diam_arena.site.lti.roles import is_test_student, role_among
from diam_arena.site.middleware import SOURCES
from diam_arena.site.people.models import Role
from diam_arena.site.refusals import Conflict, Forbidden, Missing, Refusal, required
from diam_arena.site.tags import local_time


def _page(request: HttpRequest, arrival: Arrival, name: str, **context: Any) -> HttpResponse:
    context |= {"platform": arrival.platform, "launch": arrival.launch}
    return render(request, f"lti/{name}.html", context)


@views.form_page
@repeats.safe_by_state
@door_pages.explaining
def arrive(request: HttpRequest, nonce: str) -> HttpResponse:
    """Take the next step of a launch. Each question's form comes back here, and so does signing in."""
    arrival = arrival_of(request, nonce)
    platform, launch = arrival.platform, arrival.launch
    role, link = role_among(launch.roles), links.course_link_of(platform, launch)
    if role is None:
        raise Forbidden(
            f"{platform.name} does not list you as a student, an assistant or a teacher of this course.",
            "Ask its teacher to enrol you there.",
        )
    if link is None and role != Role.TEACHER:
        raise Conflict(
            "Your teacher has not set this course up here yet.", "Open the link again once they have."
        )
    if link and is_test_student(launch.roles):
        coursework = links.assignment_of(link, launch)
        return arrival.end(_page(request, arrival, "student_view", course=link.course, coursework=coursework))
    if arrival.account_id is None and (question := _sign_in(request, arrival, link, role)):
        return question
    me = Account.objects.get(id=request.user.pk or 0)
    if link is None:
        return _choose_course(request, arrival, me)
    links.note_services(link, launch)
    persons.require_present(persons.admit(link, launch, role, me))
    visit = CourseVisit(me, link.course)
    return (_pick if launch.is_picking else _open)(request, arrival, visit, link)


@transaction.atomic
def _sign_in(
    request: HttpRequest, arrival: Arrival, link: CourseLink | None, role: Role
) -> HttpResponse | None:
    """Sign the launch's person in, or return the page that asks which account is theirs."""
    person = {"issuer": arrival.platform.issuer, "subject": arrival.launch.subject}
    place = link.people.filter(subject=person["subject"]).first() if link else None
    persons.require_present(place.member if place else None)
    me, said = views.account_of(request), request.POST.get("account")
    linked = Account.objects.filter(id__in=AccountLink.objects.filter(**person).values("account")).first()
    account = (place and place.member.account) or linked
    if any(each and not each.is_active for each in (account, linked)):
        raise Forbidden("Your account is suspended.", "Speak to an organiser.")
    if said == "other":
        auth.logout(request)
        return redirect_to_login(arrival.address)
    if linked is None:
        offered = me if me and account in (None, me) and persons.may_link(me, **person) else None
        if offered and said == str(offered.id):
            account = offered
        elif account is None and (said == "new" or not (offered or _may_have_account(link, role))):
            account = persons.new_account(arrival.launch)
        else:
            return _page(request, arrival, "whose", offered=offered, has_account=account is not None)
        account.platform_links.create(**person)
    elif account != me and (account != linked or linked.is_organiser):
        return _page(request, arrival, "whose", has_account=True, is_organiser=account == linked)
    assert account is not None
    if account != me:
        auth.login(request, account)
        if me:
            messages.warning(
                request, f"This browser was signed in as {me}. It is now signed in as {account}."
            )
    arrival.account_id = account.id
    transaction.on_commit(arrival.keep)
    # The answer to this question must not be taken for an answer to the next.
    return redirect(arrival.address) if request.method == "POST" else None


def _may_have_account(link: CourseLink | None, role: Role) -> bool:
    """Whether a newcomer should be asked for an account first: they are staff, or others here had one."""
    if link is None or role != Role.STUDENT:
        return True
    return link.course.community.members.filter(role=role, link=None, account__is_organiser=False).exists()


def _choose_course(request: HttpRequest, arrival: Arrival, me: Account) -> HttpResponse:
    platform, launch = arrival.platform, arrival.launch
    free, taught, missing = (
        links.linkable(me, platform, launch),
        links.taught_by(me),
        Missing("course of yours"),
    )
    old = required(taught, missing, slug=request.GET["copy"]) if "copy" in request.GET else None
    data = None if "course" in request.POST else request.POST or None
    form = CopyForm(old, data) if old else CourseForm(Course(), data)
    form.initial["title"] = (launch.context_title or "")[:100]
    course = required(free, missing, slug=request.POST["course"]) if "course" in request.POST else None
    if form.is_valid():
        try:
            course = _made(me, form, old)
        except Refusal as refusal:
            form.add_error("slug", str(refusal))
    if course is None:
        return _page(request, arrival, "which_course", form=form, free=free, taught=taught, old=old)
    links.link_course(me, course, platform, launch)
    messages.success(request, f"{course.title} is linked to this course on {platform.name}.")
    return redirect(arrival.address)


def _made(me: Account, form: Any, old: Course | None) -> Course:
    if old is None:
        return years.make_course(me, form.course())
    return years.copy_course(me, old, form.cleaned_data["slug"], form.cleaned_data["title"], form.days)


def _chosen(request: HttpRequest, visit: CourseVisit) -> Any:
    """Return the assignment that a teacher has just chosen, if they have."""
    visit.require_teacher()
    if slug := request.POST.get("assignment"):
        return required(visit.course.assignments(), Missing("assignment"), competition__slug=slug)
    return None


def _pick(request: HttpRequest, arrival: Arrival, visit: CourseVisit, link: CourseLink) -> HttpResponse:
    if (coursework := _chosen(request, visit)) is None:
        return _page(request, arrival, "which_assignment", course=visit.course)
    token = links.deep_link(arrival.platform, arrival.launch, coursework, door_pages.launch_url(request))
    answer = {"address": arrival.launch.return_url, "token": token}
    response = _page(request, arrival, "picked", coursework=coursework, answer=not arrival.frame and answer)
    response["Content-Security-Policy"] = f"{SOURCES}; frame-ancestors 'none'"
    return arrival.end(response, answer)


def _open(request: HttpRequest, arrival: Arrival, visit: CourseVisit, link: CourseLink) -> HttpResponse:
    launch = arrival.launch
    coursework = links.assignment_of(link, launch)
    # A link with no column and no name, such as one in the course's menu, means the whole course.
    if coursework is None and (launch.assignment or launch.line_item_url):
        if not visit.is_teacher:
            messages.warning(request, "Your teacher has not said yet which assignment that link means.")
        elif coursework := _chosen(request, visit):
            links.link_assignment(link, launch, coursework)
        else:
            return _page(request, arrival, "which_assignment", course=visit.course)
    if visit.is_teacher and persons.waiting_in(link).filter(member__is_dropped=False).exists():
        messages.warning(
            request, "Some people have no row of the roster yet. See the course's Platform page."
        )
    if coursework:
        competition = coursework.competition
        if coursework.removed_at:
            messages.warning(request, "That assignment has been removed.")
        elif competition.opens_at and not (coursework.has_opened or visit.is_staff):
            opens = local_time(competition.opens_at, competition.time_zone)
            messages.warning(request, f"That assignment opens on {opens}.")
        else:
            return arrival.end(redirect("assignment", competition.slug))
    return arrival.end(redirect("course_home", visit.slug))
