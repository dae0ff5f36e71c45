"""Moving a member between entrants. Whether they may move is for the caller to decide."""

from diam_arena.site.competitions.models import Competition, new_secret
from diam_arena.site.people.models import Entrant, Member, Place


def put(member: Member, entrant: Entrant) -> None:
    """Make this the member's entrant, in place of any other in its competition."""
    if member.entrant_in(entrant.competition) == entrant:
        return
    vacate(member, entrant.competition)
    entrant.places.filter(state=Place.State.KEPT).update(state=Place.State.PAST)
    member.places.filter(entrant=entrant).delete()
    member.places.create(entrant=entrant, competition=entrant.competition)


def vacate(member: Member, competition: Competition) -> None:
    """Take a member out of their entrant, and replace its link, which they know."""
    if place := member.places.current().filter(competition=competition).first():
        place.state = Place.State.PAST if _has_passed_on(place) else Place.State.KEPT
        place.save()
        replace_link(place.entrant)


def _has_passed_on(place: Place) -> bool:
    """Whether someone else is in a place's entrant, or was the last to leave it."""
    others = place.entrant.places.exclude(id=place.id)
    return others.held().exists() or others.filter(state=Place.State.KEPT).exists()


def drop(member: Member) -> None:
    replace_links_of(member)
    member.is_dropped = True
    member.save(update_fields=["is_dropped"])


def bring_back(member: Member, *, by_themselves: bool = False) -> list[str]:
    """Undo a drop, and return a sentence for each team that the member is no longer in.

    A team that has filled up stays as it is. And nobody lets themselves back in to other people's code.
    """
    lost = []
    for place in member.places.current().select_related("entrant", "competition"):
        entrant, competition = place.entrant, place.competition
        is_full = entrant.members.exclude(id=member.id).count() >= competition.team_size
        if is_full or (by_themselves and _has_passed_on(place)):
            send_back(member, competition)
            lost.append(
                f"In {competition.title}, {entrant.name} is full, so {member.name} is no longer in it."
            )
        else:
            entrant.places.filter(state=Place.State.KEPT).update(state=Place.State.PAST)
    member.is_dropped = False
    member.save()
    return lost


def kept_for(member: Member, competition: Competition) -> Entrant | None:
    """Return the latest entrant that a member left empty, and that nobody has joined since."""
    place = member.places.filter(competition=competition, state=Place.State.KEPT).order_by("id").last()
    return place.entrant if place else None


def send_back(member: Member, competition: Competition) -> Entrant | None:
    """Take a member out of their team, and return the entrant that was kept for them, now theirs again."""
    kept = kept_for(member, competition)
    vacate(member, competition)
    if kept:
        put(member, kept)
    return kept


def replace_links_of(member: Member) -> None:
    for place in member.places.current().select_related("entrant"):
        replace_link(place.entrant)


def replace_link(entrant: Entrant) -> None:
    entrant.invitation = new_secret()
    entrant.save(update_fields=["invitation"])
