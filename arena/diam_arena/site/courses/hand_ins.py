"""What each student hands in.

Without a choice it is the version that plays. Whatever would have been handed in at any time since the
deadline goes to the grader too, and the grader takes the best, so that no later upload lowers a grade.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet

from diam_arena.course.rubric.late import length_text
from diam_arena.site.courses.models import Coursework, Pick, score_of
from diam_arena.site.people.models import Entrant, Member, Place, Role
from diam_arena.site.uploads.models import Choice, Version
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from diam_arena.text import one_line

Status = Version.Status
T = TypeVar("T")
MOST_REPLACED = 3
"""How many late uploads are still graded after a later one has replaced them."""


@dataclass
class HandIn:
    """What one student hands in for one assignment."""

    coursework: Coursework
    member: Member
    entrant: Entrant | None
    uploads: Sequence[Version]
    """The uploads that may count for the student, the oldest first."""
    picks: Sequence[Pick] = ()
    """The team's choices that count for the student. The last one holds."""
    returned_at: Mapping[int, datetime] = field(default_factory=dict)
    """When the team last went back to each version, by its id."""
    is_in_team: bool = False
    has_roster: bool = False

    @property
    def id(self) -> str:
        """The student's id in the zip and in grades.csv."""
        return self.member.roster_id or f"{OFF_ROSTER}{self.member.account}"

    @property
    def name(self) -> str:
        """The student's name for `grade`. It is never a bare number, which would pass for a row's id."""
        member = self.member
        if member.roster_name or not member.account or member.roster_id.strip("0123456789"):
            return member.roster_name or self.id
        own = member.account.username
        return f"{OFF_ROSTER}{own}" if own.isdigit() else own

    @cached_property
    def deadline(self) -> datetime | None:
        return self.coursework.deadline_for(self.member)

    @property
    def version(self) -> Version | None:
        """The latest of the candidates."""
        return self.candidates[0] if self.candidates else None

    @property
    def fallbacks(self) -> list[Version]:
        return self.candidates[1:]

    @property
    def is_chosen(self) -> bool:
        return self._chosen is not None

    @property
    def late_by(self) -> timedelta | None:
        return self.lateness_of(self.version) if self.version else None

    def lateness_of(self, version: Version) -> timedelta | None:
        return self.coursework.late_by(version.uploaded_at, self.member)

    @cached_property
    def _chosen(self) -> Version | None:
        return self._picked(self.picks[-1], self.uploads) if self.picks else None

    @staticmethod
    def _picked(pick: Pick, uploads: Sequence[Version]) -> Version | None:
        return next((each for each in uploads if each.id == pick.version_id), None)

    @cached_property
    def candidates(self) -> list[Version]:
        """The versions that are graded, the latest first. The best after lateness counts."""
        if not (chosen := self._chosen):
            return self._without_a_choice()
        theirs, own = self.picks[-1].deadline, self.deadline
        if not own or (theirs and theirs <= own) or not self.lateness_of(chosen):
            return [chosen]
        # The chooser had a later deadline, so nobody has given up this student's earlier work.
        before = [each for each in self.uploads if each.uploaded_at < chosen.uploaded_at]
        picks = [each for each in self.picks if each.deadline is None or each.deadline <= own]
        if picks and (picked := self._picked(picks[-1], before)):
            return [chosen, picked]
        return [chosen, *(each for each in self._without_a_choice() if each in before)]

    def _without_a_choice(self) -> list[Version]:
        """Return what was handed in at each deadline and is now, with the best that stood in between."""
        common, own = self.coursework.deadline, self.deadline
        ends = [common, own, own + self.coursework.assignment.late.grace] if common and own else []
        kept: set[Version] = set()
        replaced: set[Version] = set()
        # A former entrant's uploads go apart, since the present one's must not replace them.
        for is_former in {self._is_former(each) for each in self.uploads}:
            uploads = sorted((e for e in self.uploads if self._is_former(e) == is_former), key=_order)
            late = [each for each in uploads if common and _is_after(each, common)]
            standing = self._standing(uploads[: len(uploads) - len(late)])
            missed = 0
            for upload in late:
                # What stood at a deadline is always kept.
                before, missed = missed, sum(_is_after(upload, end) for end in ends)
                (kept if missed > before else replaced).update(standing)
                standing = self._standing([*standing, upload])
            kept.update(standing)
        kept.update(sorted(replaced - kept, key=self._promise)[-MOST_REPLACED:])
        return sorted(kept, key=_order, reverse=True)

    def _is_former(self, version: Version) -> bool:
        return not self.entrant or version.entrant_id != self.entrant.id

    def _promise(self, version: Version) -> tuple[float, int]:
        """Order versions by their provisional score after lateness. One that has none might be the best."""
        left = self.cost_of(version).left
        return math.inf if left is None else left, version.id

    def _recency(self, version: Version) -> tuple[datetime, int]:
        """Order versions by when they last came forward. Going back to one counts as uploading it again."""
        return self.returned_at.get(version.id, version.uploaded_at), version.id

    def _standing(self, uploads: Sequence[Version]) -> list[Version]:
        """Return the one of these uploads that would play, and the last after it that has no verdict."""
        unchecked = [each for each in uploads if _is_unchecked(each)]
        if not (passed := [each for each in uploads if each.status in Version.PASSED]):
            return list(unchecked or uploads)[-1:]
        playing = max(passed, key=self._recency)
        return [playing, *[each for each in unchecked if self._recency(each) > self._recency(playing)][-1:]]

    @cached_property
    def has_passed(self) -> bool:
        """Whether the work passes its check. The score's is under today's limits, so it counts too."""
        graded = [(each, score_of(each)) for each in self.candidates]
        return any(each.status in Version.PASSED and (not s or s.passed_check) for each, s in graded)

    @property
    def state(self) -> str:
        if not self.version:
            return "no upload" if self.member.account else "not joined"
        if self.has_passed:
            return "passed"
        return "not checked" if _is_unchecked(self.version) else "fails the check"

    @cached_property
    def doubts(self) -> list[str]:
        """The reasons why staff should look at this hand-in."""
        return [*self._on_whose(), *self._on_which(self.version)] if self.version else []

    def _on_whose(self) -> Iterator[str]:
        if self.has_roster and not self.member.roster_id:
            yield "This account is not on the roster. If it is a student's, have them open their roster link."
        if former := [each for each in self.candidates if self._is_former(each)]:
            yield f"They uploaded v{former[0].number} for an entrant that they have since left."
        if self.entrant and self.entrant.disqualified_for:
            yield f"Disqualified on the site: {one_line(self.entrant.disqualified_for)}"

    def _on_which(self, version: Version) -> Iterator[str]:
        closes_at, last = self.coursework.closes_for(self.member), self.uploads[-1]
        if closes_at and version.uploaded_at > closes_at:
            yield f"v{version.number} came after their uploads now end: a date or an extension has changed."
        if self.is_chosen:
            return
        if last not in self.candidates and last.status == Status.REJECTED and not _is_unchecked(last):
            yield f"v{version.number} is handed in, since the later v{last.number} did not pass the check."
        if version.status == Status.REJECTED and score_of(version):
            best = max(self.uploads, key=_points)
            if best not in self.candidates and _points(best) > _points(version):
                yield f"No upload passed the check. The last is handed in, but v{best.number} scored more."

    def cost_of(self, version: Version) -> "Cost":
        by, score = self.lateness_of(version), score_of(version)
        points = score.points if score else None
        if not by:
            return Cost(version, points)
        policy, late = self.coursework.assignment.late, f"{length_text(by)} late"
        if not policy.costs and by > policy.grace:
            why = f"Handed in {late}. There are no terms for late work, so it counts only if staff agree."
            return Cost(version, points, late, points or 0, why)
        taken, why = policy.charge(by, _points(version))
        return Cost(version, points, late if by > policy.grace else "", taken, why)

    @cached_property
    def costs(self) -> list["Cost"]:
        return [self.cost_of(each) for each in self.candidates]

    @property
    def best(self) -> "Cost | None":
        """The version that leads by its provisional score, after lateness."""
        return max(
            reversed(self.costs), key=lambda each: -1 if each.left is None else each.left, default=None
        )

    def note_on(self, version: Version) -> str:
        """Say what might surprise the student about one of their uploads, or nothing."""
        if self._chosen and self._chosen != version:
            return f"It is not handed in, because v{self._chosen.number} was chosen."
        is_beside = self.version == version and self.fallbacks and self.lateness_of(version)
        beside = " Your earlier work is graded too, and the best counts." if is_beside else ""
        return self.cost_of(version).why + beside


