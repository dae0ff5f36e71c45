"""How late a submission is, by the platform, the assignment's deadline and the teacher's decisions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from diam_arena.course.rubric.late import LatePolicy, moment_text
from diam_arena.course.rubric.overrides import Override, last_setting
from diam_arena.errors import InputError
from diam_arena.submissions import Concern, Submission


class Lateness(NamedTuple):
    is_late: bool = False
    by: timedelta | None = None
    """None if that is not known."""


def lateness_of(submission: Submission, policy: LatePolicy, overrides: Sequence[Override]) -> Lateness:
    stated, extended = last_setting(overrides, "late_by"), last_setting(overrides, "extension")
    found = Lateness(bool(stated.late_by), stated.late_by) if stated else _as_reported(submission, policy)
    if not (found.is_late and extended and extended.extension is not None):
        return found
    left = None
    if isinstance(more := extended.extension, timedelta):
        left = found.by and found.by - more
    elif submission.handed_in and not stated:
        left = after(policy.placed(submission.handed_in), policy.placed(more))
    elif found.by and policy.deadline:
        left = found.by - after(policy.placed(more), policy.deadline)
    # Where nothing shows that the work came later still, the extension covers it.
    if left is None or left <= timedelta():
        return Lateness()
    return Lateness(True, min(left, found.by or left))


def with_doubted_time(submission: Submission, policy: LatePolicy) -> Submission:
    """For Moodle, whose worksheet reads alike with no due date and with a student's own later one."""
    is_late, by = _as_reported(submission, policy)
    if submission.late or not (is_late and policy.costs) or (by and by <= policy.grace):
        return submission
    doubt = Concern(
        "time",
        "It counts as late by the deadline, though Moodle does not call it late. If Moodle gave them more "
        "time, give an override with that extension.",
    )
    return replace(submission, concerns=(*submission.concerns, doubt))


def by_its_own_deadline(submission: Submission, policy: LatePolicy) -> Submission:
    """For a list that says when the work was due. A deadline with no zone is then on the list's clock."""
    due, time, deadline = submission.due, submission.handed_in, policy.deadline
    if not (due and time):
        return submission
    due, time = policy.placed(due), policy.placed(time)
    # Within one row, a time that names no zone is on the other's clock.
    due, time = due.replace(tzinfo=due.tzinfo or time.tzinfo), time.replace(tzinfo=time.tzinfo or due.tzinfo)
    by = max(after(time, due), timedelta())
    if deadline and not deadline.tzinfo:
        clock = time.astimezone(due.tzinfo) if due.tzinfo else time
        submission = replace(submission, handed_in=clock.replace(tzinfo=None))
        is_same = deadline == due.replace(tzinfo=None)
    else:
        is_same = deadline is not None and not after(due, deadline)
    if is_same or by == (_as_reported(submission, policy).by or timedelta()):
        return submission
    text = (
        f"They were shown the deadline {moment_text(due)}, but the assignment has "
        f"{moment_text(deadline) if deadline else 'none'}, and that changes their lateness. "
        "Put the right one in the assignment, and grade again."
    )
    return replace(submission, concerns=(*submission.concerns, Concern("time", text)))


def _as_reported(submission: Submission, policy: LatePolicy) -> Lateness:
    """Where the platform and the deadline give different amounts, the student has the benefit."""
    if not (policy.deadline and submission.handed_in):
        return Lateness(submission.late, submission.late_by)
    by = after(policy.placed(submission.handed_in), policy.deadline)
    if by <= timedelta() or (submission.extended and not submission.late):
        return Lateness()
    return Lateness(True, min(by, submission.late_by or by))


def with_unknown_time(submission: Submission, policy: LatePolicy, is_marked: bool) -> Submission:
    """The submission, with a doubt if lateness costs points and nothing says whether it is late.

    `is_marked` says that the platform has told which work is late.
    """
    if is_marked or not policy.costs or submission.late or (submission.handed_in and policy.deadline):
        return submission
    lack = "the assignment has no deadline" if submission.handed_in else "nothing says when it came"
    text = f"It is not known whether this is late, since {lack}. An override's late_by can say so."
    return replace(submission, concerns=(*submission.concerns, Concern("time", text)))


def after(moment: datetime, deadline: datetime) -> timedelta:
    """How long `moment` is after `deadline`. Raises InputError if only one of them names its zone."""
    if moment.tzinfo and deadline.tzinfo:
        # Within one zone Python subtracts clock times, which a change to summer time puts an hour out.
        return moment.astimezone(UTC) - deadline.astimezone(UTC)
    if moment.tzinfo or deadline.tzinfo:
        raise InputError(
            f"The times {moment_text(moment)} and {moment_text(deadline)} cannot be compared, since one "
            'names no time zone. Add a line like time_zone = "America/New_York" at the top of the assignment.'
        )
    return moment - deadline
