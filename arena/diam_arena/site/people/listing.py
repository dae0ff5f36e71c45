"""A community's people as the staff see them: each one's state, to filter and count by."""

from collections.abc import Callable
from typing import NamedTuple

from diam_arena.site.accounts.names import folded
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.people.models import Entrant, Member, Role


class Listed(NamedTuple):
    member: Member
    entrant: Entrant | None
    state: str
    """The person's state in a word or two, for a badge."""

    def is_found_by(self, word: str) -> bool:
        member = self.member
        texts = (member.roster_id, member.roster_name, member.roster_email, member.account, member.alias)
        return folded(word) in folded(
            " ".join(map(str, filter(None, (*texts, self.entrant and self.entrant.name))))
        )


FILTERS: dict[str, Callable[[Listed], bool]] = {
    "all": lambda each: not each.member.is_dropped,
    "playing": lambda each: each.state == "playing",
    "no working bot": lambda each: each.state == "no working bot",
    "not joined": lambda each: each.state == "not joined",
    "staff": lambda each: each.member.role != Role.STUDENT and not each.member.is_dropped,
    "dropped": lambda each: each.member.is_dropped,
}


def everyone(community: Community, competition: Competition | None) -> list[Listed]:
    """List a community's people by name, each with their entrant in one of its competitions."""
    entrants, is_trial = {}, {}
    if competition:
        entrants = {
            each.member_id: each.entrant for each in competition.places.current().select_related("entrant")
        }
        working = competition.entrants.filter(versions__status="active")
        is_trial = dict(working.values_list("id", "versions__is_trial"))
    students = set(community.members.students().values_list("id", flat=True))

    def state(member: Member, entrant: Entrant | None) -> str:
        if member.is_dropped:
            return "dropped"
        if member.account is None:
            return "not joined"
        if not member.account.is_active:
            return "suspended"
        if entrant and (entrant.disqualified_for or entrant.is_withdrawn):
            return entrant.standstill
        if entrant and entrant.id in is_trial:
            return "trial only" if is_trial[entrant.id] else "playing"
        return "no working bot" if competition and (entrant or member.id in students) else ""

    members = sorted(
        community.members.listed().select_related("account"), key=lambda m: (folded(m.name), m.id)
    )
    return [Listed(each, entrants.get(each.id), state(each, entrants.get(each.id))) for each in members]
