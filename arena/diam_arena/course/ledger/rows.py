"""Grades as plain data, why each needs a look, and the causes of failure that they share.

The teacher's files are made from rows, so that earlier ones can be kept.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import Grade
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.course.rubric.overrides import ON_LATENESS
from diam_arena.files import write_csv
from diam_arena.text import one_line

GRADES = "grades.csv"
_MANY = 10
_LARGE_SHARE = 0.2
_DECIDED_BY = {
    "draft": ("points", "file"),
    "choice": ("points", "file", "entry"),
    "files": ("points", "file"),
    "time": ("points", *ON_LATENESS),
    "identity": ("file",),
    "openings": ("points", "file"),
}
"""The overrides that decide each kind of concern. A conflict ends only once its row is known."""


@dataclass(frozen=True)
class Row:
    id: str
    student: str
    status: str
    points: float | None
    cells: dict[str, float]
    """The items' points, by their columns."""
    late: str = ""
    reason: str = ""
    attention: tuple[str, ...] = ()
    adjustments: tuple[str, ...] = ()
    close: dict[str, str] = field(default_factory=dict)
    """The reason for each score that is within sampling error of its target, by its column."""
    causes: dict[str, str] = field(default_factory=dict)
    """The causes of the bot's failures, each with its cure."""
    place: str = ""
    version: str = ""
    """The digest of the bot that was graded."""
    folder: str = ""
    """The name of the student's folder of unpacked work."""
    feedback: str = ""
    """The name of the student's folder of feedback."""
    shares: str = ""
    gradebook_row: str = ""
    """The student's id in the gradebook, if they have no submission of their own."""
    work: str = ""
    """The version of what was handed in."""
    rulings: str = ""
    """The overrides that would hide new work: those with points, file or settled."""
    ruled_on: str = ""
    """What `work` was when the `rulings` last changed."""
    is_order_unproven: bool = False
    """Whether `work` replaced other work only because its download was given later."""
    replaced_points: float | None = None
    """The points of the work that `work` replaced in no known order, if that earned more."""
    pinned: str = ""
    """The commit that the roster pins, if any."""
    selection: str = ""
    """Which counts and why, if the student has several pieces of work."""
    piece: int = 0
    """The number of the fallback that counts, or 0 for the latest work."""

    @property
    def name(self) -> str:
        return self.student if self.student.endswith(self.id) else f"{self.student} ({self.id})"

    @property
    def adjustment(self) -> float | None:
        """What the total has besides the items, if anything."""
        return None if self.points is None else round(self.points - sum(self.cells.values()), 2) or None


def row_of(grade: Grade, plan: Plan, borrowed: Sequence[str] = ()) -> Row:
    """Return the grade as a row. `borrowed` is as for `attention`."""
    examinee = grade.examinee
    causes = {failure.cause: failure.cure for failure in grade.failures}
    if grade.problem and not causes and grade.status not in ("undecided", "missing", "graded"):
        causes[one_line(grade.problem)] = ""
    return Row(
        id=examinee.id,
        student=examinee.submission.student,
        status=grade.status,
        points=grade.points,
        cells={item.heading.column: item.points for item in grade.items},
        late=examinee.late,
        reason=grade.reason,
        attention=tuple(dict.fromkeys(attention(grade, plan.assignment, borrowed))),
        adjustments=tuple(map(str, grade.adjustments)),
        close={item.heading.column: item.reason for item in grade.items if item.close},
        causes=causes,
        place=f"{grade.place.rank}. {grade.place.name}" if grade.place else "",
        version=examinee.source.digest if examinee.source else "",
        folder=examinee.submission.folder.name,
        feedback=examinee.feedback_name,
        shares=examinee.shares,
        gradebook_row=examinee.row,
        work=examinee.submission.version,
        rulings=" ".join(
            f"{each.points} {each.file} {each.settled} {each.reason}"
            for each in examinee.overrides
            if each.sets("points", "file", "settled")
        ),
        ruled_on=examinee.submission.version,
        is_order_unproven=examinee.submission.is_order_unproven,
        pinned=examinee.submission.commit if examinee.submission.is_pinned else "",
        selection=grade.selection.reason if grade.selection else "",
        piece=grade.selection.piece if grade.selection else 0,
    )


