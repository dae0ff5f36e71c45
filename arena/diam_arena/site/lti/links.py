"""Ties a platform's course to one here, and its links to assignments."""

import secrets

from django.db import transaction
from django.db.models import Q, QuerySet
from pylti1p3.deep_link import DeepLink

from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.config import Platform
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.lti.launches import Launch
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.lti.platforms import registration
from diam_arena.site.people.members import set_dropped
from diam_arena.site.people.models import Member, Role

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


def note_services(link: CourseLink, launch: Launch) -> None:
    """Keep what a launch says of its course. Not every kind of launch names every service."""
    link.title = launch.context_title or link.title
    link.memberships_url = launch.memberships_url or link.memberships_url
    link.line_items_url = launch.line_items_url or link.line_items_url
    link.scopes = launch.scopes or link.scopes
    link.save(update_fields=["title", "memberships_url", "line_items_url", "scopes"])


@transaction.atomic
def assignment_of(link: CourseLink, launch: Launch) -> Coursework | None:
    """Return the assignment that a launch's link leads to, which is always one of the linked course.

    A teacher's choice on the site holds until the link is made to name another assignment. A link that was
    copied from an earlier year leads to the copy of its assignment.
    """
    known = link.assignments.filter(resource_link_id=launch.link_id).first()
    if known and known.named == launch.assignment:
        return link_assignment(link, launch, known.coursework)
    for each in link.course.assignments():
        if any(year.competition.slug == launch.assignment for year in (each, *each.earlier_years())):
            return link_assignment(link, launch, each)
    if known:
        known.delete()
    return None


def link_assignment(link: CourseLink, launch: Launch, coursework: Coursework) -> Coursework:
    fields = {"coursework": coursework, "title": launch.link_title, "named": launch.assignment}
    if launch.line_item_url:
        fields["line_item_url"] = launch.line_item_url
    link.assignments.update_or_create(resource_link_id=launch.link_id, defaults=fields)
    return coursework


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


def brought_by(visit: CourseVisit, link: CourseLink) -> list[Member]:
    """Return those who came from the platform and were not here before the link, apart from the visitor."""
    present = visit.community.members.present().exclude(account=visit.account)
    return list(present.filter(link__course_link=link, id__gt=link.members_until))


@transaction.atomic
def unlink_course(visit: CourseVisit, link: CourseLink, dropping: list[Member]) -> None:
    for member in dropping:
        set_dropped(visit, member, True)
    log_action(visit.require_teacher(), "unlinked the course from its platform", visit.community)
    link.delete()
