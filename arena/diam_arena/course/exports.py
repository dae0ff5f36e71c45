"""The files that go back to the course platform."""

from collections.abc import Iterator
from dataclasses import dataclass

from diam_arena.course.feedback.student import FEEDBACK, feedback_files
from diam_arena.course.grading.plan import Plan
from diam_arena.course.ledger.history import Ledger
from diam_arena.course.ledger.rows import Row
from diam_arena.course.platforms.gradebook import (
    Filled,
    Gradebook,
    StudentGrade,
    withheld_feedback,
    write_moodle_feedback,
)
from diam_arena.text import count

GRADEBOOK = "gradebook-filled.csv"
CHANGED_GRADEBOOK = "gradebook-changed.csv"
_MOODLE_FEEDBACK = "feedback-moodle.zip"


@dataclass(frozen=True)
class Exports:
    gradebook: Gradebook | None = None
    is_moodle: bool = False
    overwrite: bool = False
    """Whether to replace the grades that the teacher has edited on the platform."""

    def write(self, ledger: Ledger, plan: Plan, written: dict[str, str], notes: list[str]) -> None:
        """Adds each file to `written`, with what it is for, and to `notes` what the teacher must know."""
        out = plan.settings.out
        contested = {each.id for each in plan.candidates if each.submission.is_contested}
        if self.is_moodle:
            withheld, said = withheld_feedback([each.submission for each in plan.submitted], self.gradebook)
            notes += said
            parcels = (
                (row.id, row.student, feedback_files(out / FEEDBACK / row.feedback))
                for row in ledger.rows
                if not row.shares and row.id not in withheld
            )
            if left_out := write_moodle_feedback(out / _MOODLE_FEEDBACK, parcels):
                notes.append(
                    f"{_MOODLE_FEEDBACK} lacks those that Moodle gave no number: {', '.join(left_out)}."
                )
            if sharers := "; ".join(row.name for row in ledger.rows if row.shares):
                notes.append(
                    f"{_MOODLE_FEEDBACK} cannot address these, so send their pages yourself: {sharers}."
                )
            written[_MOODLE_FEEDBACK] = "for Moodle's bulk feedback upload"
        if self.gradebook:
            self._fill(self.gradebook, ledger, plan, contested, written, notes)
        elif stale := [name for name in (GRADEBOOK, CHANGED_GRADEBOOK) if (out / name).exists()]:
            notes += [f"{name} is from an earlier grading. Add --gradebook to update it." for name in stale]

    def _fill(
        self,
        book: Gradebook,
        ledger: Ledger,
        plan: Plan,
        contested: set[str],
        written: dict[str, str],
        notes: list[str],
    ) -> None:
        def mark(row: Row) -> StudentGrade:
            key, most = row.gradebook_row or row.id, plan.assignment.maximum
            return StudentGrade(key, row.student, row.points, most, row.reason, row.id in contested)

        out, graded = plan.settings.out, {row.id for row in ledger.rows}
        marks = [mark(row) for row in ledger.rows if not row.shares]
        # The rows are matched on the evidence of the whole class, also of those whom --only leaves ungraded.
        marks += [
            mark(Row(each.id, each.submission.student, "pending", None, {}))
            for each in plan.submitted
            if each.id not in graded
        ]
        by_row = [mark(row) for row in ledger.rows if row.shares and row.id not in contested]
        filled = book.fill(marks, out / GRADEBOOK, by_row=by_row, overwrite=self.overwrite)
        notes += _notes(filled)
        state = f"without {len(filled.without_row):,} that found no row" * bool(filled.without_row)
        written[GRADEBOOK] = (
            f'{count(filled.rows, "grade")} in the column "{filled.column}", {state or "ready to upload"}'
        )
        if changed := {change.id for change in ledger.latest_changes}:
            # A member who is no longer graded apart goes back to the group's grade.
            only = {key.partition("/")[0] for key in changed - graded}
            only |= {row.gradebook_row or row.id for row in ledger.rows if row.id in changed}
            some = book.fill(
                marks, out / CHANGED_GRADEBOOK, by_row=by_row, only=only, overwrite=self.overwrite
            )
            written[CHANGED_GRADEBOOK] = f"only the {count(some.rows, 'grade')} that changed last"


def _notes(filled: Filled) -> Iterator[str]:
    for lead, people in (
        ("In the gradebook, with no submission", filled.without_submission),
        ("Submissions with no row in the gradebook", filled.without_row),
    ):
        if people:
            yield f"{lead}: {'; '.join(f'{name} ({key})' for key, name in people)}."
    yield from filled.notes
    if filled.edited:
        yield "To replace the grades that you set on the platform, add --overwrite-edits."
