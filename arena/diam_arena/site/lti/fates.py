"""Tells staff what has become of each grade on the platform."""

from collections import Counter, defaultdict
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from diam_arena.site.courses.models import Coursework
from diam_arena.site.lti import scopes
from diam_arena.site.lti.columns import columns_of
from diam_arena.site.lti.deliveries import MOST_REFUSALS, Cell, cells_of, kept_in, releases_of
from diam_arena.site.lti.delivery_models import Delivery, SendingState
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.people.models import Member


class Progress(IntEnum):
    """How far a grade has got, from the worst case to the best."""

    STUCK = 0
    WAITING = 1
    EMPTY = 2
    ARRIVED = 3


class Fate(NamedTuple):
    """What has become of one student's grade."""

    word: str
    progress: Progress
    why: str = ""
    at: datetime | None = None

    @property
    def tone(self) -> str:
        """The class of its badge."""
        return ("bad", "warn", "", "good")[self.progress]


class Report:
    """How an assignment's grades stand on the platform."""

    def __init__(self, link: CourseLink, coursework: Coursework) -> None:
        self._link = link
        self._state = SendingState.objects.filter(course_link=link).first() or SendingState()
        self._is_looking = self._state.looked_for != releases_of(link)
        self._columns = [each for each in columns_of(link) if each.link.coursework == coursework]
        rows = {row.place: row for row in link.deliveries.filter(coursework=coursework)}
        by_member = defaultdict(list)
        for place, cell in cells_of(link).items():
            if cell.coursework_id == coursework.id and (place in rows or cell.content.points is not None):
                by_member[cell.member_id].append(self._fate(cell, rows.get(place)))
        self.fates = {number: min(own, key=lambda it: it.progress) for number, own in by_member.items()}
        """The fate of each grade that has been released or sent, by its member's id."""
        kept = Fate("not sent", Progress.EMPTY, "An override keeps the gradebook's grade.")
        self.fates |= {member: kept for number, member in kept_in(link) if number == coursework.id}
        released = coursework.grades.filter(member__in=link.course.community.members.students())
        for number, points, maximum, person in released.exclude(released=None).values_list(
            "member", "released__points", "released__maximum", "member__link"
        ):
            if number not in self.fates:
                self.fates[number] = self._obstacle(points, maximum or 0, is_linked=person is not None)

    @property
    def arrived(self) -> int:
        return sum(each.progress == Progress.ARRIVED for each in self.fates.values())

    @property
    def troubles(self) -> list[tuple[Fate, int]]:
        """Each fate that needs time or a teacher, with the number of students who share it."""
        return Counter(
            each for each in self.fates.values() if each.progress <= Progress.WAITING
        ).most_common()

    @property
    def has_second_column(self) -> bool:
        return any(each.is_second for each in self._columns)

    def _fate(self, cell: Cell, row: Delivery | None) -> Fate:
        points, maximum = cell.content.points, cell.content.maximum
        if not (row and cell.is_in(row)) or row.state == Delivery.State.WAITING:
            doing = "The platform may still show the earlier grade. " if points is None else ""
            why = self._state.trouble or (row and row.trouble)
            why = f"{doing}{why} The site will try again." if why else doing.strip()
            return Fate("on its way", Progress.WAITING, why)
        if row.state != Delivery.State.ARRIVED:
            again = " The site will try again." if row.failures < MOST_REFUSALS else ""
            return Fate(
                "refused" if points is not None else "not taken back", Progress.STUCK, row.trouble + again
            )
        if points is None or maximum is None:
            return Fate("taken back", Progress.EMPTY, "", row.arrived_at)
        bonus = "It is above the maximum. Moodle cuts it to that, unless it allows unlimited grades."
        return Fate("arrived", Progress.ARRIVED, bonus if points > maximum else "", row.arrived_at)

    def _obstacle(self, points: float | None, maximum: float, *, is_linked: bool) -> Fate:
        if points is None:
            return Fate("not sent", Progress.EMPTY, "There are no points, and that is not a 0.")
        if maximum <= 0:
            why = "The assignment's maximum is 0, which a gradebook does not take."
        elif not is_linked:
            why = "The site does not know who this is there. Fetch the roster, or have them open a link."
        elif scopes.SEND_SCORES not in self._link.scopes:
            why = (
                "The platform has not let the site send grades. Ask its administrator, and then open a link."
            )
        elif any(each.link.is_in_doubt for each in self._columns):
            why = "Its column now names another assignment. Open the column's link on the platform once."
        elif self._is_looking:
            trouble = self._state.trouble
            return Fate("on its way", Progress.WAITING, trouble and f"{trouble} The site will try again.")
        else:
            why = "The site knows no column, or it was deleted. Add the assignment there, and open it once."
        return Fate("not sent", Progress.STUCK, why)


def report_on(coursework: Coursework) -> Report | None:
    link = CourseLink.objects.filter(course__community=coursework.competition.community_id).first()
    return Report(link, coursework) if link else None


def fate_of(report: Report | None, member: Member) -> Fate | None:
    """Return one student's fate. It is a filter, since a template cannot look up a key that varies."""
    return report.fates.get(member.id) if report else None
