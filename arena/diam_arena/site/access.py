"""Who may see and do what. Every page and every route of the API asks here.

A competition is for everyone if it is public, and else for its members and the organisers; to all others it
does not exist. Source, logs, `info` and fault details are for their entrant's members and the organisers.
"""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.people.models import Entrant, Member
from diam_arena.site.refusals import Forbidden, Missing, NotSignedIn, required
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
    if account is None:
        return Competition.objects.filter(is_public=True)
    if account.is_organiser:
        return Competition.objects.all()
    return Competition.objects.filter(Q(is_public=True) | Q(id__in=account.memberships.values("competition")))


@dataclass
class Visit:
    """Someone at a competition that they may see. It lasts for one request."""

    account: Account | None
    competition: Competition

    @property
    def slug(self) -> str:
        return self.competition.slug

    @cached_property
    def member(self) -> Member | None:
        if self.account is None:
            return None
        return self.competition.members.select_related("entrant").filter(account=self.account).first()

    @property
    def entrant(self) -> Entrant | None:
        """The visitor's entrant in this competition, if they have one."""
        return self.member.entrant if self.member else None

    @property
    def is_organiser(self) -> bool:
        return self.account is not None and self.account.is_organiser

    @property
    def may_enter(self) -> bool:
        """Whether the visitor is a member, or can become one without an invitation."""
        is_open_to_all = self.competition.admission == Competition.Admission.OPEN
        return is_open_to_all or self.is_organiser or self.member is not None

    def owns(self, key: str) -> bool:
        return self.entrant is not None and self.entrant.key == key

    def sees_private(self, key: str) -> bool:
        """Whether the visitor may read the source, logs, `info` and faults of the entrant with that key."""
        return self.is_organiser or self.owns(key)

    def require_private(self, *keys: str) -> None:
        """Refuse unless the visitor may read what is private to at least one of those entrants."""
        signed_in(self.account)
        if not any(map(self.sees_private, keys)):
            raise Forbidden("That is another entrant's. Only its own people and the organisers have it.")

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
    own = set(account.memberships.values_list("competition", flat=True)) if account else set()

    def place(each: Competition) -> tuple[bool, bool, bool, int]:
        return each.has_closed, each.id not in own, each.admission != Competition.Admission.OPEN, -each.id

    return sorted(visible_competitions(account), key=place)


def visit(account: Account | None, slug: str) -> Visit:
    """Return an account's visit to a competition, or raise Missing.

    It is the rule of `visible_competitions`, by queries that most pages need anyway.
    """
    for competition in Competition.objects.filter(slug=slug).select_related("course"):
        found = Visit(account, competition)
        if competition.is_public or found.is_organiser or found.member:
            return found
    raise Missing("competition")


def visit_version(account: Account | None, version_id: int) -> tuple[Visit, Version]:
    visible = Version.objects.filter(entrant__competition__in=visible_competitions(account))
    version = required(visible.select_related("entrant__competition"), Missing("version"), id=version_id)
    return Visit(account, version.entrant.competition), version


def private_version(visit: Visit, version_id: int) -> Version:
    """Return a version in this competition, which only its own people and the organisers may have."""
    versions = Version.objects.entered_in(visit.competition).select_related("entrant__competition")
    found = required(versions, Missing("version"), id=version_id)
    visit.require_private(found.entrant.key)
    return found
