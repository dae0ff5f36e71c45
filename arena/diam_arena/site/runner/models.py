"""What the runner tells the pages about itself."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

_SILENCE = timedelta(seconds=30)


class RunnerStatus(models.Model):
    """The runner's state, in one row that it writes every few seconds."""

    seen_at = models.DateTimeField()
    workers = models.JSONField(default=list)
    """The workers, each with the fields of a WorkerStatus."""
    activity = models.TextField(blank=True)
    trouble = models.TextField(blank=True)
    """What is wrong with the machine, for organisers. Play is paused while it lasts."""
    jobs = models.JSONField(default=list)
    """The first jobs of the queue, each with the fields of a JobStatus."""
    stall = models.TextField(blank=True)
    """Why work is not moving, if it is not."""


def live_runner() -> RunnerStatus | None:
    return RunnerStatus.objects.filter(seen_at__gt=timezone.now() - _SILENCE).first()
