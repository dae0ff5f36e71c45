"""Tells from Gradescope's metadata whether a run is the teacher's regrade, after the deadline."""

from datetime import datetime, timedelta
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

_LONGEST_WAIT = timedelta(hours=1)
"""A run this long after its upload is taken for the teacher's regrade."""


class _Dates(BaseModel):
    due_date: AwareDatetime
    late_due_date: AwareDatetime | None = None


class _User(BaseModel):
    assignment: _Dates | None = None
    """The student's own dates, with any extension."""


class _Metadata(BaseModel):
    created_at: AwareDatetime
    assignment: _Dates
    users: list[_User] = []


def is_closed(metadata: Path, now: datetime) -> bool:
    """Return whether this is a regrade after all the submission's deadlines. Without proof, it is not."""
    try:
        known = _Metadata.model_validate_json(metadata.read_bytes())
    except (OSError, ValidationError) as error:
        print(f"This is a practice run, because {metadata.name} does not give the deadline: {error}")
        return False
    dates = [known.assignment, *(user.assignment for user in known.users if user.assignment)]
    closing = max(max(each.due_date, each.late_due_date or each.due_date) for each in dates)
    # An upload's own run can start after the deadline, while a classmate still has an extension.
    return now > max(closing, known.created_at + _LONGEST_WAIT)
