"""Joins downloads to one another, and to the class that a folder holds already."""

from collections.abc import Collection, Mapping
from pathlib import Path

from diam_arena.bots.intake.held import Held
from diam_arena.bots.intake.layouts import attempts
from diam_arena.bots.intake.records import PLATFORMS, Concern, Kind
from diam_arena.bots.intake.uploads import Layout
from diam_arena.bots.intake.work import some
from diam_arena.errors import InputError
from diam_arena.text import count, one_line


def kind_of(layouts: list[tuple[Path, Layout]], earlier: Mapping[str, Held]) -> Kind:
    """The platform, if some of the work came from one. Two platforms' ids cannot be mixed."""
    for path, layout in layouts:
        if layout.kind == "single":
            if len(layouts) == 1:
                return "single"
            raise InputError(
                f"{path} is a single bot, so it is not clear whose it is. Put it in a folder that is named "
                "by the student's id, and give the folder above that."
            )
    kinds = [layout.kind for _, layout in layouts]
    if len(platforms := {kind for kind in kinds if kind in PLATFORMS}) > 1:
        names = " and ".join(sorted(kind.title() for kind in platforms))
        raise InputError(f"The downloads are from {names}, whose ids differ. Give each its own --out folder.")
    kinds += [each.kind for each in earlier.values()]
    return next((kind for kind in kinds if kind in PLATFORMS), kinds[0])


def merge(layouts: list[tuple[Path, Layout]], earlier: dict[str, Held]) -> tuple[dict[str, Held], list[str]]:
    kinds = {layout.kind for _, layout in layouts}
    # A folder that is given again speaks for itself. A zip of the same name may well be another download.
    again = {str(path.resolve()) for path, _ in layouts if path.is_dir()}
    others = {*PLATFORMS} - kinds if kinds & {*PLATFORMS} else set()
    students = {upload.student for _, layout in layouts for upload in layout.uploads}
    present = {upload.id for _, layout in layouts for upload in layout.uploads}
    everyone = {
        key: each
        for key, each in earlier.items()
        if "single" not in kinds and (each.origin not in again or key in present) and each.kind not in others
        if not _was_misread(each, layouts, students)
    }
    given = {str(path.resolve()) for path, _ in layouts}
    known = {each.origin for each in earlier.values()}
    notes = []
    for path, layout in layouts:
        for upload in layout.uploads:
            new = Held(upload, layout.kind, str(path.resolve()), has_members=True, anonymous=layout.anonymous)
            if old := everyone.get(upload.id):
                _follow(old, new, path)
                if new.origin in known and old.origin not in given and _is_newer(Path(old.origin), path):
                    names = one_line(f"{Path(old.origin).name}, and not that in the older {path.name}")
                    choice = Concern("choice", f"What is graded is the work in {names}.")
                    old.upload.concerns += [choice] * (choice not in old.upload.concerns)
                    continue
            everyone[upload.id] = new
        if layout.strays:
            notes.append(f"Left out, as nobody's submission: {some(layout.strays, 20)}.")
        if layout.kind == "canvas" and layout.anonymous:
            notes.append(
                "Canvas's anonymous ids are not those of its gradebook, so that cannot be filled in."
            )
    if kept := [each for each in everyone.values() if not each.has_members]:
        names = some((each.upload.student for each in kept), 10)
        notes.append(
            f"Kept from earlier downloads, {count(len(kept), 'submission')}: {names}. To take one out, "
            "delete its folder in submissions."
        )
        # A download that has most of the class should have had these too. They may be another assignment's.
        is_whole = sum(each.has_members for key, each in everyone.items() if key in earlier) > len(kept)
        for each in kept if is_whole else ():
            if all(_is_newer(Path(each.origin), path) for path, _ in layouts):
                continue
            origin = one_line(Path(each.origin).name)
            doubt = Concern(
                "identity", f"A newer download of the class lacks this work, which is from {origin}."
            )
            each.upload.concerns += [doubt] * (doubt not in each.upload.concerns)
    return everyone, notes


def _is_newer(download: Path, other: Path) -> bool:
    """So that running an earlier command again does not undo a late download."""
    return download.is_file() and other.is_file() and download.stat().st_mtime > other.stat().st_mtime


def _follow(old: Held, new: Held, path: Path) -> None:
    """Raises InputError if the two cannot be the same person's."""
    before, now = old.upload, new.upload
    if new.kind not in (*PLATFORMS, "listed") and before.student != before.id:
        # A plain folder has only the id to give.
        now.student, now.late, now.handed_in = before.student, before.late, before.handed_in
        new.kind = old.kind
    is_named = old.kind == new.kind == "moodle" and not (old.anonymous or new.anonymous)
    if is_named and before.student != now.student:
        raise InputError(
            f"The number {now.id} is {now.student} in {path}, but {before.student} in "
            f"{Path(old.origin).name}. Give each assignment its own --out folder. If a name has only "
            "changed, delete that student's folder in submissions, and give just the newer download."
        )


def _was_misread(old: Held, layouts: list[tuple[Path, Layout]], students: Collection[str]) -> bool:
    """Whether this was never a student: a file that was taken for one, or `team_1` taken for user 1."""
    is_a_file = any(form.match(f"{old.upload.id}.py") for form in (attempts.BLACKBOARD, attempts.BRIGHTSPACE))
    is_read_now = any(layout.kind in ("blackboard", "brightspace") for _, layout in layouts)
    return (is_a_file and is_read_now) or f"{old.upload.student}_{old.upload.id}" in students
