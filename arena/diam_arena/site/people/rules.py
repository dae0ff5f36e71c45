"""Who takes part: invitations, claiming a roster's row, and carrying people over."""

from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction

from diam_arena.site import access
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community, Competition, new_secret
from diam_arena.site.people import records, teams
from diam_arena.site.people.entrants import admit
from diam_arena.site.people.models import Entrant, Member, MemberQuerySet, Place, Role, new_entrant_key
from diam_arena.site.refusals import Conflict, Forbidden, Missing
from diam_arena.text import count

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
    row = Member.objects.present().on_roster().filter(invitation=code).first()
    if row and row.account in (None, account):
        return Invitation(row.community, row=row)
    # An entrant's link admits nobody to the competition: only an organiser's does.
    shared = Entrant.objects.filter(competition__in=access.visible_competitions(account), is_house_bot=False)
    if (entrant := shared.filter(invitation=code).first()) and entrant.members.exists():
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
        teams.join(access.Visit(account, invitation.entrant.competition), invitation.entrant)
    elif access.CommunityVisit(account, invitation.community).is_barred:
        raise Forbidden("You were removed from this course.", "Ask a teacher to bring you back.")
    else:
        admit(account, invitation.community)
    return invitation


def _claim(account: Account, row: Member) -> None:
    if row.account == account:
        return
    if row.role == Role.STUDENT and row.community.members.staff().filter(account=account).exists():
        raise Conflict("You are on the staff here, and that link is a student's.", "Pass it on unopened.")
    records.link_account(row, account)


@transaction.atomic
def renew_invitation(visit: access.CommunityVisit) -> None:
    visit.community.invitation = new_secret()
    visit.community.save(update_fields=["invitation"])
    log_action(visit.require_teacher(), "replaced the invitation link", visit.community)


@transaction.atomic
def claim_by_address(account: Account, address: str) -> list[Community]:
    """Claim the row with an address that the provider vouches for, in each roster that has just one.

    It returns the communities in which another account holds that row, and logs those for the teachers.
    """
    claimed = account.memberships.on_roster().values("community")
    # A row that is linked to a course platform may have an address that its person typed there.
    unlinked = Member.objects.present().filter(link=None)
    rows = list(unlinked.filter(roster_email=address).exclude(community__in=claimed))
    taken = []
    for row in rows:
        if sum(other.community_id == row.community_id for other in rows) > 1:
            continue
        if row.account is None:
            # Whatever keeps the row from them is told when they open its link.
            with suppress(Conflict), transaction.atomic():
                _claim(account, row)
        elif not all(each.has_closed for each in row.community.competitions.all()):
            taken.append(row.community)
            text = f"has the address of {row.key} on the roster, whose row is with another account"
            if not account.actions.filter(community=row.community, text=text).exists():
                log_action(account, text, row.community)
    return taken


def copy_staff(members: MemberQuerySet, new: Community) -> None:
    """Give the staff among `members` who have joined the same roles in another community."""
    for each in members.staff().exclude(account=None):
        fields = {name: getattr(each, name) for name in _OF_A_MEMBER}
        new.members.get_or_create(account_id=each.account_id, defaults=fields)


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
