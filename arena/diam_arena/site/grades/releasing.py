"""What students see: releasing grades, taking that back, and when the replays may be shown."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.models import Grade, Grading, Outcome
from diam_arena.site.grades.rules import class_grades, grading_of, require_drafts, unreleased
from diam_arena.site.refusals import Conflict
from diam_arena.text import count


def show(grade: Grade, outcome: Outcome | None, by: Account | None) -> None:
    """Make `outcome` what the student sees, and say so in the history. The caller saves the grade."""
    before = grade.released
    if outcome is None:
        text = "The grade was taken back, and is a draft again."
    elif before is None:
        text = f"Released: {outcome.total}."
    elif before.total != outcome.total:
        text = f"Changed from {before.total} to {outcome.total}."
    else:
        text = "The details changed, and the total is the same."
    grade.released, grade.revision = outcome, grade.revision + 1
    grade.events.create(by=by, text=text, is_for_student=True)


def is_setback(released: Outcome | None, new: Outcome | None) -> bool:
    """Whether `new` would take a released grade away, only because the machine had trouble."""
    is_pending = new is not None and new.status == "pending" and new.points is None
    return is_pending and released is not None and released.points is not None


@transaction.atomic
def release(by: Account, coursework: Coursework) -> int:
    """Let each student see their draft, and return how many see something new."""
    grading = grading_of(coursework)
    require_drafts(grading)
    waiting = unreleased(coursework).select_related("draft", "released")
    grades = [each for each in waiting if not is_setback(each.released, each.draft)]
    for grade in grades:
        show(grade, grade.draft, by)
        grade.save()
    if grades:
        grading.released_at = timezone.now()
        grading.save()
        log_action(by, f"released {count(len(grades), 'grade')}", coursework.competition)
        drop_unused(coursework)
    return len(grades)


@transaction.atomic
def withdraw(by: Account, coursework: Coursework) -> None:
    """Hide the grades from the students again."""
    grading = grading_of(coursework)
    if not grading.released_at:
        raise Conflict("The grades are not released, so there is nothing to take back.")
    for grade in coursework.grades.exclude(released=None).select_related("released"):
        show(grade, None, by)
        grade.save()
    grading.released_at, grading.shows_replays_early = None, False
    grading.save()
    log_action(by, "took the released grades back", coursework.competition)
    drop_unused(coursework)


def drop_unused(coursework: Coursework) -> None:
    """Delete the outcomes that are neither a draft nor released. The history keeps their totals."""
    Outcome.objects.filter(snapshot__coursework=coursework, draft_of=None, released_as=None).delete()


def is_ahead(moment: datetime | None) -> bool:
    return moment is not None and moment > timezone.now()


def hand_ins_end(coursework: Coursework) -> datetime | None:
    """Return when the last student's time to hand in ends, if that is still to come."""
    if last := coursework.last_deadline:
        end: datetime | None = last + coursework.assignment.late.grace
    else:
        # With no deadline, all that comes before uploads close is on time.
        extended = coursework.competition.community.members.students().filter(id__in=coursework.extended)
        end = max(filter(None, map(coursework.closes_for, [None, *extended])), default=None)
    return end if is_ahead(end) else None


def replays_wait_until(coursework: Coursework, grading: Grading) -> datetime | None:
    """Return when students get the replays, if not yet. A replay shows the private openings."""
    return None if grading.shows_replays_early else hand_ins_end(coursework)


@transaction.atomic
def show_replays_early(by: Account, coursework: Coursework, *, is_wanted: bool) -> None:
    grading = grading_of(coursework)
    if not (grading.released_at and class_grades(coursework).exclude(released=None).exists()):
        raise Conflict("The grades are not released, so no student has any replays.", "Release them first.")
    if grading.shows_replays_early != is_wanted:
        grading.shows_replays_early = is_wanted
        grading.save()
        text = "showed the replays before the last deadline" if is_wanted else "held the replays back again"
        log_action(by, text, coursework.competition)


def note_replays_seen(coursework: Coursework, grading: Grading) -> None:
    """Record that a student has the openings, so that staff are told of any work that comes later."""
    if not grading.replays_seen_at:
        unseen = Grading.objects.filter(coursework=coursework, replays_seen_at=None)
        unseen.update(replays_seen_at=timezone.now())
