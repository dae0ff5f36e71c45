"""The teacher's decisions on single students. The arena reads this file, and never changes it."""

from dataclasses import dataclass
from pathlib import Path

from diam_arena.course.rubric import fields
from diam_arena.course.rubric.fields import Fields, Penalty
from diam_arena.errors import InputError
from diam_arena.files import read_toml, replacing

OVERRIDES = "overrides.toml"
_CHANGES = ("entry", "late_penalty", "extra")
_EXAMPLES = """\
# Your decisions on single students. Grade again after an edit: this file is never overwritten.
# `id` is the first column of grades.csv. The student sees each reason. These examples are made up:
#
# [[override]]
# id = "7021"
# entry = "alphabeta.py"
# reason = "Your report names this as the final version."
#
# [[override]]
# id = "7012"
# late_penalty = "10%"    # or a number of points; 0 waives the assignment's own penalty
# reason = "One day late."
#
# [[override]]
# id = "7003"
# extra = 5               # may be negative
# reason = "A careful report."
"""


@dataclass(frozen=True)
class Override:
    id: str
    reason: str
    entry: str | None = None
    late_penalty: Penalty | None = None
    extra: float | None = None


def read_overrides(folder: Path) -> list[Override]:
    """Those in the results folder, if it has any. Raises InputError."""
    path = folder / OVERRIDES
    if not path.exists():
        return []
    overrides = []
    seen = set()
    for each in Fields(read_toml(path), ["override"], str(path)).each(
        "override", ("id", *_CHANGES, "reason")
    ):
        override = Override(
            id=each.need("id", fields.line),
            reason=each.need("reason", fields.line),
            entry=each.get("entry", fields.line, None),
            late_penalty=each.get("late_penalty", fields.penalty, None),
            extra=each.get("extra", fields.signed_points, None),
        )
        if each.table.keys().isdisjoint(_CHANGES):
            raise InputError(f"{each.where} changes nothing. Add one of: {', '.join(_CHANGES)}.")
        for key in each.table.keys() & {"entry", "late_penalty"}:
            if (override.id, key) in seen:
                raise InputError(f"{each.where} sets the {key} of {override.id} a second time. Keep one.")
            seen.add((override.id, key))
        overrides.append(override)
    return overrides


def offer_overrides(folder: Path) -> None:
    """Put a file of examples where the teacher will look, unless there is one."""
    if not (folder / OVERRIDES).exists():
        with replacing(folder / OVERRIDES) as file:
            file.write(_EXAMPLES)
