"""What each student hands in.

Without a choice it is the version that plays. Wherever that alone might wrong the student, since it is late
or a newer upload has not been checked, a second version goes to the grader too, and the better one counts.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeVar

from django.db.models import Q, QuerySet

from diam_arena.course.rubric.late import length_text
from diam_arena.site.courses.models import Coursework, Pick, score_of
from diam_arena.site.people.models import Entrant, Member, Place, Role
from diam_arena.site.uploads.models import Choice, Version
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from diam_arena.text import one_line

Status = Version.Status
T = TypeVar("T")


@dataclass
class HandIn:
    """What one student hands in for one assignment."""

    coursework: Coursework
    member: Member
    entrant: Entrant | None
    uploads: Sequence[Version]
    """The uploads that can count for the student, the oldest first."""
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

    @property
    def deadline(self) -> datetime | None:
        return self.coursework.deadline_for(self.member)

    @property
    def version(self) -> Version | None:
        return self._graded[0]

    @property
    def timely(self) -> Version | None:
        """The earlier version that is graded too, if there is one. The better of the two counts."""
        return self._graded[1]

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
    def _graded(self) -> tuple[Version | None, Version | None]:
        if chosen := self._chosen:
            told, own = self.picks[-1].deadline, self.deadline
            if not own or (told and told <= own):
                return chosen, None
            # The chooser had a later deadline, so nobody has given up this student's timely work.
            timely = self._before(chosen)
            earlier = [each for each in self.picks if each.deadline is None or each.deadline <= own]
            return chosen, (self._picked(earlier[-1], timely) if earlier else None) or self._leader(timely)
        if not (leader := self._leader(self.uploads)):
            return None, None
        if before := self._before(leader):
            return leader, self._leader(before)
        if unchecked := self._unchecked_after(leader, self.uploads):
            return max(unchecked, key=lambda each: (not self._before(each), each.id)), leader
        return leader, None

    def _recency(self, version: Version) -> tuple[datetime, int]:
        """Order versions by when they last came forward. Going back to one counts as uploading it again."""
        return self.returned_at.get(version.id, version.uploaded_at), version.id

    def _leader(self, uploads: Sequence[Version]) -> Version | None:
        """Return the upload that would play if there were no others, or failing that the most hopeful."""
        if passed := [each for each in uploads if each.status in Version.PASSED]:
            return max(passed, key=self._recency)
        return max(uploads, key=lambda each: (_is_unchecked(each), each.id), default=None)

    def _unchecked_after(self, leader: Version, uploads: Sequence[Version]) -> list[Version]:
        return [
            each for each in uploads if _is_unchecked(each) and self._recency(each) > self._recency(leader)
        ]

    def _before(self, version: Version) -> list[Version]:
        """Return the timely uploads that a late one stands in for. Grace makes timely what it covers."""
        if not (late_by := self.lateness_of(version)):
            return []
        grace = self.coursework.assignment.late.grace
        allowed = grace if late_by > grace else timedelta()
        return [each for each in self.uploads if (self.lateness_of(each) or allowed) <= allowed]

    @property
    def has_passed(self) -> bool:
        """Whether the work passes its check. The score's is under today's limits, so it counts too."""
        graded = [(each, score_of(each)) for each in self._graded if each]
        return any(each.status in Version.PASSED and (not s or s.passed_check) for each, s in graded)

    @property
    def state(self) -> str:
        if not self.version:
            return "no upload" if self.member.account else "not joined"
        if self.has_passed:
            return "passed"
        return "not checked" if _is_unchecked(self.version) else "fails the check"

    @property
    def left_unchecked(self) -> list[Version]:
        """The newest timely upload, if it has no verdict and goes to no grader either."""
        if not (self.version and self.timely):
            return []
        return self._unchecked_after(self.timely, self._before(self.version))[-1:]

    @cached_property
    def doubts(self) -> list[str]:
        """The reasons why staff should look at this hand-in."""
        return [*self._on_whose(self.version), *self._on_which(self.version)] if self.version else []

    def _on_whose(self, version: Version) -> Iterator[str]:
        if self.has_roster and not self.member.roster_id:
            yield "This account is not on the roster. If it is a student's, have them open their roster link."
        if not self.entrant or version.entrant_id != self.entrant.id:
            yield "They uploaded this for an entrant that they have since left."
        elif self.entrant.disqualified_for:
            yield f"Disqualified on the site: {one_line(self.entrant.disqualified_for)}"

    def _on_which(self, version: Version) -> Iterator[str]:
        closes_at, last = self.coursework.closes_for(self.member), self.uploads[-1]
        if closes_at and version.uploaded_at > closes_at:
            yield f"v{version.number} came after their uploads now end: a date or an extension has changed."
        if self.is_chosen:
            return
        for each in self.left_unchecked:
            yield (
                f"v{each.number} was on time, but has no verdict, so it is not graded. "
                "Grade again once it has."
            )
        if last not in self._graded and last.status == Status.REJECTED and not _is_unchecked(last):
            yield f"v{version.number} is handed in, since the later v{last.number} did not pass the check."
        if version.status == Status.REJECTED and score_of(version):
            best = max(self.uploads, key=_points)
            if best not in self._graded and _points(best) > _points(version):
                yield f"No upload passed the check. The last is handed in, but v{best.number} scored more."

    def cost_of(self, version: Version) -> "Cost":
        by, score = self.lateness_of(version), score_of(version)
        points = score.points if score else None
        if not by:
            return Cost(version, points)
        policy, late = self.coursework.assignment.late, f"{length_text(by)} late"
        taken, why = policy.charge(by, _points(version)) if policy.costs else (0, f"Handed in {late}.")
        return Cost(version, points, late, taken, why)

    @property
    def costs(self) -> list["Cost"]:
        return [self.cost_of(each) for each in self._graded if each]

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
        is_beside = self.version == version and self.timely and self._before(version)
        beside = " Your timely work is graded too, and the better counts." if is_beside else ""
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


def _is_unchecked(version: Version) -> bool:
    return version.status in Version.UNDECIDED or version.is_cancelled


def uploads_in(coursework: Coursework) -> QuerySet[Version]:
    sent = Version.objects.entered_in(coursework.competition).uploaded().kept()
    return sent.select_related("score").defer("steps", "detail", "score__items").order_by("id")


def hand_ins(coursework: Coursework) -> list[HandIn]:
    """Return the hand-in of each student who has not been dropped, in the order of their names."""
    students = coursework.competition.community.members.students().select_related("account")
    places = coursework.competition.places.held()
    found = _hand_ins(coursework, list(students), places, uploads_in(coursework))
    return sorted(found, key=lambda each: (each.name.casefold(), each.id))


def hand_ins_of_all(coursework: Coursework) -> list[HandIn]:
    """Return the hand-ins that there would be if every dropped student came back."""
    members = coursework.competition.community.members.filter(role=Role.STUDENT)
    places = coursework.competition.places.current()
    return _hand_ins(coursework, list(members), places, uploads_in(coursework))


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
    held = list(places.select_related("entrant", "member"))
    entrants, teams = {each.member_id: each.entrant for each in held}, _grouped(held, "entrant_id")
    by_entrant, by_account = _grouped(uploads, "entrant_id"), _grouped(uploads, "uploaded_by_id")
    picks = _grouped(Pick.objects.filter(entrant__in=places.values("entrant")).order_by("id"), "entrant_id")
    returns = _grouped(Choice.objects.filter(version__in=uploads.values("id")).order_by("id"), "version_id")

    def hand_in(member: Member) -> HandIn:
        entrant, own_end = entrants.get(member.id), coursework.closes_for(member)
        key = entrant.id if entrant else 0
        team_end = max(
            filter(None, (coursework.closes_for(each.member) for each in teams[key])), default=None
        )

        def counts(moment: datetime) -> bool:
            """Whether an act counts for this member, or was only possible since a team-mate has longer."""
            return not (own_end and team_end and own_end < moment <= team_end)

        shared = [each for each in by_entrant[key] if counts(each.uploaded_at)]
        own = shared or [each for each in by_account[member.account_id or 0] if counts(each.uploaded_at)]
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
