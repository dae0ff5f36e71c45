"""Decides, row by row, whether the arena's grade goes to the platform, and what to ask the teacher.

It remembers what the arena put in the cells, to tell that from what the teacher put there.
"""

import html
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from diam_arena.course.platforms.gradebook.controls import Controls
from diam_arena.course.platforms.gradebook.names import comment_key, plain
from diam_arena.course.platforms.gradebook.platforms import Sheet, Student
from diam_arena.json_records import read_record
from diam_arena.text import csv_cell, one_line

EXPORTS = ".gradebook-exports.json"


@dataclass
class History:
    """All that was exported for one row. Not every export is uploaded, so the platform may hold any of it."""

    grades: list[float] = field(default_factory=list)
    """The grades that the arena has exported for this row, the oldest first."""
    comments: list[str] = field(default_factory=list)
    """The comments that the arena has exported for this row, each as its `comment_key`."""
    sheet: str = ""
    """A hash of the gradebook that the last grade was filled into. It is empty if that is not known."""
    is_change: bool = False
    """Whether the last grade came after the class's first export, and has not been seen on the platform."""

    def add(self, grade: float, is_change: bool) -> None:
        if self.grades[-1:] != [grade]:
            self.grades.append(grade)
            self.is_change = is_change

    def saw(self, grade: float | None) -> None:
        """Note that the platform has got this far. An older grade there is from now on not the arena's."""
        if grade in self.grades:
            del self.grades[: self.grades.index(grade)]
            self.is_change &= len(self.grades) > 1


Exports = dict[str, History]
"""Each row's history, by its id."""


def read_exports(folder: Path) -> dict[str, Exports]:
    """Return what was exported from `folder`, by the column's header. Raises InputError."""
    path = folder / EXPORTS
    return read_record(path, dict[str, Exports], "Delete it, and grade again.") if path.exists() else {}


@dataclass(frozen=True)
class StudentGrade:
    id: str
    student: str
    """The name as the download spells it. It confirms the id, and a Moodle group's rows are found by it."""
    points: float | None
    """The points, or None while there is no grade."""
    maximum: float
    comment: str = ""
    """The reason, as plain text. Only Moodle's worksheet has a place for it."""
    contested: bool = False
    """Whether the evidence on whose work it is disagrees."""
    row: str = ""
    """The id of the gradebook's row, if the grade is for that person and not for a submission."""
    late: bool = False
    """Whether the platform marks the work as late."""
    doubt: str = ""
    """Why the points must not be uploaded yet."""
    keep: bool = False
    """Whether the teacher wants the platform's grade left as it is."""
    replaces: tuple[str, ...] = ()
    """The grades on the platform that the teacher lets this one replace."""


