"""Keeps the grade of a partner, who by an override shares the work of a student who is erased."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from diam_arena.course.rubric.overrides import SET_ONCE
from diam_arena.site.courses.hand_ins import hand_in_of
from diam_arena.site.grades.decisions import saved_grade
from diam_arena.site.grades.models import Override
from diam_arena.site.people.models import Member, Place
from diam_arena.site.uploads.models import Version

_SHARED = "This was decided for the work that you shared."


class Partnership(NamedTuple):
    override: Override
    partner: Member
    version: Version
    """The work that the two are graded on."""


def partnerships_of(members: Collection[Member]) -> Iterator[Partnership]:
    """Yield the partners of these members, but for those who now have work of their own."""
    holding = Override.objects.filter(is_withdrawn=False)
    for override in holding.filter(grade__member__in=members).select_related("grade", "partner"):
        grade, partner = override.grade, override.partner
        named = holding.filter(grade__coursework=grade.coursework).exclude(version=None)
        if (
            not partner
            or named.filter(grade__member=partner)
            or hand_in_of(grade.coursework, partner).version
        ):
            continue
        given, best = named.filter(grade=grade).last(), hand_in_of(grade.coursework, grade.member).best
        for source in (given, grade.draft, best):
            if source and source.version:
                yield Partnership(override, partner, source.version)
                break


def hand_over(partnership: Partnership) -> None:
    """Make the shared work the partner's own, with the decisions on it. Their own decisions come first."""
    override, partner, version = partnership
    old, coursework = override.grade, override.grade.coursework
    new = saved_grade(coursework, partner)
    # With a place in its entrant, the work goes when the partner is erased in turn.
    past = {"competition": coursework.competition, "state": Place.State.PAST}
    partner.places.get_or_create(entrant=version.entrant, defaults=past)
    own = {key for each in new.overrides.filter(is_withdrawn=False) for key in each.table}
    left_out = {"extension", *own.intersection(SET_ONCE)}
    new.overrides.create(table={}, version=version, reason=override.reason, by=override.by)
    for each in old.overrides.filter(is_withdrawn=False).order_by("id"):
        if table := {key: value for key, value in each.table.items() if key not in left_out}:
            new.overrides.create(table=table, reason=_SHARED, by=each.by)
    for mark in old.marks.values("item", "points", "maximum", "comment", "by_id"):
        new.marks.get_or_create(item=mark["item"], defaults=dict(mark))
    if extension := coursework.extensions.filter(member=old.member).first():
        coursework.extensions.get_or_create(
            member=partner, defaults={"until": extension.until, "reason": _SHARED}
        )
    new.events.create(text="Their partner was erased, so the work that they shared is now graded as theirs.")
