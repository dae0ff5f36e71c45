"""What staff decide about one student: overrides, games to play again, and what has been looked at."""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from diam_arena.config import read_table
from diam_arena.course.rubric import overrides as rubric
from diam_arena.errors import InputError
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.courses import extensions
from diam_arena.site.courses.hand_ins import HandIn, hand_in_of, hand_ins
from diam_arena.site.courses.models import Coursework
from diam_arena.site.courses.reading import on_clock
from diam_arena.site.grades.models import Grade, Likeness, Override
from diam_arena.site.grades.rules import grade_of, grading_of
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Conflict, Refusal
from diam_arena.site.uploads.models import Version
from diam_arena.text import one_line

LONGEST_REASON = 500


def saved_grade(coursework: Coursework, member: Member) -> Grade:
    return Grade.objects.get_or_create(coursework=coursework, member=member)[0]


def note_decision(coursework: Coursework, members: Iterable[Member]) -> int:
    """Have the runner work these students' grades out again, and return the decision's number."""
    grading = grading_of(coursework)
    grading.decisions += 1
    grading.has_given_up = False
    grading.save()
    coursework.grades.filter(member__in=members).update(decision=grading.decisions)
    return grading.decisions


def _log(by: Account, grade: Grade, deed: str, detail: str = "") -> None:
    """Write a deed in the student's history. The site's log gets it without the staff's words."""
    grade.events.create(by=by, text=f"{deed.capitalize()}{f': {detail}' if detail else '.'}")
    log_action(by, f"{deed} for {grade.member.key}", grade.coursework.competition)


def student_with_id(coursework: Coursework, key: object) -> HandIn:
    for each in hand_ins(coursework):
        if each.id == str(key):
            return each
    raise Refusal(f'No student has the id "{one_line(str(key))}".', "Take it from the list of grades.")


def student_meant(coursework: Coursework, key: object, member: object) -> Member:
    """Return whom an override's `id` and `member` name. Each member of a team has a row of their own."""
    student = student_with_id(coursework, key)
    mate = student if member is None else student_with_id(coursework, member)
    if mate.member != student.member and not (mate.entrant and mate.entrant == student.entrant):
        raise Refusal(
            f"{mate.name} is not in a team with {student.name}.", "Give their own id, and no member."
        )
    return mate.member


def _as_stored(written: Mapping[str, object]) -> dict[str, object]:
    """Return the keys that are set, with values that JSON and TOML both hold as they are."""
    return {
        key: value if isinstance(value, bool) else one_line(str(value), 10 * LONGEST_REASON)
        for key, value in written.items()
        if value is not None and value is not False
    }


def _checked(table: Mapping[str, object]) -> rubric.Override:
    """Read an override as `grade` would."""
    if not table.get("reason"):
        raise Refusal("An override needs a reason.", "Write one: the student sees it.")
    if len(str(table["reason"])) > LONGEST_REASON:
        raise Refusal("The reason is too long.", f"Shorten it to {LONGEST_REASON} characters.")
    as_file = {"file" if key == "version" else key: value for key, value in table.items()}
    try:
        return read_table(rubric.Override, as_file | {"id": "student"}, "The override")
    except InputError as error:
        raise Refusal(error.cause, error.cure) from None


def uploads_of(coursework: Coursework, member: Member) -> dict[str, Version]:
    """Return all that the student's entrants have uploaded, past teams' too, the newest first.

    Each goes by its name, like v2. If they are of several entrants, the name says whose it is.
    """
    entrants = member.places.values("entrant")
    found = Version.objects.entered_in(coursework.competition).uploaded().kept().filter(entrant__in=entrants)
    uploads = list(found.select_related("entrant").defer("steps", "detail").order_by("-id"))
    if len({each.entrant_id for each in uploads}) > 1:
        return {f"v{each.number} of {each.entrant.name}": each for each in uploads}
    return {f"v{each.number}": each for each in uploads}


def _version(coursework: Coursework, member: Member, written: object) -> Version:
    """Find an upload by its name, by a file's name that only it has, or by its id, which is a number."""
    uploads, text = uploads_of(coursework, member), one_line(str(written))
    for name, each in uploads.items():
        if (each.id == written) if isinstance(written, int) else name in (text, f"v{text}"):
            return each
    if len(named := [each for each in uploads.values() if each.file_name == text]) == 1:
        return named[0]
    raise Refusal(
        f'"{text}" is none of their uploads, and the site grades only what was uploaded to it.',
        f"Give the upload's id as version in the API, or its name, like {next(iter(uploads), 'v1')}.",
    )


def _holding(coursework: Coursework) -> QuerySet[Override]:
    return Override.objects.filter(grade__coursework=coursework, is_withdrawn=False)


def _partner(coursework: Coursework, member: Member, written: object) -> Member:
    partner, own = student_with_id(coursework, written), hand_in_of(coursework, member)
    has_work = _holding(coursework).filter(grade__member=partner.member).exclude(version=None).exists()
    if partner.version or has_work or not own.version:
        raise Conflict(
            "A partner is someone who handed nothing in, and shares the work of someone who did.",
            "Set their points instead.",
        )
    if _holding(coursework).filter(partner=partner.member).exists():
        raise Conflict(f"{partner.name} is already a partner.", "Withdraw that override first.")
    return partner.member


