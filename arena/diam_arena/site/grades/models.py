"""A class's grading, each student's draft and released grade, and what staff and students add to them."""

from typing import ClassVar

from django.db import models
from django.utils import timezone

from diam_arena.course.feedback.pages import number
from diam_arena.site.accounts.models import Account
from diam_arena.site.courses.models import Coursework
from diam_arena.site.people.models import Member
from diam_arena.site.uploads.models import Version


class Snapshot(models.Model):
    """The work and the assignment as one press of the Grade button found them.

    The runner exports them to a folder. Marks, overrides and extensions are applied to that folder from then
    on, so that a decision on one student never brings in new work or a new rubric.
    """

    coursework = models.ForeignKey(Coursework, models.CASCADE, related_name="snapshots")
    asked_at = models.DateTimeField(default=timezone.now)
    fingerprint = models.CharField(max_length=128, blank=True)
    """The assignment's fingerprint. It is empty until the folder has been written."""
    students = models.JSONField(default=dict)
    """By the member's key: their `id` in the export, and the `work` that they handed in."""
    columns = models.JSONField(default=list)
    """The items' columns in grades.csv."""
    most_points = models.FloatField(default=0)
    """The most that can be earned, with any bonus."""


class Grading(models.Model):
    """Where the grading of one assignment stands."""

    coursework = models.OneToOneField(Coursework, models.CASCADE, related_name="grading")
    snapshot = models.ForeignKey(Snapshot, models.SET_NULL, null=True, related_name="+")
    """The snapshot that the drafts come from."""
    wanted = models.ForeignKey(Snapshot, models.SET_NULL, null=True, related_name="+")
    """The snapshot that is being graded. It takes the other's place when that is done."""
    decisions = models.PositiveIntegerField(default=0)
    """The number of the staff's latest decision, such as a mark, an override or an extension."""
    applied = models.PositiveIntegerField(default=0)
    """The number of the latest decision that the drafts include."""
    stage = models.CharField(max_length=200, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    trouble = models.TextField(blank=True)
    has_given_up = models.BooleanField(default=False)
    """Whether the trouble is one that staff must mend, so that the runner waits for their next step."""
    graded_at = models.DateTimeField(null=True)
    notes = models.JSONField(default=list)
    released_at = models.DateTimeField(null=True)
    release_after = models.PositiveIntegerField(default=0)
    """The number of the decision that a teacher's release waits for, or 0."""
    shows_replays_early = models.BooleanField(default=False)
    """Whether the teacher lets students see the replays while someone can still hand in on time."""
    replays_seen_at = models.DateTimeField(null=True)
    """When a student first opened the replays, and so saw the private openings."""

    @property
    def is_behind(self) -> bool:
        """Whether the drafts lack a grading or a decision that has been asked for."""
        return bool(self.wanted_id or (self.snapshot_id and self.applied < self.decisions))

    @property
    def is_working(self) -> bool:
        return self.is_behind and not self.has_given_up

    @property
    def progress(self) -> str:
        """How far the runner is, in words. It is empty when there is nothing to do."""
        if not self.is_working:
            return ""
        if self.total:
            return f"{self.done:,} of {self.total:,} {self.stage}"
        return self.stage or "Waiting for its turn"


class Outcome(models.Model):
    """What the grader gave one student. All that the student sees of it stays as it was made."""

    member = models.ForeignKey(Member, models.PROTECT, related_name="outcomes")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="outcomes")
    """The latest snapshot that is known to give this outcome."""
    digest = models.CharField(max_length=64)
    """The hash of all that the student sees."""
    version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=16)
    points = models.FloatField(null=True)
    maximum = models.FloatField()
    cells = models.JSONField(default=dict)
    """The items' points, by their columns in grades.csv."""
    late = models.CharField(max_length=100, blank=True)
    reason = models.TextField(blank=True)
    problem = models.TextField(blank=True)
    choice = models.TextField(blank=True)
    """Which of several uploads counted, and why."""
    items = models.JSONField(default=list)
    """The rubric's items, each with its title, points, maximum and reason."""
    adjustments = models.JSONField(default=list)
    """What lateness and the overrides did, each with its title, points and reason."""
    causes = models.JSONField(default=dict)
    """The causes of the bot's failures, each with its cure."""

    @property
    def awaits_a_mark(self) -> bool:
        """Whether the bot has its points, so that only a mark can be keeping the total back."""
        is_settled = self.status in ("no_start", "no_code") or (self.status == "graded" and not self.problem)
        return self.points is None and is_settled

    @property
    def total(self) -> str:
        return "no points" if self.points is None else f"{number(self.points)} of {number(self.maximum)}"


class Feedback(models.Model):
    """The zip of an outcome's feedback pages and lost games. It has its own table, to keep lists quick."""

    outcome = models.OneToOneField(Outcome, models.CASCADE, related_name="feedback")
    archive = models.BinaryField()


