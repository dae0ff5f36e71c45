"""Rates a ladder's versions, and writes the figures and their history where the pages read them."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from diam_arena.game.records import BotKey
from diam_arena.results.ratings import Rating
from diam_arena.results.scores import RunningScores, label_of
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.models import RatingPoint, VersionRating
from diam_arena.site.runner.snapshots import ANCHOR_ELO, VersionRow
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.needs import FIRST_GAMES, is_unsure

_MOST_EXACT = 1200
"""The most versions with exact intervals, whose time grows by the cube.

Past that number, retired versions get estimates.
"""
_DIGITS = 2
"""The decimals that the fit can vouch for. Ranks and seedings compare these, retired versions' too."""
_Z = 1.96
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
    ) -> dict[BotKey, tuple[float, float]]:
        """Rate all, and return the rating and error of each that is `playing`. `entrants` maps key to id."""
        began = time.monotonic()
        fit = scores.ratings.fit((label_of(anchor), ANCHOR_ELO) if anchor else None)
        active = {each.key for each in playing}
        exact = scores.counts.keys() if len(scores.counts) <= _MOST_EXACT else active | {anchor or ("", "")}
        intervals = fit.intervals(map(label_of, exact))
        origin = intervals.get(label_of(anchor)) if anchor else None
        origin_error = fit.of(label_of(anchor))[1] if anchor and origin else 0.0
        rows = {}
        for bot, counts in scores.counts.items():
            (elo, error), rating = fit.of(label_of(bot)), intervals.get(label_of(bot))
            if bot not in exact:
                reach = _Z * math.hypot(error, origin_error)
                rating = Rating(elo, elo - reach, elo + reach, origin.group if origin else 1)
            # One that no chain of games links to the anchor is on no common scale yet.
            is_adrift = not rating or rating.group != (origin.group if origin else 1)
            unsure = is_adrift or (bot != anchor and is_unsure(counts.games, error))
            if bot[0] in entrants:
                figures = _rounded(rating, _DIGITS if bot in exact else 0)
                tally = counts.games, counts.wins, counts.draws, counts.forfeits
                rows[entrants[bot[0]], bot[1]] = _Row(*tally, *figures, unsure)
        self._write(rows, playing, is_resting=is_resting)
        self.due = time.monotonic() + max(0.5, 10 * (time.monotonic() - began))
        return {bot: fit.of(label_of(bot)) for bot in active}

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


def _rounded(rating: Rating | None, digits: int) -> tuple[float | None, float | None, float | None]:
    if not rating:
        return None, None, None
    return round(rating.elo, digits) + 0.0, round(rating.low, digits), round(rating.high, digits)
