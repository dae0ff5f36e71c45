"""The runner's sweeping of what can be made again, and of what deleted uploads have left."""

import math
import shutil
import time
from concurrent.futures import Future
from contextlib import suppress

from django.db import DatabaseError

from diam_arena.bots.builds.cache import prune
from diam_arena.site.folder import SiteFolder
from diam_arena.site.limits import site_limits
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.worker import lock_of
from diam_arena.site.storage.files import remove_scores_of_deleted, remove_unneeded_uploads
from diam_arena.site.uploads.models import Version
from diam_arena.site.uploads.quota import with_copies
from diam_arena.system.file_trees import remove
from diam_arena.system.folders import LockHeldError, cache_folder

_THOROUGH_EVERY = 30.0


class Sweeper:
    """Sweeps in the loop's thread, which alone begins jobs, so that no copy goes as a job takes it up."""

    def __init__(self, folder: SiteFolder) -> None:
        self._folder = folder
        self._thorough_at = -math.inf
        self._pruning: Future[None] | None = None

    def step(self, bots: Bots) -> None:
        self._remove_copies(bots, set(with_copies(Version.objects.all()).values_list("id", flat=True)))
        is_tight = shutil.disk_usage(self._folder.path).free < 2 * site_limits().free_for_uploads
        if is_tight or time.monotonic() > self._thorough_at + _THOROUGH_EVERY:
            self._thorough_at = time.monotonic()
            with suppress(OSError, DatabaseError):
                self._remove_what_was_deleted()
            if not self._pruning or self._pruning.done():
                self._pruning = bots.in_background(
                    lambda: site_limits().room_for_builds.prune(cache_folder())
                )

    def make_room(self, bots: Bots | None) -> None:
        """Remove all that is not in use just now, since the site's disk is full."""
        self._remove_copies(bots, set())
        with suppress(OSError, DatabaseError):
            if cache_folder().stat().st_dev == self._folder.path.stat().st_dev:
                prune(cache_folder(), 0)
            self._remove_what_was_deleted()

    def _remove_copies(self, bots: Bots | None, kept: set[int]) -> None:
        for place in list(self._folder.unpacked(0).parent.glob("[0-9]*")):
            number = int(place.name) if place.name.isdecimal() else None
            if number and number not in kept and not (bots and bots.needs_copy(number)):
                with suppress(OSError, LockHeldError), lock_of(place, wait=False):
                    remove(place)

    def _remove_what_was_deleted(self) -> None:
        remove_unneeded_uploads(self._folder)
        remove_scores_of_deleted(self._folder)
