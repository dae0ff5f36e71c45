"""The arena's own layout: submissions.csv, beside a folder for each id."""

import csv
import io
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import IO

from diam_arena.files import replacing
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
    *("account", "sent", "listed_at", "extension", "fallback_folders", "fallback_times"),
)
_NEEDED = ("id", "student")
_LIST_BYTES = 8 << 20
_BETWEEN = "|"
"""What stands between the values in one cell."""


@dataclass(frozen=True)
class Fallback:
    """Work that a student handed in before their latest, and that is graded too."""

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
    fallbacks: Sequence[Fallback] = ()
    """Earlier work, the latest first. The best after lateness counts."""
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
            fallbacks = {f"{folder}+{number}": earlier for number, earlier in enumerate(each.fallbacks, 1)}
            if each.work:
                _write_work(archive, folder, each.work, each.file_name)
            for name, earlier in fallbacks.items():
                _write_work(archive, name, earlier.work, earlier.file_name)
            listed = _BETWEEN.join(fallbacks), _BETWEEN.join(_written(e.time) for e in each.fallbacks)
            rows.writerow(map(csv_cell, (*cells, *more, _written(each.extension), *listed)))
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
        )
        upload.fallbacks = list(_fallbacks(upload, row, entries)) if folder else []
        uploads.append(upload)
    used = {LIST, *sent.values(), *(name for row in rows for name in _values(row["fallback_folders"]))}
    return Layout("listed", uploads, sorted(entries.keys() - used))


def _values(cell: str) -> list[str]:
    return [each.strip() for each in cell.split(_BETWEEN) if each.strip()]


def _fallbacks(latest: Parcel, row: dict[str, str], entries: Entries) -> Iterator[Parcel]:
    for folder, time in zip_longest(_values(row["fallback_folders"]), _values(row["fallback_times"])):
        if not (time and is_folder(entries.get(folder, []))):
            lack = f'has no folder "{folder or ""}"' if time else "not when it came"
            raise LayoutError(
                f'lists earlier work for "{latest.id}" in {LIST}, but {lack}.',
                'Give a time in "fallback_times" for each folder in "fallback_folders".',
            )
        members = under_name(entries[folder], "")
        yield replace(latest, members=members, handed_in=_time(time), concerns=[*latest.concerns])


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
    wanted = set(map(csv_cell, ids))
    _copy(path, file, [row for row in _written_rows(path) if row["id"] in wanted])


def set_extensions(path: Path, extensions: Mapping[str, datetime]) -> None:
    """Make these the only extensions, by id, in a zip that `write_download` wrote. Raises ArenaError."""
    by_cell, old, new = {csv_cell(key): until for key, until in extensions.items()}, _written_rows(path), []
    for row in old:
        until, due = by_cell.get(row["id"]), _time(row["due"])
        new.append(row | {"extension": _written(until) if until and due and until > due else ""})
    if new != old:
        with replacing(path) as file:
            _copy(path, file.buffer, new)


def _written_rows(path: Path) -> list[dict[str, str]]:
    with zipfile.ZipFile(path) as archive:
        return list(csv.DictReader(io.StringIO(archive.read(LIST).decode("utf-8-sig"), newline="")))


def _copy(path: Path, file: IO[bytes], rows: Sequence[dict[str, str]]) -> None:
    """Write a zip with these rows, and with their work from the zip at `path`."""
    cells = (row[column] for row in rows for column in ("folder", "fallback_folders"))
    folders, table = {name for cell in cells for name in _values(cell_text(cell))}, io.StringIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.infolist():
            if member.filename.partition("/")[0] in folders:
                new.writestr(member, old.read(member))
        writer = csv.DictWriter(table, _COLUMNS)
        writer.writeheader()
        writer.writerows(rows)
        new.writestr(LIST, table.getvalue().encode("utf-8-sig"))
