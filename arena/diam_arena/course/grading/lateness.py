"""How late a submission is, by the platform, the assignment's deadline and the teacher's decisions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from diam_arena.course.rubric.late import LatePolicy, moment_text
from diam_arena.course.rubric.overrides import Override, last_setting
from diam_arena.errors import InputError
from diam_arena.submissions import Concern, Download, Submission
from diam_arena.submissions.commits import Cutoff
from diam_arena.submissions.records import Kind
from diam_arena.submissions.repositories import Deadlines

_NAME_THE_ZONE = 'Add a line like time_zone = "America/New_York" at the top of the assignment.'


class Lateness(NamedTuple):
    is_late: bool = False
    by: timedelta | None = None
    """How late the work is, or None if that is not known."""


def lateness_of(submission: Submission, policy: LatePolicy, overrides: Sequence[Override]) -> Lateness:
    stated, extended = last_setting(overrides, "late_by"), last_setting(overrides, "extension")
    if dated := last_setting(overrides, "handed_in"):
        if not policy.deadline:
            raise InputError(
                f"The override for {dated.id} has handed_in, but the assignment has no deadline.",
                "Give it one, or use late_by.",
            )
        submission = replace(submission, handed_in=dated.handed_in, late_by=None)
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


def deadlines_of(policy: LatePolicy, overrides: Sequence[Override]) -> Deadlines | None:
    """Return what tells the timely commits from the late ones, or None if there is no deadline."""
    if (deadline := policy.deadline) is None:
        return None

    def cutoff_of(ids: Sequence[str]) -> Cutoff:
        if not deadline.tzinfo:
            raise InputError(
                f"Commits cannot be compared with the deadline {moment_text(deadline)}, which names no zone.",
                _NAME_THE_ZONE,
            )
        own = [each for each in overrides if each.id in ids and not each.member]
        extended = last_setting(own, "extension")
        more, end = extended.extension if extended else None, deadline.astimezone(UTC)
        if more:
            end = max(end, end + more if isinstance(more, timedelta) else policy.placed(more).astimezone(UTC))
        return Cutoff(end + policy.grace, (end, deadline.astimezone(UTC)))

    return Deadlines(cutoff_of, policy.zone)


def by_its_own_deadline(submission: Submission, policy: LatePolicy) -> Submission:
    """Compare the deadline that a list says the student was shown with the assignment's.

    An assignment's deadline that has no zone is read on the list's clock.
    """
    # Any doubt about the deadline is raised once, for the latest work.
    fallbacks = (replace(by_its_own_deadline(e, policy), concerns=e.concerns) for e in submission.fallbacks)
    submission = replace(submission, fallbacks=tuple(fallbacks))
    due, time, deadline = submission.due, submission.handed_in, policy.deadline
    if not (due and time):
        return submission
    due, time = policy.placed(due), policy.placed(time)
    # Within one row, a time that names no zone is on the other's clock.
    due, time = due.replace(tzinfo=due.tzinfo or time.tzinfo), time.replace(tzinfo=time.tzinfo or due.tzinfo)
    by = max(after(time, due), timedelta())
    if deadline and not deadline.tzinfo:
        extension = submission.extension and _on_clock(submission.extension, due)
        submission = replace(submission, handed_in=_on_clock(time, due), extension=extension)
        is_same = deadline == due.replace(tzinfo=None)
    else:
        is_same = deadline is not None and not after(due, deadline)
    if is_same or submission.extension or by == (_as_reported(submission, policy).by or timedelta()):
        return submission
    text = (
        f"They were shown the deadline {moment_text(due)}, but the assignment has "
        f"{moment_text(deadline) if deadline else 'none'}, and that changes their lateness. "
        "Put the right one in the assignment, and grade again."
    )
    return replace(submission, concerns=(*submission.concerns, Concern("time", text)))


def _on_clock(moment: datetime, other: datetime) -> datetime:
    """Return what a clock in the zone of `other` shows at `moment`."""
    return (moment.astimezone(other.tzinfo) if other.tzinfo and moment.tzinfo else moment).replace(
        tzinfo=None
    )


def _as_reported(submission: Submission, policy: LatePolicy) -> Lateness:
    """Return the lateness before any override.

    Where the platform and the deadline give different amounts, the student has the benefit.
    """
    if not (policy.deadline and submission.handed_in):
        return Lateness(submission.late, submission.late_by)
    by = after(policy.placed(submission.handed_in), policy.deadline)
    if submission.extension:
        by = min(by, after(policy.placed(submission.handed_in), policy.placed(submission.extension)))
    if by <= timedelta() or (submission.extended and not submission.late):
        return Lateness()
    return Lateness(True, min(by, submission.late_by or by))


def with_doubts_on_time(
    submission: Submission, policy: LatePolicy, kind: Kind, worksheet: Mapping[str, str | None]
) -> Submission:
    """Return the submission with each doubt about its lateness that could cost or save points.

    `worksheet` has the ids that Moodle's worksheet has rows for, each with the version of their work that
    the folder had when the worksheet came.
    """
    concerns = submission.concerns
    if submission.known_from != "download":
        # The platform's times are not about work that it never had.
        concerns = tuple(each for each in concerns if each.kind != "time")
    if policy.costs and submission.known_from != "roster" and not _is_unread(submission):
        concerns += tuple(Concern("time", text) for text in _doubts(submission, policy, kind, worksheet))
    return replace(submission, concerns=concerns)


def _is_unread(submission: Submission) -> bool:
    """Whether it is a repository that gave no commit, and so no work whose lateness could matter."""
    return bool(submission.repository and submission.undecided and not submission.commit)


def _doubts(
    submission: Submission, policy: LatePolicy, kind: Kind, worksheet: Mapping[str, str | None]
) -> Iterator[str]:
    is_sent = submission.known_from == "download"
    if (
        is_sent
        and submission.id in worksheet
        and not (submission.handed_in and (kind == "listed" or submission.commit))
    ):
        # The worksheet reads alike with no due date, and with a student's own later one.
        is_late, by = _as_reported(submission, policy)
        if is_late and not submission.late and not (by and by <= policy.grace):
            yield (
                "It counts as late by the deadline, though Moodle does not call it late. If Moodle gave them "
                "more time, give an override with that extension."
            )
        if worksheet[submission.id] != submission.version:
            yield (
                "This work came after the worksheet, and may be later than that says. Give a fresh "
                "--gradebook."
            )
    elif not (
        (is_sent and kind == "canvas") or submission.late or (submission.handed_in and policy.deadline)
    ):
        lack = "the assignment has no deadline" if submission.handed_in else "nothing says when it came"
        yield f"It is not known whether this is late, since {lack}. An override's late_by can say so."


def notes_on_times(download: Download, policy: LatePolicy, *, has_gradebook: bool) -> Iterator[str]:
    """Tell the teacher if the assignment cares about lateness, and the download as a whole cannot show it."""
    if not (policy.costs or policy.deadline):
        return
    if policy.deadline and any(each.commit for each in download.submissions):
        yield (
            "Lateness goes by the dates in the commits, which their authors can set at will. Where you know "
            'better, as from the times of pushing, name the commit in a column "commit" of --roster.'
        )
    if download.kind == "moodle" and not has_gradebook:
        yield "No work counts as late, since only Moodle's worksheet says so. Add --gradebook FILE."
    elif download.kind not in ("moodle", "canvas"):
        sent = [each for each in download.submissions if each.known_from != "roster" and not _is_unread(each)]
        if untimed := [each for each in sent if not (each.handed_in and policy.deadline)]:
            lack = "the download does not say when it came" if policy.deadline else "there is no deadline"
            yield (
                f"For {len(untimed):,} of {len(sent):,} submissions it is not known whether the work is "
                f"late, since {lack}. An override's late_by can say so."
            )


def after(moment: datetime, deadline: datetime) -> timedelta:
    """Return how long `moment` is after `deadline`. Raises InputError if only one of them names its zone."""
    if moment.tzinfo and deadline.tzinfo:
        # Within one zone Python subtracts clock times, which a change to summer time puts an hour out.
        return moment.astimezone(UTC) - deadline.astimezone(UTC)
    if moment.tzinfo or deadline.tzinfo:
        raise InputError(
            f"The times {moment_text(moment)} and {moment_text(deadline)} cannot be compared, since one "
            "names no time zone.",
            _NAME_THE_ZONE,
        )
    return moment - deadline
