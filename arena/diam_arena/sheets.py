"""Reads a CSV file as people and spreadsheets save it: a roster, a gradebook, marks or a list."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

from diam_arena.errors import InputError
from diam_arena.files import decode_and_name
from diam_arena.text import one_line

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 20
_MOST_CELLS = 20_000_000
_NUMBER = re.compile(r"-?(\d{1,9}|\d{1,3}([., ]\d{3}){1,2})([.,]\d{1,10})?")

Row = list[str]
Rows = list[Row]


@dataclass(frozen=True)
class Spreadsheet:
    """The cells of a CSV file, without its title rows and empty rows."""

    name: str
    header: Row
    """The columns' titles. If no row is a header this is empty, and all the rows are in `rows`."""
    rows: Rows
    """The rows below the header, each made as long as the header."""
    lines: list[int]
    """The line on which each row ends."""
    encoding: str
    """Python's name for the file's encoding."""
    has_title_rows: bool = False
    """Whether rows above the header were left out."""

    def records(self, *titles: str) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each row's line, and its cells under `titles`. A column that is missing gives empty cells.

        Raises InputError if two columns have one of these titles.
        """
        keys = [title_key(cell) for cell in self.header]
        for title in titles:
            if keys.count(title) > 1:
                raise InputError(f'{self.name} has two columns called "{title}".', "Rename or delete one.")
        columns = {title: keys.index(title) for title in titles if title in keys}
        for line, row in zip(self.lines, self.rows, strict=True):
            yield line, {title: row[columns[title]] if title in columns else "" for title in titles}


def read_sheet(data: bytes, name: str, header_score: Callable[[Row, Row], int]) -> Spreadsheet:
    """Read the table in the file called `name`. Raises InputError.

    `header_score` is given a row and the one below it, and says how much the first looks like the header:
    0 if it is none. The best score settles both where the table starts and what separates its cells.
    """
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name} is a workbook or a zip, not a CSV file.", 'Save it as "CSV UTF-8".')
    text, encoding = decode_and_name(data)
    # Excel takes a first line like "sep=;" as a hint, and old programs end a file with Ctrl-Z.
    text = re.sub(r'\A"?sep=."?[,;]*(?=[\r\n])', "", text.replace("\0", "").strip("\ufeff\x1a"))
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator, start = _layout(text, header_score)
    numbered = _rows(text, separator, name, strict=True)
    header = [] if start is None else next(islice(numbered, start, None))[1]
    rows: Rows = []
    lines = []
    for line, row in numbered:
        if header and any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f'{name}, line {line}: the row of "{one_line(row[0], 60)}" has more cells than the header.',
                "Put quotation marks round the cell that holds a separator.",
            )
        if len(rows) * len(header) > _MOST_CELLS:
            raise InputError(
                f"{name} has more than the limit of {_MOST_CELLS:,} cells.", "Is it the right file?"
            )
        # Spreadsheets leave off the empty cells at a row's end.
        rows.append(row[: len(header) or None] + [""] * (len(header) - len(row)))
        lines.append(line)
    encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else encoding
    return Spreadsheet(name, header, rows, lines, encoding, has_title_rows=bool(start))


def _layout(text: str, header_score: Callable[[Row, Row], int]) -> tuple[str, int | None]:
    """Return the separator and the number of rows above the header.

    Of equal scores, the commonest separator and the earliest row win.
    """
    separators = sorted(_SEPARATORS, key=text[:5000].count, reverse=True)
    best = 0
    layout: tuple[str, int | None] = separators[0], None
    for separator in separators:
        top = [row for _, row in islice(_rows(text, separator, "", strict=False), _MOST_TITLE_ROWS + 1)]
        for start, (row, below) in enumerate(zip_longest(top[:_MOST_TITLE_ROWS], top[1:], fillvalue=Row())):
            if (score := header_score(row, below)) > best:
                best, layout = score, (separator, start)
    return layout


def _rows(text: str, separator: str, name: str, *, strict: bool) -> Iterator[tuple[int, Row]]:
    """Yield the rows that are not empty, each with the line on which it ends."""
    is_padded = text.count(separator + " ") > 0.8 * text.count(separator)
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, strict=strict, skipinitialspace=is_padded)
    try:
        yield from ((reader.line_num, row) for row in reader if any(cell.strip() for cell in row))
    except csv.Error:
        raise InputError(
            f"{name} has a quotation mark out of place, on or before line {reader.line_num}.",
            "Download it again, or mend it there.",
        ) from None


def title_key(title: str) -> str:
    """Spell a column's title for comparing, so that `Handed in` equals `handed_in`."""
    return re.sub(r"[ _-]+", "_", one_line(title, 500).casefold())


def cell_text(cell: str) -> str:
    """Return a cell on one line, without the apostrophe that kept it from being taken for a formula."""
    return one_line(cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell, 500)


def cell_id(cell: str) -> str:
    """Return the id in a cell, as it was before a spreadsheet took it for a number. Raises InputError."""
    text = cell_text(cell)
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text, re.IGNORECASE):
        raise InputError(
            f'The spreadsheet has shortened an id to "{text}".',
            "Format that column as text, and save it again.",
        )
    # A spreadsheet guards a number as ="007" or '007, and may give it decimals.
    return re.sub(r"""^="(.*)"$|^'(\d+)$|^(\d+)[.,]0{1,2}$""", r"\1\2\3", text)


def number(cell: str, grouped: bool = True) -> float | None:
    """Return the value of `7.5`, `7,50` or `1.000,00`, or None for other text and for the doubtful `1,000`.

    That is 1 where thousands are not `grouped`.
    """
    text = " ".join(cell[:100].split())
    if not _NUMBER.fullmatch(text):
        return None
    text = text.replace(" ", "")
    if grouped and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        return None
    *whole, last = re.split("[.,]", text)
    return float(f"{''.join(whole)}.{last}" if whole else last)
