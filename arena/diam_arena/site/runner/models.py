"""What the runner tells the pages about itself."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

_SILENCE = timedelta(seconds=30)


class RunnerStatus(models.Model):
    """One row, which the runner writes every few seconds."""

    seen_at = models.DateTimeField()
    workers = models.JSONField(default=list)
    """Each with the fields of a WorkerStatus."""
    activity = models.TextField(blank=True)
    trouble = models.TextField(blank=True)
    """With the machine, for organisers. Play is paused while it lasts."""


def live_runner() -> RunnerStatus | None:
    return RunnerStatus.objects.filter(seen_at__gt=timezone.now() - _SILENCE).first()
