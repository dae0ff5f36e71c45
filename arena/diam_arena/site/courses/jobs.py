"""Provisional scores in a course: each upload that has its verdict is graded on the public seed."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Max

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.course.ledger.rows import row_of
from diam_arena.course.provisional import grade_alone, plan_alone
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.errors import MachineError
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Coursework, Score
from diam_arena.site.folder import SiteFolder
from diam_arena.site.limits import site_limits
from diam_arena.site.runner import unpacking, worker
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.policy import Claim, Priority
from diam_arena.site.runner.queue import Job
from diam_arena.site.runner.repute import reputes
from diam_arena.site.runner.snapshots import VersionRow, version_rows
from diam_arena.site.uploads.models import Version
from diam_arena.system.file_trees import remove
from diam_arena.text import printable

_scoring: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
"""A lock for each upload's games, since a stopped scoring may still be ending when the next begins."""


class ScoreDuty(Duty):
    """Has a course's uploads scored. Each entrant's newest, and the one that it plays, come first."""

    def __init__(self, bots: Bots, competition: Competition, log: Callable[[str], None]) -> None:
        self._bots, self._competition = bots, competition
        self._text: str | None = None
        self._rubric: Assignment | None = None
        with suppress(OSError):
            remove(bots.folder.being_scored(competition.slug))

    def refresh(self) -> None:
        coursework = Coursework.objects.filter(competition=self._competition, removed_at=None).first()
        if (text := coursework.text if coursework else None) != self._text:
            rubric = coursework.rubric if coursework else None
            if rubric != self._rubric:
                self._bots.queue.offer(self, ())
            self._text, self._rubric = text, rubric
        self._bots.queue.offer(self, self._jobs(self._rubric) if self._rubric else ())

    def _jobs(self, rubric: Assignment) -> Iterator[Job]:
        sent = Version.objects.entered_in(self._competition).uploaded().kept().filter(is_cancelled=False)
        due = sent.filter(score=None).exclude(status__in=Version.UNDECIDED).in_good_standing()
        if not (uploads := version_rows(due)):
            return
        awaited = {*sent.values("entrant").annotate(last=Max("id")).values_list("last", flat=True)}
        awaited.update(sent.active().values_list("id", flat=True))
        known = reputes(sent)
        for upload in uploads:
            priority = Priority.SCORE if upload.id in awaited else Priority.LATER
            yield Job(
                (Score, upload.id),
                f"The score of {upload.name}'s version {upload.number}",
                Claim(upload.name, priority, known[upload.entrant_id], is_wide=True, age=-upload.id),
                partial(_score, self._bots.folder, self._competition.slug, upload, rubric),
                partial(self._store, upload, rubric),
            )

    def step(self) -> str:
        return f"scoring uploads in {self._competition.title}" if self._bots.queue.running(self) else ""

    @transaction.atomic
    def _store(self, upload: VersionRow, rubric: Assignment, fields: dict[str, Any]) -> None:
        coursework = Coursework.objects.filter(competition=self._competition).first()
        if coursework and coursework.rubric == rubric:
            Score.objects.update_or_create(version_id=upload.id, defaults=fields)


def _score(
    folder: SiteFolder, slug: str, upload: VersionRow, rubric: Assignment, lent: Lent
) -> dict[str, Any]:
    """Grade an upload, and return its Score's fields. Any error is the machine's."""
    file, games = folder.upload(upload.sha256), folder.score(slug, upload.id)
    unpacking.require_upload(file)
    place = folder.being_scored(slug) / str(upload.id)
    with _scoring[games]:
        try:
            # What was rejected for its size must not fill the disk here instead.
            most = math.inf if upload.digest else site_limits().unpacked_size
            work = lent.apart(partial(worker.take_to_score, file, upload.file_name, place, most))
            # The id names the bot in stored games, so it never changes. The feedback shows the number.
            work = replace(work, id=f"v{upload.id}", student=f"v{upload.number}")
            plan = plan_alone(rubric, work, games, lent)
            grade = grade_alone(plan, folder.feedback(slug, upload.id))
        except MissingToolchainError:
            if upload.digest:
                raise
            # It was rejected, so the site has no cause to get what it lacks.
            problem = "The server does not have a tool that it needs."
            return {
                "status": "undecided",
                "points": None,
                "maximum": rubric.maximum,
                "passed_check": False,
                "problem": problem,
            }
        finally:
            remove(place)
    # Only a version that has passed has a digest.
    if upload.digest and grade.check and any(step.name == "build" for step in grade.check.failures):
        raise MachineError(f"It passed its check, but no longer builds. {grade.problem}")
    return {
        "status": grade.status,
        "points": grade.points,
        "maximum": plan.assignment.maximum,
        "passed_check": bool(grade.check and grade.check.passed),
        "problem": printable(grade.problem),
        "items": [(i.heading.title, i.points, i.heading.maximum, printable(i.reason)) for i in grade.items],
        "causes": row_of(grade, plan).causes,
    }
