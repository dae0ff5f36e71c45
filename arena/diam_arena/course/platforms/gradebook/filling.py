"""Puts marks into the cells of a copy of a gradebook, and says what it left or replaced."""

import html
from collections import defaultdict
from dataclasses import dataclass

from diam_arena.course.platforms.gradebook.exports import Exports, History
from diam_arena.course.platforms.gradebook.names import comment_key, plain
from diam_arena.course.platforms.gradebook.platforms import Sheet, Student
from diam_arena.text import csv_cell, one_line


@dataclass(frozen=True)
class StudentGrade:
    id: str
    student: str
    """As the download spells it. It confirms the id, and a Moodle group's rows are found by it."""
    points: float | None
    """None while the submission is pending: its cell is kept."""
    maximum: float
    comment: str = ""
    """Plain text. Only Moodle's worksheet has a place for it."""
    contested: bool = False
    """As `Submission.is_contested`."""


class Filler:
    def __init__(self, sheet: Sheet, exports: Exports | None, overwrite: bool) -> None:
        self.rows = [list(row) for row in sheet.rows]
        self.exports = exports or {}
        self.edited: list[Student] = []
        """Those whose grade is the teacher's, and was left."""
        self._sheet = sheet
        # At the first export, a grade that is there already is not an edit of the arena's.
        self._overwrite = overwrite or exports is None
        self._remarks: dict[str, list[str]] = defaultdict(list)

    def notes(self) -> list[str]:
        return [f"{remark}: {'; '.join(names)}." for remark, names in self._remarks.items()]

    def fill(self, student: Student, mark: StudentGrade) -> bool:
        """Returns whether the row was given the grade."""
        sheet, row, name = self._sheet, self.rows[student.row], student.name
        cell = row[sheet.grade].strip()
        if mark.points is None:
            self._remarks["Not filled in, because there is no grade yet"].append(name)
            return False
        if cell.upper() in ("EX", "N/A"):
            self._remarks["Not filled in, because the cell says EX or N/A"].append(name)
            return False
        points, old = self._scaled(mark.points, mark.maximum, name), sheet.number(cell)
        history = self.exports.setdefault(student.id, History())
        if cell not in ("", "-") and old != points:
            if old not in history.grades and not self._overwrite:
                self.edited.append(student)
                remark = "Left as you set it on the platform"
                self._remarks[remark].append(f"{name} ({one_line(cell, 20)}, not {points:g})")
                return False
            self._remarks["An earlier grade is replaced"].append(f"{name} (was {one_line(cell, 20)})")
            if old is not None and old not in history.grades:
                history.grades.append(old)
        history.saw(old)
        if history.grades[-1:] != [points]:
            history.grades.append(points)
        changeable = sheet.column("Grade can be changed")
        if changeable is not None and plain(row[changeable]) == "no":
            self._remarks["Moodle will ignore these locked grades"].append(name)
        # Both platforms read a decimal point in every language, but Moodle a comma only in some.
        row[sheet.grade] = f"{points + 0.0:.{sheet.decimals}f}"
        if sheet.comment is not None and mark.comment:
            row[sheet.comment] = self._comment(row[sheet.comment], mark.comment, history, name)
        return True

    def pass_over(self, student: Student) -> None:
        """For a row that no mark matches."""
        grade = self._sheet.number(self.rows[student.row][self._sheet.grade])
        if grade in self.exports.get(student.id, History()).grades:
            remark = "These rows match no submission, but hold a grade from an earlier export, so check them"
            self._remarks[remark].append(student.name)

    def _scaled(self, points: float, most: float, name: str) -> float:
        maximum = self._sheet.maximum
        points = round(points * maximum / most if maximum and most else points, self._sheet.decimals)
        held = min(max(points, 0), maximum or max(points, 0))
        if self._sheet.platform == "moodle" and points != held:
            remark = "Moodle skips a grade below 0 or above the maximum, so these are held to that"
            self._remarks[remark].append(name)
            return held
        return points

    def _comment(self, old: str, text: str, history: History, name: str) -> str:
        new = str(csv_cell(html.escape(one_line(text, 2000), quote=False)))
        if old.strip() and comment_key(old) not in (comment_key(new), *history.comments):
            self._remarks["An earlier feedback comment is kept"].append(name)
            return old
        if comment_key(new) not in history.comments:
            history.comments.append(comment_key(new))
        return new
