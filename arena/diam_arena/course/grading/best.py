"""Decides which of a student's pieces of work counts, once all are graded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from diam_arena.course.grading.scoring import Grade, Selection
from diam_arena.course.rubric.late import moment_text
from diam_arena.submissions import Concern


def best(grades: Sequence[Grade], bonus: float) -> Grade:
    """Return the grade that counts, with the reason as its `selection`. The latest work comes first.

    Later work must earn more than earlier work, after lateness. Only the work that counts plays in the
    league, so late work must lead by more than the league's `bonus`, which it might lose.
    """
    for at, grade in enumerate(grades):
        if grade.status == "pending":
            return replace(
                grade, selection=Selection(at, "Each piece of work is graded, and the best counts.")
            )
    earliest_first = [at for at in reversed(range(len(grades))) if grades[at].status != "undecided"]
    kept, *later = [at for at in earliest_first if not grades[at].is_unpriced] or earliest_first or [0]
    for at in later:
        if grades[at].worth > grades[kept].worth + (bonus if grades[at].examinee.late else 0):
            kept = at
    grade, work = grades[kept], grades[kept].examinee.submission
    doubts = (Concern("choice", text) for text in _doubts(grade, grades))
    examinee = replace(grade.examinee, submission=replace(work, concerns=(*work.concerns, *doubts)))
    results = " ".join(f"The {_named(each)} {_result(each)}." for each in reversed(grades))
    return replace(
        grade, examinee=examinee, selection=Selection(kept, f"The {_named(grade)} counts. {results}")
    )


def _doubts(kept: Grade, grades: Sequence[Grade]) -> Iterator[str]:
    """Say where work that does not count might have earned more."""
    for each in grades:
        if each.status == "undecided" and each is not kept:
            yield f"It is not clear what to grade in the {_named(each)}, which may earn more. {each.problem}"
        elif each.worth > kept.worth and each.is_unpriced:
            yield f"The {_named(each)} {_result(each)}. To count it, give an extension or a late penalty."
        elif each.worth > kept.worth:
            yield f"The {_named(each)} leads by less than the league's bonus, so the earlier work counts."


def _named(grade: Grade) -> str:
    work = grade.examinee.submission
    commit = f" (commit {work.commit[:10]})" if work.commit else ""
    return f"work of {moment_text(work.handed_in)}{commit}" if work.handed_in else "last work"


def _result(grade: Grade) -> str:
    if grade.status == "undecided":
        return "could not be graded"
    if grade.is_unpriced:
        return f"would earn {grade.worth:g} points, but the assignment has no terms for late work"
    return f"earns {grade.worth:g} points{' after lateness' if grade.examinee.late else ''}"
