"""The teacher's page: how the class did, and what needs a person."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diam_arena.course.feedback.pages import write_page
from diam_arena.course.feedback.student import PAGE, feedback_folder
from diam_arena.course.grading.copies import Copy
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import Grade, headings
from diam_arena.text import count

SUMMARY = "summary.html"
_BINS = 10


class Bin(NamedTuple):
    low: float
    high: float
    students: int


def needs_a_look(grades: Sequence[Grade], plan: Plan) -> Iterator[tuple[Grade, str]]:
    for grade in grades:
        candidate = grade.candidate
        for concern in candidate.submission.concerns:
            yield grade, concern.text
        if grade.points is None:
            yield grade, grade.problem
        elif not grade.points:
            yield grade, f"Has 0 points. {grade.reason}"
        if grade.staff_faults:
            games = count(len(grade.staff_faults), "game")
            yield grade, f"Won {games} because a rung forfeited. {grade.staff_faults[0]}"
        decided = any(override.late_penalty is not None for override in candidate.overrides)
        if candidate.late and not decided and not plan.assignment.late_penalty:
            yield grade, "Marked as late, and no penalty is set."


def _faults(grades: Sequence[Grade]) -> list[tuple[str, list[Grade], str]]:
    """Each kind of fault with its students and an example, the commonest first."""
    students: defaultdict[str, list[Grade]] = defaultdict(list)
    examples: dict[str, str] = {}
    for grade in grades:
        found = {reason: each.detail for reason, each in grade.forfeits.items()}
        if grade.status in ("no_start", "no_code"):
            found[grade.status] = grade.problem
        elif grade.checked:
            for step in grade.checked.report.failures:
                if step.failure and step.failure.reason not in grade.forfeits:
                    found[f"check: {step.title}"] = step.failure.detail
        for kind, example in found.items():
            students[kind].append(grade)
            examples.setdefault(kind, example)
    return sorted(((kind, students[kind], examples[kind]) for kind in students), key=lambda row: -len(row[1]))


def _distribution(points: Sequence[float], maximum: float) -> list[Bin]:
    """The last bin includes the maximum, and all that a bonus takes above it."""
    width = (maximum or 1) / _BINS
    places = [min(_BINS - 1, int(each / width + 1e-9)) for each in points]
    return [Bin(at * width, (at + 1) * width, places.count(at)) for at in range(_BINS)]


def write_summary(
    grades: Sequence[Grade], plan: Plan, copies: Sequence[Copy], similar: int, notes: Sequence[str]
) -> None:
    """`similar` is the number of pairs with similar code."""
    points = [grade.points for grade in grades if grade.points is not None]
    write_page(
        plan.settings.out / SUMMARY,
        f"{plan.assignment.title}: the class",
        "summary.html",
        plan=plan,
        grades=grades,
        headings=headings(plan.assignment),
        points=points,
        mean=statistics.fmean(points or [0]),
        median=statistics.median(points or [0]),
        bins=_distribution(points, plan.assignment.maximum),
        faults=_faults(grades),
        looks=list(needs_a_look(grades, plan)),
        close=[grade for grade in grades if any(item.close for item in grade.items)],
        copies=copies,
        similar=similar,
        notes=notes,
        page_of=lambda grade: (feedback_folder(grade) / PAGE).as_posix(),
    )
