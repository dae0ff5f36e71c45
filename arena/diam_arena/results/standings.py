"""What each format ranks by, and the rows that follow from that."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from diam_arena.results.ranking import Measure, ranked
from diam_arena.results.rounds import progress_in
from diam_arena.results.tables import Score, Standing, Tables


def with_standings(
    tables: Tables, totals: Mapping[str, Score], forfeited: Mapping[str, int], seeds: Sequence[str]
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
