"""A competition's rounds and finals."""

import secrets
from datetime import datetime
from hashlib import sha256
from typing import Any, ClassVar, Self

from django.db import models
from django.utils import timezone

from diam_arena.site.competitions.models import Competition, new_secret
from diam_arena.site.people.models import Entrant
from diam_arena.site.uploads.models import Version


def new_seed() -> int:
    """Draw a seed as large as `--seed` takes, so that anyone can make the round's openings again."""
    return secrets.randbelow(10**18)


class RoundQuerySet(models.QuerySet["Round"]):
    def planned(self) -> Self:
        return self.filter(status=Round.Status.PLANNED)

    def playing(self) -> Self:
        return self.filter(status=Round.Status.PLAYING)

    def unplayed(self) -> Self:
        """Keep the rounds that were cancelled before they began."""
        return self.filter(status=Round.Status.CANCELLED, finished_at=None, entries=None)

    def past_the_close(self, closes_at: datetime | None) -> Self:
        """Keep the planned rounds of series that such a closing date stops. A final's qualifier goes on."""
        if closes_at is None:
            return self.none()
        return self.planned().filter(weekly_at__isnull=False, cut_off__gt=closes_at, finals=None)


class Round(models.Model):
    """A round or a final. The web process plans it, and the runner fills in the fields from `status` on."""

    class Format(models.TextChoices):
        ROUND_ROBIN = "round-robin", "Round robin"
        SWISS = "swiss", "Swiss"
        KNOCKOUT = "knockout", "Knockout"

    class Status(models.TextChoices):
        PLANNED = "planned"
        PLAYING = "playing"
        FINISHED = "finished"
        CANCELLED = "cancelled"

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="rounds")
    number = models.PositiveIntegerField()
    """The round's number, which names a folder and never changes."""
    title = models.CharField(max_length=60, blank=True)
    format = models.CharField(max_length=16, choices=Format)
    openings = models.PositiveSmallIntegerField()
    """How many openings each meeting has."""
    cut_off = models.DateTimeField()
    weekly_at = models.TimeField(null=True)
    """When a weekly series' rounds fall, on the competition's clock. Only the series' last round has it."""
    planned_at = models.DateTimeField(default=timezone.now)
    seed = models.BigIntegerField(default=new_seed)
    salt = models.CharField(max_length=32, default=new_secret)
    passed_over = models.JSONField(default=list)
    """The versions that the round went on without, since they were not checked or built in time."""
    retries = models.JSONField(default=list)
    """The games to play again, named as for --retry. Each word makes a further run in the round's folder."""

    top = models.PositiveSmallIntegerField(null=True)
    """How many entrants qualify for a final. None means that the round is no final."""
    qualifier = models.ForeignKey("self", models.PROTECT, null=True, related_name="finals")
    """The round from which a final's entrants qualify, or None for the ladder."""
    has_house_bots = models.BooleanField(default=True)
    revealed = models.PositiveIntegerField(default=0)
    """How many of a final's games everyone may see, in the order of the show."""

    status = models.CharField(max_length=16, choices=Status, default=Status.PLANNED)
    awaited = models.JSONField(default=list)
    """The versions that the round waits for: they have no verdict, or cannot be run just now."""
    rules = models.JSONField(default=dict)
    """The competition's rules when the round began."""
    book = models.JSONField(null=True)
    """The round's own openings, once made. Empty if the round samples the competition's book."""
    book_size = models.PositiveIntegerField(default=0)
    """The `--size` for which `diam-arena book` makes all the round's openings."""
    games = models.PositiveIntegerField(default=0)
    length = models.PositiveIntegerField(default=0)
    """The most games that the round can come to have."""
    finished_at = models.DateTimeField(null=True)
    """When the round got its table, which it keeps even while some games are played again."""
    run = models.PositiveSmallIntegerField(default=1)
    """The run in the round's folder from which the round's table comes."""

    objects = RoundQuerySet.as_manager()

    class Meta:
        ordering = ("cut_off", "number")
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["competition", "number"], name="one_round_for_a_number")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_final(self) -> bool:
        return self.top is not None

    @property
    def name(self) -> str:
        return self.title or ("Final" if self.is_final else f"Round {self.number}")

    @property
    def seed_hash(self) -> str:
        return sha256(f"{self.salt}:{self.seed}".encode()).hexdigest()

    @property
    def is_hidden(self) -> bool:
        """Whether the round has, or will have, results that only teachers and organisers may see."""
        is_over = self.finished_at is not None and self.status != self.Status.PLAYING
        return self.is_final and not (is_over and self.revealed >= self.games)

    @property
    def is_struck_out(self) -> bool:
        return self.status == self.Status.CANCELLED

    @property
    def counts_for_the_season(self) -> bool:
        return bool(self.finished_at and self.games and not self.is_final and not self.is_struck_out)

    @property
    def shows_seed(self) -> bool:
        return self.finished_at is not None and not self.is_hidden


class RoundEntry(models.Model):
    """One frozen version in one round. The runner writes it."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="entries")
    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="entries")
    version = models.ForeignKey(Version, models.PROTECT, related_name="entries")
    seed = models.PositiveIntegerField()
    """The entry's place in the seeding, from 1."""
    rank = models.PositiveIntegerField(null=True)
    figures = models.JSONField(default=dict)
    """The entry's row of standings.csv."""
    digest = models.CharField(max_length=200, blank=True)
    """The version's digest when the round finished. Other packages, or an upgrade, may change that."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["round", "entrant"], name="one_entry_for_an_entrant")
        ]


class RoundSummary(models.Model):
    """What a finished round's page shows besides its rows. It may be large. Entrants go by their keys."""

    round = models.OneToOneField(Round, models.PROTECT, related_name="summary")
    data = models.JSONField()
