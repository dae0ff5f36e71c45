"""The teacher's page: how the class did, and what needs a person."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from diam_arena.course.feedback.pages import write_page
from diam_arena.course.grading.copies import Copy
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import headings
from diam_arena.course.ledger.history import Ledger
from diam_arena.course.ledger.rows import causes, common_causes

SUMMARY = "summary.html"
_BINS = 10


class Bin(NamedTuple):
    low: float
    high: float
    students: int


def _distribution(points: Sequence[float], maximum: float) -> list[Bin]:
    """Count the students in each tenth of the points.

    The last bin includes the maximum, and all that a bonus takes above it.
    """
    width = (maximum or 1) / _BINS
    places = [min(_BINS - 1, int(each / width + 1e-9)) for each in points]
    return [Bin(at * width, (at + 1) * width, places.count(at)) for at in range(_BINS)]


def write_summary(
    ledger: Ledger,
    plan: Plan,
    copies: Sequence[Copy],
    similar: Sequence[tuple[str, str, float]],
    notes: Sequence[str],
) -> None:
    """Write summary.html.

    `similar` has the pairs with similar code, the closest first: two names, and the share in common.
    """
    rows = ledger.rows
    points = [row.points for row in rows if row.points is not None]
    write_page(
        plan.settings.out / SUMMARY,
        f"{plan.assignment.title}: the class",
        "summary.html",
        plan=plan,
        rows=rows,
        headings=headings(plan.assignment),
        points=points,
        mean=statistics.fmean(points or [0]),
        median=statistics.median(points or [0]),
        bins=_distribution(points, plan.assignment.maximum),
        commonest=common_causes(rows),
        faults=causes(rows),
        looks=[row for row in rows if row.attention],
        close=[row for row in rows if row.close],
        changes=ledger.latest_changes,
        copies=copies,
        similar=similar,
        notes=notes,
    )
