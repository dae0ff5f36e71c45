"""The teacher's own marks for an item of the rubric, from a CSV file."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from diam_arena.course.rubric import fields
from diam_arena.course.rubric.assignment import Assignment, MarkedItem
from diam_arena.errors import InputError
from diam_arena.files import read_text
from diam_arena.text import one_line

_MOST_BYTES = 16 << 20


class Mark(NamedTuple):
    points: float
    comment: str


Marks = Mapping[str, Mapping[str, Mark]]
"""By the item's name, and then by id."""


def read_marks(assignment: Assignment) -> Marks:
    """Raises InputError."""
    marks = {}
    for item in assignment.marked:
        if item.file is None:
            raise InputError(f'The item {item.name} names no marks. Add a line like file = "marks.csv".')
        if not item.file.exists():
            raise InputError(
                f"The marks for {item.name} should be in {item.file}, which does not exist. "
                'Until you have them, a file with only the line "id,points" will do.'
            )
        try:
            marks[item.name] = _read(item, item.file)
        except csv.Error as error:
            raise InputError(f"{item.file} is not a CSV file: {error}. Save it as CSV.") from None
    return marks


def _read(item: MarkedItem, path: Path) -> dict[str, Mark]:
    """An empty cell is no mark yet. Several items can share a file, with a column named after each."""
    text = read_text(path, _MOST_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.partition("\n")[0].count))
    header = [one_line(cell).casefold() for cell in next(reader, [])]
    column = item.name.casefold() if item.name.casefold() in header else "points"
    if "id" not in header or column not in header:
        raise InputError(f'The first line of {path} must name the columns "id" and "points".')
    marks: dict[str, Mark] = {}
    for cells in reader:
        row, where = dict(zip(header, cells, strict=False)), f"{path}, line {reader.line_num}"
        key, written = one_line(row.get("id", "")), one_line(row.get(column, ""))
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{where} has more cells than the first. Put quotes round a cell with a comma.")
        if not written:
            continue
        try:
            points = fields.points(written)
        except ValueError as error:
            raise InputError(f'{where}: "{written}": {error}') from None
        if points > item.points:
            raise InputError(f"{where}: {written} is more than the {item.points:g} points of {item.name}.")
        if not key or key in marks:
            raise InputError(f"{where} has {f'{key} a second time' if key else 'no id'}. Give each one row.")
        marks[key] = Mark(points, one_line(row.get("comment", ""), 500))
    return marks
