"""Works out what a platform's gradebook should hold, and whether it does. It calls no platform."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.models import Grade, Grading
from diam_arena.site.lti.delivery_models import UNTRIED, Delivery, Outbox
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.people.models import Member

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
MOST_REFUSALS = 12
"""How often a grade is offered to a platform that refuses it, before it waits for a teacher."""


class Score(NamedTuple):
    """A released grade as a gradebook takes it. One with no points leaves its cell empty."""

    revision: int = 0
    points: float | None = None
    maximum: float | None = None


class Cell(NamedTuple):
    column: str
    subject: str
    coursework_id: int
    member_id: int
    score: Score

    def is_in(self, row: Delivery) -> bool:
        is_same_grade = (row.coursework_id, row.member_id) == (self.coursework_id, self.member_id)
        return is_same_grade and Score(row.revision, row.points, row.maximum) == self.score


def columns_of(link: CourseLink) -> dict[str, int]:
    """Return the id of the assignment that each column is for, by the column's address."""
    known = link.assignments.exclude(line_item_url="").filter(coursework__removed_at=None)
    # A launch may name a column that a search had found, even under another host's name. The launch holds.
    rows = known.order_by("resource_link_id").values_list("line_item_url", "coursework")
    return dict({url.split("/", 3)[-1]: (url, coursework) for url, coursework in rows}.values())


def cells_of(link: CourseLink, member: int | None = None) -> Iterator[Cell]:
    """Yield the gradebook's cells as they should be. A dropped student's can be emptied, and not filled."""
    if not (columns := columns_of(link)):
        return
    whose = Q(member=member) if member else Q()
    grades = Grade.objects.filter(whose, coursework__in=columns.values(), released__maximum__gt=0)
    facts = "coursework", "member", "revision", "released__points", "released__maximum"
    scores = {row[:2]: Score(*row[2:]) for row in grades.values_list(*facts) if row[3] is not None}
    students = set(link.course.community.members.students().values_list("id", flat=True))
    for subject, number in link.people.filter(whose).values_list("subject", "member"):
        for column, coursework in columns.items():
            score = scores.get((coursework, number), Score())
            if number in students or score.points is None:
                yield Cell(column, subject, coursework, number, score)


def releases_of(link: CourseLink) -> str:
    """Return a text that changes with each release, and with the address of the gradebook."""
    own = Grading.objects.filter(coursework__competition__community=link.course.community_id)
    times = own.exclude(released_at=None).order_by("id").values_list("released_at", flat=True)
    return " ".join([*map(str, times), link.line_items_url, *link.scopes]) if times else ""


def _changed(link: CourseLink) -> list[tuple[Cell, Delivery | None]]:
    rows = {(row.column, row.subject): row for row in link.deliveries.all()}
    paired = ((cell, rows.get(cell[:2])) for cell in cells_of(link))
    return [
        (cell, row) for cell, row in paired if (not cell.is_in(row) if row else cell.score.points is not None)
    ]


def note_changes(link: CourseLink) -> None:
    """Make each cell that has changed wait to be sent. The site never empties a cell that it did not fill."""
    if not _changed(link):
        return
    with transaction.atomic():
        for cell, row in _changed(link):
            if row and not row.stamp and cell.score.points is None:
                row.delete()
                continue
            whose = {"coursework_id": cell.coursework_id, "member_id": cell.member_id}
            fields = _afresh() | whose | cell.score._asdict()
            link.deliveries.update_or_create(column=cell.column, subject=cell.subject, defaults=fields)


def _afresh() -> dict[str, object]:
    return {"state": Delivery.State.WAITING, "changed_at": timezone.now(), **UNTRIED}


@transaction.atomic
def send_again(by: Account, link: CourseLink, coursework: Coursework, member: Member | None) -> None:
    """Send one student's grade again, or with no `member` all that have not arrived."""
    rows = link.deliveries.filter(coursework=coursework)
    rows = rows.filter(member=member) if member else rows.exclude(state=Delivery.State.ARRIVED)
    if rows.exclude(state=Delivery.State.WAITING, failures=0).update(**_afresh()):
        what = f"the grade of {member.key}" if member else "the grades that had not arrived"
        log_action(by, f"sent {what} to the platform again", coursework.competition)
    outbox = Outbox.objects.filter(course_link=link)
    outbox.update(looked_for="")
    outbox.filter(is_throttled=False).update(pause=0)


