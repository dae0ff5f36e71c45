"""Moodle's "Download all submissions"."""

import re
from collections import defaultdict
from collections.abc import Mapping

from diam_arena.submissions.parcels import Entries, Layout, Parcel, under_name
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import some
from diam_arena.text import one_line

# Moodle's default group has no number. Without folders, the file's own name follows the prefix.
NAME = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z0-9]+)(?:_(?P<file>.*))?", re.DOTALL
)


def read(entries: Entries) -> Layout:
    layout = Layout("moodle", [])
    claims: dict[str, dict[str, Parcel]] = defaultdict(dict)
    for name, members in sorted(entries.items()):
        if found := NAME.fullmatch(name):
            student = one_line(found["name"])
            key = found["id"] or student
            upload = claims[key].setdefault(student, Parcel(key, student))
            upload.members += under_name(members, found["file"] or "")
        else:
            layout.strays.append(name)
    for key, uploads in claims.items():
        layout.uploads += uploads.values()
        for at, upload in enumerate(uploads.values() if len(uploads) > 1 else ()):
            upload.id += f" ({at + 1})" if at else ""
            upload.concerns.append(Concern("conflict", f"The number {key} is on work by {some(uploads)}."))
    students = {upload.student for upload in layout.uploads}
    # Blind marking gives everyone the same name, in the teacher's language.
    if students == {"Participant"} or (len(students) == 1 and len(layout.uploads) > 2):
        layout.anonymous = True
        for upload in layout.uploads:
            upload.student += f" {upload.id}"
    return layout


def groups(sent: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Return the group of each id that has one, given its student and a digest of its files.

    Older Moodles copy a group's work to every member, as `Group-Member`. Names hold hyphens too, so a prefix
    counts only if all names have one, and all who share it sent the same files.
    """
    if not all("-" in student for student, _ in sent.values()):
        return {}
    digests = defaultdict(list)
    for student, digest in sent.values():
        for prefix in _prefixes(student):
            digests[prefix].append(digest)
    shared = {prefix for prefix, found in digests.items() if len(found) > 1 and len(set(found)) == 1}
    named = {
        key: [each for each in _prefixes(student) if each in shared] for key, (student, _) in sent.items()
    }
    return {key: prefixes[0] for key, prefixes in named.items() if prefixes}


def _prefixes(name: str) -> list[str]:
    return [name[:at] for at, letter in enumerate(name) if letter == "-"]
