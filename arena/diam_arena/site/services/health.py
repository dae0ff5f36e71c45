"""Whether the runner is there."""

from datetime import timedelta

from django.utils import timezone

from diam_arena.site.models import RunnerStatus

_SILENCE = timedelta(seconds=30)


def live_runner() -> RunnerStatus | None:
    return RunnerStatus.objects.filter(seen_at__gt=timezone.now() - _SILENCE).first()
