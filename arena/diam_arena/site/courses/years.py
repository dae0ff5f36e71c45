"""A course from year to year: making one, changing its settings, and copying it."""

from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Q

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.competitions.rules import house_bots, set_house_bots
from diam_arena.site.courses import reading, rules
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.courses.private_files import give_files
from diam_arena.site.people.rules import copy_staff
from diam_arena.site.refusals import Conflict, Refusal


@transaction.atomic
def make_course(by: Account, course: Course) -> Course:
    """Save a new course. Its students come in by its roster, until its teacher chooses otherwise."""
    course.slug = rules.checked_slug(course.slug)
    if Course.objects.filter(slug=course.slug).exists():
        raise Conflict(f"Another course has the short name {course.slug}.", "Choose another.")
    if course.community_id is None:
        course.community = Community.objects.create(admission=Community.Admission.ROSTER)
    course.save()
    log_action(by, f"made the course {course.title}", course.community)
    return course


def course_around(by: Account, competition: Competition) -> Course:
    """Return a competition's course. One that has none becomes a course of one, with its own people."""
    if found := Course.objects.filter(community=competition.community_id).first():
        return found
    course = Course(title=competition.title, time_zone=competition.time_zone, community=competition.community)
    course.slug = _free_slug(Course, competition.slug)
    return make_course(by, course)


@transaction.atomic
def change_course(by: Account, course: Course, admission: str) -> None:
    """Save a course's settings. In a new time zone every date stays the same moment."""
    old = Course.objects.get(id=course.id)
    course.save(update_fields=["title", "time_zone", "ends_on"])
    if old.time_zone != course.time_zone:
        for each in (*course.assignments(), *course.assignments(removed=True)):
            each.text = reading.rewritten(each.text, each.deadline, course.zone)
            each.save(update_fields=["text"])
        course.community.competitions.update(time_zone=course.time_zone)
    labels = {"title": "title", "time_zone": "time zone", "ends_on": "last day"}
    changes = [
        f"{label} to {getattr(course, name) or 'none'}"
        for name, label in labels.items()
        if getattr(old, name) != getattr(course, name)
    ]
    if old.community.admission != admission:
        Community.objects.filter(id=course.community_id).update(admission=admission)
        changes.append(f"admission to {admission}")
    if changes:
        log_action(by, f"changed the course's {'; '.join(changes)}", course.community)


def moved(moment: datetime | None, days: int, zone: ZoneInfo) -> datetime | None:
    """Return the same time on the clock, some days later.

    Where the clocks change then, so that it comes twice or never, the later reading holds.
    """
    if moment is None:
        return None
    later = moment.astimezone(zone) + timedelta(days=days)
    return max(later.replace(fold=fold).astimezone(UTC) for fold in (0, 1))


def opening_of(coursework: Coursework) -> datetime | None:
    """Return when an assignment opened, so that its copy does not open a year early.

    One with no such date opened when it was made. If that is unknown, or after its end, it gets two weeks.
    """
    competition = coursework.competition
    if competition.opens_at:
        return competition.opens_at
    made = competition.actions.order_by("id").first()
    end = min(filter(None, (coursework.deadline, competition.closes_at)), default=None)
    if made and not (end and end <= made.at):
        return made.at.replace(second=0, microsecond=0)
    return end and end - timedelta(weeks=2)


def first_day(course: Course) -> date | None:
    """Return the earliest of a course's dates, on its own clock."""
    moments = [
        at for c in course.assignments() for at in (opening_of(c), c.deadline, c.competition.closes_at)
    ]
    days = [*(at.astimezone(course.zone).date() for at in moments if at), course.ends_on]
    return min(filter(None, days), default=None)


@transaction.atomic
def copy_course(by: Account, old: Course, slug: str, title: str, days: int, staff: Collection[int]) -> Course:
    """Copy a course with its assignments, `days` later. It has new seeds and no students.

    `staff` has the ids of the members who come along, besides the one who copies it.
    """
    try:
        course = Course(slug=slug, title=title, time_zone=old.time_zone)
        course.ends_on = old.ends_on and old.ends_on + timedelta(days=days)
        course.community = Community.objects.create(admission=old.community.admission)
        make_course(by, course)
        copy_staff(old.community.members.filter(Q(id__in=staff) | Q(account=by)), course.community)
        for each in old.assignments():
            _copy_assignment(each, course, days)
    except OverflowError:
        raise Refusal("That would move the dates too far.", "Check the year.") from None
    log_action(
        by, f"copied the course from {old.title}, with its dates moved by {days} days", course.community
    )
    return course


def _copy_assignment(old: Coursework, course: Course, days: int) -> None:
    was, zone = old.competition, course.zone
    own_part = was.slug.removeprefix(f"{old.course.slug}-") if was.slug != old.course.slug else ""
    competition = Competition.objects.create(
        slug=_free_slug(Competition, f"{course.slug}-{own_part}".rstrip("-")),
        community=course.community,
        time_zone=course.time_zone,
        opens_at=moved(opening_of(old), days, zone),
        closes_at=moved(was.closes_at, days, zone),
        **{name: getattr(was, name) for name in _SAME_NEXT_YEAR},
    )
    set_house_bots(competition, house_bots(was))
    text = reading.rewritten(old.text, moved(old.deadline, days, zone), zone)
    new = Coursework.objects.create(competition=competition, text=text, copied_from=old)
    give_files(new, old.private_files.all(), {})


_SAME_NEXT_YEAR = ("title", "description", "rules", "languages", "anchor", "is_public", "team_size")


def _free_slug(model: type[Course] | type[Competition], wanted: str) -> str:
    ends = ("" if number == 1 else f"-{number}" for number in count(1))
    slugs = (wanted[: rules.LONGEST_SLUG - len(end)].rstrip("-") + end for end in ends)
    return next(slug for slug in slugs if not model.objects.filter(slug=slug).exists())
