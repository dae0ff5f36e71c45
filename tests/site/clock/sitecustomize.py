"""Moves the clock of a site's processes by the seconds in the file that MADE_UP_CLOCK names."""

import os
from datetime import datetime, timedelta
from pathlib import Path

if file := os.environ.get("MADE_UP_CLOCK"):
    from django.utils import timezone

    class Moved(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=float(Path(file).read_text()))

    timezone.datetime = Moved
