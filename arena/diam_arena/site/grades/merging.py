"""What becomes of marks, overrides, appeals and extensions when a roster's row changes its account."""

from django.dispatch import receiver

from diam_arena.site.grades.decisions import note_decision
from diam_arena.site.grades.models import Grade, Mark, Override, Snapshot
from diam_arena.site.people import records
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Conflict


@receiver(records.merging)
def _merge(row: Member, own: Member, **_: object) -> None:
    """Give a person's own record whatever the row has for an assignment in which both have something."""
    for extension in row.extensions.all():
        if other := own.extensions.filter(coursework=extension.coursework_id).first():
            min(extension, other, key=lambda each: each.until).delete()
    for grade in row.grades.select_related("coursework__competition"):
        competition = grade.coursework.competition
        kept = own.grades.filter(coursework=grade.coursework).first()
        has_the_work = bool(row.entrant_in(competition)) and not own.entrant_in(competition)
        for snapshot in grade.coursework.snapshots.all():
            if has_the_work or own.key not in snapshot.students:
                _swap(snapshot, row.key, own.key)
        if kept:
            _merge_grades(grade, kept, takes_outcomes=has_the_work or kept.draft_id is None)


def _swap(snapshot: Snapshot, one: str, other: str) -> None:
    keys = {one: other, other: one}
    snapshot.students = {keys.get(key, key): student for key, student in snapshot.students.items()}
    snapshot.save(update_fields=["students"])


def _merge_grades(gone: Grade, kept: Grade, *, takes_outcomes: bool) -> None:
    if clash := _clash(gone, kept):
        raise Conflict(
            f"In {gone.coursework.competition.title}, this row and the account {kept.member.account} "
            f"have {clash}.",
            "A teacher must take one of them back first, so that it is clear which counts.",
        )
    gone.marks.exclude(item__in=kept.marks.values("item")).update(grade=kept)
    for rows in (gone.overrides, gone.appeals, gone.events):
        rows.update(grade=kept)
    if takes_outcomes:
        kept.draft, kept.released = gone.draft, gone.released
        kept.attention, kept.looked_at = gone.attention, gone.looked_at
    kept.revision = max(kept.revision, gone.revision) + 1
    kept.save()
    gone.delete()
    if kept.marks.exists() or kept.overrides.exists():
        note_decision(kept.coursework, [kept.member])


def _clash(one: Grade, other: Grade) -> str:
    """Say what two grades of one person have that cannot both count, or nothing."""
    for mark in one.marks.all():
        if other.marks.filter(item=mark.item).exclude(points=mark.points, maximum=mark.maximum).exists():
            return f"different marks for {mark.item}"
    first, second = (
        {key for override in each.overrides.filter(is_withdrawn=False) for key in override.settings}
        for each in (one, other)
    )
    return f"an override of {min(first & second)} each" if first & second else ""


def left_behind(member: Member) -> list[str]:
    """Say which of the staff's decisions stay with the wrong person, when their row is taken from them."""
    marks = Mark.objects.filter(grade__member=member)
    overrides = Override.objects.filter(grade__member=member, is_withdrawn=False)
    decisions = [
        *((each.grade, f"mark for {each.item}") for each in marks),
        *((each.grade, f"override ({each.summary})") for each in overrides),
    ]
    return [
        f"In {grade.coursework.competition.title}, the {what} stays with the account {member.account}."
        for grade, what in decisions
    ]
