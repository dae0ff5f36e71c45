"""People who share an entrant: what they can do themselves, and how a teacher mends a team."""

from dataclasses import dataclass, field

from django.db import transaction

from diam_arena.site.access import Visit, signed_in
from diam_arena.site.action_log import log_action
from diam_arena.site.people import places
from diam_arena.site.people.entrants import admit
from diam_arena.site.people.models import Entrant, Member, Place
from diam_arena.site.refusals import Conflict, Forbidden, Missing, Refusal, required


def why_fixed(entrant: Entrant, *members: Member) -> str:
    """Say why those members cannot join or leave an entrant now, or nothing if they can."""
    competition = entrant.competition
    if entrant.disqualified_for:
        return f"Nobody can join or leave {entrant.name}, because it is disqualified."
    if competition.is_course:
        is_fixed = competition.coursework.fixes_team_of(members)
        return "The deadline has passed, so teams stay as they are." if is_fixed else ""
    if competition.has_closed:
        return f"Nobody can join or leave {entrant.name}, because the competition has closed."
    return ""


@dataclass
class Team:
    """What a visitor's Team card offers."""

    elsewhere: list[tuple[int, int]]
    """The id and the number of each version that the visitor uploaded here for other entrants."""
    people: list[tuple[Member, bool]] = field(default_factory=list)
    """The team in the order of joining, each with whether the visitor can remove them."""
    former: list[str] = field(default_factory=list)
    """The names of the entrants here that the visitor has left, or been taken out of."""
    can_grow: bool = False
    can_leave: bool = False


def team_of(visit: Visit) -> Team:
    entrant, me = visit.entrant, visit.member
    uploads = signed_in(visit.account).uploads.filter(entrant__competition=visit.competition)
    team = Team(list(uploads.exclude(entrant=entrant).order_by("id").values_list("id", "number")))
    if me:
        past = me.places.filter(competition=visit.competition, state=Place.State.PAST)
        team.former = list(past.values_list("entrant__name", flat=True))
    if entrant and me:
        people = [
            each.member for each in entrant.places.held().select_related("member__account").order_by("id")
        ]
        later = people[people.index(me) + 1 :] if me in people else []
        team.people = [(each, each in later and not why_fixed(entrant, each)) for each in people]
        team.can_grow = len(people) < visit.competition.team_size and not why_fixed(entrant, *people)
        has_reason = len(people) > 1 or places.kept_for(me, visit.competition) is not None
        team.can_leave = has_reason and not why_fixed(entrant, me)
    return team


def _require_changeable(entrant: Entrant, *members: Member) -> None:
    if reason := why_fixed(entrant, *members):
        raise Conflict(reason, "A teacher or an organiser can still change a team.")


def why_full(entrant: Entrant) -> str:
    if entrant.members.count() >= (most := entrant.competition.team_size):
        return f"{entrant.name} is full: the limit here is {most} to an entrant."
    return ""


def _require_room(entrant: Entrant) -> None:
    if reason := why_full(entrant):
        raise Conflict(reason)


@transaction.atomic
def join(visit: Visit, entrant: Entrant) -> None:
    if visit.entrant == entrant:
        return
    if not visit.may_enter:
        raise Forbidden(
            f"Join {visit.competition.title} first, with the link from an organiser.", "Then open this again."
        )
    member = admit(signed_in(visit.account), visit.community)
    # Someone who returns after being removed still has the entrant that they had.
    if (own := member.entrant_in(visit.competition)) == entrant:
        return
    _require_changeable(entrant, member, *entrant.members)
    if own:
        _require_changeable(own, member)
    _require_room(entrant)
    places.put(member, entrant)


@transaction.atomic
def leave(visit: Visit) -> Entrant | None:
    """Take the visitor out of their team, and return the entrant that they had before, if it waited."""
    entrant = visit.own_entrant()
    member = entrant.members.get(account=visit.account)
    _require_changeable(entrant, member)
    if entrant.members.count() == 1 and not places.kept_for(member, visit.competition):
        raise Conflict("You are this entrant's only person.", "To stop it playing, withdraw it.")
    return places.send_back(member, visit.competition)


@transaction.atomic
def remove(visit: Visit, number: int) -> Member:
    """Remove a team mate who joined after the visitor. So whoever finds a link cannot take the team over."""
    entrant = visit.own_entrant()
    held = entrant.places.held()
    place = required(held, Missing("team mate", "They may have left already."), member=number)
    if place.id <= held.get(member=visit.member).id:
        raise Forbidden("You can remove only those who joined after you.", "Ask a teacher or an organiser.")
    _require_changeable(entrant, place.member)
    places.send_back(place.member, visit.competition)
    return place.member


@transaction.atomic
def set_entrant(visit: Visit, member: Member, entrant: Entrant | None) -> Entrant | None:
    """Put a member in an entrant, or with None take them out of theirs, and return the one they have now.

    No deadline or disqualification holds a teacher back.
    """
    by, competition = visit.require_teacher(), visit.competition
    if (own := member.entrant_in(competition)) == entrant:
        return own
    if entrant is None:
        log_action(by, f"took {member.key} out of {own and own.key}", competition)
        return places.send_back(member, competition)
    if entrant.is_house_bot:
        raise Refusal(f"{entrant.name} is a house bot.", "Name an entrant that people are behind.")
    _require_room(entrant)
    places.put(member, entrant)
    log_action(by, f"put {member.key} in {entrant.key}", competition)
    return entrant
