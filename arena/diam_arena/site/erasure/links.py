"""Every column that points to an account, a member or an entrant: what erasure and the download do with it.

A test fails for a column that is missing here.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from django.db.models import Model, QuerySet

from diam_arena.site.people.records import columns_to


class Fate(Enum):
    """What becomes of the rows that point to someone who is erased."""

    DELETED = auto()
    UNLINKED = auto()
    STAND_IN = auto()
    """The rows are the record of a deed, so they pass to an account that is nobody's."""
    KEPT = auto()
    """The rows hold figures that rivals' results rest on, or rows.py empties them itself."""


class Link(NamedTuple):
    fate: Fate
    shown: str
    """The fields that the person's download has, with spaces between them. It may have none."""
    names: str = ""
    """The fields that hold a name or an address of theirs, which must go from others' words too."""


LINKS = {
    "account.EmailAddress.user": Link(Fate.DELETED, "email verified"),
    "socialaccount.SocialAccount.user": Link(Fate.DELETED, "provider uid date_joined last_login extra_data"),
    "site.Account_groups.account": Link(Fate.DELETED, ""),
    "site.Account_user_permissions.account": Link(Fate.DELETED, ""),
    "site.ApiToken.account": Link(Fate.DELETED, "label created_at"),
    "site.OneTimeLink.account": Link(Fate.DELETED, "created_at"),
    "site.AccountLink.account": Link(Fate.DELETED, "issuer subject"),
    "site.Receipt.account": Link(Fate.DELETED, "at"),
    "site.Member.account": Link(
        Fate.DELETED, "community__course__title role is_dropped roster_id roster_name roster_email alias"
    ),
    "site.VisitorGame.account": Link(Fate.DELETED, "entrant__name started_at seats moves winner reason"),
    "site.Version.uploaded_by": Link(Fate.UNLINKED, "id"),
    "site.OrganiserAction.account": Link(Fate.STAND_IN, "at competition__slug text"),
    "site.MatchRequest.asked_by": Link(Fate.STAND_IN, "asked_at version rival__entrant__name games"),
    "site.Erasure.by": Link(Fate.STAND_IN, "asked_at title"),
    # What staff wrote about a student is the student's.
    "site.Override.by": Link(Fate.STAND_IN, "at"),
    "site.Mark.by": Link(Fate.STAND_IN, "item"),
    "site.Event.by": Link(Fate.STAND_IN, "at"),
    "site.Appeal.answered_by": Link(Fate.STAND_IN, "answered_at"),
    #
    "site.Place.member": Link(Fate.KEPT, "competition__slug entrant__name state"),
    "site.MemberLink.member": Link(Fate.DELETED, "subject role known_as name email", "known_as name email"),
    # A corrected row may have held someone else's id or address, so the download has none of these.
    "site.FormerName.member": Link(Fate.DELETED, "", "text"),
    "site.Extension.member": Link(Fate.DELETED, "coursework__competition__slug until reason"),
    # download.py gives the part of a grade that is released.
    "site.Grade.member": Link(Fate.DELETED, ""),
    "site.Outcome.member": Link(Fate.DELETED, ""),
    "site.Override.partner": Link(Fate.UNLINKED, ""),
    "site.Likeness.member": Link(Fate.DELETED, ""),
    "site.Likeness.other": Link(Fate.DELETED, ""),
    "site.Delivery.member": Link(Fate.DELETED, "coursework__competition__slug subject arrived_at"),
    #
    "site.Place.entrant": Link(Fate.KEPT, ""),
    "site.Version.entrant": Link(Fate.KEPT, "id"),
    "site.VersionRating.entrant": Link(Fate.KEPT, "digest games wins draws forfeits elo elo_low elo_high"),
    # download.py gives the places that are no longer secret.
    "site.RoundEntry.entrant": Link(Fate.KEPT, ""),
    "site.VisitorGame.entrant": Link(Fate.KEPT, "started_at winner reason fault"),
    "site.OpenToVisitors.entrant": Link(Fate.DELETED, "id"),
    "site.Pick.entrant": Link(Fate.DELETED, "version at"),
}

PARTS = {
    *("Choice", "Course", "Coursework", "Entrant", "Extension", "Grade"),
    *("Likeness", "MatchRequest", "Member", "OrganiserAction", "Outcome", "Override"),
    *("Place", "RatingPoint", "RetryRequest", "Round", "RoundEntry", "RoundSummary"),
    *("Score", "Version", "VersionRating"),
}
"""The models whose rows go with the competition or the community that they protect."""


def linked(target: Model) -> Iterator[tuple[str, str, QuerySet[Any]]]:
    """Yield the name in LINKS and the field's name of each column that can point to a row, with its rows."""
    for name, field in columns_to(target._meta.model).items():
        yield name, field.name, field.model._base_manager.filter(**{field.name: target})
