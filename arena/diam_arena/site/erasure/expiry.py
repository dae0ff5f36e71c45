"""A course that erases itself some time after its end, once its teachers have long been warned."""

from datetime import date, timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Course
from diam_arena.site.erasure import rules
from diam_arena.site.erasure.models import Expiry
from diam_arena.site.grades.models import Appeal
from diam_arena.site.refusals import Conflict
from diam_arena.site.uploads.models import Version

WARNING = timedelta(days=30)
"""How long the warning must stand, after a teacher first saw it and while the server runs."""
AFTER_A_BREAK = timedelta(days=7)
"""How much of that is still to come after the server was down for a day, or an old backup was restored."""
COUNTED_EVERY = timedelta(minutes=10)
_LONGEST_GAP = 3 * COUNTED_EVERY


@transaction.atomic
def set_expiry(by: Account, course: Course, days: int | None) -> None:
    """Have a course erased that many days after its last, or with None never. Any warning begins again."""
    if days is not None and course.ends_on is None:
        raise Conflict("The course has no last day to count from.", "Set one in its settings first.")
    old = Expiry.objects.filter(course=course)
    if old.values_list("days", flat=True).first() != days:
        old.delete()
        if days is not None:
            Expiry.objects.create(course=course, days=days)
        when = "never" if days is None else f"{days} days after its end"
        log_action(by, f"set the course to erase itself {when}", course.community)


def kept_until(expiry: Expiry) -> date | None:
    """Return the last day on which the course is kept. Any use after its last day counts as a later end."""
    course, days = expiry.course, timedelta(expiry.days)
    if end := course.ends_on:
        competitions = course.community.competitions.all()
        uses = (
            competitions.aggregate(last=Max("closes_at")),
            Version.objects.uploaded()
            .filter(entrant__competition__in=competitions)
            .aggregate(last=Max("uploaded_at")),
            Appeal.objects.filter(grade__coursework__competition__in=competitions).aggregate(
                last=Max("asked_at")
            ),
        )
        end = max([end, *(timezone.localdate(each["last"], course.zone) for each in uses if each["last"])])
    return end + days if end and end < date.max - days - WARNING else None


def _today(expiry: Expiry) -> date:
    return timezone.localdate(timezone=expiry.course.zone)


def earliest_day(expiry: Expiry) -> date | None:
    """Return the first day on which the course can be erased."""
    if not (until := kept_until(expiry)):
        return None
    left = WARNING - (expiry.stood if expiry.warned_of == until else timedelta())
    return max(until + timedelta(1), timezone.localdate(timezone.now() + left, expiry.course.zone))


def warnings_for(account: Account) -> list[Expiry]:
    """Return the warnings that an account must be shown, and note that a teacher has now seen them."""
    found = []
    for expiry in Expiry.objects.exclude(warned_of=None).select_related("course__community"):
        if expiry.warned_of != kept_until(expiry):
            continue
        teachers = expiry.course.community.members.teachers()
        is_teacher = teachers.filter(account=account).exists()
        if not expiry.counted_at and (is_teacher or (account.is_organiser and not teachers.exists())):
            expiry.counted_at = timezone.now()
            Expiry.objects.filter(id=expiry.id, warned_of=expiry.warned_of).update(counted_at=timezone.now())
        if is_teacher or account.is_organiser:
            found.append(expiry)
    return found


@transaction.atomic
def count_down() -> None:
    """Put up the warnings that are due, and erase each course whose time and warning are both over."""
    now = timezone.now()
    for expiry in Expiry.objects.select_related("course__community"):
        until = kept_until(expiry)
        due = until if until and _today(expiry) + WARNING >= until else None
        if due != expiry.warned_of:
            expiry.warned_of, expiry.counted_at, expiry.stood = due, None, timedelta()
            expiry.save()
        elif due and expiry.counted_at:
            gap = now - expiry.counted_at
            if timedelta() <= gap <= _LONGEST_GAP:
                expiry.stood += gap
            elif abs(gap) > timedelta(days=1):
                expiry.stood = min(expiry.stood, WARNING - AFTER_A_BREAK)
            expiry.counted_at = now
            expiry.save()
            if expiry.stood >= WARNING and _today(expiry) > due:
                rules.begin(None, expiry.course.community, ", as it was set to be after its end")
