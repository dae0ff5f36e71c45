"""Who handed in what, before anything is unpacked."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from diam_arena.errors import InputError
from diam_arena.submissions.members import PackedFile, UnreadableError, archive_stem
from diam_arena.submissions.records import Concern, Kind
from diam_arena.submissions.work import is_source

Entries = dict[str, list[PackedFile]]
"""The members of a folder, by their first part."""
_UNOPENED = (".rar", ".7z", ".ipynb")


@dataclass
class Parcel:
    """What one student handed in, still packed."""

    id: str
    student: str
    members: list[PackedFile] = field(default_factory=list)
    late: bool = False
    group: str | None = None
    handed_in: datetime | None = None
    concerns: list[Concern] = field(default_factory=list)
    email: str = ""
    due: datetime | None = None
    extension: datetime | None = None
    account: str = ""
    """The student's account on the site."""
    listed_at: datetime | None = None
    """When the site wrote the list that names this parcel."""
    number: int | None = None
    """Canvas's number for the newest of the parcel's files. A later upload gets a higher one."""
    is_missing: bool = False
    """Whether the list has this person, and says that they handed nothing in."""
    repository: str = ""
    """The name of the student's folder in a class that is kept in git."""
    commit: str = ""
    is_pinned: bool = False
    passed_deadline: datetime | None = None
    """The student's deadline, if it had passed when their repository was read."""
    timely_commit: str = ""
    """The last commit that is dated before their deadline."""
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Why the work could not be read, if that is known before it is unpacked."""
    fallbacks: "list[Parcel]" = field(default_factory=list)
    """Earlier work that is graded too, the latest first."""


@dataclass
class Layout:
    kind: Kind
    uploads: list[Parcel]
    strays: list[str] = field(default_factory=list)
    """The names of what belongs to nobody."""
    anonymous: bool = False
    assignment: str = ""
    """The platform's name or number for the assignment, where the download gives it."""


class LayoutError(InputError):
    """A download that cannot be read as it is laid out.

    Its cause completes the sentence "The download ...".
    """


def is_folder(members: list[PackedFile]) -> bool:
    return any(member.kind == "folder" or member.parts[1:] for member in members)


def is_work(name: str) -> bool:
    return is_source(name) or archive_stem(name) is not None or name.lower().endswith(_UNOPENED)


def under_name(members: list[PackedFile], name: str) -> list[PackedFile]:
    """Return `members` with their first part replaced by `name`, or dropped if there is none."""
    moved = [replace(member, parts=((name,) if name else ()) + member.parts[1:]) for member in members]
    return [member for member in moved if member.parts]


def first_bytes(file: PackedFile) -> bytes:
    with suppress(UnreadableError):
        return file.read(64 << 10)
    return b""