class Grade(models.Model):
    """One student's grade for one assignment: the draft that staff see, and what the student sees."""

    coursework = models.ForeignKey(Coursework, models.CASCADE, related_name="grades")
    member = models.ForeignKey(Member, models.PROTECT, related_name="grades")
    draft = models.ForeignKey(Outcome, models.SET_NULL, null=True, related_name="draft_of")
    released = models.ForeignKey(Outcome, models.SET_NULL, null=True, related_name="released_as")
    revision = models.PositiveIntegerField(default=0)
    """A number that rises with each change to `released`, its withdrawal included."""
    revised_at = models.DateTimeField(null=True)
    decision = models.PositiveIntegerField(default=0)
    """The number of the latest decision on this student."""
    replay = models.PositiveIntegerField(default=0)
    """The number of the decision to play the games again, until they have been played."""
    attention = models.JSONField(default=list)
    """The grader's reasons for a look at the draft. They may name classmates, so they are for staff."""
    looked_at = models.JSONField(default=list)
    """The reasons for a look that staff have dealt with."""

    class Meta:
        constraints: ClassVar = [models.UniqueConstraint(fields=["coursework", "member"], name="one_grade")]


class Override(models.Model):
    grade = models.ForeignKey(Grade, models.CASCADE, related_name="overrides")
    table = models.JSONField()
    """The keys of its [[override]], but for those that the fields below hold."""
    reason = models.TextField()
    version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")
    """The upload to grade in place of the one that was handed in."""
    partner = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    is_withdrawn = models.BooleanField(default=False)

    @property
    def settings(self) -> dict[str, object]:
        """All that it sets, as the API takes it."""
        others = {"version": self.version_id, "partner": self.partner and self.partner.name}
        return dict(self.table) | {key: value for key, value in others.items() if value is not None}

    @property
    def summary(self) -> str:
        shown = {key: number(it) if isinstance(it, float) else it for key, it in self.settings.items()}
        if self.version:
            shown["version"] = f"v{self.version.number}"
        return ", ".join(key if value is True else f"{key} = {value}" for key, value in shown.items())


class Mark(models.Model):
    """The points for an item that staff mark, such as a report."""

    grade = models.ForeignKey(Grade, models.CASCADE, related_name="marks")
    item = models.CharField(max_length=500)
    points = models.FloatField()
    maximum = models.FloatField()
    """What the item is worth, of which `points` is a share."""
    comment = models.CharField(max_length=500, blank=True)
    by = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints: ClassVar = [models.UniqueConstraint(fields=["grade", "item"], name="one_mark")]

    @property
    def points_text(self) -> str:
        return number(self.points)


class Event(models.Model):
    """A line of a grade's history."""

    grade = models.ForeignKey(Grade, models.CASCADE, related_name="events")
    by = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    """Who acted, or None for the grader."""
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
    is_for_student = models.BooleanField(default=False)


class Appeal(models.Model):
    """A student's question about their released grade, and its answer."""

    grade = models.ForeignKey(Grade, models.CASCADE, related_name="appeals")
    asked_at = models.DateTimeField(default=timezone.now)
    question = models.TextField()
    points = models.FloatField(null=True)
    """The points that the student had when they asked."""
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)


class Likeness(models.Model):
    """A student's code that is like another author's."""

    coursework = models.ForeignKey(Coursework, models.CASCADE, related_name="likenesses")
    member = models.ForeignKey(Member, models.PROTECT, related_name="+")
    other = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    """The other author, in this course or an earlier one. It is None for code that comes with the arena."""
    source = models.CharField(max_length=300, blank=True)
    """The earlier course, or the arena's own code. It is empty for a classmate."""
    share = models.FloatField()
    sides = models.JSONField(default=list)
    """Each author's files, as the name, the lines to show, and the number of lines that did not fit."""
    digest = models.CharField(max_length=64)
    """The hash of the pair and its code, by which a later grading knows that it has been looked at."""
    is_looked_at = models.BooleanField(default=False)

    @property
    def other_name(self) -> str:
        if self.other is None:
            return self.source
        return f"{self.other.name}, of {self.source}" if self.source else self.other.name


class FilledGradebook(models.Model):
    """The gradebook that a teacher last had filled in, and what they must know before they upload it."""

    coursework = models.OneToOneField(Coursework, models.CASCADE, related_name="filled_gradebook")
    drafts = models.CharField(max_length=100)
    """The snapshot and the decision that its grades come from."""
    column = models.TextField()
    rows = models.PositiveIntegerField()
    notes = models.JSONField(default=list)
    questions = models.JSONField(default=list)
    """For each student who is left out: the member's id, their name, and what keeps them out."""
    content = models.TextField()
