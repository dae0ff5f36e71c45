"""The ladder's table and each entrant's history, from the ratings that the runner wrote."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import F, FilteredRelation, Q, QuerySet
from django.urls import reverse

from diam_arena.site.access import Visit
from diam_arena.site.changes import until_changed
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.models import RatingPoint, VersionRating
from diam_arena.site.people.models import Entrant
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.figures import Z

_COUNTS = ("games", "wins", "draws", "forfeits")
_RATING = ("elo", "elo_low", "elo_high")
_MOST_POINTS = 100
_FIGURES = ("rank", "games", "wins", "draws", "losses", "forfeits", "elo", "elo_low", "elo_high")
HOUSE_BADGE = {"text": "house", "title": "It comes with Diam Arena"}
_UNSURE = {
    "text": "unsure",
    "tone": "warn",
    "title": "Few of its games were close, so its rating may move far",
}
_PLACING = {"text": "being placed", "tone": "warn", "title": "Its games do not support a rating yet"}
_SETTLED = {"text": "settled", "tone": "good", "title": "The games set it clearly apart from both neighbours"}
_UNRATED = 0, 0, 0, 0, None, None, None, True, None


@dataclass(frozen=True, slots=True)
class LadderRow:
    rank: int
    entrant: str
    entrant_id: int
    key: str
    is_house_bot: bool
    version: int
    version_number: int
    games: int
    wins: int
    draws: int
    forfeits: int
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    is_unsure: bool
    leads_next: bool
    """Whether the games show that it is stronger than the next row."""
    is_settled: bool
    """Whether the games set it apart from both of its neighbours."""

    @property
    def losses(self) -> int:
        return self.games - self.wins - self.draws


@until_changed
def standings(competition: Competition) -> list[LadderRow]:
    """Return each entrant that is playing, by its rating. Those that have none yet come last."""
    playing = Version.objects.entered_in(competition).playing()
    rating = FilteredRelation("entrant__ratings", condition=Q(entrant__ratings__digest=F("digest")))
    who = ("entrant__name", "entrant_id", "entrant__key", "entrant__is_house_bot", "id", "number")
    figures = [f"rating__{name}" for name in (*_COUNTS, *_RATING, "is_unsure", "leads")]
    found: Any = playing.annotate(rating=rating).values_list(*who, *figures, named=True)
    rows = sorted(found, key=lambda row: (-_merit(row), row.entrant__name.casefold()))
    rated = [row for row in rows if row.rating__elo is not None]
    # A lead counts only over the version that it was measured against, which may since have left the table.
    leads = {above.id: above.rating__leads == below.id for above, below in pairwise(rated)}
    trails = {below.id: leads[above.id] for above, below in pairwise(rated)}
    table: list[LadderRow] = []
    rank, merit = 0, math.nan
    for place, row in enumerate(rows, 1):
        if _merit(row) != merit:
            rank, merit = place, _merit(row)
        *values, _ = _UNRATED if row.rating__games is None else row[len(who) :]
        gaps = [each[row.id] for each in (leads, trails) if row.id in each]
        values += [leads.get(row.id, False), bool(gaps) and all(gaps)]
        table.append(LadderRow(rank, *row[: len(who)], *values))
    return table


def _merit(row: Any) -> float:
    return -math.inf if row.rating__elo is None else float(row.rating__elo)


def open_end(rating: LadderRow | VersionRating | RatingPoint) -> str | None:
    """Return "high" or "low" if the games have barely measured that end of a rating's interval.

    An interval is symmetric but for what was not measured, so such an end reaches over twice as far.
    """
    if rating.elo is None or rating.elo_low is None or rating.elo_high is None:
        return None
    down, up = rating.elo - rating.elo_low, rating.elo_high - rating.elo
    return "high" if up > 2 * down else "low" if down > 2 * up else None


def seeding_merit(history: Sequence[VersionRating | None]) -> float:
    """Return the figure by which an entrant is seeded, from its versions' ratings, the newest first.

    An unsure version keeps what the one before had earned, as far as its own games allow. So an upload just
    before a cut-off neither costs a place nor gains one by luck.
    """
    merit = -math.inf
    for each in reversed(history):
        if each and each.elo is not None:
            reach = Z * each.error if each.is_unsure else 0
            merit = min(max(merit, each.elo - reach), each.elo + reach)
    return merit


class RatedVersion(NamedTuple):
    version: Version
    rating: VersionRating | None


def versions_of(visit: Visit, entrant: Entrant) -> QuerySet[Version]:
    """Return an entrant's versions, the newest first. Others see only those that have played."""
    versions = entrant.versions.select_related("score").defer("steps").order_by("-id")
    return versions if visit.sees_private(entrant.key) else versions.passed()


