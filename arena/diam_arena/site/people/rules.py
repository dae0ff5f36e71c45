"""Who takes part: invitations, rosters, and people who share an entrant."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction

from diam_arena.site import access
from diam_arena.site.accounts.identities import address_holders, identities_of, vouched_address
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Competition, new_secret
from diam_arena.site.people.models import Entrant, Member, new_entrant_key
from diam_arena.site.people.roster_file import RosterFile
from diam_arena.site.refusals import Conflict, Forbidden, Missing, required
from diam_arena.text import count

_MOST_NOTES = 5
_ROSTER_FIELDS = ("roster_id", "roster_name", "roster_email")
_OF_A_MEMBER = ("account_id", "roster_id", "roster_name", "roster_email")


@dataclass(frozen=True)
class Invitation:
    """An invitation to a competition, and perhaps to one row of its roster or to share one entrant."""

    competition: Competition
    row: Member | None = None
    entrant: Entrant | None = None


def invitation_for(account: Account | None, code: str) -> Invitation:
    by_link = Competition.objects.exclude(admission=Competition.Admission.ROSTER)
    if competition := by_link.filter(invitation=code).first():
        return Invitation(competition)
    row = Member.objects.exclude(roster_id="").filter(invitation=code).first()
    if row and row.account in (None, account):
        return Invitation(row.competition, row=row)
    # An entrant's link admits nobody to the competition: only an organiser's does.
    shared = Entrant.objects.filter(competition__in=access.visible_competitions(account), is_house_bot=False)
    if entrant := shared.filter(invitation=code).first():
        return Invitation(entrant.competition, entrant=entrant)
    raise Missing(
        "invitation",
        "It may have been used or replaced: ask for a new one. "
        "For a team's link, first sign in and join the competition.",
    )


@transaction.atomic
def accept(account: Account, code: str) -> Competition:
    invitation = invitation_for(account, code)
    if invitation.row:
        _claim(account, invitation.row)
    elif invitation.entrant:
        _share(access.Visit(account, invitation.competition), invitation.entrant)
    else:
        invitation.competition.members.get_or_create(account=account)
    return invitation.competition


def _claim(account: Account, row: Member) -> None:
    if earlier := row.competition.members.filter(account=account).exclude(id=row.id).first():
        if earlier.roster_id:
            raise Conflict(f"You are on this roster already, as {earlier.roster_id}. That link is another's.")
        row.entrant = earlier.entrant
        earlier.delete()
    row.account = account
    row.save()


def _share(visit: access.Visit, entrant: Entrant) -> None:
    competition, own = visit.competition, visit.entrant
    if own == entrant:
        return
    if not visit.may_enter:
        raise Forbidden(
            f"Join {competition.title} first, with the link from an organiser.", "Then open this again."
        )
    _require_changeable(entrant, own)
    if entrant.members.count() >= competition.team_size:
        raise Conflict(f"{entrant.name} is full: the limit here is {competition.team_size} to an entrant.")
    competition.members.update_or_create(account=visit.account, defaults={"entrant": entrant})
    _after_leaving(own)


def _require_changeable(*entrants: Entrant | None) -> None:
    for entrant in filter(None, entrants):
        if entrant.disqualified_for or entrant.competition.has_closed:
            why = "it is disqualified" if entrant.disqualified_for else "the competition has closed"
            raise Conflict(f"Nobody can join or leave {entrant.name}, because {why}.")
        # Or a student could pick up work that a classmate had handed in on time.
        if entrant.competition.is_course and entrant.competition.course.is_past_deadline:
            raise Conflict("The deadline has passed, so teams stay as they are.", "Speak to your teacher.")


def _after_leaving(entrant: Entrant | None) -> None:
    """Replace the link of an entrant that someone has left, and withdraw it if nobody is behind it now."""
    if entrant is not None:
        entrant.invitation = new_secret()
        entrant.is_withdrawn |= not entrant.members.exists()
        entrant.save(update_fields=["invitation", "is_withdrawn"])


@transaction.atomic
def leave_entrant(visit: access.Visit) -> None:
    entrant = visit.own_entrant()
    _require_changeable(entrant)
    if entrant.members.count() == 1:
        raise Conflict("You are this entrant's only person.", "To stop it playing, withdraw it.")
    entrant.members.filter(account=visit.account).update(entrant=None)
    _after_leaving(entrant)


@transaction.atomic
def remove_member(by: Account, competition: Competition, number: int) -> None:
    member = required(
        competition.members.all(), Missing("member", "They may have been removed already."), id=number
    )
    member.delete()
    _after_leaving(member.entrant)
    log_action(by, f"removed {member.account or member.roster_name or member.roster_id}", competition)


@transaction.atomic
def renew_invitation(by: Account, competition: Competition) -> None:
    competition.invitation = new_secret()
    competition.save(update_fields=["invitation"])
    log_action(by, "replaced the invitation link", competition)


@transaction.atomic
def add_roster(by: Account, competition: Competition, roster: RosterFile) -> str:
    """Add and update a roster's rows, removing nobody, and say what was done."""
    rows = list(competition.members.exclude(roster_id=""))
    by_id = {row.roster_id: row for row in rows}
    listed = {person.id for person in roster.people}
    # A spreadsheet drops an id's leading zeros, and the address then tells that it is the same person.
    by_email = {row.roster_email: row for row in rows if row.roster_email and row.roster_id not in listed}
    before = {row: (row.roster_name, row.roster_email) for row in rows}
    new, kept, readdressed = [], [], {}
    for person in roster.people:
        if row := by_id.get(person.id):
            if row.account and person.email not in ("", row.roster_email):
                readdressed[row] = row.roster_email
            row.roster_name = person.name or row.roster_name
            row.roster_email = person.email or row.roster_email
            kept.append(row)
        elif row := by_email.pop(person.email, None):
            row.roster_name = person.name or row.roster_name
            kept.append(row)
        else:
            new.append(Member(competition=competition, **dict(zip(_ROSTER_FIELDS, person, strict=True))))
    Member.objects.bulk_update(kept, _ROSTER_FIELDS, batch_size=200)
    Member.objects.bulk_create(new)
    holders = address_holders(lately=True)
    notes = [_reconsider(row, old, holders) for row, old in readdressed.items()]
    unclaimed = set(competition.members.filter(account=None).values_list("roster_email", flat=True))
    for address, account in holders.items():
        if address in unclaimed:
            claim_by_address(account, address)
    text = f"{count(len(new), 'new row')}, and {len(kept):,} that it had already"
    log_action(by, f"uploaded a roster with {text}", competition)
    said = [f"The roster has {text}."]
    if changed := sum(before[row] != (row.roster_name, row.roster_email) for row in kept):
        said.append(f"The name or address was corrected in {count(changed, 'row')}.")
    if absent := len(rows) - len(kept):
        said.append(f"{absent:,} who are not in this file stay on it.")
    for note in (notes := list(filter(None, notes))):
        log_action(by, f"changed an address on the roster. {note}", competition)
    said += notes[:_MOST_NOTES]
    if notes[_MOST_NOTES:]:
        said.append(f"The log has {len(notes) - _MOST_NOTES:,} more like these.")
    return " ".join(said)