def write_rows(path: Path, rows: Iterable[Row], columns: Sequence[str]) -> None:
    write_csv(path, table_of(rows, columns))


def table_of(rows: Iterable[Row], columns: Sequence[str]) -> list[tuple[str | float | None, ...]]:
    """Return the cells of grades.csv, the header first."""
    header = ("id", "student", "status", "points", *columns, "late", "reason", "attention", "adjustments")
    lines = [
        (
            *(row.id, row.student, row.status, _cell(row.points)),
            *(_cell(row.cells.get(column)) for column in columns),
            *("late" if row.late else "", row.reason, one_line(" ".join(row.attention), 1500)),
            _cell(row.adjustment),
        )
        for row in rows
    ]
    return [header, *lines]


def _cell(points: float | None) -> float | None:
    """Return the points as a number, since in a text a minus would be taken for a formula."""
    return int(points) if points is not None and points == int(points) else points


class SharedCause(NamedTuple):
    cause: str
    cure: str
    rows: list[Row]
    class_size: int

    @property
    def sentence(self) -> str:
        return (
            f"{len(self.rows):,} of {self.class_size:,} fail for one cause: {self.cause.removesuffix('.')}."
        )

    @property
    def advice(self) -> str:
        told = f'They are told: "{self.cure}" ' if self.cure else ""
        return (
            f"{told}If the fault is not theirs, mend it and grade again: assignment.toml may lack a package "
            "or have too tight a limit, or this machine may lack a tool."
        )


def causes(rows: Sequence[Row]) -> list[SharedCause]:
    """Return each cause of failure with the rows that have it, the commonest first."""
    submitted = [row for row in rows if not row.shares and row.status != "missing"]
    found: dict[str, SharedCause] = {}
    for row in submitted:
        for cause, cure in row.causes.items():
            found.setdefault(cause, SharedCause(cause, cure, [], len(submitted))).rows.append(row)
    return sorted(found.values(), key=lambda each: -len(each.rows))


def common_causes(rows: Sequence[Row]) -> list[SharedCause]:
    """Return the causes that so many share that they are to be said before all else."""
    return [
        each for each in causes(rows) if len(each.rows) >= min(_MANY, max(2, _LARGE_SHARE * each.class_size))
    ][:3]


def attention(grade: Grade, assignment: Assignment, borrowed: Sequence[str] = ()) -> Iterator[str]:
    """Say why the teacher should look at this grade. What an override has decided is not asked again.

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
    most = assignment.most_points
    if grade.points is not None and grade.points > most and is_open():
        yield f"Has {grade.points:g} points, and the most to be earned is {most:g}."
    if grade.points is None and grade.status == "missing" and not examinee.has_override("extra"):
        if is_open():
            yield f"{grade.problem} To give a grade, add an override with their points or their work."
    elif grade.points is None:
        yield from _waiting(grade)
    elif grade.status in ("no_start", "no_code") or not grade.points:
        is_chosen = grade.status == "graded" and examinee.has_override("late_penalty")
        if is_open("points", "extra") and not (is_chosen and any(item.points for item in grade.items)):
            lead = "Has 0 points for the bot." if grade.points else "Has 0 points."
            yield f"{lead} {one_line(grade.problem, 400) or grade.reason}"
    if examinee.lateness.is_late and not grade.is_unpriced and is_open("points", *ON_LATENESS):
        if not policy.costs:
            yield "Marked as late, and no penalty is set."
        elif examinee.lateness.by is None and policy.goes_by_time:
            yield (
                "Marked as late, but the download does not say how late, so nothing is taken off. "
                'Give an override like late_by = "5h".'
            )


def _waiting(grade: Grade) -> Iterator[str]:
    is_said = any(each.text.startswith(grade.problem) for each in grade.examinee.submission.concerns)
    if grade.problem and grade.status in ("pending", "undecided") and not is_said:
        yield grade.problem
    if grade.is_unpriced:
        yield f"{grade.problem} Give an extension, or an override with a late penalty, which can be 0."
    if grade.status == "pending" and grade.staff_faults:
        yield f"{grade.staff_faults[0]}. Mend the rung, or if the machine was at fault, use --retry."
    yield from (f"There is no mark for {name} yet." for name in grade.unmarked)
    if grade.examinee.has_override("extra", "late_penalty"):
        yield "Your override counts once there is a grade. To give one now, set points."
