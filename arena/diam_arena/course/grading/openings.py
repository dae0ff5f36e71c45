"""Whether the class's openings must still be kept from the students, and whose work may know them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.rubric.late import LatePolicy, moment_text
from diam_arena.course.rubric.overrides import last_setting
from diam_arena.submissions import Concern, Submission

# A time that names no zone has surely passed only once it has in the last zone on Earth.
_LAST_ZONE = timezone(timedelta(hours=-12))


@dataclass(frozen=True)
class Disclosure:
    """The first time that feedback showed a seed's openings."""

    at: datetime
    work: Sequence[str]
    """The digests of all the work that the folder had when the openings were shown."""


def with_doubt_on_openings(
    submission: Submission, shown: Disclosure | None, policy: LatePolicy, *, has_own_time: bool
) -> Submission:
    """Return the submission with a concern if it may have been written after its openings were shown.

    `has_own_time` says that its `handed_in` is about this version, and not from an older worksheet.
    """
    fallbacks = (
        with_doubt_on_openings(e, shown, policy, has_own_time=has_own_time) for e in submission.fallbacks
    )
    submission = replace(submission, fallbacks=tuple(fallbacks))
    if not shown or submission.known_from != "download" or submission.files in shown.work:
        return submission
    # A commit's date is whatever its author says.
    has_own_time &= not submission.commit
    if submission.handed_in and has_own_time and _at_the_latest(submission.handed_in, policy) < shown.at:
        return submission
    text = (
        f"This work came after feedback with the private openings was written, on {moment_text(shown.at)}, "
        "so it could be tuned to them. If you accept it, give an override with settled = true. If no student "
        "has had that feedback, grade again with --forget feedback."
    )
    return replace(submission, concerns=(*submission.concerns, Concern("openings", text)))


def _at_the_latest(moment: datetime, policy: LatePolicy) -> datetime:
    placed = policy.placed(moment)
    return placed.replace(tzinfo=placed.tzinfo or _LAST_ZONE)


def who_may_still_hand_in(
    examinees: Iterable[Examinee],
    policy: LatePolicy,
    extensions: Mapping[str, datetime | None],
    now: datetime,
) -> str:
    """Say why work may yet come on time, as a clause for the teacher. It is empty if none may.

    `extensions` has the end, if that is known, of each that the gradebook shows, by the id of its row.
    """

    def is_ahead(moment: datetime) -> bool:
        return _at_the_latest(moment, policy) + policy.grace > now

    if policy.deadline and is_ahead(policy.deadline):
        return f"the deadline, {moment_text(policy.deadline)}, is still to come"
    for until in filter(None, extensions.values()):
        if is_ahead(until):
            return f"the gradebook shows an extension to {moment_text(until)}"
    for each in examinees:
        override = last_setting(each.overrides, "extension")
        end = override.extension if override else extensions.get(each.row)
        if isinstance(end, timedelta):
            end = policy.deadline and policy.deadline + end
        for until in filter(None, (end, each.submission.extension)):
            if is_ahead(until):
                return f"{each.submission.student} has an extension to {moment_text(until)}"
        # An extension whose end is not known lasts until the work is in, or the teacher has given it up.
        is_awaited = each.has_sent_nothing and not each.has_override("points", "settled")
        if is_awaited and not end and (override or each.row in extensions):
            return f"{each.submission.student} has an extension, and has handed nothing in"
    return ""
