"""Giving, changing and withdrawing extensions."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.dispatch import Signal

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.hand_ins import hand_ins
from diam_arena.site.courses.models import YEARS, Coursework
from diam_arena.site.courses.reading import on_clock
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Conflict, Refusal
from diam_arena.text import one_line

extension_changed = Signal()
"""Sent with `by`, `coursework`, `member` and the `deed` in words, so that a grade can follow."""


def _tell(by: Account, coursework: Coursework, member: Member, deed: str) -> None:
    extension_changed.send(Coursework, by=by, coursework=coursework, member=member, deed=deed)


@transaction.atomic
def give(
    by: Account, coursework: Coursework, members: Sequence[Member], until: datetime, reason: str
) -> None:
    """Give these students a deadline of their own, in place of any extension that they have."""
    competition = coursework.competition
    common, zone = coursework.deadline or competition.closes_at, competition.zone
    if common is None:
        raise Conflict("The assignment has no deadline and never closes, so there is nothing to extend.")
    if not common < until or until.year not in YEARS:
        raise Refusal(
            f"An extension must end after {on_clock(common, zone)}, which is the time that everyone has.",
            "Give a later date, with its year in four digits.",
        )
    students = set(competition.community.members.students())
    if not students.issuperset(members):
        raise Conflict("Only a student of this course who is not dropped can have an extension.")
    for member in members:
        terms = {"until": until.replace(microsecond=0), "reason": one_line(reason, 500)}
        if not coursework.extensions.filter(member=member, **terms).exists():
            coursework.extensions.update_or_create(member=member, defaults=terms)
            log_action(by, f"gave {member.key} an extension to {on_clock(until, zone)}", competition)
            _tell(by, coursework, member, f"Gave an extension to {on_clock(until, zone)}.")
    vars(coursework).pop("extended", None)


@transaction.atomic
def withdraw(by: Account, coursework: Coursework, members: Sequence[Member]) -> None:
    for extension in coursework.extensions.filter(member__in=members).select_related("member"):
        extension.delete()
        log_action(by, f"withdrew the extension of {extension.member.key}", coursework.competition)
        _tell(by, coursework, extension.member, "Withdrew the extension.")
    vars(coursework).pop("extended", None)


@transaction.atomic
def share_with_teams(by: Account, coursework: Coursework, members: Sequence[Member]) -> list[Member]:
    """Give these students' team-mates the same time, and return those who gained. None learns the reason."""
    everyone, gained = hand_ins(coursework), []
    ends = {
        each.entrant: extension.until
        for each in everyone
        if each.member in members and each.entrant and (extension := coursework.extension_of(each.member))
    }
    for each in everyone:
        own = coursework.extension_of(each.member)
        if each.entrant and (until := ends.get(each.entrant)) and not (own and own.until >= until):
            give(by, coursework, [each.member], until, own.reason if own else "")
            gained.append(each.member)
    return gained
