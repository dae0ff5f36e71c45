"""The teacher's own marks for an item of the rubric, from a CSV file."""

from collections.abc import Mapping
from typing import NamedTuple

from diam_arena.course.rubric import fields
from diam_arena.course.rubric.assignment import Assignment, MarkedItem
from diam_arena.errors import InputError
from diam_arena.files import read_bytes
from diam_arena.sheets import Row, cell_id, number, read_sheet, title_key
from diam_arena.text import one_line

_MOST_BYTES = 16 << 20


class Mark(NamedTuple):
    points: float
    comment: str


Marks = Mapping[str, Mapping[str, Mark]]
"""The marks by the item's name, and then by id."""


def read_marks(assignment: Assignment) -> Marks:
    """Read the marks of every item that the teacher marks. Raises InputError."""
    return {item.name: _read(item) for item in assignment.marked}


def _read(item: MarkedItem) -> dict[str, Mark]:
    path = item.file
    if path is None:
        raise InputError(f"The item {item.name} names no marks.", 'Add a line like file = "marks.csv".')
    if not path.exists():
        raise InputError(
            f"The marks for {item.name} should be in {path}, which does not exist.",
            'Until you have them, a file with only the line "id,points" will do.',
        )
    return marks_in(read_bytes(path, _MOST_BYTES), str(path), item)


def marks_in(data: bytes, name: str, item: MarkedItem) -> dict[str, Mark]:
    """Read one item's marks from the sheet called `name`, by id. Raises InputError.

    Several items can share a sheet, with a column named after each.
    """
    own_column = title_key(item.name)

    def is_header(row: Row, _below: Row) -> bool:
        titles = {*map(title_key, row)}
        return "id" in titles and not titles.isdisjoint({own_column, "points"})

    sheet = read_sheet(data, name, is_header)
    if not sheet.header:
        raise InputError(f"{name} has no header.", 'Its first line must name the columns "id" and "points".')
    column = own_column if own_column in map(title_key, sheet.header) else "points"
    marks: dict[str, Mark] = {}
    for line, row in sheet.records("id", column, "comment"):
        where, key, written = f"{name}, line {line}", cell_id(row["id"]), one_line(row[column])
        # An empty cell is no mark yet.
        if not written:
            continue
        try:
            points = fields.points(written)
        except ValueError as error:
            raise InputError(f'{where}: "{written}": {error}') from None
        if (
            "," in written
            and number(written) != number(written, grouped=False)
            and 1000 * points <= item.points
        ):
            raise InputError(
                f'{where}: the comma in "{written}" could mark thousands or decimals.',
                "Leave it out, or use a point.",
            )
        if points > item.points:
            raise InputError(f"{where}: {written} is more than the {item.points:g} points of {item.name}.")
        if not key or key in marks:
            raise InputError(
                f"{where} has {f'{key} a second time' if key else 'no id'}.", "Give each one row."
            )
        marks[key] = Mark(points, one_line(row["comment"], 500))
    return marks
