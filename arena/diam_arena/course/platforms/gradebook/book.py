"""A platform's gradebook: what it says of each submission, and the files that take the grades to it."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from diam_arena.course.platforms.gradebook import platforms
from diam_arena.course.platforms.gradebook.filling import EXPORTS, Filler, StudentGrade, read_exports
from diam_arena.course.platforms.gradebook.matching import Answers, Matches, match
from diam_arena.course.platforms.gradebook.platforms import Sheet
from diam_arena.errors import InputError
from diam_arena.files import read_bytes, replacing
from diam_arena.json_records import write_record
from diam_arena.sheets import read_sheet
from diam_arena.submissions import Concern, Download, Submission
from diam_arena.submissions.records import PLATFORMS
from diam_arena.text import one_line
from diam_arena.times import read_time

_MOST_BYTES = 64 << 20
_NAME_THE_ROW = "To name its row, give an override with gradebook_id."
_IF_MISREAD = 'If names look wrong, save it as "CSV UTF-8".'


@dataclass(frozen=True)
class Filled:
    rows: int
    """How many rows were given a grade."""
    changed: int
    """How many rows are in the file of changes."""
    questions: Mapping[str, Sequence[str]]
    """What the teacher must settle before a mark's rows are right on the platform, by the mark's id."""
    without_row: tuple[tuple[str, str], ...]
    """The id and the name of each mark that matched no row, or whose row is in doubt."""
    notes: tuple[str, ...]
    """Sentences that the teacher must see: on conflicts, scaling, capping, and cells kept or replaced."""
    is_behind: bool
    """Whether grades were exported from this gradebook before, so that it cannot show their upload."""


def read_gradebook(path: Path, column: str | None = None, answers: Answers | None = None) -> "Gradebook":
    """Read a Moodle grading worksheet or a Canvas gradebook export. Do it before grading, to fail early.

    `column` is the value of `--gradebook-column`, which errors name: a Canvas assignment's title or number,
    needed when there are several, or the header of Moodle's grade column. Raises InputError.
    """
    return gradebook_in(read_bytes(path, _MOST_BYTES), path, column, answers)


def gradebook_in(
    data: bytes, path: Path, column: str | None = None, answers: Answers | None = None
) -> "Gradebook":
    """Read a gradebook from its bytes, as `read_gradebook` does. `path` is only what messages call it."""
    saved = read_sheet(data, str(path), platforms.header_score)
    rows = [saved.header, *saved.rows]
    answers = answers or Answers()
    control = answers.controls.column
    sheet = platforms.canvas(rows, path, column, control) or platforms.moodle(rows, path, column, control)
    if sheet and sheet.students:
        return Gradebook(path, sheet, saved.encoding, answers)
    raise InputError(
        f"{path} is not a Moodle grading worksheet or a Canvas gradebook export with students in it.",
        'In Moodle choose "Download grading worksheet" in the assignment; in Canvas, "Export" in Grades.',
    )


class Gradebook:
    """A platform's file of grades, as `read_gradebook` has read it."""

    def __init__(self, path: Path, sheet: Sheet, encoding: str, answers: Answers) -> None:
        self.path = path
        self.platform = sheet.platform
        self.column = one_line(sheet.rows[0][sheet.grade])
        self.maximum = sheet.maximum
        self.roster = {student.id: student.name for student in sheet.students}
        self.sheet = sheet
        self._encoding = encoding
        self.answers = answers
        self._listed: dict[str, str] = {}
        for key, row in answers.rows.items():
            if row not in self.roster:
                raise InputError(
                    f"The override for {key} has the gradebook_id {row}, but {path} has no such row.",
                    f'Its ids are like "{one_line(sheet.students[0].id)}".',
                )

    def annotate(self, download: Download) -> Download:
        """Return `download` with what the rows add: drafts, times, lateness, and doubts on whose work it is.

        Raises InputError if no submission has a row, as with another assignment's worksheet.
        """
        if download.kind in PLATFORMS and download.kind != self.platform:
            raise InputError(
                f"{self.path} is from {self.platform.title()}, but the submissions are from "
                f"{download.kind.title()}, whose ids differ.",
                "Leave out --gradebook, and use grades.csv.",
            )
        self._listed = {
            each.id: each.email
            for each in download.submissions
            if download.kind == "listed" or (download.kind == "repositories" and each.is_from_a_roster)
        }
        submissions = [*map(self._without_answered_doubts, download.submissions)]
        matches = self._match_submissions(submissions)
        notes = list(download.notes)
        states = {self.sheet.status_of(row).state for rows in matches.rows.values() for row in rows}
        if self.platform == "moodle" and states == {"unknown"}:
            notes.append(
                f"The statuses in {self.path.name} are not in a known language, so drafts and late work may "
                "go unnoticed. Set Moodle's language to English, and download the worksheet again."
            )
        annotated = tuple(self._annotated(each, matches) for each in submissions)
        return replace(download, submissions=annotated, notes=tuple(notes))

    def _without_answered_doubts(self, submission: Submission) -> Submission:
        if submission.id not in self.answers.rows:
            return submission
        others = tuple(each for each in submission.concerns if each.kind not in ("conflict", "identity"))
        return replace(submission, concerns=others)

    def members(self, submissions: Collection[Submission]) -> dict[str, list[str]]:
        """Return the ids of the rows of each submission that has any."""
        matches = self._match_submissions(submissions)
        return {key: [one_line(each.id) for each in students] for key, students in matches.rows.items()}

    def without_work(self, submissions: Collection[Submission]) -> list[str]:
        """Return the names of those of `submissions` whose rows all say that nothing was handed in."""
        names = {each.id: each.student for each in submissions}
        found = match(self.sheet, names, (), {}, self.answers).rows
        return [
            names[key] for key in found if all(self.sheet.status_of(s).state == "none" for s in found[key])
        ]

    def extensions(self) -> dict[str, datetime | None]:
        """Return when each of Moodle's extensions ends, by the row's id. None is an unread time."""
        statuses = {student.id: self.sheet.status_of(student) for student in self.sheet.students}
        return {
            key: next(filter(None, map(read_time, status.text.split(" - "))), None)
            for key, status in statuses.items()
            if status.is_extended
        }

    def _annotated(self, submission: Submission, matches: Matches) -> Submission:
        key, sheet = submission.id, self.sheet
        students = matches.rows.get(key, [])
        statuses = [sheet.status_of(student) for student in students]
        concerns = []
        if key in matches.conflicts and not submission.is_contested:
            concerns.append(
                Concern("conflict", f"{matches.conflicts[key]} No row is filled in. {_NAME_THE_ROW}")
            )
        elif key in matches.doubts:
            concerns.append(Concern("identity", matches.doubts[key]))
        elif not students and not submission.is_contested:
            concerns.append(Concern("identity", f"The gradebook has no row for it. {_NAME_THE_ROW}"))
        if (key in self._listed or submission.commit) and submission.handed_in:
            # It was not handed in on the platform, whose status is therefore not about this work.
            if any(status.is_extended for status in statuses):
                concerns.append(Concern("time", "Moodle shows an extension. To honour it, give an override."))
            statuses = []
        for status in statuses:
            says = f'Moodle says "{one_line(status.text)}".'
            if status.state == "draft":
                concerns.append(Concern("draft", f"This is a draft, which was never handed in. {says}"))
            elif status.state == "none":
                concerns.append(Concern("time", f"The worksheet may be older than this work. {says}"))
            if status.has_unread_time:
                concerns.append(Concern("time", f"This may be late. {says}"))
        # Members can have different extensions, and the group has the most generous.
        is_late = bool(statuses) and all(status.late for status in statuses)
        if len({status.late_by for status in statuses}) > 1:
            concerns.append(Concern("time", "The members' lateness differs, and the least is taken."))
        amounts = [status.late_by for status in statuses if status.late_by is not None]
        cells = [sheet.rows[each.row][sheet.handed_in] for each in students if sheet.handed_in is not None]
        return replace(
            submission,
            concerns=tuple(dict.fromkeys((*submission.concerns, *concerns))),
            late=submission.late or is_late,
            extended=any(status.is_extended for status in statuses),
            late_by=min(amounts) if is_late and amounts else submission.late_by,
            handed_in=submission.handed_in or next(filter(None, map(read_time, cells)), None),
        )

    def fill(
        self, marks: Sequence[StudentGrade], out: Path, changes: Path, *, overwrite: bool = False
    ) -> Filled:
        """Write the grades that can be uploaded to `out`, and those that regrades changed to `changes`.

        `marks` has every submission's. One with a `row` wins over any other for that row. What is exported
        is recorded beside `out`, and only those grades and comments are ever replaced, unless `overwrite`.

        Points are scaled to the platform's maximum, and a note says so. Raises InputError as `annotate`
        does or if `out` is the original, and MachineError if it cannot be written.
        """
        by_id = {mark.id: mark for mark in marks if not mark.row}
        direct = {mark.row: mark for mark in marks if mark.row}
        names = {key: mark.student for key, mark in by_id.items()}
        matches = self._match(names, [key for key, mark in by_id.items() if mark.contested])
        if out.exists() and self.path.exists() and out.samefile(self.path):
            raise InputError(
                f"The filled-in copy would replace {self.path}.", "Move that out of the --out folder."
            )
        due = {student: by_id[key] for key, students in matches.rows.items() for student in students}
        record = read_exports(out.parent)
        filler = Filler(self.sheet, record.setdefault(self.column, {}), overwrite, self.answers.controls)
        notes = [f"Not filled in for {names[key]}: {why}" for key, why in matches.conflicts.items()]
        questions = defaultdict(list)
        for student in self.sheet.students:
            mark = direct.get(student.id) or due.get(student)
            if not (question := filler.fill(student, mark)):
                continue
            if mark is None:
                notes.append(f"{student.name}: {question}")
            elif mark.row or len(matches.rows[mark.id]) == 1:
                questions[mark.id].append(question)
            else:
                questions[mark.id].append(f'{student.name} (member = "{one_line(student.id)}"): {question}')
        # The record comes first, so that no file ever holds a grade that it lacks.
        write_record(out.parent / EXPORTS, record)
        self._write(out, filler.rows.values())
        if changed := [row for student, row in filler.rows.items() if filler.exports[student.id].is_change]:
            self._write(changes, changed)
        else:
            changes.unlink(missing_ok=True)
        rowless = [(key, name) for key, name in names.items() if key not in matches.rows]
        return Filled(
            rows=len(filler.rows),
            changed=len(changed),
            questions=dict(questions),
            without_row=(*rowless, *((m.id, m.student) for m in direct.values() if m.row not in self.roster)),
            notes=(*matches.notes, *notes, *filler.notes(), *self._notes(marks)),
            is_behind=filler.is_behind,
        )

    def _write(self, path: Path, rows: Iterable[list[str]]) -> None:
        """Write the rows in UTF-8 with commas, as both platforms take them by default."""
        with replacing(path, "utf-8-sig" if self._encoding == "utf-8-sig" else "utf-8") as file:
            csv.writer(file).writerows(self.sheet.to_upload(rows))

    def _notes(self, marks: Iterable[StudentGrade]) -> Iterator[str]:
        for most in sorted({mark.maximum for mark in marks}):
            points = f"Points out of {most:g}"
            if not self.maximum or not most:
                yield f'{points} are written as they are, since "{self.column}" has no maximum to scale to.'
            elif most != self.maximum:
                yield f'{points} are scaled to the maximum of "{self.column}", which is {self.maximum:g}.'
        if not self._encoding.startswith("utf-"):
            yield f"{self.path.name} is not in UTF-8, and was read as {self._encoding}. {_IF_MISREAD}"

    def _match_submissions(self, submissions: Collection[Submission]) -> Matches:
        names = {each.id: each.student for each in submissions}
        return self._match(names, [each.id for each in submissions if each.is_contested])

    def _match(self, submissions: Mapping[str, str], contested: Collection[str]) -> Matches:
        matches = match(self.sheet, submissions, contested, self._listed, self.answers)
        if submissions and not matches.rows:
            its, theirs = one_line(self.sheet.students[0].id), one_line(next(iter(submissions)))
            ids = f'Its ids are like "{its}", and theirs like "{theirs}".'
            cure = (
                "Download both from the same assignment, and from Canvas without anonymous grading. Folders "
                "and files must be named by the id."
            )
            raise InputError(
                f"No row of {self.path} matches a submission. {next(iter(matches.conflicts.values()), ids)}",
                cure if self._encoding.startswith("utf-") else f"{_IF_MISREAD} {cure}",
            )
        return matches
