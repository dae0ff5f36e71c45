"""The arena's own layout: submissions.csv, beside a folder for each id."""

import csv
import io
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from diam_arena.sheets import Row, cell_id, cell_text, read_sheet, title_key
from diam_arena.submissions.members import UnreadableError, list_folder
from diam_arena.submissions.parcels import Entries, Layout, LayoutError, Parcel, is_folder, under_name
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import BOT_FILES, portable
from diam_arena.text import csv_cell, file_name
from diam_arena.times import read_time

LIST = "submissions.csv"
OFF_ROSTER = "account:"
"""What the site puts before an account's name, to make the id of someone who is not on its roster.

Anyone chooses their account's name, so by itself it could be another's id in a gradebook."""
_COLUMNS = (
    *("id", "student", "group", "handed_in", "folder", "email", "attention", "due"),
    *("account", "sent", "listed_at", "extension", "timely_folder", "timely_handed_in"),
)
_NEEDED = ("id", "student")
_LIST_BYTES = 8 << 20


@dataclass(frozen=True)
class TimelyWork:
    """What a student had handed in by the deadline, before they handed in again."""

    work: Path
    time: datetime
    file_name: str | None = None


@dataclass(frozen=True)
class HandedIn:
    """One row of the list, with the work that goes beside it."""

    id: str
    student: str
    work: Path | None
    """A file, an archive or a folder, as it was handed in. None for someone who handed nothing in."""
    group: str | None = None
    time: datetime | None = None
    file_name: str | None = None
    """What the student called the file, if it is stored under another name."""
    email: str = ""
    attention: str = ""
    """Why the teacher should look."""
    due: datetime | None = None
    account: str = ""
    timely: TimelyWork | None = None
    """Earlier work that is graded too. The better after lateness counts."""
    extension: datetime | None = None
    """This student's own later deadline. It does not hold for the rest of their group."""


def write_download(file: IO[bytes], handed_in: Iterable[HandedIn]) -> None:
    """Write a zip that `grade` takes. Raises OSError."""
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(_COLUMNS)
    now = datetime.now(UTC).isoformat()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for each in handed_in:
            folder = file_name(each.id) if each.work else ""
            cells = each.id, each.student, each.group or "", _written(each.time), folder, each.email
            more = each.attention, _written(each.due), each.account, "yes" if each.work else "no", now
            timely = ("", "")
            if each.work:
                _write_work(archive, folder, each.work, each.file_name)
            if each.work and each.timely:
                timely = f"{folder}+timely", _written(each.timely.time)
                _write_work(archive, timely[0], each.timely.work, each.timely.file_name)
            rows.writerow(map(csv_cell, (*cells, *more, _written(each.extension), *timely)))
        archive.writestr(LIST, table.getvalue().encode("utf-8-sig"))


def _written(time: datetime | None) -> str:
    return time.isoformat(timespec="seconds") if time else ""


def _write_work(archive: zipfile.ZipFile, folder: str, work: Path, name: str | None) -> None:
    archive.mkdir(folder)
    if not work.is_dir():
        archive.write(work, f"{folder}/{portable(name or work.name)}")
        return
    for member in list_folder(work, lambda _: False):
        if member.kind == "file":
            archive.write(work.joinpath(*member.parts), "/".join((folder, *member.parts)))


