"""Why the teacher should look at a grade. What an override has decided is not asked again."""

from collections.abc import Iterator, Sequence

from diam_arena.course.grading.scoring import Grade
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.course.rubric.overrides import ON_LATENESS
from diam_arena.text import one_line

_DECIDED_BY = {
    "draft": ("points", "file"),
    "choice": ("points", "file", "entry"),
    "files": ("points", "file"),
    "time": ("points", *ON_LATENESS),
    "identity": ("file",),
    "openings": ("points", "file"),
}
"""The overrides that decide each kind of concern. A conflict ends only once its row is known."""


def attention(grade: Grade, assignment: Assignment, borrowed: Sequence[str] = ()) -> Iterator[str]:
    """Say why the teacher should look at this grade.

    `borrowed` has a sentence for each sign that the code is one of the arena's own.
    """
    examinee, policy = grade.examinee, assignment.late

    def is_open(*keys: str) -> bool:
        return not examinee.has_override("settled", *keys)

    for concern in examinee.submission.concerns:
        if concern.kind not in _DECIDED_BY or is_open(*_DECIDED_BY[concern.kind]):
            yield concern.text
    if is_open("points"):
        yield from borrowed
    most = round(assignment.maximum + (assignment.league.bonus if assignment.league else 0), 2)
    if grade.points is not None and grade.points > most and is_open():
        yield f"Has {grade.points:g} points, and the most to be earned is {most:g}."
    if grade.points is None and grade.status == "missing" and not examinee.has_override("extra"):
        if is_open():
            yield f"{grade.problem} To give a grade, set points or file in an override."
    elif grade.points is None:
        yield from _waiting(grade)
    elif grade.status in ("no_start", "no_code") or not grade.points:
        is_chosen = grade.status == "graded" and examinee.has_override("late_penalty")
        if is_open("points", "extra") and not (is_chosen and any(item.points for item in grade.items)):
            lead = "Has 0 points for the bot." if grade.points else "Has 0 points."
            yield f"{lead} {one_line(grade.problem, 400) or grade.reason}"
    if examinee.lateness.is_late and is_open("points", *ON_LATENESS):
        if not policy.costs:
            yield "Marked as late, and no penalty is set."
        elif examinee.lateness.by is None and policy.goes_by_time:
            yield (
                "Marked as late, but the download does not say how late, so nothing is taken off. "
                'Give an override like late_by = "5h".'
            )


def _waiting(grade: Grade) -> Iterator[str]:
    if grade.problem and grade.status in ("pending", "undecided"):
        yield grade.problem
    if grade.status == "pending" and grade.staff_faults:
        yield f"{grade.staff_faults[0]}. Mend the rung, or if the machine was at fault, use --retry."
    yield from (f"There is no mark for {name} yet." for name in grade.unmarked)
    if grade.examinee.has_override("extra", "late_penalty"):
        yield "Your override counts once there is a grade. To give one now, set points."
