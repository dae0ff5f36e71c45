"""Ties a platform's course to one here, and its links to assignments."""

import secrets

from django.db import transaction
from django.db.models import Q, QuerySet
from pylti1p3.deep_link import DeepLink

from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community
from diam_arena.site.config import Platform
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.lti.columns import assignment_named
from diam_arena.site.lti.launches import Launch
from diam_arena.site.lti.models import AssignmentLink, CourseLink, path_of
from diam_arena.site.lti.platforms import registration
from diam_arena.site.people.members import set_dropped
from diam_arena.site.people.models import Member, Role
from diam_arena.site.refusals import Conflict

_ANSWER = "https://purl.imsglobal.org/spec/lti-dl/claim/"


def _context(platform: Platform, launch: Launch) -> dict[str, str]:
    return {
        "issuer": platform.issuer,
        "client_id": platform.client_id,
        "deployment_id": launch.deployment_id,
        "context_id": launch.context_id,
    }


def course_link_of(platform: Platform, launch: Launch) -> CourseLink | None:
    return CourseLink.objects.filter(**_context(platform, launch)).select_related("course").first()


def required_link(community: Community) -> CourseLink:
    if found := CourseLink.objects.filter(course__community=community).first():
        return found
    raise Conflict("This course is not linked to a platform.", "Open the site from your course there first.")


def taught_by(account: Account) -> QuerySet[Course]:
    own = account.memberships.present().filter(role=Role.TEACHER).values("community")
    return Course.objects.filter(Q() if account.is_organiser else Q(community__in=own)).order_by("-id")


def linkable(account: Account, platform: Platform, launch: Launch) -> QuerySet[Course]:
    """Return the teacher's courses that have no link, or had this one before the tool was installed anew."""
    is_same = Q(link__issuer=platform.issuer, link__context_id=launch.context_id)
    return taught_by(account).filter(Q(link=None) | is_same)


def link_course(by: Account, course: Course, platform: Platform, launch: Launch) -> None:
    context, newest = _context(platform, launch), course.community.members.order_by("id").last()
    first = context | {"members_until": newest.id if newest else 0}
    CourseLink.objects.update_or_create(course=course, defaults=context, create_defaults=first)
    log_action(
        by, f"linked the course to {launch.context_title or 'one'} on {platform.name}", course.community
    )


def note_services(course_link: CourseLink, launch: Launch) -> None:
    """Keep what a launch says of its course. Not every kind of launch names every service."""
    course_link.title = launch.context_title or course_link.title
    course_link.memberships_url = launch.memberships_url or course_link.memberships_url
    course_link.line_items_url = launch.line_items_url or course_link.line_items_url
    course_link.scopes = launch.scopes or course_link.scopes
    course_link.save(update_fields=["title", "memberships_url", "line_items_url", "scopes"])


@transaction.atomic
def assignment_of(course_link: CourseLink, launch: Launch) -> Coursework | None:
    """Return the assignment that a launch's link leads to, which is always one of the linked course.

    That is the one which the link names. For a link that names none of them, a teacher has chosen.
    """
    known = course_link.assignments.filter(resource_link_id=launch.link_id).first()
    chosen = known.coursework if known and known.named == launch.assignment else None
    if coursework := assignment_named(course_link.course, launch.assignment) or chosen:
        link_assignment(course_link, launch, coursework)
    elif known:
        known.delete()
    return coursework


def link_assignment(course_link: CourseLink, launch: Launch, coursework: Coursework) -> None:
    """Keep what a launch says of its link and its column. That holds over what a list of columns said."""
    path = path_of(launch.line_item_url or "")
    same = [
        each
        for each in course_link.assignments.order_by("id")
        if each.resource_link_id == launch.link_id or (path and path_of(each.line_item_url) == path)
    ]
    old = same[0] if same else AssignmentLink()
    # A link that changes its assignment becomes the newest, so that it displaces no column of that one's.
    is_kept = old.coursework_id == coursework.id
    course_link.assignments.filter(id__in=[each.id for each in (same[1:] if is_kept else same)]).delete()
    own = old if is_kept else AssignmentLink(course_link=course_link, coursework=coursework)
    own.resource_link_id, own.title = launch.link_id or "", launch.link_title or ""
    own.line_item_url, own.column_name = launch.line_item_url or old.line_item_url, old.column_name
    own.named, own.is_in_doubt = launch.assignment or "", False
    own.save()


def deep_link(platform: Platform, launch: Launch, coursework: Coursework, launch_url: str) -> str:
    """Return the signed answer that has the platform make a link to an assignment, and a column for it.

    It gives no due date. The site charges for lateness, and a platform with a date would charge again.
    """
    title, slug = coursework.competition.title, coursework.competition.slug
    item: dict[str, object] = {
        "type": "ltiResourceLink",
        "title": title,
        "url": launch_url,
        "custom": {"assignment": slug},
        "window": {"targetName": "_blank"},
    }
    if maximum := coursework.assignment.maximum:
        item["lineItem"] = {"label": title, "scoreMaximum": maximum, "resourceId": slug}
    answer = DeepLink(registration(platform), launch.deployment_id, {"data": launch.return_data})
    # The library's items cannot ask for a new tab, and its nonce holds the machine's network address.
    claims = answer.get_message_jwt([]) | {f"{_ANSWER}content_items": [item], "nonce": secrets.token_hex(16)}
    sent = {name: value for name, value in claims.items() if value is not None}
    return str(answer.encode_jwt(sent))  # type: ignore[no-untyped-call]


def brought_by(visit: CourseVisit, course_link: CourseLink) -> list[Member]:
    """Return those who came from the platform and were not here before the link, apart from the visitor."""
    present = visit.community.members.present().exclude(account=visit.account)
    return list(present.filter(link__course_link=course_link, id__gt=course_link.members_until))


@transaction.atomic
def unlink_course(visit: CourseVisit, course_link: CourseLink, dropping: list[Member]) -> None:
    for member in dropping:
        set_dropped(visit, member, True)
    log_action(visit.require_teacher(), "unlinked the course from its platform", visit.community)
    course_link.delete()