def _extend(by: Account, coursework: Coursework, member: Member, given: rubric.Override) -> Override:
    """Give an extension, with an override that stands for it until it is changed or withdrawn."""
    assert given.extension is not None
    if not isinstance(given.extension, timedelta):
        until = given.extension.replace(tzinfo=given.extension.tzinfo or coursework.competition.zone)
    elif common := coursework.deadline or coursework.competition.closes_at:
        until = common + given.extension
    else:
        raise Conflict("The assignment has no deadline and never closes, so there is nothing to extend.")
    extensions.give(by, coursework, [member], until, given.reason)
    grade, table = (
        saved_grade(coursework, member),
        {"extension": on_clock(until, coursework.competition.zone)},
    )
    held = grade.overrides.filter(is_withdrawn=False, table__has_key="extension").first()
    return held or grade.overrides.create(table=table, reason=given.reason, by=by)


@transaction.atomic
def add_override(
    by: Account, coursework: Coursework, member: Member, written: Mapping[str, object], *, has_seen_all: bool
) -> Override:
    """Add an override with the keys of an [[override]] but `id`. An extension is one like any other.

    It replaces any that sets the same thing, unless that is another's which its author has not seen.
    """
    if written.get("file") is not None:
        if written.get("version") is not None:
            raise Refusal("An override cannot have both file and version.", "Give one.")
        written = {**written, "file": None, "version": written["file"]}
    table = _as_stored(written)
    given = _checked(table)
    if given.handed_in and not coursework.deadline:
        raise Conflict("The assignment has no deadline, so handed_in changes nothing.", "Use late_by.")
    extension = _extend(by, coursework, member, given) if "extension" in table else None
    table = {key: value for key, value in table.items() if key not in ("reason", "extension")}
    if extension and not table:
        return extension
    table |= {key: getattr(given, key) for key in ("points", "extra") if key in table}
    override = Override(grade=saved_grade(coursework, member), reason=given.reason, by=by)
    if "version" in table:
        if shared := _holding(coursework).filter(partner=member).first():
            raise Conflict(
                f"{member.name} shares the work of {shared.grade.member.name}, as their partner.",
                f"Withdraw override {shared.id} first.",
            )
        del table["version"]
        override.version = _version(coursework, member, written["version"])
    if "partner" in table:
        override.partner = _partner(coursework, member, table.pop("partner"))
    override.table = table
    for other in override.grade.overrides.filter(is_withdrawn=False):
        if (other.settings, other.reason) == (override.settings, override.reason):
            return other
        if other.settings.keys() & override.settings.keys() & {*rubric.SET_ONCE, "version"}:
            _replace(by, other, override, has_seen_all)
    override.save()
    _note_override(by, override, "added an override")
    return override


def _replace(by: Account, old: Override, new: Override, has_seen_all: bool) -> None:
    if (old.by != by and not has_seen_all) or old.settings.keys() - new.settings.keys():
        raise Conflict(
            f"Override {old.id}, by {old.by or 'someone'}, already sets {old.summary}.", "Withdraw it first."
        )
    withdraw_override(by, old)


@transaction.atomic
def withdraw_override(by: Account, override: Override) -> None:
    if not Override.objects.filter(id=override.id, is_withdrawn=False).update(is_withdrawn=True):
        raise Conflict("That override has been withdrawn already.")
    if "extension" in override.table:
        extensions.withdraw(by, override.grade.coursework, [override.grade.member])
    else:
        _note_override(by, override, "withdrew an override")


def _note_override(by: Account, override: Override, deed: str) -> None:
    grade = override.grade
    _log(by, grade, deed, f"{override.summary}. {override.reason}")
    note_decision(grade.coursework, [*with_partners(grade), *filter(None, [override.partner])])


def with_partners(grade: Grade) -> list[Member]:
    """Return the student, and those whom an override lets share their grade."""
    shared = grade.overrides.filter(is_withdrawn=False).select_related("partner")
    return [grade.member, *(each.partner for each in shared if each.partner)]


@transaction.atomic
def play_again(by: Account, coursework: Coursework, member: Member) -> None:
    """Have the student's bot checked and played anew. The new games count, for their team too."""
    grade = grade_of(coursework, member)
    if not (grade.draft and grade.draft.version_id):
        raise Conflict("No work of theirs has been graded, so there is nothing to play again.")
    if grade.replay:
        raise Conflict("Their games are being played again already.")
    team = list(coursework.grades.filter(draft__version=grade.draft.version_id).select_related("member"))
    number = note_decision(coursework, [each for mate in team for each in with_partners(mate)])
    coursework.grades.filter(id__in=[each.id for each in team]).update(replay=number)
    for each in team:
        _log(by, each, "had the games played again")


@transaction.atomic
def mark_looked_at(by: Account, coursework: Coursework, member: Member, reasons: list[str]) -> None:
    """Take these reasons off the list of who needs a look, or with none, put them all back.

    A reason that comes up later is still shown.
    """
    grade = saved_grade(coursework, member)
    looked_at = [*dict.fromkeys([*grade.looked_at, *reasons])] if reasons else []
    if looked_at != grade.looked_at:
        grade.looked_at = looked_at
        grade.save(update_fields=["looked_at"])
        _log(by, grade, "took a look" if reasons else "asked for another look", " ".join(reasons))


@transaction.atomic
def mark_likeness(by: Account, likeness: Likeness, *, is_looked_at: bool) -> None:
    if not Likeness.objects.filter(id=likeness.id, is_looked_at=not is_looked_at).update(
        is_looked_at=is_looked_at
    ):
        return
    deed = "took a look at similar code" if is_looked_at else "asked for another look at similar code"
    for member in filter(None, [likeness.member, None if likeness.source else likeness.other]):
        _log(by, saved_grade(likeness.coursework, member), deed)