class Fate(NamedTuple):
    """What has become of one student's grade, for staff."""

    word: str
    tone: str
    why: str = ""
    at: datetime | None = None


def fates_of(link: CourseLink, coursework: Coursework) -> dict[int, Fate]:
    """Return the fate of each grade that has been released or sent, by its member's id."""
    outbox = Outbox.objects.filter(course_link=link).first() or Outbox()
    rows = {(row.column, row.subject): row for row in link.deliveries.filter(coursework=coursework)}
    by_cell = defaultdict(list)
    for cell in cells_of(link):
        row = rows.get(cell[:2])
        if cell.coursework_id == coursework.id and (row or cell.score.points is not None):
            by_cell[cell.member_id].append(_fate(cell, row, outbox))
    fates = {number: min(own, key=lambda each: _TONES.index(each.tone)) for number, own in by_cell.items()}
    students = link.course.community.members.students()
    is_looking = outbox.looked_for != releases_of(link)
    unsent = coursework.grades.filter(member__in=students).exclude(released=None)
    for number, points, maximum, tie in unsent.values_list(
        "member", "released__points", "released__maximum", "member__link"
    ):
        fates[number] = fates.get(number) or _obstacle(link, outbox, is_looking, points, maximum or 0, tie)
    return fates


_TONES = ("bad", "warn", "", "good")


def _fate(cell: Cell, row: Delivery | None, outbox: Outbox) -> Fate:
    points, maximum = cell.score.points, cell.score.maximum
    if not (row and cell.is_in(row)) or row.state == Delivery.State.WAITING:
        why = outbox.trouble or (row and row.trouble)
        doing = "The platform may still show the earlier grade. " if points is None else ""
        return Fate("on its way", "warn", f"{doing}{why} The site will try again." if why else doing.strip())
    if row.state != Delivery.State.ARRIVED:
        again = " The site will try again." if row.failures < MOST_REFUSALS else ""
        return Fate("refused" if points is not None else "not taken back", "bad", row.trouble + again)
    if points is None or maximum is None:
        return Fate("taken back", "", "", row.arrived_at)
    bonus = "It is above the maximum. Moodle cuts it to that, unless it allows unlimited grades."
    return Fate("arrived", "good", bonus if points > maximum else "", row.arrived_at)


def _obstacle(
    link: CourseLink, outbox: Outbox, is_looking: bool, points: float | None, maximum: float, tie: int | None
) -> Fate:
    if points is None:
        return Fate("not sent", "", "There are no points, and that is not a 0.")
    if maximum <= 0:
        why = "The assignment's maximum is 0, which a gradebook does not take."
    elif tie is None:
        why = (
            "The site does not know who this is on the platform. Fetch the roster, or have them open a link."
        )
    elif SCORE_SCOPE not in link.scopes:
        why = "The platform has not let the site send grades. Ask its administrator, and then open a link."
    elif is_looking:
        return Fate("on its way", "warn", outbox.trouble and f"{outbox.trouble} The site will try again.")
    else:
        why = "The site knows no column, or it was deleted. Add the assignment there, and open it once."
    return Fate("not sent", "bad", why)


class Report(NamedTuple):
    """How an assignment's grades stand on the platform."""

    fates: dict[int, Fate]

    @property
    def arrived(self) -> int:
        return sum(each.word == "arrived" for each in self.fates.values())

    @property
    def troubles(self) -> list[tuple[Fate, int]]:
        """Each fate that needs time or a teacher, with the number of students who share it."""
        sizes: defaultdict[Fate, int] = defaultdict(int)
        for fate in self.fates.values():
            if fate.tone in ("bad", "warn"):
                sizes[fate] += 1
        return sorted(sizes.items(), key=lambda each: -each[1])


def report_on(coursework: Coursework) -> Report | None:
    link = CourseLink.objects.filter(course__community=coursework.competition.community_id).first()
    return Report(fates_of(link, coursework)) if link else None


def fate_of(report: Report | None, member: Member) -> Fate | None:
    return report.fates.get(member.id) if report else None
