"""Competitions, those who take part, and what they upload. The web process writes all but a verdict."""

import re
import secrets
from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from diam_arena.site.models.accounts import Account


def new_secret() -> str:
    return secrets.token_hex(16)


ENTRANT_KEY = re.compile(r"e-[0-9a-f]{12}")


def new_entrant_key() -> str:
    return f"e-{secrets.token_hex(6)}"


class Competition(models.Model):
    class Admission(models.TextChoices):
        OPEN = "open"
        INVITATION = "invitation"
        ROSTER = "roster"

    slug = models.SlugField(unique=True)
    """It names a folder, and never changes."""
    title = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    """In Markdown."""
    rules = models.JSONField(default=dict)
    """Settings as a league file has them: players, limits, book and packages."""
    languages = models.JSONField(default=list)
    """Empty allows any."""
    anchor = models.CharField(max_length=40, default="random")
    """The house bot whose rating is fixed."""
    opens_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    is_public = models.BooleanField(default=True)
    admission = models.CharField(max_length=16, choices=Admission, default=Admission.OPEN)
    invitation = models.CharField(max_length=32, default=new_secret)
    team_size = models.PositiveSmallIntegerField(default=4)
    """How many people may share an entrant."""
    seed = models.CharField(max_length=32, default=new_secret)
    """Of the ladder. No route shows it."""
    unrated_seed = models.CharField(max_length=32, default=new_secret)
    follows = models.ForeignKey("self", models.PROTECT, null=True, related_name="sequels")
    """The season from which it was started."""

    @property
    def is_open(self) -> bool:
        now = timezone.now()
        return (self.opens_at is None or self.opens_at <= now) and not self.has_closed

    @property
    def has_closed(self) -> bool:
        return self.closes_at is not None and self.closes_at <= timezone.now()


class Entrant(models.Model):
    competition = models.ForeignKey(Competition, models.PROTECT, related_name="entrants")
    key = models.CharField(max_length=40)
    """Its name in stored games, which never changes. A house bot's is its built-in name."""
    name = models.CharField(max_length=150)
    """What every route shows: an account's name, or an alias."""
    is_house_bot = models.BooleanField(default=False)
    is_withdrawn = models.BooleanField(default=False)
    disqualified_for = models.TextField(blank=True)
    invitation = models.CharField(max_length=32, default=new_secret, db_index=True)
    """Its holder can join those who share this entrant."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["competition", "key"], name="one_entrant_for_a_key"),
            models.UniqueConstraint(fields=["competition", "name"], name="one_entrant_for_a_name"),
        ]


class Member(models.Model):
    """One person in one competition. A roster's row has no account until it is claimed."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="members")
    account = models.ForeignKey(Account, models.PROTECT, null=True, related_name="memberships")
    entrant = models.ForeignKey(Entrant, models.PROTECT, null=True, related_name="members")
    roster_id = models.CharField(max_length=100, blank=True)
    roster_name = models.CharField(max_length=200, blank=True)
    roster_email = models.CharField(max_length=254, blank=True)
    invitation = models.CharField(max_length=32, default=new_secret, db_index=True)
    """Its holder can claim the roster's row."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["competition", "account"], name="one_member_for_an_account")
        ]


class Version(models.Model):
    """One upload, or a house bot. The runner gives it its verdict, and the fields from `status` on."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        CHECKING = "checking"
        ACTIVE = "active"
        REJECTED = "rejected"
        RETIRED = "retired"
        """It passed its check, and another version plays now."""

    UNDECIDED = (Status.WAITING, Status.CHECKING)

    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="versions")
    uploaded_by = models.ForeignKey(Account, models.PROTECT, null=True, related_name="uploads")
    uploaded_at = models.DateTimeField(default=timezone.now)
    file_name = models.CharField(max_length=255, blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.BigIntegerField(default=0)
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING, db_index=True)
    digest = models.CharField(max_length=200, blank=True)
    """Its version in stored games. Uploads of identical files have the same, and so share their games."""
    detail = models.TextField(blank=True)
    """For its owner: the cause and the cure of a rejection, or what was made of untidy work."""
    steps = models.JSONField(default=list)
    """For its owner: the steps of its check so far, as `check --json` gives them."""
    lacks_toolchain = models.BooleanField(default=False)
    """Its last check could not begin, since the server does not have its language."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(
                fields=["entrant"], condition=models.Q(status="active"), name="one_active_version"
            )
        ]


class OrganiserAction(models.Model):
    account = models.ForeignKey(Account, models.PROTECT, null=True, related_name="actions")
    """None for one made with `diam-arena admin`."""
    competition = models.ForeignKey(Competition, models.PROTECT, null=True, related_name="actions")
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
