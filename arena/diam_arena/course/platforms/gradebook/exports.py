"""Remembers what the arena put in a gradebook's cells, to tell that from what the teacher put there."""

from dataclasses import dataclass, field
from pathlib import Path

from diam_arena.submissions.json_records import read_record

EXPORTS = ".gradebook-exports.json"


@dataclass
class History:
    """All that was exported for one row. Not every export is uploaded, so the platform may hold any of it."""

    grades: list[float] = field(default_factory=list)
    """The grades, the oldest first."""
    comments: list[str] = field(default_factory=list)
    """The comments, each as its `comment_key`."""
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
