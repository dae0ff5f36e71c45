"""Keeps the grades in step with an assignment's extensions and its items."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import F
from django.dispatch import receiver

from diam_arena.course.feedback.pages import number
from diam_arena.course.rubric.assignment import MarkedItem
from diam_arena.site.accounts.models import Account
from diam_arena.site.courses.extensions import extension_changed
from diam_arena.site.courses.models import Coursework
from diam_arena.site.courses.rules import items_changed
from diam_arena.site.grades.decisions import note_decision, saved_grade, with_partners
from diam_arena.site.grades.models import Event, Mark, Override
from diam_arena.site.grades.rules import grading_of
from diam_arena.site.grades.snapshots import successors
from diam_arena.site.people.models import Member
from diam_arena.text import count


@receiver(extension_changed)
def _follow_extension(by: Account, coursework: Coursework, member: Member, deed: str, **_: Any) -> None:
    standing_for_it = Override.objects.filter(table__has_key="extension", grade__member=member)
    standing_for_it.filter(grade__coursework=coursework).update(is_withdrawn=True)
    if not grading_of(coursework).id:
        return
    grade = saved_grade(coursework, member)
    grade.events.create(by=by, text=deed)
    note_decision(coursework, with_partners(grade))


@receiver(items_changed)
def _follow_items(by: Account, coursework: Coursework, old: Sequence[MarkedItem], **_: Any) -> list[str]:
    return list(_carry_marks(by, coursework, old))


def _carry_marks(by: Account, coursework: Coursework, old: Sequence[MarkedItem]) -> Iterator[str]:
    """Give each mark its item's new name, and the same share of its new worth. Say what was done."""
    marks, new = Mark.objects.filter(grade__coursework=coursework), coursework.assignment.marked
    now = successors(old, new)
    for was in old:
        if not (grades := list(marks.filter(item=was.name).values_list("grade", flat=True))):
            continue
        if not (item := now.get(was.name)):
            yield f"{was.name} has {count(len(grades), 'mark')}, which will no longer count."
        elif item.name != was.name:
            marks.filter(item=item.name, grade__in=grades).delete()
            marks.filter(item=was.name).update(item=item.name)
            yield f"The {count(len(grades), 'mark')} for {was.name} will count for {item.name}."
    for item in new:
        scaled = marks.filter(item=item.name, maximum__gt=0).exclude(maximum=item.points)
        if item.points and (grades := list(scaled.values_list("grade", flat=True))):
            scaled.update(points=F("points") * item.points / F("maximum"), maximum=item.points)
            text = f"scaled to its new worth of {number(item.points)} points."
            deed = f"The mark for {item.name} was {text}"
            Event.objects.bulk_create(Event(grade_id=each, by=by, text=deed) for each in grades)
            yield f"The {count(len(grades), 'mark')} for {item.name} will be {text}"
