"""The staff's marks for the rubric's other items, typed or from a sheet."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction

from diam_arena.course.feedback.pages import number
from diam_arena.course.rubric import fields
from diam_arena.course.rubric.assignment import MarkedItem
from diam_arena.course.rubric.marks import marks_in
from diam_arena.errors import InputError
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.hand_ins import HandIn, hand_ins
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades.decisions import note_decision, saved_grade, with_partners
from diam_arena.site.grades.models import Mark
from diam_arena.site.refusals import Missing, Refusal
from diam_arena.text import count, one_line

LONGEST_COMMENT = 500


class Entry(NamedTuple):
    """One student's mark as it was typed."""

    student: HandIn
    points: str
    """The points. An empty text takes the mark away."""
    comment: str
    replaces: str | None
    """The `text_of` the mark that the marker saw, or None if this may replace any."""


@dataclass
class Marked:
    changed: int = 0
    problems: list[str] = field(default_factory=list)
    """A sentence for each mark that was not saved."""


def _text(points: str, comment: str) -> str:
    return one_line(f"{points} ({comment})" if comment.strip() else points, 2 * LONGEST_COMMENT)


def text_of(mark: Mark | None) -> str:
    return _text(mark.points_text, mark.comment) if mark else ""


def item_named(coursework: Coursework, name: str) -> MarkedItem:
    for item in coursework.assignment.marked:
        if item.name == name:
            return item
    raise Missing("item to mark", "The assignment may have been edited. Look under Marks.")


def marks_for(coursework: Coursework, item: MarkedItem) -> dict[int, Mark]:
    """Return an item's marks, by the member's id."""
    found = Mark.objects.filter(grade__coursework=coursework, item=item.name).select_related("grade", "by")
    return {each.grade.member_id: each for each in found}


def _read(entry: Entry, item: MarkedItem) -> Mark | None:
    """Return the mark that was typed, unsaved. Raises ValueError."""
    comment = one_line(entry.comment, LONGEST_COMMENT)
    if not entry.points.strip():
        if comment:
            raise ValueError("a comment needs points. To take a mark away, empty both.")
        return None
    if (points := fields.points(entry.points)) > item.points:
        raise ValueError(f"{item.name} is worth {number(item.points)} points.")
    return Mark(item=item.name, points=points, maximum=item.points, comment=comment)


@transaction.atomic
def save_marks(by: Account, coursework: Coursework, item: MarkedItem, entries: Iterable[Entry]) -> Marked:
    """Save the marks that were changed. One that someone else has changed meanwhile stays as it is."""
    marks, result, members = marks_for(coursework, item), Marked(), []
    for entry in entries:
        name, old = entry.student.name, marks.get(entry.student.member.id)
        typed = _text(entry.points, entry.comment)
        if typed == entry.replaces:
            continue
        try:
            new = _read(entry, item)
        except ValueError as error:
            result.problems.append(f'{name}, "{typed}": {error}')
            continue
        if text_of(new) == text_of(old):
            continue
        if entry.replaces not in (None, text_of(old)):
            now = f'{old.by or "someone"} has given "{text_of(old)}"' if old else "the mark was taken away"
            result.problems.append(f'{name}, "{typed}": {now}.')
            continue
        grade = saved_grade(coursework, entry.student.member)
        if old:
            old.delete()
        if new:
            new.grade, new.by = grade, by
            new.save()
        was = f' It was "{text_of(old)}".' if old else ""
        deed = f'Marked {item.name}: "{text_of(new)}".' if new else f"Took away the mark for {item.name}."
        grade.events.create(by=by, text=deed + was)
        members += with_partners(grade)
        result.changed += 1
    if members:
        note_decision(coursework, members)
        log_action(by, f"changed {count(result.changed, 'mark')} for {item.name}", coursework.competition)
    return result


def save_sheet(
    by: Account, coursework: Coursework, item: MarkedItem, name: str, data: bytes, *, may_replace: bool
) -> Marked:
    """Save the marks in a sheet. An empty cell changes nothing."""
    try:
        given = marks_in(data, one_line(name), item)
    except InputError as error:
        raise Refusal(error.cause, error.cure) from None
    students = {each.id: each for each in hand_ins(coursework)}
    entries = [
        Entry(students[key], number(mark.points), mark.comment, None if may_replace else "")
        for key, mark in given.items()
        if key in students
    ]
    result = save_marks(by, coursework, item, entries)
    if unknown := sorted(given.keys() - students.keys()):
        result.problems.append(f"No student has these ids: {one_line(', '.join(unknown), 300)}.")
        if any(key.lstrip("0") in unknown for key in students):
            result.problems.append("A spreadsheet drops an id's leading zeros, unless its column is text.")
    return result
