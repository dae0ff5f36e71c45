"""A student's question about their released grade, and the staff's answer."""

from django.db import transaction
from django.db.models import QuerySet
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
    """Return the appeals of those who are students now, the oldest first."""
    found = Appeal.objects.filter(
        grade__coursework__in=course.assignments(), grade__member__in=course.community.members.students()
    )
    return found.order_by("id")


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
