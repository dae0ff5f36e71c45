"""Canvas's "Download Submissions"."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from diam_arena.submissions.parcels import Entries, Layout, Parcel, is_folder, under_name
from diam_arena.submissions.records import Concern
from diam_arena.text import one_line

_END = r"_(?:(?P<attachment>\d{1,20})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
NAMED = re.compile(r"(?P<name>\S*?)(?P<late>_LATE|_late)?_(?P<id>\d{1,20})" + _END, re.DOTALL)
ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+)" + _END, re.DOTALL)
# Canvas takes `_1_` out of a name, but a group's name can still end in `_1`.
_NUMBERED = re.compile(r"(?P<name>\S*?_\d{1,20})(?P<late>)_(?P<id>\d{1,20})" + _END, re.DOTALL)


class _Reading(NamedTuple):
    name: str
    late: bool
    id: str
    attachment: str | None
    file: str


class _Rivals(NamedTuple):
    """The two readings of `team_1_101_9001_bot.py`: user 1's `9001_bot.py`, and user 101's `bot.py`."""

    plain: _Reading
    numbered: _Reading

    def question(self, name: str) -> Concern:
        return Concern(
            "identity",
            f"{one_line(name, 80)} could be the work of user {self.plain.id} or of user {self.numbered.id}. "
            "Grade with --gradebook FILE, and if this stays, give an override with their gradebook_id.",
        )


def read(entries: Entries, roster: Mapping[str, str]) -> Layout | None:
    anonymous, named = (
        {name: _reading(found) for name in entries if (found := pattern.fullmatch(name))}
        for pattern in (ANONYMOUS, NAMED)
    )
    is_anonymous = bool(anonymous) and named.keys() <= anonymous.keys()
    readings = anonymous if is_anonymous else named
    doubts = {} if is_anonymous else _settle(readings, roster)
    if not _is_numbered_by_canvas(readings, entries):
        return None
    for name, doubt in doubts.items():
        # The start of the name is the same in all of this author's files, whichever reading is right.
        readings[name] = doubt.numbered._replace(id=doubt.numbered.name)
    uploads: dict[str, Parcel] = {}
    holders = defaultdict(set)
    for name, reading in readings.items():
        upload = uploads.setdefault(reading.id, Parcel(reading.id, one_line(reading.name) or reading.id))
        upload.late |= reading.late
        upload.members += under_name(entries[name], reading.file)
        if name in doubts and not upload.concerns:
            upload.concerns.append(doubts[name].question(name))
        if reading.attachment:
            holders[reading.attachment].add(reading.id)
            upload.number = max(upload.number or 0, int(reading.attachment))
    # Where a group's members are listed one by one, each has the same attachments.
    for attachment, ids in sorted(holders.items(), reverse=True):
        for key in ids if len(ids) > 1 else ():
            uploads[key].group = f"group {attachment}"
    strays = [name for name in entries if name not in readings]
    return Layout("canvas", list(uploads.values()), strays, is_anonymous)


def _reading(found: re.Match[str]) -> _Reading:
    file = found["file"] or found["page"]
    return _Reading(found["name"], bool(found["late"]), found["id"], found["attachment"], file)


def _is_numbered_by_canvas(readings: dict[str, _Reading], entries: Entries) -> bool:
    """Whether the numbers in the names are Canvas's.

    Names such as hw_2025_03_alice.py fit too, but in Canvas a number is one file's, or one person's.
    """
    files = {name: reading for name, reading in readings.items() if not is_folder(entries[name])}
    numbers = {reading.attachment or name for name, reading in files.items()}
    different = {(each.attachment or name, each.file, entries[name][0].size) for name, each in files.items()}
    people = {(reading.id, reading.name) for reading in files.values()}
    return 2 * len(numbers) > len(different) and 2 * len({key for key, _ in people}) > len(people)


def _settle(readings: dict[str, _Reading], roster: Mapping[str, str]) -> dict[str, _Rivals]:
    """Where the class has only one of the two people whom a name could mean, put that reading in `readings`.

    Returns the names that are left for the teacher.
    """
    rivals = {
        name: _Rivals(reading, _reading(found))
        for name, reading in readings.items()
        if (found := _NUMBERED.fullmatch(name)) and found["name"] == f"{reading.name}_{reading.id}"
    }
    people = {(each.id, each.name) for name, each in readings.items() if name not in rivals}
    people.update(roster.items())
    doubts = {}
    for name, both in rivals.items():
        known = [each for each in both if (each.id, each.name) in people]
        known = known or [each for each in both if each.id in roster]
        if len(known) == 1:
            readings[name] = known[0]
        else:
            doubts[name] = both
    return doubts
