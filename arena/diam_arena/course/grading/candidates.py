"""Everyone who gets a grade: those who handed work in, and those whom an override gives a share in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from diam_arena.bots.intake import Submission
from diam_arena.bots.source import Source
from diam_arena.course.grading.lateness import Lateness, lateness_of
from diam_arena.course.rubric.late import LatePolicy, length_text
from diam_arena.course.rubric.marks import Mark, Marks
from diam_arena.course.rubric.overrides import OVERRIDES, Override, last_setting, row_id
from diam_arena.errors import InputError
from diam_arena.text import file_name, one_line


class Roster(NamedTuple):
    """What a gradebook says of the class."""

    names: Mapping[str, str]
    """By the id of each row."""
    members: Mapping[str, Sequence[str]]
    """The ids of each submission's rows."""


@dataclass(frozen=True)
class Candidate:
    """A submission on its way to a grade. It has a `source`, or a `problem`."""

    submission: Submission
    source: Source | None
    problem: str
    lateness: Lateness
    overrides: tuple[Override, ...]
    marks: Mapping[str, Mark]
    """By the item's name."""
    shares: str = ""
    """For a partner, or a member who is graded apart: the id of the submission that holds their work."""
    row: str = ""
    """With `shares`: their own id in the gradebook."""

    @property
    def id(self) -> str:
        return self.submission.id

    @property
    def late(self) -> str:
        """In words, or empty."""
        is_late, by = self.lateness
        return f"{length_text(by) if by else ''} late".strip() if is_late else ""

    @property
    def feedback_name(self) -> str:
        """Of their folder of feedback. No submission's folder starts with a +."""
        return f"+{file_name(self.id)}" if self.shares else self.submission.folder.name

    @property
    def entry(self) -> str | None:
        override = last_setting(self.overrides, "entry")
        return override.entry if override else None

    def has_override(self, *keys: str) -> bool:
        return any(override.sets(*keys) for override in self.overrides)


def candidates_of(
    bots: Iterable[tuple[Submission, Source | str]],
    policy: LatePolicy,
    overrides: Sequence[Override],
    marks: Marks,
    roster: Roster | None,
    notes: list[str],
) -> list[Candidate]:
    """Overrides and marks that find nobody are told in `notes`. Raises InputError."""
    found = list(bots)
    submitted = {submission.id for submission, _ in found}
    by_row = defaultdict(list)
    for override in overrides:
        by_row[row_id(override)].append(override)
    candidates = []
    for submission, bot in found:
        source, problem = (bot, "") if isinstance(bot, Source) else (None, bot)
        own = tuple(by_row[submission.id])
        lateness = lateness_of(submission, policy, own)
        host = Candidate(submission, source, problem, lateness, own, _marks_of(marks, submission.id))
        candidates.append(host)
        for key, row, name in _sharers(submission, overrides, submitted, roster):
            theirs = (*own, *by_row[key])
            doubts = tuple(each for each in submission.concerns if each.kind == "conflict")
            candidates.append(
                replace(
                    host,
                    submission=replace(submission, id=key, student=name, concerns=doubts),
                    lateness=lateness_of(submission, policy, theirs),
                    overrides=theirs,
                    marks={**host.marks, **_marks_of(marks, key)},
                    shares=submission.id,
                    row=row,
                )
            )
    ids = {candidate.id for candidate in candidates}
    for lead, keys in (
        ("Overrides are set", {row_id(each) for each in overrides if each.entry is None}),
        *((f"Marks for {name} are given", given.keys()) for name, given in marks.items()),
    ):
        if unknown := sorted(keys - ids):
            notes.append(f"{lead} for ids that no submission has: {one_line(', '.join(unknown), 1000)}.")
    return candidates


def _marks_of(marks: Marks, key: str) -> dict[str, Mark]:
    return {name: given[key] for name, given in marks.items() if key in given}


def _sharers(
    submission: Submission, overrides: Sequence[Override], submitted: set[str], roster: Roster | None
) -> Iterator[tuple[str, str, str]]:
    """For each who shares this work: their id in grades.csv, their id in the gradebook, and their name."""
    key, names = submission.id, roster.names if roster else {}
    own = [override for override in overrides if override.id == key]
    for member in dict.fromkeys(override.member for override in own if override.member):
        if roster and member not in (members := roster.members.get(key, ())):
            listed = "; ".join(f"{names[each]} is {each}" for each in members) or "It has no row there"
            raise InputError(
                f"{OVERRIDES}: the gradebook does not have {member} as a member of {submission.student} "
                f"({key}). {listed}."
            )
        yield f"{key}/{member}", member, names.get(member, f"Member {member} of {submission.student}")
    for partner in (override.partner for override in own if override.partner):
        if roster and partner not in names:
            raise InputError(
                f"{OVERRIDES}: the gradebook has no row for the partner {partner}. Check the id."
            )
        if any(partner in rows for rows in roster.members.values()) if roster else partner in submitted:
            raise InputError(
                f"{OVERRIDES}: the partner {partner} has handed in work too. To grade the pair's instead, "
                f'give {partner} an override with file = "submissions/{submission.folder.name}".'
            )
        # A group's number can equal a person's.
        yield f"{key}/{partner}" if partner in submitted else partner, partner, names.get(partner, partner)
