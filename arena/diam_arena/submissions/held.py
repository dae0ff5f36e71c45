"""What a folder of submissions remembers, so that a later download can add to it.

Each student's work is kept as it was before an entry point was chosen, since the teacher may yet choose.
"""

import json
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.json_records import read_record, write_record
from diam_arena.submissions import folders
from diam_arena.submissions.parcels import Parcel
from diam_arena.submissions.records import Concern, Kind
from diam_arena.submissions.work import Name, Work

HELD = ".held"
FALLBACK = ".fallback-"
"""With a number from 1, the folder of the students' fallbacks. It is laid out like the folder above it."""
INDEX = f"{HELD}/index.json"
_SEEN = f"{HELD}/downloads.json"
_ABOUT = "about.json"


@dataclass
class Held:
    """One student's place in a class."""

    upload: Parcel
    kind: Kind
    origin: str
    """The path of the download that the work came in."""
    folder: str = ""
    """The name of the student's folder, once they have one."""
    anonymous: bool = False
    files: str = ""
    """A digest of the work."""
    superseded: list[str] = field(default_factory=list)
    """The versions of the student's work that this one has replaced."""
    is_order_unproven: bool = False
    """Whether this work replaced other work only because its download was given later."""
    doubts: list[Concern] = field(default_factory=list)
    """The concerns that comparing the downloads has raised."""
    download: str = ""
    """A digest of the download that the work came in."""
    assignment: str = ""
    """The platform's name or number for the assignment, where the download gives it."""
    former_id: str = ""
    """The id that the site gave this student before they were on its roster."""
    is_former_id_guessed: bool = False
    """Whether only equal files and times tie `former_id` to this student, since no list named an account."""
    is_plain: bool = False
    """Whether the work's download named nothing but the id, as a folder of repositories does."""
    is_removed: bool = False
    """Whether the teacher has taken this student out, by deleting their folder."""
    written: str = ""
    """A digest of the folder as it was unpacked, by which an edit is noticed."""
    load: Callable[[], Work] = Work
    """Reads the work, from its download or from where it is kept. It is not stored."""
    load_fallbacks: Sequence[Callable[[], Work]] = ()
    """Each reads the work of one of the upload's `fallbacks` in the same way."""

    @property
    def version(self) -> str:
        """A text that stands for what was handed in, and when."""
        time = self.upload.handed_in
        return f"{self.files} {time.isoformat() if time else ''} {self.upload.late}"

    @property
    def all_files(self) -> set[str]:
        """The digests of this work, and of all that it has replaced."""
        return {self.files, *(version.partition(" ")[0] for version in self.superseded)}


@dataclass
class Holding:
    """The class that a folder of submissions holds. Its students are by id."""

    students: dict[str, Held] = field(default_factory=dict)
    removed: dict[str, Held] = field(default_factory=dict)
    """The students whom the teacher has taken out. Only new work brings them back."""
    seen: list[str] = field(default_factory=list)
    """The digests of the downloads that have been taken in."""


def read_holding(into: Path) -> Holding:
    """Return the class that `into` holds. Raises InputError."""
    if not (into / INDEX).exists():
        return Holding()
    everyone = read_record(into / INDEX, list[Held], _cure(into))
    for each in everyone:
        each.load = partial(_stored_work, into, each.folder)
        places = (into / f"{FALLBACK}{number}" for number, _ in enumerate(each.upload.fallbacks, 1))
        each.load_fallbacks = [partial(_stored_work, place, each.folder) for place in places]
    seen = read_record(into / _SEEN, list[str], _cure(into)) if (into / _SEEN).exists() else []
    return holding_of(into, everyone, seen)


def holding_of(into: Path, everyone: Sequence[Held], seen: list[str]) -> Holding:
    """Sort `everyone` into those who still have a folder in `into`, and those who were taken out."""
    holding = Holding(seen=seen)
    for each in everyone:
        each.is_removed |= not (into / each.folder).is_dir()
        (holding.removed if each.is_removed else holding.students)[each.upload.id] = each
    # To delete every folder is to start afresh.
    return holding if holding.students else Holding()


def write_holding(into: Path, holding: Holding) -> None:
    rows = []
    for each in (*holding.students.values(), *holding.removed.values()):
        rows.append(vars(each) | {"upload": _emptied(each.upload)})
        del rows[-1]["load"], rows[-1]["load_fallbacks"]
    write_record(into / INDEX, rows)
    write_record(into / _SEEN, holding.seen)


def _emptied(upload: Parcel) -> Parcel:
    return replace(upload, members=[], fallbacks=[*map(_emptied, upload.fallbacks)])


def store_work(into: Path, folder: str, work: Work) -> None:
    """Keep the work of the student whose folder is `folder`. The same work gives the same bytes."""
    about = {
        "notes": work.notes,
        "unread": work.unread,
        "uploads": sorted(map(str, work.uploads)),
        "renamed": {str(old): str(new) for old, new in work.renamed.items()},
    }
    with folders.writing(into):
        (into / HELD).mkdir(parents=True, exist_ok=True)
    with folders.writing(into), zipfile.ZipFile(work_file(into, folder), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_ABOUT), json.dumps(about))
        for part, files in (("files", work.files), ("spared", work.spared)):
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(f"{part}/{name}"), data, zipfile.ZIP_DEFLATED, 1)


def _stored_work(into: Path, folder: str) -> Work:
    path = work_file(into, folder)
    try:
        with zipfile.ZipFile(path) as archive:
            about = json.loads(archive.read(_ABOUT))
            work = Work({}, about["notes"], about["unread"], set(map(Name, about["uploads"])))
            work.renamed = {Name(old): Name(new) for old, new in about["renamed"].items()}
            for member in archive.namelist():
                part, _, name = member.partition("/")
                if name:
                    (work.files if part == "files" else work.spared)[Name(name)] = archive.read(member)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged.", _cure(into)) from None
    return work


def work_file(into: Path, folder: str) -> Path:
    return into / HELD / f"{folder}.zip"


def _cure(into: Path) -> str:
    into = into.parent if into.name.startswith(FALLBACK) else into
    return f"Delete the folder {into}, and give all the downloads again. No game is lost."
