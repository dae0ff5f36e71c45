"""Who a platform's person is here: their account, their place in the course, and their row of the roster.

A name or an address only suggests a row to a teacher. A teacher's word never opens an account.
"""

import re
from itertools import count

from django.db import transaction
from django.db.models import Q, QuerySet

from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.identities import identities_of
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.names import checked_username, is_among
from diam_arena.site.action_log import log_action
from diam_arena.site.lti.launches import Launch
from diam_arena.site.lti.matching import Comparison
from diam_arena.site.lti.memberships import as_listed
from diam_arena.site.lti.models import CourseLink, MemberLink
from diam_arena.site.lti.roles import follow_role
from diam_arena.site.people import members, records
from diam_arena.site.people.models import Member, Role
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


def has_own_way_in(account: Account) -> bool:
    return account.has_usable_password() or identities_of(account).exists()


def needs_proof(account: Account, issuer: str) -> bool:
    """Whether an account holds more than a platform may open, so that its holder must sign in here.

    One that has no other way in is the platform's own, with all that was done through it.
    """
    elsewhere = account.memberships.present().exclude(community__course__link__issuer=issuer)
    guarded = elsewhere.filter(Q(community__course__isnull=False) | ~Q(role=Role.STUDENT))
    return account.is_organiser or (has_own_way_in(account) and guarded.exists())


def require_present(member: Member | None) -> None:
    if member and member.is_dropped:
        raise Forbidden("You were removed from this course.", "Ask a teacher to bring you back.")


@transaction.atomic
def admit(course_link: CourseLink, launch: Launch, role: Role, account: Account) -> Member:
    """Give an account the place of the launch's person in the course, and return it, even if dropped."""
    community = course_link.course.community
    person = course_link.people.filter(subject=launch.subject).first()
    others = course_link.people.exclude(subject=launch.subject)
    if others.filter(member__account=account).exists() or (
        person and person.member.account not in (None, account)
    ):
        raise Conflict(f"The account {account} is not the one that has your place here.", "Tell a teacher.")
    is_new = person is None
    if person is None:
        member, _ = community.members.get_or_create(account=account)
        person = MemberLink(course_link=course_link, subject=launch.subject, member=member)
    elif person.member.account is None:
        person.member = records.link_account(person.member, account)
    person.known_as, person.name = launch.known_as or person.known_as, launch.name or person.name
    person.email = (launch.email or person.email).lower()
    follow_role(person, role)
    if is_new and not person.member.roster_id:
        _give_new_row(person)
    return person.member


def _give_new_row(person: MemberLink) -> None:
    """Put a newcomer on the roster, unless a row could be theirs. Names differ too much to rule one out."""
    member = person.member
    if member.community.members.present().on_roster().filter(link=None, role=person.role).exists():
        return
    for row in Comparison(person.course_link, [as_listed(person)], is_whole=False).changes.added:
        member.roster_id, member.roster_name, member.roster_email = row
        member.save()


def waiting_in(course_link: CourseLink) -> QuerySet[MemberLink]:
    """Return those who came from the platform and have no row, since one may be theirs already."""
    people = course_link.people.filter(member__roster_id="", member__is_dropped=False)
    return people.exclude(member__account=None).select_related("member__account").order_by("name", "id")


def holds_row(person: MemberLink) -> bool:
    """Whether the account that a person signs in to has their row, so that a launch would link it again."""
    account, issuer = person.member.account, person.course_link.issuer
    if account is None or not person.member.roster_id:
        return False
    return account.platform_links.filter(issuer=issuer, subject=person.subject).exists()


@transaction.atomic
def forget(visit: CourseVisit, person: MemberLink, *, row_keeps_work: bool) -> None:
    """Undo a person's link, and take the row from their account."""
    member, is_held = person.member, holds_row(person)
    log_action(visit.require_teacher(), f"unlinked {member.key} from the platform", visit.community)
    person.delete()
    if is_held:
        was_dropped = member.is_dropped
        members.move(visit, member, None, with_work=row_keeps_work)
        members.set_dropped(visit, member, was_dropped)
