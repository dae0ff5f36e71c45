"""Assignments, and the scores of uploads."""

import tomllib
from datetime import datetime, timedelta
from functools import lru_cache

from django.db import models
from django.utils import timezone

from diam_arena.course.grading.lateness import after
from diam_arena.course.rubric.assignment import Assignment, assignment_from
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.uploads.models import Version


@lru_cache(64)
def _parsed(text: str) -> Assignment:
    return assignment_from(tomllib.loads(text), "The course's assignment")


class Course(models.Model):
    """A community with any number of assignments. The web process writes it."""

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=100)
    time_zone = models.CharField(max_length=64, default="UTC")
    community = models.OneToOneField(Community, models.PROTECT, related_name="course")


class Coursework(models.Model):
    """One assignment of a course, which is played as a competition. The web process writes it."""

    competition = models.OneToOneField(Competition, models.PROTECT, related_name="coursework")
    text = models.TextField()
    """The assignment as TOML, less all that is private. The seed and the paths are never stored."""

    @property
    def course(self) -> Course:
        return self.competition.community.course

    @property
    def assignment(self) -> Assignment:
        """The assignment as the handout and the kit describe it."""
        return _parsed(self.text)

    @property
    def rubric(self) -> Assignment:
        """The assignment as the kit's rubric.toml has it, by which uploads are scored."""
        return assignment_from(self.assignment.for_students(), "The course's rubric")

    @property
    def deadline(self) -> datetime | None:
        """The assignment's deadline. One that names no time zone is in the competition's."""
        written = self.assignment.late.deadline
        return written and written.replace(tzinfo=written.tzinfo or self.competition.zone)

    @property
    def is_past_deadline(self) -> bool:
        return bool(self.late_by(timezone.now()))

    def time_of(self, moment: datetime) -> datetime:
        """Return a moment as `grade` is told it: on the competition's clock, in whole seconds."""
        return moment.astimezone(self.competition.zone).replace(microsecond=0)

    def late_by(self, moment: datetime) -> timedelta | None:
        """Return how long after the deadline a moment is, as `grade` counts it, or None."""
        if not (deadline := self.deadline):
            return None
        return max(after(self.time_of(moment), deadline), timedelta()) or None


class Score(models.Model):
    """An upload's grade on the public seed. The runner writes it, and a new rubric deletes it."""

    version = models.OneToOneField(Version, models.PROTECT, related_name="score")
    status = models.CharField(max_length=16)
    """The upload's status as in grades.csv. It is never `pending`, since a pending upload has no Score."""
    points = models.FloatField(null=True)
    maximum = models.FloatField()
    passed_check = models.BooleanField()
    problem = models.TextField(blank=True)
    items = models.JSONField(default=list)
    """The rubric's items, each with its title, points, maximum and reason."""
    causes = models.JSONField(default=dict)
    """The causes of the upload's failures, each with its cure."""


def coursework_of(competition: Competition) -> Coursework | None:
    return getattr(competition, "coursework", None)


def score_of(version: Version) -> Score | None:
    return getattr(version, "score", None)
