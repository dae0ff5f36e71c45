"""Remembers what the arena put in a gradebook's cells, to tell that from what the teacher put there."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from diam_arena.course.platforms.gradebook.names import comment_key
from diam_arena.course.platforms.gradebook.platforms import Sheet
from diam_arena.errors import InputError
from diam_arena.files import read_text, replacing

RECORD = ".gradebook-exports.json"
_RELEASE_1_COMMENT = re.compile(
    r"Full marks\.|Failed the check |Forfeited \d|Scored \d|The bot does not start: |There is no code"
    r"|The submission holds no files|Played in no league"
)


@dataclass
class History:
    """Of one row. Not every export is uploaded, so the platform may hold any of these."""

    grades: list[float] = field(default_factory=list)
    """The oldest first."""
    comments: list[str] = field(default_factory=list)
    """Each as its `comment_key`."""
    sheet: str = ""
    """A hash of the gradebook that the last grade was filled into. Release 2 did not record it."""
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
"""By the row's id."""
_RECORD_TYPE = TypeAdapter(dict[str, Exports])


def read_exports(folder: Path, column: str) -> Exports:
    """Return what was exported for this column from `folder`. Raises InputError."""
    return _record(folder).get(column, {})


def write_exports(folder: Path, column: str, exports: Exports) -> None:
    record = _record(folder) | {column: exports}
    with replacing(folder / RECORD) as file:
        json.dump(record, file, default=asdict)


def mark_changes_of_release_2(exports: Exports, changed: Sheet) -> None:
    """Mark the grades that release 2's regrades changed, since its record does not say.

    Its file of changes, `changed`, has the last regrade's rows. Earlier ones left more than one grade.
    """
    listed = {student.id for student in changed.students}
    for key, history in exports.items():
        if not history.sheet:
            history.is_change = key in listed or len(history.grades) > 1


def exports_of_release_1(filled: Sheet) -> Exports:
    """Read what release 1 exported from its filled-in copy, since it kept no other record.

    The copy also holds what the platform had for the rows that it passed over. Moodle's status shows which
    those are. Canvas's copy does not, so a 0 there, which Canvas gives for missing work, is not claimed.
    """
    exports = {}
    for student in filled.students:
        row = filled.rows[student.row]
        comment = "" if filled.comment is None else row[filled.comment]
        grade = filled.number(row[filled.grade])
        own = [comment_key(comment)] if _RELEASE_1_COMMENT.match(comment) else []
        is_absent = filled.status_of(student).state == "none" or (filled.platform == "canvas" and not grade)
        exports[student.id] = History([] if grade is None or is_absent else [grade], own)
    return exports


def _record(folder: Path) -> dict[str, Exports]:
    path = folder / RECORD
    try:
        return _RECORD_TYPE.validate_python(json.loads(read_text(path, 1 << 28))) if path.exists() else {}
    except ValueError:
        raise InputError(f"{path} is damaged. Delete it, and grade again.") from None
