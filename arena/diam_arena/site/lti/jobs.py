"""The runner's duty to send grades. It only waits for other hosts, so it takes no core from the queue."""

import threading
import time
from concurrent.futures import Future
from functools import partial

from django.db import connection

from diam_arena.site.lti.models import CourseLink
from diam_arena.site.lti.sending import send_waiting
from diam_arena.site.runner.apart import in_thread
from diam_arena.site.runner.duty import Duty

_LEAST_REST = 2.0
_MOST_REST = 30.0
_REST_FOR_WORK = 50
"""The seconds of rest for each second of processor time, so that looking at many courses costs little."""


class SendingDuty(Duty):
    """Keeps a thread for each platform, so that a slow one holds up no other."""

    def __init__(self) -> None:
        self._rounds: dict[tuple[str, str], Future[None]] = {}
        self._closed = threading.Event()

    def refresh(self) -> None:
        for platform in CourseLink.objects.values_list("issuer", "client_id").distinct():
            last = self._rounds.get(platform)
            if last and not last.done():
                continue
            if last:
                last.result()
            self._rounds[platform] = in_thread(partial(self._round, *platform), Future())

    def step(self) -> str:
        return ""

    def close(self) -> None:
        self._closed.set()

    def _round(self, issuer: str, client_id: str) -> None:
        """Send for each of a platform's courses, and rest. An error in one is raised after the others."""
        began, errors = time.thread_time(), []
        try:
            for link in CourseLink.objects.filter(issuer=issuer, client_id=client_id).order_by("-id"):
                try:
                    send_waiting(link, self._closed.is_set)
                except Exception as error:
                    errors.append(error)
        finally:
            connection.close()
        if errors:
            raise errors[0]
        self._closed.wait(min(max(_LEAST_REST, _REST_FOR_WORK * (time.thread_time() - began)), _MOST_REST))
