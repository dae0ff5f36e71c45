"""How well the site knows an entrant, which decides who goes first in the queue."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from diam_arena.site.people.models import Entrant, Place, Role
from diam_arena.site.runner.policy import Repute
from diam_arena.site.uploads.models import Version

_PROBATION = timedelta(days=1)


def reputes(versions: QuerySet[Version]) -> dict[int, Repute]:
    """Return how well the entrant of each of these versions is known, by the entrant's id.

    Anyone can make an account, and soon after have a bot that passes. Nobody can make it a day old.
    """
    named = ~Q(member__roster_id="") | ~Q(member__role=Role.STUDENT) | Q(member__account__is_organiser=True)
    passed = Version.objects.passed().filter(entrant=OuterRef("id"))
    rows = Entrant.objects.filter(id__in=versions.values("entrant")).values_list(
        "id",
        "is_house_bot",
        Exists(Place.objects.held().filter(named, entrant=OuterRef("id"))),
        Exists(passed.filter(uploaded_at__lt=timezone.now() - _PROBATION)),
        Exists(passed),
    )
    return {
        number: Repute.ESTABLISHED if any(trusted) else Repute.KNOWN if has_passed else Repute.NEW
        for number, *trusted, has_passed in rows
    }
