"""Chooses between a student's timely work and their late work, once both are graded."""

from dataclasses import replace

from diam_arena.course.grading.scoring import Choice, Grade
from diam_arena.course.rubric.late import moment_text
from diam_arena.submissions import Concern


def better(late: Grade, timely: Grade) -> Grade:
    """Return the grade that counts, with the reason as its `choice`. A tie goes to the timely work."""
    for grade in (late, timely):
        if grade.status == "pending":
            text = f"Both {_both(late, timely)} are graded, and the better will count."
            return replace(grade, choice=Choice(False, text))
    if late.status == "undecided" or timely.status == "undecided":
        kept, other = (timely, late) if timely.status != "undecided" else (late, timely)
        which = "later" if other is late else "timely"
        text = f"It is not clear what to grade in the {which} work, which could earn more. {other.problem}"
        work = kept.examinee.submission
        work = replace(work, concerns=(*work.concerns, Concern("choice", text)))
        choice = Choice(kept is timely, f"Of {_both(late, timely)}, the {which} work could not be graded.")
        return replace(kept, examinee=replace(kept.examinee, submission=work), choice=choice)
    is_timely = timely.worth >= late.worth
    charged = " after lateness" if late.examinee.late else ""
    text = (
        f"The {'timely' if is_timely else 'later'} work counts. Both {_both(late, timely)} were graded: the "
        f"timely bot earns {timely.worth:g} points, and the later one {late.worth:g}{charged}."
    )
    return replace(timely if is_timely else late, choice=Choice(is_timely, text))


def _both(late: Grade, timely: Grade) -> str:
    return f"the timely work{_when(timely)} and the later work{_when(late)}"


def _when(grade: Grade) -> str:
    work = grade.examinee.submission
    commit = f"commit {work.commit[:10]}, " if work.commit else ""
    return f" ({commit}{moment_text(work.handed_in)})" if work.handed_in else ""
