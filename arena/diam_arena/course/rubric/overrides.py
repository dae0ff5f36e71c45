"""The teacher's decisions on single students. The arena reads this file, and never changes it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

from diam_arena.config import Section, beside, read_table, read_toml
from diam_arena.course.rubric import fields
from diam_arena.course.rubric.fields import Line, Penalty, Switch
from diam_arena.errors import InputError
from diam_arena.files import replacing

OVERRIDES = "overrides.toml"
ON_LATENESS = ("late_penalty", "extension", "late_by")
_OF_THE_WORK = ("entry", "file", "partner", "gradebook_id")
SET_ONCE = ("entry", "file", "handed_in", "gradebook_id", "points", *ON_LATENESS)
_CHANGES = (*SET_ONCE, "extra", "partner", "settled", "keep_grade", "replace_grade")
_EXAMPLES = """\
# Your decisions on single students. Grade again after an edit: this file is never overwritten.
# `id` is the first column of grades.csv. The student sees each reason. These examples are made up:
#
# [[override]]
# id = "7021"
# entry = "alphabeta.py"  # or grade other files instead: file = "appeals/7021.zip"
# reason = "Your report names this as the final version."
#
# [[override]]
# id = "7012"
# late_penalty = "10%"    # or extension = "2 days", or late_by = "3h" where the platform does not say
# reason = "One day late."
#
# [[override]]
# id = "7003"
# extra = 5               # may be negative; or set the total: points = 80
# reason = "A careful report."
#
# [[override]]
# id = "7004"
# partner = "7005"        # who did not upload; member = "7005" keeps a decision to one of a group
# reason = "You declared this pair."
#
# [[override]]
# id = "7006"
# settled = true          # changes no points, and takes the student off your list
# reason = "The draft counts as handed in."
#
# [[override]]
# id = "7008"
# replace_grade = 0       # the gradebook's own grade gives way; or keep_grade = true
# reason = "Your work came after all."
#
# [[override]]
# id = "team_1"
# gradebook_id = "7009"   # whose row it is, where the arena cannot tell
# reason = "You handed this in."
"""


def _extension(value: object) -> timedelta | datetime:
    for read in (fields.duration, fields.moment):
        with suppress(ValueError):
            return read(value)
    raise ValueError('expected more time, like "2 days", or a new deadline, like "2026-03-09 17:00".')


def _cell(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError('expected the grade that the gradebook shows, like 0 or "EX".')
    return str(value)


@dataclass(frozen=True, kw_only=True)
class Override:
    """One decision of the teacher's on one student or group."""

    id: Line
    reason: Line
    member: Annotated[str | None, fields.line] = None
    """The gradebook's id for the one member of a group whom this override concerns."""
    entry: Annotated[str | None, fields.line] = None
    file: Annotated[str | None, fields.path_text] = None
    handed_in: Annotated[datetime | None, fields.moment] = None
    """When the work came, if not when the download says. It goes with a `file` from another time."""
    points: Annotated[float | None, fields.points] = None
    extra: Annotated[float | None, fields.signed_points] = None
    late_penalty: Annotated[Penalty | None, fields.penalty] = None
    extension: Annotated[timedelta | datetime | None, _extension] = None
    late_by: Annotated[timedelta | None, fields.duration] = None
    partner: Annotated[str | None, fields.line] = None
    gradebook_id: Annotated[str | None, fields.line] = None
    """The id of the gradebook's row that gets this grade, where the arena cannot tell whose work it is."""
    settled: Switch = False
    keep_grade: Switch = False
    """Whether the student's grade on the platform is left as it is."""
    replace_grade: Annotated[str | None, _cell] = None
    """The grade on the platform that the arena's may replace. A later edit there is asked about again."""

    def sets(self, *keys: str) -> bool:
        return any(getattr(self, key) is not None and getattr(self, key) is not False for key in keys)

    def __post_init__(self) -> None:
        if not self.sets(*_CHANGES):
            raise InputError("it changes nothing.", f"Add one of: {', '.join(_CHANGES)}.")
        if self.member and self.sets(*_OF_THE_WORK):
            raise InputError(
                "entry, file, partner and gradebook_id concern the whole group's work.",
                "Take out member, or set points.",
            )


@dataclass(frozen=True, kw_only=True)
class _File:
    override: Annotated[tuple[Override, ...], Section(Override, repeated=True)] = ()


def last_setting(overrides: Iterable[Override], key: str) -> Override | None:
    """Return the override whose `key` counts. A person's own come after those of the work that they share."""
    return next((each for each in reversed(list(overrides)) if each.sets(key)), None)


def read_overrides(folder: Path) -> list[Override]:
    """Read the overrides in a results folder, if it has any. Raises InputError."""
    path = folder / OVERRIDES
    if not path.exists():
        return []
    overrides = read_table(_File, read_toml(path), str(path)).override
    seen = set()
    for at, each in enumerate(overrides, 1):
        facts = [f"sets the {key} of {row_id(each)}" for key in SET_ONCE if each.sets(key)]
        if each.partner:
            facts.append(f"names {each.partner} as a partner")
        for fact in facts:
            if fact in seen:
                raise InputError(f"{path}, override {at} {fact} a second time.", "Keep one.")
            seen.add(fact)
        if each.file and not (file := beside(folder, each.file)).exists():
            raise InputError(f"{path}, override {at}: there is nothing at {file}.", "Check the path.")
    return list(overrides)


def row_id(override: Override) -> str:
    """Return the id of the row of grades.csv that an override concerns."""
    return f"{override.id}/{override.member}" if override.member else override.id


def offer_overrides(folder: Path) -> None:
    """Put a file of examples where the teacher will look, unless there is one."""
    if not (folder / OVERRIDES).exists():
        with replacing(folder / OVERRIDES) as file:
            file.write(_EXAMPLES)
