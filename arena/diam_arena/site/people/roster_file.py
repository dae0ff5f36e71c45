"""Reads a list of people as spreadsheets and course platforms save it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from diam_arena.course.platforms.gradebook.names import plain
from diam_arena.errors import InputError
from diam_arena.sheets import Rows, cell_id, read_sheet
from diam_arena.site.refusals import Refusal, TooLarge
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
    notes: list[str] = field(default_factory=list)
    """What the organiser should check, since the file may have been misread."""


def read_roster(file_name: str, data: bytes) -> RosterFile:
    """Read the people in a roster's file. Raises a Refusal."""
    name = one_line(file_name, 80) or "That file"
    if len(data) > MOST_BYTES:
        raise TooLarge(
            f"{name} is larger than the limit of {MOST_BYTES >> 20} MB for a roster.", "Is it the right file?"
        )
    try:
        sheet = read_sheet(data, name, lambda row, _below: len(_columns(row)))
        roster = _table(sheet.rows, _columns(sheet.header)) if sheet.header else _bare_list(sheet.rows)
    except InputError as error:
        raise Refusal(error.cause, error.cure) from None
    if not roster.people:
        raise Refusal(f"No people were found in {name}.", _CURE)
    if len(roster.people) > MOST_PEOPLE:
        raise Refusal(f"{name} lists {count(len(roster.people), 'row')}, past the limit of {MOST_PEOPLE:,}.")
    if not sheet.encoding.startswith("utf-"):
        roster.notes.append(
            f"{name} is not in UTF-8, and was read as {sheet.encoding}. "
            'If names look wrong, save it as "CSV UTF-8" and add it again.'
        )
    if not sheet.header and any(map(_may_hold_an_id, sheet.rows)):
        roster.notes.append(
            f"{name} has no heading that the site knows, so each person's address is their id. "
            'To use a column of ids, remove these people, head the columns "id", "name" and "email", '
            "and add the file again."
        )
    return roster


def _may_hold_an_id(row: Sequence[str]) -> bool:
    """Whether a row has a digit beside its address."""
    rest, addresses = _EMAIL.subn("", one_line(" ".join(row), 2000))
    return bool(addresses) and any(map(str.isdecimal, rest))


def _columns(row: Sequence[str]) -> dict[str, int]:
    """Find the column of each kind that `row` has a title for. A row with an address is a person's."""
    if any(_EMAIL.search(cell[:500]) for cell in row[:200]):
        return {}
    titles = [plain(cell[:100]) for cell in row[:200]]
    found = {
        kind: next((titles.index(title) for title in known.split() if title in titles), None)
        for kind, known in _TITLES.items()
    }
    return {kind: at for kind, at in found.items() if at is not None}


def _table(rows: Rows, columns: dict[str, int]) -> RosterFile:
    roster, seen = RosterFile(), dict[str, Person]()
    for row in rows:
        cells = {kind: one_line(row[at], 200) for kind, at in columns.items()}
        if _columns(row) == columns or plain(cells.get("name", "")) in ("pointspossible", "studenttest"):
            continue
        surname = cells.get("last") or cells.get("name", "")
        name = f"{cells['first']} {surname}".strip() if cells.get("first") and "last" in cells else surname
        name = f"{cells['first']} {name}".strip() if cells.get("first", "") not in name else name
        email = _address(cells.get("email", "") if "email" in cells else " ".join(row))
        known_as = cell_id(cells.get("id", "")) or email or ("" if columns.keys() & {"id", "email"} else name)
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


def _add(roster: RosterFile, seen: dict[str, Person], person: Person) -> None:
    if (earlier := seen.get(person.id)) is None:
        seen[person.id] = person
        roster.people.append(person)
    elif earlier != person:
        both = " and ".join(each.name or each.email for each in (earlier, person))
        raise InputError(
            f'Two rows have the id "{person.id}": {both}.', "Give each person an id of their own."
        )
