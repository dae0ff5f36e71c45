"""What stands between a submission's items and its total: lateness, and each decision of the teacher's."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.rubric.late import LatePolicy, length_text, moment_text
from diam_arena.course.rubric.overrides import Override, last_setting

_LATE = "Late penalty"
_EXTRA = "Extra marks"


class Adjustment(NamedTuple):
    title: str
    points: float | None
    """What it adds. It is None for a decision that adds nothing by itself, or that waits for the grade."""
    reason: str

    def __str__(self) -> str:
        amount = f" ({self.points:+g})" if self.points else ""
        return f"{self.title}{amount}: {self.reason}"


def adjustments(
    examinee: Examinee, policy: LatePolicy, earned: float, items: float | None
) -> list[Adjustment]:
    """Return what lateness and the overrides do to a grade.

    `earned` is the bot's part of the `items`, which are None if there can be no total yet.
    """
    overrides = examinee.overrides
    found = [Adjustment(title, None, each.reason) for each in overrides for title in _decisions(each)]
    by_hand = last_setting(overrides, "late_penalty")
    if items is None:
        waiting = [(f"{_LATE} of {by_hand.late_penalty}", by_hand)] if by_hand else []
        waiting += [(f"{_EXTRA} of {each.extra:+g}", each) for each in overrides if each.extra is not None]
        return found + [Adjustment(f"{title}, once graded", None, each.reason) for title, each in waiting]
    if by_hand and by_hand.late_penalty is not None:
        found.append(Adjustment(_LATE, 0 - by_hand.late_penalty.on(earned), by_hand.reason))
    elif examinee.lateness.is_late and policy.costs:
        points, reason = policy.charge(examinee.lateness.by, earned)
        found.append(Adjustment(_LATE, 0 - points, reason))
    found += [Adjustment(_EXTRA, each.extra, each.reason) for each in overrides if each.extra is not None]
    total = round(items + sum(each.points or 0 for each in found), 2)
    if (final := last_setting(overrides, "points")) and final.points is not None:
        # What was decided for one person alone comes on top of a total that was set for the shared work.
        own = sum(each.extra or 0 for each in overrides if _is_personal(each, examinee))
        goal = max(0, final.points + (0 if _is_personal(final, examinee) else own))
        found.append(Adjustment(f"Total set to {goal:g}", round(goal - total, 2), final.reason))
    elif total < 0:
        found.append(Adjustment("Raised to 0", -total, "No total is below 0."))
    return found


def _is_personal(override: Override, examinee: Examinee) -> bool:
    return bool(examinee.shares) and (override.id != examinee.shares or bool(override.member))


def _decisions(override: Override) -> Iterator[str]:
    if override.entry:
        yield f"Entry point {override.entry}"
    if override.file:
        yield "Replacement file"
    if override.partner:
        yield "Shared with a partner"
    if override.late_by is not None:
        yield f"Counted as {length_text(override.late_by)} late"
    if isinstance(override.extension, timedelta):
        yield f"Extension of {length_text(override.extension)}"
    elif override.extension:
        yield f"Extension to {moment_text(override.extension)}"
    if override.settled:
        yield "Looked at"
