"""The page's data for what only some tournaments have: rounds, a bracket, a gauntlet's rows, a verdict."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from diam_arena.report.notes import ranking_rule
from diam_arena.report.page.figures import score_data
from diam_arena.results.match_score import MatchScore
from diam_arena.results.ratings import Rating
from diam_arena.results.ratings.sprt import BOUND
from diam_arena.results.tables import Meeting, Tables
from diam_arena.text import count, printable

_NAMES = {"round-robin": "league", "swiss": "Swiss"}
_COUNTS = ("games", "wins", "draws", "losses", "forfeits")
_REACHED = {"key": "reached", "label": "Reached", "kind": "words", "sorts_by": "rank", "rising": True}
_SEED = {"key": "seed", "label": "Seed", "kind": "detail", "rising": True}
_COLUMNS: dict[str, tuple[object, ...]] = {
    "round-robin": ("points", *_COUNTS, "sonneborn_berger", "elo"),
    "swiss": ("points", *_COUNTS, "buchholz", "sonneborn_berger", "elo"),
    "knockout": (_REACHED, _SEED, *_COUNTS),
}
_BY_RATING = (*_COUNTS, "elo")


def format_name(tables: Tables, kind: str) -> str:
    """What the page calls a run of that `kind`, such as `league` or `Swiss`."""
    return "match" if kind == "match" else _NAMES.get(tables.format, tables.format)


def format_data(tables: Tables, kind: str, match: MatchScore | None, finished: bool) -> dict[str, Any]:
    """A `Format` of static/report/league.js."""
    challengers = [
        {
            "name": printable(bot),
            "rows": [{"name": printable(v.opponent)} | score_data(v.score) | _gap(v.gap) for v in rows],
        }
        for bot, rows in groupby(tables.gauntlet, lambda versus: versus.bot)
    ]
    verdict = match and match.data(finished)
    if verdict and verdict["sprt"]:
        verdict["sprt"]["bound"] = BOUND
    return {
        "name": format_name(tables, kind),
        "ranking": ranking_rule(tables),
        "ties": [*map(printable, tables.ties)],
        "columns": _COLUMNS.get(tables.format, _BY_RATING),
        "rounds": rounds_data(tables),
        "challengers": challengers,
        "match": verdict,
    }


def rounds_data(tables: Tables) -> list[dict[str, Any]]:
    """The `rounds` of the components bracket, rounds and show, in playing order.

    A meeting's `played` has the ids of its games. The show needs `games` in its place, with their points.
    """
    seeds = {row.bot: row.seed for row in tables.standings}
    if tables.format == "knockout":
        return list(_bracket(tables, seeds))
    paired = [each for each in tables.rounds if each.meetings]
    return [{"title": each.name, "meetings": [_meeting(m, seeds) for m in each.meetings]} for each in paired]


def _bracket(tables: Tables, seeds: dict[str, int | None]) -> Iterator[dict[str, Any]]:
    """A round that is not paired yet has its places all the same, with those who are already through."""
    through: dict[int, str | None] = {}
    for each in tables.rounds:
        if for_third := [_meeting(meeting, seeds) for meeting in each.meetings if meeting.for_third]:
            yield {"title": "Third place", "meetings": for_third, "aside": True}
        paired = {meeting.place: meeting for meeting in each.meetings if not meeting.for_third}
        meetings = [
            _meeting(paired[place], seeds)
            if place in paired
            else {"sides": [_side(through.get(2 * place + line), None, seeds) for line in (0, 1)]}
            for place in range(1 << len(tables.rounds) - each.number)
        ]
        yield {"title": each.name, "meetings": meetings}
        through = {place: meeting.winner for place, meeting in paired.items()}


def _meeting(meeting: Meeting, seeds: dict[str, int | None]) -> dict[str, Any]:
    sides = [
        _side(name, points if meeting.games else None, seeds)
        for name, points in zip(meeting.sides, meeting.points, strict=True)
    ]
    forfeits = [
        f"{name} forfeited {count(games, 'game')}."
        for name, games in zip(meeting.sides, meeting.forfeits, strict=False)
        if games
    ]
    return {
        "sides": [*sides, None][:2],
        "winner": None if meeting.winner is None else meeting.sides.index(meeting.winner),
        "bye": meeting.is_bye,
        "note": printable(" ".join(filter(None, [*forfeits, meeting.settled]))),
        "played": meeting.games,
    }


def _side(name: str | None, points: float | None, seeds: dict[str, int | None]) -> dict[str, Any] | None:
    return None if name is None else {"name": printable(name), "seed": seeds.get(name), "points": points}


def _gap(gap: Rating | None) -> dict[str, float]:
    return {"elo": gap.elo, "elo_low": gap.low, "elo_high": gap.high} if gap else {}