def read(entries: Entries) -> Layout | None:
    """Read a download in this layout, or return None if it is in another. Raises LayoutError."""
    if LIST not in entries or not set(BOT_FILES).isdisjoint(entries) or not (rows := _rows(entries)):
        return None
    folders = {row["id"]: row["folder"] or row["id"] for row in rows}
    if len(folders) < len(rows) or "" in folders:
        raise LayoutError(f"has a {LIST} in which an id is empty or comes twice.", "Give each row its own.")
    sent = {key: name for key, name in folders.items() if name in entries and is_folder(entries[name])}
    by_group = {row["group"]: sent[row["id"]] for row in rows if row["group"] and row["id"] in sent}
    uploads = []
    for row in rows:
        key, group = row["id"], row["group"]
        folder = sent.get(key) or by_group.get(group)
        if not folder and row["sent"].lower() != "no":
            raise LayoutError(
                f'lists "{key}" in {LIST}, but has no folder "{folders[key]}".',
                'Add it, or if they handed nothing in, write "no" in a column "sent".',
            )
        made = _time(row["listed_at"])
        upload = Parcel(
            key,
            row["student"] or key,
            under_name(entries[folder], "") if folder else [],
            group=group or None,
            handed_in=_time(row["handed_in"]),
            concerns=[Concern("choice", text)] if (text := row["attention"]) else [],
            email=row["email"],
            due=_time(row["due"]),
            extension=_time(row["extension"]),
            account=row["account"],
            listed_at=made and made.replace(tzinfo=made.tzinfo or UTC),
            is_missing=not folder,
            timely=_timely(row, entries) if folder and row["timely_folder"] else None,
        )
        uploads.append(upload)
    used = {LIST, *sent.values(), *(row["timely_folder"] for row in rows)}
    return Layout("listed", uploads, sorted(entries.keys() - used))


def _timely(row: dict[str, str], entries: Entries) -> Parcel:
    key, folder, time = row["id"], row["timely_folder"], _time(row["timely_handed_in"])
    if not (time and is_folder(entries.get(folder, []))):
        lack = f'has no folder "{folder}"' if time else "not when it came"
        raise LayoutError(
            f'lists timely work for "{key}" in {LIST}, but {lack}.',
            'Give both "timely_folder" and "timely_handed_in", or neither.',
        )
    members, due, extension = under_name(entries[folder], ""), _time(row["due"]), _time(row["extension"])
    return Parcel(key, row["student"] or key, members, handed_in=time, due=due, extension=extension)


def _time(written: str) -> datetime | None:
    time = read_time(written)
    if written and not time:
        raise LayoutError(f'has the time "{written}" in {LIST}.', "Write it as 2026-03-01T09:30:00+01:00.")
    return time


def _rows(entries: Entries) -> list[dict[str, str]]:
    """Return the list's rows by column, or none if the file is some other table of that name."""
    try:
        data = entries[LIST][0].read(_LIST_BYTES + 1)
    except UnreadableError as error:
        raise LayoutError(f"has a {LIST} that {error}.", "Write it again.") from None
    if len(data) > _LIST_BYTES:
        raise LayoutError(f"has a {LIST} larger than the limit of {_LIST_BYTES >> 20} MB.", "Shorten it.")
    sheet = read_sheet(data, LIST, _header_score)
    if lacking := [title for title in _NEEDED if title not in map(title_key, sheet.header)]:
        folders = {name for name, members in entries.items() if is_folder(members)}
        if any(cell_text(cell) in folders for row in sheet.rows for cell in row):
            raise LayoutError(
                f'has a {LIST} with no column "{lacking[0]}".',
                'Its header needs "id" and "student". If the file is no list of the class, take it out.',
            )
        return []
    rows = [{title: cell_text(cell) for title, cell in row.items()} for _, row in sheet.records(*_COLUMNS)]
    return [row if row["id"] in entries else row | {"id": cell_id(row["id"])} for row in rows]


def _header_score(row: Row, _below: Row) -> int:
    return len({*_NEEDED} & {*map(title_key, row[:50])})


def copy_download(path: Path, file: IO[bytes], ids: Collection[str]) -> None:
    """Copy a zip that `write_download` wrote, with only the students who have these ids. Raises OSError."""
    wanted, table = set(map(csv_cell, ids)), io.StringIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        listed = csv.DictReader(io.StringIO(old.read(LIST).decode("utf-8-sig"), newline=""))
        rows = [row for row in listed if row["id"] in wanted]
        folders = {file_name(each) for each in ids}
        for member in old.infolist():
            if member.filename.partition("/")[0].removesuffix("+timely") in folders:
                new.writestr(member, old.read(member))
        writer = csv.DictWriter(table, _COLUMNS)
        writer.writeheader()
        writer.writerows(rows)
        new.writestr(LIST, table.getvalue().encode("utf-8-sig"))