@dataclass(frozen=True)
class Cost:
    """What lateness would take off one version's provisional score."""

    version: Version
    points: float | None
    late: str = ""
    taken: float = 0
    why: str = ""

    @property
    def left(self) -> float | None:
        return None if self.points is None else round(self.points - self.taken, 2)


def _points(version: Version) -> float:
    return ((score := score_of(version)) and score.points) or 0


def _order(version: Version) -> tuple[datetime, int]:
    return version.uploaded_at, version.id


def _is_after(version: Version, deadline: datetime) -> bool:
    return version.uploaded_at.replace(microsecond=0) > deadline


def _is_unchecked(version: Version) -> bool:
    return version.status in Version.UNDECIDED or version.is_cancelled


def uploads_in(coursework: Coursework) -> QuerySet[Version]:
    sent = Version.objects.entered_in(coursework.competition).uploaded().kept()
    return sent.select_related("score").defer("steps", "detail", "score__items").order_by("id")


def _contenders(coursework: Coursework) -> QuerySet[Version]:
    """Return the uploads, less those that can count for nobody, which in a large class are most.

    Those are the ones that their uploader replaced in time with one that passed, and that nobody chose.
    """
    uploads = uploads_in(coursework)
    newer = uploads.filter(
        status__in=Version.PASSED,
        entrant=OuterRef("entrant"),
        uploaded_by=OuterRef("uploaded_by"),
        uploaded_at__gt=OuterRef("uploaded_at"),
    )
    for end in filter(None, (coursework.deadline, coursework.competition.closes_at)):
        newer = newer.filter(uploaded_at__lte=end)
    chosen = (Exists(rows.objects.filter(version=OuterRef("id"))) for rows in (Pick, Choice))
    return uploads.filter(Q(~Exists(newer), *chosen, _connector=Q.OR))


