"""The files that go back to the course platform."""

import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from diam_arena.course.feedback.student import FEEDBACK, feedback_files
from diam_arena.course.grading.examinees import Examinee
from diam_arena.course.grading.plan import Plan
from diam_arena.course.ledger.history import Ledger
from diam_arena.course.ledger.rows import Row
from diam_arena.course.platforms.gradebook.book import Filled, Gradebook
from diam_arena.course.platforms.gradebook.filling import StudentGrade
from diam_arena.course.rubric.overrides import Override, row_id
from diam_arena.files import replacing
from diam_arena.submissions import Submission
from diam_arena.text import count, one_line

GRADEBOOK = "gradebook-filled.csv"
CHANGED_GRADEBOOK = "gradebook-changed.csv"
MOODLE_FEEDBACK = "feedback-moodle.zip"
_TOO_HIGH = "A total above the maximum is in the file to upload only once an override has settled = true."
_UNACCEPTED = "Its grade is in the file to upload only once you have settled that."
_SECOND_UPLOAD = {
    "moodle": "Moodle will skip the new one's rows, which have changed there. Download the worksheet",
    "canvas": "the new one would undo any grade that was since edited in Canvas. Export the gradebook",
}


@dataclass(frozen=True)
class Exports:
    gradebook: Gradebook | None = None
    is_moodle: bool = False
    overwrite: bool = False
    """Whether to replace every grade on the platform that the arena did not write."""
    is_old: bool = False
    """Whether the gradebook is the folder's copy, from an earlier grading."""

    def write(self, ledger: Ledger, plan: Plan, written: dict[str, str], notes: list[str]) -> Ledger:
        """Write the files, and return `ledger` with the gradebook's questions in its rows' attention.

        Each file is added to `written` with what it is for, and what the teacher must know to `notes`.
        """
        out, book = plan.settings.out, self.gradebook
        if book is None:
            files = (GRADEBOOK, CHANGED_GRADEBOOK, MOODLE_FEEDBACK)
            if stale := ", ".join(name for name in files if (out / name).exists()):
                notes.append(f"Do not upload these, which are from an earlier grading: {stale}.")
            if self.is_moodle:
                notes.append(
                    f"To get {MOODLE_FEEDBACK}, add --gradebook FILE. Only Moodle's worksheet shows whom "
                    "each page would reach."
                )
            return ledger
        marks = list(_marks(ledger, plan))
        filled = book.fill(marks, out / GRADEBOOK, out / CHANGED_GRADEBOOK, overwrite=self.overwrite)
        notes += _notes(filled, book, plan)
        if self.is_old and not filled.is_behind:
            notes.append(
                f"The gradebook is the copy of {book.path.name} from an earlier grading. If you have changed "
                "grades on the platform since, give a fresh --gradebook before you upload."
            )
        absent = len({*filled.questions, *dict(filled.without_row)})
        state = f"without {absent:,} that you must look at" if absent else "ready to upload"
        written[GRADEBOOK] = f'{count(filled.rows, "grade")} in the column "{book.column}", {state}'
        if filled.changed:
            written[CHANGED_GRADEBOOK] = f"only the {count(filled.changed, 'grade')} that regrades changed"
        if self.is_moodle:
            notes += _write_feedback(book, ledger, plan, filled.questions)
            # The zip makes Moodle date each student's grade, and then skip their row of an older worksheet.
            written[MOODLE_FEEDBACK] = "for Moodle's bulk feedback upload, after you upload the grades"
        return _with_questions(ledger, filled.questions)


def _marks(ledger: Ledger, plan: Plan) -> Iterator[StudentGrade]:
    rows = {row.id: row for row in ledger.rows}
    # The rows are matched on the evidence of the whole class, also of those whom --only leaves ungraded.
    for examinee in plan.examinees:
        submission = examinee.submission
        if examinee.row and (submission.is_contested or (examinee.shares and examinee.id not in rows)):
            continue
        row = rows.get(examinee.id) or Row(examinee.id, submission.student, "pending", None, {})
        decisions = [each for each in _own(examinee) if each.sets("keep_grade", "replace_grade")]
        is_too_high = (row.points or 0) > plan.assignment.most_points and not examinee.has_override("settled")
        counting = examinee.pieces[row.piece] if row.piece < len(examinee.pieces) else examinee
        yield StudentGrade(
            id=row.id,
            student=submission.student,
            points=row.points,
            maximum=plan.assignment.maximum,
            comment=row.reason,
            contested=submission.is_contested,
            row=examinee.row,
            late=submission.late,
            doubt=_TOO_HIGH if is_too_high else _UNACCEPTED if counting.may_know_openings else "",
            keep=bool(decisions) and decisions[-1].keep_grade,
            replaces=tuple(each.replace_grade for each in decisions if each.replace_grade is not None),
        )


