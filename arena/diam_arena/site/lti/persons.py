"""Who a platform's person is here: their account, their place in the course, and their row of the roster.

A name or an address only suggests a row to a teacher. A teacher's word never opens an account.
"""

import re
from collections.abc import Iterable
from itertools import count

from django.db import transaction
from django.db.models import QuerySet

from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.names import checked_username, is_among
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community
from diam_arena.site.lti.launches import Launch
from diam_arena.site.lti.models import CourseLink, MemberLink
from diam_arena.site.people import members, records
from diam_arena.site.people.models import Member, Role
from diam_arena.site.people.roster_file import LONGEST_ID
from diam_arena.site.refusals import Conflict, Forbidden, Refusal


def new_account(launch: Launch) -> Account:
    """Make an account with no password, under a name like the person's."""
    try:
        stem = checked_username(re.sub(r"[\s,'@]+", ".", launch.name or "")[:32].strip("."))
    except Refusal:
        stem = "user"
    names = (stem if number == 1 else f"{stem}{number}" for number in count(1))
    taken = set(Account.objects.values_list("username", flat=True))
    return Account.objects.create_user(next(n for n in names if n not in taken and not is_among(n, taken)))


def may_link(account: Account, issuer: str, subject: str) -> bool:
    """Whether an account could be this person's. It is not, if it is another's on the same platform."""
    others = MemberLink.objects.filter(member__account=account, course_link__issuer=issuer)
    own = account.platform_links.filter(issuer=issuer)
    return not (own.exclude(subject=subject).exists() or others.exclude(subject=subject).exists())


def require_present(member: Member | None) -> None:
    if member and member.is_dropped:
        raise Forbidden("You were removed from this course.", "Ask a teacher to bring you back.")


@transaction.atomic
def admit(course_link: CourseLink, launch: Launch, role: Role, account: Account) -> Member:
    """Give an account the place of the launch's person in the course, and return it, even if dropped."""
    community = course_link.course.community
    link = course_link.people.filter(subject=launch.subject).first()
    others = course_link.people.exclude(subject=launch.subject)
    if others.filter(member__account=account).exists() or (
        link and link.member.account not in (None, account)
    ):
        raise Conflict(f"The account {account} is not the one that has your place here.", "Tell a teacher.")
    if link is None:
        member, _ = community.members.get_or_create(account=account)
        link = MemberLink(course_link=course_link, subject=launch.subject, member=member)
        new_role = max(member.role, role, key=Role.values.index)
    else:
        member = link.member = (
            link.member if link.member.account else records.link_account(link.member, account)
        )
        new_role = member.role if link.role == role else role
    is_new, link.role = link.id is None, role
    link.known_as, link.name = launch.known_as or link.known_as, launch.name or link.name
    link.email = (launch.email or link.email).lower()
    link.save()
    if new_role != member.role:
        log_action(account, f"has the role {new_role} from the course's platform", community)
        member.role = new_role
        member.save(update_fields=["role"])
    if is_new and not member.roster_id and not _may_have_row(link):
        _put_on_roster(link)
    return member


def free_rows(community: Community) -> QuerySet[Member]:
    """Return the rows of the roster that are nobody's on the platform yet."""
    return community.members.on_roster().filter(link=None).select_related("account").order_by("roster_name")


def _may_have_row(link: MemberLink) -> bool:
    """Whether a row could be a newcomer's. Names differ too much between lists to rule one out."""
    rows = free_rows(link.member.community)
    return any(_has_id_of(link, row) or (row.role == link.role and not row.is_dropped) for row in rows)


def _has_id_of(link: MemberLink, row: Member) -> bool:
    return bool({row.roster_id, row.roster_email} & {link.known_as, link.email} - {""})


def suggestion(link: MemberLink, rows: Iterable[Member], waiting: Iterable[MemberLink]) -> Member | None:
    """Return the unclaimed student's row that has the id or the address of this person, and of no other."""
    found = [row for row in rows if _has_id_of(link, row)]
    if len(found) != 1 or found[0].account or found[0].is_dropped or found[0].role != Role.STUDENT:
        return None
    return found[0] if sum(_has_id_of(each, found[0]) for each in waiting) == 1 else None


def _put_on_roster(link: MemberLink) -> None:
    member = link.member
    taken = set(member.community.members.values_list("roster_id", flat=True)) | {""}
    ids = (link.known_as, link.email, link.subject, member.key)
    member.roster_id = next(each for each in ids if each not in taken and len(each) <= LONGEST_ID)
    member.roster_name, member.roster_email = link.name[:200], link.email
    member.save()


def waiting_in(course_link: CourseLink) -> QuerySet[MemberLink]:
    """Return those who came from the platform and have no row, since one may be theirs already."""
    people = course_link.people.filter(member__roster_id="", member__account__isnull=False)
    return people.select_related("member__account").order_by("name", "id")


@transaction.atomic
def say_who(visit: CourseVisit, link: MemberLink, row: Member | None) -> None:
    """Give a waiting person that row with any work that it has, or a new row, on a teacher's word."""
    by = visit.require_teacher()
    if row:
        members.move(visit, row, link.member.account, with_work=True)
    else:
        _put_on_roster(link)
        log_action(by, f"added {link.member.key} to the roster", visit.community)
