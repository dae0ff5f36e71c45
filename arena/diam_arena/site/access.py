"""Who may see and do what. Every page and every route of the API asks here.

A competition is for everyone if it is public, and else for its members and the organisers; to all others it
does not exist. Source, logs, `info` and fault details are for their entrant's members and the staff. Whoever
made an upload can always have it back. A role holds in one community only.
"""

from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.courses.models import Course, coursework_of
from diam_arena.site.people.models import Entrant, Member, Role
from diam_arena.site.refusals import Dropped, Forbidden, Missing, NotSignedIn, required
from diam_arena.site.uploads.models import Version


def signed_in(account: Account | None) -> Account:
    if account is None:
        raise NotSignedIn(
            "This needs an account.", "Sign in, or send a token as Authorization: Bearer TOKEN."
        )
    return account


def organiser(account: Account | None) -> Account:
    if not (known := signed_in(account)).is_organiser:
        raise Forbidden("This is for organisers.", "Ask one of them to do it, or to make you one.")
    return known


def visible_competitions(account: Account | None) -> QuerySet[Competition]:
    """Return what an account may see. An assignment is for staff until it opens, and for none if removed."""
    kept = Competition.objects.filter(coursework__removed_at=None)
    if account and account.is_organiser:
        return kept
    own = account.memberships.present() if account else Member.objects.none()
    is_shown = Q(is_public=True) | Q(community__in=own.values("community"))
    is_early = Q(coursework__isnull=False, opens_at__gt=timezone.now())
    return kept.filter((is_shown & ~is_early) | Q(community__in=own.staff().values("community")))


class CommunityVisit:
    """Someone at a course or a competition that they may see. It lasts for one request."""

    def __init__(self, account: Account | None, community: Community) -> None:
        self.account, self.community = account, community

    @cached_property
    def record(self) -> Member | None:
        """The visitor's record in this community, even if they have been dropped."""
        return self.community.members.filter(account=self.account).first() if self.account else None

    @property
    def member(self) -> Member | None:
        """The visitor as a present member, if they are one."""
        return None if self.record is None or self.record.is_dropped else self.record

    @property
    def is_organiser(self) -> bool:
        return self.account is not None and self.account.is_organiser

    @property
    def role(self) -> str | None:
        """The visitor's role here, or None for an outsider. An organiser is a teacher everywhere."""
        if self.is_organiser:
            return Role.TEACHER
        return self.member.role if self.member else None

    @property
    def is_staff(self) -> bool:
        return self.role in (Role.ASSISTANT, Role.TEACHER)

    @property
    def is_teacher(self) -> bool:
        return self.role == Role.TEACHER

    def require_staff(self) -> Account:
        account = signed_in(self.account)
        if not self.is_staff:
            raise Forbidden("This is for staff and organisers.", "Ask one of them to do it.")
        return account

    def require_teacher(self) -> Account:
        account = signed_in(self.account)
        if not self.is_teacher:
            raise Forbidden("This is for teachers and organisers.", "Ask one of them to do it.")
        return account

    @property
    def is_barred(self) -> bool:
        """Whether the visitor was dropped from a course, to which only a teacher can bring them back."""
        return self.record is not None and self.record.is_dropped and self.community.is_course

    @property
    def may_enter(self) -> bool:
        """Whether the visitor is a member, or can become one without an invitation."""
        is_open_to_all = self.community.admission == Community.Admission.OPEN
        return self.role is not None or (is_open_to_all and not self.is_barred)


class CourseVisit(CommunityVisit):
    def __init__(self, account: Account | None, course: Course) -> None:
        super().__init__(account, course.community)
        self.course, self.slug = course, course.slug


