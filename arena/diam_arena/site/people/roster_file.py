"""Reads a list of people as spreadsheets and course platforms save it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from diam_arena.course.platforms.gradebook.names import plain
from diam_arena.errors import InputError
from diam_arena.sheets import Row, Rows, cell_id, cell_text, read_sheet
from diam_arena.site.refusals import Refusal, TooLarge
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from diam_arena.text import count, one_line

MOST_BYTES = 2 << 20
MOST_PEOPLE = 5000
LONGEST_ID = 100
_CURE = 'Give it a first row that names its columns, such as "id", "name" and "email", and save it as CSV.'
_EMAIL = re.compile(r"[^\s@<>,;:|\"]+@[^\s@<>,;:|\"]+\.\w+")
_FOOTER = re.compile(r"\s|^(total|sum|count)?\W*$", re.IGNORECASE)
_CANVAS_ROWS = ("pointspossible", "studenttest", "teststudent")
# As `plain` spells them, and the likeliest first. Those of grading's own ids come before a school's.
_TITLES = {
    "id": "id identifier studentid studentnumber studentno idnumber sid sisuserid sisid matrikelnummer "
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
    """What the teacher should check, since the file may have been misread."""
    columns: dict[str, str] = field(default_factory=dict)
    """The title of the column from which each of id, name, first, last and email was read."""
    unread: list[str] = field(default_factory=list)
    """The titles of the other columns that hold anything."""


def read_roster(file_name: str, data: bytes) -> RosterFile:
    """Read the people in a roster's file. Raises a Refusal."""
    name = one_line(file_name, 80) or "That file"
    if len(data) > MOST_BYTES:
        raise TooLarge(
            f"{name} is larger than the limit of {MOST_BYTES >> 20} MB for a roster.", "Is it the right file?"
        )
    try:
        sheet = read_sheet(data, name, lambda row, _below: len(_columns(row)))
        roster = _table(sheet.header, sheet.rows) if sheet.header else _bare_list(sheet.rows)
    except InputError as error:
        raise Refusal(error.cause, error.cure) from None
    if not roster.people:
        raise Refusal(f"No people were found in {name}.", _CURE)
    if len(roster.people) > MOST_PEOPLE:
        raise Refusal(f"{name} lists {count(len(roster.people), 'row')}, past the limit of {MOST_PEOPLE:,}.")
    if not sheet.encoding.startswith("utf-"):
        roster.notes.append(
            f"{name} is not in UTF-8, and was read as {sheet.encoding}. "
            'If names look wrong, save it as "CSV UTF-8" and send it again.'
        )
    if sheet.has_title_rows:
        roster.notes.append("The rows above the headings were not read.")
    if "id" not in roster.columns and (roster.unread or any(map(_may_hold_an_id, sheet.rows))):
        roster.notes.append(
            f"{name} has no heading that the site knows for ids, so people go by their address or name. "
            'If it has ids, head their column "id", and send it again.'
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


def _table(header: Row, rows: Rows) -> RosterFile:
    roster, seen, titled = RosterFile(), dict[str, Person](), _columns(header)
    rows = [row for row in rows if _columns(row) != titled]
    columns = _address_column(rows, titled) | titled
    for row in rows:
        cells = {kind: cell_text(row[at])[:254] for kind, at in columns.items()}
        if plain(cells.get("name", "")) in _CANVAS_ROWS:
            continue
        surname = cells.get("last") or cells.get("name", "")
        name = f"{cells['first']} {surname}".strip() if cells.get("first") and "last" in cells else surname
        name = f"{cells['first']} {name}".strip() if cells.get("first", "") not in name else name
        email = _address(cells.get("email", ""))
        known_as = cell_id(cells.get("id", "")) or email or ("" if columns.keys() & {"id", "email"} else name)
        if not known_as or (not (name or email) and _FOOTER.search(known_as)):
            roster.skipped.append(one_line(" ".join(dict.fromkeys(row)), 60))
            continue
        if cells.get("email") and not email:
            roster.notes.append(f'"{cells["email"]}" is no address, so {known_as} is listed without one.')
        _add(roster, seen, Person(known_as, name[:200], email))
    titles = [one_line(title, 60) or f"column {at + 1}" for at, title in enumerate(header)]
    roster.columns = {kind: titles[at] for kind, at in columns.items()}
    filled = {at for row in rows for at, cell in enumerate(row) if cell.strip()}
    roster.unread = [titles[at] for at in sorted(filled - set(columns.values()))]
    return roster


def _address_column(rows: Rows, titled: dict[str, int]) -> dict[str, int]:
    """Find the addresses by their look, for a file whose title for them is unknown."""
    found = (at for row in rows for at, cell in enumerate(row) if "@" in cell and _address(cell))
    return {} if "email" in titled or (at := next(found, None)) is None else {"email": at}


def _bare_list(rows: Rows) -> RosterFile:
    """Read a list of addresses, each perhaps with a name. Other lists need a header to say what they hold."""
    roster, seen = RosterFile(), dict[str, Person]()
    for row in rows:
        line = one_line(" ".join(row), 2000)
        addresses = _EMAIL.findall(line)
        words = _EMAIL.sub("", line).replace("<>", "").split() if len(addresses) == 1 else []
        for address in map(_address, addresses):
            name = " ".join(word for word in words if not word.isdecimal())
            _add(roster, seen, Person(address, name[:200], address))
        if not addresses:
            roster.skipped.append(line[:60])
    return roster


def _address(text: str) -> str:
    return found[0].lower()[:254] if (found := _EMAIL.search(one_line(text, 500))) else ""


def _add(roster: RosterFile, seen: dict[str, Person], person: Person) -> None:
    if len(person.id) > LONGEST_ID or person.id.startswith(OFF_ROSTER):
        raise InputError(
            f'"{one_line(person.id, 60)}" cannot be an id.',
            f"An id has at most {LONGEST_ID} characters, and does not begin with {OFF_ROSTER}",
        )
    if (earlier := seen.get(person.id)) is None:
        seen[person.id] = person
        roster.people.append(person)
    elif earlier != person:
        both = " and ".join(each.name or each.email for each in (earlier, person))
        raise InputError(
            f'Two rows have the id "{person.id}": {both}.', "Give each person an id of their own."
        )
