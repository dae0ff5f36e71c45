"""What a folder of submissions remembers, so that a later download can add to it.

Each student's work is kept as it was before an entry point was chosen, since the teacher may yet choose.
"""

import csv
import io
import json
import zipfile
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from diam_arena.errors import InputError
from diam_arena.files import read_text, replacing
from diam_arena.sheets import cell_text
from diam_arena.submissions import folders
from diam_arena.submissions.records import Concern, Kind
from diam_arena.submissions.uploads import Parcel
from diam_arena.submissions.work import Name, Work

HELD = ".held"
_INDEX = "index.json"
_SEEN = "downloads.txt"
_ABOUT = "about.json"


@dataclass
class Held:
    """One student's place in a class."""

    upload: Parcel
    kind: Kind
    origin: str
    """The path of the download that it came in."""
    folder: str = ""
    """Its name, once it has one."""
    has_members: bool = False
    """Its download is open. Otherwise its work is in the folder of submissions."""
    anonymous: bool = False
    unread: list[str] = field(default_factory=list)
    files: str = ""
    """A digest of the work. Releases 1 and 2 kept none."""
    superseded: list[str] = field(default_factory=list)
    """The versions that this one has replaced."""
    download: str = ""
    """A digest of the download that it came in."""
    assignment: str = ""
    """As in Layout."""
    former_id: str = ""
    """As in Submission."""
    is_plain: bool = False
    """Its download named nothing but the id, as a folder of repositories does."""
    is_removed: bool = False
    """The teacher has taken them out, by deleting their folder."""
    written: str = ""
    """A digest of the folder as it was unpacked, by which an edit is noticed."""

    @property
    def version(self) -> str:
        """Stands for what was handed in, and when."""
        time = self.upload.handed_in
        return f"{self.files} {time.isoformat() if time else ''} {self.upload.late}"

    @property
    def all_files(self) -> set[str]:
        """The digests of this work, and of all that it has replaced."""
        return {self.files, *(version.partition(" ")[0] for version in self.superseded)}


def read_index(into: Path) -> dict[str, Held]:
    """Everyone that the folder has held, by id. Raises InputError."""
    path = into / HELD / _INDEX
    try:
        found = (
            list(map(_held, json.loads(read_text(path, 1 << 28)))) if path.exists() else _of_release_1(into)
        )
    except (ValueError, KeyError, TypeError, csv.Error):
        raise _damaged(into) from None
    for each in found:
        each.is_removed |= not (into / each.folder).is_dir()
    # To delete every folder is to start afresh.
    return {} if all(each.is_removed for each in found) else {each.upload.id: each for each in found}


def _held(row: dict[str, Any]) -> Held:
    upload = row.pop("upload")
    for key in ("handed_in", "due", "listed_at"):
        upload[key] = datetime.fromisoformat(upload[key]) if upload.get(key) else None
    upload["concerns"] = [Concern(**each) for each in upload["concerns"]]
    return Held(Parcel(**upload), **row)


def read_seen(into: Path) -> list[str]:
    """The digests of the downloads that the folder has taken in. Raises InputError."""
    path = into / HELD / _SEEN
    return read_text(path, 1 << 28).split() if path.exists() else []


def _of_release_1(into: Path) -> list[Held]:
    """It kept only the unpacked folders, and beside them the grades, which say whose each is."""
    grades = into.parent / "grades.csv"
    if not grades.is_file() or not (into.parent / "summary.html").exists():
        return []
    table = csv.DictReader(io.StringIO(read_text(grades, 1 << 28)), restval="")
    rows = {cell_text(row["id"]): row for row in table}
    names = folders.folder_names({key: cell_text(row["student"]) for key, row in rows.items()})
    is_moodle = (into.parent / "feedback-moodle.zip").exists()
    return [
        Held(
            Parcel(key, cell_text(row["student"]), late=bool(row["late"])),
            "moodle" if is_moodle else "repositories",
            "an earlier download",
            names[key],
            anonymous=row["student"].endswith(key),
            # What could not be unpacked left no trace in the folder.
            unread=[row["reason"]] * (row["status"] == "undecided"),
        )
        for key, row in rows.items()
    ]


def write_index(into: Path, everyone: list[Held], seen: list[str]) -> None:
    bare = (replace(each, upload=replace(each.upload, members=[]), has_members=False) for each in everyone)
    index = json.dumps(list(map(asdict, bare)), default=datetime.isoformat, indent=1)
    for name, text in ((_INDEX, index), (_SEEN, "\n".join(seen))):
        path = into / HELD / name
        if not path.exists() or read_text(path, 1 << 28) != text:
            with replacing(path) as file:
                file.write(text)


def store_work(into: Path, folder: str, work: Work, renamed: dict[Name, Name]) -> None:
    """The same work gives the same bytes."""
    about = {
        "notes": work.notes,
        "unread": work.unread,
        "uploads": sorted(map(str, work.uploads)),
        "renamed": {str(old): str(new) for old, new in renamed.items()},
    }
    with folders.writing(into), zipfile.ZipFile(work_file(into, folder), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_ABOUT), json.dumps(about))
        for part, files in (("files", work.files), ("spared", work.spared)):
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(f"{part}/{name}"), data, zipfile.ZIP_DEFLATED, 1)


def stored_work(into: Path, held: Held) -> tuple[Work, dict[Name, Name]]:
    """The work, and the names that were restored in it. Raises InputError."""
    path = work_file(into, held.folder)
    if not path.exists():
        return Work(folders.read(into / held.folder), unread=list(held.unread)), {}
    try:
        with zipfile.ZipFile(path) as archive:
            about = json.loads(archive.read(_ABOUT))
            work = Work({}, about["notes"], about["unread"], set(map(Name, about["uploads"])))
            for member in archive.namelist():
                part, _, name = member.partition("/")
                if name:
                    (work.files if part == "files" else work.spared)[Name(name)] = archive.read(member)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile):
        raise _damaged(into) from None
    return work, {Name(old): Name(new) for old, new in about["renamed"].items()}


def work_file(into: Path, folder: str) -> Path:
    return into / HELD / f"{folder}.zip"


def _damaged(into: Path) -> InputError:
    return InputError(
        f"The record of earlier downloads in {into} is damaged. Delete that folder, and give all the "
        "downloads again. No game is lost."
    )
