"""Starting and stopping a grading, and what the other rules of grades share."""

from collections.abc import Iterable
from typing import Literal

from django.db import transaction
from django.db.models import F, QuerySet

from diam_arena.site.access import Visit, signed_in
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses import private_files
from diam_arena.site.courses.hand_ins import HandIn, hand_ins
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.models import Appeal, Grade, Grading
from diam_arena.site.grades.snapshots import is_current
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Conflict, Forbidden

Status = Literal["none", "grading", "draft", "released"]


def grading_of(coursework: Coursework) -> Grading:
    """Return the assignment's Grading as it is now. It is not saved yet if nothing has been done."""
    found = Grading.objects.filter(coursework=coursework).select_related("snapshot", "wanted").first()
    return found or Grading(coursework_id=coursework.id)


def grade_of(coursework: Coursework, member: Member) -> Grade:
    """Return the student's Grade as it is now. It is not saved yet if nothing has been done."""
    found = Grade.objects.filter(coursework=coursework, member=member).select_related("draft", "released")
    return found.first() or Grade(coursework_id=coursework.id, member=member)


def released_grade(member: Member | None, coursework: Coursework) -> Grade | None:
    """Return the student's Grade if they can see one. Its `released` has the points."""
    grade = member and grade_of(coursework, member)
    return grade if grade and grade.released else None


def student_of(visit: Visit) -> Member:
    """Return the visitor as one of the course's students, or refuse."""
    account = signed_in(visit.account)
    if student := visit.community.members.students().filter(account=account).first():
        return student
    raise Forbidden("Only this course's students have a grade here.")


def class_grades(coursework: Coursework) -> QuerySet[Grade]:
    """Return the grades of those who are students now."""
    return coursework.grades.filter(member__in=coursework.competition.community.members.students())


def unreleased(coursework: Coursework) -> QuerySet[Grade]:
    """Return the grades whose draft is not what the student sees."""
    return class_grades(coursework).exclude(draft=None).exclude(draft=F("released"))


def status_of(coursework: Coursework, grading: Grading) -> Status:
    """Return how the class's grades stand. Drafts that lack anything are `grading`, even if that is stuck."""
    if not (grading.snapshot_id or grading.is_working):
        return "none"
    if grading.is_behind:
        return "grading"
    seen = coursework.grades.filter(draft=F("released")).values("member")
    unseen = coursework.competition.community.members.students().exclude(id__in=seen)
    return "released" if grading.released_at and not unseen.exists() else "draft"


def summary_of(coursework: Coursework) -> dict[str, object]:
    """Return the status and the number of open appeals, for a course's list of assignments."""
    waiting = Appeal.objects.filter(grade__in=class_grades(coursework), answered_at=None)
    return {"status": status_of(coursework, grading_of(coursework)), "appeals": waiting.count()}


def obstacles(coursework: Coursework, students: Iterable[HandIn]) -> list[str]:
    """Say what must be mended before the class can be graded."""
    found = private_files.obstacles(coursework)
    if not any(each.version for each in students):
        found.append("No student has handed anything in yet.")
    return found


@transaction.atomic
def start(by: Account, coursework: Coursework) -> None:
    """Ask for the work handed in so far to be graded. It replaces an unfinished grading of older work."""
    grading, students = grading_of(coursework), hand_ins(coursework)
    if found := obstacles(coursework, students):
        raise Conflict(f"The class cannot be graded yet. {' '.join(found)}")
    if grading.wanted and not grading.trouble and is_current(grading.wanted, students):
        return
    grading.wanted = coursework.snapshots.create()
    _reset_progress(grading)
    log_action(by, "started a grading", coursework.competition)


@transaction.atomic
def stop(by: Account, coursework: Coursework) -> None:
    """Stop the grading that is under way. The drafts stay as they were, and its games stay stored."""
    grading = grading_of(coursework)
    if not grading.wanted:
        raise Conflict("No grading is under way, so there is nothing to stop.")
    grading.wanted = None
    _reset_progress(grading)
    log_action(by, "stopped the grading", coursework.competition)


def _reset_progress(grading: Grading) -> None:
    grading.stage, grading.done, grading.total = "", 0, 0
    grading.trouble, grading.has_given_up = "", False
    grading.save()


def require_drafts(grading: Grading) -> None:
    """Refuse unless there are drafts, and they include all that has been asked for."""
    if grading.is_working:
        raise Conflict("The grades are still being worked out.", "Try again when that has finished.")
    if not grading.snapshot_id:
        raise Conflict("There are no grades yet.", "Grade the class first.")
    if grading.is_behind:
        raise Conflict(f"The grades are out of date, since the grader stopped. {grading.trouble}")
