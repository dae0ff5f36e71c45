"""Who takes part: invitations, rosters, and people who share an entrant."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction

from diam_arena.site import access
from diam_arena.site.accounts.identities import address_holders, identities_of, vouched_address
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community, Competition, new_secret
from diam_arena.site.people import places
from diam_arena.site.people.entrants import admit
from diam_arena.site.people.models import Entrant, Member, Place, new_alias, new_entrant_key
from diam_arena.site.people.roster_file import RosterFile
from diam_arena.site.refusals import Conflict, Forbidden, Missing, required
from diam_arena.text import count

_MOST_NOTES = 5
_ROSTER_FIELDS = ("roster_id", "roster_name", "roster_email")
_OF_A_MEMBER = ("account_id", "role", "alias", "roster_id", "roster_name", "roster_email")


@dataclass(frozen=True)
class Invitation:
    """An invitation to a community, and perhaps to one row of its roster or to share one entrant."""

    community: Community
    row: Member | None = None
    entrant: Entrant | None = None


def invitation_for(account: Account | None, code: str) -> Invitation:
    by_link = Community.objects.exclude(admission=Community.Admission.ROSTER)
    if community := by_link.filter(invitation=code).first():
        return Invitation(community)
    row = Member.objects.present().exclude(roster_id="").filter(invitation=code).first()
    if row and row.account in (None, account):
        return Invitation(row.community, row=row)
    # An entrant's link admits nobody to the competition: only an organiser's does.
    shared = Entrant.objects.filter(competition__in=access.visible_competitions(account), is_house_bot=False)
    if entrant := shared.filter(invitation=code).first():
        return Invitation(entrant.competition.community, entrant=entrant)
    raise Missing(
        "invitation",
        "It may have been used or replaced: ask for a new one. "
        "For a team's link, first sign in and join the competition.",
    )


@transaction.atomic
def accept(account: Account, code: str) -> Invitation:
    invitation = invitation_for(account, code)
    if invitation.row:
        _claim(account, invitation.row)
    elif invitation.entrant:
        _share(access.Visit(account, invitation.entrant.competition), invitation.entrant)
    else:
        admit(account, invitation.community)
    return invitation


def _claim(account: Account, row: Member) -> None:
    if earlier := row.community.members.filter(account=account).exclude(id=row.id).first():
        if earlier.roster_id:
            raise Conflict(f"You are on this roster already, as {earlier.roster_id}. That link is another's.")
        earlier.places.update(member=row)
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
    places.put(admit(access.signed_in(visit.account), visit.community), entrant)


def _require_changeable(*entrants: Entrant | None) -> None:
    for entrant in filter(None, entrants):
        if entrant.disqualified_for or entrant.competition.has_closed:
            why = "it is disqualified" if entrant.disqualified_for else "the competition has closed"
            raise Conflict(f"Nobody can join or leave {entrant.name}, because {why}.")
        # Or a student could pick up work that a classmate had handed in on time.
        if entrant.competition.is_course and entrant.competition.coursework.is_past_deadline:
            raise Conflict("The deadline has passed, so teams stay as they are.", "Speak to your teacher.")


@transaction.atomic
def leave_entrant(visit: access.Visit) -> None:
    entrant = visit.own_entrant()
    _require_changeable(entrant)
    if entrant.members.count() == 1:
        raise Conflict("You are this entrant's only person.", "To stop it playing, withdraw it.")
    places.send_back(entrant.members.get(account=visit.account), visit.competition)


@transaction.atomic
def remove_member(by: Account, competition: Competition, number: int) -> None:
    member = required(
        competition.community.members.all(),
        Missing("member", "They may have been removed already."),
        id=number,
    )
    member.is_dropped = True
    member.save()
    log_action(by, f"removed {member.account or member.roster_name or member.roster_id}", competition)


@transaction.atomic
def renew_invitation(by: Account, competition: Competition) -> None:
    competition.community.invitation = new_secret()
    competition.community.save(update_fields=["invitation"])
    log_action(by, "replaced the invitation link", competition)


@transaction.atomic
def add_roster(by: Account, competition: Competition, roster: RosterFile) -> str:
    """Add and update a roster's rows, removing nobody, and say what was done."""
    rows = list(competition.community.members.exclude(roster_id=""))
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
            new.append(
                Member(
                    community=competition.community,
                    alias=new_alias(()),
                    **dict(zip(_ROSTER_FIELDS, person, strict=True)),
                )
            )
    Member.objects.bulk_update(kept, _ROSTER_FIELDS, batch_size=200)
    Member.objects.filter(id__in=[row.id for row in kept]).update(is_dropped=False)
    Member.objects.bulk_create(new)
    holders = address_holders(lately=True)
    notes = [_reconsider(row, old, holders) for row, old in readdressed.items()]
    unclaimed = set(competition.community.members.filter(account=None).values_list("roster_email", flat=True))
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
    if not is_another_s and not row.community.members.filter(roster_email=old_address).exists():
        return f"{row.roster_id} stays with the account {account}, which has its old address: check that."
    row.account = None
    row.save()
    # The work is the account's, and goes with it to any row that it claims next.
    if row.places.exists():
        row.places.update(member=row.community.members.create(account=account))
    return f"{row.roster_id} is no longer with the account {account}, which has its old address."


@transaction.atomic
def claim_by_address(account: Account, address: str) -> list[Community]:
    """Claim the row with an address that the provider vouches for, in each roster that has just one.

    It returns the competitions in which another account holds that row, and logs those for the organisers.
    """
    claimed = account.memberships.exclude(roster_id="").values("community")
    rows = list(Member.objects.present().filter(roster_email=address).exclude(community__in=claimed))
    taken = []
    for row in rows:
        if sum(other.community_id == row.community_id for other in rows) > 1:
            continue
        if row.account is None:
            _claim(account, row)
        elif not all(each.has_closed for each in row.community.competitions.all()):
            taken.append(row.community)
            text = (
                f"has the address of {row.roster_id} on the roster, which is with the account {row.account}"
            )
            if not account.actions.filter(community=row.community, text=text).exists():
                log_action(account, text, row.community)
    return taken


@transaction.atomic
def carry_people_over(by: Account, old: Competition, new: Competition) -> None:
    """Copy members to a new season, with their teams and aliases unless disqualified.

    Uploads stay behind, and every link is new.
    """
    members = list(old.community.members.present().order_by("id"))
    copies = {
        each.id: Member(community=new.community, **{name: getattr(each, name) for name in _OF_A_MEMBER})
        for each in members
    }
    held = list(old.places.held().filter(entrant__disqualified_for="").select_related("entrant"))
    entrants = {
        each.entrant_id: Entrant(competition=new, key=new_entrant_key(), name=each.entrant.name)
        for each in held
    }
    Member.objects.bulk_create(copies.values())
    Entrant.objects.bulk_create(entrants.values())
    Place.objects.bulk_create(
        Place(member=copies[each.member_id], entrant=entrants[each.entrant_id], competition=new)
        for each in held
    )
    log_action(by, f"took over {count(len(members), 'member')} from {old.title}", new)
