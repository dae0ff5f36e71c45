"""What taking in a download yields."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["moodle", "canvas", "repositories", "files", "single"]


@dataclass(frozen=True)
class Submission:
    """What one student or group handed in. Exactly one of `bot` and `problem` is set.

    Every text is one printable line, but still the student's: escape it for a page or a cell.
    """

    id: str
    """The platform's number, else the folder's or file's name. Unique in its download."""
    student: str
    """As the download spells it. Not unique."""
    folder: Path
    """The unpacked files. It always exists, and its name is unique. Unchanged work is left untouched."""
    bot: Path | None = None
    """A BOT in or at `folder`. Name the entrant yourself: this path's own name is seldom unique.
    A student's own bot.toml has not been checked, so loading it may still raise InputError."""
    problem: str | None = None
    """Why there is no bot."""
    undecided: bool = False
    """There is no bot, but there may be work to grade, so a teacher must look before it counts as 0."""
    candidates: tuple[str, ...] = ()
    """The files of `folder` that could be the entry point, if there is a choice to make."""
    late: bool = False
    """Only Canvas marks this in its download. For Moodle see `Gradebook.late`."""
    group: str | None = None
    """Set when the download holds one copy of a group's work for each member. A group that appears
    once looks like a student, with the group's name as `student`."""
    notes: tuple[str, ...] = ()
    """What was left out, renamed or added. They speak of this submission alone."""


@dataclass(frozen=True)
class Download:
    kind: Kind
    description: str
    """A sentence that states the kind and the number of submissions."""
    submissions: tuple[Submission, ...]
    """At least one, in order of name and id."""
    notes: tuple[str, ...] = ()
    """For the teacher: on files and entry points that belong to nobody."""