class Visit(CommunityVisit):
    def __init__(self, account: Account | None, competition: Competition) -> None:
        super().__init__(account, competition.community)
        self.competition, self.slug = competition, competition.slug

    @cached_property
    def entrant(self) -> Entrant | None:
        """The visitor's entrant in this competition, if they have one."""
        return self.member.entrant_in(self.competition) if self.member else None

    @property
    def has_closed(self) -> bool:
        """Whether the visitor's uploads have ended, which an extension puts off."""
        coursework = coursework_of(self.competition)
        return coursework.has_closed_for(self.member) if coursework else self.competition.has_closed

    @property
    def is_open(self) -> bool:
        """Whether the visitor can upload now. Staff can try a competition before it opens."""
        return (self.competition.has_opened or self.is_staff) and not self.has_closed

    def owns(self, key: str) -> bool:
        return self.entrant is not None and self.entrant.key == key

    def sees_private(self, key: str) -> bool:
        """Whether the visitor may read the source, logs, `info` and faults of the entrant with that key."""
        return self.is_staff or self.owns(key)

    def require_private(self, *keys: str) -> None:
        """Refuse unless the visitor may read what is private to at least one of those entrants."""
        signed_in(self.account)
        if not any(map(self.sees_private, keys)):
            raise Forbidden("That is another entrant's. Only its own people and the staff have it.")

    def sees_version(self, version: Version) -> bool:
        """Whether the visitor may read an upload, its check and its score. Its uploader always may."""
        is_uploader = self.account is not None and version.uploaded_by_id == self.account.id
        return is_uploader or self.sees_private(version.entrant.key)

    def require_version(self, version: Version) -> None:
        if not self.sees_version(version):
            self.require_private(version.entrant.key)

    def require_own(self, entrant: Entrant) -> None:
        if not self.owns(entrant.key):
            raise Forbidden(f"Only the people of {entrant.name} choose what it plays.")

    def own_entrant(self) -> Entrant:
        signed_in(self.account)
        if self.entrant is None:
            raise Forbidden("You have no entrant in this competition yet.", "Upload a bot first.")
        return self.entrant


def best_to_start_in(account: Account | None) -> list[Competition]:
    """Return the competitions that an account sees: first those that it is in or can enter, newest first."""
    own = set(account.memberships.present().values_list("community", flat=True)) if account else set()

    def place(each: Competition) -> tuple[bool, bool, bool, int]:
        is_shut = each.community.admission != Community.Admission.OPEN
        return each.has_closed, each.community_id not in own, is_shut, -each.id

    return sorted(visible_competitions(account).select_related("community"), key=place)


def _refuse_if_dropped(visit: CommunityVisit) -> None:
    """Tell someone who was dropped so, since they know that the place exists."""
    if visit.record and visit.record.is_dropped:
        raise Dropped(visit.community.home.title)


def visit(account: Account | None, slug: str) -> Visit:
    """Return an account's visit to a competition, or raise Missing.

    It is the rule of `visible_competitions`, by queries that most pages need anyway.
    """
    for competition in Competition.objects.filter(slug=slug).select_related(
        "coursework", "community__course"
    ):
        found = Visit(account, competition)
        if (coursework := coursework_of(competition)) and coursework.removed_at:
            break
        is_early = coursework is not None and not competition.has_opened
        if ((competition.is_public or found.member) and not is_early) or found.is_staff:
            return found
        if not is_early:
            _refuse_if_dropped(found)
    raise Missing("competition")


def visit_course(account: Account | None, slug: str) -> CourseVisit:
    """Return an account's visit to a course that it is in or can enter, or raise Missing."""
    for course in Course.objects.filter(slug=slug).select_related("community"):
        if (found := CourseVisit(account, course)).may_enter:
            return found
        _refuse_if_dropped(found)
    raise Missing("course")


def visit_version(account: Account | None, version_id: int) -> tuple[Visit, Version]:
    """Return a version in a competition that the account may see, or one that it uploaded anywhere."""
    own = Q(uploaded_by=account) if account else Q()
    visible = Version.objects.filter(Q(entrant__competition__in=visible_competitions(account)) | own)
    version = required(visible.select_related("entrant__competition"), Missing("version"), id=version_id)
    return Visit(account, version.entrant.competition), version


def private_version(visit: Visit, version_id: int) -> Version:
    """Return a version in this competition, which only its team, its uploader and the staff may have."""
    versions = Version.objects.entered_in(visit.competition).select_related("entrant__competition")
    found = required(versions, Missing("version"), id=version_id)
    visit.require_version(found)
    return found
