"""What the teacher takes away: grades.csv, a filled gradebook, and the export for `grade`."""

import shutil
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from django.conf import settings

from diam_arena.course.exports import CHANGED_GRADEBOOK, GRADEBOOK
from diam_arena.course.ledger.rows import GRADES, write_rows
from diam_arena.course.platforms.gradebook.book import Filled, Gradebook, gradebook_in
from diam_arena.course.platforms.gradebook.controls import Controls
from diam_arena.course.platforms.gradebook.filling import StudentGrade
from diam_arena.course.platforms.gradebook.matching import Answers
from diam_arena.course.rubric.overrides import OVERRIDES
from diam_arena.errors import InputError, MachineError
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades import snapshots
from diam_arena.site.grades.forms import CHANGES
from diam_arena.site.grades.listing import GradeLine, GradeList
from diam_arena.site.grades.models import FilledGradebook, Grading
from diam_arena.site.grades.rules import grading_of, require_drafts
from diam_arena.site.people.models import Role
from diam_arena.site.refusals import Conflict, DiskFull, Missing, Refusal, required
from diam_arena.submissions import Download, Submission
from diam_arena.submissions.work import portable, some

OUT = "grades"
"""The export's folder for `grade --out`, in which `grade` looks for the overrides."""
_NO_ROW = f'Their row in the gradebook was not found. Give the override "{CHANGES["gradebook_id"].label}".'
_CONTROLS = Controls(
    column='the field "The assignment\'s column"',
    overwrite='tick "Replace grades that were typed there"',
    keep=f'"{CHANGES["keep_grade"].label}"',
    replace=f'"{CHANGES["replace_grade"].label}" and the value',
)
_filling = threading.Lock()


@contextmanager
def _scratch() -> Iterator[Path]:
    """Yield a temporary folder. An error in the block reaches the teacher as a refusal."""
    try:
        with TemporaryDirectory() as folder:
            yield Path(folder)
    except (OSError, MachineError) as error:
        raise DiskFull from error
    except Refusal:
        raise
    except InputError as error:
        raise Refusal(error.cause, error.cure) from None


def grades_csv(coursework: Coursework) -> bytes:
    grades = GradeList(coursework)
    require_drafts(grades.grading)
    with _scratch() as folder:
        write_rows(folder / GRADES, (line.row for line in grades.lines), grades.columns)
        return (folder / GRADES).read_bytes()


def export_zip(coursework: Coursework) -> IO[bytes]:
    """Return, in an open temporary file, the zip from which `grade` gives the drafts."""
    if not (snapshot := grading_of(coursework).snapshot):
        raise Conflict("There are no grades yet.", "Grade the class first.")
    if not (source := snapshots.folder_of(snapshot)).is_dir():
        raise Conflict("The files of the last grading are gone from the server.", "Grade again.")
    with _scratch() as scratch:
        folder = scratch / coursework.competition.slug
        runners_own = shutil.ignore_patterns(".*", OVERRIDES, snapshots.VERSIONS)
        shutil.copytree(
            source, folder, ignore=lambda at, names: runners_own(at, names) if Path(at) == source else ()
        )
        snapshots.write_extensions(snapshot, folder)
        snapshots.write_marks(snapshot, folder)
        snapshots.write_overrides(snapshot, folder / OUT)
        file = TemporaryFile()  # noqa: SIM115
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(scratch))
    file.seek(0)
    return file


def _setting(line: GradeLine, key: str) -> list[str]:
    return [str(each.table[key]) for each in line.overrides if key in each.table]


def _student_grade(line: GradeLine, maximum: float) -> StudentGrade:
    row = line.row
    assert line.grading.snapshot
    is_too_high = (row.points or 0) > line.grading.snapshot.most_points and line.looks
    is_doubted = is_too_high or line.doubt_on_openings in line.looks
    on_the_cell = [each.table for each in line.overrides if {"keep_grade", "replace_grade"} & {*each.table}]
    return StudentGrade(
        id=row.id,
        student=row.student,
        points=row.points,
        maximum=line.grade.draft.maximum if line.grade.draft else maximum,
        comment=row.reason,
        late=bool(row.late),
        doubt=f"{' '.join(line.looks)} Mark them as looked at first." if is_doubted else "",
        keep=bool(on_the_cell) and "keep_grade" in on_the_cell[-1],
        replaces=tuple(_setting(line, "replace_grade")),
    )


def fill_gradebook(
    by: Account, coursework: Coursework, name: str, data: bytes, column: str, *, overwrite: bool
) -> None:
    """Fill the drafts into a Canvas export or a Moodle worksheet, by the rules of `grade --gradebook`."""
    grades = GradeList(coursework)
    require_drafts(grades.grading)
    lines = {line.student.id: line for line in grades.lines}
    rows = {key: row for key, line in lines.items() for row in _setting(line, "gradebook_id")}
    students = tuple(
        Submission(key, line.student.name, Path(), email=line.student.member.roster_email)
        for key, line in lines.items()
    )
    marks = [_student_grade(line, coursework.assignment.maximum) for line in grades.lines]
    # The folder remembers what was exported, to tell that from what the teacher typed on the platform.
    memory = settings.SITE_FOLDER.gradebook(coursework.competition.slug)
    with _filling, _scratch() as scratch:
        book = gradebook_in(
            data,
            Path(portable(name or "gradebook.csv")),
            column.strip() or None,
            Answers(rows=rows, controls=_CONTROLS),
        )
        book.annotate(Download("listed", "", students))
        memory.mkdir(parents=True, exist_ok=True)
        filled = book.fill(marks, memory / GRADEBOOK, scratch / CHANGED_GRADEBOOK, overwrite=overwrite)
        content = (memory / GRADEBOOK).read_bytes().decode()
        (memory / GRADEBOOK).unlink()
    asked = {key: " ".join(questions) for key, questions in filled.questions.items()}
    asked |= {key: _NO_ROW for key, _ in filled.without_row}
    facts = {
        "drafts": _drafts_in(grades.grading),
        "column": book.column,
        "rows": filled.rows,
        "notes": [*filled.notes, *_notes(filled, book, marks, coursework)],
        "questions": [(lines[key].student.member.id, lines[key].student.name, asked[key]) for key in asked],
        "content": content,
    }
    FilledGradebook.objects.update_or_create(coursework=coursework, defaults=facts)
    log_action(by, "filled in a gradebook", coursework.competition)


def _notes(
    filled: Filled, book: Gradebook, marks: list[StudentGrade], coursework: Coursework
) -> Iterator[str]:
    if filled.is_behind:
        yield (
            "This file was filled in before. If you uploaded that copy, download the gradebook from "
            f"{book.platform.title()} again and fill that in, or the upload may undo or skip grades."
        )
    dropped = coursework.competition.community.members.filter(role=Role.STUDENT, is_dropped=True)
    if names := [each.name for each in dropped.select_related("account")]:
        yield f"Dropped students get no grade, even if the gradebook has their rows: {some(names, 20)}."
    if book.platform == "canvas" and coursework.assignment.late.costs and any(each.late for each in marks):
        yield "These grades include the late penalties. A late policy in Canvas could charge them again."


def _drafts_in(grading: Grading) -> str:
    return f"{grading.snapshot_id} {grading.decisions}"


def filled_gradebook(coursework: Coursework) -> FilledGradebook:
    """Return the gradebook that was last filled in, unless its grades may be out of date."""
    missing = Missing("filled gradebook with today's grades", "Fill one in under Class, then Grades.")
    current = FilledGradebook.objects.filter(drafts=_drafts_in(grading_of(coursework)))
    return required(current, missing, coursework=coursework)
