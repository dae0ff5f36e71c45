"""Asking for an erasure, and saying first what will go. The runner does the rest, in work.py."""

from collections.abc import Iterator
from datetime import datetime

from django.conf import settings
from django.db import transaction

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community, Competition, new_secret
from diam_arena.site.erasure import notes
from diam_arena.site.erasure.mentions import words_that_stay
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.erasure.subjects import Person, Target, competitions_in, kind_of, target_of
from diam_arena.site.grades.models import Grade
from diam_arena.site.lti.models import MemberLink
from diam_arena.site.people.members import is_last_teacher
from diam_arena.site.people.models import Member
from diam_arena.site.rounds.models import Round
from diam_arena.site.uploads.models import Version
from diam_arena.text import count

_EXPORT = "First export any grades that you must keep."


def name_of(target: Target) -> str:
    if isinstance(target, Account):
        return f"the account {target.username}"
    if isinstance(target, Member):
        return f"{target.name} from {target.community.home.title}"
    return _title_of(target)


def _title_of(target: Target) -> str:
    """Say what is erased, without a person's name."""
    if isinstance(target, Account):
        return "an account"
    if isinstance(target, Member):
        return f"a student of {target.community.home.title}"
    if isinstance(target, Competition):
        return f"the assignment {target.title}"
    return f"the {'course' if target.is_course else 'competition'} {target.home.title}"


def mark_of(target: Target) -> list[object]:
    """Return what tells a target again after a restore. An id alone may by then be another's."""
    if isinstance(target, Account):
        return [kind_of(target), target.id, target.date_joined.isoformat()]
    if isinstance(target, Member):
        return [kind_of(target), target.id, target.key]
    return [kind_of(target), target.id, (target.home if isinstance(target, Community) else target).slug]


def come_back() -> list[Target]:
    """Return what was erased, and has been brought back by a restore."""
    under_way = set(Erasure.objects.filter(finished_at=None).values_list("kind", "number"))
    marks = (each for each in notes.noted(settings.SITE_FOLDER, "erased") if tuple(each[:2]) not in under_way)
    return [target for mark in marks if (target := target_of(*mark[:2])) and mark_of(target) == mark]


def losses(target: Target, *, with_paths: bool) -> list[str]:
    """Say what an erasure would take, and what would stay. Only organisers are told the server's paths."""
    own = _of_person(Person(target)) if isinstance(target, Account | Member) else _of_competitions(target)
    return [*own, "This cannot be undone.", *backups_holding(with_paths=with_paths)]


def _of_person(person: Person) -> Iterator[str]:
    if person.is_whole:
        yield "The account goes, with its name, address, tokens and games as a visitor."
    for member in person.members:
        title = member.community.home.title
        yield f"Their record in {title} goes, with their name, address and any extensions."
        if member.roster_id:
            yield f"Their id there is {member.roster_id}."
        if MemberLink.objects.filter(member=member).exists():
            yield "The course's platform keeps any grades that it was sent, and no withdrawal reaches them."
            yield "While they are in its course, their next click or a fetch of the roster adds them as new."
        if is_last_teacher(member):
            yield f"{title} will have no teacher."
    if uploads := person.versions.count():
        yield f"Their code goes ({count(uploads, 'upload')}), with its checks, scores, logs and info."
    if person.needed:
        yield f"Someone else is graded on {count(len(person.needed), 'upload')} of theirs, which will stay."
    for each in person.partnerships:
        yield f"{each.partner.name} is their partner, and keeps the shared work and the grade for it."
    for word, texts in words_that_stay(person.names, person.members):
        yield f'"{word}" may be an ordinary word, so it stays in {count(texts, "text")} that others wrote.'
    if grades := Grade.objects.filter(member__in=person.members).count():
        yield f"Their grades go ({count(grades, 'assignment')}), with feedback, marks and appeals."
        yield _EXPORT
    if person.entrants:
        yield 'Their games stay in rivals\' records and tables, under a name like "Erased 1".'
    for round in Round.objects.filter(entries__version__in=person.versions, finished_at=None).distinct():
        yield f"{round.name} has begun, and will go on without them."
    for team in person.teams:
        yield f"The team {team.name} has another member, so it keeps its work, with all they wrote in it."
    if person.account and not person.is_whole:
        yield f"The account {person.account.username} stays, with all that it has elsewhere."
        if person.account.platform_links.exists():
            yield (
                "It keeps the course platform's id for them, until an organiser erases it. "
                "Take them off the platform's course too, or their next visit from there adds them again."
            )


def _of_competitions(target: Competition | Community) -> Iterator[str]:
    competitions = competitions_in(target)
    uploads = Version.objects.uploaded().kept().filter(entrant__competition__in=competitions).count()
    if titles := ", ".join(competitions.order_by("id").values_list("title", flat=True)):
        yield f"All of {titles} goes: {count(uploads, 'upload')}, and every game, table and log."
    if Grade.objects.filter(coursework__competition__in=competitions).exists():
        yield "Every grade goes, with feedback, marks and appeals."
        yield _EXPORT
    if isinstance(target, Community):
        people = count(target.members.listed().count(), "record")
        yield f"Its list of people goes ({people}). Their accounts stay, until an organiser erases them."
    else:
        yield "The course keeps its people and its other assignments."
    if competitions.filter(coursework__copies__isnull=False).exists():
        yield "Later years' code can no longer be compared with this year's."


def backups_holding(before: datetime | None = None, *, with_paths: bool) -> Iterator[str]:
    found = notes.backups(settings.SITE_FOLDER, before)
    for path, made_at in found:
        which = f"The backup {path}," if with_paths else "An organiser's backup,"
        yield f"{which} of {made_at:%Y-%m-%d %H:%M} UTC, still holds whatever the site had then."
    lead = "Backups are not changed, and nor are" if found else "The site knows of no backup. It cannot reach"
    yield f"{lead} copies made by other means, or what people have downloaded."
    if found and with_paths:
        yield notes.RESTORING


@transaction.atomic
def begin(by: Account | None, target: Target, why: str = "") -> Erasure:
    """Ask for an erasure, unless it is under way. A person is shut out at once, which ends their work."""
    if known := Erasure.objects.filter(kind=kind_of(target), number=target.id, finished_at=None).first():
        return known
    if isinstance(target, Account):
        target.is_active = False
        target.set_unusable_password()
        target.save()
    elif isinstance(target, Member):
        target.is_dropped, target.invitation = True, new_secret()
        target.save()
    home = target.community if isinstance(target, Member | Competition) else None
    title = _title_of(target)
    log_action(by, f"erased {title}{why}", home)
    return Erasure.objects.create(kind=kind_of(target), number=target.id, title=title, community=home, by=by)
