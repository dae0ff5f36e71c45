"""The runner's duty to grade an assignment's class, and to apply the staff's decisions."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db import connection
from django.db.models import Max
from django.utils import timezone

from diam_arena.errors import InputError
from diam_arena.site.competitions.models import Competition
from diam_arena.site.grades.models import Grading
from diam_arena.site.grades.working import Update
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.policy import Claim, Priority
from diam_arena.site.runner.queue import Job
from diam_arena.site.runner.troubles import worded
from diam_arena.site.uploads.models import Version
from diam_arena.text import count, printable

_LONGEST_WAIT_FOR_CHECKS = timedelta(minutes=10)
_BETWEEN_REPORTS = 1.0
_folders: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
"""A lock for each grading's folders, since a stopped job may still be ending when the next begins."""


class GradingDuty(Duty):
    def __init__(self, bots: Bots, competition: Competition, log: Callable[[str], None]) -> None:
        self._bots, self._competition = bots, competition

    def refresh(self) -> None:
        found = Grading.objects.filter(coursework__competition=self._competition, coursework__removed_at=None)
        grading = found.select_related("wanted").first()
        is_due = grading and grading.is_working and not self._waits_for_checks(grading)
        self._bots.queue.offer(self, [self._job(grading)] if grading and is_due else [])

    def step(self) -> str:
        return f"grading {self._competition.title}" if self._bots.queue.running(self) else ""

    def _waits_for_checks(self, grading: Grading) -> bool:
        """Whether an upload from before the button was pressed has no verdict, which decides what counts."""
        wanted = grading.wanted
        if not wanted or wanted.fingerprint or timezone.now() > wanted.asked_at + _LONGEST_WAIT_FOR_CHECKS:
            return False
        sent = (
            Version.objects.entered_in(self._competition).eligible().filter(uploaded_at__lte=wanted.asked_at)
        )
        if waiting := sent.filter(status__in=Version.UNDECIDED).count():
            stage = f"Waiting for {count(waiting, 'upload')} to be checked"
            if stage != grading.stage:
                _note(grading, stage=stage)
        return bool(waiting)

    def _job(self, grading: Grading) -> Job:
        # A decision on a released grade makes a new key, so that it goes before the rest of a long grading.
        released = grading.coursework.grades.exclude(released=None)
        latest = grading.wanted_id and released.aggregate(latest=Max("decision"))["latest"]
        return Job(
            key=(Grading, grading.id, grading.wanted_id, latest),
            title=f"The grading of {self._competition.slug}",
            claim=Claim((Grading, grading.id, grading.wanted_id), Priority.SCORE, is_wide=True),
            work=partial(work, grading.id),
            finish=lambda _: None,
            on_trouble=lambda error: _note(grading, trouble=printable(worded(error))),
        )


def _note(grading: Grading, **fields: object) -> None:
    """Tell staff how a grading goes, unless they have stopped it or started another."""
    Grading.objects.filter(id=grading.id, wanted=grading.wanted_id).update(**fields)


def work(number: int, executor: Lent) -> None:
    """Bring a Grading up to date, in the job's thread. Its writing would hold up the loop's."""
    try:
        with _folders[number]:
            _update(Grading.objects.select_related("snapshot", "wanted").get(id=number), executor)
    finally:
        connection.close()


def _update(grading: Grading, executor: Lent) -> None:
    reported = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() > reported + _BETWEEN_REPORTS:
            reported = time.monotonic()
            _note(grading, stage=stage, done=done, total=total)

    try:
        Update(grading, executor, progress).run()
    except InputError as error:
        # Trying again cannot help, unless staff have decided something else meanwhile.
        unchanged = Grading.objects.filter(
            id=grading.id, wanted=grading.wanted_id, decisions=grading.decisions
        )
        unchanged.update(trouble=printable(str(error)), has_given_up=True)
    else:
        Grading.objects.filter(id=grading.id).update(stage="", done=0, total=0, trouble="")
