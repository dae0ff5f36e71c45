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
from diam_arena.site.lti.columns import columns_of
from diam_arena.site.lti.models import AccountLink, CourseLink
from diam_arena.site.lti.pending_launches import PendingLaunch, pending_launch
from diam_arena.site.lti.roles import end_rights, is_test_student, role_among
from diam_arena.site.middleware import SOURCES
from diam_arena.site.people.models import Role
from diam_arena.site.refusals import Conflict, Forbidden, Missing, Refusal, required
from diam_arena.site.tags import local_time


class _NotSetUp(Conflict):
    title = "This course is not ready"


def _page(request: HttpRequest, pending: PendingLaunch, name: str, **context: Any) -> HttpResponse:
    context |= {"platform": pending.platform, "launch": pending.launch}
    return render(request, f"lti/{name}.html", context)


@views.form_page
@repeats.safe_by_state
@door_pages.explaining
def continue_launch(request: HttpRequest, nonce: str) -> HttpResponse:
    """Take the next step of a launch. Each question's form comes back here, and so does signing in."""
    pending = pending_launch(request, nonce)
    platform, launch = pending.platform, pending.launch
    role, course_link = role_among(launch.roles), links.course_link_of(platform, launch)
    if role is None:
        for person in course_link.people.filter(subject=launch.subject) if course_link else ():
            end_rights(person)
        raise Forbidden(
            f"{platform.name} does not list you as a student, an assistant or a teacher of this course.",
            "Ask its teacher to enrol you there.",
        )
    if course_link is None and role != Role.TEACHER:
        raise _NotSetUp(
            "Your teacher has not set this course up here yet.", "Open the link again once they have."
        )
    if course_link and is_test_student(launch.roles):
        coursework = links.assignment_of(course_link, launch)
        return pending.end(
            _page(request, pending, "student_view", course=course_link.course, coursework=coursework)
        )
    if pending.account_id is None and (question := _sign_in(request, pending, course_link, role)):
        return question
    me = Account.objects.get(id=request.user.pk or 0)
    if course_link is None:
        return _choose_course(request, pending, me)
    links.note_services(course_link, launch)
    persons.require_present(persons.admit(course_link, launch, role, me))
    visit = CourseVisit(me, course_link.course)
    return (_pick if launch.is_picking else _open)(request, pending, visit, course_link)


@transaction.atomic
def _sign_in(
    request: HttpRequest, pending: PendingLaunch, course_link: CourseLink | None, role: Role
) -> HttpResponse | None:
    """Sign the launch's person in, or return the page that asks which account is theirs."""
    if request.POST.get("account") == "other":
        auth.logout(request)
        pending.has_asked_for_proof = True
        pending.keep()
        return redirect_to_login(pending.address)
    me, account = views.account_of(request), _account_for(request, pending, course_link, role)
    if isinstance(account, HttpResponse):
        return account
    if account != me:
        auth.login(request, account)
        if me:
            messages.warning(
                request, f"This browser was signed in as {me}. It is now signed in as {account}."
            )
    pending.account_id = account.id
    transaction.on_commit(pending.keep)
    # The answer to this question must not be taken for an answer to the next.
    return redirect(pending.address) if request.method == "POST" else None


def _account_for(
    request: HttpRequest, pending: PendingLaunch, course_link: CourseLink | None, role: Role
) -> Account | HttpResponse:
    """Return the account that the launch may open, or the page that asks for it."""
    issuer, subject = pending.platform.issuer, pending.launch.subject
    person = course_link.people.filter(subject=subject).first() if course_link else None
    persons.require_present(person.member if person else None)
    holder = person.member.account if person else None
    known = AccountLink.objects.filter(issuer=issuer, subject=subject).first()
    if any(each and not each.is_active for each in (holder, known and known.account)):
        raise Forbidden("Your account is suspended.", "Speak to an organiser.")
    if known is None:
        return _link_account(request, pending, holder, _may_have_account(course_link, role))
    account = holder or known.account
    if account == request.user or (account == known.account and not persons.needs_proof(account, issuer)):
        return account
    return _page(request, pending, "whose", has_account=True, guarded=account == known.account and account)


