"""The limits of site.toml, as the features apply them."""

import math
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from diam_arena.site.config import SiteLimits
from diam_arena.site.refusals import TooLarge, TooOften
from diam_arena.text import count
from diam_arena.text import megabytes as megabytes

_HOUR = timedelta(hours=1)


def site_limits() -> SiteLimits:
    limits: SiteLimits = settings.SITE_CONFIG.limits
    return limits


def upload_too_large() -> TooLarge:
    return TooLarge(
        f"That is larger than the limit of {megabytes(site_limits().upload_size)} for an upload.",
        "Send only the bot's source, without build folders, libraries or a virtual environment.",
    )


def limit_hourly(earlier: QuerySet[Any], time_field: str, most: int, what: str) -> None:
    """Raise TooOften if `most` of the `earlier` rows are from the last hour."""
    now = timezone.now()
    recent = earlier.filter(**{f"{time_field}__gt": now - _HOUR}).order_by(f"-{time_field}")
    for oldest in recent.values_list(time_field, flat=True)[most - 1 : most]:
        seconds = math.ceil((oldest + _HOUR - now).total_seconds())
        wait = count(math.ceil(seconds / 60), "minute")
        raise TooOften(
            f"You have reached the limit of {most} {what} an hour.", f"Try again in {wait}.", seconds
        )
