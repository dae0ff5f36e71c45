"""The staff's list: each student with their grade, and what is still unsettled. It reads no folder."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet

from diam_arena.course.ledger.rows import Row
from diam_arena.site.courses.hand_ins import HandIn, hand_ins
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.models import Appeal, Grade, Grading, Likeness, Outcome, Override
from diam_arena.site.grades.releasing import is_setback
from diam_arena.site.grades.rules import grade_of, grading_of, obstacles
from diam_arena.site.grades.snapshots import changes_since


@dataclass
class GradeLine:
    """One student in the staff's list."""

    student: HandIn
    grade: Grade
    grading: Grading
    likenesses: Sequence[Likeness] = ()
    overrides: Sequence[Override] = ()
    has_open_appeal: bool = False
    is_partner: bool = False
    """Whether an override lets them share a classmate's work."""

    @cached_property
    def changes(self) -> list[str]:
        """What has changed since the grading, and so is not in the draft."""
        return list(changes_since(self.grading.snapshot, self.student)) if self.grading.snapshot else []

    @cached_property
    def doubts(self) -> list[str]:
        """All the reasons for a look at the draft."""
        found = [*self.grade.attention, *filter(None, [self.doubt_on_openings])]
        if self.is_partner and self.grade.draft and self.grade.draft.version_id:
            found.append(
                "An override lets them share a partner's work, but their own upload is graded instead."
            )
        return found + [
            f"v{version.number} came after the override {each.summary}, which still holds."
            for each in self.overrides
            if (version := self.grade.draft and self.grade.draft.version)
            and each.at < version.uploaded_at
            and each.settings.keys() & {"points", "version", "settled"}
        ]

    @property
    def doubt_on_openings(self) -> str:
        version, seen_at = self.grade.draft and self.grade.draft.version, self.grading.replays_seen_at
        if not (version and seen_at and version.uploaded_at > seen_at):
            return ""
        return f"v{version.number} came after students had seen the replays, so it may know the openings."

    @cached_property
    def looks(self) -> list[str]:
        """The reasons for a look that nobody has dealt with."""
        return [each for each in self.doubts if each not in self.grade.looked_at]

    @property
    def is_similar(self) -> bool:
        return any(not each.is_looked_at for each in self.likenesses)

    @property
    def has_no_points(self) -> bool:
        return self.grade.draft is None or self.grade.draft.points is None

    @property
    def is_pending(self) -> bool:
        return self.grade.draft is not None and self.grade.draft.status == "pending"

    @property
    def would_be_released(self) -> bool:
        draft, released = self.grade.draft, self.grade.released
        return draft is not None and draft != released and not is_setback(released, draft)

    @property
    def would_fall(self) -> bool:
        """Whether a release would take points from the student."""
        draft, released = self.grade.draft, self.grade.released
        return draft is not None and released is not None and (draft.points or 0) < (released.points or 0)

    @property
    def is_unreleased(self) -> bool:
        """Whether the class has its grades, and this student's draft is not what they see."""
        return bool(self.grading.released_at and self.grade.draft) and self.grade.draft != self.grade.released

    @property
    def is_being_changed(self) -> bool:
        return self.grading.is_working and self.grade.decision > self.grading.applied

    @cached_property
    def row(self) -> Row:
        """The draft as a row of grades.csv."""
        return row_of(self.student, self.grade.draft, self.looks)


def row_of(student: HandIn, outcome: Outcome | None, attention: Sequence[str] = ()) -> Row:
    if outcome is None:
        return Row(student.id, student.name, "pending", None, {}, reason="Not graded yet.")
    facts = outcome.status, outcome.points, outcome.cells, outcome.late, outcome.reason
    return Row(student.id, student.name, *facts, attention=tuple(attention), causes=outcome.causes)


class Filter(NamedTuple):
    label: str
    holds: Callable[[GradeLine], bool]
    warning: str = ""
    """What the teacher is told of these students before a release."""