def _reconsider(row: Member, old_address: str, holders: Mapping[str, Account]) -> str:
    """Release a row that an account holds by an address which it no longer has, and say what became of it.

    The person may only have a new address. So the row stays theirs unless the old address is now another
    row's, or the new one is another account's.
    """
    account = row.account
    own = set(map(vouched_address, identities_of(account))) if account else set()
    if not old_address or old_address not in own or row.roster_email in own:
        return ""
    is_another_s = holders.get(row.roster_email, account) != account
    if not is_another_s and not row.competition.members.filter(roster_email=old_address).exists():
        return f"{row.roster_id} stays with the account {account}, which has its old address: check that."
    entrant, row.account, row.entrant = row.entrant, None, None
    row.save()
    # The work is the account's, and goes with it to any row that it claims next.
    if entrant:
        row.competition.members.create(account=account, entrant=entrant)
    return f"{row.roster_id} is no longer with the account {account}, which has its old address."


@transaction.atomic
def claim_by_address(account: Account, address: str) -> list[Competition]:
    """Claim the row with an address that the provider vouches for, in each roster that has just one.

    It returns the competitions in which another account holds that row, and logs those for the organisers.
    """
    claimed = account.memberships.exclude(roster_id="").values("competition")
    rows = list(Member.objects.filter(roster_email=address).exclude(competition__in=claimed))
    taken = []
    for row in rows:
        if sum(other.competition_id == row.competition_id for other in rows) > 1:
            continue
        if row.account is None:
            _claim(account, row)
        elif not row.competition.has_closed:
            taken.append(row.competition)
            text = (
                f"has the address of {row.roster_id} on the roster, which is with the account {row.account}"
            )
            if not account.actions.filter(competition=row.competition, text=text).exists():
                log_action(account, text, row.competition)
    return taken


@transaction.atomic
def carry_people_over(by: Account, old: Competition, new: Competition) -> None:
    """Copy members to a new season, with their teams and aliases unless disqualified.

    Uploads stay behind, and every link is new.
    """
    members = list(old.members.select_related("entrant").order_by("id"))
    entrants: dict[Entrant | None, Entrant] = {
        each: Entrant(competition=new, key=new_entrant_key(), name=each.name)
        for member in members
        if (each := member.entrant) and not each.disqualified_for
    }
    Entrant.objects.bulk_create(entrants.values())
    Member.objects.bulk_create(
        Member(
            competition=new, entrant=entrants.get(each.entrant), **{n: getattr(each, n) for n in _OF_A_MEMBER}
        )
        for each in members
    )
    log_action(by, f"took over {count(len(members), 'member')} from {old.title}", new)
