"""The causes of failure that students share."""

from collections.abc import Sequence
from typing import NamedTuple

from diam_arena.course.ledger.rows import Row

_MANY = 10
_LARGE_SHARE = 0.2


class SharedCause(NamedTuple):
    cause: str
    cure: str
    rows: list[Row]
    class_size: int

    @property
    def sentence(self) -> str:
        return (
            f"{len(self.rows):,} of {self.class_size:,} fail for one cause: {self.cause.removesuffix('.')}."
        )

    @property
    def advice(self) -> str:
        told = f'They are told: "{self.cure}" ' if self.cure else ""
        return (
            f"{told}If the fault is not theirs, mend it and grade again: assignment.toml may lack a package "
            "or have too tight a limit, or this machine may lack a tool."
        )


def causes(rows: Sequence[Row]) -> list[SharedCause]:
    """Return each cause of failure with the rows that have it, the commonest first."""
    submitted = [row for row in rows if not row.shares and row.status != "missing"]
    found: dict[str, SharedCause] = {}
    for row in submitted:
        for cause, cure in row.causes.items():
            found.setdefault(cause, SharedCause(cause, cure, [], len(submitted))).rows.append(row)
    return sorted(found.values(), key=lambda each: -len(each.rows))


def common_causes(rows: Sequence[Row]) -> list[SharedCause]:
    """Return the causes that so many share that they are to be said before all else."""
    return [
        each for each in causes(rows) if len(each.rows) >= min(_MANY, max(2, _LARGE_SHARE * each.class_size))
    ][:3]
