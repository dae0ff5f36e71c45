"""The runner's sending of grades. It needs no executor, so it goes on while play is paused."""

import math
import threading
import time
from concurrent.futures import Future
from functools import partial

from django.db import connection

from diam_arena.site.lti.models import CourseLink
from diam_arena.site.lti.sending import send_waiting
from diam_arena.site.runner.apart import in_thread
from diam_arena.site.runner.troubles import Troubles, worded

_LOOK_EVERY = 1.0
_LEAST_REST = 2.0
_MOST_REST = 30.0
_REST_FOR_WORK = 50
"""The seconds of rest for each second of processor time, so that looking at many courses costs little."""


class Sender:
    """Keeps a thread for each platform, so that a slow one holds up no other."""

    def __init__(self) -> None:
        self._rounds: dict[tuple[str, str], Future[None]] = {}
        self._stopped = threading.Event()
        self._looked_at = -math.inf

    def step(self, troubles: Troubles) -> None:
        """Begin a round for each platform whose last one is over."""
        if time.monotonic() < self._looked_at + _LOOK_EVERY:
            return
        self._looked_at = time.monotonic()
        for platform in CourseLink.objects.values_list("issuer", "client_id").distinct():
            about, last = (Sender, platform), self._rounds.get(platform)
            if last and last.done():
                del self._rounds[platform]
                if error := last.exception():
                    troubles.note(about, f"Grades for course platforms wait. {worded(error)}")
                else:
                    troubles.clear(about)
            if platform not in self._rounds and not troubles.must_wait(about):
                self._rounds[platform] = in_thread(partial(self._round, *platform), Future())

    def close(self) -> None:
        """End each round after its present request."""
        self._stopped.set()

    def _round(self, issuer: str, client_id: str) -> None:
        """Send for each of a platform's courses, and rest. An error in one is raised after the others."""
        began, errors = time.thread_time(), []
        try:
            for link in CourseLink.objects.filter(issuer=issuer, client_id=client_id).order_by("-id"):
                try:
                    send_waiting(link, self._stopped.is_set)
                except Exception as error:
                    errors.append(error)
        finally:
            connection.close()
        if errors:
            raise errors[0]
        self._stopped.wait(min(max(_LEAST_REST, _REST_FOR_WORK * (time.thread_time() - began)), _MOST_REST))
