"""What each student of a course hands in, how the class is doing, and the zip for `grade`."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.db.models import QuerySet

from diam_arena.course.feedback.student import PAGE
from diam_arena.course.ledger.rows import Row, SharedCause, causes
from diam_arena.course.rubric.late import length_text
from diam_arena.site.access import Visit
from diam_arena.site.courses.models import Coursework, score_of
from diam_arena.site.people.entrants import with_names
from diam_arena.site.people.models import Entrant, Member
from diam_arena.site.refusals import Conflict, DiskFull, Missing
from diam_arena.site.uploads.models import Version
from diam_arena.submissions import HandedIn, write_download
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from diam_arena.text import one_line

Status = Version.Status


def uploads_in(course: Coursework) -> QuerySet[Version]:
    sent = Version.objects.entered_in(course.competition).uploaded()
    return sent.select_related("score").defer("steps", "detail", "score__items").order_by("id")


def counting(uploads: Sequence[Version]) -> Version | None:
    """Return the upload that counts, of one entrant's in order: the one that plays, or else the last."""
    return next((each for each in uploads if each.status == Status.ACTIVE), uploads[-1] if uploads else None)


def lateness(course: Coursework, version: Version) -> str:
    """Say how late an upload is, or nothing if it is on time."""
    by = course.late_by(version.uploaded_at)
    return f"{length_text(by)} late" if by else ""


def penalty(course: Coursework, version: Version) -> tuple[float, str]:
    """Return what lateness would take off an upload's provisional score, and why."""
    policy, by, score = course.assignment.late, course.late_by(version.uploaded_at), score_of(version)
    return policy.charge(by, (score and score.points) or 0) if by and policy.costs else (0, "")


@dataclass
class CourseStudent:
    member: Member
    uploads: Sequence[Version]
    version: Version | None
    """The upload that the student hands in."""
    late: str = ""
    is_in_team: bool = False
    doubts: Sequence[str] = ()
    entrant: Entrant | None = None

    @property
    def id(self) -> str:
        return self.member.roster_id or f"{OFF_ROSTER}{self.member.account}"

    @property
    def name(self) -> str:
        """The student's name for `grade`. It is never a bare number, which would pass for a row's id."""
        member = self.member
        if member.roster_name or not member.account or member.roster_id.strip("0123456789"):
            return member.roster_name or self.id
        own = member.account.username
        return f"{OFF_ROSTER}{own}" if own.isdigit() else own

    @property
    def has_passed(self) -> bool:
        """Whether the work passes its check. The score's is under today's limits, so it counts too."""
        score = self.version and score_of(self.version)
        return bool(
            self.version and self.version.status in Version.PASSED and (not score or score.passed_check)
        )

    @property
    def state(self) -> str:
        if not self.version:
            return "no upload" if self.member.account else "not joined"
        if self.version.status in Version.UNDECIDED:
            return "not checked yet"
        return "passed" if self.has_passed else "fails the check"


def students(course: Coursework) -> list[CourseStudent]:
    """Return every member but organisers who are off the roster. Those who have not passed come first."""
    by_entrant, by_account = defaultdict(list), defaultdict(list)
    for upload in uploads_in(course):
        by_entrant[upload.entrant_id].append(upload)
        by_account[upload.uploaded_by_id].append(upload)
    members = list(course.competition.community.members.students().select_related("account"))
    entrants = {
        each.member_id: each.entrant for each in course.competition.places.held().select_related("entrant")
    }
    has_roster, sizes = (
        any(each.roster_id for each in members),
        Counter(entrants.get(each.id) for each in members),
    )
    found = []
    for member in members:
        entrant = entrants.get(member.id)
        own = by_entrant.get(entrant.id) if entrant else None
        uploads = own or (by_account[member.account_id] if member.account_id else [])
        student = CourseStudent(
            member, uploads, counting(uploads), is_in_team=bool(own) and sizes[entrant] > 1, entrant=entrant
        )
        if student.version:
            student.late = lateness(course, student.version)
            student.doubts = [
                *_on_whose(student, bool(own), has_roster),
                *_on_which(course, student.version, uploads),
            ]
        found.append(student)
    return sorted(found, key=lambda each: (each.has_passed, each.name.casefold(), each.id))


