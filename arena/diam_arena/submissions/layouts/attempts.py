"""Blackboard's and Brightspace's downloads. Both name the time, and may hold several attempts a student."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime

from diam_arena.files import decode
from diam_arena.submissions.parcels import (
    Entries,
    Layout,
    LayoutError,
    Parcel,
    first_bytes,
    is_work,
    under_name,
)
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import some
from diam_arena.text import one_line
from diam_arena.times import read_time

# The word before the time is "attempt" in the teacher's language.
BLACKBOARD = re.compile(
    r"(?P<who>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<suffix>\..+))", re.DOTALL
)
BRIGHTSPACE = re.compile(
    r"(?P<user>\d+)-(?P<folder>\d+) ?- (?P<name>.+?) ?- "
    r"(?P<time>(?:\d{4}-\d\d-\d\d|[^-]{3,25}\d{4},?) \d[^-]{2,12}?)(?: ?- (?P<file>.+))?",
    re.DOTALL,
)
_RECEIPT_NAME = re.compile(
    r"[^:\n]{1,30}: *(?P<name>[^\n]{1,200}?)(?: \((?P<user>[^()\n]{1,100})\))? *(\n|$)"
)
_RECEIPT_FILE = re.compile(r"^\t[^:\n]{1,40}: (.{1,300})\n\t[^:\n]{1,40}: (.{1,600})$", re.MULTILINE)

_Attempts = dict[str, dict[str, re.Match[str]]]
"""The entries of each attempt, by its time as written."""


def blackboard(entries: Entries) -> Layout | None:
    """Read Blackboard's names: `TITLE_USER_attempt_TIME_FILE`, and `TITLE_USER_attempt_TIME.txt`."""
    people: dict[str, _Attempts] = defaultdict(lambda: defaultdict(dict))
    receipts, strays = {}, []
    for name, members in entries.items():
        if found := BLACKBOARD.fullmatch(name):
            people[found["who"]][found["time"]][name] = found
            if found["suffix"] == ".txt":
                receipts[found["who"], found["time"]] = decode(first_bytes(members[0])).replace("\r", "")
        else:
            strays.append(name)
    if not receipts and not any("_attempt_" in name for name in entries):
        return None
    named = {who: person for (who, _), text in receipts.items() if (person := _person(who, text))}
    titles = {who[: -len(user)] for who, (user, _) in named.items()}
    if len(titles) > 1:
        raise LayoutError(
            f"mixes the assignments {some(sorted(titles))}.", "Download one assignment's files."
        )
    title = titles.pop() if titles else _shared_start(list(people))
    uploads = []
    for who, attempts in people.items():
        user, student = named.get(who) or (who.removeprefix(title),) * 2
        with_work = [time for time, names in attempts.items() if any(map(is_work, names))]
        time = max(with_work or attempts)
        upload = Parcel(one_line(user), one_line(student))
        # With no receipt to show where the title ends, any underscore in the shared start may be the place.
        if not named and title.count("_") > 1:
            text = (
                f'No receipt gives the user name, so "{who}" is read as the title "{title[:-1]}" and the '
                f'user "{user}". Download the assignment again with its receipts, or check the name.'
            )
            upload.concerns.append(Concern("identity", one_line(text, 500)))
        with suppress(ValueError):
            upload.handed_in = datetime(*map(int, time.split("-")))  # type: ignore[arg-type]
        originals = {stored: own for own, stored in _RECEIPT_FILE.findall(receipts.get((who, time), ""))}
        for name, found in attempts[time].items():
            if found["suffix"] != ".txt":
                own = re.split(r"[/\\]", originals.get(name, ""))[-1].strip()
                upload.members += under_name(
                    entries[name], own or found["file"] or f"upload{found['suffix']}"
                )
            elif len(attempts[time]) == 1:
                upload.members += under_name(entries[name], "text.html")
        if len(attempts) > 1:
            text = f"Of {len(attempts)} attempts, the last that has code is graded, from {time}."
            upload.concerns.append(Concern("choice", text))
        uploads.append(upload)
    return Layout("blackboard", uploads, strays, assignment=title.removesuffix("_") if named else "")


def _shared_start(names: list[str]) -> str:
    """Return the start that all the names have in common, up to an underscore."""
    starts = (names[0][: at + 1] for at, letter in enumerate(names[0]) if letter == "_")
    return max((start for start in starts if all(name.startswith(start) for name in names)), default="")


def _person(who: str, receipt: str) -> tuple[str, str] | None:
    """Return the user and the name on a receipt's first line. Titles and user names both hold underscores."""
    found = _RECEIPT_NAME.match(receipt)
    if found and who.endswith(f"_{(user := found['user'] or found['name'])}"):
        return user, found["name"]
    return None


def brightspace(entries: Entries) -> Layout | None:
    """Read Brightspace's names: `USER-FOLDER - NAME - TIME`, as a folder or before a file's name."""
    matches = {name: found for name in entries if (found := BRIGHTSPACE.fullmatch(name))}
    if len(assignments := {found["folder"] for found in matches.values()}) > 1:
        raise LayoutError("mixes several of Brightspace's assignments.", "Download one assignment's files.")
    people: dict[str, _Attempts] = defaultdict(lambda: defaultdict(dict))
    for name, found in matches.items():
        people[found["user"]][found["time"]][name] = found
    strays = [name for name in entries if name not in matches and name != "index.html"]
    uploads = [_together(*person, entries) for person in people.items()]
    return Layout("brightspace", uploads, strays, assignment="".join(assignments))


def _together(user: str, attempts: _Attempts, entries: Entries) -> Parcel:
    """Join one student's attempts.

    Students add a forgotten file in a second attempt, so all count, and a later file replaces its name.
    """
    times = {text: time.replace(tzinfo=None) for text in attempts if (time := read_time(text))}
    in_order = len(times) == len(attempts)
    upload = Parcel(user, "", handed_in=max(times.values()) if in_order else None)
    files = {}
    for text in sorted(attempts, key=times.__getitem__) if in_order else attempts:
        for name, found in attempts[text].items():
            upload.student = one_line(found["name"])
            for member in under_name(entries[name], found["file"] or ""):
                files["" if in_order else text, member.parts] = member
    upload.members = list(files.values())
    if len(attempts) > 1:
        rule = "a later file replaces one of the same name" if in_order else "their order is not known"
        upload.concerns.append(Concern("choice", f"{len(attempts)} attempts are taken together, and {rule}."))
    return upload