class Filler:
    """Collects the rows to upload. A row that is not filled in is left out, since it could undo an edit."""

    def __init__(self, sheet: Sheet, exports: Exports, overwrite: bool, controls: Controls) -> None:
        self.rows: dict[Student, list[str]] = {}
        self.exports = exports
        self.is_behind = False
        """Whether grades were exported from this sheet before, so that it cannot show their upload."""
        self._has_foreign_grades = False
        """Whether a grade was left that `overwrite` would have replaced."""
        self._sheet, self._overwrite, self._controls = sheet, overwrite, controls
        self._hash = sha256(repr(sheet.rows).encode()).hexdigest()[:16]
        self._is_first = not exports
        self._platform = sheet.platform.title()
        self._remarks: dict[str, list[str]] = defaultdict(list)

    def notes(self) -> list[str]:
        notes = [f"{remark}: {'; '.join(names)}." for remark, names in self._remarks.items()]
        if self._has_foreign_grades:
            notes.append(
                f"To replace all the grades that the arena did not write, {self._controls.overwrite}."
            )
        return notes

    def fill(self, student: Student, mark: StudentGrade | None) -> str | None:
        """Fill in the student's row if that is safe. Returns what the teacher must settle, if anything."""
        cell = one_line(self._sheet.rows[student.row][self._sheet.grade], 20).strip()
        cell = "" if cell == "-" else cell
        history = self.exports.get(student.id, History())
        if mark and mark.keep:
            self._remark(f"Left as it is in {self._platform}, as you decided", student, cell)
            return None
        if mark is None or mark.points is None:
            return self._without_grade(student, cell, history)
        if mark.doubt:
            return mark.doubt
        points = self._scaled(mark.points, mark.maximum, student)
        if question := self._obstacle(student, cell, points, mark, history):
            return question
        self._write(student, cell, points, mark.comment, history)
        return None

    def _without_grade(self, student: Student, cell: str, history: History) -> str | None:
        if history.grades:
            return (
                f"An earlier export gave them {history.grades[-1]:g}, which no longer holds. If you uploaded "
                f"that, give an override with their points. To leave {self._platform} as it is, give "
                f"{self._controls.keep}."
            )
        if cell:
            self._remark(f"The arena has no grade for these, so {self._platform}'s stays", student, cell)
        return None

    def _obstacle(
        self, student: Student, cell: str, points: float, mark: StudentGrade, history: History
    ) -> str | None:
        sheet, old = self._sheet, self._sheet.number(cell)
        if old == points:
            return None
        left_out = f"so the arena's {points:g} is not in the file to upload."
        changeable = sheet.column("Grade can be changed")
        if changeable is not None and plain(sheet.rows[student.row][changeable]) == "no":
            return (
                f"Moodle has locked their grade, {left_out} Unlock it and download the worksheet again, or "
                f"give an override with {self._controls.keep}."
            )
        if cell.upper() == "N/A":
            return (
                f"Canvas has not assigned this to them, {left_out} Assign it and export the gradebook again, "
                f"or give an override with {self._controls.keep}."
            )
        if not cell or old in history.grades or self._may_replace(cell, mark):
            return None
        self._has_foreign_grades |= cell.upper() != "EX"
        value = f'"{cell}"' if old is None else f"{old:g}"
        question = (
            f"{self._platform} has {value}, which the arena did not write, {left_out} Give an override with "
            f"{self._controls.replace} {value} to use the arena's, or with {self._controls.keep}."
        )
        if sheet.platform == "canvas" and old is not None:
            if mark.late and history.grades and old < history.grades[-1]:
                question += f" Canvas's late policy may have taken it down from {history.grades[-1]:g}."
            elif not old:
                question += " Canvas may have given the 0 by itself, while the work was missing."
        return question

    def _may_replace(self, cell: str, mark: StudentGrade) -> bool:
        old = self._sheet.number(cell)
        if old is None:
            is_excused = cell.upper() == "EX"
            return cell.upper() in map(str.upper, mark.replaces) or (self._overwrite and not is_excused)
        return self._overwrite or old in map(self._sheet.number, mark.replaces)

    def _write(self, student: Student, cell: str, points: float, comment: str, history: History) -> None:
        sheet, old = self._sheet, self._sheet.number(cell)
        if cell and old != points:
            self._remark("An earlier grade is replaced", student, cell)
        self.is_behind |= history.sheet in ("", self._hash) and history.grades[-1:] not in ([], [old])
        history.sheet = self._hash
        history.add(points, is_change=not self._is_first)
        history.saw(old)
        self.exports[student.id] = history
        row = self.rows[student] = list(sheet.rows[student.row])
        # Both platforms read a decimal point in every language, but Moodle a comma only in some.
        row[sheet.grade] = f"{points + 0.0:.{sheet.decimals}f}"
        if sheet.comment is not None and comment:
            row[sheet.comment] = self._comment(row[sheet.comment], comment, history, student)

    def _scaled(self, points: float, most: float, student: Student) -> float:
        maximum = self._sheet.maximum
        points = round(points * maximum / most if maximum and most else points, self._sheet.decimals)
        held = min(max(points, 0), maximum or max(points, 0))
        if self._sheet.platform == "moodle" and points != held:
            self._remark(
                "Moodle skips a grade below 0 or above the maximum, so these are held to that", student
            )
            return held
        return points

    def _comment(self, old: str, text: str, history: History, student: Student) -> str:
        new = str(csv_cell(html.escape(one_line(text, 2000), quote=False)))
        if old.strip() and comment_key(old) not in (comment_key(new), *history.comments):
            self._remark("An earlier feedback comment is kept", student)
            return old
        if comment_key(new) not in history.comments:
            history.comments.append(comment_key(new))
        return new

    def _remark(self, remark: str, student: Student, cell: str = "") -> None:
        self._remarks[remark].append(f"{student.name} ({cell})" if cell else student.name)
