"""Erasures, people's former names, and the courses that are set to erase themselves."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community
from diam_arena.site.courses.models import Course
from diam_arena.site.people.models import Member


class Erasure(models.Model):
    """One erasure, which the runner carries out. The row stays as its record, and names no person."""

    class Kind(models.TextChoices):
        ACCOUNT = "account"
        MEMBER = "member"
        COMPETITION = "competition"
        COMMUNITY = "community"

    kind = models.CharField(max_length=16, choices=Kind)
    number = models.BigIntegerField()
    """The id of what is erased."""
    title = models.CharField(max_length=200)
    """What is erased, like "a student of Algorithms"."""
    community = models.ForeignKey(Community, models.SET_NULL, null=True, related_name="erasures")
    by = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)
    traces = models.JSONField(null=True)
    """By a competition's slug, the keys of the entrants to blank out. It is None until the rows are gone."""
    trouble = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True, db_index=True)


class Expiry(models.Model):
    """A course's setting to erase itself, and how long its teachers have been warned."""

    course = models.OneToOneField(Course, models.CASCADE, related_name="expiry")
    days = models.PositiveIntegerField()
    """How long the course is kept after its last day."""
    warned_of = models.DateField(null=True)
    """The last day of keeping that the warning is about, or None while there is no warning."""
    counted_at = models.DateTimeField(null=True)
    """When `stood` was last brought up to date. It is None until a teacher has been shown the warning."""
    stood = models.DurationField(default=timedelta)
    """For how long the warning has stood since then, while the server ran."""


class FormerName(models.Model):
    """A name, id or address that a member had before a correction, by which others may have named them."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    text = models.TextField()


@receiver(pre_save, sender=Member)
def _keep_former_names(instance: Member, **_: Any) -> None:
    for row in Member.objects.filter(id=instance.id or 0).values("roster_id", "roster_name", "roster_email"):
        for field, old in row.items():
            # A record that is emptied has passed its row on to another.
            if old and getattr(instance, field) not in (old, ""):
                FormerName.objects.get_or_create(member=instance, text=old)