def with_ratings(entrant: Entrant, versions: list[Version]) -> list[RatedVersion]:
    found = {
        each.digest: each for each in entrant.ratings.filter(digest__in=[each.digest for each in versions])
    }
    return [
        RatedVersion(each, found.get(each.digest) if each.status in Version.PASSED else None)
        for each in versions
    ]


def chart_points(entrant: Entrant, now: LadderRow | None = None) -> list[dict[str, Any]]:
    """Return the points of an entrant's chart.

    A long history is thinned, but keeps its two ends. A point at which the version changed has a label. The
    runner writes no point for a small change, so the last one takes the figures of `now`.
    """
    points = RatingPoint.objects.filter(version__entrant=entrant).order_by("id")
    ids = list(points.values_list("id", flat=True))
    kept = RatingPoint.objects.filter(id__in=[*ids[: -1 : len(ids) // _MOST_POINTS + 1], *ids[-1:]])
    rows = kept.order_by("id").annotate(number=F("version__number"))
    chart, latest = [], None
    for row in rows:
        point, version = {"at": row.at.isoformat(), **_rating_of(row)}, row.number
        chart.append(point if version == latest or entrant.is_house_bot else point | {"label": f"v{version}"})
        latest = version
    if now and now.version_number == latest and now.elo is not None:
        chart[-1] |= _rating_of(now)
    return chart


def _rating_of(row: LadderRow | RatingPoint) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _RATING} | {"open_end": open_end(row)}


class Links:
    """Where each row leads, and which is the visitor's own. Without a visit, no row does either."""

    def __init__(self, visit: Visit | None = None) -> None:
        self._own = visit and visit.entrant and visit.entrant.id
        self._address = visit and reverse("entrant", args=[visit.slug, 0]).removesuffix("0")

    def of(self, entrant: int) -> dict[str, Any]:
        return {"href": f"{self._address}{entrant}", "own": entrant == self._own} if self._address else {}


def badges(*candidates: tuple[dict[str, str], object]) -> list[dict[str, str]]:
    """Return each badge whose condition holds."""
    return [badge for badge, applies in candidates if applies]


def ladder_data(
    rows: Iterable[LadderRow], links: Links, everyone: Iterable[LadderRow] = ()
) -> dict[str, Any]:
    """Return the table's data. Rows are neighbours in `everyone`, which by default is `rows`."""
    rows = list(rows)
    close: defaultdict[int, list[str]] = defaultdict(list)
    for above, below in pairwise(everyone or rows):
        if below.elo is not None and not above.leads_next:
            close[above.entrant_id].append(below.entrant)
            close[below.entrant_id].append(above.entrant)
    notes = {each: f"too close to call with {' and '.join(names)}" for each, names in close.items()}
    return {
        "rows": [
            {name: getattr(row, name) for name in _FIGURES}
            | {
                "name": row.entrant,
                "open_end": open_end(row),
                "badges": badges(
                    (HOUSE_BADGE, row.is_house_bot),
                    (_PLACING, row.elo is None),
                    (_UNSURE, row.is_unsure and row.elo is not None),
                    (_SETTLED, row.is_settled),
                ),
                "note": notes.get(row.entrant_id),
            }
            | links.of(row.entrant_id)
            for row in rows
        ]
    }
