"""Everyone who gets a grade: those who handed work in, those who share in it, and the rest of the class."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.source import Source
from diam_arena.course.grading.lateness import Lateness, lateness_of
from diam_arena.course.rubric.late import LatePolicy, length_text
from diam_arena.course.rubric.marks import Mark, Marks
from diam_arena.course.rubric.overrides import OVERRIDES, Override, last_setting, row_id
from diam_arena.errors import InputError
from diam_arena.submissions import Submission
from diam_arena.submissions.records import NOTHING_SENT
from diam_arena.text import file_name, for_system, one_line

ROW = "row:"
"""The prefix for someone in the gradebook whose own id could be taken for a submission's."""
_SHARED = "This was decided for the work that you share."


class Roster(NamedTuple):
    """What a gradebook says of the class."""

    names: Mapping[str, str]
    """The name in each row of the gradebook, by the row's id."""
    members: Mapping[str, Sequence[str]]
    """The ids of the gradebook's rows for each submission, by the submission's id."""
    has_group_numbers: bool = False
    """Whether the submissions' ids are groups' numbers, which can equal people's."""


@dataclass(frozen=True)
class Examinee:
    """A submission on its way to a grade. It has a `source`, or a `problem`."""

    submission: Submission
    source: Source | None
    problem: str
    lateness: Lateness
    overrides: tuple[Override, ...]
    marks: Mapping[str, Mark]
    """The teacher's marks, by the item's name."""
    shares: str = ""
    """The id of the submission that holds the work, for a partner or a member who is graded apart."""
    row: str = ""
    """The person's id in the gradebook, if they have no submission of their own to be matched by."""
    fallbacks: "tuple[Examinee, ...]" = ()
    """The same person with each earlier piece of work that is graded too, the latest first."""

    @property
    def id(self) -> str:
        return self.submission.id

    @property
    def pieces(self) -> "list[Examinee]":
        """This person with each piece of work that is graded."""
        return [self, *self.fallbacks]

    @property
    def sources(self) -> list[Source]:
        return [each.source for each in self.pieces if each.source]

    @property
    def has_sent_nothing(self) -> bool:
        return self.submission.known_from == "roster"

    @property
    def late(self) -> str:
        """How late the work is, in words. It is empty if the work is on time."""
        is_late, by = self.lateness
        return f"{length_text(by) if by else ''} late".strip() if is_late else ""

    @property
    def feedback_name(self) -> str:
        """The name of their folder of feedback. No submission's folder starts with a +."""
        if not self.row:
            return self.submission.folder.name
        if self.submission.student == self.id:
            return f"+{file_name(self.id)}"
        name = for_system(re.sub(r"\W+", "_", self.submission.student)[:40])
        return f"+{name}+{file_name(self.id)}"

    @property
    def entry(self) -> str | None:
        override = last_setting(self.overrides, "entry")
        return override.entry if override else None

    @property
    def may_know_openings(self) -> bool:
        """Whether the work came after feedback showed the openings, and the teacher has yet to accept it."""
        is_doubted = any(each.kind == "openings" for each in self.submission.concerns)
        return is_doubted and not self.has_override("settled", "points", "file")

    def is_unpriced(self, policy: LatePolicy) -> bool:
        """Whether the work is late, with nothing to say what that costs, where timely work would be kept.

        A site and a repository keep a classmate's timely work in place of their late work, so late work
        alone must not earn in full. A platform's download has everyone's last work, and so treats all alike.
        """
        work = self.submission
        keeps_timely_work = bool(work.commit or work.due or work.fallbacks)
        is_priced = policy.costs or self.has_override("late_penalty", "points")
        return keeps_timely_work and not is_priced and (self.lateness.by or timedelta()) > policy.grace

    def has_override(self, *keys: str) -> bool:
        return any(override.sets(*keys) for override in self.overrides)


