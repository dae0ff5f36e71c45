"""Moving a member between entrants. Whether they may move is for the caller to decide."""

from diam_arena.site.competitions.models import Competition, new_secret
from diam_arena.site.people.models import Entrant, Member, Place


def put(member: Member, entrant: Entrant) -> None:
    """Make this the member's entrant, in place of any other in its competition."""
    if member.entrant_in(entrant.competition) == entrant:
        return
    vacate(member, entrant.competition)
    entrant.places.filter(state=Place.State.KEPT).update(state=Place.State.PAST)
    fields = {"competition": entrant.competition, "state": Place.State.CURRENT}
    member.places.update_or_create(entrant=entrant, defaults=fields)


def vacate(member: Member, competition: Competition) -> None:
    """Take a member out of their entrant, and replace its link, which they know."""
    if place := member.places.current().filter(competition=competition).first():
        has_others = place.entrant.places.current().exclude(id=place.id).exists()
        place.state = Place.State.PAST if has_others else Place.State.KEPT
        place.save()
        replace_link(place.entrant)


def send_back(member: Member, competition: Competition) -> Entrant | None:
    """Take a member out of their team, and return the entrant that was kept for them, now theirs again."""
    kept = member.places.filter(competition=competition, state=Place.State.KEPT).order_by("id").last()
    vacate(member, competition)
    if kept:
        put(member, kept.entrant)
    return kept.entrant if kept else None


def replace_link(entrant: Entrant) -> None:
    entrant.invitation = new_secret()
    entrant.save(update_fields=["invitation"])
