"""What a teacher does to one person's record: adding, correcting, moving, dropping and giving a role."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from diam_arena.site.access import CommunityVisit
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.names import checked_name, is_among
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community, new_secret
from diam_arena.site.people import places, records
from diam_arena.site.people.models import Entrant, Member, Role
from diam_arena.site.people.roster_file import LONGEST_ID, Person
from diam_arena.site.refusals import Conflict, Missing, Refusal, required
from diam_arena.submissions.layouts.listed import OFF_ROSTER
from diam_arena.text import one_line


def member_numbered(community: Community, number: int) -> Member:
    return required(community.members.listed(), Missing("person here", "Look under People."), id=number)


def account_named(name: str) -> Account:
    name, accounts = Account.normalize_username(one_line(name, 200)), Account.objects
    if found := accounts.filter(username=name).first() or accounts.filter(username__iexact=name).first():
        return found
    raise Missing(f'account as "{name}"', "Check its spelling, or have them sign up first.")


def _checked(community: Community, person: Person, member: Member | None = None) -> dict[str, str]:
    """Return a row's fields as they are stored. Refuse an id that is another person's."""
    known_as, name, email = (one_line(text, 254) for text in person)
    if len(known_as) > LONGEST_ID or known_as.startswith(OFF_ROSTER):
        raise Refusal(f"An id has at most {LONGEST_ID} characters, and does not begin with {OFF_ROSTER}")
    if not known_as and (name or email or member is None or member.roster_id):
        raise Refusal("A row of the roster needs an id.", "Give one. An address will do.")
    if email and email.lower() != (member and member.roster_email):
        try:
            validate_email(email)
        except ValidationError:
            raise Refusal(f'"{email}" is no e-mail address.', "Correct it, or leave it empty.") from None
    holder = community.members.on_roster().filter(roster_id=known_as).first()
    if holder not in (None, member):
        state = ", who was dropped" if holder.is_dropped else ""
        raise Conflict(f"The id {known_as} belongs to {holder.name}{state}.", "Correct that row first.")
    return {"roster_id": known_as, "roster_name": name[:200], "roster_email": email.lower()}


@transaction.atomic
def add_row(visit: CommunityVisit, person: Person) -> Member:
    """Put a person on the roster, with a link by which they can claim the row."""
    by = visit.require_teacher()
    member = visit.community.members.create(**_checked(visit.community, person))
    log_action(by, f"added {member.key} to the roster", visit.community)
    return member


@transaction.atomic
def add_account(visit: CommunityVisit, account: Account) -> Member:
    """Return an account's record, which is made if need be. A dropped one stays dropped."""
    by = visit.require_teacher()
    member, is_new = visit.community.members.get_or_create(account=account)
    if is_new:
        log_action(by, f"added {member.key}", visit.community)
    return member


@transaction.atomic
def correct(visit: CommunityVisit, member: Member, person: Person) -> None:
    by, fields = visit.require_teacher(), _checked(visit.community, person, member)
    if changed := [name for name, value in fields.items() if getattr(member, name) != value]:
        for name in changed:
            setattr(member, name, fields[name])
        member.save(update_fields=changed)
        what = " and ".join(name.removeprefix("roster_") for name in changed)
        log_action(by, f"corrected the {what} of {member.key}", visit.community)


@transaction.atomic
def set_alias(visit: CommunityVisit, member: Member, wanted: str) -> None:
    """Change a person's alias in a course, and with it the name of each entrant that bears it."""
    by = visit.require_teacher()
    if wanted == member.alias:
        return
    alias, entrants = checked_name(wanted), Entrant.objects.filter(competition__community=visit.community)
    own = entrants.filter(name=member.alias, id__in=member.places.values("entrant"))
    others = visit.community.members.exclude(id=member.id).values_list("alias", flat=True)
    if is_among(alias, [*others, *entrants.exclude(id__in=own).values_list("name", flat=True)]):
        raise Conflict(f'The name "{alias}" is taken.', "Choose another.")
    own.update(name=alias)
    member.alias = alias
    member.save(update_fields=["alias"])
    log_action(by, f"changed the alias of {member.key}", visit.community)


def is_last_teacher(member: Member) -> bool:
    return list(member.community.members.teachers()[:2]) == [member]


def _keep_a_teacher(visit: CommunityVisit, member: Member) -> None:
    """Refuse to let the last teacher go, unless an organiser does it, who can also undo it."""
    if is_last_teacher(member) and not visit.is_organiser:
        raise Conflict(
            f"{member.name} is the only teacher of {visit.community.home.title}.",
            "Make someone else a teacher first, or ask an organiser.",
        )


@transaction.atomic
def set_role(visit: CommunityVisit, member: Member, role: str) -> None:
    by = visit.require_teacher()
    if role not in Role.values:
        raise Refusal(f"A role is one of {', '.join(Role.values)}.")
    if role != member.role:
        _keep_a_teacher(visit, member)
        log_action(by, f"changed the role of {member.key} from {member.role} to {role}", visit.community)
        member.role = member.given_role = role
        member.save(update_fields=["role", "given_role"])


@transaction.atomic
def set_dropped(visit: CommunityVisit, member: Member, is_dropped: bool) -> list[str]:
    """Remove a person or bring them back. Their entrants, uploads and role wait for them.

    It returns a sentence for each team that has filled up meanwhile, and that they are therefore out of.
    """
    by = visit.require_teacher()
    if is_dropped == member.is_dropped:
        return []
    if is_dropped:
        _keep_a_teacher(visit, member)
    log_action(by, f"{'dropped' if is_dropped else 'brought back'} {member.key}", visit.community)
    if not is_dropped:
        return places.bring_back(member)
    places.drop(member)
    return []


@transaction.atomic
def move(visit: CommunityVisit, member: Member, account: Account | None, *, with_work: bool) -> Member:
    """Give a row to another account, or to whoever opens its new link, and return the row as it is now.

    The work goes with the row if the same person has a new account. It stays with the old account if the
    wrong person had claimed the row.
    """
    by = visit.require_teacher()
    if account == member.account:
        return member
    _keep_a_teacher(visit, member)
    if not member.roster_id and not (account and with_work):
        raise Refusal(
            f"{member.name} is not on the roster, so only their work could move, to another account.",
            "Name that account, or give them an id first, or remove them.",
        )
    if member.account and not with_work:
        member = records.release(member)
    places.replace_links_of(member)
    member.account, member.invitation = None, new_secret()
    member.save()
    member = records.link_account(member, account) if account else member
    what = "moved {} to another account" if account else "took {} from its account"
    log_action(by, what.format(f"the row of {member.key}"), visit.community)
    return member


@transaction.atomic
def replace_link(visit: CommunityVisit, member: Member) -> None:
    member.invitation = new_secret()
    member.save(update_fields=["invitation"])
    log_action(visit.require_teacher(), f"replaced the link of {member.key}", visit.community)