def hand_ins(coursework: Coursework) -> list[HandIn]:
    """Return the hand-in of each student who has not been dropped, in the order of their names."""
    students = coursework.competition.community.members.students().select_related("account")
    places = coursework.competition.places.held()
    found = _hand_ins(coursework, list(students), places, _contenders(coursework))
    return sorted(found, key=lambda each: (each.name.casefold(), each.id))


def hand_ins_of_all(coursework: Coursework) -> list[HandIn]:
    """Return the hand-ins that there would be if every dropped student came back."""
    members = coursework.competition.community.members.filter(role=Role.STUDENT)
    places = coursework.competition.places.current()
    return _hand_ins(coursework, list(members), places, _contenders(coursework))


def hand_in_of(coursework: Coursework, member: Member) -> HandIn:
    entrant = member.entrant_in(coursework.competition)
    places = coursework.competition.places.held().filter(entrant=entrant)
    uploads = uploads_in(coursework).filter(Q(entrant=entrant) | Q(uploaded_by=member.account_id or 0))
    return _hand_ins(coursework, [member], places, uploads)[0]


def _hand_ins(
    coursework: Coursework, members: Sequence[Member], places: QuerySet[Place], uploads: QuerySet[Version]
) -> list[HandIn]:
    """Return these members' hand-ins, from the places of their teams and all that they have uploaded."""
    has_roster = coursework.competition.community.members.exclude(roster_id="").exists()
    deadline = coursework.deadline
    held = list(places.select_related("entrant"))
    known = {each.id: each for each in members}
    entrants, teams = {each.member_id: each.entrant for each in held}, _grouped(held, "entrant_id")
    by_entrant, by_account = _grouped(uploads, "entrant_id"), _grouped(uploads, "uploaded_by_id")
    picks = _grouped(Pick.objects.filter(entrant__in=places.values("entrant")).order_by("id"), "entrant_id")
    returns = _grouped(
        Choice.objects.filter(version__entrant__competition=coursework.competition).order_by("id"),
        "version_id",
    )

    def hand_in(member: Member) -> HandIn:
        entrant, own_end = entrants.get(member.id), coursework.closes_for(member)
        key = entrant.id if entrant else 0
        team_end = max(
            filter(
                None, (coursework.closes_for(known.get(each.member_id) or each.member) for each in teams[key])
            ),
            default=None,
        )

        def counts(moment: datetime) -> bool:
            """Whether an act counts for this member, or was only possible since a team-mate has longer."""
            return not (own_end and team_end and own_end < moment <= team_end)

        shared = [each for each in by_entrant[key] if counts(each.uploaded_at)]
        own = shared
        # Only work that the team had by the deadline takes the place of what they sent for an earlier one.
        if all(deadline and _is_after(each, deadline) for each in shared):
            sent = [each for each in by_account[member.account_id or 0] if counts(each.uploaded_at)]
            own = sorted({*shared, *sent}, key=_order)
        return HandIn(
            coursework,
            member,
            entrant,
            own,
            picks=[each for each in picks[key] if counts(each.at)],
            returned_at={each.id: back.at for each in own for back in returns[each.id] if counts(back.at)},
            is_in_team=bool(shared) and len(teams[key]) > 1,
            has_roster=has_roster,
        )

    return list(map(hand_in, members))


def _grouped(rows: Iterable[T], key: str) -> defaultdict[int, list[T]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, key)].append(row)
    return groups
