"""What taking in a download yields."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

Kind = Literal["moodle", "canvas", "blackboard", "brightspace", "listed", "repositories", "files", "single"]
PLATFORMS = ("moodle", "canvas", "blackboard", "brightspace")
NAMED = (*PLATFORMS, "listed")
"""The kinds of download that say whose each file is."""
NOTHING_SENT = "No work was found under this name."


@dataclass(frozen=True)
class Concern:
    """A reason for the teacher to look. It may name a classmate, so it is not for the student."""

    kind: Literal["draft", "choice", "conflict", "identity", "files", "time", "openings"]
    """What the concern is about.

    A `choice` is the arena's, among programs or attempts. In a `conflict` the evidence on whose work it is
    disagrees, so no gradebook row is filled in; a doubt about `identity` does not stop that. `files` that the
    bot names are out of its reach. The `time` that it was handed in is in doubt. It may have been
    written with the private `openings` at hand.
    """
    text: str


@dataclass(frozen=True)
class Submission:
    """What one student or group handed in. Exactly one of `bot` and `problem` is set.

    Every text is one printable line, but still the student's: escape it for a page or a cell.
    """

    id: str
    """The platform's number or user name, else the folder's or file's name. Unique in its download."""
    student: str
    """The name as the download spells it, which is not unique."""
    folder: Path
    """The unpacked files. It always exists, and its name is unique. Unchanged work is left untouched."""
    bot: Path | None = None
    """A BOT in or at `folder`. Name the entrant yourself: this path's own name is seldom unique.
    A student's own bot.toml has not been checked, so loading it may still raise InputError."""
    problem: str | None = None
    """Why there is no bot."""
    undecided: bool = False
    """Whether there may be work though no bot was found, so that a teacher must look before it earns 0."""
    candidates: tuple[str, ...] = ()
    """The files of `folder` that could be the entry point, if there is a choice to make."""
    late: bool = False
    """Whether the platform marks the work late: Canvas in its download, Moodle in the worksheet."""
    group: str | None = None
    """The group, when the download holds one copy of its work for each member.

    A group that appears once looks like a student, with the group's name as `student`.
    """
    notes: tuple[str, ...] = ()
    """Sentences on what was left out, renamed or added. They speak of this submission alone."""
    concerns: tuple[Concern, ...] = ()
    handed_in: datetime | None = None
    """When the work came. Without a zone, the time is as the platform showed it to the teacher."""
    late_by: timedelta | None = None
    """How late Moodle's worksheet says the work is, after any extension there.

    Moodle rounds it down to two units.
    """
    extended: bool = False
    """Whether Moodle's worksheet shows an extension, so that this student has their own deadline."""
    email: str = ""
    """The address that a list of submissions gives, for finding the gradebook's row."""
    due: datetime | None = None
    """The deadline that a list of submissions says the student was shown, on the clock of `handed_in`."""
    extension: datetime | None = None
    """The student's own later deadline, if a list of submissions gives one."""
    known_from: Literal["download", "roster", "override"] = "download"
    """Where this person's name comes from.

    Someone on a `roster` has handed nothing in. An `override` gives work to an id that no download has.
    """
    former_id: str = ""
    """The id that the site gave this student before they were on its roster."""
    version: str = ""
    """A text that stands for what was handed in, and when. A replacement file does not change it."""
    is_order_unproven: bool = False
    """Whether this work replaced other work only because its download was given later."""
    repository: str = ""
    """The name of the student's folder in a class that is kept in git."""
    commit: str = ""
    """The hash of the commit that the work is from. `handed_in` is then only what that commit says."""
    is_pinned: bool = False
    """Whether the roster names that commit."""
    fallbacks: "tuple[Submission, ...]" = ()
    """Earlier work that is graded too, the latest first. The folder of each has the name of this one's."""

    @property
    def files(self) -> str:
        """The digest of what they handed in, whenever that was."""
        return self.version.partition(" ")[0]

    @property
    def is_from_a_roster(self) -> bool:
        """Whether a roster gives this id, in a folder of repositories."""
        return self.known_from == "roster" or bool(self.email) or self.repository not in ("", self.id)

    @property
    def is_contested(self) -> bool:
        return any(concern.kind == "conflict" for concern in self.concerns)


@dataclass(frozen=True)
class Download:
    kind: Kind
    description: str
    """A sentence for each download, which states its kind and the number of submissions."""
    submissions: tuple[Submission, ...]
    """The submissions, in order of name and id. There is at least one."""
    notes: tuple[str, ...] = ()
    """What the teacher should know of earlier downloads, and of what belongs to nobody."""
    new_work: frozenset[str] = frozenset()
    """The ids whose work the class's folder has not seen before."""
    stranger: str = ""
    """Why the download looks like another assignment's than the folder's work, if it does."""
