"""Tells the pages that the runner is there, and how it is."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import DatabaseError
from django.utils import timezone

from diam_arena.site.runner.loop import Loop
from diam_arena.site.runner.models import RunnerStatus
from diam_arena.site.uploads.models import Version
from diam_arena.text import span

_LOOK_EVERY = 0.5
_WRITE_EVERY = 5.0
_SLOW = 60.0
_STUCK = 600.0
_JOBS_SHOWN = 10


def status_of(loop: Loop, silence: float = 0) -> dict[str, object]:
    """Return the fields of a RunnerStatus. `silence` is how many seconds ago the loop last went round."""
    workers, queue = loop.workers(), loop.queue
    stall = queue.stall if queue else ""
    if silence > _SLOW:
        stall = f"The runner has been busy with one thing for over {span(_SLOW)}."
    troubles = [loop.troubles.text()]
    if loop.is_open and not any(each.cores and not each.trouble for each in workers):
        troubles.append("The cluster has no worker that can play. Start one, and all goes on by itself.")
    return {
        "workers": [each._asdict() for each in workers],
        "jobs": [each._asdict() for each in queue.status[:_JOBS_SHOWN]] if queue else [],
        "stall": stall,
        "activity": loop.activity,
        "trouble": "\n".join(filter(None, troubles)).encode(errors="backslashreplace").decode(),
    }


def _await_house_bots() -> None:
    """Wait a few seconds at most for the house bots, so that a new site is healthy only with its table."""
    waiting = Version.objects.undecided().filter(entrant__is_house_bot=True)
    deadline = time.monotonic() + _WRITE_EVERY
    with suppress(DatabaseError):
        while waiting.exists() and time.monotonic() < deadline:
            time.sleep(0.1)


def keep_reporting(loop: Loop, log: Callable[[str], None]) -> None:
    """Write the runner's status, and end a loop that is stuck.

    It has a thread of its own, since the loop may wait long for a cluster.
    """

    def report() -> None:
        _await_house_bots()
        said, said_at, silence = None, 0.0, 0.0
        stepped_at = loop.stepped_at
        while True:
            status = status_of(loop, silence)
            gist = status["activity"], status["trouble"], status["stall"]
            if gist != said or time.monotonic() > said_at + _WRITE_EVERY:
                # On a full disk the site then looks unhealthy, which it is.
                with suppress(DatabaseError):
                    RunnerStatus(id=1, seen_at=timezone.now(), **status).save()
                    said, said_at = gist, time.monotonic()
            time.sleep(_LOOK_EVERY)
            # Counted in naps, so that a machine which was asleep is not taken for stuck.
            silence, stepped_at = (silence + _LOOK_EVERY) * (stepped_at == loop.stepped_at), loop.stepped_at
            if silence > _STUCK:
                log(f"The runner has done nothing for {_STUCK:.0f} s, so it starts again.")
                os._exit(1)

    threading.Thread(target=report, daemon=True).start()
