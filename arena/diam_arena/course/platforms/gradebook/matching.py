"""Finds each submission's rows in a gradebook: by id, confirmed by name, or else not at all."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from diam_arena.course.platforms.gradebook.controls import Controls
from diam_arena.course.platforms.gradebook.names import group_key, is_same_person, is_within, plain, spellings
from diam_arena.course.platforms.gradebook.platforms import Sheet, Student
from diam_arena.text import count, one_line

_GROUP = {*map(plain, ("Group", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep", "Группа", "グループ"))}
_LOGINS = ("Username", "Email address", "ID number", "SIS Login ID", "SIS User ID")
_NOT_GROUPS = ("Full name", "Status", "Department", "Institution", "Feedback comments", *_LOGINS)


@dataclass(frozen=True)
class Answers:
    """What the teacher has said about whose the work is."""

    has_groups: bool = False
    """Whether Canvas lists each group once, under the group's name and one member's id."""
    rows: Mapping[str, str] = field(default_factory=dict)
    """The id of the row that an override gives a submission, by the submission's id."""
    controls: Controls = field(default_factory=Controls)


@dataclass
class Matches:
    """The rows that were found for the submissions. Each mapping is by a submission's id."""

    rows: dict[str, list[Student]] = field(default_factory=dict)
    conflicts: dict[str, str] = field(default_factory=dict)
    """Why a submission has no rows, though some seem to fit."""
    doubts: dict[str, str] = field(default_factory=dict)
    """What the teacher should know about the rows that a submission has."""
    notes: list[str] = field(default_factory=list)


def match(
    sheet: Sheet,
    submissions: Mapping[str, str],
    contested: Collection[str],
    listed: Mapping[str, str],
    answers: Answers,
) -> Matches:
    """Find the rows of `submissions`, which has the student for each id. Those in `contested` get none.

    `listed` has the address, if any, for each id that is from a roster and not from the platform.
    """
    matches = _by_id(sheet, submissions, listed, answers.has_groups)
    if sheet.platform == "moodle":
        matches = _by_group(sheet, submissions, matches) or _without_groups(sheet, submissions, matches)
    for key in answers.rows.keys() & submissions.keys():
        matches.rows[key] = [student for student in sheet.students if student.id == answers.rows[key]]
        matches.conflicts.pop(key, None)
        matches.doubts.pop(key, None)
    for key in contested:
        if matches.rows.pop(key, None):
            matches.conflicts[key] = "The download leaves in doubt whose work this is."
    claims = Counter(student.row for students in matches.rows.values() for student in students)
    for key, students in list(matches.rows.items()):
        if shared := next((student for student in students if claims[student.row] > 1), None):
            matches.conflicts[key] = f"Another submission also fits the row of {shared.name}."
            del matches.rows[key]
    return matches


def _by_id(
    sheet: Sheet, submissions: Mapping[str, str], listed: Mapping[str, str], has_groups: bool
) -> Matches:
    rows, logins, names = defaultdict(list), defaultdict(set), defaultdict(list)
    columns = [at for title in _LOGINS if (at := sheet.column(title)) is not None]
    if listed and sheet.platform == "moodle":
        columns.append(sheet.key)
    for student in sheet.students:
        rows[student.id].append(student)
        for at in columns:
            logins[sheet.rows[student.row][at].strip().casefold()].add(student)
        for spelling in spellings(student.name):
            names[spelling].append(student)
    matches, groups = Matches(), 0
    for key, name in submissions.items():
        # A number in one of those columns is from another counter.
        found = rows.get(key) or ([] if key.isdigit() else list(logins.get(key.casefold(), ())))
        if key in listed:
            if listed[key] and len(addressed := logins[listed[key].casefold()]) == 1:
                matches.rows[key] = [*addressed]
                continue
            # A roster's id may be from any of those columns, so the name must say which.
            fitting = {*rows[key], *logins[key.casefold()]}
            found = [each for each in fitting if name == key or _confirms(sheet, each, name, key)] or found
            # A roster may know its students by their names alone.
            if not fitting and " " in key and (named := {*names.get(plain(key), ())}):
                found, name = [*named], key
            if len({student.id for student in found}) > 1:
                matches.conflicts[key] = f"Several rows of the gradebook fit the id {one_line(key)}."
        if len({student.id for student in found}) != 1:
            continue
        if name == key or all(_confirms(sheet, student, name, key) for student in found):
            matches.rows[key] = found
            continue
        clash = f"The id {one_line(key)} is {name} in the download, but {found[0].name} in the gradebook"
        if namesake := next(iter(names.get(plain(name), ())), None):
            matches.conflicts[key] = f"{clash}, where {namesake.name} has the id {one_line(namesake.id)}."
        elif all(is_within(name, student.name) for student in found):
            matches.rows[key] = found
        elif sheet.platform != "canvas" or key in listed:
            matches.conflicts[key] = f"{clash}."
        elif has_groups:
            # Canvas's gradebook names no groups, so only the teacher can say that this is one.
            matches.rows[key] = found
            groups += 1
        else:
            matches.conflicts[key] = f"{clash}. If the assignment is group work, add --groups."
    if groups:
        matches.notes.append(
            f"Canvas lists {count(groups, 'group')} under one member's id, and only that member's row is "
            "filled in. After the import, see that the other members have the grade."
        )
    return matches


