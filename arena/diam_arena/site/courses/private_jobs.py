"""The runner's duty that gives each private rung and book its verdict."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from diam_arena.course.grading.plan import rung_limits
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.engine.helper import JobTimeout
from diam_arena.errors import InputError
from diam_arena.files import read_text
from diam_arena.game.book import MOST_BYTES, parse_book
from diam_arena.site.courses.models import PrivateFile
from diam_arena.site.courses.private_files import needs_check
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner import check_job, worker
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.policy import Claim, Priority
from diam_arena.site.runner.queue import Job
from diam_arena.site.runner.unpacking import require_upload
from diam_arena.system.file_trees import remove
from diam_arena.text import count, printable
from diam_arena.tournaments.games import check_room_to_move

Status = PrivateFile.Status
_LONGEST_CHECK = 900


class _Verdict(NamedTuple):
    status: str
    detail: str
    entry: str = ""


class PrivateFileDuty(Duty):
    """Has each private file checked, and unpacks a rung again if its copy has gone."""

    def __init__(self, bots: Bots) -> None:
        self._bots = bots

    def refresh(self) -> None:
        files = list(PrivateFile.objects.select_related("coursework__competition"))
        due = [each for each in files if needs_check(each) and not each.coursework.removed_at]
        if lost := [each.id for each in due if each.status == Status.PASSED]:
            PrivateFile.objects.filter(id__in=lost).update(status=Status.WAITING)
        self._bots.queue.offer(self, [self._job(each) for each in due])
        kept = {self._bots.folder.unpacked_rung(each.id) for each in files}
        for place in set(self._bots.folder.unpacked_rung(0).parent.glob("[0-9]*")) - kept:
            with suppress(OSError):
                remove(place)

    def step(self) -> str:
        running = self._bots.queue.running(self)
        return f"checking {count(running, 'private file')}" if running else ""

    def _job(self, file: PrivateFile) -> Job:
        competition = file.coursework.competition
        check = _check_book if file.rung == PrivateFile.BOOK else _check_rung
        return Job(
            key=(PrivateFile, file.id),
            title=f"The check of a private file in {competition.slug}",
            claim=Claim((PrivateFile, competition.community_id), Priority.VERDICT, age=file.id),
            work=partial(check, self._bots.folder, file, file.coursework.assignment),
            finish=partial(_write, file.id),
        )


def _write(number: int, verdict: _Verdict) -> None:
    detail = printable(verdict.detail[:20_000])
    PrivateFile.objects.filter(id=number).update(status=verdict.status, detail=detail, entry=verdict.entry)


def _check_rung(folder: SiteFolder, file: PrivateFile, assignment: Assignment, lent: Lent) -> _Verdict:
    """Check a rung's bot under the limits that grading gives it. Any error is the machine's."""
    upload, place = folder.upload(file.sha256), folder.unpacked_rung(file.id)
    require_upload(upload)
    limits = rung_limits(next(each for each in assignment.rungs if each.name == file.rung))
    try:
        source, notes = lent.apart(partial(worker.unpack, upload, file.file_name, place))
        job = partial(check_job.check, limits, assignment.settings().players)
        report = lent.run(replace(source, name=f"rung-{file.id}"), job, _LONGEST_CHECK).result()
    except worker.NoBotError as error:
        return _Verdict(Status.FAILED, str(error))
    except JobTimeout:
        return _Verdict(Status.FAILED, "Its check took too long. A rung must search to a fixed, small depth.")
    faults = [f'It failed at the step "{s.title}".\n{s.failure.explain()}' for s in report.steps if s.failure]
    entry = (source.origin or source.folder).resolve().relative_to((place / "bot").resolve()).as_posix()
    return _Verdict(Status.PASSED if report.passed else Status.FAILED, "\n\n".join([*faults, *notes]), entry)


def _check_book(folder: SiteFolder, file: PrivateFile, assignment: Assignment, lent: Lent) -> _Verdict:
    require_upload(upload := folder.upload(file.sha256))
    verdict: _Verdict = lent.apart(partial(_read_book, upload, file.file_name, assignment))
    return verdict


def _read_book(path: Path, name: str, assignment: Assignment) -> _Verdict:
    settings = assignment.settings()
    try:
        openings = set(parse_book(read_text(path, MOST_BYTES), settings.players, name).values())
        check_room_to_move(openings, settings)
    except InputError as error:
        return _Verdict(Status.FAILED, str(error))
    return _Verdict(Status.PASSED, f"It has {count(len(openings), 'opening')}.")
