"""Whether the class's openings must still be kept from the students."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone

from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.rubric.late import LatePolicy, moment_text
from diam_arena.course.rubric.overrides import last_setting

# A time that names no zone has surely passed only once it has in the last zone on Earth.
_LAST_ZONE = timezone(timedelta(hours=-12))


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
        placed = policy.placed(moment)
        return placed.replace(tzinfo=placed.tzinfo or _LAST_ZONE) + policy.grace > now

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
        if end and is_ahead(end):
            return f"{each.submission.student} has an extension to {moment_text(end)}"
        # An extension whose end is not known lasts until the work is in, or the teacher has given it up.
        is_awaited = each.has_sent_nothing and not each.has_override("points", "settled")
        if is_awaited and not end and (override or each.row in extensions):
            return f"{each.submission.student} has an extension, and has handed nothing in"
    return ""
