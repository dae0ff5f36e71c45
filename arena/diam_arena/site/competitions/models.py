"""Competitions, and their communities. The web process writes them."""

import secrets
from typing import Any
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone


def new_secret() -> str:
    return secrets.token_hex(16)


class Community(models.Model):
    """The people of one course, or of one competition that belongs to none, and how they get in."""

    class Admission(models.TextChoices):
        OPEN = "open"
        INVITATION = "invitation"
        ROSTER = "roster"

    admission = models.CharField(max_length=16, choices=Admission, default=Admission.OPEN)
    invitation = models.CharField(max_length=32, default=new_secret)

    @property
    def is_course(self) -> bool:
        return hasattr(self, "course")

    @property
    def home(self) -> Any:
        """The course or the lone competition whose people these are. Either has a slug and a title."""
        return self.course if self.is_course else self.competitions.get()


class Competition(models.Model):
    community = models.ForeignKey(Community, models.PROTECT, related_name="competitions")
    slug = models.SlugField(unique=True)
    """The competition's short name, which names a folder and never changes."""
    title = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    """The organisers' own words about the competition, in Markdown."""
    rules = models.JSONField(default=dict)
    """The competition's settings, as a league file has them: players, limits, book and packages."""
    languages = models.JSONField(default=list)
    """The languages that bots may be written in. Empty allows any."""
    libraries = models.JSONField(default=dict)
    """The LibraryRule. In a course it is the assignment's."""
    anchor = models.CharField(max_length=40, default="random")
    """The house bot whose rating is fixed."""
    opens_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    is_public = models.BooleanField(default=True)
    team_size = models.PositiveSmallIntegerField(default=4)
    """How many people may share an entrant."""
    seed = models.CharField(max_length=32, default=new_secret)
    """The ladder's secret seed, which no route shows."""
    unrated_seed = models.CharField(max_length=32, default=new_secret)
    follows = models.ForeignKey("self", models.PROTECT, null=True, related_name="sequels")
    """The earlier competition whose next season this competition is."""

    def save(self, *given: Any, **named: Any) -> None:
        """Save the competition. One that was given no community gets its own."""
        if not hasattr(self, "community"):
            self.community = Community.objects.create()
        super().save(*given, **named)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def players(self) -> int:
        return int(self.rules.get("players", 2))

    @property
    def is_course(self) -> bool:
        return hasattr(self, "coursework")

    @property
    def has_opened(self) -> bool:
        return self.opens_at is None or self.opens_at <= timezone.now()

    @property
    def is_open(self) -> bool:
        return self.has_opened and not self.has_closed

    @property
    def has_closed(self) -> bool:
        return self.closes_at is not None and self.closes_at <= timezone.now()
