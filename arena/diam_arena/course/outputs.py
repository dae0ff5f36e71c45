"""Writes all that a grading yields, and says in the terminal what matters most."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabulate import tabulate

from diam_arena.bots.downloads import full_name
from diam_arena.course.feedback.pages import number
from diam_arena.course.feedback.student import FEEDBACK, check_command, explanations, write_feedback
from diam_arena.course.feedback.summary import SUMMARY, needs_a_look, write_summary
from diam_arena.course.grading.class_league import LEAGUE_FOLDER
from diam_arena.course.grading.copies import find_copies
from diam_arena.course.grading.grader import Graded
from diam_arena.course.grading.plan import Plan
from diam_arena.course.grading.scoring import Grade, headings
from diam_arena.course.platforms.gradebook import Filled, Gradebook, StudentGrade, write_moodle_feedback
from diam_arena.course.rubric.overrides import OVERRIDES, offer_overrides
from diam_arena.course.similarity import SIMILARITY_PAGE, Author, Comparison, student, write_similarity
from diam_arena.files import replacing, write_csv
from diam_arena.text import count, one_line, printable

GRADEBOOK = "gradebook-filled.csv"
_MOODLE_FEEDBACK = "feedback-moodle.zip"
_MOST_LOOKS = 20


def write_own_results(graded: Graded, plan: Plan, bot: str) -> str:
    """For a student who grades their own `bot`. Returns the text to print."""
    (grade,) = graded.grades
    _write_tables(graded, plan)
    page = write_feedback(grade, plan, graded.store, bot)[0]
    rows = [(i.heading.title, number(i.points), number(i.heading.maximum), i.reason) for i in grade.items]
    parts = [*explanations(grade, plan)]
    if grade.status == "graded":
        parts.append(tabulate(rows, ("Item", "Points", "Of", "Why"), disable_numparse=True))
    if grade.checked and not grade.checked.report.passed:
        parts.append(f"To try the check again: {check_command(plan.assignment, bot)}")
    if grade.points is not None:
        parts.append(f"Total: {number(grade.points)} of {number(plan.assignment.maximum)} points.")
    return printable("\n\n".join([*parts, *plan.notes, f"Your feedback, with the lost games: {page}"]))


def write_class_results(
    graded: Graded,
    plan: Plan,
    gradebook: Gradebook | None,
    moodle: bool,
    earlier: Sequence[Author] = (),
    kit: Path | None = None,
) -> str:
    """`earlier` and `kit` are for comparing the code. Returns the text to print."""
    out, grades, notes = plan.settings.out, graded.grades, list(plan.notes)
    _write_tables(graded, plan)
    offer_overrides(out)
    written = {"grades.csv": "a row for each submission", FEEDBACK: "a page for each student"}
    feedback = [(grade, write_feedback(grade, plan, graded.store)) for grade in grades]
    if moodle:
        parcels = (
            (g.candidate.submission.id, g.candidate.submission.student, files)
            for g, files in feedback
            if not g.candidate.submission.is_contested
        )
        if left_out := write_moodle_feedback(out / _MOODLE_FEEDBACK, parcels):
            notes.append(f"{_MOODLE_FEEDBACK} lacks those that Moodle gave no number: {', '.join(left_out)}.")
        written[_MOODLE_FEEDBACK] = "for Moodle's bulk feedback upload"
    filled = gradebook.fill(_marks(grades, plan), out / GRADEBOOK) if gradebook else None
    if filled:
        notes += _gradebook_notes(filled)
        state = (
            f"without {len(filled.without_row):,} that found no row"
            if filled.without_row
            else "ready to upload"
        )
        written[GRADEBOOK] = f'{count(filled.rows, "grade")} in the column "{filled.column}", {state}'
    elif (out / GRADEBOOK).exists():
        notes.append(f"{GRADEBOOK} is from an earlier grading. Add --gradebook to bring it up to date.")
    if any(grade.place for grade in grades):
        written[f"{LEAGUE_FOLDER}/report-public.html"] = "the league, for the class to see"
    elif plan.assignment.league:
        notes.append("There was no league, because fewer than two bots started.")
    copies = list(find_copies(plan.candidates))
    comparison = Comparison([student(each.submission) for each in plan.candidates], earlier, kit)
    write_similarity(comparison, out, plan.assignment.title)
    written[SIMILARITY_PAGE] = f"{count(len(comparison.pairs), 'pair')} with similar code, side by side"
    write_summary(grades, plan, copies, len(comparison.pairs), notes)
    written |= {SUMMARY: "your own page: read it first", OVERRIDES: "for your decisions; then grade again"}
    notes += [f"{what}: {'; '.join(full_name(each.submission) for each in group)}." for what, group in copies]
    files = tabulate([(str(out / name), what) for name, what in written.items()], tablefmt="plain")
    return printable("\n\n".join(filter(None, [_overview(grades, plan), "\n".join(notes), files])))


def _write_tables(graded: Graded, plan: Plan) -> None:
    columns = [heading.column for heading in headings(plan.assignment)]
    rows: list[Sequence[object]] = [
        ("id", "student", "status", "points", *columns, "late", "reason", "attention")
    ]
    attention = defaultdict(list)
    for grade, why in needs_a_look(graded.grades, plan):
        attention[grade.candidate.submission.id].append(why)
    for grade in graded.grades:
        submission = grade.candidate.submission
        points = [number(item.points) for item in grade.items] or [""] * len(columns)
        late = "late" if grade.candidate.late else ""
        rows.append(
            (
                submission.id,
                submission.student,
                grade.status,
                number(grade.points),
                *points,
                late,
                grade.reason,
                one_line(" ".join(attention[submission.id]), 1500),
            )
        )
    out = plan.settings.out
    write_csv(out / "grades.csv", rows)
    with replacing(out / "games.jsonl") as file:
        file.writelines(f"{line}\n" for line in graded.store.lines())


def _marks(grades: Sequence[Grade], plan: Plan) -> Iterator[StudentGrade]:
    for grade in grades:
        submission = grade.candidate.submission
        yield StudentGrade(
            submission.id,
            submission.student,
            grade.points,
            plan.assignment.maximum,
            grade.reason,
            submission.is_contested,
        )


def _gradebook_notes(filled: Filled) -> Iterator[str]:
    for lead, people in (
        ("In the gradebook, with no submission", filled.without_submission),
        ("Submissions with no row in the gradebook", filled.without_row),
    ):
        if people:
            yield f"{lead}: {'; '.join(f'{name} ({key})' for key, name in people)}."
    yield from filled.notes


def _overview(grades: Sequence[Grade], plan: Plan) -> str:
    statuses = ", ".join(f"{n} {status}" for status, n in Counter(g.status for g in grades).most_common())
    lines = [f"{count(len(grades), 'submission')}: {statuses}."]
    if points := [grade.points for grade in grades if grade.points is not None]:
        lines[0] += (
            f" The mean is {sum(points) / len(points):.1f} of {number(plan.assignment.maximum)} points."
        )
    if looks := list(needs_a_look(grades, plan)):
        lines.append("\nThese need a look:")
        lines += [
            f"  {full_name(g.candidate.submission)}: {one_line(why, 300)}" for g, why in looks[:_MOST_LOOKS]
        ]
        if len(looks) > _MOST_LOOKS:
            lines.append(f"  {SUMMARY} lists {len(looks) - _MOST_LOOKS:,} more.")
    return "\n".join(lines)
