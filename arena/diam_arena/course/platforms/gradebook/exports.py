"""Remembers what the arena put in a gradebook's cells, to tell that from what the teacher put there."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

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

    def saw(self, grade: float | None) -> None:
        """The platform has got this far, so an older grade there from now on is the teacher's doing."""
        if grade in self.grades:
            del self.grades[: self.grades.index(grade)]


Exports = dict[str, History]
"""By the row's id."""


def read_exports(folder: Path, column: str) -> Exports | None:
    """None if this column was never filled in from `folder`. Raises InputError."""
    rows = _record(folder).get(column)
    return None if rows is None else {key: History(**history) for key, history in rows.items()}


def write_exports(folder: Path, column: str, exports: Exports) -> None:
    record = _record(folder) | {column: {key: asdict(history) for key, history in exports.items()}}
    with replacing(folder / RECORD) as file:
        json.dump(record, file)


def exports_of_release_1(filled: Sheet) -> Exports:
    """It kept no record but the filled-in copy, which holds the teacher's own comments too."""
    exports = {}
    for student in filled.students:
        row = filled.rows[student.row]
        comment = "" if filled.comment is None else row[filled.comment]
        grade = filled.number(row[filled.grade])
        own = [comment_key(comment)] if _RELEASE_1_COMMENT.match(comment) else []
        exports[student.id] = History([] if grade is None else [grade], own)
    return exports


def _record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    try:
        return dict(json.loads(read_text(path, 1 << 28))) if path.exists() else {}
    except (ValueError, TypeError):
        raise InputError(
            f"{path} is damaged. Delete it, and check the grades that are then replaced."
        ) from None
