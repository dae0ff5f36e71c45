"""Which bots a visitor may play."""

from django.db.models import Q, QuerySet

from diam_arena.site.models import Entrant, Version
from diam_arena.site.models.play import OpenToVisitors
from diam_arena.site.services.access import Visit


def opponents(visit: Visit) -> QuerySet[Entrant]:
    """Of the bots that play: the house's, and until the close their own and those that are open to visitors.

    An organiser may play any, having its source anyway.
    """
    playing = visit.competition.entrants.filter(
        versions__status=Version.Status.ACTIVE, is_withdrawn=False, disqualified_for=""
    )
    if visit.competition.has_closed:
        return playing.filter(is_house_bot=True)
    if visit.is_organiser:
        return playing
    own = Q(id=visit.entrant.id) if visit.entrant else Q()
    return playing.filter(Q(is_house_bot=True) | Q(open_to_visitors__isnull=False) | own)


def may_play(visit: Visit, entrant: Entrant) -> bool:
    return opponents(visit).filter(id=entrant.id).exists()


def open_to_visitors(visit: Visit, is_open: bool) -> None:
    """The visitor's own entrant. Closing it stops the games that are under way."""
    entrant = visit.own_entrant()
    if is_open:
        OpenToVisitors.objects.get_or_create(entrant=entrant)
    else:
        OpenToVisitors.objects.filter(entrant=entrant).delete()
