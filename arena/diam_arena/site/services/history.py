"""An entrant's past: its versions with their ratings, and the points of its chart."""

from typing import Any, NamedTuple

from django.db.models import QuerySet

from diam_arena.site.models import Entrant, RatingPoint, Version, VersionRating
from diam_arena.site.services.access import Visit
from diam_arena.site.services.standings import Standing

_MOST_POINTS = 100
PASSED = (Version.Status.ACTIVE, Version.Status.RETIRED)


class RatedVersion(NamedTuple):
    version: Version
    rating: VersionRating | None


def versions_of(visit: Visit, entrant: Entrant) -> QuerySet[Version]:
    """The newest first. Others see only those that have played."""
    versions = entrant.versions.select_related("score").defer("steps").order_by("-id")
    return versions if visit.sees_private(entrant.key) else versions.filter(status__in=PASSED)


def with_ratings(entrant: Entrant, versions: list[Version]) -> list[RatedVersion]:
    found = {
        each.digest: each for each in entrant.ratings.filter(digest__in=[each.digest for each in versions])
    }
    return [
        RatedVersion(each, found.get(each.digest) if each.status in PASSED else None) for each in versions
    ]


def chart_points(entrant: Entrant, now: Standing | None = None) -> list[dict[str, Any]]:
    """A long history is thinned, but keeps its two ends. A point at which the version changed has a label.

    The runner writes no point for a small change, so the last one takes the figures of `now`.
    """
    points = RatingPoint.objects.filter(version__entrant=entrant).order_by("id")
    ids = list(points.values_list("id", flat=True))
    kept = RatingPoint.objects.filter(id__in=[*ids[: -1 : len(ids) // _MOST_POINTS + 1], *ids[-1:]])
    rows = kept.order_by("id").values_list("at", "elo", "elo_low", "elo_high", "version_id")
    chart, latest = [], None
    for at, elo, low, high, version in rows:
        point = {"at": at.isoformat(), "elo": elo, "elo_low": low, "elo_high": high}
        chart.append(point if version == latest or entrant.is_house_bot else point | {"label": f"v{version}"})
        latest = version
    if now and now.version == latest and now.elo is not None:
        chart[-1] |= {"elo": now.elo, "elo_low": now.elo_low, "elo_high": now.elo_high}
    return chart
