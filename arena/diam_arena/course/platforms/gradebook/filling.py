"""Puts marks into a copy of a platform's gradebook, and accounts for every row and every mark."""

import csv
import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from diam_arena.course.platforms.gradebook import platforms
from diam_arena.course.platforms.gradebook.platforms import Sheet, Student, plain
from diam_arena.course.platforms.gradebook.sheets import number, read_sheet, readings
from diam_arena.errors import InputError
from diam_arena.files import replacing
from diam_arena.text import count, csv_cell, one_line


@dataclass(frozen=True)
class StudentGrade:
    id: str
    student: str
    """As the download spells it. A Moodle group's rows are found by this, since its id is in no row."""
    points: float | None
    """None while the submission is pending: its cell is kept."""
    maximum: float
    comment: str = ""
    """Plain text. Only Moodle's worksheet has a place for it."""


@dataclass(frozen=True)
class Filled:
    column: str
    rows: int
    """How many were given a grade."""
    without_submission: tuple[tuple[str, str], ...]
    """The id and name of each row that no mark matched. Its cells are kept."""
    without_row: tuple[tuple[str, str], ...]
    """The id and name of each mark that matched no row."""
    notes: tuple[str, ...]
    """Sentences that the teacher must see: on scaling, capping, and cells kept or replaced."""


def read_gradebook(path: Path, column: str | None = None) -> "Gradebook":
    """Read a Moodle grading worksheet or a Canvas gradebook export. Do it before grading, to fail early.

    `column` is the value of `--gradebook-column`, which errors name: a Canvas assignment's title or number,
    needed when there are several, or the header of Moodle's grade column. Raises InputError.
    """
    text, encoding = read_sheet(path)
    for rows in readings(text, path):
        if sheet := platforms.canvas(rows, path, column) or platforms.moodle(rows, path, column):
            if not sheet.students:
                break
            return Gradebook(path, sheet, encoding)
    raise InputError(
        f"{path} is not a Moodle grading worksheet or a Canvas gradebook export with students in it. "
        'In Moodle choose "Download grading worksheet" in the assignment; in Canvas, "Export" in Grades.'
    )


