"""Fetches the list of a course's members from its platform: all of it, or none."""

from contextlib import closing
from typing import Any, NamedTuple

from diam_arena.site.lti import scopes
from diam_arena.site.lti.models import CourseLink, MemberLink
from diam_arena.site.lti.roles import is_test_student, role_among
from diam_arena.site.lti.services import PlatformError, Services, unreadable
from diam_arena.site.people.roster_file import MOST_PEOPLE
from diam_arena.site.refusals import Conflict
from diam_arena.text import one_line, printable

_KIND = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_LONGEST_SUBJECT = 255


class Listed(NamedTuple):
    """One person in a platform's list. The platform may withhold all but the subject and the role."""

    subject: str
    role: str
    """The role here. It is empty for the inactive, for observers and the like, and for a test student."""
    known_as: str = ""
    name: str = ""
    email: str = ""


def as_listed(person: MemberLink) -> Listed:
    """Return a linked person as their latest launch described them."""
    return Listed(person.subject, person.role, person.known_as, person.name[:200], person.email)


def fetch(link: CourseLink) -> list[Listed]:
    """Return everyone whom the platform lists, or raise Conflict. Call it outside a transaction."""
    if not link.memberships_url:
        raise Conflict(
            "The platform has not offered its list of members.",
            "Ask its administrator to allow that, and then open the site from the platform again.",
        )
    try:
        with closing(Services(link)) as services:
            people = _read(services, link)
            # Pages go by position, so one who leaves during the reading makes it skip another.
            if link.people.filter(member__is_dropped=False).exclude(subject__in=people).exists():
                people |= _read(services, link)
    except PlatformError as error:
        wait = f"Try again in {error.retry_after:,} seconds." if error.retry_after else "Try again later."
        raise Conflict(f"{error.cause} The roster is as it was.", error.cure or wait) from None
    return list(people.values())


def _read(services: Services, link: CourseLink) -> dict[str, Listed]:
    entries: dict[str, dict[str, Any]] = {}
    roles: dict[str, list[str]] = {}
    for page in services.pages(scopes.LIST_MEMBERS, link.memberships_url, _KIND):
        if not (isinstance(page, dict) and isinstance(page.get("members"), list)):
            raise unreadable()
        for entry in page["members"]:
            subject = _subject(entry)
            entries[subject] = entry
            # Someone with several enrolments may be listed once for each.
            is_active = str(entry.get("status") or "active").lower() == "active"
            roles.setdefault(subject, []).extend(map(str, entry["roles"] if is_active else ()))
        if len(entries) > MOST_PEOPLE:
            raise PlatformError(f"The platform lists more than {MOST_PEOPLE:,} people.", "Split the course.")
    if not entries:
        raise PlatformError("The platform lists nobody, not even a teacher.")
    return {subject: _listed(subject, entry, roles[subject]) for subject, entry in entries.items()}


def _subject(entry: Any) -> str:
    if isinstance(entry, dict) and isinstance(entry.get("roles"), list):
        subject = str(entry["user_id"]) if type(entry.get("user_id")) in (str, int) else ""
        if 0 < len(subject) <= _LONGEST_SUBJECT and subject.isprintable():
            return subject
    raise unreadable()


def _listed(subject: str, entry: dict[str, Any], roles: list[str]) -> Listed:
    def text(key: str, longest: int) -> str:
        return printable(one_line(str(entry.get(key) or ""), longest))

    name = text("name", 200) or f"{text('given_name', 99)} {text('family_name', 100)}".strip()
    role = None if is_test_student(roles) else role_among(roles)
    return Listed(
        subject, str(role or ""), text("lis_person_sourcedid", 254), name, text("email", 254).lower()
    )
