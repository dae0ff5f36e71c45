"""The ladder's ratings, and the games that people ask the runner for."""

from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.people.models import Entrant
from diam_arena.site.uploads.models import Version


class VersionRating(models.Model):
    """A version's rating, which the runner writes from the ladder's games alone.

    An entrant's row in the table is its active version's.
    """

    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="ratings")
    digest = models.CharField(max_length=200)
    games = models.IntegerField(default=0)
    wins = models.IntegerField(default=0)
    draws = models.IntegerField(default=0)
    forfeits = models.IntegerField(default=0)
    elo = models.FloatField(null=True)
    """The rating, which is None until the version's games support one."""
    elo_low = models.FloatField(null=True)
    elo_high = models.FloatField(null=True)
    is_unsure = models.BooleanField(default=True)
    error = models.FloatField(default=0)
    """The standard error against the version's own opponents, so the anchor has no part in it."""
    leads = models.IntegerField(null=True)
    """The id of the version in the table's next row, if this one is clearly the stronger."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["entrant", "digest"], name="one_rating_for_a_digest")
        ]


class RatingPoint(models.Model):
    """A point of an entrant's chart. The runner writes it."""

    version = models.ForeignKey(Version, models.PROTECT, related_name="points")
    at = models.DateTimeField(default=timezone.now)
    elo = models.FloatField()
    elo_low = models.FloatField()
    elo_high = models.FloatField()


class MatchRequest(models.Model):
    """An unrated match. The web process makes it, and the runner fills in `games` and `finished_at`."""

    asked_by = models.ForeignKey(Account, models.PROTECT, related_name="match_requests")
    asked_at = models.DateTimeField(default=timezone.now)
    version = models.ForeignKey(Version, models.PROTECT, related_name="matches_asked")
    rival = models.ForeignKey(Version, models.PROTECT, related_name="matches_given")
    games = models.JSONField(default=list)
    """The ids of the match's games, in the competition's folder of unrated games."""
    finished_at = models.DateTimeField(null=True, db_index=True)


class RetryRequest(models.Model):
    """Ladder games to play again. The web process makes it, and the runner fills in the rest."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="retries")
    word = models.CharField(max_length=200)
    """The games to play again, named as for --retry with the prefix. An entrant is named by its key."""
    asked_at = models.DateTimeField(default=timezone.now)
    outcome = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True, db_index=True)
