"""Works out what a platform's gradebook should hold. It calls no platform."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.models import Grade, Grading, Override
from diam_arena.site.lti.columns import columns_of
from diam_arena.site.lti.delivery_models import UNTRIED, Delivery, SendingState
from diam_arena.site.lti.models import CourseLink, path_of
from diam_arena.site.people.models import Member

MOST_REFUSALS = 12
"""How often a grade is offered to a platform that refuses it, before it waits for a teacher."""
_AFRESH = {"state": Delivery.State.WAITING, **UNTRIED}


class Content(NamedTuple):
    """A released grade as a gradebook takes it. One with no points leaves its cell empty."""

    revision: int = 0
    points: float | None = None
    maximum: float | None = None


class Cell(NamedTuple):
    column: str
    subject: str
    coursework_id: int
    member_id: int
    content: Content = Content()
    changed_at: datetime | None = None
    is_stray: bool = False
    """Whether the site has written to it, and its person or its column is no longer linked."""

    def is_in(self, row: Delivery) -> bool:
        is_same_grade = (row.coursework_id, row.member_id) == (self.coursework_id, self.member_id)
        is_same_content = Content(row.revision, row.points, row.maximum) == self.content
        return is_same_grade and is_same_content and row.column == self.column


def kept_in(link: CourseLink) -> set[tuple[int, int]]:
    """Return the assignment's and the member's id of each grade whose cell an override keeps as it is."""
    own = Override.objects.filter(grade__member__community=link.course.community_id, is_withdrawn=False)
    on_the_cell = own.filter(table__has_any_keys=["keep_grade", "replace_grade"]).order_by("id")
    rows = on_the_cell.values_list("grade__coursework", "grade__member", "table")
    latest = {(coursework, member): table for coursework, member, table in rows}
    return {owner for owner, table in latest.items() if table.get("keep_grade")}


def cells_of(link: CourseLink, subject: str | None = None) -> dict[tuple[str, str], Cell]:
    """Return the gradebook's cells as they should be, by their places.

    A dropped student's can be emptied and not filled, and so can those of a column that takes no grades.
    """
    whose = Q(subject=subject) if subject else Q()
    cells = {
        row.place: Cell(row.column, row.subject, row.coursework_id, row.member_id, is_stray=True)
        for row in link.deliveries.filter(whose)
    }
    columns, people = columns_of(link), link.people.filter(whose)
    grades = Grade.objects.filter(
        coursework__in=[each.link.coursework_id for each in columns], member__in=people.values("member")
    )
    facts = "coursework", "member", "revised_at", "revision", "released__points", "released__maximum"
    released = {}
    for coursework, member, at, revision, points, maximum in grades.values_list(*facts):
        is_sendable = points is not None and maximum > 0
        released[coursework, member] = Content(revision, points, maximum) if is_sendable else Content(), at
    students = set(link.course.community.members.students().values_list("id", flat=True))
    kept = kept_in(link)
    for person, member in people.values_list("subject", "member"):
        for column in columns:
            url, owner = column.link.line_item_url, (column.link.coursework_id, member)
            content, changed_at = released.get(owner, (Content(), None))
            place = path_of(url), person
            may_change = content.points is None or (column.takes_grades and member in students)
            if may_change and owner not in kept:
                cells[place] = Cell(url, person, *owner, content, changed_at)
            elif (old := cells.get(place)) and (old.coursework_id, old.member_id) == owner:
                del cells[place]
    return cells


def releases_of(link: CourseLink) -> str:
    """Return a text that changes with each release, and with the address of the gradebook."""
    own = Grading.objects.filter(coursework__competition__community=link.course.community_id)
    times = own.exclude(released_at=None).order_by("id").values_list("released_at", flat=True)
    return " ".join([*map(str, times), link.line_items_url, *link.scopes]) if times else ""


def _is_over(cell: Cell, row: Delivery) -> bool:
    """Whether a row has no more use: nothing of it was sent or is to be, or its stray cell is empty again."""
    is_settled = cell.is_in(row) and row.state in (Delivery.State.ARRIVED, Delivery.State.NO_COLUMN)
    return (cell.is_stray and is_settled) if row.stamp else cell.content.points is None


def _changed(link: CourseLink) -> list[tuple[Cell, Delivery | None]]:
    rows = {row.place: row for row in link.deliveries.all()}
    paired = ((cell, rows.get(place)) for place, cell in cells_of(link).items())
    return [
        (cell, row)
        for cell, row in paired
        if (_is_over(cell, row) or not cell.is_in(row) if row else cell.content.points is not None)
    ]


def note_changes(link: CourseLink) -> None:
    """Make each cell that has changed wait to be sent. The site never empties a cell that it did not fill."""
    if not _changed(link):
        return
    with transaction.atomic():
        state, _ = SendingState.objects.get_or_create(course_link=link)
        for cell, row in _changed(link):
            path = path_of(cell.column)
            if row and _is_over(cell, row):
                if row.stamp:
                    state.emptied[path] = max(row.stamp.isoformat(), state.emptied.get(path, ""))
                row.delete()
                continue
            changed_at = cell.changed_at or (row.changed_at if row else timezone.now())
            if path in state.emptied:
                changed_at = max(
                    changed_at, datetime.fromisoformat(state.emptied[path]) + timedelta(seconds=1)
                )
            whose = {"coursework_id": cell.coursework_id, "member_id": cell.member_id}
            fields = (
                _AFRESH | whose | cell.content._asdict() | {"column": cell.column, "changed_at": changed_at}
            )
            if row:
                link.deliveries.filter(id=row.id).update(**fields)
            else:
                link.deliveries.create(subject=cell.subject, **fields)
        state.save(update_fields=["emptied"])


@transaction.atomic
def send_again(by: Account, link: CourseLink, coursework: Coursework, member: Member | None) -> None:
    """Send one student's grade again, or with no `member` all that have not arrived.

    Only one student's gets a new time, and so replaces a newer grade on the platform.
    """
    rows = link.deliveries.filter(coursework=coursework)
    rows = rows.filter(member=member) if member else rows.exclude(state=Delivery.State.ARRIVED)
    fields = _AFRESH | ({"changed_at": timezone.now()} if member else {})
    if rows.exclude(state=Delivery.State.WAITING, failures=0).update(**fields):
        what = f"the grade of {member.key}" if member else "the grades that had not arrived"
        log_action(by, f"sent {what} to the platform again", coursework.competition)
    state = SendingState.objects.filter(course_link=link)
    state.update(looked_for="")
    state.filter(is_throttled=False).update(pause=0)
