"""Rates a ladder's versions, and writes the figures and their history where the pages read them."""

import time
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from diam_arena.game.records import BotKey
from diam_arena.results.scores import RunningScores
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.models import RatingPoint, VersionRating
from diam_arena.site.runner.snapshots import ANCHOR_ELO, VersionRow
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.figures import Figures, figures_of
from diam_arena.tournaments.needs import FIRST_GAMES

_WORTH_A_POINT = 5
_GAPS = timedelta(seconds=5), timedelta(hours=6)


class _Row(NamedTuple):
    games: int
    wins: int
    draws: int
    forfeits: int
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    is_unsure: bool
    error: float
    leads: int | None


class RatingWriter:
    def __init__(self, competition: Competition) -> None:
        self.due = 0.0
        """When the next rating is due, so that rating takes only a small part of a core."""
        self._rows = VersionRating.objects.filter(entrant__competition=competition)
        stored = self._rows.values_list("entrant_id", "digest", *_Row._fields)
        self._written = {(entrant, digest): _Row(*rest) for entrant, digest, *rest in stored}
        points = RatingPoint.objects.filter(version__entrant__competition=competition)
        last = points.filter(version__status=Version.Status.ACTIVE).values("version").annotate(last=Max("id"))
        self._points = {each.version_id: each for each in points.filter(id__in=last.values("last"))}
        self._since: dict[int, datetime] = {}

    def rate(
        self,
        scores: RunningScores,
        playing: Sequence[VersionRow],
        anchor: BotKey | None,
        entrants: Mapping[str, int],
        *,
        is_resting: bool,
    ) -> dict[BotKey, Figures]:
        """Rate each version that has played, and return its figures. `entrants` maps a key to its id."""
        began = time.monotonic()
        ids: dict[BotKey | None, int] = {each.key: each.id for each in playing}
        fixed = (anchor, ANCHOR_ELO) if anchor else None
        found = figures_of(scores.ratings, scores.counts, [each.key for each in playing], fixed)
        rows = {}
        for (name, digest), each in found.items():
            if name in entrants:
                counts, rating = scores.counts[name, digest], each.rating
                tally = counts.games, counts.wins, counts.draws, counts.forfeits
                elo, low, high = (rating.elo, rating.low, rating.high) if rating else (None, None, None)
                doubts = each.is_unsure, round(each.error), ids.get(each.leads)
                rows[entrants[name], digest] = _Row(*tally, elo, low, high, *doubts)
        self._write(rows, playing, is_resting=is_resting)
        self.due = time.monotonic() + max(0.5, 10 * (time.monotonic() - began))
        return found

    def _write(
        self, rows: dict[tuple[int, str], _Row], playing: Collection[VersionRow], *, is_resting: bool
    ) -> None:
        changed = [
            VersionRating(entrant_id=entrant, digest=digest, **row._asdict())
            for (entrant, digest), row in rows.items()
            if self._written.get((entrant, digest)) != row
        ]
        due = (self._point(each, rows.get((each.entrant_id, each.digest)), is_resting) for each in playing)
        points = {point.version_id: point for point in due if point}
        gone = self._written.keys() - rows.keys()
        if changed or points or gone:
            with transaction.atomic():
                for entrant, digest in gone:
                    VersionRating.objects.filter(entrant_id=entrant, digest=digest).delete()
                VersionRating.objects.bulk_create(
                    changed,
                    update_conflicts=True,
                    update_fields=_Row._fields,
                    unique_fields=["entrant", "digest"],
                )
                RatingPoint.objects.bulk_create(points.values())
        self._written = rows
        self._points = {
            each.id: at for each in playing if (at := points.get(each.id, self._points.get(each.id)))
        }

    def _point(self, upload: VersionRow, row: _Row | None, is_resting: bool) -> RatingPoint | None:
        """Return a chart's next point, if one is due. They come ever more seldom as a version ages."""
        if not row or row.elo is None or row.elo_low is None or row.elo_high is None:
            return None
        now = timezone.now()
        if last := self._points.get(upload.id):
            age = now - self._since.setdefault(upload.id, last.at)
            moved = max(abs(row.elo - last.elo), abs(row.elo_low - last.elo_low))
            is_early = now - last.at < min(max(age / 4, _GAPS[0]), _GAPS[1])
            if moved < _WORTH_A_POINT or (is_early and not (is_resting and age < timedelta(hours=1))):
                return None
        elif row.games < FIRST_GAMES:
            return None
        return RatingPoint(
            version_id=upload.id, at=now, elo=row.elo, elo_low=row.elo_low, elo_high=row.elo_high
        )
