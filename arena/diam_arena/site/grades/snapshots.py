"""A snapshot's folder, which is all that `grade` needs, and what has changed since it was made."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import tomli_w
from django.conf import settings

from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.course.rubric.overrides import OVERRIDES
from diam_arena.files import replacing, write_csv
from diam_arena.site.courses import export
from diam_arena.site.courses.hand_ins import HandIn
from diam_arena.site.grades.models import Mark, Override, Snapshot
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
        "work": [each and each.id for each in (student.version, student.timely)],
        "deadline": student.deadline and student.deadline.timestamp(),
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
    if then["deadline"] != now["deadline"] and student.version:
        yield "Their deadline has changed since the grading."


def is_current(snapshot: Snapshot, students: Iterable[HandIn]) -> bool:
    """Whether a snapshot made now would be the same. One that has yet to be written will be."""
    now = snapshot.coursework.fingerprint, {each.member.key: record_of(each) for each in students}
    return not snapshot.fingerprint or now == (snapshot.fingerprint, snapshot.students)


def write_marks(snapshot: Snapshot, folder: Path) -> set[str]:
    """Write the marks where the assignment in `folder` names them.

    Returns the keys of the members who have a mark for an item whose worth has been edited since then.
    """
    marks = Mark.objects.filter(grade__coursework=snapshot.coursework).select_related("grade__member")
    marks_in_class = [each for each in marks.order_by("id") if each.grade.member.key in snapshot.students]
    rescaled, worth_now = set(), {item.name: item.points for item in snapshot.coursework.assignment.marked}
    for item in read_assignment(folder / export.ASSIGNMENT).marked:
        assert item.file
        own = [(each.grade.member.key, each) for each in marks_in_class if each.item == item.name]
        rescaled |= {key for key, mark in own if item.points != mark.maximum == worth_now.get(item.name)}
        rows = [
            (snapshot.students[key]["id"], mark.points, mark.comment)
            for key, mark in own
            if mark.points <= item.points
        ]
        item.file.parent.mkdir(exist_ok=True)
        write_csv(item.file, [("id", "points", "comment"), *rows])
    return rescaled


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
    for override in overrides:
        if not (student := snapshot.students.get(override.grade.member.key)):
            continue
        table = dict(override.table)
        partner = override.partner and snapshot.students.get(override.partner.key)
        # A partner who has since handed in work of their own is graded on that.
        if partner and not any(partner["work"]):
            table["partner"] = partner["id"]
        if version := override.version:
            table["file"] = f"{VERSIONS}/{version.id}/{portable(version.file_name)}"
            (folder / table["file"]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(settings.SITE_FOLDER.upload(version.sha256), folder / table["file"])
        if table:
            yield {"id": student["id"], **table, "reason": override.reason}
