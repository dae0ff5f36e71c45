"""An assignment and its class's work, as the files that `grade` takes."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import tomli_w
from django.conf import settings

from diam_arena.course.kit import ASSIGNMENT, keep_private
from diam_arena.site.courses.hand_ins import HandIn, hand_ins
from diam_arena.site.courses.models import Coursework, PrivateFile, table_in
from diam_arena.site.courses.private_files import obstacles, slots
from diam_arena.site.refusals import Conflict, DiskFull, Missing
from diam_arena.site.uploads.models import Version
from diam_arena.submissions import Fallback, HandedIn, write_download

SUBMISSIONS = "submissions.zip"


def marks_file(index: int) -> str:
    return f"marks/item-{index + 1}.csv"


def class_zip(coursework: Coursework) -> IO[bytes]:
    """Return the class's work as a zip for `grade`, in an open temporary file."""
    everyone = _class_of(coursework)
    try:
        file = TemporaryFile()  # noqa: SIM115
        write_submissions(file, everyone)
    except OSError as error:
        raise DiskFull from error
    file.seek(0)
    return file


def write_submissions(file: IO[bytes], students: Sequence[HandIn]) -> None:
    """Write these hand-ins as a zip for `grade`. Raises OSError."""
    write_download(file, map(_row, students))


def write_export(coursework: Coursework, folder: Path) -> list[HandIn]:
    """Write all that `grade` needs, with the seed and the private files, and return what the zip holds.

    Each item's marks are a file with only a header. Nothing is unpacked, so any process may call this.
    """
    if found := obstacles(coursework):
        raise Conflict(" ".join(found), "See to that on the assignment's page, under Manage.")
    everyone = _class_of(coursework)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        keep_private(folder)
        with (folder / SUBMISSIONS).open("wb") as file:
            write_submissions(file, everyone)
        (folder / ASSIGNMENT).write_text(tomli_w.dumps(_whole_table(coursework, folder)), "utf-8")
    except OSError as error:
        raise DiskFull from error
    return everyone


def _whole_table(coursework: Coursework, folder: Path) -> dict[str, Any]:
    """Return the assignment as a teacher's own file has it, and write the files that it names."""
    table = {"time_zone": coursework.competition.time_zone, **table_in(coursework.text)}
    table["seed"] = coursework.seed
    names = [rung.name for rung in coursework.assignment.rungs]
    shutil.rmtree(folder / "private", ignore_errors=True)
    for slot in slots(coursework):
        assert slot.file
        (folder / "private").mkdir(exist_ok=True)
        if slot.rung == PrivateFile.BOOK:
            table["book"] = "private/book.txt"
            shutil.copyfile(_stored(slot.file.sha256, "The private book"), folder / table["book"])
        else:
            place = f"private/rung-{names.index(slot.rung) + 1}"
            shutil.copytree(settings.SITE_FOLDER.unpacked_rung(slot.file.id) / "bot", folder / place)
            table["rung"][names.index(slot.rung)]["bot"] = Path(place, slot.file.entry).as_posix()
    for index, item in enumerate(table.get("item", ())):
        item["file"] = marks_file(index)
        (folder / item["file"]).parent.mkdir(exist_ok=True)
        (folder / item["file"]).write_text("id,points,comment\n", "utf-8")
    return table


def _stored(sha256: str, what: str) -> Path:
    path: Path = settings.SITE_FOLDER.upload(sha256)
    if not path.is_file():
        raise Missing("file on the server", f"{what} is lost: restore it from a backup.")
    return path


def _class_of(coursework: Coursework) -> list[HandIn]:
    everyone = hand_ins(coursework)
    if not any(each.version for each in everyone):
        raise Conflict("No student has uploaded anything yet, so there is nothing to grade.")
    return everyone


def _row(hand_in: HandIn) -> HandedIn:
    coursework, member, version = hand_in.coursework, hand_in.member, hand_in.version
    deadline = hand_in.deadline

    def clock(moment: datetime) -> datetime:
        return moment.astimezone(coursework.competition.zone).replace(microsecond=0)

    def file_of(upload: Version) -> Path:
        return _stored(upload.sha256, f"The upload of {hand_in.name}")

    return HandedIn(
        hand_in.id,
        hand_in.name,
        file_of(version) if version else None,
        group=hand_in.entrant.name if hand_in.entrant and hand_in.is_in_team and version else None,
        time=clock(version.uploaded_at) if version else None,
        file_name=version.file_name if version else None,
        email=member.roster_email,
        due=coursework.deadline and clock(coursework.deadline),
        attention=" ".join(hand_in.doubts),
        account=member.account.username if member.account else "",
        extension=clock(deadline) if deadline and coursework.extension_of(member) else None,
        fallbacks=[
            Fallback(file_of(each), clock(each.uploaded_at), each.file_name) for each in hand_in.fallbacks
        ],
    )