def _link_account(
    request: HttpRequest, pending: PendingLaunch, holder: Account | None, may_have_one: bool
) -> Account | HttpResponse:
    """Link a newcomer to a new account or to their own, or return the page that asks which.

    `holder` is the account that has their place in the course, if one has.
    """
    issuer, subject = pending.platform.issuer, pending.launch.subject
    me, answer = views.account_of(request), request.POST.get("account")
    could_be_mine = me is not None and holder in (None, me) and persons.may_link(me, issuer, subject)
    # A session that someone has left open is no proof.
    proven = me if could_be_mine and pending.has_asked_for_proof else None
    if proven and answer == str(proven.id):
        account = proven
    elif holder is None and (answer == "new" or not (could_be_mine or may_have_one)):
        account = persons.new_account(pending.launch)
    else:
        return _page(request, pending, "whose", proven=proven, has_account=holder is not None)
    account.platform_links.create(issuer=issuer, subject=subject)
    return account


def _may_have_account(course_link: CourseLink | None, role: Role) -> bool:
    """Whether a newcomer should be asked for an account first: they are staff, or others here had one."""
    if course_link is None or role != Role.STUDENT:
        return True
    return course_link.course.community.members.filter(
        role=role, link=None, account__is_organiser=False
    ).exists()


def _choose_course(request: HttpRequest, pending: PendingLaunch, me: Account) -> HttpResponse:
    platform, launch = pending.platform, pending.launch
    free, taught, missing = (
        links.linkable(me, platform, launch),
        links.taught_by(me),
        Missing("course of yours"),
    )
    old = required(taught, missing, slug=request.GET["copy"]) if "copy" in request.GET else None
    data = None if "course" in request.POST else request.POST or None
    form = CopyForm(old, None, data) if old else CourseForm(Course(), data)
    # The platform brings this year's staff.
    form.fields.pop("staff", None)
    form.initial["title"] = (launch.context_title or "")[:100]
    course = required(free, missing, slug=request.POST["course"]) if "course" in request.POST else None
    if form.is_valid():
        try:
            course = _made(me, form, old)
        except Refusal as refusal:
            form.add_error("slug", str(refusal))
    if course is None:
        return _page(request, pending, "which_course", form=form, free=free, taught=taught, old=old)
    links.link_course(me, course, platform, launch)
    messages.success(request, f"{course.title} is linked to this course on {platform.name}.")
    return redirect(pending.address)


def _made(me: Account, form: Any, old: Course | None) -> Course:
    if old is None:
        return years.make_course(me, form.course())
    slug, title = form.cleaned_data["slug"], form.cleaned_data["title"]
    return years.copy_course(me, old, slug, title, form.days, staff=())


def _chosen(request: HttpRequest, visit: CourseVisit) -> Any:
    """Return the assignment that a teacher has just chosen, if they have."""
    visit.require_teacher()
    if slug := request.POST.get("assignment"):
        return required(visit.course.assignments(), Missing("assignment"), competition__slug=slug)
    return None


def _pick(
    request: HttpRequest, pending: PendingLaunch, visit: CourseVisit, course_link: CourseLink
) -> HttpResponse:
    if (coursework := _chosen(request, visit)) is None:
        return _page(request, pending, "which_assignment", course=visit.course)
    token = links.deep_link(pending.platform, pending.launch, coursework, door_pages.launch_url(request))
    answer = {"address": pending.launch.return_url, "token": token}
    response = _page(request, pending, "picked", coursework=coursework, answer=not pending.frame and answer)
    response["Content-Security-Policy"] = f"{SOURCES}; frame-ancestors 'none'"
    return pending.end(response, answer)


def _open(
    request: HttpRequest, pending: PendingLaunch, visit: CourseVisit, course_link: CourseLink
) -> HttpResponse:
    launch = pending.launch
    coursework = links.assignment_of(course_link, launch)
    # A link with no column and no name, such as one in the course's menu, means the whole course.
    if coursework is None and (launch.assignment or launch.line_item_url):
        if not visit.is_teacher:
            messages.warning(request, "Your teacher has not said yet which assignment that link means.")
        elif coursework := _chosen(request, visit):
            links.link_assignment(course_link, launch, coursework)
        else:
            return _page(request, pending, "which_assignment", course=visit.course)
    if visit.is_teacher and persons.waiting_in(course_link).exists():
        messages.warning(
            request, "Some people have no row of the roster yet. See the course's Platform page."
        )
    if visit.is_teacher and any(each.is_second for each in columns_of(course_link)):
        messages.warning(
            request,
            "An assignment has a second column, which gets no grades. See the course's Platform page.",
        )
    if coursework:
        competition = coursework.competition
        if coursework.removed_at:
            messages.warning(request, "That assignment has been removed.")
        elif competition.opens_at and not (coursework.has_opened or visit.is_staff):
            opens = local_time(competition.opens_at, competition.time_zone)
            messages.warning(request, f"That assignment opens on {opens}.")
        else:
            return pending.end(redirect("assignment", competition.slug))
    return pending.end(redirect("course_home", visit.slug))
