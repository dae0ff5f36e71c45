"""Which columns of a platform's gradebook get which assignment's grades."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db import transaction

from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.lti.delivery_models import Delivery
from diam_arena.site.lti.models import AssignmentLink, CourseLink, path_of


class Column(NamedTuple):
    link: AssignmentLink
    is_second: bool
    """Whether an earlier column has the same assignment, and no teacher has asked for this one too."""

    @property
    def takes_grades(self) -> bool:
        return not (self.is_second or self.link.is_in_doubt or self.link.coursework.removed_at)


def columns_of(course_link: CourseLink) -> list[Column]:
    columns, first = [], dict[int, AssignmentLink]()
    for each in course_link.assignments.exclude(line_item_url="").select_related("coursework").order_by("id"):
        is_later = not each.is_in_doubt and first.setdefault(each.coursework_id, each) != each
        columns.append(Column(each, is_later and not each.is_confirmed))
    return columns


def assignment_named(course: Course, name: str | None) -> Coursework | None:
    """Return the course's assignment that has a short name, or is the copy of one that had it."""
    for each in course.assignments():
        if any(year.competition.slug == name for year in (each, *each.earlier_years())):
            return each
    return None


@transaction.atomic
def note_listed(course_link: CourseLink, items: Mapping[str, Mapping[str, Any]]) -> None:
    """Take in the gradebook's columns, by their addresses: the new, the changed, and those that are gone.

    The site makes none: a teacher may have deleted one on purpose.
    """
    links, missed = course_link.assignments, course_link.deliveries.filter(state=Delivery.State.NO_COLUMN)
    listed = set(map(path_of, items))
    gone = {url for url in missed.values_list("column", flat=True) if path_of(url) not in listed}
    course_link.deliveries.filter(column__in=gone).delete()
    links.filter(line_item_url__in=gone).update(line_item_url="")
    links.filter(resource_link_id="", line_item_url="").delete()
    by_path = {path_of(each.line_item_url): each for each in links.exclude(line_item_url="")}
    opened = {each.resource_link_id: each for each in links.exclude(resource_link_id="")}
    for url, item in items.items():
        name = str(item.get("resourceId") or "")
        known = by_path.get(path_of(url)) or opened.get(str(item.get("resourceLinkId")))
        if known and known.line_item_url and known.column_name == name:
            continue
        named = assignment_named(course_link.course, name)
        if known and known.resource_link_id:
            known.is_in_doubt = name not in ("", known.named) and named != known.coursework
            known.line_item_url, known.column_name = known.line_item_url or url, name
            known.save()
            continue
        if known:
            known.delete()
        if named:
            title = str(item.get("label") or "")[:254]
            links.create(coursework=named, line_item_url=url, column_name=name, title=title)
