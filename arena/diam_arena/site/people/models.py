"""People, entrants, and the places that tie them together. The web process writes these."""

import re
import secrets
from collections.abc import Container
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from diam_arena.course.rubric.aliases import alias
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community, Competition, new_secret

ENTRANT_KEY = re.compile(r"e-[0-9a-f]{12}")
MEMBER_KEY = re.compile(r"m-[0-9a-f]{12}")


def new_entrant_key() -> str:
    return f"e-{secrets.token_hex(6)}"


def new_member_key() -> str:
    return f"m-{secrets.token_hex(6)}"


def new_alias(taken: Container[str]) -> str:
    while (name := alias(secrets.randbits(64), "")) in taken:
        pass
    return name


class Role(models.TextChoices):
    STUDENT = "student"
    ASSISTANT = "assistant"
    TEACHER = "teacher"


class EntrantQuerySet(models.QuerySet["Entrant"]):
    def attended(self) -> Self:
        """Leave out the entrants whose people have all left, been dropped or been suspended."""
        places = Place.objects.filter(entrant=OuterRef("id"))
        return self.filter(~Exists(places) | Exists(places.held().filter(member__account__is_active=True)))

    def eligible(self) -> Self:
        """Keep the entrants that may play: attended, and neither withdrawn nor disqualified."""
        return self.attended().filter(is_withdrawn=False, disqualified_for="")


class Entrant(models.Model):
    competition = models.ForeignKey(Competition, models.PROTECT, related_name="entrants")
    key = models.CharField(max_length=40)
    """The entrant's name in stored games, which never changes. A house bot's is its built-in name."""
    name = models.CharField(max_length=150)
    """The name that every route shows: an account's, or an alias."""
    is_name_fixed = models.BooleanField(default=False)
    """Whether a teacher has kept its own people from changing the name."""
    is_house_bot = models.BooleanField(default=False)
    is_withdrawn = models.BooleanField(default=False)
    """Whether its own people took it out of the table. `eligible` knows the other reasons not to play."""
    disqualified_for = models.TextField(blank=True)
    invitation = models.CharField(max_length=32, default=new_secret, db_index=True)
    """The code whose holder can join those who share this entrant."""

    objects = EntrantQuerySet.as_manager()

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["competition", "key"], name="one_entrant_for_a_key"),
            models.UniqueConstraint(fields=["competition", "name"], name="one_entrant_for_a_name"),
        ]

    @property
    def members(self) -> "MemberQuerySet":
        """The entrant's team as it is now, without those who have left or been dropped."""
        return Member.objects.filter(id__in=self.places.held().values("member"))

    @property
    def is_attended(self) -> bool:
        return Entrant.objects.filter(id=self.id).attended().exists()

    @property
    def standstill(self) -> str:
        """Why the entrant may not play, in a word, or nothing if it may."""
        if self.disqualified_for:
            return "disqualified"
        if self.is_withdrawn:
            return "withdrawn"
        return "" if self.is_attended else "inactive"


class MemberQuerySet(models.QuerySet["Member"]):
    def present(self) -> Self:
        return self.filter(is_dropped=False)

    def on_roster(self) -> Self:
        return self.exclude(roster_id="")

    def listed(self) -> Self:
        """Leave out what remains of a row that has been merged into another record of the same person."""
        return self.exclude(roster_id="", account=None)

    def students(self) -> Self:
        """Keep the present students. An organiser is one only if the roster says so."""
        return self.present().filter(role=Role.STUDENT).exclude(roster_id="", account__is_organiser=True)

    def staff(self) -> Self:
        return self.present().exclude(role=Role.STUDENT)

    def teachers(self) -> Self:
        """Keep the teachers who can sign in."""
        return self.present().filter(role=Role.TEACHER, account__is_active=True)


class Member(models.Model):
    """One person in one community, for good. A roster's row has no account until it is claimed."""

    community = models.ForeignKey(Community, models.PROTECT, related_name="members")
    key = models.CharField(max_length=40, default=new_member_key, unique=True)
    """The person's name in files and in the log, which never changes and says nothing about them."""
    account = models.ForeignKey(Account, models.PROTECT, null=True, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role, default=Role.STUDENT)
    given_role = models.CharField(max_length=16, choices=Role, blank=True)
    """The role that a teacher last gave the person here. No course platform raises them above it."""
    is_dropped = models.BooleanField(default=False)
    """Whether the person has been removed. Their places are kept, so that they can be brought back."""
    roster_id = models.CharField(max_length=100, blank=True)
    roster_name = models.CharField(max_length=200, blank=True)
    roster_email = models.CharField(max_length=254, blank=True)
    alias = models.CharField(max_length=150)
    """What the person's entrants are called in a course, in every assignment."""
    invitation = models.CharField(max_length=32, default=new_secret, db_index=True)
    """The code whose holder can claim this row of the roster."""

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["community", "account"], name="one_member_for_an_account"),
            models.UniqueConstraint(
                fields=["community", "roster_id"], condition=~Q(roster_id=""), name="one_member_for_an_id"
            ),
        ]

    def save(self, *given: Any, **named: Any) -> None:
        self.alias = self.alias or new_alias(set(self.community.members.values_list("alias", flat=True)))
        super().save(*given, **named)

    @property
    def name(self) -> str:
        """What staff call the person."""
        return self.roster_name or self.roster_id or (self.account.username if self.account else self.alias)

    def entrant_in(self, competition: Competition) -> Entrant | None:
        """Return the person's entrant in a competition, which a dropped person still has."""
        return competition.entrants.filter(places__member=self, places__state=Place.State.CURRENT).first()


class PlaceQuerySet(models.QuerySet["Place"]):
    def current(self) -> Self:
        return self.filter(state=Place.State.CURRENT)

    def held(self) -> Self:
        """Keep the current places of those who have not been dropped."""
        return self.current().filter(member__is_dropped=False)


class Place(models.Model):
    """A member's tie to an entrant. Whoever joined it earlier has the lower id."""

    class State(models.TextChoices):
        CURRENT = "current"
        KEPT = "kept"
        """The state of a place whose member was the last to leave the entrant, and can have it back."""
        PAST = "past"

    member = models.ForeignKey(Member, models.PROTECT, related_name="places")
    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="places")
    competition = models.ForeignKey(Competition, models.PROTECT, related_name="places")
    """The entrant's competition, repeated here so that the database can hold a member to one entrant."""
    state = models.CharField(max_length=16, choices=State, default=State.CURRENT)

    objects = PlaceQuerySet.as_manager()

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["member", "entrant"], name="one_place_in_an_entrant"),
            models.UniqueConstraint(
                fields=["member", "competition"], condition=Q(state="current"), name="one_current_place"
            ),
        ]

    @property
    def is_current(self) -> bool:
        return self.state == Place.State.CURRENT
