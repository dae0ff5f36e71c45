"""Courses, their assignments, and what decides each student's deadline and hand-in."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone

from diam_arena.course.kit import new_seed
from diam_arena.course.rubric.assignment import Assignment, assignment_from
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.people.models import Entrant, Member
from diam_arena.site.uploads.models import Version

YEARS = range(2000, 3000)
"""The years that a date can have. Any other was typed with too few digits, or too many."""


def table_in(text: str) -> dict[str, Any]:
    """Read an assignment's stored text. On a site, one that names no libraries allows the starters' alone."""
    return {"libraries": {}, **tomllib.loads(text)}


@lru_cache(64)
def assignment_in(text: str) -> Assignment:
    return assignment_from(table_in(text), "The assignment")


def rubric_in(text: str) -> Assignment:
    return assignment_from(assignment_in(text).for_students(), "The assignment's rubric")


class Course(models.Model):
    """A class and its assignments."""

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=100)
    time_zone = models.CharField(max_length=64, default="UTC")
    community = models.OneToOneField(Community, models.PROTECT, related_name="course")
    ends_on = models.DateField(null=True, blank=True)
    """The course's last day, on its own clock."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def has_ended(self) -> bool:
        return self.ends_on is not None and self.ends_on < timezone.localdate(timezone=self.zone)

    def assignments(self, *, removed: bool = False) -> "models.QuerySet[Coursework]":
        own = Coursework.objects.filter(competition__community=self.community_id)
        return own.filter(removed_at__isnull=not removed).select_related("competition").order_by("id")


class Coursework(models.Model):
    """One assignment of a course. Its competition has the opening and closing dates, and the teams."""

    competition = models.OneToOneField(Competition, models.PROTECT, related_name="coursework")
    text = models.TextField()
    """The assignment as TOML, less all that is private: it has no seed and no path."""
    seed = models.BigIntegerField(default=new_seed)
    """The seed that chooses the graded openings. Only a teacher's export shows it."""
    copied_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="copies")
    removed_at = models.DateTimeField(null=True)
    """When a teacher removed the assignment. Nobody can see it then, and all that it had is kept."""

    @property
    def course(self) -> Course:
        return self.competition.community.course

    @property
    def assignment(self) -> Assignment:
        """The assignment as the handout and the kit describe it."""
        return assignment_in(self.text)

    @property
    def rubric(self) -> Assignment:
        """The assignment as the kit's rubric.toml has it, by which uploads are scored."""
        return rubric_in(self.text)

    @property
    def late_rule(self) -> str:
        """What late work loses, in words that hold whatever a student's deadline is."""
        return replace(self.assignment.late, deadline=None).description

    @property
    def fingerprint(self) -> str:
        """A text that changes with the assignment, its seed, or any of its private files."""
        files = sorted(self.private_files.values_list("rung", "sha256", "file_name"))
        return sha256(repr((self.text, self.seed, files)).encode()).hexdigest()

    def earlier_years(self) -> Iterator["Coursework"]:
        each = self
        while each.copied_from:
            yield (each := each.copied_from)

    @property
    def has_opened(self) -> bool:
        opens_at = self.competition.opens_at
        return opens_at is None or opens_at <= timezone.now()

    @property
    def deadline(self) -> datetime | None:
        """The deadline of those who have no extension. One that names no zone is in the competition's."""
        written = self.assignment.late.deadline
        return written and written.replace(tzinfo=written.tzinfo or self.competition.zone).astimezone(UTC)

    @cached_property
    def extended(self) -> dict[int, "Extension"]:
        """The extensions that end after the common deadline, by their member's id."""
        common = self.deadline or self.competition.closes_at
        return {each.member_id: each for each in self.extensions.all() if common and each.until > common}

    def extension_of(self, member: Member | None) -> "Extension | None":
        return self.extended.get(member.id) if member else None

    def deadline_for(self, member: Member | None) -> datetime | None:
        extension = self.extension_of(member)
        return extension.until if extension and self.deadline else self.deadline

    def closes_for(self, member: Member | None) -> datetime | None:
        """Return when a member's uploads end. After an extension they have the usual time for late work."""
        closes_at, extension = self.competition.closes_at, self.extension_of(member)
        if not (closes_at and extension):
            return closes_at
        if not self.deadline:
            return extension.until
        return extension.until + max(closes_at - self.deadline, self.assignment.late.grace)

    @property
    def last_deadline(self) -> datetime | None:
        """The latest deadline of any student who has not been dropped."""
        extended = self.competition.community.members.students().filter(id__in=self.extended)
        return max(filter(None, map(self.deadline_for, [None, *extended])), default=None)

    def has_closed_for(self, member: Member | None) -> bool:
        closes_at = self.closes_for(member)
        return closes_at is not None and closes_at <= timezone.now()

    def dates_for(self, member: Member | None) -> dict[str, Any]:
        """Return a member's own dates, for a page."""
        return {
            "deadline": self.deadline_for(member),
            "closes_at": self.closes_for(member),
            "extension": self.extension_of(member),
            "has_closed": self.has_closed_for(member),
        }

    def late_by(self, moment: datetime, member: Member | None) -> timedelta | None:
        """Return how late a moment is for a member, or None. As in `grade`, only whole seconds count."""
        deadline = self.deadline_for(member)
        return (deadline and max(moment.replace(microsecond=0) - deadline, timedelta())) or None

    def fixes_team_of(self, members: Iterable[Member | None]) -> bool:
        """Whether time is up for any of these members, so that no team of theirs can change.

        Otherwise a student with an extension could pick up work that a classmate had finished.
        """
        return any(self.late_by(timezone.now(), each) or self.has_closed_for(each) for each in members)


class Extension(models.Model):
    """One student's own deadline. If the assignment has no deadline, it is the end of their uploads."""

    coursework = models.ForeignKey(Coursework, models.CASCADE, related_name="extensions")
    member = models.ForeignKey(Member, models.PROTECT, related_name="extensions")
    until = models.DateTimeField()
    reason = models.CharField(max_length=500, blank=True)
    """Words that only this student and the staff see."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["coursework", "member"], name="one_extension_for_a_member")
        ]


class Pick(models.Model):
    """An entrant's choice of the version to hand in, which holds until its next.

    Earlier ones stay, since a team-mate whose uploads have ended keeps what held then.
    """

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="picks")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="picks")
    """The version, or None to undo the choice."""
    at = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField(null=True)
    """The chooser's own deadline then. A team-mate with an earlier one has not agreed to be late."""


class PrivateFile(models.Model):
    """A private rung's bot, or the private book, as staff uploaded it. The runner gives it its verdict.

    A row is never changed to ask for another check, but replaced. So a verdict is always about its own file.
    """

    class Status(models.TextChoices):
        WAITING = "waiting"
        PASSED = "passed"
        FAILED = "failed"

    BOOK = ""

    coursework = models.ForeignKey(Coursework, models.CASCADE, related_name="private_files")
    rung = models.CharField(max_length=500, blank=True)
    """The rung's name, or BOOK."""
    file_name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    detail = models.TextField(blank=True)
    entry = models.TextField(blank=True)
    """Where a rung's bot is within the runner's unpacked copy."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["coursework", "rung"], name="one_file_for_a_rung")
        ]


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
