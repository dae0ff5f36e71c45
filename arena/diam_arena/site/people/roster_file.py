"""Reads a list of people as spreadsheets and course platforms save it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from diam_arena.course.platforms.gradebook.names import plain
from diam_arena.course.platforms.gradebook.sheets import Rows, read_sheet, readings
from diam_arena.errors import InputError
from diam_arena.site.refusals import DiskFull, Refusal, TooLarge
from diam_arena.text import count, one_line

MOST_BYTES = 2 << 20
MOST_PEOPLE = 5000
_CURE = 'Give it a first row that names its columns, such as "id", "name" and "email", and save it as CSV.'
_EMAIL = re.compile(r"[^\s@<>,;:|\"]+@[^\s@<>,;:|\"]+\.\w+")
# As `plain` spells them, and the likeliest first. Those of grading's own ids come before a school's.
_TITLES = {
    "id": "id identifier studentid studentnumber studentno idnumber sid sisuserid matrikelnummer "
    "userid username login sisloginid netid",
    "name": "name fullname student studentname participant nom nombre",
    "first": "firstname givenname forename first vorname prenom",
    "last": "lastname surname familyname last nachname apellidos",
    "email": "email emailaddress mail emailadresse studentemail courriel correo",
}


class Person(NamedTuple):
    id: str
    name: str
    email: str


@dataclass
class RosterFile:
    people: list[Person] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The rows that have no id and no address, such as a total."""


def read_roster(file_name: str, data: bytes) -> RosterFile:
    """Read the people in a roster's file. Raises a Refusal."""
    name = one_line(file_name, 80) or "That file"
    if len(data) > MOST_BYTES:
        raise TooLarge(
            f"{name} is larger than the limit of {MOST_BYTES >> 20} MB for a roster. Is it the right file?"
        )
    try:
        with TemporaryDirectory() as scratch:
            (path := Path(scratch, "roster")).write_bytes(data)
            tables = readings(read_sheet(path)[0].replace("\0", ""), path)
            roster = _first_sound(next(tables, []), tables)
    except InputError as error:
        raise Refusal(str(error).replace(str(path), name)) from None
    except OSError as error:
        raise DiskFull from error
    if not roster.people:
        raise Refusal(f"No people were found in {name}. {_CURE}")
    if len(roster.people) > MOST_PEOPLE:
        raise Refusal(f"{name} lists {count(len(roster.people), 'row')}, past the limit of {MOST_PEOPLE:,}.")
    return roster


def _first_sound(likeliest: Rows, others: Iterator[Rows]) -> RosterFile:
    """Choose among a file's readings. A table with a header, under any separator, beats a bare list."""
    for rows in chain([likeliest], others):
        headers = [(len(found), -at, found) for at, row in enumerate(rows[:20]) if (found := _columns(row))]
        if headers:
            _, start, columns = max(headers, key=lambda each: each[:2])
            return _table(rows[-start], rows[1 - start :], columns)
    return _bare_list(likeliest)


def _columns(row: Sequence[str]) -> dict[str, int]:
    titles = [plain(cell[:100]) for cell in row[:200]]
    found = {
        kind: next((titles.index(title) for title in known.split() if title in titles), None)
        for kind, known in _TITLES.items()
    }
    return {kind: at for kind, at in found.items() if at is not None}


def _table(header: list[str], rows: Rows, columns: dict[str, int]) -> RosterFile:
    roster, seen = RosterFile(), dict[str, Person]()
    for row in rows:
        cells = {kind: one_line(row[at], 200) if at < len(row) else "" for kind, at in columns.items()}
        if _columns(row) == columns or plain(cells.get("name", "")) in ("pointspossible", "studenttest"):
            continue
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f'The row "{one_line(", ".join(row), 80)}" has more cells than the header. '
                "Put a name that holds a comma in quotes."
            )
        surname = cells.get("last") or cells.get("name", "")
        name = f"{cells['first']} {surname}".strip() if cells.get("first") and "last" in cells else surname
        name = f"{cells['first']} {name}".strip() if cells.get("first", "") not in name else name
        email = _address(cells.get("email", "") if "email" in cells else " ".join(row))
        known_as = _id(cells.get("id", "")) or email or ("" if columns.keys() & {"id", "email"} else name)
        if not known_as or (len(columns) > 1 and not (name or email) and columns.keys() & {"name", "last"}):
            roster.skipped.append(one_line(" ".join(row), 60))
        else:
            _add(roster, seen, Person(known_as[:100], name[:200], email))
    return roster


def _bare_list(rows: Rows) -> RosterFile:
    """Read a list of addresses, each perhaps with a name. Other lists need a header to say what they hold."""
    roster, seen = RosterFile(), dict[str, Person]()
    for row in rows:
        line = one_line(" ".join(row), 2000)
        addresses = _EMAIL.findall(line)
        words = _EMAIL.sub("", line).replace("<>", "").split() if len(addresses) == 1 else []
        for address in map(_address, addresses):
            name = " ".join(word for word in words if not word.isdecimal())
            _add(roster, seen, Person(address[:100], name[:200], address))
        if not addresses:
            roster.skipped.append(line[:60])
    return roster


def _address(text: str) -> str:
    return found[0].lower()[:254] if (found := _EMAIL.search(one_line(text, 500))) else ""


def _id(cell: str) -> str:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell, re.IGNORECASE):
        raise InputError(
            f'The spreadsheet has shortened an id to "{cell}". Format that column as text, and save it again.'
        )
    # A spreadsheet guards a number as ="007" or '007, and may give it decimals.
    return re.sub(r"""^="(.*)"$|^'(\d+)$|^(\d+)[.,]0{1,2}$""", r"\1\2\3", cell)


def _add(roster: RosterFile, seen: dict[str, Person], person: Person) -> None:
    if (earlier := seen.get(person.id)) is None:
        seen[person.id] = person
        roster.people.append(person)
    elif earlier != person:
        both = " and ".join(each.name or each.email for each in (earlier, person))
        raise InputError(f'Two rows have the id "{person.id}": {both}. Give each person an id of their own.')
