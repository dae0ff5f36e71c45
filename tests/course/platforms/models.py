"""Small models of what Canvas and Moodle do with an uploaded file, after the rules in their source.

Canvas: lib/gradebook_importer.rb, and the policies in app/models/late_policy.rb and submission.rb.
Moodle: mod/assign/feedback/offline. Each has three made-up students, numbered from 1.
"""

import csv
import zipfile
from datetime import datetime, timedelta

NAMES = {1: "Ann", 2: "Bo", 3: "Cy"}
BOT, MIDTERM = "Diam bot (77)", "Midterm (76)"
_CANVAS_PERSON = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
_DATE = "%A, %d %B %Y, %I:%M %p"


def _save(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def _load(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def _cell(value):
    return "" if value is None else value if isinstance(value, str) else f"{value:.2f}"


class Canvas:
    def __init__(self, folder):
        self.possible = {MIDTERM: 50.0, BOT: 100.0}
        self.scores = {column: dict.fromkeys(NAMES) for column in self.possible}
        self.grades = self.scores[BOT]
        self.notes = dict.fromkeys(NAMES, "")
        self.days_late = {}
        self.late_share = 0
        """Of Points Possible, for each day."""
        self._folder, self._exports = folder, 0

    def edit(self, student, score):
        """The late policy takes its share of whatever is entered."""
        if isinstance(score, float | int):
            score = max(0, score - self.possible[BOT] * self.late_share * self.days_late.get(student, 0))
        self.grades[student] = score

    def apply_missing_policy(self, *missing):
        for student in missing:
            if self.grades[student] is None:
                self.grades[student] = 0

    def export(self):
        rows = [
            [*_CANVAS_PERSON, "Notes", *self.possible, "Current Score"],
            ["    Points Possible", *[""] * 5, *map(_cell, self.possible.values()), "(read only)"],
        ]
        for key, name in NAMES.items():
            scores = [_cell(column[key]) for column in self.scores.values()]
            rows.append([name, key, f"s{key}", name.lower(), "A", self.notes[key], *scores, ""])
        self._exports += 1
        return _save(self._folder / f"canvas-{self._exports}.csv", rows)

    def upload(self, path):
        """Every cell that differs from the present one is a change, a blank too."""
        header, *rows = _load(path)
        first = header.index("Section") + 1
        assert header[:first] in (_CANVAS_PERSON, ["Student", "ID", "Section"]), "Invalid header row"
        for row in rows:
            for column, cell in zip(header[first:], row[first:], strict=True):
                value = cell if cell == "EX" or column not in self.possible else float(cell) if cell else None
                if "Points Possible" in row[0]:
                    if column in self.possible and cell:
                        self.possible[column] = value
                elif column == "Notes":
                    self.notes[int(row[1])] = cell
                elif column == MIDTERM:
                    self.scores[column][int(row[1])] = value
                elif column == BOT and value != self.grades[int(row[1])]:
                    self.edit(int(row[1]), value)


class Moodle:
    def __init__(self, folder):
        self.grades = dict.fromkeys(NAMES)
        self.comments = dict.fromkeys(NAMES, "")
        self.groups = dict.fromkeys(NAMES, "")
        self.locked = set()
        self._modified = {}
        self._now = datetime(2026, 3, 9, 9, 0)
        self._folder, self._exports = folder, 0

    def edit(self, student, grade):
        self._now += timedelta(minutes=5)
        self.grades[student], self._modified[student] = grade, self._now

    def export(self):
        header = ["Identifier", "Full name", "Status", "Group", "Grade", "Maximum grade"]
        header += ["Grade can be changed", "Last modified (submission)", "Last modified (grade)"]
        rows = [[*header, "Feedback comments"]]
        for key, name in NAMES.items():
            who = [f"Participant {key}", name, "Submitted for grading", self.groups[key]]
            grade = [_cell(self.grades[key]), "100.00", "No" if key in self.locked else "Yes"]
            modified = self._modified[key].strftime(_DATE) if key in self._modified else "-"
            rows.append([*who, *grade, "-", modified, self.comments[key]])
        self._exports += 1
        return _save(self._folder / f"moodle-{self._exports}.csv", rows)

    def upload(self, path):
        """Returns those whose row it skips as older than their grade. A blank comment erases one."""
        header, *rows = _load(path)
        skipped = []
        for row in (dict(zip(header, each, strict=True)) for each in rows):
            key, date = int(row["Identifier"].removeprefix("Participant ")), row["Last modified (grade)"]
            seen = datetime.min if date == "-" else datetime.strptime(date, _DATE)
            if self._modified.get(key, seen) > seen + timedelta(minutes=1):
                skipped.append(key)
                continue
            grade = float(row["Grade"] or -1)
            if 0 <= grade <= 100 and grade != self.grades[key] and key not in self.locked:
                self.edit(key, grade)
            if row["Feedback comments"] != self.comments[key]:
                self.comments[key] = row["Feedback comments"]
                self.edit(key, self.grades[key])
        return skipped

    def upload_feedback(self, path):
        """A feedback file needs a record of a grade, so one is made, with a date."""
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                self._modified.setdefault(int(name.split("_")[1]), self._now)