FILTERS = {
    "pending": Filter(
        "Held up by the machine",
        lambda line: line.is_pending,
        "The machine could not grade them. That is no 0, and a grade that they already see stays.",
    ),
    "changed": Filter(
        "Changed since",
        lambda line: bool(line.changes),
        "Their work has changed, or they have joined. Grade again to take that in.",
    ),
    "look": Filter(
        "Need a look", lambda line: bool(line.looks), "Nobody has dealt with the grader's doubts."
    ),
    "ungraded": Filter(
        "No points",
        lambda line: line.has_no_points,
        "They handed nothing in, or wait for a mark or a decision. They are told that it is not a 0.",
    ),
    "similar": Filter(
        "Similar code", lambda line: line.is_similar, "Their code is like another's, and nobody has read it."
    ),
    "appeal": Filter("Open appeals", lambda line: line.has_open_appeal, "They wait for an answer."),
    "unreleased": Filter("Not released", lambda line: line.is_unreleased),
}


def likenesses_in(coursework: Coursework) -> QuerySet[Likeness]:
    found = coursework.likenesses.select_related("member__account", "other__account")
    return found.defer("sides").order_by("-share", "id")


def overrides_in(coursework: Coursework) -> QuerySet[Override]:
    found = Override.objects.filter(grade__coursework=coursework, is_withdrawn=False)
    return found.select_related("by", "partner").order_by("id")


def line_of(coursework: Coursework, student: HandIn) -> GradeLine:
    member = student.member
    return GradeLine(
        student,
        grade_of(coursework, member),
        grading_of(coursework),
        list(likenesses_in(coursework).filter(Q(member=member) | Q(other=member))),
        list(overrides_in(coursework).filter(grade__member=member)),
        is_partner=overrides_in(coursework).filter(partner=member).exists(),
    )


class GradeList:
    """A whole class's grades, read in a number of queries that does not grow with it."""

    def __init__(self, coursework: Coursework) -> None:
        self.coursework, self.grading = coursework, grading_of(coursework)
        # A released outcome is mostly the draft too, so each is read once.
        found = Outcome.objects.filter(snapshot__coursework=coursework).select_related("version")
        grades = {each.member_id: each for each in coursework.grades.all()}
        outcomes = found.defer("items", "adjustments", "version__steps", "version__detail").in_bulk()
        for grade in grades.values():
            grade.draft, grade.released = outcomes.get(grade.draft_id), outcomes.get(grade.released_id)
        likenesses, overrides = defaultdict(list), defaultdict(list)
        for likeness in coursework.likenesses.defer("sides"):
            likenesses[likeness.member_id].append(likeness)
            likenesses[likeness.other_id or 0].append(likeness)
        for override in overrides_in(coursework):
            overrides[override.grade_id].append(override)
        partners = {each.partner_id for own in overrides.values() for each in own}
        waiting = Appeal.objects.filter(grade__coursework=coursework, answered_at=None)
        appealed = set(waiting.values_list("grade", flat=True))
        self.lines, ungraded = [], Grade()
        for student in hand_ins(coursework):
            grade = grades.get(student.member.id) or ungraded
            own = likenesses[student.member.id], overrides[grade.id], grade.id in appealed
            self.lines.append(GradeLine(student, grade, self.grading, *own, student.member.id in partners))

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many students each filter shows."""
        return Counter(name for line in self.lines for name, each in FILTERS.items() if each.holds(line))

    @property
    def changes(self) -> Iterator[str]:
        """Say what has changed for the whole class since it was graded."""
        if not (snapshot := self.grading.snapshot):
            return
        if snapshot.fingerprint != self.coursework.fingerprint:
            yield "The assignment has been edited since the grading."
        has_left = snapshot.students.keys() - {line.student.member.key for line in self.lines}
        if has_left and self.coursework.assignment.league:
            yield "The league has students in it who have left the course."

    @property
    def obstacles(self) -> list[str]:
        return obstacles(self.coursework, (line.student for line in self.lines))

    @property
    def columns(self) -> list[str]:
        return list(self.grading.snapshot.columns) if self.grading.snapshot else []
