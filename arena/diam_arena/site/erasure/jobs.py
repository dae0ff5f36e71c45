"""The runner's part in erasure. All other work stops meanwhile, so that none can write anything back."""

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import Future

from django.db import connection

from diam_arena.site.erasure import expiry, notes
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.erasure.work import erase_all
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner import apart
from diam_arena.system.folders import cache_folder

_LOOK_EVERY = 0.5
_BETWEEN = 60.0
"""The seconds after one erasure in which further ones are gathered, since each stops all other work."""
_AFTER_TROUBLE = 600.0
_LONGEST_WAIT_FOR_JOBS = 600.0


class Eraser:
    def __init__(self, folder: SiteFolder, log: Callable[[str], None]) -> None:
        self._folder, self._log = folder, log
        self._looked_at = self._counted_at = self._failed_at = -math.inf
        self._stopped_at: float | None = None
        self._work: Future[bool] | None = None

    def step(self, stop_all: Callable[[], None]) -> bool:
        """Go on with any erasure, and say whether all other work must wait for it."""
        now = time.monotonic()
        if self._stopped_at is None:
            if not self._is_wanted(now):
                return False
            self._stopped_at = now
            stop_all()
        if self._work is None:
            if not apart.is_any_at_work():
                self._work = apart.in_thread(self._erase, Future())
            elif now > self._stopped_at + _LONGEST_WAIT_FOR_JOBS:
                self._log("A job would not end for an erasure, so the runner starts again.")
                os._exit(1)
        elif self._work.done():
            work, self._work, self._stopped_at = self._work, None, None
            if work.exception() or not work.result():
                self._failed_at = now
                # An error here is the database's own, so it is on no page.
                self._looked_at = now + (_AFTER_TROUBLE if work.exception() else 0)
                self._log("An erasure could not be finished, and will be tried again. Its page says why.")
            else:
                self._looked_at = now + _BETWEEN
                self._log("An erasure is complete.")
        return True

    def _is_wanted(self, now: float) -> bool:
        if now < self._looked_at + _LOOK_EVERY:
            return False
        self._looked_at = now
        if now > self._counted_at + expiry.COUNTED_EVERY.total_seconds():
            self._counted_at = now
            notes.note(self._folder, "caches", str(cache_folder()))
            expiry.count_down()
        wanted = Erasure.objects.filter(finished_at=None)
        return (wanted.filter(trouble="") if now < self._failed_at + _AFTER_TROUBLE else wanted).exists()

    def _erase(self) -> bool:
        try:
            return erase_all(self._folder)
        finally:
            connection.close()