def _confirms(sheet: Sheet, student: Student, name: str, key: str) -> bool:
    row = sheet.rows[student.row]
    if sheet.platform == "canvas":
        return is_same_person(name, student.name)
    # Under blind marking the download has only the word that also starts the row's identifier.
    if plain(name.removesuffix(f" {key}")) in (
        "participant",
        plain(row[sheet.key].strip().removesuffix(key)),
    ):
        return True
    after = row[sheet.key + 1 : sheet.key + 3]
    others = [] if sheet.column("Full name") is not None else [after[0], " ".join(after)]
    return any(is_same_person(name, listed) for listed in (student.name, *others))


def _by_group(sheet: Sheet, submissions: Mapping[str, str], by_id: Matches) -> Matches | None:
    """Find the rows by the groups' names. Returns None unless the submissions are groups'.

    Moodle numbers groups apart from participants, so a group's id may be that of a stranger's row.
    """
    keys = {key: group_key(name) for key, name in submissions.items() if name != key or not key.isdigit()}
    members = _group_columns(sheet)
    titled = any(plain(sheet.rows[0][at]) in _GROUP for at in members)
    hits = {at: sum(name in found for name in keys.values()) for at, found in members.items()}
    most = max(hits.values(), default=0)
    if not most or most < len(by_id.rows):
        return None
    best = [members[at] for at in members if hits[at] == most]
    if not titled and most == len(by_id.rows):
        return _agreed(by_id, keys, best)
    if not titled and 2 * most <= min(len(keys), len(best[0])):
        return None
    column = max(hits, key=hits.__getitem__)
    matches, claims = Matches(), Counter(keys.values())
    for key, name in keys.items():
        found = best[0].get(name, [])
        spelt = {one_line(sheet.rows[student.row][column]) for student in found}
        if any(other.get(name, []) != found for other in best):
            matches.conflicts[key] = "Several of the gradebook's columns could hold the group."
        elif found and (claims[name] > 1 or len(spelt) > 1):
            matches.conflicts[key] = (
                f"Several groups are called {submissions[key]} in a download. Rename one."
            )
        elif found:
            _add_members(sheet, matches, key, found)
    header = one_line(sheet.rows[0][column])
    matches.notes.append(f'{count(len(matches.rows), "group")} found by name, in the column "{header}".')
    return matches


def _without_groups(sheet: Sheet, submissions: Mapping[str, str], by_id: Matches) -> Matches:
    """Doubt the rows of work whose name is only a number, since a group can be called by that number."""
    numbers = {key: key for key, name in submissions.items() if name == key and key.isdigit()}
    return _agreed(by_id, numbers, [*_group_columns(sheet).values()]) if numbers else by_id


def _group_columns(sheet: Sheet) -> dict[int, dict[str, list[Student]]]:
    """Return the columns that could hold the group, each with the members of every name in it."""
    known = (sheet.key, sheet.name, sheet.status, sheet.grade, sheet.comment, *map(sheet.column, _NOT_GROUPS))
    columns = [at for at in range(len(sheet.rows[0])) if at not in known]
    titled = [at for at in columns if plain(sheet.rows[0][at]) in _GROUP]
    return {at: _members(sheet, at) for at in titled or columns}


def _members(sheet: Sheet, column: int) -> dict[str, list[Student]]:
    found = defaultdict(list)
    for student in sheet.students:
        if name := group_key(sheet.rows[student.row][column]):
            found[name].append(student)
    return found


def _agreed(by_id: Matches, keys: Mapping[str, str], columns: list[dict[str, list[Student]]]) -> Matches:
    """For work that could be people's or groups', keep the rows that are right either way."""
    for key, students in list(by_id.rows.items()):
        groups = [found[keys[key]] for found in columns if keys.get(key) in found]
        if any(students[0] not in group for group in groups):
            by_id.conflicts[key] = "It is not clear whether this is one student's work or a group's."
            del by_id.rows[key]
        elif any(len({student.name for student in group}) > 1 for group in groups):
            by_id.doubts[key] = "This may be a group's work, but only one student's row is filled in."
    return by_id


def _add_members(sheet: Sheet, matches: Matches, key: str, found: list[Student]) -> None:
    """Give a group its members' rows.

    A group's members share one status, so those with no submission are in another group of that name.
    """
    absent = [student for student in found if sheet.status_of(student).state == "none"]
    if 0 < len(absent) < len(found):
        names = "; ".join(student.name for student in absent)
        matches.doubts[key] = f"Not filled in for {names}, whose group has this name but has no submission."
        found = [student for student in found if student not in absent]
    matches.rows[key] = found
