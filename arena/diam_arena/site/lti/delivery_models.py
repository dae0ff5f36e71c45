"""What has been sent to a platform's gradebook, and what waits to be."""

from datetime import timedelta
from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from diam_arena.site.courses.models import Coursework
from diam_arena.site.lti.models import CourseLink, path_of
from diam_arena.site.people.models import Member


class Tried(models.Model):
    """Something that is tried again after a pause."""

    failures = models.PositiveIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)
    pause = models.PositiveIntegerField(default=0)
    """How many seconds to wait after `failed_at`."""
    trouble = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_paused(self) -> bool:
        """Whether the pause lasts. A clock that is set back to before its start ends it."""
        start = self.failed_at
        return start is not None and start <= timezone.now() < start + timedelta(seconds=self.pause)


UNTRIED = {"failures": 0, "failed_at": None, "pause": 0, "trouble": ""}


class SendingState(Tried):
    """How a course's platform has answered lately. While it is paused, nothing is sent."""

    course_link = models.OneToOneField(CourseLink, models.CASCADE, related_name="sending_state")
    is_throttled = models.BooleanField(default=False)
    """Whether the platform asked for the pause, so that no teacher can cut it short."""
    looked_for = models.TextField(blank=True)
    """The releases for which the gradebook was last searched for columns."""
    emptied = models.JSONField(default=dict)
    """By a column's path, the latest timestamp of its deleted deliveries. A new one must come after it."""


class Delivery(Tried):
    """One cell of a gradebook, and the grade that belongs in it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ARRIVED = "arrived"
        REFUSED = "refused"
        NO_COLUMN = "no column"

    course_link = models.ForeignKey(CourseLink, models.CASCADE, related_name="deliveries")
    column = models.TextField()
    subject = models.TextField()
    coursework = models.ForeignKey(Coursework, models.CASCADE, related_name="deliveries")
    member = models.ForeignKey(Member, models.CASCADE, related_name="deliveries")
    revision = models.PositiveIntegerField(default=0)
    points = models.FloatField(null=True)
    """The points, or None to empty the cell."""
    maximum = models.FloatField(null=True)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    changed_at = models.DateTimeField(default=timezone.now)
    """When the grade changed, or a teacher asked to send this one again."""
    stamp = models.DateTimeField(null=True)
    """The timestamp of the latest request. It is stored before that is sent, and only ever rises."""
    arrived_at = models.DateTimeField(null=True)

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(
                fields=["course_link", "column", "subject"], name="one_delivery_for_a_cell"
            )
        ]

    @property
    def place(self) -> tuple[str, str]:
        return path_of(self.column), self.subject