class Gradebook:
    """Made by `read_gradebook`. Its methods take submissions as a mapping from id to student."""

    def __init__(self, path: Path, sheet: Sheet, encoding: str) -> None:
        self.path = path
        self.platform = sheet.platform
        self.column = one_line(sheet.rows[0][sheet.grade])
        self.maximum = sheet.maximum
        self._sheet = sheet
        self._encoding = encoding

    def check(self, submissions: Mapping[str, str]) -> None:
        """Raises InputError if no submission has a row, as with another assignment's worksheet."""
        if submissions and not self._match(submissions)[0]:
            its, theirs = one_line(self._sheet.students[0].id), one_line(next(iter(submissions)))
            raise InputError(
                f'No row of {self.path} matches a submission: its ids are like "{its}", and theirs like '
                f'"{theirs}". Download both from the same assignment, and from Canvas without anonymous '
                "grading. Folders and files must be named by the id."
            )

    def late(self, submissions: Mapping[str, str]) -> set[str]:
        """The ids that a Moodle worksheet in English marks as late. Moodle's zip does not say."""
        status = self._sheet.column("Status") if self.platform == "moodle" else None
        return {
            key
            for key, students in self._match(submissions)[0].items()
            if status is not None
            and any(
                re.search(r"\d \w+ late\b", self._sheet.rows[student.row][status]) for student in students
            )
        }

    def fill(self, marks: Iterable[StudentGrade], out: Path) -> Filled:
        """Write a copy to `out`, in UTF-8 with commas, as both platforms take it by default.

        Points are scaled to the platform's maximum, and a note says so. Raises InputError as `check` does
        or if `out` is the original, and MachineError if it cannot be written.
        """
        by_id = {mark.id: mark for mark in marks}
        submissions = {key: mark.student for key, mark in by_id.items()}
        self.check(submissions)
        if out.exists() and self.path.exists() and out.samefile(self.path):
            raise InputError(
                f"The filled-in copy would replace {self.path}. Move that out of the --out folder."
            )
        matched, notes = self._match(submissions)
        rows = [list(row) for row in self._sheet.rows]
        remarks: dict[str, list[str]] = defaultdict(list)
        filled = sum(
            self._fill_row(rows[student.row], student.name, by_id[key], remarks)
            for key, students in matched.items()
            for student in students
        )
        notes += [f"{remark}: {'; '.join(names)}." for remark, names in remarks.items()]
        notes += [
            note
            for most in sorted({mark.maximum for mark in by_id.values()})
            if (note := self._scaling(most))
        ]
        if not self._encoding.startswith("utf-8"):
            notes.append(f"{self.path.name} is not in UTF-8, and was read as {self._encoding}.")
        with replacing(out, "utf-8-sig" if self._encoding == "utf-8-sig" else "utf-8") as file:
            csv.writer(file).writerows(rows)
        seen = {student.row for students in matched.values() for student in students}
        return Filled(
            column=self.column,
            rows=filled,
            without_submission=tuple(
                (one_line(s.id), s.name) for s in self._sheet.students if s.row not in seen
            ),
            without_row=tuple((key, student) for key, student in submissions.items() if key not in matched),
            notes=tuple(notes),
        )

    def _scaling(self, most: float) -> str | None:
        points = f"Points out of {most:g}"
        if not self.maximum or not most:
            return f'{points} are written as they are, since "{self.column}" has no maximum to scale to.'
        if most != self.maximum:
            return f'{points} are scaled to the maximum of "{self.column}", which is {self.maximum:g}.'
        return None

    def _fill_row(self, row: list[str], name: str, mark: StudentGrade, remarks: dict[str, list[str]]) -> bool:
        sheet = self._sheet
        old = row[sheet.grade].strip()
        changeable = sheet.column("Grade can be changed")
        if mark.points is None:
            remarks["Not filled in, because grading is pending"].append(name)
            return False
        if old.upper() in ("EX", "N/A"):
            remarks["Not filled in, because the cell says EX or N/A"].append(name)
            return False
        if changeable is not None and plain(row[changeable]) == "no":
            remarks["Moodle will ignore these locked grades"].append(name)
        points = mark.points * self.maximum / mark.maximum if self.maximum and mark.maximum else mark.points
        points = round(points, 2)
        if sheet.platform == "moodle" and points != (
            held := min(max(points, 0), self.maximum or max(points, 0))
        ):
            remarks["Moodle skips a grade below 0 or above the maximum, so these are held to that"].append(
                name
            )
            points = held
        if old not in ("", "-") and number(old) != points:
            remarks["An earlier grade is replaced"].append(f"{name} (was {one_line(old, 20)})")
        # Both platforms read a decimal point in every language, but Moodle a comma only in some.
        row[sheet.grade] = f"{points + 0.0:.2f}"
        if sheet.comment is not None and mark.comment:
            comment = str(csv_cell(html.escape(one_line(mark.comment, 2000), quote=False)))
            if not row[sheet.comment].strip():
                row[sheet.comment] = comment
            elif row[sheet.comment] != comment:
                remarks["An earlier feedback comment is kept"].append(name)
        return True

    def _match(self, submissions: Mapping[str, str]) -> tuple[dict[str, list[Student]], list[str]]:
        """The rows of each submission that has any, and notes on how they were found."""
        matched: dict[str, list[Student]] = defaultdict(list)
        column = self._group_column(submissions)
        if column is None:
            for student in self._sheet.students:
                if student.id in submissions:
                    matched[student.id].append(student)
            return dict(matched), self._mismatches(submissions, matched)
        claims = Counter(map(plain, submissions.values()))
        groups = {plain(name): key for key, name in submissions.items() if claims[plain(name)] == 1}
        for student in self._sheet.students:
            if (group := plain(self._sheet.rows[student.row][column])) and group in groups:
                matched[groups[group]].append(student)
        header = one_line(self._sheet.rows[0][column])
        return dict(matched), [f'{count(len(matched), "group")} found by name, in the column "{header}".']

    def _group_column(self, submissions: Mapping[str, str]) -> int | None:
        """The column that names the submissions, if they are groups'.

        Moodle numbers groups apart from participants, so a group's id may be that of a stranger's row.
        """
        sheet = self._sheet
        if sheet.platform != "moodle":
            return None
        names = {plain(name) for name in submissions.values()}
        # It stands just before the grade, or before the marker's column, and after the status.
        for at in (sheet.column("Group"), sheet.grade - 1, sheet.grade - 2):
            if at is not None and at > 1 and at != sheet.column("Full name"):
                cells = {plain(sheet.rows[student.row][at]) for student in sheet.students}
                if 2 * len(names & cells) > min(len(names), len(cells)):
                    return at
        return None

    def _mismatches(self, submissions: Mapping[str, str], matched: Mapping[str, list[Student]]) -> list[str]:
        if self.platform != "moodle":
            return []
        odd = [
            f"{students[0].name} ({submissions[key]})"
            for key, students in matched.items()
            if not any(name.endswith(key) for name in (students[0].name, submissions[key]))
            and plain(students[0].name) not in plain(submissions[key])
        ]
        return [f"Matched by id, though the submission bears another name: {'; '.join(odd)}."] if odd else []
