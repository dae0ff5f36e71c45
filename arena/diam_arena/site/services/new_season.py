"""A new competition that carries on from an old one."""

from django.db import transaction

from diam_arena.site.models import Account, Competition, Entrant, Member
from diam_arena.site.models.competitions import new_entrant_key
from diam_arena.site.services.action_log import log_action
from diam_arena.text import count

_OF_A_MEMBER = ("account_id", "roster_id", "roster_name", "roster_email")


@transaction.atomic
def carry_people_over(by: Account, old: Competition, new: Competition) -> None:
    """With their teams and aliases, unless disqualified. Uploads stay behind, and every link is new."""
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