def _own(examinee: Examinee) -> list[Override]:
    """Return the overrides that concern this person's row. A partner shares the work, but not the row."""
    is_partner = examinee.shares and not any(each.member == examinee.row for each in examinee.overrides)
    return [each for each in examinee.overrides if not is_partner or row_id(each) == examinee.id]


def _with_questions(ledger: Ledger, questions: Mapping[str, Sequence[str]]) -> Ledger:
    rows = (replace(row, attention=(*row.attention, *questions.get(row.id, ()))) for row in ledger.rows)
    return replace(ledger, rows=tuple(rows))


def _notes(filled: Filled, book: Gradebook, plan: Plan) -> Iterator[str]:
    if rowless := "; ".join(f"{name} ({key})" for key, name in filled.without_row):
        yield f"Submissions with no row in the gradebook: {rowless}."
    yield from filled.notes
    if filled.is_behind:
        yield (
            f"{book.path.name} was used for an earlier export. If you have uploaded that one, "
            f"{_SECOND_UPLOAD[book.platform]} again, and grade with it before you upload."
        )
    charged = [
        each.submission.student
        for each in plan.submitted
        if each.submission.late
        and (each.has_override("late_penalty") or (each.lateness.is_late and plan.assignment.late.costs))
    ]
    if charged and book.platform == "canvas":
        yield (
            "If the course has a late policy in Canvas, it will charge these a second time: "
            f"{one_line('; '.join(charged), 500)}. Before you upload, set their status in Canvas to None, or "
            "take the late penalties out of the assignment and the overrides, and grade again."
        )


def _write_feedback(book: Gradebook, ledger: Ledger, plan: Plan, unsettled: Collection[str]) -> list[str]:
    """Write Moodle's zip, and return what the teacher must know of it."""
    out = plan.settings.out
    withheld, notes = withheld_feedback([each.submission for each in plan.submitted], book)
    if waiting := "; ".join(row.name for row in ledger.rows if row.id in unsettled and not row.gradebook_row):
        notes.append(f"{MOODLE_FEEDBACK} lacks these until their grade in Moodle is settled: {waiting}.")
    withheld.update(unsettled)
    parcels = (
        (row.id, row.student, feedback_files(out / FEEDBACK / row.feedback))
        for row in ledger.rows
        if not row.gradebook_row and row.id not in withheld
    )
    if left_out := write_moodle_feedback(out / MOODLE_FEEDBACK, parcels):
        notes.append(f"{MOODLE_FEEDBACK} lacks those that Moodle gave no number: {', '.join(left_out)}.")
    apart = (row for row in ledger.rows if row.gradebook_row and (row.shares or row.points is not None))
    if sharers := "; ".join(row.name for row in apart):
        notes.append(f"{MOODLE_FEEDBACK} cannot address these, so send their pages yourself: {sharers}.")
    return notes


def withheld_feedback(submissions: Sequence[Submission], book: Gradebook) -> tuple[set[str], list[str]]:
    """Return the ids whose feedback must stay out of the zip, and what to tell the teacher.

    Raises InputError.

    The zip's only address is a number, and some versions of Moodle read a group's as a participant's.
    """
    withheld = {each.id for each in submissions if each.is_contested}
    members = book.members(submissions)
    withheld |= {
        each.id for each in submissions if each.id in book.roster and each.id not in members.get(each.id, ())
    }
    names = "; ".join(each.student for each in submissions if each.id in withheld)
    note = (
        f"The feedback zip lacks these, as their number may be another's. Send their pages yourself: {names}."
    )
    return withheld, [note] if withheld else []


def write_moodle_feedback(path: Path, feedback: Iterable[tuple[str, str, Iterable[Path]]]) -> list[str]:
    """Write the zip from each submission's id, student and feedback files, as a Moodle download gave them.

    The files keep their own names, which must differ for one student and not start with `.` or `~`.
    Returns the ids left out because they are not numbers: Moodle has no way to address its default group.
    Raises MachineError.
    """
    left_out = []
    with replacing(path) as file, zipfile.ZipFile(file.buffer, "w") as archive:
        for key, student, files in feedback:
            if not re.fullmatch("[0-9]+", key):
                left_out.append(key)
                continue
            # Moodle cuts at underscores, and goes by the number alone. Every version takes the last one.
            name = re.sub(r'[_/\\:*?"<>|]+', " ", one_line(student, 80)).strip(" .~") or "Participant"
            for source in files:
                member = zipfile.ZipInfo(f"{name}_{key}_assignsubmission_file_/{source.name}")
                member.external_attr = 0o644 << 16
                archive.writestr(member, source.read_bytes(), zipfile.ZIP_DEFLATED)
    return left_out
