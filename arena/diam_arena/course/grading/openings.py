"""Whether the class's openings must still be kept from the students."""

from collections.abc import Iterable
from datetime import datetime, timedelta, timezone

from diam_arena.course.grading.candidates import Candidate
from diam_arena.course.rubric.late import LatePolicy, moment_text
from diam_arena.course.rubric.overrides import last_setting

# A time that names no zone has surely passed only once it has in the last zone on Earth.
_LAST_ZONE = timezone(timedelta(hours=-12))


def who_may_still_hand_in(candidates: Iterable[Candidate], policy: LatePolicy, now: datetime) -> str:
    """Why work may yet come on time, as a clause for the teacher. It is empty if none may."""

    def is_ahead(moment: datetime) -> bool:
        placed = policy.placed(moment)
        return placed.replace(tzinfo=placed.tzinfo or _LAST_ZONE) + policy.grace > now

    if policy.deadline and is_ahead(policy.deadline):
        return f"the deadline, {moment_text(policy.deadline)}, is still to come"
    for each in candidates:
        override = last_setting(each.overrides, "extension")
        end = override.extension if override else None
        if isinstance(end, timedelta):
            # Without a deadline its end is not known, so it lasts until the work is in or is given up.
            if not policy.deadline and each.has_sent_nothing and not each.has_override("points", "settled"):
                return f"{each.submission.student} has an extension, and has handed nothing in"
            end = policy.deadline and policy.deadline + end
        if end and is_ahead(end):
            return f"{each.submission.student} has an extension to {moment_text(end)}"
    return ""
