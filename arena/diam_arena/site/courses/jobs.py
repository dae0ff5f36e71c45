"""Provisional scores in a course: each upload that has its verdict is graded on the public seed."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Max

from diam_arena.course.grading.plan import staff_bot
from diam_arena.course.ledger.rows import row_of
from diam_arena.course.provisional import grade_alone, plan_alone
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.errors import MachineError
from diam_arena.game.records import BotKey
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Coursework, Score
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner import unpacking
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.snapshots import VersionRow, version_rows
from diam_arena.site.runner.troubles import worded
from diam_arena.site.uploads.models import Version
from diam_arena.submissions import take_upload
from diam_arena.system.file_trees import remove
from diam_arena.text import printable

_LONGEST_PAUSE = 3600
_places: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
"""A lock for each place of scoring, since a stopped scoring may still be ending when the next begins."""


@dataclass
class _Scoring:
    upload: VersionRow
    rubric: Assignment
    can_wait: bool
    """Whether the scoring gives way to an upload that somebody waits for. Its games so far stay stored."""
    executor: Lent
    result: Future[dict[str, Any]]
    began: float


class ScoreDuty(Duty):
    """Scores a course's uploads one at a time. Entrants take turns, and uploads that count come first."""

    def __init__(self, bots: Bots, competition: Competition, log: Callable[[str], None]) -> None:
        self._bots, self._competition = bots, competition
        self._course: Coursework | None = None
        self._rungs: list[BotKey] = []
        self._waiting: list[VersionRow] = []
        self._awaited: set[int] = set()
        """Each entrant's newest upload, and the version that the entrant plays."""
        self._last_turn: dict[int, float] = {}
        self._scoring: _Scoring | None = None

    def refresh(self) -> None:
        course = Coursework.objects.filter(competition=self._competition).first()
        if (course and course.text) != (self._course and self._course.text):
            self._course = course
            self._rungs = [staff_bot(r).key for r in course.assignment.rungs if r.bot] if course else []
            if self._scoring and self._scoring.rubric != (course and course.rubric):
                self.close()
        self._waiting = []
        if course:
            sent = Version.objects.entered_in(self._competition).uploaded()
            self._waiting = version_rows(sent.filter(score=None).exclude(status__in=Version.UNDECIDED))
        if self._waiting:
            self._awaited = {*sent.values("entrant").annotate(last=Max("id")).values_list("last", flat=True)}
            self._awaited.update(sent.active().values_list("id", flat=True))

    def bots_in_use(self) -> Iterable[BotKey]:
        """Name the rungs, since one may be a house bot too, which the ladder would otherwise let go."""
        return self._rungs

    def close(self) -> None:
        if self._scoring:
            self._scoring.executor.recall()
            self._scoring = None

    def step(self) -> str:
        if (scoring := self._scoring) and scoring.result.done():
            self.close()
            self._finish(scoring)
        due = [each for each in self._waiting if not self._bots.troubles.must_wait((Score, each.id))]
        if self._scoring and self._scoring.can_wait and any(each.id in self._awaited for each in due):
            self.close()
        if due and self._course and not self._scoring:
            self._begin(min(due, key=self._place), self._course.rubric)
        if not self._scoring:
            return ""
        self._scoring.executor.step()
        return f"scoring uploads in {self._competition.title}"

    def _place(self, upload: VersionRow) -> tuple[bool, float, int, int]:
        turn = self._last_turn.get(upload.entrant_id, 0)
        return upload.id not in self._awaited, turn, upload.entrant_id, -upload.id

    def _begin(self, upload: VersionRow, rubric: Assignment) -> None:
        folder, slug, now = self._bots.folder, self._competition.slug, time.monotonic()
        executor = Lent(self._bots, str(folder.score(slug, upload.id)))
        result = self._bots.in_background(partial(_score, folder, slug, upload, rubric, executor))
        self._scoring = _Scoring(upload, rubric, upload.id not in self._awaited, executor, result, now)
        self._last_turn[upload.entrant_id] = now

    def _finish(self, scoring: _Scoring) -> None:
        upload, troubles = scoring.upload, self._bots.troubles
        self._bots.are_changed = True
        if error := scoring.result.exception():
            # The pause is long beside the try, so that an upload which never gets through takes little.
            least = max(2, 3 * (time.monotonic() - scoring.began))
            text = f"Version {upload.id}, of {upload.name}, waits for its score. {worded(error)}"
            troubles.note((Score, upload.id), text, least, min(_LONGEST_PAUSE, 150 * least))
            return
        troubles.clear((Score, upload.id))
        self._waiting = [each for each in self._waiting if each.id != upload.id]
        with transaction.atomic():
            course = Coursework.objects.filter(competition=self._competition).first()
            if course and course.rubric == scoring.rubric:
                Score.objects.update_or_create(version_id=upload.id, defaults=scoring.result.result())


def _score(
    folder: SiteFolder, slug: str, upload: VersionRow, rubric: Assignment, executor: Lent
) -> dict[str, Any]:
    """Grade an upload in a thread of its own, and return its Score's fields. Any error is the machine's."""
    file, place = folder.upload(upload.sha256), folder.being_scored(slug)
    unpacking.require_upload(file)
    with _places[place]:
        remove(place)
        place.mkdir(parents=True)
        work = unpacking.apart(partial(take_upload, file, place / "bot", name=upload.file_name))
        work = replace(work, id=f"v{upload.id}", student=f"v{upload.id}")
        plan = plan_alone(rubric, work, folder.score(slug, upload.id), executor)
        try:
            grade = grade_alone(plan, folder.feedback(slug, upload.id))
        finally:
            if source := plan.examinees[0].source:
                executor.forget(source.key)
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