def examinees_of(
    bots: Iterable[tuple[Submission, Source | str]],
    fallback_bots: Mapping[str, Sequence[Source | str]],
    policy: LatePolicy,
    overrides: Sequence[Override],
    marks: Marks,
    roster: Roster | None,
    notes: list[str],
) -> list[Examinee]:
    """Return everyone who gets a grade.

    `fallback_bots` is by id. Overrides and marks that find nobody are told in `notes`. Raises InputError.
    """
    found = list(bots)
    present = {submission.former_id: submission.id for submission, _ in found if submission.former_id}
    overrides = [replace(each, id=present.get(each.id, each.id)) for each in overrides]
    marks = {name: {present.get(k, k): mark for k, mark in given.items()} for name, given in marks.items()}
    submitted = {submission.id for submission, _ in found if submission.known_from != "roster"}
    partners = {each.partner for each in overrides if each.partner and each.id in submitted}
    found += [(each, NOTHING_SENT) for each in (_unmatched(found, roster, partners) if roster else ())]
    by_row = defaultdict(list)
    for override in overrides:
        by_row[row_id(override)].append(override)
    examinees = []
    for submission, bot in found:
        rows = roster.members.get(submission.id) if roster else None
        if submission.id not in submitted and partners.intersection(rows or [submission.id]):
            continue
        source, problem = (bot, "") if isinstance(bot, Source) else (None, bot)
        own = tuple(by_row[submission.id])
        lateness = lateness_of(submission, policy, own)
        host = Examinee(submission, source, problem, lateness, own, _marks_of(marks, submission.id))
        examinees.append(replace(host, row=_own_row(submission)))
        sharers = _sharers(submission, overrides, submitted, roster) if submission.id in submitted else ()
        for key, row, name in sharers:
            theirs = (*_as_shown_to(row, own), *by_row[key])
            doubts = tuple(each for each in submission.concerns if each.kind in ("conflict", "openings"))
            examinees.append(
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
    examinees = [
        _with_fallbacks(each, fallback_bots.get(each.shares or each.id, ()), policy) for each in examinees
    ]
    ids = {examinee.id for examinee in examinees}
    for lead, keys in (
        ("Overrides are set", {row_id(each) for each in overrides if each.entry is None}),
        *((f"Marks for {name} are given", given.keys()) for name, given in marks.items()),
    ):
        if unknown := sorted(keys - ids):
            notes.append(f"{lead} for ids that no submission has: {one_line(', '.join(unknown), 1000)}.")
            if padded := sorted(key for key in ids if key.lstrip("0") in unknown):
                notes.append(
                    f"{padded[0].lstrip('0')} may be {padded[0]}. A spreadsheet drops an id's leading zeros "
                    "unless its column is formatted as text."
                )
    return examinees


def _with_fallbacks(latest: Examinee, bots: Sequence[Source | str], policy: LatePolicy) -> Examinee:
    """Add the earlier work. It stays if an extension covers the later work, so that none lowers a grade."""
    pieces = zip(latest.submission.fallbacks, bots, strict=True)
    return replace(latest, fallbacks=tuple(_fallback(latest, work, bot, policy) for work, bot in pieces))


def _fallback(latest: Examinee, work: Submission, bot: Source | str, policy: LatePolicy) -> Examinee:
    of_the_person = (each for each in latest.submission.concerns if each.kind in ("conflict", "identity"))
    submission = replace(
        work,
        id=latest.id,
        student=latest.submission.student,
        group=latest.submission.group,
        version=latest.submission.version,
        concerns=(*of_the_person, *work.concerns),
    )
    # What the teacher has said of lateness is not about work that came in time.
    overrides = tuple(_without_lateness(latest.overrides))
    if (lateness_of(submission, policy, overrides).by or timedelta()) > policy.grace:
        overrides = latest.overrides
    source, problem = (bot, "") if isinstance(bot, Source) else (None, bot)
    lateness = lateness_of(submission, policy, overrides)
    return replace(
        latest, submission=submission, source=source, problem=problem, lateness=lateness, overrides=overrides
    )


def _without_lateness(overrides: Iterable[Override]) -> Iterator[Override]:
    for each in overrides:
        # An override that is left with nothing to change is refused.
        with suppress(InputError):
            yield replace(each, late_by=None, late_penalty=None, handed_in=None)


def _unmatched(
    found: Sequence[tuple[Submission, object]], roster: Roster, partners: set[str]
) -> Iterator[Submission]:
    """Yield an empty submission for each row of the gradebook that nothing else stands for."""
    ids = {submission.id for submission, _ in found}
    matched = partners.union(*roster.members.values())
    for row, name in roster.names.items():
        if row not in matched and ROW + row not in ids:
            key = ROW + row if row in ids or roster.has_group_numbers else row
            yield Submission(key, name, Path(), problem=NOTHING_SENT, known_from="roster")


def _own_row(submission: Submission) -> str:
    """Return the gradebook's id for someone whom only the gradebook knows."""
    is_unmatched = submission.folder == Path() or is_for_a_row(submission)
    return submission.id.removeprefix(ROW) if is_unmatched else ""


def is_for_a_row(submission: Submission) -> bool:
    """Whether it is an override's file for a row of the gradebook, and so needs no matching."""
    return submission.known_from == "override" and submission.id.startswith(ROW)


def _as_shown_to(person: str, overrides: Sequence[Override]) -> Sequence[Override]:
    """Return the overrides without the reasons that were written to another, if `person` is a partner."""
    if all(each.partner != person for each in overrides):
        return overrides
    return [each if each.partner == person else replace(each, reason=_SHARED) for each in overrides]


def _marks_of(marks: Marks, key: str) -> dict[str, Mark]:
    return {name: given[key] for name, given in marks.items() if key in given}


def _sharers(
    submission: Submission, overrides: Sequence[Override], submitted: set[str], roster: Roster | None
) -> Iterator[tuple[str, str, str]]:
    """Yield the id in grades.csv, the id in the gradebook and the name of each who shares this work."""
    key, names = submission.id, roster.names if roster else {}
    own = [override for override in overrides if override.id == key]
    for member in dict.fromkeys(override.member for override in own if override.member):
        if roster and member not in (members := roster.members.get(key, ())):
            listed = "; ".join(f"{names[each]} is {each}" for each in members) or "It has no row there"
            raise InputError(
                f"{OVERRIDES}: the gradebook does not have {member} as a member of {submission.student} "
                f"({key}).",
                f"{listed}.",
            )
        yield f"{key}/{member}", member, names.get(member, f"Member {member} of {submission.student}")
    for partner in (override.partner for override in own if override.partner):
        if roster and partner not in names:
            raise InputError(
                f"{OVERRIDES}: the gradebook has no row for the partner {partner}.", "Check the id."
            )
        if any(partner in roster.members.get(k, ()) for k in submitted) if roster else partner in submitted:
            raise InputError(
                f"{OVERRIDES}: the partner {partner} has handed in work too.",
                f"To grade the pair's instead, give {partner} an override with "
                f'file = "submissions/{submission.folder.name}".',
            )
        # A group's number can equal a person's.
        yield f"{key}/{partner}" if partner in submitted else partner, partner, names.get(partner, partner)
