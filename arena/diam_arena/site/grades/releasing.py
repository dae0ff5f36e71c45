"""What students see: releasing grades, taking that back, and when the replays may be shown."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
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
    grade.released, grade.revision, grade.revised_at = outcome, grade.revision + 1, timezone.now()
    grade.events.create(by=by, text=text, is_for_student=True)


def is_setback(released: Outcome | None, new: Outcome | None) -> bool:
    """Whether `new` would take a released grade away, only because the machine had trouble."""
    is_pending = new is not None and new.status == "pending" and new.points is None
    return is_pending and released is not None and released.points is not None


@transaction.atomic
def release(by: Account, coursework: Coursework) -> int:
    """Let each student see their draft, and return how many will see something new.

    A draft whose decision is still being worked out is released by `finish_release`, once it has been.
    """
    grading = grading_of(coursework)
    is_deciding = grading.is_working and not grading.wanted_id
    if not is_deciding:
        require_drafts(grading)
    grading.release_after = grading.decisions if is_deciding else 0
    released = _show_drafts(by, coursework, unreleased(coursework).filter(decision__lte=grading.applied))
    if released := released + class_grades(coursework).filter(decision__gt=grading.applied).count():
        grading.released_at = timezone.now()
        log_action(by, f"released {count(released, 'grade')}", coursework.competition)
    grading.save()
    return released


def finish_release(coursework: Coursework) -> None:
    """Do the rest of a release, if the decisions that it waited for have been applied."""
    grading = grading_of(coursework)
    if 0 < grading.release_after <= grading.applied:
        # The teacher has not released a later decision on a grade that the student already sees.
        covered = Q(decision__lte=grading.release_after) | Q(released=None)
        _show_drafts(None, coursework, unreleased(coursework).filter(covered))
        Grading.objects.filter(id=grading.id).update(release_after=0)


def _show_drafts(by: Account | None, coursework: Coursework, waiting: QuerySet[Grade]) -> int:
    grades = [e for e in waiting.select_related("draft", "released") if not is_setback(e.released, e.draft)]
    for grade in grades:
        show(grade, grade.draft, by)
        grade.save()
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
    grading.released_at, grading.release_after, grading.shows_replays_early = None, 0, False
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
