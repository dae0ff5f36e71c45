"""A student's question about their released grade, and the staff's answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.grades.models import Appeal
from diam_arena.site.grades.rules import grade_of, released_grade
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Conflict, Missing, Refusal, required
from diam_arena.text import printable

LONGEST = 4000


def appeals_in(course: Course) -> QuerySet[Appeal]:
    """Return the appeals, the oldest first, less the open ones of those who are no longer students."""
    is_shown = Q(grade__member__in=course.community.members.students()) | ~Q(answered_at=None)
    found = Appeal.objects.filter(is_shown, grade__coursework__in=course.assignments())
    return found.order_by("id")


@contextmanager
def giving_back(text: str) -> Iterator[str]:
    """Yield a question or an answer. If the block refuses it, its writer gets the words back."""
    try:
        yield text
    except Refusal as refusal:
        refusal.typed = printable(text).strip()[: 2 * LONGEST]
        raise


def _checked(text: str, what: str) -> str:
    if not (text := printable(text.replace("\r\n", "\n")).strip()):
        raise Refusal(f"The {what} is empty.", "Write it first.")
    if len(text) > LONGEST:
        raise Refusal(f"The {what} has {len(text):,} characters.", f"Shorten it to {LONGEST:,}.")
    return text


@transaction.atomic
def ask(member: Member, coursework: Coursework, question: str) -> None:
    grade = released_grade(member, coursework)
    if not (grade and grade.released):
        raise Conflict("You have no grade to ask about yet.", "Ask once it is released.")
    if grade.appeals.filter(answered_at=None).exists():
        raise Conflict("Your last question is waiting for its answer.", "To reword it, take it back first.")
    grade.appeals.create(question=_checked(question, "question"), points=grade.released.points)


@transaction.atomic
def take_back(member: Member, coursework: Coursework) -> None:
    grade = grade_of(coursework, member)
    if not (grade.id and grade.appeals.filter(answered_at=None).delete()[0]):
        raise Conflict("You have no question that is waiting for an answer.")


@transaction.atomic
def answer(by: Account, coursework: Coursework, member: Member, number: int, text: str) -> None:
    appeal = required(
        Appeal.objects.filter(grade__coursework=coursework, grade__member=member),
        Missing("appeal", "The student may have taken it back."),
        id=number,
    )
    # This write comes first, so that an outdated page is the one to refuse, and gives the words back.
    appeal.grade.events.create(by=by, text="Answered an appeal.")
    if appeal.answered_at:
        raise Conflict(f"{appeal.answered_by or 'Someone'} has answered this already, so yours was not sent.")
    appeal.answer, appeal.answered_by, appeal.answered_at = _checked(text, "answer"), by, timezone.now()
    appeal.save()
    log_action(by, f"answered an appeal by {member.key}", coursework.competition)
