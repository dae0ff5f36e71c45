"""A snapshot's folder, which is all that `grade` needs, and what has changed since it was made."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import tomli_w
from django.conf import settings

from diam_arena.course.kit import ASSIGNMENT
from diam_arena.course.rubric.assignment import MarkedItem, read_assignment
from diam_arena.course.rubric.overrides import OVERRIDES
from diam_arena.files import replacing, write_csv
from diam_arena.site.courses import export
from diam_arena.site.courses.hand_ins import HandIn
from diam_arena.site.grades.models import Mark, Override, Snapshot
from diam_arena.submissions.layouts.listed import set_extensions
from diam_arena.submissions.work import portable
from diam_arena.system.file_trees import remove

VERSIONS = "versions"
"""The folder, beside overrides.toml, of the uploads that overrides name."""


def folder_of(snapshot: Snapshot) -> Path:
    folder: Path = settings.SITE_FOLDER.snapshots(snapshot.coursework.competition.slug) / str(snapshot.id)
    return folder


def record_of(student: HandIn) -> dict[str, Any]:
    """Return what a snapshot keeps of one student."""
    return {
        "id": student.id,
        "work": [each.id for each in student.candidates],
    }


def fill(snapshot: Snapshot, folder: Path) -> None:
    """Export the class into `folder`, and note in `snapshot` what that was. Raises ArenaError."""
    coursework = snapshot.coursework
    remove(folder)
    folder.mkdir(parents=True)
    snapshot.fingerprint = coursework.fingerprint
    snapshot.students = {each.member.key: record_of(each) for each in export.write_export(coursework, folder)}


def changes_since(snapshot: Snapshot, student: HandIn) -> Iterator[str]:
    """Say what has changed for a student that bears on their grade."""
    then, now = snapshot.students.get(student.member.key), record_of(student)
    if then is None:
        yield "Joined after the grading."
        return
    if then["work"] != now["work"]:
        yield "The work that is handed in has changed since the grading."


def is_current(snapshot: Snapshot, students: Iterable[HandIn]) -> bool:
    """Whether a snapshot made now would be the same. One that has yet to be written will be."""
    now = snapshot.coursework.fingerprint, {each.member.key: record_of(each) for each in students}
    return not snapshot.fingerprint or now == (snapshot.fingerprint, snapshot.students)


def write_extensions(snapshot: Snapshot, folder: Path) -> None:
    """Give the zip in `folder` today's extensions."""
    coursework, students = snapshot.coursework, snapshot.students
    ends = {
        students[key]["id"]: until.astimezone(coursework.competition.zone)
        for key, until in coursework.extensions.values_list("member__key", "until")
        if key in students
    }
    set_extensions(folder / export.SUBMISSIONS, ends)


def successors(old: Sequence[MarkedItem], new: Sequence[MarkedItem]) -> dict[str, MarkedItem]:
    """Return what each old item has become, by its name: its namesake, or else a new one in its place."""
    old_names, found = {each.name for each in old}, {each.name: each for each in new}
    for was, item in zip(old, new, strict=False):
        if len(old) == len(new) and item.name not in old_names:
            found.setdefault(was.name, item)
    return found


def write_marks(snapshot: Snapshot, folder: Path) -> None:
    """Write the marks where the assignment in `folder` names them, as shares of what it gives each item."""
    marks = Mark.objects.filter(grade__coursework=snapshot.coursework).order_by("id")
    items, students = read_assignment(folder / ASSIGNMENT).marked, snapshot.students
    today = successors(items, snapshot.coursework.assignment.marked)
    for item in items:
        assert item.file
        own = marks.filter(item=today.get(item.name, item).name)
        rows = [
            (students[key]["id"], round(points * item.points / (worth or 1), 2), comment)
            for key, points, worth, comment in own.values_list(
                "grade__member__key", "points", "maximum", "comment"
            )
            if key in students
        ]
        item.file.parent.mkdir(exist_ok=True)
        write_csv(item.file, [("id", "points", "comment"), *rows])


def write_overrides(snapshot: Snapshot, folder: Path) -> dict[str, int]:
    """Write overrides.toml in `folder`, with the uploads that it names. Returns those by the member's key."""
    overrides = Override.objects.filter(grade__coursework=snapshot.coursework, is_withdrawn=False)
    in_order = overrides.select_related("grade__member", "partner", "version").order_by("id")
    remove(folder / VERSIONS)
    folder.mkdir(exist_ok=True)
    with replacing(folder / OVERRIDES) as file:
        file.write(tomli_w.dumps({"override": list(_tables(snapshot, in_order, folder))}))
    return {each.grade.member.key: each.version_id for each in in_order if each.version_id}


def _tables(snapshot: Snapshot, overrides: Iterable[Override], folder: Path) -> Iterator[dict[str, Any]]:
    overrides, assignment = list(overrides), read_assignment(folder_of(snapshot) / ASSIGNMENT)
    given_work = {each.grade.member_id for each in overrides if each.version_id}
    dated = {each.grade.member_id for each in overrides if "handed_in" in each.table}
    for override in overrides:
        if not (student := snapshot.students.get(override.grade.member.key)):
            continue
        # An extension is in the zip's list.
        table = {key: value for key, value in override.table.items() if key != "extension"}
        if not assignment.late.deadline:
            table.pop("handed_in", None)
        partner = override.partner and snapshot.students.get(override.partner.key)
        # A partner who has since handed in work of their own is graded on that.
        if partner and not partner["work"] and override.partner_id not in given_work:
            table["partner"] = partner["id"]
        if version := override.version:
            table["file"] = f"{VERSIONS}/{version.id}/{portable(version.file_name)}"
            if assignment.late.deadline and override.grade.member_id not in dated:
                came = version.uploaded_at.astimezone(snapshot.coursework.competition.zone)
                table["handed_in"] = came.isoformat(timespec="seconds")
            (folder / table["file"]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(settings.SITE_FOLDER.upload(version.sha256), folder / table["file"])
        if table:
            yield {"id": student["id"], **table, "reason": override.reason}
