"""Puts bots in order by what their format ranks by, and says what broke each tie."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from diam_arena.results.rounds import progress_in
from diam_arena.results.tables import Scoreline, Standing, Tables
from diam_arena.text import one_line

SHARED = "shared"
_MOST_NAMED = 6


def with_standings(
    tables: Tables, totals: Mapping[str, Scoreline], forfeited: Mapping[str, int], seeds: Sequence[str]
) -> Tables:
    """Return `tables` with its standings and ties. `seeds` are a knockout's, the best first."""
    points = {bot: score.points for bot, score in totals.items()}
    byes = [meeting for each in tables.rounds for meeting in each.meetings if meeting.is_bye]
    for bye in byes:
        points[bye.sides[0]] += bye.points[0]
    head_to_head, sonneborn_berger = dict.fromkeys(totals, 0.0), dict.fromkeys(totals, 0.0)
    for (bot, rival), score in tables.crosstable.items():
        sonneborn_berger[bot] += score.points * points[rival]
        if points[bot] == points[rival]:
            head_to_head[bot] += score.points

    by_points, last_resort = Measure("points", points), Measure("Sonneborn-Berger", sonneborn_berger)
    columns: dict[str, Mapping[str, Any]] = {}
    if tables.format == "swiss":
        buchholz = _buchholz(tables, points)
        measures = [by_points, Measure("Buchholz", buchholz), last_resort]
        columns = {"buchholz": buchholz, "byes": Counter(bye.sides[0] for bye in byes)}
    elif tables.format == "knockout":
        progress = dict.fromkeys(totals, (0.0, "")) | progress_in(tables.rounds)
        measures = [Measure("the round reached", {bot: far for bot, (far, _) in progress.items()})]
        reached = {bot: words for bot, (_, words) in progress.items()}
        columns = {"seed": {bot: seed for seed, bot in enumerate(seeds, 1)}, "reached": reached}
    elif tables.format in ("gauntlet", "ladder"):
        # A fit is not exact, and its last digits must not part bots with the same results.
        rated = {bot: round(rating.elo, 2) for bot, rating in tables.ratings.by_name.items()}
        measures = [Measure("rating", dict.fromkeys(totals, -math.inf) | rated)]
    else:
        measures = [by_points, Measure("head-to-head points", head_to_head), last_resort]

    places, ties = ranked(totals, measures)
    rows = []
    for rank, bot, tie_break in places:
        score, rating = totals[bot], tables.ratings.by_name.get(bot)
        counts = (score.games, score.wins, score.draws, score.losses, forfeited.get(bot, 0))
        elo = (rating.elo, rating.low, rating.high) if rating else (None, None, None)
        row = Standing(rank, bot, *counts, points[bot], sonneborn_berger[bot], *elo)
        rows.append(replace(row, tie_break=tie_break, **{name: each[bot] for name, each in columns.items()}))
    return replace(
        tables,
        standings=rows,
        ranked_by=tuple(measure.name for measure in measures),
        columns=tuple(columns),
        ties=ties if tables.games else [],
    )


def _buchholz(tables: Tables, points: Mapping[str, float]) -> dict[str, float]:
    """The points of a bot's opponents, once for each meeting. A bye adds none."""
    buchholz = dict.fromkeys(points, 0.0)
    for each in tables.rounds:
        for one, other in (meeting.sides for meeting in each.meetings if meeting.games):
            buchholz[one] += points[other]
            buchholz[other] += points[one]
    return buchholz


class Measure(NamedTuple):
    name: str
    values: Mapping[str, float]
    """Each bot's figure, of which more is better."""


class Place(NamedTuple):
    rank: int
    bot: str
    tie_break: str | None


def ranked(bots: Iterable[str], measures: Sequence[Measure]) -> tuple[list[Place], list[str]]:
    """Order bots by the first measure, with the others breaking ties in turn.

    Also returns each tie in words.
    """
    places: list[Place] = []
    ties = []
    for level in _level_on(measures[0], sorted(bots)):
        for group, reason in _split(level, measures[1:], None):
            rank = len(places) + 1
            places += [Place(rank, bot, reason) for bot in group]
        if len(level) > 1:
            order = [place.bot for place in places[-len(level) :]]
            opening = f"{_listed(order)} are level on {_all_level_on(order, measures)}."
            ties.append(" ".join([opening, *_explained(order, measures[1:], whole=True)]))
    return places, ties


def _all_level_on(bots: Sequence[str], measures: Sequence[Measure]) -> str:
    names = [each.name for each in takewhile(lambda each: len(_level_on(each, bots)) == 1, measures)]
    return _listed(names) if len(names) > 1 else names[0]


def _level_on(measure: Measure, bots: Sequence[str]) -> list[list[str]]:
    order = sorted(bots, key=lambda bot: -measure.values[bot])
    return [list(level) for _, level in groupby(order, key=measure.values.__getitem__)]


def _split(
    bots: list[str], measures: Sequence[Measure], reason: str | None
) -> Iterator[tuple[list[str], str | None]]:
    if len(bots) == 1 or not measures:
        yield bots, reason if len(bots) == 1 else SHARED
        return
    for level in _level_on(measures[0], bots):
        yield from _split(level, measures[1:], measures[0].name)


def _explained(bots: list[str], measures: Sequence[Measure], *, whole: bool) -> Iterator[str]:
    if not measures:
        yield "They share the rank." if whole else f"{_listed(bots)} share a rank."
        return
    measure, levels = measures[0], _level_on(measures[0], bots)
    if len(levels) > 1:
        figures = [f"{bot} {round(measure.values[bot], 2):,.12g}" for level in levels for bot in level]
        yield f"{'By' if whole else 'Then by'} {measure.name}: {_listed(figures)}."
    for level in levels:
        if len(level) > 1:
            yield from _explained(level, measures[1:], whole=whole and len(levels) == 1)


def _listed(items: Sequence[str]) -> str:
    shown = [*map(one_line, items[:_MOST_NAMED])]
    last = f"{len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else shown.pop()
    return f"{', '.join(shown)} and {last}"
