"""A class's roster, such as GitHub Classroom's, and which repository is whose."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.files import read_bytes
from diam_arena.sheets import Row, cell_id, cell_text, read_sheet, title_key
from diam_arena.submissions.work import some

_MOST_BYTES = 8 << 20
_TITLES = {
    "id": ("identifier", "id"),
    "name": ("name", "student"),
    "user": ("github_username", "username"),
    "group": ("group_name", "group"),
    "email": ("email",),
    "repository": ("repository",),
    "commit": ("commit",),
}
_NAME_THEM = 'Add a column "repository" to the roster, with the name of each student\'s folder.'


@dataclass(frozen=True)
class Person:
    """One row of a roster."""

    id: str
    name: str
    email: str = ""
    group: str = ""
    handle: str = ""
    """What the name of their repository ends in: their group, their user name or their id."""
    repository: str = ""
    """The name of their repository, if the roster gives it."""
    commit: str = ""
    """The commit that the teacher has pinned."""


def read_roster(path: Path) -> list[Person]:
    """Read a roster's file. Raises InputError."""
    sheet = read_sheet(read_bytes(path, _MOST_BYTES), str(path), _header_score)
    if not sheet.rows or not sheet.header:
        raise InputError(
            f"{path} is not a roster with students in it.",
            'Its header must have "identifier" and "github_username", or "id" and "repository".',
        )
    present = {*map(title_key, sheet.header)}
    titles = {key: next((t for t in names if t in present), names[0]) for key, names in _TITLES.items()}
    people: list[Person] = []
    lines: dict[tuple[str, str], int] = {}
    for line, cells in sheet.records(*titles.values()):
        row = {key: cell_text(cells[title]) for key, title in titles.items()}
        user = cell_id(row["user"]).removeprefix("@")
        key = cell_id(row["id"]) or user
        if not key:
            raise InputError(f"{path}, line {line} has no id.", "Give it one, or take it out.")
        for kind, value in (("id", key), ("user name", user)):
            if value and (first := lines.setdefault((kind, value.casefold()), line)) != line:
                raise InputError(f'{path} has the {kind} "{value}" on lines {first} and {line}.', "Keep one.")
        # Where there are user names, an id that looks like one may be a stranger's.
        handle = row["group"] or (user if titles["user"] in present else key)
        repository = row["repository"].replace("\\", "/").rstrip("/").rpartition("/")[2]
        # A number could be from any counter. Any other id finds its row in a gradebook as an address does.
        email = row["email"] or ("" if key.isdigit() else key)
        people.append(Person(key, row["name"] or key, email, row["group"], handle, repository, row["commit"]))
    return people


def _header_score(row: Row, _below: Row) -> int:
    titles = {*map(title_key, row[:50])}
    found = [key for key, names in _TITLES.items() if titles.intersection(names)]
    return len(found) if "id" in found else 0


def repositories_of(people: Sequence[Person], folders: Collection[str]) -> dict[str, str]:
    """Return the folder of each person who has one, by id. Raises InputError if that is in doubt."""
    names: dict[str, str] = {}
    for folder in folders:
        if (other := names.setdefault(_spelt(folder), folder)) != folder:
            raise InputError(f"The folders {other} and {folder} could be one student's.", "Take one out.")
    named = {_spelt(each.repository) for each in people}
    free = names.keys() - named
    prefix = _prefix({_spelt(each.handle) for each in people if each.handle and not each.repository}, free)
    found = {}
    for each in people:
        if each.repository and _spelt(each.repository) in names:
            found[each.id] = names[_spelt(each.repository)]
        elif each.handle and not each.repository and (name := prefix + _spelt(each.handle)) in free:
            found[each.id] = names[name]
    if not found:
        raise InputError(
            f"Nobody on the roster has one of the folders ({some(sorted(folders), 3) or 'there are none'}).",
            f"Give the folder that holds the repositories, each named ASSIGNMENT-USERNAME. Or: {_NAME_THEM}",
        )
    return found


def _spelt(name: str) -> str:
    """Spell a name as GitHub would in a repository's, where letter case does not count."""
    return re.sub(r"[^\w.]+", "-", name.casefold().removesuffix(".git")).strip("-")


def _prefix(handles: Collection[str], names: Collection[str]) -> str:
    """Return the assignment's part of the repositories' names.

    It is found for the whole class, since by itself hw3-mary-ann could be ann's as well as mary-ann's.
    """
    votes = Counter(
        name[: cut.end()]
        for name in names
        for cut in re.finditer("^|[-_]", name)
        if name[cut.end() :] in handles
    )
    common = [(p, n) for p, n in votes.most_common() if 2 * sum(e.startswith(p) for e in names) >= len(names)]
    if not common:
        return ""
    best, most = common[0]
    for other, count in votes.items():
        if other != best and 2 * count > most:
            raise InputError(
                f'It is not clear whether the repositories\' names start with "{best}" or with "{other}".',
                f"Keep only this assignment's in the folder. Or: {_NAME_THEM}",
            )
    return best