def _on_whose(student: CourseStudent, is_own: bool, has_roster: bool) -> Iterator[str]:
    member = student.member
    if has_roster and not member.roster_id:
        yield "This account is not on the roster. If it is a student's, have them open their roster link."
    if not is_own:
        yield "They uploaded this for an entrant that they have since left."
    elif student.entrant and student.entrant.disqualified_for:
        yield f"Disqualified on the site: {one_line(student.entrant.disqualified_for)}"


def _on_which(course: Coursework, version: Version, uploads: Sequence[Version]) -> Iterator[str]:
    last = uploads[-1]
    if last.status in Version.UNDECIDED:
        yield f"v{last.id} has not been checked yet. Download again once it has."
    elif last != version and last.status == Status.REJECTED:
        yield f"v{version.id} is handed in, since the later v{last.id} did not pass the check."
    if _is_past_grace(course, version):
        timely = [each for each in uploads if not _is_past_grace(course, each)]
        if before := [each for each in timely if each.status in Version.PASSED] or timely:
            yield f"The late v{version.id} replaces v{before[-1].id}, which was on time."
    elif version.status == Status.REJECTED:
        best = max(uploads, key=_points)
        if _points(best) > _points(version) and score_of(version):
            yield f"No upload passed the check. The last is handed in, though v{best.id} scored more."


def _is_past_grace(course: Coursework, version: Version) -> bool:
    by = course.late_by(version.uploaded_at)
    return bool(by and by > course.assignment.late.grace)


def _points(version: Version) -> float:
    return ((score := score_of(version)) and score.points) or 0


def commonest_faults(course: Coursework, everyone: Sequence[CourseStudent]) -> list[SharedCause]:
    """Count the faults in the students' latest uploads. Until one is scored, its check names them."""
    latest = {each.id: each.uploads[-1] for each in everyone if each.uploads}
    rejected = uploads_in(course).filter(status=Status.REJECTED, id__in=[each.id for each in latest.values()])
    checked = {
        number: {
            with_names(course.competition, one_line(failure["cause"] or failure["headline"])): failure["cure"]
            for step in steps
            if (failure := step["failure"])
        }
        for number, steps in rejected.values_list("id", "steps")
    }
    rows = []
    for student in everyone:
        if upload := latest.get(student.id):
            score = score_of(upload)
            found = (score and score.causes) or checked.get(upload.id, {})
            rows.append(Row(student.id, student.name, "", None, {}, causes=found))
    return causes(rows)


def _handed_in(course: Coursework, student: CourseStudent) -> HandedIn:
    member, version = student.member, student.version
    account = member.account.username if member.account else ""
    if not version:
        return HandedIn(student.id, student.name, None, email=member.roster_email, account=account)
    return HandedIn(
        student.id,
        student.name,
        settings.SITE_FOLDER.upload(version.sha256),
        group=student.entrant.name if student.entrant and student.is_in_team else None,
        time=course.time_of(version.uploaded_at),
        file_name=version.file_name,
        email=member.roster_email,
        due=course.deadline and course.time_of(course.deadline),
        attention=" ".join(student.doubts),
        account=account,
    )


def class_zip(course: Coursework) -> IO[bytes]:
    """Return the class's work as a zip for `grade`, in an open temporary file."""
    everyone = students(course)
    if not any(each.version for each in everyone):
        raise Conflict("No student has uploaded anything yet, so there is nothing to grade.")
    work = [_handed_in(course, each) for each in everyone if each.version or each.member.roster_id]
    for each in work:
        if each.work and not each.work.is_file():
            raise Missing(
                "file on the server", f"The upload of {each.student} is lost: restore it from a backup."
            )
    try:
        file = TemporaryFile()  # noqa: SIM115
        write_download(file, work)
    except OSError as error:
        raise DiskFull from error
    file.seek(0)
    return file


def open_feedback(visit: Visit, version: Version) -> IO[bytes]:
    """Open the zip that holds an upload's feedback page and its lost games."""
    visit.require_version(version)
    if not score_of(version):
        raise Missing("feedback yet", "The version's page shows it once the upload is scored.")
    try:
        file: IO[bytes] = settings.SITE_FOLDER.feedback(visit.slug, version.id).open("rb")
    except FileNotFoundError:
        raise Missing("file on the server", "Ask an organiser to restore it from a backup.") from None
    return file


def feedback_page(visit: Visit, version: Version) -> str:
    with open_feedback(visit, version) as file, zipfile.ZipFile(file) as archive:
        return archive.read(PAGE).decode()
